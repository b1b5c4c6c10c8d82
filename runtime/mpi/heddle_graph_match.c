/* Gives new parts the numbers of old ones, so that as many vertices stay as can: the Hungarian method. */

/* An old part's number. One more than there are parts stands for the new part that is looking for one. */
typedef struct {
  int32_t holder;   /* a new part, or GRAPH_NONE */
  int32_t previous; /* on the cheapest path to it */
  int64_t price, slack;
  bool is_reached;
} graph_number;

typedef struct {
  int parts;
  int32_t* shared;  /* vertices, for each new part and each old one */
  int64_t* profits; /* of the new parts */
  graph_number* numbers;
} graph_matching;

/* Extends the paths through the holder of `from`, and returns the nearest number not yet reached. */
static int32_t graph_nearest_number(graph_matching* m, int32_t from) {
  const int32_t holder = m->numbers[from].holder;
  int32_t nearest = GRAPH_NONE;
  for (int32_t n = 0; n < m->parts; n++) {
    graph_number* number = &m->numbers[n];
    if (number->is_reached) continue;
    const int64_t slack = m->profits[holder] + number->price - m->shared[(int64_t)holder * m->parts + n];
    if (slack < number->slack) number->slack = slack, number->previous = from;
    if (nearest == GRAPH_NONE || number->slack < m->numbers[nearest].slack ||
        (number->slack == m->numbers[nearest].slack && m->numbers[nearest].holder != GRAPH_NONE))
      nearest = n;
  }
  return nearest;
}

static void graph_find_number(graph_matching* m, int32_t seeker) {
  graph_number* numbers = m->numbers;
  for (int32_t n = 0; n < m->parts; n++) numbers[n].slack = INT64_MAX, numbers[n].is_reached = false;
  int32_t at = m->parts;
  for (numbers[at].holder = seeker; numbers[at].holder != GRAPH_NONE;) {
    numbers[at].is_reached = true;
    at = graph_nearest_number(m, at);
    const int64_t step = numbers[at].slack;
    for (int32_t n = 0; n <= m->parts; n++)
      if (numbers[n].is_reached)
        m->profits[numbers[n].holder] -= step, numbers[n].price += step;
      else
        numbers[n].slack -= step;
  }
  for (; at != m->parts; at = numbers[at].previous) numbers[at].holder = numbers[numbers[at].previous].holder;
}

bool heddle_graph_match(const heddle_graph* graph, int parts, const int32_t* old, int32_t* part) {
  graph_pool pool = {0};
  graph_matching m = {.parts = parts,
                      .shared = graph_take_zeros(&pool, (int64_t)parts * parts, sizeof(int32_t)),
                      .profits = graph_take_zeros(&pool, parts, sizeof(int64_t)),
                      .numbers = graph_take_zeros(&pool, (int64_t)parts + 1, sizeof(graph_number))};
  int32_t* renamed = graph_take(&pool, parts, sizeof *renamed);
  if (pool.has_failed) return graph_release(&pool);
  for (int32_t v = 0; v < graph->vertices; v++) m.shared[(int64_t)part[v] * parts + old[v]]++;
  for (int32_t n = 0; n < parts; n++) m.numbers[n].holder = GRAPH_NONE;
  for (int32_t p = 0; p < parts; p++) graph_find_number(&m, p);
  for (int32_t n = 0; n < parts; n++) renamed[m.numbers[n].holder] = n;
  for (int32_t v = 0; v < graph->vertices; v++) part[v] = renamed[part[v]];
  return graph_release(&pool);
}

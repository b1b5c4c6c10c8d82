/* A partition that is being changed, and the moves of single vertices across one border. */

typedef struct {
  const heddle_graph* graph;
  int32_t* part;
  int parts;
  double mean;
  int64_t limit;  /* on a part's load */
  int64_t* loads; /* for each part */
  graph_map map;
  graph_heap offers[2]; /* for each side of a border, vertices by the cut that their move would save */
  bool* is_locked;      /* vertices that are not to be offered */
} graph_trade;

static void graph_weigh_parts(graph_trade* t) {
  memset(t->loads, 0, (size_t)t->parts * sizeof *t->loads);
  for (int32_t v = 0; v < t->graph->vertices; v++) t->loads[t->part[v]] += graph_weight(t->graph, v);
}

static int64_t graph_heaviest_load(const graph_trade* t) {
  int64_t heaviest = 0;
  for (int32_t p = 0; p < t->parts; p++) heaviest = graph_max(heaviest, t->loads[p]);
  return heaviest;
}

static void graph_move(graph_trade* t, int32_t v, int32_t to) {
  t->loads[t->part[v]] -= graph_weight(t->graph, v);
  t->loads[to] += graph_weight(t->graph, v);
  t->part[v] = to;
}

/* How much shorter the cut would be with `v` in the part `to`. */
static int64_t graph_gain(const graph_trade* t, int32_t v, int32_t to) {
  const heddle_graph* graph = t->graph;
  int64_t gain = 0;
  for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
    const int32_t other = t->part[graph->adjacent[e]];
    gain += ((other == to) - (other == t->part[v])) * graph_edge_weight(graph, e);
  }
  return gain;
}

/* Offers those vertices of one side that have not left it since the borders were found. */
static void graph_offer_side(graph_trade* t, const graph_border* border, int side) {
  for (int32_t post = border->posts[side]; post != GRAPH_NONE; post = t->map.posts[post].next) {
    const int32_t v = t->map.posts[post].vertex;
    if (t->part[v] == border->parts[side])
      graph_heap_push(&t->offers[side], v, graph_gain(t, v, border->parts[!side]));
  }
}

/* Moves `v` from `side` to the other, and brings the offers up to date. */
static void graph_cross(graph_trade* t, const graph_border* border, int side, int32_t v) {
  const heddle_graph* graph = t->graph;
  graph_move(t, v, border->parts[!side]);
  for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
    const int32_t u = graph->adjacent[e];
    if (t->part[u] == border->parts[side]) {
      if (graph_heap_holds(&t->offers[side], u))
        graph_heap_add(&t->offers[side], u, 2 * graph_edge_weight(graph, e));
      else if (!t->is_locked[u])
        graph_heap_push(&t->offers[side], u, graph_gain(t, u, border->parts[!side]));
    } else if (graph_heap_holds(&t->offers[!side], u)) {
      graph_heap_add(&t->offers[!side], u, -2 * graph_edge_weight(graph, e));
    }
  }
}

/* Seats parts on processors, to lower the sum of border lengths times distances. As in Bokhari's method,
 * two parts swap seats while that helps, and random swaps lead out of local minima. */

enum { GRAPH_JUMPS = 200, GRAPH_SWAP_TRIALS = 2000000 };

typedef struct {
  heddle_graph parts; /* a vertex for each part, and an edge for each border */
  const int32_t* distance;
  int32_t* seats;
  int64_t trials;
} graph_seating;

static heddle_graph graph_of_parts(graph_pool* pool, const graph_map* map, int parts) {
  int32_t* first = graph_take_zeros(pool, (int64_t)parts + 1, sizeof(int32_t));
  int32_t* adjacent = graph_take(pool, 2 * (int64_t)map->count, sizeof(int32_t));
  int32_t* lengths = graph_take(pool, 2 * (int64_t)map->count, sizeof(int32_t));
  if (pool->has_failed) return (heddle_graph){0};
  for (int32_t b = 0; b < map->count; b++)
    first[map->borders[b].parts[0]]++, first[map->borders[b].parts[1]]++;
  for (int32_t p = 0; p < parts; p++) first[p + 1] += first[p];
  for (int32_t b = 0; b < map->count; b++)
    for (int side = 0; side < 2; side++) {
      const int32_t e = --first[map->borders[b].parts[side]];
      adjacent[e] = map->borders[b].parts[!side];
      lengths[e] = (int32_t)graph_min(map->borders[b].length, INT32_MAX);
    }
  return (heddle_graph){parts, first, adjacent, NULL, lengths, NULL, 0};
}

/* What the borders of one part cost, there and back. */
static double graph_seat_cost(const graph_seating* s, int32_t p) {
  const int64_t count = s->parts.vertices;
  double cost = 0;
  for (int32_t e = s->parts.first[p]; e < s->parts.first[p + 1]; e++) {
    const int32_t here = s->seats[p], there = s->seats[s->parts.adjacent[e]];
    cost += s->parts.edge_weights[e] *
            ((double)s->distance[here * count + there] + s->distance[there * count + here]);
  }
  return cost;
}

static double graph_seating_cost(const graph_seating* s) {
  double cost = 0;
  for (int32_t p = 0; p < s->parts.vertices; p++) cost += graph_seat_cost(s, p);
  return cost;
}

static void graph_swap_seats(graph_seating* s, int32_t a, int32_t b) {
  const int32_t seat = s->seats[a];
  s->seats[a] = s->seats[b];
  s->seats[b] = seat;
}

static void graph_improve_seats(graph_seating* s) {
  for (bool has_gained = true; has_gained && s->trials < GRAPH_SWAP_TRIALS;) {
    has_gained = false;
    for (int32_t a = 0; a < s->parts.vertices; a++)
      for (int32_t b = 0; b < a; b++, s->trials++) {
        const double before = graph_seat_cost(s, a) + graph_seat_cost(s, b);
        graph_swap_seats(s, a, b);
        if (graph_seat_cost(s, a) + graph_seat_cost(s, b) < before)
          has_gained = true;
        else
          graph_swap_seats(s, a, b);
      }
  }
}

/* `best` changes only for a strictly lower cost. */
static void graph_search_seats(graph_seating* s, int32_t* best) {
  const int32_t count = s->parts.vertices;
  for (int32_t p = 0; p < count; p++) best[p] = s->seats[p] = p;
  double least = graph_seating_cost(s);
  uint64_t random = 0;
  for (int jump = 0; jump < GRAPH_JUMPS && s->trials < GRAPH_SWAP_TRIALS; jump++) {
    graph_improve_seats(s);
    const double cost = graph_seating_cost(s);
    if (cost < least) least = cost, graph_copy(best, s->seats, count);
    graph_copy(s->seats, best, count);
    for (int32_t swap = 0; swap <= count / 4; swap++) {
      const int32_t a = (int32_t)graph_random(&random, (uint32_t)count);
      graph_swap_seats(s, a, (int32_t)graph_random(&random, (uint32_t)count));
    }
  }
}

static bool graph_is_equidistant(int64_t parts, const int32_t* distance) {
  for (int64_t i = 1; i < parts * parts; i++)
    if (i % (parts + 1) != 0 && distance[i] != distance[1]) return false;
  return true;
}

bool heddle_graph_place(const heddle_graph* graph, int parts, const int32_t* distance, int32_t* part) {
  if (graph_is_equidistant(parts, distance)) return true;
  graph_pool pool = {0};
  graph_map map = graph_new_map(&pool, graph, parts);
  if (pool.has_failed) return graph_release(&pool);
  graph_find_borders(&map, graph, parts, part);
  graph_seating seating = {.parts = graph_of_parts(&pool, &map, parts),
                           .distance = distance,
                           .seats = graph_take(&pool, parts, sizeof(int32_t))};
  int32_t* best = graph_take(&pool, parts, sizeof *best);
  if (pool.has_failed) return graph_release(&pool);
  graph_search_seats(&seating, best);
  for (int32_t v = 0; v < graph->vertices; v++) part[v] = best[part[v]];
  return graph_release(&pool);
}

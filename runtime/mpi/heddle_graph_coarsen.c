/* A smaller graph with the same partition, cut and loads: neighbours in one part are merged in pairs. */

typedef struct {
  heddle_graph graph;
  int32_t* part;
  int32_t* image; /* of each vertex of the finer graph */
} graph_level;

static uint32_t graph_random(uint64_t* state, uint32_t bound) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((*state >> 32) * bound >> 32);
}

/* The free neighbour with the heaviest edge for its weight, or `v` itself. */
static int32_t graph_best_mate(const graph_trade* t, const int32_t* mate, int32_t v, uint64_t* random) {
  const heddle_graph* graph = t->graph;
  const int64_t room = graph_min(t->limit / 6, INT32_MAX) - graph_weight(graph, v);
  int32_t best = v;
  double best_rating = -1;
  for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
    const int32_t u = graph->adjacent[e];
    if (mate[u] != GRAPH_NONE || t->part[u] != t->part[v] || graph_weight(graph, u) > room) continue;
    const double edge = (double)graph_edge_weight(graph, e);
    const double rating =
        edge * edge * (1024 + graph_random(random, 64)) / (double)(graph_weight(graph, u) + 1);
    if (rating > best_rating) best = u, best_rating = rating;
  }
  return best;
}

/* Returns whether enough vertices have found a mate for a coarser graph to be worth having. */
static bool graph_pair_up(const graph_trade* t, int32_t* mate, int32_t* order, uint64_t* random) {
  const heddle_graph* graph = t->graph;
  for (int32_t v = 0; v < graph->vertices; v++) {
    const uint32_t at = graph_random(random, (uint32_t)v + 1);
    order[v] = v;
    order[v] = order[at];
    order[at] = v;
  }
  graph_fill(mate, graph->vertices, GRAPH_NONE);
  int32_t pairs = 0, connected = 0;
  for (int32_t i = 0; i < graph->vertices; i++) {
    const int32_t v = order[i];
    connected += graph->first[v] < graph->first[v + 1];
    if (mate[v] != GRAPH_NONE) continue;
    mate[v] = graph_best_mate(t, mate, v, random);
    mate[mate[v]] = v;
    pairs += mate[v] != v;
  }
  return pairs > connected / 10;
}

/* The edges of a coarse graph, as they are being listed. */
typedef struct {
  int32_t *first, *adjacent, *weights;
  int32_t* latest; /* for each coarse vertex, the last edge to it */
  int32_t count;
} graph_edge_list;

static void graph_merge_edges(graph_edge_list* list, const heddle_graph* fine, const int32_t* image,
                              int32_t v) {
  for (int32_t e = fine->first[v]; e < fine->first[v + 1]; e++) {
    const int32_t to = image[fine->adjacent[e]];
    if (to == image[v]) continue;
    if (list->latest[to] < list->first[image[v]]) {
      list->latest[to] = list->count;
      list->adjacent[list->count] = to;
      list->weights[list->count++] = 0;
    }
    int32_t* weight = &list->weights[list->latest[to]];
    *weight = (int32_t)graph_min(*weight + graph_edge_weight(fine, e), INT32_MAX);
  }
}

/* False if the graph is as coarse as it gets, or if the pool has failed. */
static bool graph_coarsen(const graph_trade* t, graph_pool* pool, uint64_t* random, graph_level* level) {
  const heddle_graph* fine = t->graph;
  int32_t* mate = graph_take(pool, fine->vertices, sizeof(int32_t));
  int32_t* image = graph_take(pool, fine->vertices, sizeof(int32_t));
  if (pool->has_failed || !graph_pair_up(t, mate, image, random)) return false;
  int32_t count = 0;
  for (int32_t v = 0; v < fine->vertices; v++)
    if (v <= mate[v])
      image[v] = count++;
    else
      image[v] = image[mate[v]];

  int32_t* weights = graph_take(pool, count, sizeof(int32_t));
  int32_t* part = graph_take(pool, count, sizeof(int32_t));
  graph_edge_list list = {.first = graph_take(pool, (int64_t)count + 1, sizeof(int32_t)),
                          .adjacent = graph_take(pool, graph_ends(fine), sizeof(int32_t)),
                          .weights = graph_take(pool, graph_ends(fine), sizeof(int32_t)),
                          .latest = graph_take(pool, count, sizeof(int32_t))};
  if (pool->has_failed) return false;
  graph_fill(list.latest, count, GRAPH_NONE);
  for (int32_t v = 0; v < fine->vertices; v++) {
    if (v > mate[v]) continue;
    list.first[image[v]] = list.count;
    part[image[v]] = t->part[v];
    weights[image[v]] = (int32_t)(graph_weight(fine, v) + (mate[v] != v ? graph_weight(fine, mate[v]) : 0));
    graph_merge_edges(&list, fine, image, v);
    if (mate[v] != v) graph_merge_edges(&list, fine, image, mate[v]);
  }
  list.first[count] = list.count;
  *level = (graph_level){{count, list.first, list.adjacent, weights, list.weights, NULL, 0}, part, image};
  return true;
}

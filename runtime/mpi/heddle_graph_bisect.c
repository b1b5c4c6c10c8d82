/* Recursive coordinate bisection. A set of vertices is sorted along each axis in turn and split by weight,
 * and the axis with the least cut wins.
 *
 * Without coordinates, the axes are the distances from two vertices far apart, and their difference. */

enum { GRAPH_DISTANCE_AXES = 3 };

typedef struct {
  double key;
  int32_t tie;
  int32_t vertex;
} graph_point;

typedef struct {
  const heddle_graph* graph;
  int32_t* part; /* while a set is being split, its vertices have the first of its parts */
  graph_point* points;
  int32_t* queue;
  int32_t* distances[2];
  bool* is_low;
} graph_bisection;

/* Vertices that are to fill the parts from `first_part` on. */
typedef struct {
  int32_t* vertices;
  int32_t count;
  int32_t first_part;
  int32_t parts;
} graph_set;

static bool graph_has_coordinates(const heddle_graph* graph) {
  return graph->coordinates && graph->dimensions > 0;
}

/* Puts the set in breadth-first order, from what was the last vertex of each component. Distances count on
 * from one component to the next, which keeps each together along every axis. */
static void graph_walk(graph_bisection* b, graph_set set, int32_t* distance) {
  const heddle_graph* graph = b->graph;
  for (int32_t i = 0; i < set.count; i++) distance[set.vertices[i]] = GRAPH_NONE;
  int32_t head = 0, tail = 0;
  for (int32_t i = set.count - 1; i >= 0; i--) {
    if (distance[set.vertices[i]] != GRAPH_NONE) continue;
    distance[set.vertices[i]] = tail > 0 ? distance[b->queue[tail - 1]] + 1 : 0;
    for (b->queue[tail++] = set.vertices[i]; head < tail; head++) {
      const int32_t v = b->queue[head];
      for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
        const int32_t u = graph->adjacent[e];
        if (b->part[u] != set.first_part || distance[u] != GRAPH_NONE) continue;
        distance[u] = distance[v] + 1;
        b->queue[tail++] = u;
      }
    }
  }
  graph_copy(set.vertices, b->queue, set.count);
}

static double graph_position(const graph_bisection* b, int32_t v, int axis) {
  if (!graph_has_coordinates(b->graph))
    return axis < 2 ? b->distances[axis][v] : b->distances[0][v] - b->distances[1][v];
  const double x = b->graph->coordinates[(int64_t)v * b->graph->dimensions + axis];
  return __builtin_isnan(x) ? 0 : x;
}

static int graph_compare_points(const void* left, const void* right) {
  const graph_point *a = left, *b = right;
  return a->key < b->key ? -1 : a->key > b->key ? 1 : a->tie - b->tie;
}

/* How many of the sorted points go to the lower half of the parts. No part stays empty. */
static int32_t graph_median(const graph_bisection* b, graph_set set) {
  const int32_t low_parts = set.parts / 2;
  int64_t total = 0;
  for (int32_t i = 0; i < set.count; i++) total += graph_weight(b->graph, set.vertices[i]);
  if (total == 0) return (int32_t)((int64_t)set.count * low_parts / set.parts);
  double missing = (double)total * low_parts / set.parts;
  int32_t low = 0;
  for (; low < set.count - (set.parts - low_parts); low++) {
    const double weight = (double)graph_weight(b->graph, b->points[low].vertex);
    if (low >= low_parts && weight >= 2 * missing) break;
    missing -= weight;
  }
  return low;
}

static int64_t graph_cut_at(graph_bisection* b, graph_set set, int32_t low) {
  const heddle_graph* graph = b->graph;
  for (int32_t i = 0; i < set.count; i++) b->is_low[b->points[i].vertex] = i < low;
  int64_t cut = 0;
  for (int32_t i = 0; i < low; i++) {
    const int32_t v = b->points[i].vertex;
    for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++)
      if (b->part[graph->adjacent[e]] == set.first_part && !b->is_low[graph->adjacent[e]])
        cut += graph_edge_weight(graph, e);
  }
  return cut;
}

/* Sorts the set along its best axis, and returns the size of the lower half. */
static int32_t graph_halve(graph_bisection* b, graph_set set) {
  const bool has_coordinates = graph_has_coordinates(b->graph);
  if (!has_coordinates)
    for (int walk = 0; walk < 3; walk++) graph_walk(b, set, b->distances[walk % 2]);
  int64_t least_cut = INT64_MAX;
  int32_t best_low = 0;
  for (int axis = 0; axis < (has_coordinates ? b->graph->dimensions : GRAPH_DISTANCE_AXES); axis++) {
    for (int32_t i = 0; i < set.count; i++)
      b->points[i] = (graph_point){graph_position(b, set.vertices[i], axis), i, set.vertices[i]};
    qsort(b->points, (size_t)set.count, sizeof *b->points, graph_compare_points);
    const int32_t low = graph_median(b, set);
    const int64_t cut = graph_cut_at(b, set, low);
    if (cut >= least_cut) continue;
    least_cut = cut;
    best_low = low;
    for (int32_t i = 0; i < set.count; i++) set.vertices[i] = b->points[i].vertex;
  }
  return best_low;
}

static void graph_divide(graph_bisection* b, graph_set set) {
  if (set.parts == 1) return;
  if (set.count <= set.parts) {
    for (int32_t i = 0; i < set.count; i++) b->part[set.vertices[i]] = set.first_part + i;
    return;
  }
  const graph_set low = {set.vertices, graph_halve(b, set), set.first_part, set.parts / 2};
  const graph_set high = {set.vertices + low.count, set.count - low.count, set.first_part + low.parts,
                          set.parts - low.parts};
  for (int32_t i = 0; i < high.count; i++) b->part[high.vertices[i]] = high.first_part;
  graph_divide(b, low);
  graph_divide(b, high);
}

bool heddle_graph_bisect(const heddle_graph* graph, int parts, int32_t* part) {
  const int32_t count = graph->vertices;
  graph_pool pool = {0};
  graph_bisection bisection = {
      .graph = graph,
      .part = part,
      .points = graph_take(&pool, count, sizeof(graph_point)),
      .queue = graph_take(&pool, count, sizeof(int32_t)),
      .distances = {graph_take(&pool, count, sizeof(int32_t)), graph_take(&pool, count, sizeof(int32_t))},
      .is_low = graph_take(&pool, count, sizeof(bool))};
  int32_t* vertices = graph_take(&pool, count, sizeof(int32_t));
  if (!pool.has_failed) {
    for (int32_t v = 0; v < count; v++) vertices[v] = v;
    graph_fill(part, count, 0);
    graph_divide(&bisection, (graph_set){vertices, count, 0, parts});
  }
  return graph_release(&pool);
}

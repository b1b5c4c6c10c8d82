/* Weights, loads and cuts. */

static int64_t graph_max(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t graph_min(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t graph_weight(const heddle_graph* graph, int32_t vertex) {
  return graph->weights ? graph->weights[vertex] : 1;
}

static int64_t graph_edge_weight(const heddle_graph* graph, int32_t edge) {
  return graph->edge_weights ? graph->edge_weights[edge] : 1;
}

/* Twice the number of edges. */
static int32_t graph_ends(const heddle_graph* graph) {
  return graph->vertices > 0 ? graph->first[graph->vertices] : 0;
}

static int64_t graph_total_weight(const heddle_graph* graph) {
  int64_t total = 0;
  for (int32_t v = 0; v < graph->vertices; v++) total += graph_weight(graph, v);
  return total;
}

static int64_t graph_heaviest_vertex(const heddle_graph* graph) {
  int64_t heaviest = 0;
  for (int32_t v = 0; v < graph->vertices; v++) heaviest = graph_max(heaviest, graph_weight(graph, v));
  return heaviest;
}

/* Where nothing has any weight, vertices are counted instead. */
static heddle_graph graph_with_weight(const heddle_graph* graph) {
  heddle_graph result = *graph;
  if (graph_total_weight(graph) == 0) result.weights = NULL;
  return result;
}

int64_t heddle_graph_cut(const heddle_graph* graph, const int32_t* part) {
  int64_t twice = 0;
  for (int32_t v = 0; v < graph->vertices; v++)
    for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++)
      twice += (part[graph->adjacent[e]] != part[v]) * graph_edge_weight(graph, e);
  return twice / 2;
}

/* It cannot fail, so it takes a window of parts at a time and allocates nothing. */
double heddle_graph_imbalance(const heddle_graph* graph, int parts, const int32_t* part) {
  enum { WINDOW = 1024 };
  int64_t heaviest = 0;
  for (int64_t low = 0; low < parts; low += WINDOW) {
    int64_t loads[WINDOW] = {0};
    for (int32_t v = 0; v < graph->vertices; v++)
      if (part[v] >= low && part[v] < low + WINDOW)
        heaviest = graph_max(heaviest, loads[part[v] - low] += graph_weight(graph, v));
  }
  return heaviest > 0 ? (double)heaviest * parts / (double)graph_total_weight(graph) : 1;
}

/* The partition on the page: the vertices in their ranks' colours, or else the borders between the ranks. */

enum {
  MONITOR_CANVAS = 2000,
  MONITOR_MOST_VERTICES = 6000,
  MONITOR_MOST_EDGES = 20000,
  MONITOR_MOST_ROWS = 64 /* of the matrix; more ranks share rows */
};

/* From the first two coordinates to the canvas. */
typedef struct {
  double low[2], high[2];
  double scale;
} monitor_frame;

static bool monitor_is_drawable(const heddle_graph* graph, int32_t v) {
  return monitor_is_finite(monitor_coordinate(graph, v, 0)) &&
         monitor_is_finite(monitor_coordinate(graph, v, 1));
}

/* Coordinates are halved, so that their differences stay finite. */
static monitor_frame monitor_frame_of(const heddle_graph* graph) {
  monitor_frame frame = {0};
  bool is_empty = true;
  for (int32_t v = 0; v < graph->vertices; v++) {
    if (!monitor_is_drawable(graph, v)) continue;
    for (int axis = 0; axis < 2; axis++) {
      const double x = monitor_coordinate(graph, v, axis) / 2;
      if (is_empty || x < frame.low[axis]) frame.low[axis] = x;
      if (is_empty || x > frame.high[axis]) frame.high[axis] = x;
    }
    is_empty = false;
  }
  const double width = frame.high[0] - frame.low[0], height = frame.high[1] - frame.low[1];
  const double extent = width > height ? width : height;
  frame.scale = extent > 1e-300 ? MONITOR_CANVAS / extent : 0;
  return frame;
}

static int monitor_x(const monitor_frame* frame, const heddle_graph* graph, int32_t v) {
  return (int)((monitor_coordinate(graph, v, 0) / 2 - frame->low[0]) * frame->scale);
}

static int monitor_y(const monitor_frame* frame, const heddle_graph* graph, int32_t v) {
  return (int)((frame->high[1] - monitor_coordinate(graph, v, 1) / 2) * frame->scale);
}

/* A stride would show as stripes on a grid. */
static bool monitor_is_sampled(int32_t v, int32_t vertices) {
  const uint64_t scattered = (uint64_t)v * 0x9e3779b97f4a7c15u >> 32;
  return (scattered * (uint64_t)vertices >> 32) < MONITOR_MOST_VERTICES;
}

/* Cut edges are left out, so that borders show as gaps. */
static void monitor_draw_edges(FILE* out, const heddle_view* view, const monitor_frame* frame, int32_t v) {
  const heddle_graph* graph = view->graph;
  fprintf(out, "<path stroke='hsl(%d,65%%,50%%)' d='", monitor_hue(view->part[v]));
  for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
    const int32_t u = graph->adjacent[e];
    if (u > v && view->part[u] == view->part[v] && monitor_is_drawable(graph, u))
      fprintf(out, "M%d %dL%d %d", monitor_x(frame, graph, v), monitor_y(frame, graph, v),
              monitor_x(frame, graph, u), monitor_y(frame, graph, u));
  }
  fputs("'/>", out);
}

static void monitor_draw_vertices(FILE* out, const heddle_view* view) {
  const heddle_graph* graph = view->graph;
  const monitor_frame frame = monitor_frame_of(graph);
  const bool is_whole = graph->vertices <= MONITOR_MOST_VERTICES;
  const bool has_edges =
      is_whole && graph->vertices > 0 && graph->first[graph->vertices] / 2 <= MONITOR_MOST_EDGES;
  fprintf(out, "<h2>Partition%s</h2>\n", is_whole ? "" : " (a sample of the vertices)");
  fprintf(out, "<svg viewBox='-20 -20 %d %d' stroke-width='2' role='img' aria-label='Partition'>\n",
          MONITOR_CANVAS + 40, (int)((frame.high[1] - frame.low[1]) * frame.scale) + 40);
  for (int32_t v = 0; v < graph->vertices; v++) {
    if (!monitor_is_sampled(v, graph->vertices) || !monitor_is_drawable(graph, v)) continue;
    if (has_edges) monitor_draw_edges(out, view, &frame, v);
    fprintf(out, "<circle cx='%d' cy='%d' r='%d' fill='hsl(%d,65%%,50%%)'/>\n", monitor_x(&frame, graph, v),
            monitor_y(&frame, graph, v), has_edges ? 5 : 9, monitor_hue(view->part[v]));
  }
  fputs("</svg>\n", out);
}

/* Returns the longest. */
static int64_t monitor_measure_borders(const heddle_view* view, int ranks_per_row, int64_t* lengths) {
  const heddle_graph* graph = view->graph;
  int64_t longest = 0;
  for (int32_t v = 0; v < graph->vertices; v++)
    for (int32_t e = graph->first[v]; e < graph->first[v + 1]; e++) {
      const int32_t own = view->part[v], other = view->part[graph->adjacent[e]];
      if (own == other) continue;
      int64_t* length = &lengths[own / ranks_per_row * MONITOR_MOST_ROWS + other / ranks_per_row];
      *length += graph->edge_weights ? graph->edge_weights[e] : 1;
      if (*length > longest) longest = *length;
    }
  return longest;
}

static void monitor_draw_borders(FILE* out, const heddle_view* view) {
  int64_t* lengths = calloc((size_t)MONITOR_MOST_ROWS * MONITOR_MOST_ROWS, sizeof *lengths);
  if (!lengths) return;
  const int ranks_per_row = (view->ranks - 1) / MONITOR_MOST_ROWS + 1,
            rows = (view->ranks - 1) / ranks_per_row + 1;
  const int64_t longest = monitor_measure_borders(view, ranks_per_row, lengths);
  fprintf(out, "<h2>Borders between ranks (the longest has %" PRId64 " edges)</h2>\n", longest);
  fprintf(out, "<svg class='matrix' viewBox='-3 -3 %d %d' role='img' aria-label='Borders'>\n", 10 * rows + 3,
          10 * rows + 3);
  for (int row = 0; row < rows; row++) {
    fprintf(out, "<path d='M-3 %dh2v9h-2zM%d -3v2h9v-2z' fill='hsl(%d,65%%,50%%)'/>\n", 10 * row, 10 * row,
            monitor_hue(row * ranks_per_row));
    for (int column = 0; column < rows; column++) {
      const int64_t length = lengths[row * MONITOR_MOST_ROWS + column];
      if (length == 0) continue;
      fprintf(out,
              "<rect x='%d' y='%d' width='9' height='9' opacity='%s'>"
              "<title>ranks %d and %d%s: %" PRId64 "</title></rect>\n",
              10 * column, 10 * row, monitor_decimal(0.1 + 0.9 * (double)length / (double)longest, 2).text,
              row * ranks_per_row, column * ranks_per_row, ranks_per_row > 1 ? ", and the next ones" : "",
              length);
    }
  }
  fputs("</svg>\n", out);
  free(lengths);
}

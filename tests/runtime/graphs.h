/* Seeded graphs for the tests of the graph library and the monitor. */
#pragma once

#include "check.h"
#include "mpi/heddle_graph.h"

enum { MOST_VERTICES = 4096, MOST_ENDS = 400000 };

typedef struct {
  heddle_graph graph;
  int32_t first[MOST_VERTICES + 1], adjacent[MOST_ENDS], weights[MOST_VERTICES], edge_weights[MOST_ENDS];
  double coordinates[2 * MOST_VERTICES];
} drawn_graph;

static inline int32_t pick(uint64_t* seed, int32_t bound) {
  *seed = *seed * 6364136223846793005u + 1442695040888963407u;
  return (int32_t)((*seed >> 33) % (uint64_t)bound);
}

static inline double* point(drawn_graph* g, int32_t v) { return &g->coordinates[(size_t)v * 2]; }

/* Joins the points that are at most `reach` apart. */
static inline void join_near(drawn_graph* g, int32_t vertices, double reach) {
  int32_t ends = 0;
  for (int32_t v = 0; v < vertices; v++) {
    g->first[v] = ends;
    for (int32_t u = 0; u < vertices; u++) {
      const double x = point(g, u)[0] - point(g, v)[0], y = point(g, u)[1] - point(g, v)[1];
      if (u == v || x * x + y * y > reach * reach) continue;
      CHECK(ends < MOST_ENDS);
      g->adjacent[ends++] = u;
    }
  }
  g->first[vertices] = ends;
  g->graph = (heddle_graph){vertices, g->first, g->adjacent, NULL, NULL, g->coordinates, 2};
}

static inline void draw_grid(drawn_graph* g, int32_t width, int32_t height) {
  for (int32_t y = 0; y < height; y++)
    for (int32_t x = 0; x < width; x++) point(g, y * width + x)[0] = x, point(g, y * width + x)[1] = y;
  join_near(g, width * height, 1);
}

/* Cutting a graph into parts. `heddle partition` and distributed programs run the same code.
 *
 * It needs the C library alone, and METIS if HEDDLE_METIS is defined. Results depend on nothing but the
 * arguments. A function that returns false had no memory, and has left `part` a valid partition or untouched.
 */
#ifndef HEDDLE_GRAPH_H
#define HEDDLE_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each edge is listed at both of its ends, once, and no vertex is its own neighbour. It may be disconnected.
 */
typedef struct { /* NOLINT(modernize-use-using) */
  int32_t vertices;
  const int32_t* first; /* the neighbours of v are adjacent[first[v]] to adjacent[first[v + 1] - 1] */
  const int32_t* adjacent;
  const int32_t* weights;      /* of vertices, from 0 up; null if all are 1 */
  const int32_t* edge_weights; /* beside `adjacent`; null if all are 1 */
  const double* coordinates;   /* `dimensions` for each vertex; may be null */
  int dimensions;
} heddle_graph;

/* In all of these, `part` has a number in [0, parts) for each vertex. There may be more parts than vertices.
 */

/* The weight of the edges between different parts. */
int64_t heddle_graph_cut(const heddle_graph*, const int32_t* part);
/* The heaviest part's weight over the mean. */
double heddle_graph_imbalance(const heddle_graph*, int parts, const int32_t* part);

/* Also false without METIS. */
bool heddle_graph_metis(const heddle_graph*, int parts, int32_t* part);
/* Recursive coordinate bisection. Without coordinates, it uses distances in the graph. */
bool heddle_graph_bisect(const heddle_graph*, int parts, int32_t* part);
/* Generalized dimension exchange: neighbouring parts trade border vertices until the imbalance is at most
 * `tolerance`. With `refines`, it goes on to shorten the cut as far as it can. Without, it moves few
 * vertices. */
bool heddle_graph_exchange(const heddle_graph*, int parts, int32_t* part, double tolerance, bool refines);

/* Renumbers the parts so that most vertices keep their number in `old`. */
bool heddle_graph_match(const heddle_graph*, int parts, const int32_t* old, int32_t* part);
/* Renumbers the parts so that those with long borders are close. `distance` has `parts` rows and columns. */
bool heddle_graph_place(const heddle_graph*, int parts, const int32_t* distance, int32_t* part);

#ifdef __cplusplus
}
#endif

#endif

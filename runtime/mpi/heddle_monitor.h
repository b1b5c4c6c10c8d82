/* What a user sees of a running distributed program, and how they steer it: files in one directory.
 *
 * It needs the C library alone. A file that cannot be written is skipped, and the program goes on. */
#ifndef HEDDLE_MONITOR_H
#define HEDDLE_MONITOR_H

#include "heddle_graph.h"

/* One look at the load. */
typedef struct {
  int64_t execution; /* of the loop, from 1 */
  double imbalance;  /* after any rebalancing */
  int64_t cut;
  int64_t moved; /* vertices */
} heddle_sample;

typedef struct {
  const char* where; /* the loop's FILE:LINE */
  const heddle_graph* graph;
  int ranks;
  const int32_t* part;
  const int64_t* loads; /* for each rank */
  double threshold;
  const heddle_sample* samples; /* oldest first; at least one */
  int sample_count;
  bool is_over; /* the page need not refresh again */
} heddle_view;

/* An array with a row for each vertex. */
typedef struct {
  const char* name;
  const void* rows;
  int64_t row_bytes;
  int components;      /* side by side from the start of a row */
  int component_bytes; /* 4 or 8 for floating point, and 1, 2, 4 or 8 for integers */
  char kind;           /* 'f', 'i' or 'u' */
} heddle_field;

/* Replaces DIRECTORY/index.html, and creates the directory if need be. */
void heddle_monitor_page(const char* directory, const heddle_view*);
/* Writes DIRECTORY/snapshot-NNNNNN.vtk, numbered by the latest sample's execution. */
void heddle_monitor_snapshot(const char* directory, const heddle_view*, const heddle_field*, int field_count);

/* Reads and removes DIRECTORY/control, whose lines are `rebalance` or `threshold X`. Sets the threshold, and
 * returns whether a rebalance was asked for. A line that it cannot read gets a warning on stderr. */
bool heddle_monitor_orders(const char* directory, double* threshold);

#endif

/* The graph library as one translation unit. Each part uses only those above it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "heddle_graph.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "heddle_graph_pool.c"
#include "heddle_graph_heap.c"
#include "heddle_graph_measure.c"
#include "heddle_graph_bisect.c"
#include "heddle_graph_borders.c"
#include "heddle_graph_trade.c"
#include "heddle_graph_flows.c"
#include "heddle_graph_balance.c"
#include "heddle_graph_coarsen.c"
#include "heddle_graph_refine.c"
#include "heddle_graph_exchange.c"
#include "heddle_graph_metis.c"
#include "heddle_graph_match.c"
#include "heddle_graph_place.c"
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */

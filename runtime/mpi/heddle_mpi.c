/* The runtime of a distributed program, as one translation unit. It takes the place of heddle.c, and the
 * program is linked with `-no-pie -Wl,--wrap=main,--wrap=_exit,--wrap=_Exit`. docs/distributed.md describes
 * it. Each part uses only those above it. */

#define HEDDLE_NO_PIPELINES
#define HEDDLE_NO_NESTS
#define HEDDLE_NO_SCATTERS
#define HEDDLE_NO_IRREGULAR
#define HEDDLE_NO_JOINS

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../heddle.c"
#include "../heddle_pages.c"
#include "../heddle_watch.c"
#include "../heddle_keys.c"

#include "heddle_graph.c"
#include "heddle_monitor.c"

#include "heddle_ranks.c"
#include "heddle_steps.c"
#include "heddle_holders.c"
#include "heddle_objects.c"
#include "heddle_mesh.c"
#include "heddle_routes.c"
#include "heddle_programs.c"
#include "heddle_arena.c"
#include "heddle_locate.c"
#include "heddle_split.c"
#include "heddle_balance.c"
#include "heddle_results.c"
#include "heddle_spread.c"
#include "heddle_fill.c"
#include "heddle_start.c"
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */

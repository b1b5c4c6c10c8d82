/* The whole runtime as one translation unit: `cc -O2 -c heddle.c`. Each part uses only those above it.
 * With -DHEDDLE_BOARD it needs no operating system: see docs/porting.md.
 *
 * Several copies may meet in one link. The functions of heddle.h are weak and everything else is static, so
 * the first copy serves the whole program and the others stay idle. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

/* Without pipelines, nests, irregular loops, joins or a system, the helpers that only they call are left
 * over. */
#if defined(HEDDLE_NO_PIPELINES) || defined(HEDDLE_NO_NESTS) || defined(HEDDLE_NO_IRREGULAR) ||              \
    defined(HEDDLE_NO_JOINS) || defined(HEDDLE_BOARD)
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "heddle_port_fenv.c"
#ifdef HEDDLE_BOARD
#include "board/heddle_atomics.c"
#include "board/heddle_cores.c"
#include "board/heddle_arena.c"
#include "board/heddle_surroundings.c"
#include "heddle_records.c"
#else
#include "heddle_port_posix.c"
#include "heddle_port_process.c"
#include "heddle_settings.c"
#include "heddle_records.c"
#include "heddle_allocators.c"
#include "heddle_blocks.c"
#endif

#include "heddle_stats.c"
#include "heddle_rows.c"
#include "heddle_private.c"
#include "heddle_pool.c"
#include "heddle_budget.c"
#include "heddle_profit.c"
#include "heddle_loop.c"
#ifndef HEDDLE_NO_JOINS
#include "heddle_sweeps.c"
#include "heddle_team.c"
#include "heddle_join.c"
#endif
#ifndef HEDDLE_NO_SCATTERS
#include "heddle_gather.c"
#endif
#ifndef HEDDLE_NO_NESTS
#include "heddle_nest.c"
#endif
#ifndef HEDDLE_NO_IRREGULAR
#include "heddle_pages.c"
#include "heddle_watch.c"
#include "heddle_inspect.c"
#include "heddle_levels.c"
#include "heddle_keys.c"
#include "heddle_parts.c"
#include "heddle_owners.c"
#endif
#ifndef HEDDLE_NO_PIPELINES
#include "heddle_stream.c"
#include "heddle_pace.c"
#include "heddle_dealt.c"
#include "heddle_staged.c"
#include "heddle_layout.c"
#include "heddle_pipeline.c"
#endif
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */

#ifdef HEDDLE_NO_PIPELINES

/* If this copy is first in a link, its heddle_mine knows nothing of another copy's pipelines. So they must
 * not run. */
PUBLIC int heddle_pipeline_run(heddle_site* site, heddle_pipeline* plan, heddle_int trips, double work,
                               void* shared, const heddle_private* privates, int count) {
  (void)plan, (void)trips, (void)work, (void)shared, (void)privates, (void)count;
  stats_count(site, RAN_SEQUENTIAL);
  return 0;
}

PUBLIC void heddle_await_earlier(void) {}

static bool exiting_from_stage(void) { return false; }

#endif

#ifdef HEDDLE_BOARD

PUBLIC void* heddle_record(void* block, size_t size) { return recorded(block, size); }

PUBLIC void heddle_print_stats(void) {
  exiting_from_stage();
  stats_print();
  arenas_print();
}

#else

static void begin_child(void) {
  crews_after_fork();
  records_after_fork();
  stats_after_fork();
}

__attribute__((constructor(101))) static void begin_runtime(void) { port_on_fork(begin_child); }

/* Runs at exit, after the program's own handlers, and when a library that holds this copy is unloaded. */
__attribute__((destructor(101))) static void end_runtime(void) {
  const int saved = errno;
  if (!exiting_from_stage()) {
    crews_close();
    records_release();
    blocks_release();
#ifndef HEDDLE_NO_IRREGULAR
    schedules_release();
#endif
  }
  stats_print();
  errno = saved;
}

#endif

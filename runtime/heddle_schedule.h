/* What the executors of irregular loops get from heddle_inspect.c. */
#ifndef HEDDLE_SCHEDULE_H
#define HEDDLE_SCHEDULE_H

#include "heddle_internal.h"

/* Mapped memory that starts as zeros. */
typedef struct {
  void* at;
  size_t size;
} area;

/* Its `at` is null if there is no memory. */
static area area_take(uint64_t size);
static void area_drop(area*);

/* One execution, as an executor sees it. A schedule starts with this. */
typedef struct {
  heddle_site* site;
  heddle_int trips;
  int64_t ops;
  int threads; /* the most that it may use; at least 2 */
  int levels;  /* for HEDDLE_STATS; set by an arranger that has any */
} occasion;

static inline occasion* execution_of(heddle_schedule* schedule) { return (occasion*)schedule; }

/* Turns an inspection into an executor's own plan, or gives no area if that should not run. */
typedef area arranger(occasion*, const heddle_inspection*, void* context);

/* The plan for this execution: the one that was kept if it still holds, else a new one. Null if the loop must
 * run as written. Otherwise the executor must do all iterations, or call schedule_declined. It may change
 * errno. */
static void* schedule_plan(heddle_schedule*, arranger*, void* context);
static void schedule_declined(heddle_schedule*);

/* Calls `body` for [0, count) in runs, on a team if there is one and else on this thread. `waited` is null,
 * or adds up how long the runs waited for each other. Sets errno only if a run did. */
static void schedule_share(heddle_schedule*, heddle_int count, heddle_body* body, void* shared,
                           const nanoseconds* waited);

#endif

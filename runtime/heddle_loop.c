/* heddle_for: cuts a loop into runs, has them done, and puts their results together. */
#include "heddle_internal.h"

enum {
  TIME_PER_THREAD = 10 * MICROSECOND,
  TIME_PER_RUN = 3 * MICROSECOND,
  FLOAT_SUM_RUNS = 16,
  COPYING_FOR_UNKNOWN = 2 * MILLISECOND, /* what finding out a guessed loop's time may cost */
  AWAITED_EXECUTIONS = 32
};

/* The arguments of heddle_for, or a step of a nest. */
typedef struct {
  heddle_site* site;
  heddle_int trips;
  int64_t ops;
  heddle_body* body;
  void* shared;
  heddle_merge* merge;
  size_t part_size;
  const heddle_private* privates;
  int private_count;
  int most_threads;
  const nanoseconds* waited; /* how long its runs waited for each other; null if they never do */
} loop;

typedef enum { BY_NOBODY, BY_CALLER, BY_TEAM } doer;

/* ---- The shape of a job ---- */

static bool has_private(const loop* asked, int bits, int mode) {
  for (int i = 0; i < asked->private_count; i++)
    if ((asked->privates[i].heddle_mode & bits) == mode) return true;
  return false;
}

/* An unknown loop is cut as if it were long. */
static nanoseconds time_to_share(const loop* asked) {
  return unknown(asked->site) ? VAST_REGION : predict(asked->site, asked->ops);
}

/* How many threads the work and the copies justify. */
static int team_size(const loop* asked) {
  const int most = (int)smaller(smaller(site_limit(asked->site), asked->most_threads), asked->trips);
  if (most < 2 || has_flag(asked->site, HEDDLE_FORCED)) return most;
  const nanoseconds allowed = larger(predict(asked->site, asked->ops) / 4,
                                     unknown(asked->site) ? COPYING_FOR_UNKNOWN : TIME_PER_THREAD / 2);
  int team = (int)clamp(time_to_share(asked) / TIME_PER_THREAD, 2, most);
  while (team > 1 && copying_time(asked->privates, asked->private_count, team) > allowed) team--;
  return team;
}

static int fixed_run_count(const loop* asked) {
  const bool copy_per_run = has_private(asked, REDUCTION_BITS, HEDDLE_FLOAT_SUM);
  return (int)smaller(asked->trips, copy_per_run ? FLOAT_SUM_RUNS : clamp(asked->trips / 4096, 64, 256));
}

/* Even a block comes in several runs, so that a late or slow thread can be relieved of some. */
static int run_count(const loop* asked, int team) {
  if (has_flag(asked->site, HEDDLE_FIXED_RUNS)) return fixed_run_count(asked);
  const int64_t affordable = time_to_share(asked) / TIME_PER_RUN / team;
  const bool uneven = asked->waited || has_flag(asked->site, HEDDLE_CYCLIC | HEDDLE_DYNAMIC);
  const int64_t each = uneven ? clamp(affordable, 8, 256) : clamp(affordable, 2, 32);
  return (int)smaller(asked->trips, smaller(each, MAX_RUNS / team) * team);
}

/* An iteration may read a copied-in value that a later one overwrites, so a copy must never go back in time.
 */
static dealing dealing_of(const loop* asked) {
  if (has_private(asked, HEDDLE_COPY_IN, HEDDLE_COPY_IN)) return DEAL_ASCENDING;
  return has_flag(asked->site, HEDDLE_CYCLIC) ? DEAL_CYCLES : DEAL_BLOCKS;
}

static void shape_job(job* task, const loop* asked, int team) {
  const int runs = run_count(asked, team);
  team = (int)smaller(team, runs);
  *task = (job){.body = asked->body,
                .shared = asked->shared,
                .trips = asked->trips,
                .part_stride = (size_t)round_up(asked->part_size, CACHE_LINE),
                .runs = runs,
                .team = team,
                .deal = dealing_of(asked),
                .timed = team > 1 && !has_flag(asked->site, HEDDLE_FORCED),
                .memory = {.count = asked->private_count, .threads = team, .runs = runs},
                .outer = current_frame};
}

/* Gets one block for the parts and the copies, if there are any. */
static bool furnish_job(job* task, const loop* asked) {
  if (!asked->part_size && !asked->private_count) return true;
  if (asked->part_size > INT_MAX) return false;
  const uint64_t parts = round_up((uint64_t)task->part_stride * (uint64_t)task->runs, PAGE);
  task->parts = block_take(parts + copies_size(&task->memory, asked->privates));
  if (!task->parts) return false;
  if (asked->private_count) {
    copies_place(&task->memory, asked->privates, task->parts + parts);
    copies_before_region(&task->memory);
  }
  return true;
}

/* ---- Doing it ---- */

/* Does runs on this thread, in order: all of them, or, in a trial, until the rest is worth a team. */
static void run_alone(crew* c, job* task, report* result) {
  copies_before_thread(&task->memory, 0);
  const nanoseconds start = job_clock(task);
  while (task->first_dealt < task->runs) {
    do_run(task, 0, task->first_dealt++, result);
    const int done = task->first_dealt, left = task->runs - done;
    const bool look = task->team > 1 && (done % 16 == 0 || (done & (done - 1)) == 0);
    if (look && trial_turned_long(port_now() - start, done, left)) {
      task->team = pool_hire(c, (int)smaller(task->team, left));
      if (task->team > 1) break;
    }
  }
  result->busy += job_clock(task) - start;
}

/* A forced site waits for a worker at first and ever more rarely. Always waiting would crawl on a busy
 * machine. */
static bool awaits_arrival(heddle_site* site) {
  if (!has_flag(site, HEDDLE_FORCED)) return false;
  const unsigned count = PEEK(site->heddle_forced) + 1;
  POKE(site->heddle_forced, count);
  return count <= AWAITED_EXECUTIONS || (count & (count - 1)) == 0;
}

static void gather_results(const job* task, const loop* asked) {
  if (asked->private_count) copies_fold(&task->memory);
  if (asked->merge)
    for (int run = 0; run < task->runs; run++) asked->merge(asked->shared, part_of(task, run));
  if (task->parts) block_return(task->parts);
}

/* A team of one needs no crew. */
static doer run_loop(const loop* asked, crew* c, int team, bool trial, report* result) {
  job task;
  shape_job(&task, asked, team);
  const nanoseconds start = job_clock(&task);
  if (!furnish_job(&task, asked)) return BY_NOBODY;
  if (team == 1 || trial) run_alone(c, &task, result);
  const bool shared = task.first_dealt < task.runs;
  if (shared) pool_unlock_streams(c, asked->site);
  if (shared) pool_run(c, &task, awaits_arrival(asked->site), result);
  gather_results(&task, asked);
  if (asked->waited) result->busy -= *asked->waited;
  if (task.timed && trial) learn_from_trial(asked->site, asked->ops, result->busy);
  if (task.timed && !trial) learn_from_team(asked->site, asked->ops, result->busy, port_now() - start);
  return shared ? BY_TEAM : BY_CALLER;
}

static doer run_with_crew(const loop* asked, report* result) {
  const int wanted = team_size(asked);
  crew* c = crew_acquire(asked->site, wanted, asked->privates, asked->private_count);
  if (!c) {
    /* A trial that cannot happen is not kept for later. */
    if (wanted < 2) take_trial(asked->site);
    return BY_NOBODY;
  }
  const bool trial = take_trial(asked->site);
  const int allowed = crew_allowance(c, wanted), team = trial ? allowed : pool_hire(c, allowed);
  const doer done = team > 1 ? run_loop(asked, c, team, trial, result) : BY_NOBODY;
  crew_release(c);
  return done;
}

/* Fixed runs happen with or without threads, so heddle_worth has not asked whether threads pay. */
static doer run_somehow(const loop* asked, report* result) {
  if (asked->trips < 2 || !valid_privates(asked->privates, asked->private_count)) return BY_NOBODY;
  if (has_private(asked, HEDDLE_TRAVELS, HEDDLE_TRAVELS) || has_private(asked, ~0, HEDDLE_SNAPSHOT))
    return BY_NOBODY;
  if (!has_flag(asked->site, HEDDLE_FIXED_RUNS))
    return has_private(asked, REDUCTION_BITS, HEDDLE_FLOAT_SUM) ? BY_NOBODY : run_with_crew(asked, result);
  const doer done = threads_may_pay(asked->site, asked->ops) ? run_with_crew(asked, result) : BY_NOBODY;
  return done != BY_NOBODY ? done : run_loop(asked, NULL, 1, false, result);
}

PUBLIC int heddle_for(heddle_site* site, heddle_int trips, double work, heddle_body* body, void* shared,
                      heddle_merge* merge, size_t part_size, const heddle_private* privates,
                      int private_count) {
  const int saved = errno;
  const loop asked = {site,      trips,    operations(work), body,        shared, merge,
                      part_size, privates, private_count,    MAX_THREADS, NULL};
  report result = {0, 0, 0, 0};
  const doer done = run_somehow(&asked, &result);
  stats_count(site, done == BY_TEAM ? RAN_PARALLEL : RAN_SEQUENTIAL);
  errno = result.error ? result.error : saved;
  return done != BY_NOBODY;
}

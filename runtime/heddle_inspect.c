/* The life of an irregular loop's schedule: when to inspect, when to reuse, and when to run as written.
 *
 * An inspection costs several executions, so a loop first runs as written a few times, against the clock.
 * After that, whatever goes wrong is answered by a rest: the loop runs as written for some multiple of the
 * time that was lost, and the multiple doubles each time. Things that go wrong are a schedule that is invalid
 * before it has repaid its inspection, an executor that is slower than the loop, and a lack of memory or of
 * parallelism.
 *
 * At a site with rivals, the gather executor stands where the original loop does, and keeps the site's books.
 */
#include "heddle_schedule.h"

enum {
  HEAVY_ITERATION = 2000, /* operations that repay an inspection at once */
  PATIENT_EXECUTIONS = 3,
  SHORTEST_EXECUTION = 40 * MICROSECOND,
  SLOW_EXECUTIONS = 4,
  FIRST_REST_LOG2 = 3,
  MAX_STRIKES = 12
};

struct heddle_schedule {
  occasion now;
  int held;
  nanoseconds started;
  bool executed;
  bool used_threads;
  heddle_slice* slice;
  void* inputs;
  size_t input_size;

  /* What was kept, and what it was made from. */
  area plan;
  area kept_inputs;
  heddle_int kept_trips;
  int kept_threads;
  watcher loads;

  int timed;         /* executions of the original loop, up to PATIENT_EXECUTIONS */
  nanoseconds alone; /* the usual time of one */
  int64_t alone_ops; /* and its work */
  nanoseconds debt;  /* what the plan has cost, less what it has gained */
  nanoseconds rest;  /* how long the original loop must run before the next attempt */
  unsigned executions;
  int strikes;
  int slow; /* by how many the executor's slow executions outnumber the fast ones */

  heddle_schedule* next;
};

static heddle_schedule* schedules SHARED_STATE;

static bool is_forced(const heddle_schedule* s) { return has_flag(s->now.site, HEDDLE_FORCED); }

static bool has_rival(const heddle_site* site) { return has_flag(site, HEDDLE_RIVALS); }

static void count_as_written(heddle_site* site) {
  if (!has_rival(site)) stats_count(site, RAN_SEQUENTIAL);
}

/* ---- Inspecting ---- */

static void forget_plan(heddle_schedule* s) {
  area_drop(&s->plan);
  area_drop(&s->kept_inputs);
  watcher_drop(&s->loads);
}

static bool plan_holds(const heddle_schedule* s) {
  return s->kept_trips == s->now.trips && s->kept_threads == s->now.threads &&
         memcmp(s->kept_inputs.at, s->inputs, s->input_size) == 0 && !watcher_sees_change(&s->loads);
}

/* The slice runs twice: to bound the number of touches, and to list them. */
static area inspect(heddle_schedule* s, arranger* arrange, void* context) {
  heddle_inspection seen = {0, 0, NULL, NULL, NULL};
  s->slice(s->inputs, s->now.trips, &seen);
  area plan = {NULL, 0};
  if (seen.heddle_count >= INT_MAX) return plan;
  area first = area_take(((uint64_t)s->now.trips + 1) * sizeof(unsigned));
  area touches = area_take((uint64_t)seen.heddle_count * sizeof(heddle_touch));
  s->kept_inputs = area_take(s->input_size);
  if (first.at && touches.at && s->kept_inputs.at) {
    seen = (heddle_inspection){0, 0, first.at, touches.at, &s->loads};
    s->slice(s->inputs, s->now.trips, &seen);
    seen.heddle_first[seen.heddle_trips] = (unsigned)seen.heddle_count;
    if (!s->loads.failed) plan = arrange(&s->now, &seen, context);
  }
  area_drop(&first);
  area_drop(&touches);
  return plan;
}

static void strike(heddle_schedule* s, nanoseconds lost) {
  s->rest = smaller(lost, INT64_MAX >> (FIRST_REST_LOG2 + MAX_STRIKES)) << (FIRST_REST_LOG2 + s->strikes);
  s->strikes = (int)smaller(s->strikes + 1, MAX_STRIKES);
  s->slow = 0;
}

static void renew_plan(heddle_schedule* s, arranger* arrange, void* context) {
  const nanoseconds start = port_now();
  s->plan = inspect(s, arrange, context);
  if (s->plan.at) {
    memcpy(s->kept_inputs.at, s->inputs, s->input_size);
    s->kept_trips = s->now.trips;
    s->kept_threads = s->now.threads;
    watcher_copy(&s->loads);
  }
  s->started = port_now();
  s->debt = s->started - start;
  stats_inspected(s->now.site, s->debt, s->now.levels, s->plan.size + s->loads.count * sizeof(watched_page));
  if (s->plan.at) return;
  forget_plan(s);
  strike(s, s->debt);
}

static void* schedule_plan(heddle_schedule* s, arranger* arrange, void* context) {
  if (s->plan.at && !plan_holds(s)) {
    forget_plan(s);
    if (s->debt > 0 && !is_forced(s)) {
      strike(s, s->debt);
      s->started = port_now();
      schedule_declined(s);
      return NULL;
    }
    s->strikes = 0;
  }
  if (!s->plan.at) renew_plan(s, arrange, context);
  s->executed = true;
  if (!s->plan.at) schedule_declined(s);
  return s->plan.at;
}

static void schedule_declined(heddle_schedule* s) {
  s->executed = false;
  count_as_written(s->now.site);
}

static void schedule_share(heddle_schedule* s, heddle_int count, heddle_body* body, void* shared,
                           const nanoseconds* waited) {
  const int saved = errno;
  const loop asked = {.site = s->now.site,
                      .trips = count,
                      .ops = s->now.ops,
                      .body = body,
                      .shared = shared,
                      .most_threads = s->now.threads,
                      .waited = waited};
  report result = {0, 0, 0, 0};
  const doer done = count >= 2 ? run_with_crew(&asked, &result) : BY_NOBODY;
  s->used_threads |= done == BY_TEAM;
  errno = result.error ? result.error : saved;
  if (done == BY_NOBODY && count > 0) body(shared, 0, count, NULL);
}

/* ---- One execution ---- */

static heddle_schedule* schedule_at(heddle_schedule** kept) {
  heddle_schedule* found = port_load(kept, __ATOMIC_ACQUIRE);
  if (found) return found;
  heddle_schedule* fresh = port_map(sizeof *fresh);
  if (!fresh) return NULL;
  if (!port_compare_exchange(kept, &found, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    port_unmap(fresh, sizeof *fresh);
    return found;
  }
  fresh->next = PEEK(schedules);
  while (!port_compare_exchange(&schedules, &fresh->next, fresh, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
  return fresh;
}

static bool try_to_hold(heddle_schedule* s) { return !port_exchange(&s->held, 1, __ATOMIC_ACQUIRE); }

PUBLIC heddle_schedule* heddle_schedule_lock(heddle_site* site, heddle_schedule** kept, heddle_int trips,
                                             double work) {
  const int saved = errno;
  const int least =
      (int)larger(least_work(site), has_flag(site, HEDDLE_FORCED) ? INT_MIN : PEEK(site->heddle_least));
  if (PEEK(site->heddle_gate) != least && !stats_wanted() && !has_rival(site)) POKE(site->heddle_gate, least);
  const bool may_pay = trips >= 2 && trips < INT_MAX && !(work < least) && threads_are_free(site);
  heddle_schedule* s = may_pay ? schedule_at(kept) : NULL;
  if (s && !try_to_hold(s)) s = NULL;
  if (s) {
    s->now = (occasion){site, trips, operations(work), site_limit(site), 0};
    s->executed = s->used_threads = false;
    s->started = port_now();
  } else {
    count_as_written(site);
  }
  errno = saved;
  return s;
}

/* How long this execution would take as written. */
static nanoseconds time_alone(const heddle_schedule* s) {
  const int64_t ratio = smaller(s->now.ops, INT64_MAX / 1024) * 1024 / s->alone_ops;
  int64_t scaled;
  return __builtin_mul_overflow(s->alone, ratio, &scaled) ? INT64_MAX / 1024 : scaled / 1024;
}

static bool executor_may_pay(const heddle_schedule* s) {
  if (s->rest > 0 || resting()) return false;
  const bool is_heavy = s->now.ops / s->now.trips >= HEAVY_ITERATION && !has_rival(s->now.site);
  if (!s->timed) return is_heavy && !s->plan.at;
  return (is_heavy || s->timed >= PATIENT_EXECUTIONS) && time_alone(s) >= SHORTEST_EXECUTION;
}

PUBLIC int heddle_schedule_due(heddle_schedule* s) {
  const int saved = errno;
  /* Forced rivals take turns, so that both are tested. */
  const bool due = is_forced(s) ? !has_rival(s->now.site) || s->executions++ % 2 == 0 : executor_may_pay(s);
  if (!due) count_as_written(s->now.site);
  errno = saved;
  return due;
}

PUBLIC void heddle_schedule_slice(heddle_schedule* s, heddle_slice* slice, void* inputs, size_t size) {
  s->slice = slice;
  s->inputs = inputs;
  s->input_size = size;
}

/* Noise only ever adds time, so a rise is believed slowly. */
static void learn_from_original(heddle_schedule* s, nanoseconds elapsed) {
  const nanoseconds expected = s->timed ? time_alone(s) : elapsed;
  s->alone = elapsed < expected ? elapsed : expected + (elapsed - expected) / 8;
  s->alone_ops = s->now.ops;
  s->timed = (int)smaller(s->timed + 1, PATIENT_EXECUTIONS);
  s->rest = larger(s->rest - elapsed, 0);
  if (has_rival(s->now.site)) return;
  set_cost(s->now.site, s->now.ops, s->alone);
  if (s->timed == PATIENT_EXECUTIONS && s->alone < (nanoseconds)4 * TINY_REGION)
    POKE(s->now.site->heddle_least, (int)smaller(2 * s->now.ops, INT_MAX));
}

static void learn_from_executor(heddle_schedule* s, nanoseconds elapsed) {
  stats_count(s->now.site, s->used_threads ? RAN_PARALLEL : RAN_SEQUENTIAL);
  if (!s->timed) return;
  const nanoseconds gain = time_alone(s) - elapsed;
  s->debt -= gain;
  s->slow = (int)larger(s->slow + (gain < 0 ? 1 : -1), -SLOW_EXECUTIONS);
  if (s->slow >= SLOW_EXECUTIONS) strike(s, elapsed);
}

PUBLIC void heddle_schedule_unlock(heddle_schedule* s) {
  const int saved = errno;
  const nanoseconds elapsed = port_now() - s->started;
  if (s->executed)
    learn_from_executor(s, elapsed);
  else
    learn_from_original(s, elapsed);
  port_store(&s->held, 0, __ATOMIC_RELEASE);
  errno = saved;
}

/* Each stays held, so a loop that is reached later runs as written. */
static void schedules_release(void) {
  for (heddle_schedule* s = port_load(&schedules, __ATOMIC_ACQUIRE); s; s = s->next)
    if (try_to_hold(s)) forget_plan(s);
}

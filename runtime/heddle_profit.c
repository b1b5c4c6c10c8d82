/* Whether threads will pay. The compiler estimates the work, and each site learns what a unit of it costs.
 *
 * - A long region goes parallel. The threads' busy times add up to a new measure of it.
 * - For a short region that sum is too kind, since it includes moving the data between cores. So now and
 * then, ever more rarely, the region is a trial: the caller does the runs alone against the clock, and calls
 * the workers only if they turn out to be long. Between trials it goes parallel while that beats the trials'
 * time.
 * - Time lost to threads that were descheduled is set against the time gained. While the balance is negative,
 *   all sites rest.
 * - Inside another region, spare cores come and go and their workers are mostly asleep. Only a long region
 * takes them.
 *
 * The arithmetic is in integers, which leaves the program's floating-point flags alone. Threads may race to
 * update a site, at the price of a measurement. */
#include "heddle_internal.h"

enum {
  LEAST_WORK = 8000,        /* fewer operations are never worth threads, unless they are a guess */
  LEAST_FIXED_WORK = 40000, /* with HEDDLE_FIXED_RUNS nothing measured may decide */
  COST_UNIT = 1 << 20,      /* of heddle_cost, in a nanosecond */
  FIRST_COST = SLOWNESS * COST_UNIT * 3 / 10,

  TINY_REGION = MICROSECOND, /* even asking about it shows */
  WORTHY_REGION = 20 * MICROSECOND,
  LONG_REGION = 200 * MICROSECOND, /* it pays for starting the threads */
  VAST_REGION = 30 * MILLISECOND,  /* it outlasts any stall */
  TRIAL_EVIDENCE = 50 * MICROSECOND,
  FORGONE_BEFORE_START = MILLISECOND,

  MAX_SKIPS_LOG2 = 10,
  TRIALS_OF_TINY_SITE = 64,
  MAX_LOSSES = 8,

  LEAST_STALL = 100 * MICROSECOND,
  MAX_CREDIT = 20 * MILLISECOND,
  MAX_DEBT = MILLISECOND,
  REST_PER_DEBT = 10
};

static struct {
  nanoseconds rest_until; /* or 0 */
  nanoseconds forgone;    /* by short regions, before there were threads */
  nanoseconds credit;
  long preemptions;
} OWN_LINES ledger SHARED_STATE;

static int64_t operations(double work) {
  const int64_t most = (int64_t)1 << 52;
  return work >= (double)most ? most : work >= 1 ? (int64_t)work : 1;
}

/* The sequential time of that many operations. */
static nanoseconds predict(const heddle_site* site, int64_t ops) {
  const uint64_t cost = PEEK(site->heddle_cost);
  uint64_t scaled;
  if (__builtin_mul_overflow((uint64_t)ops, cost ? cost : FIRST_COST, &scaled)) scaled = UINT64_MAX;
  return (nanoseconds)(scaled / COST_UNIT);
}

/* Whether nothing is known about the site's time: the estimate is a guess and was never checked. */
static bool unknown(const heddle_site* site) {
  return has_flag(site, HEDDLE_GUESSED) && !PEEK(site->heddle_cost);
}

/* ---- Deciding ---- */

static bool resting(void) {
  const nanoseconds until = PEEK(ledger.rest_until);
  if (!until) return false;
  if (port_now() < until) return true;
  POKE(ledger.rest_until, 0);
  return false;
}

/* Makes this execution a trial and schedules the next. The first two are in a row, as one warms the caches.
 */
static void schedule_trial(heddle_site* site, int64_t ops, nanoseconds predicted) {
  const int trials = PEEK(site->heddle_trials);
  POKE(site->heddle_trials, (int)smaller(trials + 1, TRIALS_OF_TINY_SITE));
  POKE(site->heddle_skips, trials ? 1 << smaller(trials + 3, MAX_SKIPS_LOG2) : 0);
  POKE(site->heddle_losses, 0);
  POKE(site->heddle_trial_due, 1);
  if (trials == TRIALS_OF_TINY_SITE && predicted < TINY_REGION)
    POKE(site->heddle_least, (int)smaller(2 * ops, LEAST_WORK));
}

static bool short_region_pays(heddle_site* site, int64_t ops, nanoseconds predicted) {
  const int skips = PEEK(site->heddle_skips);
  if (!skips) {
    schedule_trial(site, ops, predicted);
    return true;
  }
  POKE(site->heddle_skips, skips - 1);
  if (predicted < WORTHY_REGION || PEEK(site->heddle_losses) >= MAX_LOSSES) return false;
  return pool_started() || BUMP(ledger.forgone, predicted) >= FORGONE_BEFORE_START;
}

/* A pipeline is judged while it runs (heddle_pace.c). The verdict does not hold for much more work. */
static bool pipeline_may_pay(heddle_site* site, int64_t ops) {
  const int skips = PEEK(site->heddle_skips);
  if (!skips || ops / 4 > PEEK(site->heddle_refused)) return true;
  POKE(site->heddle_skips, skips - 1);
  return false;
}

/* Whether to ask for a crew. */
static bool threads_may_pay(heddle_site* site, int64_t ops) {
  if (!threads_are_free(site)) return false;
  if (has_flag(site, HEDDLE_FORCED)) return true;
  if (is_pipeline(site->heddle_strategy)) return pipeline_may_pay(site, ops);
  const nanoseconds predicted = predict(site, ops);
  if (predicted >= WORTHY_REGION && predicted < VAST_REGION && resting()) return false;
  return predicted >= LONG_REGION || (!current_frame && short_region_pays(site, ops, predicted));
}

/* Whether this execution starts on the caller alone. Once there are workers, asking them costs less than
 * doing the first run of an unknown loop without them. */
static bool take_trial(heddle_site* site) {
  if (!PEEK(site->heddle_trial_due)) return false;
  POKE(site->heddle_trial_due, 0);
  return !(unknown(site) && pool_started());
}

static bool trial_turned_long(nanoseconds elapsed, int runs_done, int runs_left) {
  return runs_left >= 2 && elapsed >= TRIAL_EVIDENCE && elapsed / runs_done * runs_left >= LONG_REGION;
}

static int least_work(const heddle_site* site) {
  if (has_flag(site, HEDDLE_FORCED)) return HEDDLE_OPEN_GATE;
  if (has_flag(site, HEDDLE_FIXED_RUNS)) return LEAST_FIXED_WORK;
  if (known_to_be_sequential() || named_cores(site) == 1) return INT_MAX;
  return has_flag(site, HEDDLE_GUESSED) ? PEEK(site->heddle_least) : LEAST_WORK;
}

PUBLIC int heddle_consider(heddle_site* site, heddle_int trips, double work) {
  const int least = least_work(site);
  /* The gate stays open while refusals are being counted. */
  if (PEEK(site->heddle_gate) != least && !stats_wanted()) POKE(site->heddle_gate, least);
  if (trips >= 2 && !(work < least) &&
      (has_flag(site, HEDDLE_FIXED_RUNS) || threads_may_pay(site, operations(work))))
    return 1;
  stats_count(site, RAN_SEQUENTIAL);
  return 0;
}

/* ---- Learning ---- */

static void set_cost(heddle_site* site, int64_t ops, nanoseconds time) {
  POKE(site->heddle_cost, (heddle_uint)larger(smaller(time, INT64_MAX / COST_UNIT) * COST_UNIT / ops, 1));
}

/* A site that turns out far longer than was thought gets frequent trials again, should it shrink. */
static void believe(heddle_site* site, int64_t ops, nanoseconds time) {
  const bool surprise = time >= LONG_REGION && time > 2 * predict(site, ops);
  set_cost(site, ops, time);
  if (!surprise) return;
  POKE(site->heddle_trials, 0);
  POKE(site->heddle_skips, 0);
}

/* Noise only ever adds time, so a rise is believed slowly, unless it could change everything. */
static void learn_from_trial(heddle_site* site, int64_t ops, nanoseconds measured) {
  const nanoseconds expected = predict(site, ops);
  const bool doubtful = PEEK(site->heddle_cost) && measured > expected && measured < LONG_REGION;
  believe(site, ops, doubtful ? expected + (measured - expected) / 4 : measured);
}

static void book_gain(nanoseconds gain) {
  const nanoseconds credit = smaller(PEEK(ledger.credit) + gain, MAX_CREDIT);
  if (credit < -MAX_DEBT) POKE(ledger.rest_until, port_now() - credit * REST_PER_DEBT);
  POKE(ledger.credit, credit < -MAX_DEBT ? 0 : credit);
}

/* A region that took longer than it would on one thread had more work than expected, or lost a CPU. */
static bool stalled(nanoseconds expected, nanoseconds elapsed) {
  if (elapsed < expected + LEAST_STALL || elapsed >= expected + VAST_REGION) return false;
  const long now = port_preemptions();
  return port_exchange(&ledger.preemptions, now, __ATOMIC_RELAXED) != now;
}

static nanoseconds revised(const heddle_site* site, nanoseconds expected, nanoseconds busy) {
  /* A guessed loop varies with its data, and missing a long execution costs more than sharing a short one. */
  if (busy < expected) return expected - (expected - busy) / (has_flag(site, HEDDLE_GUESSED) ? 8 : 2);
  if (busy < LONG_REGION) return expected;
  return busy > 4 * expected ? busy : expected + (busy - expected) / 8;
}

static void learn_from_team(heddle_site* site, int64_t ops, nanoseconds busy, nanoseconds elapsed) {
  const nanoseconds expected = predict(site, ops);
  if (!PEEK(site->heddle_cost)) {
    believe(site, ops, busy);
  } else if (stalled(expected, elapsed)) {
    book_gain(expected - elapsed);
    believe(site, ops, expected + expected / 16);
  } else {
    book_gain(larger(smaller(busy, expected) - elapsed, 0));
    const int step = elapsed > expected && busy < 4 * larger(expected, LONG_REGION / 4) ? 1 : -1;
    POKE(site->heddle_losses, (int)clamp(PEEK(site->heddle_losses) + step, 0, MAX_LOSSES));
    believe(site, ops, revised(site, expected, busy));
  }
}

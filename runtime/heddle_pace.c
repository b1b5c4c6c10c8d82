/* How large a pipeline's batches are, and whether its threads pay.
 *
 * - A sample is some batches on the caller alone. Its stage times tell what a team could gain, and what an
 *   iteration costs without one.
 * - A team is judged in windows of a millisecond or more. What it gained or lost in each goes to the site's
 *   credit, which carries over from one execution to the next. In debt, the team has lost, and the site
 * rests.
 * - The threads' busy time is a fair measure of long iterations. For short ones it includes moving the data
 *   between cores, so a sample sets the standard, and is taken again at growing intervals.
 *
 * Inside other regions a site may run several times at once. They race to update it, at the price of a
 * measurement. */
#include "heddle_internal.h"

enum {
  BATCH_TIME = 50 * MICROSECOND,
  BATCHES_PER_THREAD = 4,
  CALL_TIME = 2, /* what the call of a stage adds to the original loop */
  HAND_OFF_TIME = 300,
  LONG_ITERATION = 20 * MICROSECOND,
  VAST_ITERATION = 5 * MILLISECOND, /* it outlasts a time slice */

  SAMPLE_TIME = 100 * MICROSECOND,
  WINDOW_TIME = MILLISECOND,
  FIRST_RECHECK = 2 * MILLISECOND,
  MAX_RECHECK = 500 * MILLISECOND,
  REDEEMING_CREDIT = 5 * MILLISECOND,
  MAX_REST = 1000 * MILLISECOND,
  MAX_DEFEATS = 5,
  MAX_RESTING_SKIPS = 1 << 14
};

static nanoseconds time_of(const stream* s, int64_t iterations) {
  return predict(s->site, s->ops * smaller(iterations, INT32_MAX));
}

/* ---- Batches ---- */

/* The size of a batch that would take about BATCH_TIME, given a recent effort. */
static int fitting_batch(const stream* s, effort recent) {
  if (s->fixed_batch) return s->max_batch;
  const int64_t finished = smaller(recent.finished, INT32_MAX);
  return (int)clamp(smaller(finished * BATCH_TIME / (recent.busy + 1), 4 * finished), 1, s->max_batch);
}

static int first_batch(const stream* s) {
  if (!PEEK(s->site->heddle_cost)) return fitting_batch(s, (effort){0, 0});
  return fitting_batch(s, (effort){time_of(s, s->max_batch), s->max_batch});
}

/* Leaves work for the other threads near the end, and early in a stream that may end at any time. */
static int fair_batch(const stream* s, int batch) {
  if (s->fixed_batch || s->team == 1) return batch;
  const int64_t in_sight =
      s->trips > s->position ? s->trips - s->position : s->position - larger(s->trips, 0);
  return (int)clamp(in_sight / s->team / 2, 1, batch);
}

/* ---- Samples ---- */

static nanoseconds call_time(const stream* s, int64_t iterations) {
  return iterations * s->stages * CALL_TIME;
}

/* Learns from the stage times of that many iterations. Returns how many threads would pay, or 0. */
static int judge_sample(stream* s, int64_t iterations) {
  if (!iterations) return 0;
  const nanoseconds hand_offs = HAND_OFF_TIME * iterations / s->max_batch;
  nanoseconds total = 0, overhead = 0, narrowest = 1;
  for (int stage = 0; stage < s->stages; stage++) {
    total += s->stage_time[stage];
    if (s->stations[stage].ordered) narrowest = larger(narrowest, s->stage_time[stage] + hand_offs);
    if (s->stations[stage].ordered) overhead += hand_offs;
  }
  const nanoseconds sequential = larger(total - call_time(s, iterations), total / 2);
  set_cost(s->site, s->ops * iterations, sequential);
  const int team = (int)smaller(smaller(s->threads, s->allowed), total / narrowest + 2);
  const nanoseconds parallel = larger(narrowest, (total + overhead) / team);
  const bool enough = !s->stopped || time_of(s, s->position) >= WORTHY_REGION;
  return enough && parallel + parallel / 10 < sequential ? team : 0;
}

/* ---- Windows ---- */

static void open_window(stream* s, nanoseconds now) {
  s->window_start = now;
  s->before_window = effort_so_far(s);
}

/* What the window's iterations would have taken in the original loop. */
static nanoseconds sequential_time(stream* s, effort spent, nanoseconds elapsed) {
  const nanoseconds expected = time_of(s, spent.finished), each = spent.busy / larger(spent.finished, 1);
  const bool stall = each < VAST_ITERATION && stalled(expected, elapsed);
  s->stalled |= stall;
  if (stall || each < LONG_ITERATION || !spent.finished) return smaller(spent.busy, expected);
  set_cost(s->site, s->ops * spent.finished, spent.busy);
  return spent.busy;
}

static verdict book_window(stream* s, nanoseconds gain, nanoseconds elapsed) {
  heddle_site* site = s->site;
  const nanoseconds credit = smaller(PEEK(site->heddle_credit) + gain, larger(MAX_CREDIT, time_of(s, 16)));
  const nanoseconds on_team = BUMP(site->heddle_on_team, elapsed);
  POKE(site->heddle_credit, credit);
  if (credit >= REDEEMING_CREDIT) POKE(site->heddle_losses, 0);
  if (credit < -larger(MAX_DEBT, time_of(s, 2))) return TEAM_LOST;
  if (on_team < PEEK(site->heddle_recheck) + FIRST_RECHECK || time_of(s, 1) >= LONG_ITERATION)
    return TEAM_GOES_ON;
  POKE(site->heddle_recheck, on_team + smaller(3 * on_team, MAX_RECHECK));
  return TEAM_NEEDS_CHECK;
}

/* Judges the window, unless it has seen fewer iterations than `least`. */
static void close_window(stream* s, nanoseconds now, int64_t least) {
  const effort total = effort_so_far(s);
  const effort spent = {total.busy - s->before_window.busy, total.finished - s->before_window.finished};
  if (spent.finished < least) return;
  const nanoseconds elapsed = now - s->window_start;
  const verdict ruling = book_window(s, sequential_time(s, spent, elapsed) - elapsed, elapsed);
  if (s->ruling == TEAM_GOES_ON) s->last_window = (effort){elapsed, spent.finished};
  if (ruling > s->ruling) s->ruling = ruling;
  s->window_start = now;
  s->before_window = total;
}

/* Asked after each batch by the thread that ran its first stage. */
static bool phase_goes_on(stream* s) {
  if (s->stopped) return false;
  if (s->insists || s->team == 1) return true;
  const nanoseconds now = port_now();
  if (now - s->window_start >= WINDOW_TIME) close_window(s, now, (int64_t)BATCHES_PER_THREAD * s->team);
  return s->ruling == TEAM_GOES_ON;
}

/* ---- Backing off ---- */

static void refuse_next(stream* s, int64_t executions) {
  const bool known = s->trips >= 0 && s->trips <= INT32_MAX;
  POKE(s->site->heddle_refused, known ? s->trips * s->ops : INT64_MAX);
  POKE(s->site->heddle_skips, (int)executions);
}

/* The first two such executions are in a row, as one warms the caches. */
static void note_hopeless(stream* s) {
  const int before = PEEK(s->site->heddle_trials);
  POKE(s->site->heddle_trials, (int)smaller(before + 1, MAX_SKIPS_LOG2));
  refuse_next(s, before ? 1 << before : 0);
}

/* Returns how long to do without threads. */
static nanoseconds note_defeat(heddle_site* site) {
  const int losses = (int)smaller(PEEK(site->heddle_losses) + 1, MAX_DEFEATS);
  const nanoseconds debt = clamp(-PEEK(site->heddle_credit), MAX_DEBT, MAX_REST);
  POKE(site->heddle_losses, losses);
  POKE(site->heddle_credit, 0);
  return smaller(debt * (4 << losses), MAX_REST);
}

/* Whether the team only seemed to lose, because the iterations had grown since the sample before the last. */
static bool defeat_was_growth(const stream* s) {
  return time_of(s, s->last_window.finished) > s->last_window.busy + s->last_window.busy / 8;
}

/* A stream that lost to other processes may outlast them, if its stages are not much slower than the loop. */
static bool worth_another_try(const stream* s) {
  return PEEK(s->site->heddle_losses) < MAX_DEFEATS - 1 ||
         (s->stalled && time_of(s, 1) >= 10 * call_time(s, 1));
}

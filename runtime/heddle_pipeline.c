/* heddle_pipeline_run: goes from phase to phase until the stream ends or threads are given up. */
#include "heddle_internal.h"

enum { NOT_RUN, RAN_TO_STOP, GAVE_UP };
enum { MAX_ITERATION_OPS = 1 << 28, HOPELESS_SAMPLES = 4 };

/* ---- Describing ---- */

PUBLIC void heddle_pipeline_begin(heddle_pipeline* plan, size_t token_size, int flags, int batch, int depth) {
  plan->heddle_token_size = token_size;
  plan->heddle_flags = flags;
  plan->heddle_batch = batch;
  plan->heddle_depth = depth;
  plan->heddle_stage_count = plan->heddle_sync_count = plan->heddle_placement_count = 0;
}

PUBLIC void heddle_pipeline_stage(heddle_pipeline* plan, heddle_step* call, int ordered) {
  const int stage = plan->heddle_stage_count++;
  if (stage < HEDDLE_MAX_STAGES)
    plan->heddle_stages[stage] = (heddle_stage){call, NULL, ordered || !stage, 0, 0};
}

PUBLIC void heddle_pipeline_threads(heddle_pipeline* plan, int first, int count, heddle_route* route) {
  if (plan->heddle_stage_count < 1 || plan->heddle_stage_count > HEDDLE_MAX_STAGES) return;
  heddle_stage* last = &plan->heddle_stages[plan->heddle_stage_count - 1];
  last->heddle_router = route;
  last->heddle_first = first;
  last->heddle_count = count;
}

PUBLIC void heddle_pipeline_core(heddle_pipeline* plan, int thread, int core) {
  if (plan->heddle_placement_count < HEDDLE_MAX_CORES)
    plan->heddle_placements[plan->heddle_placement_count++] = (heddle_placement){thread, core};
}

PUBLIC void heddle_pipeline_sync(heddle_pipeline* plan, int stage, int after, int distance) {
  const int sync = plan->heddle_sync_count++;
  if (sync < HEDDLE_MAX_SYNCS) plan->heddle_syncs[sync] = (heddle_sync){stage, after, distance};
}

/* ---- Phases ---- */

static void begin_phase(stream* s, int team) {
  s->team = team;
  s->gate.count = GATE_TAKEN;
  for (int stage = 0; stage < s->stages; stage++) s->turns[stage].count = s->position;
}

/* Runs on the caller until `time` has been spent on at least `least` iterations. Returns how many it did. */
static int64_t phase_alone(stream* s, nanoseconds time, int least) {
  hand* h = s->hands;
  const int64_t first = s->position;
  const nanoseconds until = h->busy + time;
  begin_phase(s, 1);
  memset(s->stage_time, 0, sizeof *s->stage_time * (size_t)s->stages);
  h->batch = first_batch(s);
  take_up(h);
  while (!s->stopped && (h->busy < until || s->position - first < least)) deal_batch(h, 0, h->batch);
  put_down(s);
  return s->position - first;
}

/* To the pool, a phase is a loop with one run for each hand. */
static void play_hand(void* shared, heddle_int number, heddle_int last, void* part) {
  (void)last, (void)part;
  stream* s = shared;
  const int thread = current_frame->thread;
  if (!s->staged && reached(&s->gate) == GATE_CLOSED) return;
  port_affinity before;
  const bool pinned = port_pin(planned_core(s->plan, (int)number, -1), &before);
  if (thread) port_adopt_write_signals(s->write_signals);
  hand* const outer = current_hand;
  take_up(&s->hands[number]);
  (s->staged ? play_staged : play_dealt)(current_hand, thread);
  current_hand = outer;
  if (pinned) port_unpin(&before);
}

/* Runs with about `wanted` threads, and is judged from `start` on. Returns false if there were none. */
static bool phase_with_team(stream* s, int wanted, nanoseconds start) {
  const int hired = s->workers->hired;
  const int team = pool_hire(s->workers, s->staged ? s->threads : (int)smaller(wanted, s->threads));
  if (team < (s->staged ? larger(s->threads, 2) : 2)) return false;
  const int64_t first = s->position;
  pool_unlock_streams(s->workers, s->site);
  begin_phase(s, team);
  if (s->staged) prepare_staged(s);
  s->crowded = team > cpu_count();
  s->write_signals = port_write_signals();
  s->stalled = false;
  s->ruling = TEAM_GOES_ON;
  /* Starting threads is paid for once, and says nothing about this site. */
  open_window(s, s->workers->hired == hired ? start : port_now());
  job task = {.body = play_hand,
              .shared = s,
              .trips = team,
              .runs = team,
              .team = team,
              .places_threads = s->plan->heddle_placement_count > 0,
              .keeps_cores = true};
  report result = {0, 0, 0, 0};
  pool_run(s->workers, &task, false, &result);
  if (!s->insists) close_window(s, port_now(), 0);
  return s->stopped || s->position > first;
}

/* Called in the handler of a fault. The original loop might never have reached that iteration, so the earlier
 * ones get their chance to end the program. Some of them are this thread's to do. */
static void finish_earlier_iterations(void) {
  hand* h = current_hand;
  if (!h || h->at.stage == BETWEEN_STAGES) return;
  const int stage = h->at.stage;
  h->at.stage = BETWEEN_STAGES;
  current_frame = &h->at;
  port_fp_adopt(&h->of->fp);
  (h->of->staged && h->of->team > 1 ? staged_finish_earlier : dealt_finish_earlier)(h, stage);
}

/* It goes on in the same stage, with the same private memory. */
PUBLIC void heddle_await_earlier(void) {
  hand* h = current_hand;
  const int error = errno;
  const frame at = h->at;
  finish_earlier_iterations();
  h->at = at;
  errno = error;
}

/* ---- Choosing phases ---- */

/* Takes ever longer samples until one shows that a team would pay. The first iterations are often unusual. */
static bool find_team(stream* s) {
  int team = 0;
  for (int i = 0; i < HOPELESS_SAMPLES && !s->stopped && !team; i++)
    team = judge_sample(s, phase_alone(s, (nanoseconds)SAMPLE_TIME << 2 * i, 1 << i));
  POKE(s->site->heddle_team, team);
  if (team)
    POKE(s->site->heddle_trials, 0);
  else
    note_hopeless(s);
  return team;
}

/* Does without threads for a while, in this execution or in those that follow. Returns false for the latter.
 */
static bool rest_after_defeat(stream* s) {
  heddle_site* site = s->site;
  if (!s->stopped && !find_team(s)) {
    POKE(site->heddle_credit, 0);
    return false;
  }
  if (defeat_was_growth(s)) {
    POKE(site->heddle_credit, 0);
    return true;
  }
  nanoseconds rest = note_defeat(site);
  if (!s->stopped && worth_another_try(s)) rest -= time_of(s, phase_alone(s, rest, 1));
  if (!s->stopped && worth_another_try(s)) return true;
  POKE(site->heddle_team, 0);
  const nanoseconds execution = time_of(s, larger(s->position, s->trips)) + 1;
  refuse_next(s, clamp(rest / execution, 0, MAX_RESTING_SKIPS));
  return false;
}

/* A sample of iterations that are known to be long would waste a good part of a short stream. */
static bool starts_with_team(stream* s) {
  heddle_site* site = s->site;
  if (!PEEK(site->heddle_cost) && !has_flag(site, HEDDLE_GUESSED) && time_of(s, 1) >= LONG_REGION)
    POKE(site->heddle_team, s->threads);
  return PEEK(site->heddle_team) && (s->trips < 0 || time_of(s, s->trips) >= WORTHY_REGION);
}

static void run_while_it_pays(stream* s, nanoseconds start) {
  bool going = starts_with_team(s) || find_team(s);
  while (going && !s->stopped) {
    if (!phase_with_team(s, PEEK(s->site->heddle_team), s->position ? port_now() : start)) return;
    if (s->ruling == TEAM_LOST)
      going = rest_after_defeat(s);
    else if (!s->stopped)
      going = find_team(s);
    else if (s->ruling == TEAM_NEEDS_CHECK)
      POKE(s->site->heddle_team, 0);
  }
}

/* ---- An execution ---- */

/* Leaves the loop's variables as the original loop has them at its test. */
static void finish_header(stream* s) {
  hand* h = s->hands;
  const int blank = errno = blank_errno(s, 0);
  h->at.stage = h->at.run = 0;
  take_up(h);
  s->stopped = s->stations[0].call(s->shared, NULL) == HEDDLE_STOP;
  if (errno != blank) note_errno(h, s->position, 0, errno);
  put_down(s);
}

static int last_errno(const stream* s, int before) {
  error_note last = {-1, before};
  for (const hand* h = s->hands; h < s->hands + s->threads; h++)
    if (h->error.when > last.when) last = h->error;
  return last.value;
}

static int run_stream(stream* s, const heddle_private* privates, int count, int* error) {
  const nanoseconds start = port_now();
  set_up_stations(s, privates, count);
  s->threads = choose_threads(s);
  if (!s->threads || (s->outer_frame && s->threads > s->allowed && !names_threads(s->plan))) return NOT_RUN;
  choose_sizes(s, privates, count);
  void* block = furnish_stream(s, privates);
  if (!block) return NOT_RUN;
  /* Later, a stage might be writing next to what they copy. */
  for (int thread = 0; thread < s->threads; thread++) copies_before_thread(&s->memory, thread);
  port_fp_capture(&s->fp);
  const int caught = pipeline_has(s, HEDDLE_MAY_EXIT) ? port_delay_faults(finish_earlier_iterations) : 0;
  if (s->insists)
    phase_with_team(s, s->threads, start);
  else
    run_while_it_pays(s, start);
  port_release_faults(caught);
  if (!s->stopped && s->position) finish_header(s);
  copies_fold(&s->memory);
  *error = last_errno(s, *error);
  block_return(block);
  return s->stopped ? RAN_TO_STOP : s->position ? GAVE_UP : NOT_RUN;
}

/* Sets what is read before anything else writes it. Clearing the whole stream would take longer. */
static void open_stream(stream* s, heddle_site* site, const heddle_pipeline* plan, int error) {
  s->site = site;
  s->plan = plan;
  s->outer_frame = current_frame;
  s->outer_hand = current_hand;
  s->stages = plan->heddle_stage_count;
  s->staged = pipeline_has(s, HEDDLE_STAGED);
  s->insists = has_flag(site, HEDDLE_FORCED) || names_threads(plan);
  s->awaits = names_threads(plan) || awaits_arrival(site);
  s->errno_is_zero = !error && pipeline_has(s, HEDDLE_MAY_EXIT);
  s->stopped = s->crowded = false;
  s->position = 0;
  s->bell = 0;
  s->helpers = 0;
}

/* Only the outermost region can put off a fault, since that needs all earlier work to be in its hands. */
static crew* crew_for(const heddle_site* site, const heddle_pipeline* plan, const heddle_private* privates,
                      int count) {
  if (!valid_pipeline(plan, privates, count) || (current_frame && (plan->heddle_flags & HEDDLE_MAY_EXIT)))
    return NULL;
  return crew_acquire(site, site_limit(site), privates, count);
}

PUBLIC int heddle_pipeline_run(heddle_site* site, heddle_pipeline* plan, heddle_int trips, double work,
                               void* shared, const heddle_private* privates, int count) {
  int error = errno;
  crew* workers = crew_for(site, plan, privates, count);
  if (!workers) {
    stats_count(site, RAN_SEQUENTIAL);
    errno = error;
    return NOT_RUN;
  }
  stream s;
  open_stream(&s, site, plan, error);
  s.workers = workers;
  s.allowed = crew_allowance(workers, site_limit(site));
  s.shared = shared;
  s.trips = trips;
  s.ops = smaller(operations(work), MAX_ITERATION_OPS);
  const int result = run_stream(&s, privates, count, &error);
  count_execution(&s);
  crew_release(workers);
  errno = error;
  return result;
}

/* At exit: whether a stage called it, in which case that execution is counted. The other threads may then be
 * anywhere, even blocked in a read, and are left to end with the process. */
static bool exiting_from_stage(void) {
  if (current_hand) count_execution(current_hand->of);
  return current_hand != NULL;
}

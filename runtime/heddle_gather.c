/* The gather executor of a scatter, and its race against the original loop.
 *
 * Threads claim chunks of iterations from one counter, so the chunk before a claimed one is always over or in
 * the hands of a running thread. Each logs its chunk's updates, waits for its turn, and applies the log while
 * that is still in its cache. A chunk that fills the log takes its turn early, and keeps it to the end. */
#include "heddle_internal.h"

enum {
  LOG_BYTES = (ON_BOARD ? 4 : 512) << 10,
  TIME_PER_CHUNK = 20 * MICROSECOND,
  CHUNKS_PER_THREAD = 4,
  NAP_FOR_TURN = MILLISECOND,
  OPENING_LAPS = 6,        /* half of them for each side */
  OWNERS_LAPS = 3,         /* they follow, if the loop has that executor too */
  GATHERED_AT_ONCE = 2000, /* with fewer operations in an iteration, the original goes first */
  LAPS_PER_RETRY = 32
};

typedef struct {
  heddle_chunk* chunk;
  heddle_apply* apply;
  void* shared;
  heddle_int trips;
  heddle_int stride; /* the iterations in a chunk */
  char* logs;

  heddle_int next OWN_LINES;
  nanoseconds waited;
  heddle_int turn OWN_LINES;
  uint32_t awaited; /* a thread may be asleep on this */
} gathering;

typedef struct {
  heddle_log log;
  gathering* of;
  heddle_int number;
  nanoseconds waited;
} logger;

static bool has_turn(const logger* own) { return port_load(&own->of->turn, __ATOMIC_SEQ_CST) == own->number; }

static void await_log_turn(logger* own) {
  const nanoseconds start = port_now();
  nanoseconds waited = 0;
  for (; !has_turn(own); waited = port_now() - start) {
    if (waited < PURE_SPIN) {
      port_pause();
    } else if (waited < SPIN_AND_YIELD) {
      port_yield();
    } else {
      port_store(&own->of->awaited, 1, __ATOMIC_SEQ_CST);
      if (!has_turn(own)) port_sleep(&own->of->awaited, 1, NAP_FOR_TURN);
    }
  }
  own->waited += waited;
}

PUBLIC char* heddle_log_flush(heddle_log* log, char* end) {
  logger* own = (logger*)log;
  if (!has_turn(own)) await_log_turn(own);
  own->of->apply(own->of->shared, log->heddle_start, end);
  return log->heddle_start;
}

/* A run only says how many chunks to do. */
static void run_chunks(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  gathering* g = shared;
  char* start = g->logs + (size_t)LOG_BYTES * (size_t)current_frame->thread;
  logger own = {{start, start + LOG_BYTES - HEDDLE_LARGEST_RECORD}, g, 0, 0};
  for (heddle_int left = last - first; left > 0; left--) {
    own.number = port_fetch_add(&g->next, 1, __ATOMIC_RELAXED);
    const heddle_int from = own.number * g->stride;
    g->chunk(g->shared, from, smaller(g->stride, g->trips - from), &own.log);
    port_store(&g->turn, own.number + 1, __ATOMIC_SEQ_CST);
    if (port_load(&g->awaited, __ATOMIC_SEQ_CST) && port_exchange(&g->awaited, 0, __ATOMIC_SEQ_CST))
      port_wake(&g->awaited);
  }
  BUMP(g->waited, own.waited);
}

PUBLIC int heddle_gather(heddle_site* site, heddle_int trips, double work, heddle_chunk* chunk,
                         heddle_apply* apply, void* shared) {
  const int saved = errno, threads = site_limit(site);
  const int64_t ops = operations(work);
  const int64_t wanted = larger(predict(site, ops) / TIME_PER_CHUNK, (int64_t)threads * CHUNKS_PER_THREAD);
  gathering g = {
      .chunk = chunk, .apply = apply, .shared = shared, .trips = trips, .stride = larger(trips / wanted, 1)};
  const loop asked = {.site = site,
                      .trips = (trips - 1) / g.stride + 1,
                      .ops = ops,
                      .body = run_chunks,
                      .shared = &g,
                      .most_threads = threads,
                      .waited = &g.waited};
  if (ROUNDS_EACH_OPERATION) g.logs = block_take((uint64_t)LOG_BYTES * (uint64_t)threads);
  report result = {0, 0, 0, 0};
  const doer done = g.logs ? run_with_crew(&asked, &result) : BY_NOBODY;
  if (g.logs) block_return(g.logs);
  stats_count(site, done == BY_TEAM ? RAN_PARALLEL : RAN_SEQUENTIAL);
  errno = saved;
  return done != BY_NOBODY;
}

/* ---- The race. Threads may update it at once, at the price of a measurement. ---- */

PUBLIC heddle_int heddle_lap_begin(heddle_site* site, heddle_race* race, heddle_int trips, double work) {
  if (has_flag(site, HEDDLE_FORCED)) return 1;
  const unsigned lap = BUMP(race->heddle_laps, 1);
  const bool leads = PEEK(race->heddle_costs[1]) < PEEK(race->heddle_costs[0]);
  const bool opens = operations(work) / trips >= GATHERED_AT_ONCE;
  const bool tries_owners = has_flag(site, HEDDLE_RIVALS) && lap <= OPENING_LAPS + OWNERS_LAPS;
  const bool gathers = lap <= OPENING_LAPS ? opens == (lap <= OPENING_LAPS / 2)
                                           : tries_owners || leads != (lap % LAPS_PER_RETRY == 0);
  if (!gathers) stats_count(site, RAN_SEQUENTIAL);
  const int saved = errno;
  const nanoseconds now = larger(port_now(), 2);
  errno = saved;
  return gathers ? now : -now;
}

/* Noise only ever adds time, so a rise is believed slowly. */
PUBLIC void heddle_lap_end(heddle_race* race, heddle_int lap, double work) {
  if (lap == 1) return;
  const int saved = errno;
  const nanoseconds time = clamp(port_now() - (lap < 0 ? -lap : lap), 1, INT64_MAX / COST_UNIT);
  const int64_t cost = larger(time * COST_UNIT / operations(work), 1),
                before = PEEK(race->heddle_costs[lap > 0]);
  POKE(race->heddle_costs[lap > 0],
       before && before < cost ? before + smaller(cost - before, before) / 8 : cost);
  errno = saved;
}

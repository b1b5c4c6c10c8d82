/* A team that stays together for many sweeps.
 *
 * The caller goes on through the program and posts sweeps in a ring. It works on them when the ring is full
 * or it needs their results. Each thread has a strand (see heddle_sweeps.c), and does its next piece as soon
 * as the other strands are far enough.
 *
 * A piece belongs to whoever claims it, and is claimed only when it can run to its end. A thread that has
 * waited for a while takes the pieces of other strands. The oldest piece that is left can always run, so any
 * number of threads will do, however late they come. */
#include "heddle_internal.h"

enum {
  RING_SWEEPS = ON_BOARD ? 16 : 64,
  LARGEST_COPIED = 384,
  PATIENCE = 5 * MICROSECOND, /* before a thread takes another's piece */
  LOOKS_PER_CLOCK = 16,
  NAP_FOR_PIECE = 100 * MICROSECOND
};

/* Only `needed` may be read without a claim on one of its pieces, as the rest may be changing. */
typedef struct {
  char copy[LARGEST_COPIED];
  prerequisites needed;
  cutting cuts;
  heddle_body* body;
  void* shared;
} OWN_LINES posted_sweep;

/* The two counts of pieces differ while one is running. Those who wait look only at the second. */
typedef struct {
  heddle_int claimed OWN_LINES;
  heddle_int over OWN_LINES;
  char part[HEDDLE_MAX_JOINED_PART] __attribute__((aligned(CACHE_LINE)));
} strand;

typedef struct {
  job task; /* with a run for each strand */
  crew* hands;
  bool crowded; /* more threads than CPUs */

  heddle_int posted OWN_LINES;
  uint32_t dismissed;
  bool has_slept; /* some thread has */

  /* The caller's own. */
  heddle_int goal OWN_LINES; /* it works until that many sweeps are over */
  heddle_int known_over;
  prerequisites counted; /* those that the statistics have seen */
  sweep_history past;

  posted_sweep ring[RING_SWEEPS];
  strand strands[];
} sweep_team;

/* ---- Pieces ---- */

static heddle_int pieces_over(const sweep_team* team, int number) {
  return port_load(&team->strands[number].over, __ATOMIC_ACQUIRE);
}

static bool strands_reached(const sweep_team* team, int first, int last, heddle_int count) {
  for (int number = (int)larger(first, 0); number <= last && number < team->task.team; number++)
    if (pieces_over(team, number) < count) return false;
  return true;
}

/* `cleared` is what this thread has already seen the strand's prerequisites reach. */
static bool may_start(const sweep_team* team, int number, const posted_sweep* next, prerequisites* cleared) {
  const heddle_int all = PEEK(next->needed.all), neighbours = PEEK(next->needed.neighbours);
  if (all > cleared->all) {
    if (!strands_reached(team, 0, MAX_THREADS, all)) return false;
    cleared->all = all;
  }
  if (neighbours > larger(cleared->neighbours, cleared->all)) {
    if (!strands_reached(team, number - 1, number + 1, neighbours)) return false;
    cleared->neighbours = neighbours;
  }
  return true;
}

/* Does the next piece of a strand, if it can start now. If the claim succeeds, its sweep was still in the
 * ring. */
static bool try_piece(sweep_team* team, int number, prerequisites* cleared) {
  strand* own = &team->strands[number];
  heddle_int count = pieces_over(team, number);
  const posted_sweep* next = &team->ring[count % RING_SWEEPS];
  if (count >= port_load(&team->posted, __ATOMIC_ACQUIRE) || !may_start(team, number, next, cleared) ||
      PEEK(own->claimed) != count ||
      !port_compare_exchange(&own->claimed, &count, count + 1, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
    return false;
  const heddle_int first = piece_start(&next->cuts, number), last = piece_start(&next->cuts, number + 1);
  if (first < last) next->body(next->shared, first, last, own->part);
  port_store(&own->over, count + 1, __ATOMIC_RELEASE);
  return true;
}

static bool try_other_piece(sweep_team* team, int own) {
  for (int step = 1; step < team->task.team; step++) {
    prerequisites cleared = {0, 0};
    if (try_piece(team, (own + step) % team->task.team, &cleared)) return true;
  }
  return false;
}

/* ---- A thread's work ---- */

static bool may_leave(const sweep_team* team, int number) {
  return PEEK(team->dismissed) || (number == 0 && strands_reached(team, 0, MAX_THREADS, team->goal));
}

/* Nobody wakes a sleeper between sweeps, as the others can do without it. */
static void idle_for(sweep_team* team, nanoseconds waited) {
  if (waited >= SPIN_AND_YIELD) {
    if (!PEEK(team->has_slept)) POKE(team->has_slept, true);
    port_sleep(&team->dismissed, 0, NAP_FOR_PIECE);
  } else if (waited >= PURE_SPIN || team->crowded) {
    port_yield();
  }
}

/* A thread that has just found another's piece left over looks for more without waiting. */
static void serve_strand(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)last, (void)part;
  sweep_team* team = shared;
  const int number = (int)first;
  prerequisites cleared = {0, 0};
  nanoseconds since = 0;
  bool helps = false;
  for (unsigned looks = 0; !may_leave(team, number);) {
    const bool did_own = try_piece(team, number, &cleared);
    if (!did_own && helps) helps = try_other_piece(team, number);
    if (did_own || helps) {
      looks = 0;
      since = 0;
    } else if (++looks % LOOKS_PER_CLOCK) {
      port_pause();
    } else {
      const nanoseconds now = port_now();
      if (!since) since = now;
      helps = now - since >= PATIENCE || team->crowded;
      idle_for(team, now - since);
    }
  }
}

/* ---- The caller ---- */

/* Null if there are no threads or no memory. */
static sweep_team* team_gather(heddle_site* site, int wanted) {
  crew* c = crew_acquire(site, wanted, NULL, 0);
  if (!c) return NULL;
  const int size = pool_hire(c, wanted);
  sweep_team* team = size > 1 ? block_take(sizeof(sweep_team) + sizeof(strand) * (size_t)size) : NULL;
  if (!team) {
    crew_release(c);
    return NULL;
  }
  memset(team, 0, offsetof(sweep_team, past.shapes));
  team->task = (job){.body = serve_strand,
                     .shared = team,
                     .trips = size,
                     .runs = size,
                     .team = size,
                     .keeps_cores = true,
                     .memory = {.threads = size, .runs = size}};
  team->hands = c;
  team->crowded = size > cpu_count();
  team->past.strands = size;
  for (int number = 0; number < size; number++)
    team->strands[number].claimed = team->strands[number].over = 0;
  pool_unlock_streams(c, site);
  pool_fork(c, &team->task, awaits_arrival(site));
  return team;
}

static void team_work_until(sweep_team* team, heddle_int goal) {
  if (team->known_over >= goal) return;
  seat* const before = current_seat;
  report unused = {0, 0, 0, 0};
  current_seat = team->hands->seats;
  team->goal = goal;
  do_run(&team->task, 0, 0, &unused);
  current_seat = before;
  team->known_over = goal;
}

static void team_drain(sweep_team* team) {
  team_work_until(team, team->posted);
  team->past.needed.all = team->posted;
}

/* What the latest sweep waits for that the one before it did not. */
static outcome newly_needed(sweep_team* team) {
  const prerequisites now = team->past.needed, before = team->counted;
  team->counted = now;
  if (now.all > before.all) return AFTER_ALL;
  return now.neighbours > larger(before.neighbours, now.all) ? AFTER_NEIGHBOURS : AFTER_NOBODY;
}

static void team_post(sweep_team* team, const heddle_sweep* asked, heddle_body* body, void* shared,
                      size_t size, heddle_merge* merge) {
  const heddle_int number = team->posted;
  if (number - team->known_over == RING_SWEEPS) team_work_until(team, number - RING_SWEEPS / 2);
  posted_sweep* next = &team->ring[number % RING_SWEEPS];
  const bool outlives_call = !merge && size <= LARGEST_COPIED;
  next->cuts = *history_add(&team->past, asked, number);
  next->body = body;
  next->shared = size <= LARGEST_COPIED ? memcpy(next->copy, shared, size) : shared;
  /* The workers need not look for what the caller has seen. */
  const prerequisites needed = team->past.needed;
  POKE(next->needed.all, needed.all > team->known_over ? needed.all : 0);
  POKE(next->needed.neighbours, needed.neighbours > team->known_over ? needed.neighbours : 0);
  port_store(&team->posted, number + 1, __ATOMIC_RELEASE);
  if (outlives_call) return;
  team_work_until(team, number + 1);
  for (int i = 0; merge && i < team->task.team; i++)
    if (piece_start(&next->cuts, i) < piece_start(&next->cuts, i + 1)) merge(shared, team->strands[i].part);
}

static void team_dismiss(sweep_team* team) {
  report result = {0, 0, 0, 0};
  team_drain(team);
  POKE(team->dismissed, 1);
  if (PEEK(team->has_slept)) port_wake(&team->dismissed);
  pool_join(team->hands, &team->task, &result);
  crew_release(team->hands);
  block_return(team);
}

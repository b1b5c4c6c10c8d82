/* A crew of worker threads, and how a job's runs reach them.
 *
 * Each thread of a team has a lane: one cache line with a ticket, which lists the runs dealt to it, and a
 * report. A worker waits on its ticket, so a fork writes one line for each worker and a join reads it back.
 * A run belongs to whoever takes it off a ticket. Owners take from the front and idle threads steal from the
 * back, so the caller never waits for a worker that has not started.
 *
 * A job lives on the caller's stack. A worker may look at it only between claiming a run and reporting it.
 * One caller at a time holds a crew, and nobody ever waits to get one (see heddle_budget.c). */
#include "heddle_internal.h"

enum {
  WORKER_SPIN = 150 * MICROSECOND,
  CALLER_SPIN = 100 * MICROSECOND,
  PURE_SPIN = 30 * MICROSECOND, /* these two are for a thread that waits for another in the middle of a run */
  SPIN_AND_YIELD = 200 * MICROSECOND,
  YIELD_EVERY = 5 * MICROSECOND,
  IDLE_LIFE = 250 * MILLISECOND, /* idle workers end, or they would outlive a main that calls pthread_exit */
  HIRING_RETRY = 100 * MILLISECOND,
  ARRIVAL_LIMIT = 50 * MILLISECOND,
  PAUSES_PER_CLOCK = 32
};

typedef enum {
  DEAL_BLOCKS,
  DEAL_CYCLES,
  DEAL_ASCENDING /* all in the caller's lane, so that each thread's runs come in iteration order */
} dealing;

typedef struct {
  heddle_body* body;
  void* shared;
  heddle_int trips;
  char* parts;
  size_t part_stride;
  int runs;
  int first_dealt; /* the caller does the runs before this one alone */
  int team;
  dealing deal;
  bool timed;
  bool places_threads; /* it chooses their CPUs itself */
  bool keeps_cores;    /* threads that are done with it will be needed again */
  port_fp_modes fp;
  copies memory;
  const frame* outer;
} OWN_LINES job;

/* What some runs left behind. */
typedef struct {
  nanoseconds busy;
  uint32_t fp_flags;
  int error;     /* errno, or 0 */
  int error_run; /* the last run that set it */
} report;

/* From the top: a stamp that tells jobs apart, flags, and the lane's unclaimed slots [front, back). */
typedef uint64_t ticket;

#define TICKET_ASLEEP ((ticket)1 << 32)
#define TICKET_GONE ((ticket)1 << 33)
#define TICKET_STOP ((ticket)1 << 34)
#define TICKET_ASCENDING ((ticket)1 << 35)
#define TICKET_STAMP ((ticket)1 << 36)
#define TICKET_FRONT ((ticket)1 << 16)

static ticket stamp_of(ticket t) { return t & -TICKET_STAMP; }
static int front_of(ticket t) { return (int)(t >> 16 & 0xffff); }
static int back_of(ticket t) { return (int)(t & 0xffff); }

typedef struct {
  ticket offer;
  const job* task;
  report result;
  int finished;  /* runs that this lane's worker has reported, from any lane */
  uint32_t bell; /* what the worker sleeps on */
} OWN_LINES lane;

/* What a thread tells inner regions. No other thread reads these lines until there is one. */
typedef struct {
  struct crew* of;
  ticket done;  /* the stamp of the last job in which it has nothing more to do */
  ticket asked; /* of the last job in which it wanted threads for an inner region */
  bool leads;   /* it has them */
} OWN_LINES seat;

/* The first lane and the first seat are the caller's. */
typedef struct crew {
  /* Only the holder changes these. */
  bool held;
  int hired; /* workers 1 to this one have been started */
  int share; /* its part of the budget, the caller included */
  ticket stamp;
  ticket lending;            /* the stamp, while threads that are done give their cores back; else 0 */
  int kept_off[MAX_THREADS]; /* the CPU that each worker avoids, or -1 */
  port_thread workers[MAX_THREADS];

  uint32_t caller_asleep OWN_LINES;
  lane lanes[MAX_THREADS];
  seat seats[MAX_THREADS];
} crew;

static crew outermost SHARED_STATE;

static struct {
  bool streams_unlocked;
  nanoseconds no_hiring_before;
  port_affinity home; /* of the thread that last started a worker of the outermost crew */
} OWN_LINES pool SHARED_STATE;

/* In the innermost team that this thread is part of. */
PER_THREAD(seat*, seat_taken);
#define current_seat MINE(seat_taken)

/* ---- Runs ---- */

static heddle_int first_trip(const job* task, int run) {
  return task->trips / task->runs * run + (int)(task->trips % task->runs) * run / task->runs;
}

static void* part_of(const job* task, int run) {
  return task->part_stride ? task->parts + task->part_stride * (size_t)run : NULL;
}

static void note_error(report* into, int error, int run) {
  if (!error || (into->error && into->error_run > run)) return;
  into->error = error;
  into->error_run = run;
}

static void add_report(report* into, const report* from) {
  into->busy += from->busy;
  into->fp_flags |= from->fp_flags;
  note_error(into, from->error, from->error_run);
}

static void do_run(const job* task, int thread, int run, report* result) {
  heddle_body* volatile body = task->body; /* never inlined: see PUBLIC */
  const frame here = {&task->memory, thread, run, task->outer, 0, false};
  const frame* const before = current_frame;
  copies_before_run(&task->memory, run);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  current_frame = &here;
  errno = 0;
  body(task->shared, first_trip(task, run), first_trip(task, run + 1), part_of(task, run));
  note_error(result, errno, run);
  current_frame = before;
}

static nanoseconds job_clock(const job* task) { return task->timed ? port_now() : 0; }

/* ---- Lanes ---- */

/* The run in a lane's slot. Slots past the lane's last give runs that are not its own. */
static int run_in_slot(const job* task, int owner, int slot) {
  if (task->deal == DEAL_CYCLES) return task->first_dealt + slot * task->team + owner;
  return task->first_dealt + (task->runs - task->first_dealt) * owner / task->team + slot;
}

static int slots_in_lane(const job* task, int owner) {
  const int dealt = task->runs - task->first_dealt;
  switch (task->deal) {
  case DEAL_ASCENDING: return owner ? 0 : dealt;
  case DEAL_CYCLES: return (dealt - owner + task->team - 1) / task->team;
  default: return run_in_slot(task, owner + 1, 0) - run_in_slot(task, owner, 0);
  }
}

/* Takes a slot of the job with this stamp, or returns -1. */
static int claim(crew* c, int owner, int thread, ticket stamp) {
  ticket* offer = &c->lanes[owner].offer;
  for (ticket seen = PEEK(*offer); stamp_of(seen) == stamp && front_of(seen) < back_of(seen);) {
    const bool front = owner == thread || (seen & TICKET_ASCENDING);
    if (port_compare_exchange(offer, &seen, front ? seen + TICKET_FRONT : seen - 1, true, __ATOMIC_ACQUIRE,
                              __ATOMIC_RELAXED))
      return front ? front_of(seen) : back_of(seen) - 1;
  }
  return -1;
}

/* Does a claimed slot and all others that it can get from that lane. Returns how many. */
static int drain(crew* c, const job* task, int owner, int slot, int thread, ticket stamp, report* result) {
  copies_before_thread(&task->memory, thread);
  const nanoseconds start = job_clock(task);
  int count = 0;
  for (; slot >= 0; slot = claim(c, owner, thread, stamp), count++)
    do_run(task, thread, run_in_slot(task, owner, slot), result);
  result->busy += job_clock(task) - start;
  return count;
}

/* ---- Workers ---- */

static void help_lane(crew* c, int owner, int thread, ticket stamp) {
  const int slot = claim(c, owner, thread, stamp);
  if (slot < 0) return;
  lane* own = &c->lanes[thread];
  const job* task = PEEK(own->task);
  report result = {0, 0, 0, 0};
  port_fp_adopt(&task->fp);
  const int count = drain(c, task, owner, slot, thread, stamp, &result);
  result.fp_flags = port_fp_flags();
  add_report(&own->result, &result);
  port_add_fetch(&own->finished, count, __ATOMIC_SEQ_CST);
  if (port_load(&c->caller_asleep, __ATOMIC_SEQ_CST) && port_exchange(&c->caller_asleep, 0, __ATOMIC_SEQ_CST))
    port_wake(&c->caller_asleep);
}

static bool offer_changed(const lane* own, ticket stamp) { return stamp_of(PEEK(own->offer)) != stamp; }

static bool spin_on_offer(const lane* own, ticket stamp) {
  for (int i = 0; i < PAUSES_PER_CLOCK; i++) {
    if (offer_changed(own, stamp)) return true;
    port_pause();
  }
  return false;
}

/* Yielding lets a caller on the same core go on. On a core shared with another process, it makes this thread
 * lose the CPU here, where nobody waits for it, and not in a run. */
static bool spin_for_job(const lane* own, ticket stamp) {
  if (spin_on_offer(own, stamp)) return true;
  const nanoseconds start = port_now();
  for (nanoseconds now = start, yielded = start; now - start < WORKER_SPIN; now = port_now()) {
    if (now - yielded >= YIELD_EVERY) {
      port_yield();
      yielded = now;
    }
    if (spin_on_offer(own, stamp)) return true;
  }
  return false;
}

/* Sets a flag on the ticket, unless a new job has come. */
static bool mark_offer(lane* own, ticket stamp, ticket flag) {
  for (ticket seen = PEEK(own->offer); stamp_of(seen) == stamp;)
    if (port_compare_exchange(&own->offer, &seen, seen | flag, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
      return true;
  return false;
}

/* Returns false if no job came and the worker has given up its lane. */
static bool sleep_for_job(lane* own, ticket stamp) {
  const nanoseconds deadline = port_now() + IDLE_LIFE;
  for (nanoseconds left = IDLE_LIFE; left > 0; left = deadline - port_now()) {
    const uint32_t rings = PEEK(own->bell);
    if (!mark_offer(own, stamp, TICKET_ASLEEP)) return true;
    port_sleep(&own->bell, rings, left);
    if (offer_changed(own, stamp)) return true;
  }
  return !mark_offer(own, stamp, TICKET_GONE);
}

static void* worker_main(void* argument) {
  current_seat = argument;
  crew* c = current_seat->of;
  const int thread = (int)(current_seat - c->seats), threads = thread_limit();
  lane* own = &c->lanes[thread];
  for (;;) {
    const ticket offer = port_load(&own->offer, __ATOMIC_ACQUIRE), stamp = stamp_of(offer);
    if (offer & TICKET_STOP) return NULL;
    const job* task = PEEK(own->task);
    if (task) {
      __builtin_prefetch(task);
      __builtin_prefetch((const char*)task + CACHE_LINE);
      for (int i = 0; i < threads && !offer_changed(own, stamp); i++)
        help_lane(c, i ? (thread + i) % threads : thread, thread, stamp);
      POKE(c->seats[thread].done, stamp);
    }
    if (!spin_for_job(own, stamp) && !sleep_for_job(own, stamp)) return NULL;
  }
}

/* ---- The caller ---- */

static bool pool_started(void) { return PEEK(outermost.hired) > 0; }

static bool start_worker(crew* c, int thread) {
  enum { UNKNOWN_CPUS = -2 };
  c->kept_off[thread] = c == &outermost ? -1 : UNKNOWN_CPUS;
  c->seats[thread].of = c;
  return port_start(&c->workers[thread], worker_main, &c->seats[thread]);
}

/* Starts workers as needed. Returns the largest team to be had, up to `team`. */
static int pool_hire(crew* c, int team) {
  while (c->hired + 1 < team && port_now() >= PEEK(pool.no_hiring_before)) {
    if (c == &outermost) port_own_affinity(&pool.home);
    if (start_worker(c, c->hired + 1))
      POKE(c->hired, c->hired + 1);
    else
      POKE(pool.no_hiring_before, port_now() + HIRING_RETRY);
  }
  return (int)smaller(team, c->hired + 1);
}

/* Spares the program the locks that the C library takes once there are threads. Beside an inner region,
 * another thread may be using a stream. */
static void pool_unlock_streams(const crew* c, const heddle_site* site) {
  if (c != &outermost || pool.streams_unlocked || !has_flag(site, HEDDLE_ALONE)) return;
  pool.streams_unlocked = true;
  port_unlock_streams();
}

/* Schedulers like to wake a thread on its waker's CPU, where it would wait for the very work that it is to
 * share. An inner region's caller may be a worker, whose own CPUs are too few to go by. */
static void keep_off(crew* c, int thread, int cpu) {
  if (c->kept_off[thread] == cpu) return;
  c->kept_off[thread] = cpu;
  port_affinity within = pool.home;
  if (c == &outermost) port_own_affinity(&within);
  port_keep_off(&c->workers[thread], &within, cpu);
}

/* Hands a worker its ticket, and wakes or replaces it if need be. It is to avoid `cpu`, unless that is -1. */
static void send_offer(crew* c, int thread, ticket offer, int cpu) {
  lane* to = &c->lanes[thread];
  const ticket old = port_exchange(&to->offer, offer, __ATOMIC_ACQ_REL);
  if (old & TICKET_GONE) {
    port_join(&c->workers[thread]);
    if ((offer & TICKET_STOP) || !start_worker(c, thread)) {
      port_or_fetch(&to->offer, TICKET_GONE, __ATOMIC_RELAXED);
      return;
    }
  }
  /* With a new job the worker is sure to live, unless that job is to stop. */
  if (!(offer & TICKET_STOP)) keep_off(c, thread, cpu);
  if (old & TICKET_ASLEEP) {
    BUMP(to->bell, 1);
    port_wake(&to->bell);
  }
}

static ticket fresh_ticket(crew* c, const job* task, int owner) {
  const ticket slots = c->stamp | (ticket)slots_in_lane(task, owner);
  if (owner) return slots;
  return slots | TICKET_FRONT | (task->deal == DEAL_ASCENDING ? TICKET_ASCENDING : 0);
}

/* The caller keeps its first slot. */
static void deal(crew* c, const job* task) {
  const int cpu = task->places_threads || task->team > cpu_count() ? -1 : port_cpu();
  POKE(c->stamp, c->stamp + TICKET_STAMP);
  POKE(c->share, task->keeps_cores ? (int)larger(c->share, task->team) : task->team);
  POKE(c->lending, task->keeps_cores ? 0 : c->stamp);
  port_store(&c->lanes[0].offer, fresh_ticket(c, task, 0), __ATOMIC_RELEASE);
  for (int thread = 1; thread < task->team; thread++) {
    lane* to = &c->lanes[thread];
    const ticket offer = fresh_ticket(c, task, thread);
    to->result = (report){0, 0, 0, 0};
    POKE(to->finished, 0);
    POKE(to->task, task);
    send_offer(c, thread, offer, cpu);
  }
}

/* After the deal, whether every lane has its worker. One that had ended may have been impossible to replace.
 */
static bool pool_complete(crew* c, int team) {
  for (int thread = 1; thread < team; thread++)
    if (PEEK(c->lanes[thread].offer) & TICKET_GONE) return false;
  return true;
}

/* Gives a worker time to take a run, so that even the shortest job uses two threads. */
static void await_arrival(crew* c, const job* task) {
  const int owner = task->deal == DEAL_ASCENDING ? 0 : 1;
  const ticket untouched = fresh_ticket(c, task, owner);
  const nanoseconds deadline = port_now() + ARRIVAL_LIMIT;
  while (PEEK(c->lanes[owner].offer) == untouched && port_now() < deadline) port_yield();
}

static bool workers_finished(crew* c, int team, int runs) {
  for (int thread = 1; thread < team; thread++)
    runs -= port_load(&c->lanes[thread].finished, __ATOMIC_SEQ_CST);
  return runs == 0;
}

static bool spin_on_workers(crew* c, int team, int runs) {
  for (int i = 0; i < PAUSES_PER_CLOCK; i++) {
    if (workers_finished(c, team, runs)) return true;
    port_pause();
  }
  return false;
}

/* It sleeps and does not yield: that frees its core for a worker that has lost its own, and does not give a
 * whole time slice to another process. */
static void await_workers(crew* c, int team, int runs) {
  if (spin_on_workers(c, team, runs)) return;
  for (const nanoseconds deadline = port_now() + CALLER_SPIN; port_now() < deadline;)
    if (spin_on_workers(c, team, runs)) return;
  for (;;) {
    port_store(&c->caller_asleep, 1, __ATOMIC_SEQ_CST);
    if (workers_finished(c, team, runs)) break;
    port_sleep(&c->caller_asleep, 1, IDLE_LIFE);
  }
  POKE(c->caller_asleep, 0);
}

/* Does all the runs that the caller can get. Returns how many. */
static int take_part(crew* c, const job* task, report* result) {
  seat* const before = current_seat;
  current_seat = c->seats;
  int count = 0;
  for (int owner = 0; owner < task->team; owner++) {
    const int slot = owner ? claim(c, owner, 0, c->stamp) : 0;
    if (slot >= 0) count += drain(c, task, owner, slot, 0, c->stamp, result);
  }
  current_seat = before;
  POKE(c->seats[0].done, c->stamp);
  return count;
}

/* Offers the runs from `first_dealt` on to the job's team, which is hired and no larger than their number. */
static void pool_fork(crew* c, job* task, bool wait_for_arrival) {
  port_fp_capture(&task->fp);
  c->seats[0].of = c;
  deal(c, task);
  if (wait_for_arrival) await_arrival(c, task);
}

/* Helps with them until all are over. */
static void pool_join(crew* c, const job* task, report* result) {
  const int left = task->runs - task->first_dealt - take_part(c, task, result);
  if (!left) return;
  await_workers(c, task->team, left);
  for (int thread = 1; thread < task->team; thread++) add_report(result, &c->lanes[thread].result);
  port_fp_raise(result->fp_flags);
}

static void pool_run(crew* c, job* task, bool wait_for_arrival, report* result) {
  pool_fork(c, task, wait_for_arrival);
  pool_join(c, task, result);
}

/* Ends the workers of a crew that no region holds. */
static void pool_dismiss(crew* c) {
  c->stamp += TICKET_STAMP;
  for (int thread = 1; thread <= c->hired; thread++) send_offer(c, thread, c->stamp | TICKET_STOP, -1);
  for (int thread = 1; thread <= c->hired; thread++) port_join(&c->workers[thread]);
}

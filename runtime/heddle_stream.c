/* One execution of a pipeline: what its threads share, how they wait for each other, and how a stage is
 * called.
 *
 * Iterations are numbered from 0, and all progress is a mark: the number of iterations that have got past
 * some point. An iteration that is skipped still passes every mark. A thread's part in the execution is a
 * hand.
 *
 * The execution is a series of phases, each with a team or on the caller alone. Between phases no iteration
 * is under way. */
#include "heddle_internal.h"

enum { ERRNO_UNSET = INT_MIN, BETWEEN_STAGES = -1 };

#define NEVER INT64_MAX

typedef struct {
  int64_t count;
} OWN_LINES mark;

/* A stage at run time. */
typedef struct {
  heddle_step* call;
  heddle_route* route;
  bool ordered;
  bool tracked;     /* dealt: it keeps its turn up to date */
  bool snapshots;   /* some memory is copied after it */
  bool feeds_route; /* staged: it runs as far ahead as it can */
  int first;        /* staged: its threads */
  int count;
  int route_base;  /* what its route calls the first of them */
  mark* cursors;   /* staged: how far each of those threads has got */
  uint8_t* owners; /* staged, with several threads: which of them does the iteration in each slot */
} station;

/* The last time that errno was set. */
typedef struct {
  int64_t when; /* by iteration, then stage; -1 if never */
  int value;
} error_note;

typedef struct hand {
  struct stream* of;
  frame at; /* its thread is the hand's number */
  char* tokens;
  bool* skipped;   /* by slot */
  int first_copy;  /* the number of the copies that go with slot 0 */
  int batch;       /* dealt: the size of its next one */
  int64_t first;   /* the iteration with which the present calls began */
  int first_slot;  /* and its slot */
  int64_t horizon; /* staged: it does no iteration from this one on */
  error_note error;
  bool joined; /* whether the worker with this number has taken part */
  /* Others read these two. */
  nanoseconds busy OWN_LINES;
  int64_t finished; /* iterations that it took through the last stage */
} hand;

/* What the hands have done so far. */
typedef struct {
  nanoseconds busy;
  int64_t finished;
} effort;

typedef enum { TEAM_GOES_ON, TEAM_NEEDS_CHECK, TEAM_LOST } verdict;

typedef struct stream {
  heddle_site* site;
  const heddle_pipeline* plan;
  void* shared;
  crew* workers;
  const frame* outer_frame; /* these two are the caller's own */
  hand* outer_hand;
  heddle_int trips;
  int64_t ops; /* of an iteration */
  int stages;
  int allowed;   /* threads, by the budget */
  int threads;   /* the most that any phase may have */
  int team;      /* of this phase */
  int max_batch; /* or the only size, if `fixed_batch` */
  int slots;     /* staged: in the ring. Dealt: of each hand */
  size_t token_stride;
  bool staged;
  bool insists; /* no test of profit */
  bool awaits;  /* the caller waits for workers to arrive */
  bool fixed_batch;
  bool interactive; /* a read may wait for the output of the iterations before it */
  bool crowded;     /* more threads than CPUs */
  bool errno_is_zero;
  int write_signals;
  port_fp_modes fp;
  copies memory;
  hand* hands;
  station stations[HEDDLE_MAX_STAGES];

  /* These belong to whoever runs the first stage. */
  int64_t position OWN_LINES; /* iterations that have left it */
  bool stopped;
  bool stalled; /* a thread lost its CPU in this phase */
  verdict ruling;
  nanoseconds window_start;
  effort before_window;
  effort last_window;                        /* with the time that passed in place of the busy time */
  nanoseconds stage_time[HEDDLE_MAX_STAGES]; /* when alone */

  uint32_t bell OWN_LINES; /* odd while a thread may be asleep on it */
  int helpers;             /* workers that have taken part */
  int batch;               /* staged */
  mark arrived;            /* staged: hands that have started */
  mark end;                /* staged: where the phase ends */
  mark gate;               /* dealt: who may run the first stage */
  mark turns[HEDDLE_MAX_STAGES];
} stream;

PER_THREAD(hand*, hand_played);
#define current_hand MINE(hand_played)

static bool pipeline_has(const stream* s, int flag) { return s->plan->heddle_flags & flag; }

/* ---- Waiting ---- */

static int64_t reached(const mark* at) { return port_load(&at->count, __ATOMIC_SEQ_CST); }

static void ring_bell(stream* s) {
  uint32_t seen = port_load(&s->bell, __ATOMIC_SEQ_CST);
  if ((seen & 1) &&
      port_compare_exchange(&s->bell, &seen, seen + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
    port_wake(&s->bell);
}

static void publish(stream* s, mark* at, int64_t count) {
  port_store(&at->count, count, __ATOMIC_SEQ_CST);
  ring_bell(s);
}

/* How long a thread has been waiting. It starts as zeros. */
typedef struct {
  unsigned pauses;
  uint32_t armed; /* the bell as it was before the last look at the marks, or 0 */
  nanoseconds since;
  bool sleepy;
} patience;

/* Lets a little time pass. The caller looks at its marks between any two calls, so no ring is missed. */
static void bide(stream* s, patience* wait) {
  if (wait->armed) {
    port_sleep(&s->bell, wait->armed, IDLE_LIFE);
    wait->armed = 0;
  } else if (wait->sleepy) {
    wait->armed = port_or_fetch(&s->bell, 1, __ATOMIC_SEQ_CST);
  } else if (++wait->pauses % PAUSES_PER_CLOCK) {
    port_pause();
  } else {
    const nanoseconds now = port_now();
    if (!wait->since) wait->since = now;
    wait->sleepy = now - wait->since >= SPIN_AND_YIELD;
    if (s->crowded || now - wait->since >= PURE_SPIN) port_yield();
  }
}

static void await_mark(stream* s, const mark* at, int64_t count) {
  for (patience wait = {0}; reached(at) < count;) bide(s, &wait);
}

/* ---- Calling stages ---- */

/* What errno holds when a stage starts. A value of our own shows even `errno = 0`. But a stage that gives up
 * may call perror with no error pending, so it gets a 0 for as long as that is the truth. */
static int blank_errno(const stream* s, int stage) {
  return s->stations[stage].ordered && PEEK(s->errno_is_zero) ? 0 : ERRNO_UNSET;
}

static void note_errno(hand* h, int64_t iteration, int stage, int value) {
  const int64_t when = iteration * HEDDLE_MAX_STAGES + stage;
  if (when > h->error.when) h->error = (error_note){when, value};
  if (value && PEEK(h->of->errno_is_zero)) POKE(h->of->errno_is_zero, false);
}

/* Calls a stage for `count` iterations in consecutive slots. Returns how many there were before a stop. */
static int call_stage(hand* h, int stage, int64_t first, int slot, int count) {
  stream* s = h->of;
  heddle_step* const call = s->stations[stage].call;
  const bool snapshots = s->stations[stage].snapshots;
  void* const shared = s->shared;
  const size_t stride = s->token_stride;
  char* token = h->tokens + stride * (size_t)slot;
  bool* const skipped = h->skipped + slot;
  const int copy = h->first_copy + slot;
  int* const error = &errno;
  int blank = *error = blank_errno(s, stage), done = 0;
  h->first = first;
  h->first_slot = slot;
  h->at.stage = stage;
  if (stage == 0) memset(skipped, 0, (size_t)count);
  for (; done < count; done++, token += stride) {
    if (skipped[done]) continue;
    h->at.run = copy + done;
    const int next = call(shared, token);
    if (__builtin_expect(*error != blank, 0)) {
      note_errno(h, first + done, stage, *error);
      blank = *error = ERRNO_UNSET;
    }
    if (__builtin_expect(next != HEDDLE_NEXT, 0)) {
      if (next == HEDDLE_STOP && stage == 0) break;
      skipped[done] = true;
    } else if (snapshots) {
      copies_after_stage(&s->memory, stage, copy + done);
    }
  }
  h->at.stage = BETWEEN_STAGES;
  return done;
}

/* The same, against the clock. */
static int time_stage(hand* h, int stage, int64_t first, int slot, int count) {
  stream* s = h->of;
  const nanoseconds start = port_now();
  const int done = call_stage(h, stage, first, slot, count);
  const nanoseconds spent = port_now() - start;
  POKE(h->busy, h->busy + spent);
  if (stage == s->stages - 1) POKE(h->finished, h->finished + done);
  if (s->team == 1) s->stage_time[stage] += spent;
  return done;
}

/* Starts up to `count` iterations, and returns how many there were. */
static int start_iterations(hand* h, int slot, int count) {
  stream* s = h->of;
  const int done = time_stage(h, 0, s->position, slot, count);
  s->position += done;
  s->stopped = done < count;
  return done;
}

/* How many of the present calls have returned. */
static int calls_done(const hand* h) { return h->at.run - h->first_copy - h->first_slot; }

/* ---- Hands ---- */

static void take_up(hand* h) {
  current_frame = &h->at;
  current_hand = h;
}

/* On the caller. */
static void put_down(const stream* s) {
  current_frame = s->outer_frame;
  current_hand = s->outer_hand;
}

/* Notes that the pool's thread with this number does some of the work. */
static void join_in(stream* s, int thread) {
  if (!thread || s->hands[thread].joined) return;
  s->hands[thread].joined = true;
  port_add_fetch(&s->helpers, 1, __ATOMIC_SEQ_CST);
}

static void count_execution(const stream* s) { stats_count_helpers(s->site, PEEK(s->helpers)); }

static effort effort_so_far(const stream* s) {
  effort total = {0, 0};
  for (const hand* h = s->hands; h < s->hands + s->threads; h++) {
    total.busy += PEEK(h->busy);
    total.finished += PEEK(h->finished);
  }
  return total;
}

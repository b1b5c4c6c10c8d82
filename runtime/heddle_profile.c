/* The probes' runtime as one translation unit, apart from the port. It uses no library and no floating point.
 *
 * The program's clock stands still while a probe works, and the time between two probes goes to the innermost
 * open node. Probes are kept to a small share of the run by turning heddle_timing off:
 * - a loop with short iterations times its statements in windows, with gaps between them;
 * - a short node that repeats without a loop around it, such as a callback, is timed now and then;
 * - a recursive call is timed as a whole while recursion is over its budget. */
#include "heddle_profile.h"
#include "heddle_profile_port.h"

/* `heddle profile` defines these two. */
#ifndef HEDDLE_PROFILE_LOOPS
#define HEDDLE_PROFILE_LOOPS 1
#define HEDDLE_PROFILE_STAMP 0
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "heddle_profile_tree.c"
#include "heddle_profile_samples.c"
#include "heddle_profile_output.c"
/* NOLINTEND(bugprone-suspicious-include) */
/* clang-format on */

enum {
  MOST_FRAMES = 256,
  TOLERATED = 16, /* probes may take 1 part in this many before anything is left out */
  THRIFTY = 32,   /* and are then held to 1 in this many */
  LONGEST_GAP = 1024 * WINDOW,
  NOW_AND_THEN = 61,
  /* A pause of more than such a part of a second, and these ticks, may hide a loss of the processor. */
  PAUSES_PER_SECOND = 20000,
  LEAST_LONG_PAUSE = 1000
};

typedef struct frame {
  heddle_probe seen;
  heddle_probe_kind kind;
  int is_timed;    /* or else `at` is the node of the frame below */
  int is_detailed; /* the probes in it are on */
  int is_folded;   /* it or a frame below is a recursive call */
  int has_row;
  node* at;
  struct frame* loop; /* the nearest frame below that is a loop's */
  ticks entered;
  /* Of a loop. A span is the iterations from one report to the next. */
  uint64_t span;
  ticks span_started;
  uint64_t number;
  uint64_t counted_before; /* its heddle_trips on entry */
} frame;

HEDDLE_PER_THREAD int heddle_timing;
HEDDLE_PER_THREAD heddle_trip_count heddle_trips[HEDDLE_PROFILE_LOOPS + 1];
static HEDDLE_PER_THREAD int is_profiled; /* this is the first thread, and it is not inside a probe */

static frame frames[MOST_FRAMES];
static frame* top = frames;
static const heddle_trip_count* first_trips;
static uint64_t ticks_per_second;
static int has_ended;

static struct {
  ticks now;
  uint64_t read; /* the port's clock, when this one last stopped or started */
  ticks bias;    /* what a probe costs outside its two readings */
  ticks long_pause;
  ticks in_probes;
  uint64_t probes;
  ticks in_folded_probes;
} watch = {.probes = 1};

/* ---- The program's clock ---- */

/* A signal handler with probes may run at any point, and must find them off while one is at work. */
static void hold_probes(void) {
  heddle_timing = is_profiled = 0;
  __asm__ volatile("" ::: "memory");
}

static void release_probes(void) {
  __asm__ volatile("" ::: "memory");
  is_profiled = 1;
  heddle_timing = top->is_detailed;
}

static void stop_clock(void) {
  const uint64_t read = heddle_profile_port_ticks();
  ticks passed = (ticks)(read - watch.read) - watch.bias;
  watch.read = read;
  if (passed > watch.long_pause) {
    const uint64_t lost = heddle_profile_port_lost_ticks();
    passed = lost < (uint64_t)passed ? passed - (ticks)lost : 0;
  }
  watch.now += passed;
  if (top->at->is_loop && !top->is_detailed)
    top->at->blind += passed;
  else
    top->at->own += passed;
}

/* `payer` is the loop that answers for the probe's cost, if any. */
static void start_clock(const frame* payer) {
  const uint64_t stopped = watch.read;
  watch.read = heddle_profile_port_ticks();
  const ticks cost = (ticks)(watch.read - stopped) + watch.bias;
  if (cost > watch.long_pause) {
    heddle_profile_port_lost_ticks();
    watch.read = heddle_profile_port_ticks();
    return;
  }
  ++watch.probes;
  watch.in_probes += cost;
  if (payer) payer->at->overhead += cost;
  if (top->is_folded) watch.in_folded_probes += cost;
}

/* ---- Loops ---- */

/* The length varies a little, so that the windows do not fall in step with the program. */
static uint64_t gap_after_window(const node* loop) {
  if (loop->detailed < MOST_ROWS) return 0;
  const uint64_t cost = (uint64_t)loop->overhead * WINDOW / loop->detailed;
  const uint64_t work =
      1 + (loop->in_iterations > 0 ? (uint64_t)loop->in_iterations * WINDOW / loop->iterations : 0);
  if (cost * TOLERATED <= work) return 0;
  const uint64_t wanted = cost * THRIFTY * WINDOW / work - WINDOW;
  const uint64_t gap = wanted < LONGEST_GAP ? wanted : LONGEST_GAP;
  return gap - gap / 8 + (loop->detailed * UINT64_C(0x9e3779b97f4a7c15) >> 40) % (gap / 4 + 1);
}

static void begin_span(frame* open) {
  node* loop = open->at;
  open->is_detailed = loop->gap == 0;
  open->has_row = open->is_detailed && loop->open == 1 && begin_row(loop);
  open->span = open->seen.heddle_left = open->is_detailed ? 1 : loop->gap;
  open->span_started = watch.now;
  loop->gap = 0;
}

static void count_iterations(frame* open, uint64_t count) {
  open->number += count;
  open->at->iterations += count;
  open->at->in_iterations += watch.now - open->span_started;
}

static void end_span(frame* open) {
  node* loop = open->at;
  if (open->has_row)
    end_row(loop, (row){loop->iterations, loop->runs - 1, open->number, open->loop ? open->loop->number : 0,
                        watch.now - open->span_started});
  count_iterations(open, open->span);
  if (open->is_detailed && ++loop->detailed % WINDOW == 0) loop->gap = gap_after_window(loop);
}

static void begin_loop(frame* open) {
  const node* loop = open->at;
  const int fits_in_gap = open->kind == HEDDLE_TWO_LOOPS && loop->gap > loop->last_trips;
  if (open->is_detailed && open->kind != HEDDLE_KERNEL && !fits_in_gap) {
    begin_span(open);
    return;
  }
  open->is_detailed = 0;
  open->span_started = watch.now;
  open->counted_before = first_trips[loop->site].heddle_iterations;
}

static void end_loop(frame* open) {
  node* loop = open->at;
  if (open->span > 0) {
    count_iterations(open, open->span - open->seen.heddle_left);
    if (!open->is_detailed) loop->gap = open->seen.heddle_left;
  } else {
    count_iterations(open, first_trips[loop->site].heddle_iterations - open->counted_before);
    loop->gap -= open->number < loop->gap ? open->number : loop->gap;
  }
  loop->last_trips = open->number;
}

/* ---- Frames ---- */

static int is_loop(const frame* open) { return open->is_timed && open->kind >= HEDDLE_KERNEL; }
static frame* loop_at(frame* open) { return is_loop(open) ? open : open->loop; }

static frame* push(heddle_probe_kind kind) {
  top[1] = (frame){.kind = kind, .is_folded = top->is_folded, .at = top->at, .loop = loop_at(top)};
  return ++top;
}

static int is_short_and_repeated(const node* child) {
  const node* parent = child->parent;
  if (child->runs <= MOST_ROWS + 2 * (parent->entries + parent->detailed) || child->folds_into) return 0;
  return child->total / (ticks)child->entries < watch.in_probes / (ticks)watch.probes * 2 * TOLERATED;
}

static int may_fold(void) {
  return watch.in_folded_probes < watch.now / TOLERATED + (ticks)(ticks_per_second / 1000);
}

static void open_node(node* child, heddle_probe_kind kind) {
  frame* open = push(kind);
  open->is_timed = 1;
  open->is_folded |= child->folds_into != NULL;
  open->is_detailed = top < &frames[MOST_FRAMES - 1] && (!child->folds_into || may_fold());
  open->at = child->folds_into && open->is_detailed ? child->folds_into : child;
  open->entered = watch.now;
  ++open->at->entries;
  ++open->at->open;
  if (is_loop(open)) begin_loop(open);
}

static void pop(void) {
  frame* open = top--;
  if (is_loop(open)) end_loop(open);
  if (!open->is_timed || --open->at->open > 0) return;
  open->at->total += watch.now - open->entered;
  open->at->in_iteration += watch.now - open->entered;
}

/* A longjmp or an exit leaves frames open, and their loops in the middle of an iteration. */
static void unwind_to(const frame* open) {
  while (top > open) {
    if (is_loop(top) && top->span > 0 && --top->seen.heddle_left == 0) {
      end_span(top);
      begin_span(top);
    }
    pop();
  }
}

/* ---- Probes ---- */

/* Decided without the clock, which is the costly part. */
static int skips_run(int site) {
  node* child = top->at->skipping;
  while (child && child->site != site) child = child->next_skipping;
  if (!child || (child->runs + 1) % NOW_AND_THEN == 0) return 0;
  ++child->runs;
  ++child->skipped;
  return 1;
}

static void enter_timed(int site, heddle_probe_kind kind) {
  stop_clock();
  node* child = child_of(top->at, site, kind);
  if (child) {
    ++child->runs;
    if (child->runs % MOST_ROWS == 0 && child->skipped == 0 && is_short_and_repeated(child))
      start_skipping(child);
    open_node(child, kind);
  } else {
    push(kind);
  }
  start_clock(top->loop);
}

__attribute__((noinline)) heddle_probe* heddle_probe_enter(int site, heddle_probe_kind kind) {
  if (!is_profiled || top == &frames[MOST_FRAMES - 1]) return NULL;
  hold_probes();
  if (top->is_detailed && !skips_run(site))
    enter_timed(site, kind);
  else
    push(kind);
  release_probes();
  return &top->seen;
}

/* A frame may have gone already if the program switches stacks. */
static int is_open(const frame* open) { return is_profiled && open <= top; }

void heddle_probe_iterate(heddle_probe* probe) {
  frame* open = (frame*)probe;
  if (!is_open(open) || open->span == 0) return;
  hold_probes();
  stop_clock();
  unwind_to(open);
  end_span(open);
  begin_span(open);
  start_clock(open);
  release_probes();
}

__attribute__((noinline)) void heddle_probe_leave(heddle_probe* probe) {
  const frame* open = (frame*)probe;
  if (!is_open(open)) return;
  hold_probes();
  const int is_timed = open->is_timed || open != top;
  if (is_timed) stop_clock();
  unwind_to(open);
  pop();
  if (is_timed) start_clock(loop_at(top));
  release_probes();
}

void heddle_probe_jump(void) {
  if (!is_profiled) return;
  hold_probes();
  stop_clock();
  const frame* landing = top;
  while (landing > frames && landing->kind != HEDDLE_CATCH) --landing;
  unwind_to(landing);
  start_clock(loop_at(top));
  release_probes();
}

/* ---- The run ---- */

static void restart(void) {
  clear_tree();
  frames[0] = (frame){.is_timed = 1, .is_detailed = 1, .at = &tree.root};
  watch.now = 0;
  heddle_profile_port_lost_ticks();
  watch.read = heddle_profile_port_ticks();
  release_probes();
}

/* The median time that probes around nothing leave on the program's clock. */
static ticks measure_bias(void) {
  enum { BATCHES = 15, PROBES = 64 };
  ticks sorted[BATCHES];
  for (int batch = 0; batch < BATCHES; ++batch) {
    restart();
    for (int i = 0; i < PROBES; i += 2) heddle_probe_leave(heddle_probe_enter(0, HEDDLE_STATEMENT));
    int at = batch;
    for (; at > 0 && sorted[at - 1] > watch.now; --at) sorted[at] = sorted[at - 1];
    sorted[at] = watch.now;
  }
  return (sorted[BATCHES / 2] + PROBES / 2) / PROBES;
}

__attribute__((constructor(101))) void heddle_profile_begin(void) {
  if (ticks_per_second != 0) return;
  ticks_per_second = heddle_profile_port_start();
  first_trips = heddle_trips;
  watch.long_pause = (ticks)(ticks_per_second / PAUSES_PER_SECOND) + LEAST_LONG_PAUSE;
  watch.bias = measure_bias();
  restart();
}

__attribute__((destructor(101))) void heddle_profile_end(void) {
  if (!first_trips || has_ended) return;
  has_ended = 1;
  const int is_first_thread = is_profiled;
  hold_probes();
  if (is_first_thread) {
    stop_clock();
    unwind_to(frames);
  }
  write_profile(ticks_per_second, watch.bias, first_trips);
}

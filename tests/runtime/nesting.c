/* Regions inside regions: who gets the spare threads, and what an inner region inherits and hands back. */
#include "check.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#define PIPELINE_SITE(name, flags) static heddle_site name = HEDDLE_SITE(#name ".c:1", "pipeline", flags)

static int budget(void) {
  const char* text = getenv("HEDDLE_THREADS");
  CHECK(text);
  return atoi(text);
}

/* Does an action in each of two tasks, which are sure to be on two threads. */
typedef struct {
  void (*actions[2])(void);
  atomic_int started;
} pair;

static void pair_body(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)last, (void)part;
  pair* tasks = shared;
  for (tasks->started++; tasks->started < 2;) nap(20);
  if (tasks->actions[first]) tasks->actions[first]();
}

static bool side_by_side(void (*first)(void), void (*second)(void)) {
  SITE(tasks, HEDDLE_FORCED | HEDDLE_NESTS);
  return region(&tasks, 2, 1, pair_body, &(pair){{first, second}, 0}, NULL, 0);
}

/* ---- The budget ---- */

/* Ends only if its `size` iterations run at once. */
typedef struct {
  int size;
  atomic_int present;
} meeting;

static void attend(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  meeting* all = shared;
  CHECK(last == first + 1);
  for (all->present++; all->present < all->size;) nap(20);
}

/* How many threads are at work. The count is relaxed, so that it hides no race from ThreadSanitizer. */
static atomic_int working, most_working;

static void work_for(int microseconds) {
  const int now = atomic_fetch_add_explicit(&working, 1, memory_order_relaxed) + 1;
  CHECK(now <= budget());
  if (now > atomic_load_explicit(&most_working, memory_order_relaxed))
    atomic_store_explicit(&most_working, now, memory_order_relaxed);
  if (microseconds) nap(microseconds);
  atomic_fetch_sub_explicit(&working, 1, memory_order_relaxed);
}

static void naps(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)part;
  for (heddle_int i = first; i < last; i++) work_for(200);
}

static void until_all_threads_help(void) {
  SITE(inner, HEDDLE_FORCED | HEDDLE_DYNAMIC);
  for (most_working = 0; most_working < budget();)
    if (!region(&inner, 32, 1, naps, NULL, NULL, 0)) nap(50);
}

static void cores_come_back(void) {
  CHECK(side_by_side(until_all_threads_help, NULL));
  CHECK(side_by_side(NULL, until_all_threads_help));
}

static meeting inner_threads = {4, 0};

static void meet_in_inner_region(void) {
  SITE(inner, HEDDLE_FORCED);
  CHECK(region(&inner, 2, 1, attend, &inner_threads, NULL, 0));
}

static void all_four_meet(void) { CHECK(side_by_side(meet_in_inner_region, meet_in_inner_region)); }

static void refused_inside(void* shared, heddle_int first, heddle_int last, void* part) {
  SITE(inner, HEDDLE_FORCED);
  CHECK(!covers(&inner, 100, 1e9));
  attend(shared, first, last, part);
}

static void nothing_spare(void) {
  SITE(outer, HEDDLE_FORCED);
  CHECK(region(&outer, budget(), 1, refused_inside, &(meeting){budget(), 0}, NULL, 0));
}

/* ---- Stress ---- */

enum { WIDTH = 6 };

/* A node of a tree of regions. Each child counts into its own plain variable. */
typedef struct {
  unsigned seed;
  int depth;
  int next;
  long leaves[WIDTH];
} node;

static long grow(unsigned seed, int depth, bool parallel);

static unsigned child_seed(unsigned seed, int child) { return (seed + (unsigned)child) * 2654435761u >> 7; }
static int children_of(unsigned seed) { return seed % 3 ? 2 : WIDTH; }

static void grow_children(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  node* at = shared;
  for (int i = (int)first; i < last; i++) at->leaves[i] = grow(child_seed(at->seed, i), at->depth - 1, true);
}

static int next_child(void* shared, void* token) {
  node* at = shared;
  if (!token) return HEDDLE_NEXT;
  if (at->next == children_of(at->seed)) return HEDDLE_STOP;
  *(int*)token = at->next++;
  return HEDDLE_NEXT;
}

static int grow_child(void* shared, void* token) {
  grow_children(shared, *(int*)token, *(int*)token + 1, NULL);
  return HEDDLE_NEXT;
}

static void stream_children(heddle_site* site, node* at, int flags) {
  heddle_pipeline p;
  heddle_pipeline_begin(&p, sizeof(int), flags, 0, 0);
  heddle_pipeline_stage(&p, next_child, 1);
  heddle_pipeline_stage(&p, grow_child, 0);
  const int trips = children_of(at->seed);
  if (heddle_worth(site, trips, 1e7)) heddle_pipeline_run(site, &p, trips, 1e6, at, NULL, 0);
  grow_children(at, at->next, trips, NULL);
}

static long grow(unsigned seed, int depth, bool parallel) {
  SITE(forced, HEDDLE_FORCED);
  SITE(judged, HEDDLE_GUESSED | HEDDLE_DYNAMIC);
  PIPELINE_SITE(forced_stream, HEDDLE_FORCED);
  PIPELINE_SITE(judged_stream, 0);
  if (!depth || seed % 7 == 0) {
    if (parallel) work_for(seed % 4 ? 0 : 60);
    return 1 + seed % 100;
  }
  node at = {.seed = seed, .depth = depth};
  const int count = children_of(seed), kind = (int)(seed / 8 % 8);
  if (!parallel)
    for (int i = 0; i < count; i++) at.leaves[i] = grow(child_seed(seed, i), depth - 1, false);
  else if (kind < 3)
    stream_children(kind ? &forced_stream : &judged_stream, &at, kind == 2 ? HEDDLE_STAGED : 0);
  else if (!region(kind == 3 ? &judged : &forced, count, 1e7, grow_children, &at, NULL, 0))
    grow_children(&at, 0, count, NULL);
  long sum = 0;
  for (int i = 0; i < count; i++) sum = sum * 3 + at.leaves[i];
  return sum;
}

static void trees(void) {
  for (unsigned seed = 1; seed < 100; seed++) CHECK(grow(seed, 4, true) == grow(seed, 4, false));
  CHECK(most_working > 1);
}

/* ---- Private memory ---- */

enum { BINS = 8, TRIPS = 64 };
static unsigned bins[BINS];

static void count_into(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  unsigned* own = heddle_mine(shared);
  CHECK(own != shared && heddle_mine(bins) == own);
  for (heddle_int i = first; i < last; i++) own[i % BINS]++;
}

static void see_outer_copy(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)first, (void)last, (void)part;
  CHECK(heddle_mine(bins) == shared);
}

static bool count_in_parallel(heddle_site* site, unsigned* base) {
  heddle_private one;
  heddle_private_range(&one, base, 0, sizeof bins, HEDDLE_SUM, sizeof *bins);
  return region(site, TRIPS, 1, count_into, base, &one, 1);
}

static void count_under_copies(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)part;
  SITE(vouched, HEDDLE_FORCED | HEDDLE_NESTS | HEDDLE_CORES(2));
  SITE(unvouched, HEDDLE_FORCED);
  unsigned* own = heddle_mine(bins);
  for (heddle_int i = first; i < last; i++) {
    CHECK(!count_in_parallel(&unvouched, own) && !count_in_parallel(&vouched, bins));
    while (!count_in_parallel(&vouched, own)) nap(20);
    while (!region(&vouched, TRIPS, 1, see_outer_copy, own, NULL, 0)) nap(20);
    CHECK(bins[0] == 0);
  }
}

static void copies_of_copies(void) {
  SITE(outer, HEDDLE_FORCED | HEDDLE_CORES(2));
  heddle_private one;
  heddle_private_range(&one, bins, 0, sizeof bins, HEDDLE_SUM, sizeof *bins);
  CHECK(region(&outer, 20, 1, count_under_copies, NULL, &one, 1));
  for (int i = 0; i < BINS; i++) CHECK(bins[i] == 20 * TRIPS / BINS);
}

static void check_unrecorded(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)first, (void)last, (void)part;
  heddle_private found;
  heddle_private_allocation(&found, (char*)heddle_mine(shared) + (1 << 20), HEDDLE_SCRATCH, 0);
  CHECK(found.heddle_end == 0);
}

/* The copies are likely to be mapped where the freed block was. */
static void stale_records(void) {
  SITE(outer, HEDDLE_FORCED | HEDDLE_CORES(2));
  CHECK(on_worker(NULL));
  free(heddle_malloc(64 << 20));
  heddle_private one;
  heddle_private_range(&one, bins, 0, 16 << 20, HEDDLE_SCRATCH, 0);
  CHECK(region(&outer, 2, 1, check_unrecorded, bins, &one, 1));
}

/* ---- Limits ---- */

static int nap_in_stage(void* shared, void* token) {
  (void)shared, (void)token;
  work_for(2000);
  return HEDDLE_NEXT;
}

static int run_stage(heddle_site* site, heddle_step* stage, int flags) {
  heddle_pipeline p;
  heddle_pipeline_begin(&p, sizeof(int), flags, 1, 0);
  heddle_pipeline_stage(&p, next_child, 1);
  heddle_pipeline_stage(&p, stage, 0);
  return heddle_pipeline_run(site, &p, WIDTH, 1, &(node){0}, NULL, 0);
}

static void named_cores_hold(void) {
  SITE(one, HEDDLE_FORCED | HEDDLE_CORES(1));
  SITE(two, HEDDLE_FORCED | HEDDLE_CORES(2));
  PIPELINE_SITE(dealt, HEDDLE_FORCED | HEDDLE_CORES(2));
  CHECK(!covers(&one, 100, 1e9) && region(&two, 64, 1, naps, NULL, NULL, 0));
  CHECK(run_stage(&dealt, nap_in_stage, 0) == 1 && most_working <= 2);
}

static int nest_in_stage(void* shared, void* token) {
  (void)shared, (void)token;
  SITE(inner, HEDDLE_FORCED);
  if (covers(&inner, 100, 1)) working++;
  return HEDDLE_NEXT;
}

static void exiting_pipeline_is_refused(void) {
  PIPELINE_SITE(inner, HEDDLE_FORCED);
  CHECK(run_stage(&inner, nap_in_stage, HEDDLE_MAY_EXIT) == 0 && run_stage(&inner, nap_in_stage, 0) == 1);
}

static void exits_do_not_nest(void) {
  PIPELINE_SITE(outer, HEDDLE_FORCED | HEDDLE_CORES(2));
  CHECK(side_by_side(exiting_pipeline_is_refused, NULL));
  CHECK(run_stage(&outer, nest_in_stage, HEDDLE_MAY_EXIT) == 1 && working == 0);
  CHECK(run_stage(&outer, nest_in_stage, 0) == 1 && working > 0);
}

/* ---- The surroundings ---- */

static void (*innermost_action)(void);

static void on_inner_worker(void) {
  while (!on_worker(innermost_action)) nap(20);
}

static bool on_worker_of_worker(void (*action)(void)) {
  innermost_action = action;
  return side_by_side(NULL, on_inner_worker);
}

static void fail_to_divide(void) {
  static volatile double zero, quotient;
  CHECK(fegetround() == FE_UPWARD);
  quotient = 1 / zero;
  errno = quotient > 0 ? ERANGE : 0;
}

static void ignore(int number) { (void)number; }

/* Workers block a handled signal, and must be able to start others all the same. */
static void inheritance(void) {
  signal(SIGINT, ignore);
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  CHECK(on_worker_of_worker(fail_to_divide) && errno == ERANGE && fetestexcept(FE_DIVBYZERO));
}

static cpu_set_t callers_cpus;

static void check_other_cpus(void) {
  cpu_set_t own;
  CHECK(sched_getaffinity(0, sizeof own, &own) == 0);
  CHECK(CPU_COUNT(&callers_cpus) > 1 || !CPU_EQUAL(&own, &callers_cpus));
}

static void nest_from_narrow_worker(void) {
  CHECK(sched_getaffinity(0, sizeof callers_cpus, &callers_cpus) == 0);
  innermost_action = NULL;
  on_inner_worker();
  innermost_action = check_other_cpus;
  on_inner_worker();
}

/* On two CPUs a worker is kept on one, and its own workers must get the other. */
static void other_cpus(void) {
  CHECK(sched_getaffinity(0, sizeof callers_cpus, &callers_cpus) == 0);
  if (CPU_COUNT(&callers_cpus) > 1) CHECK(side_by_side(NULL, nest_from_narrow_worker));
}

static void exit_now(void) { exit(7); }

static void forks_and_exits(void) {
  CHECK(on_worker_of_worker(NULL));
  for (int code = 0; code <= 7; code += 7) {
    const pid_t child = fork();
    if (child == 0) exit(!on_worker_of_worker(code ? exit_now : NULL));
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == code);
  }
}

int main(int argc, char** argv) {
  static const test_case cases[] = {
      CASE(cores_come_back),  CASE(all_four_meet), CASE(nothing_spare),    CASE(trees),
      CASE(copies_of_copies), CASE(stale_records), CASE(named_cores_hold), CASE(exits_do_not_nest),
      CASE(inheritance),      CASE(other_cpus),    CASE(forks_and_exits)};
  return run_case(cases, COUNT(cases), argc, argv);
}

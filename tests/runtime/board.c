/* What is special to the runtime without an operating system, on pthread_board.c with three cores. */
#include "board/heddle_board.h"
#include "check.h"

/* ---- Memory ---- */

static char original[HEDDLE_ARENA_BYTES];

static void fill_copy(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)last, (void)part;
  const size_t size = *(const size_t*)shared;
  char* copy = heddle_mine(original);
  memset(copy, (int)first, size);
  nap(20);
  CHECK(copy != original && copy[0] == first && copy[size - 1] == first);
}

static bool runs_with_copies(size_t size) {
  SITE(copies, HEDDLE_FORCED);
  const heddle_private scratch = {original, 0, (heddle_int)size, HEDDLE_SCRATCH, 0};
  return region(&copies, 6, 1, fill_copy, &size, &scratch, 1);
}

static void full_arena(void) {
  CHECK(runs_with_copies(HEDDLE_ARENA_BYTES / 4));
  CHECK(!runs_with_copies(HEDDLE_ARENA_BYTES / 3));
  CHECK(runs_with_copies(HEDDLE_ARENA_BYTES / 4));
}

/* Blocks come and go in any order, never overlap, and leave the arena in one piece. */
static void churn(void) {
  enum { HELD = 8 };
  SITE(holder, HEDDLE_FORCED);
  heddle_nest* held[HELD] = {NULL};
  size_t sizes[HELD] = {0};
  int refused = 0;
  for (int round = 0; round < 2000 + HELD; round++) {
    const int i = round < 2000 ? rand() % HELD : round % HELD;
    for (size_t at = 0; held[i] && at < sizes[i]; at += 61)
      CHECK(((char*)heddle_nest_memory(held[i]))[at] == i);
    if (held[i]) heddle_nest_end(held[i]);
    if (round >= 2000) continue;
    sizes[i] = (size_t)rand() % (HEDDLE_ARENA_BYTES / 4);
    held[i] = heddle_nest_begin(&holder, 1, (double)sizes[i], 0);
    if (held[i]) memset(heddle_nest_memory(held[i]), i, sizes[i]);
    refused += !held[i];
  }
  CHECK(refused > 0 && refused < 1000);
  CHECK(heddle_nest_begin(&holder, 1, HEDDLE_ARENA_BYTES - 8 * HEDDLE_PAGE_BYTES, 0));
}

/* ---- Pipelines ---- */

enum { ITERATIONS = 200, STAGES = 3 };

static int started, finished, cores_used[STAGES], fault_at = -1;

static int first_stage(void* shared, void* token) {
  (void)shared;
  if (started == ITERATIONS) return HEDDLE_STOP;
  cores_used[0] |= 1 << heddle_board_core();
  *(int*)token = started++;
  return HEDDLE_NEXT;
}

static int second_stage(void* shared, void* token) {
  if (*(int*)token == fault_at) *(volatile int*)shared = 1;
  cores_used[1] |= 1 << heddle_board_core();
  return HEDDLE_NEXT;
}

static int third_stage(void* shared, void* token) {
  (void)shared;
  CHECK(*(int*)token == finished++);
  cores_used[2] |= 1 << heddle_board_core();
  if (fault_at >= 0) nap(100);
  if (finished == fault_at) _exit(0);
  return HEDDLE_NEXT;
}

/* Its threads are named 0, 1 and 2, and the plan puts the last on core 1. */
static bool streams(const char* where, size_t token_size, int flags) {
  heddle_site site = HEDDLE_SITE(where, "pipeline", HEDDLE_FORCED);
  heddle_step* const stages[] = {first_stage, second_stage, third_stage};
  heddle_pipeline p;
  heddle_pipeline_begin(&p, token_size, HEDDLE_STAGED | flags, 32, 0);
  for (int i = 0; i < STAGES; i++) {
    heddle_pipeline_stage(&p, stages[i], 1);
    heddle_pipeline_threads(&p, i, 1, NULL);
    cores_used[i] = 0;
  }
  heddle_pipeline_core(&p, 2, 1);
  started = finished = 0;
  const bool ran = heddle_pipeline_run(&site, &p, -1, 100, NULL, NULL, 0);
  CHECK(started == (ran ? ITERATIONS : 0) && finished == started);
  return ran;
}

int heddle_board_place(const char* where, int thread, int planned) {
  if (strcmp(where, "reversed.c:1") == 0) return 2 - thread;
  return strcmp(where, "absent.c:1") == 0 ? planned + 2 : planned;
}

static bool ran_on(int first, int second, int third) {
  return cores_used[0] == 1 << first && cores_used[1] == 1 << second && cores_used[2] == 1 << third;
}

static void placement(void) {
  CHECK(streams("planned.c:1", sizeof(int), 0) && ran_on(0, 1, 1));
  CHECK(streams("reversed.c:1", sizeof(int), 0) && ran_on(2, 1, 0));
  CHECK(!streams("absent.c:1", sizeof(int), 0));
}

/* Not even one batch of the plan fits, and the other arena, which would have room, is not used. */
static void small_fifos(void) {
  CHECK(streams("planned.c:1", HEDDLE_FIFO_BYTES / 8, 0) && ran_on(0, 1, 1));
  CHECK(!streams("planned.c:1", HEDDLE_FIFO_BYTES / 2, 0));
}

/* The iteration before the fault ends the program, though its stage is far behind. */
static void late_fault(void) {
  fault_at = 50;
  streams("reversed.c:1", sizeof(int), HEDDLE_MAY_EXIT);
  abort();
}

/* ---- Cores ---- */

static long counted;

static void count_under_lock(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)part;
  for (heddle_int i = first; i < last; i++) {
    heddle_lock();
    const long before = counted;
    heddle_lock();
    heddle_unlock();
    heddle_board_pause();
    counted = before + 1;
    heddle_unlock();
  }
}

static void recursive_lock(void) {
  SITE(counting, HEDDLE_FORCED);
  CHECK(region(&counting, 300, 1, count_under_lock, NULL, NULL, 0) && counted == 300);
}

static void check_core(void) { CHECK(heddle_board_core() > 0); }

/* A worker that is woken long after its last job goes back to heddle_serve, and must be started again. */
static void long_idle(void) {
  CHECK(on_worker(check_core));
  nap(300000);
  heddle_board_wake();
  nap(20000);
  CHECK(on_worker(check_core));
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(full_arena),  CASE(churn),      CASE(placement),
                                    CASE(small_fifos), CASE(late_fault), CASE(recursive_lock),
                                    CASE(long_idle)};
  return run_case(cases, COUNT(cases), argc, argv);
}

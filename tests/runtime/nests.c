/* Affine nests: their memory, tiles and waves. */
#include "check.h"

#include <fenv.h>
#include <math.h>

#define NEST_SITE(name, flags) static heddle_site name = HEDDLE_SITE("nest.c:1", "affine", flags)

enum { MOST = 200, OWN_BYTES = 5000 };

/* Its cells are plain memory, so that ThreadSanitizer checks the order of the tiles. */
typedef struct {
  pthread_t caller;
  atomic_bool helped;
  long first_row_nap; /* microseconds in each tile */
  long other_nap;
  int visits[MOST][MOST];
} grid;

static void use_own(grid* g, void* own) {
  CHECK((uintptr_t)own % 64 == 0);
  ((volatile char*)own)[0] = ((volatile char*)own)[OWN_BYTES - 1] = 1;
  if (!pthread_equal(pthread_self(), g->caller)) g->helped = true;
}

static void visit_range(void* shared, heddle_int first, heddle_int last, void* own) {
  grid* g = shared;
  CHECK(first < last);
  use_own(g, own);
  while (first < last) g->visits[0][first++]++;
}

static void visit_cell(void* shared, heddle_int row, heddle_int column, void* own) {
  grid* g = shared;
  use_own(g, own);
  const long pause = row ? g->other_nap : g->first_row_nap;
  if (pause) nap(pause);
  CHECK(!row || g->visits[row - 1][column] == 1);
  CHECK(!column || g->visits[row][column - 1] == 1);
  g->visits[row][column]++;
}

static grid* new_grid(void) {
  grid* g = calloc(1, sizeof *g);
  CHECK(g);
  g->caller = pthread_self();
  return g;
}

/* Frees the grid, and says whether another thread worked on it. */
static bool check_grid(grid* g, int rows, int columns, int visits) {
  for (int row = 0; row <= rows && row < MOST; row++)
    for (int column = 0; column <= columns && column < MOST; column++)
      CHECK(g->visits[row][column] == (row < rows && column < columns ? visits : 0));
  const bool helped = g->helped;
  free(g);
  return helped;
}

static heddle_nest* begin(void) {
  NEST_SITE(site, HEDDLE_FORCED);
  heddle_nest* nest = heddle_nest_begin(&site, 1, 0, OWN_BYTES);
  CHECK(nest);
  return nest;
}

static bool has_threads(void) {
  const char* threads = getenv("HEDDLE_THREADS");
  return threads && strcmp(threads, "1") != 0;
}

static bool tile_range(heddle_site* step, int count, double work, int times) {
  grid* g = new_grid();
  heddle_nest* nest = begin();
  for (int i = 0; i < times; i++) heddle_tiles(step, nest, count, work, visit_range, g);
  heddle_nest_end(nest);
  return check_grid(g, 1, count, times);
}

static bool sweep(heddle_site* step, grid* g, int rows, int columns, double work) {
  heddle_nest* nest = begin();
  heddle_wave(step, nest, rows, columns, work, visit_cell, g);
  heddle_nest_end(nest);
  return check_grid(g, rows, columns, 1);
}

static const int sizes[] = {-1, 0, 1, 2, 3, 17, MOST};

static void tiles(void) {
  NEST_SITE(blocks, HEDDLE_FORCED);
  NEST_SITE(dynamic, HEDDLE_FORCED | HEDDLE_DYNAMIC);
  NEST_SITE(judged, 0);
  bool helped = false;
  for (int i = 0; i < COUNT(sizes); i++) {
    helped |= tile_range(&blocks, sizes[i], 1, 3);
    helped |= tile_range(&dynamic, sizes[i], 1e9, 3);
    tile_range(&judged, sizes[i], 1e5, 500);
  }
  CHECK(helped == has_threads());
}

static void waves(void) {
  NEST_SITE(forced, HEDDLE_FORCED);
  NEST_SITE(judged, 0);
  bool helped = false;
  for (int i = 0; i < COUNT(sizes); i++)
    for (int j = 0; j < COUNT(sizes); j++) {
      helped |= sweep(&forced, new_grid(), sizes[i], sizes[j], (i + j) % 2 ? 1 : 1e10);
      sweep(&judged, new_grid(), sizes[i], sizes[j], 1e5);
    }
  CHECK(helped == has_threads());
}

static void slow_leader(void) {
  NEST_SITE(step, HEDDLE_FORCED);
  grid* g = new_grid();
  g->first_row_nap = 3000;
  CHECK(sweep(&step, g, 12, 6, 1));
}

static void step_profit(void) {
  NEST_SITE(tiny, 0);
  NEST_SITE(underestimated, 0);
  CHECK(!tile_range(&tiny, MOST, 100, 1000) && !sweep(&tiny, new_grid(), 9, 9, 100));
  grid* g = new_grid();
  g->first_row_nap = g->other_nap = 2000;
  CHECK(sweep(&underestimated, g, 16, 4, 10000));
}

static void nest_memory(void) {
  NEST_SITE(site, 0);
  const double large = 60 << 20;
  errno = EDOM;
  CHECK(!heddle_nest_begin(&site, 100, 0, 0));
  const double absurd[] = {-1, NAN, INFINITY, 1e30, 1e13};
  for (int i = 0; i < COUNT(absurd); i++)
    CHECK(!heddle_nest_begin(&site, 1e9, absurd[i], 0) && !heddle_nest_begin(&site, 1e9, 0, absurd[i]));
  for (int i = 0; i < 4; i++) {
    heddle_nest* nest = heddle_nest_begin(&site, 1e9, large, 0);
    CHECK(nest);
    char* last = (char*)heddle_nest_memory(nest) + (size_t)large - 1;
    CHECK((uintptr_t)heddle_nest_memory(nest) % 64 == 0 && *last == (i < 2 ? 0 : i));
    *last = (char)(i + 1);
    heddle_nest_end(nest);
  }
  CHECK(errno == EDOM);
}

static void nests_in_runs(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  NEST_SITE(site, 0);
  NEST_SITE(nesting, HEDDLE_NESTS);
  NEST_SITE(step, HEDDLE_FORCED | HEDDLE_NESTS);
  const bool has_copies = *(bool*)shared;
  for (; first < last; first++) {
    heddle_nest* nest = heddle_nest_begin(&site, 1e6, 0, OWN_BYTES);
    CHECK(!nest == has_copies);
    if (!nest) nest = heddle_nest_begin(&nesting, 1e6, 0, OWN_BYTES);
    CHECK(nest);
    grid* g = new_grid();
    heddle_wave(&step, nest, 20, 30, 1e6, visit_cell, g);
    heddle_nest_end(nest);
    check_grid(g, 20, 30, 1);
  }
}

static void inside_loops(void) {
  SITE(outer, HEDDLE_FORCED | HEDDLE_CORES(2));
  static int scratch[4];
  heddle_private copy;
  heddle_private_range(&copy, scratch, 0, sizeof scratch, HEDDLE_SCRATCH, 0);
  for (int copies = 0; copies < 2; copies++)
    CHECK(region(&outer, 9, 1, nests_in_runs, &(bool){copies}, &copy, copies));
}

static void fail_on_worker(void* shared, heddle_int row, heddle_int column, void* own) {
  (void)row, (void)column, (void)own;
  CHECK(fegetround() == FE_UPWARD);
  nap(300);
  if (!shared || pthread_equal(pthread_self(), *(pthread_t*)shared)) return;
  errno = ERANGE;
  feraiseexcept(FE_DIVBYZERO);
}

static void carried_state(void) {
  NEST_SITE(step, HEDDLE_FORCED);
  pthread_t caller = pthread_self();
  heddle_nest* nest = begin();
  fesetround(FE_UPWARD);
  for (int kind = 0; kind < 4; kind++) {
    pthread_t* fails = kind % 2 ? &caller : NULL;
    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    if (kind < 2)
      heddle_tiles(&step, nest, 8, 1, fail_on_worker, fails);
    else
      heddle_wave(&step, nest, 4, 4, 1, fail_on_worker, fails);
    CHECK(errno == (fails ? ERANGE : EDOM) && !fetestexcept(FE_DIVBYZERO) == !fails);
  }
  heddle_nest_end(nest);
}

static void nest_stats(void) {
  NEST_SITE(site, 0);
  NEST_SITE(refused, 0);
  NEST_SITE(step, HEDDLE_FORCED);
  CHECK(!heddle_guarded(&site, 0) && !heddle_nest_begin(&site, 1, 0, 0));
  for (int count = 1; count <= 3; count++) {
    heddle_nest* nest = heddle_nest_begin(&site, 1e6, 0, OWN_BYTES);
    grid* g = new_grid();
    if (count > 1) heddle_wave(&step, nest, 1, 1, 1, visit_cell, g);
    for (int i = 0; i < 5; i++) heddle_tiles(&step, nest, count, 1, visit_range, g);
    heddle_nest_end(nest);
    free(g);
  }
  CHECK(!heddle_nest_begin(&refused, 1, 0, 0));
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(tiles),         CASE(waves),       CASE(slow_leader),
                                    CASE(step_profit),   CASE(nest_memory), CASE(inside_loops),
                                    CASE(carried_state), CASE(nest_stats)};
  return run_case(cases, COUNT(cases), argc, argv);
}

/* Every mode of private memory. */
#include "check.h"

#include <math.h>
#include <sys/mman.h>

enum { TRIPS = 500, ROUNDS = 40 };

static bool with_range(heddle_body* body, void* base, heddle_int begin, heddle_int end, int mode,
                       int element) {
  SITE(site, HEDDLE_FORCED | HEDDLE_DYNAMIC);
  heddle_private one;
  heddle_private_range(&one, base, begin, end, mode, element);
  return region(&site, TRIPS, 1e6, body, base, &one, 1);
}

enum { HUGE_SIZE = 40 << 20 };

static void scribble(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  char* own = heddle_mine(shared);
  CHECK(own != shared && (uintptr_t)own % 4096 == (uintptr_t)shared % 4096);
  CHECK(heddle_mine((char*)shared + 1) == (char*)shared + 1);
  own[-8] = own[HUGE_SIZE - 9] = (char)(first + last);
}

static void scratch(void) {
  char* block = heddle_calloc(HUGE_SIZE, 1);
  CHECK(with_range(scribble, block + 8, -8, HUGE_SIZE - 8, HEDDLE_SCRATCH, 0));
  SITE(whole, HEDDLE_FORCED);
  heddle_private one;
  heddle_private_allocation(&one, block + 8, HEDDLE_SCRATCH, 0);
  CHECK(one.heddle_begin == -8 && one.heddle_end == HUGE_SIZE - 8);
  CHECK(region(&whole, TRIPS, 1, scribble, block + 8, &one, 1));
  CHECK(block[0] == 0 && block[HUGE_SIZE - 1] == 0 && heddle_mine(block + 8) == block + 8);
  free(block);
}

/* Each iteration reads what only later ones overwrite. The first are slow, so that threads would steal them.
 */
static void read_then_clobber(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  int* own = heddle_mine(shared);
  if (first < TRIPS / 50) nap(100);
  for (heddle_int i = first; i < last; i++) {
    CHECK(own[i] == i);
    for (heddle_int j = 0; j <= i; j++) own[j] = -1;
  }
}

static void check_copy_in(int mode) {
  for (int round = 0; round < ROUNDS; round++) {
    int values[TRIPS];
    for (int i = 0; i < TRIPS; i++) values[i] = i;
    CHECK(with_range(read_then_clobber, values, 0, sizeof values, mode, 0));
    for (int i = 0; i < TRIPS; i++) CHECK(values[i] == (mode & HEDDLE_KEEP_LAST ? -1 : i));
  }
}

static void copy_in(void) {
  check_copy_in(HEDDLE_COPY_IN);
  check_copy_in(HEDDLE_COPY_IN | HEDDLE_KEEP_LAST);
}

static void store_index(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  heddle_int* own = heddle_mine(shared);
  CHECK((own == shared) == (last == TRIPS));
  for (heddle_int i = first; i < last; i++) *own = i;
}

static void keep_last(void) {
  for (int round = 0; round < ROUNDS; round++) {
    heddle_int value = 0;
    CHECK(with_range(store_index, &value, 0, sizeof value, HEDDLE_KEEP_LAST, 0) && value == TRIPS - 1);
  }
}

enum { BINS = 200 };
static int reduction, width;

static void reduce(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  char* own = heddle_mine(shared);
  for (heddle_int i = first; i < last; i++) {
    const uint64_t operand = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15u;
    uint64_t bin = 0;
    memcpy(&bin, own + i % BINS * width, width);
    if (reduction == HEDDLE_SUM) bin += operand;
    if (reduction == HEDDLE_AND) bin &= operand;
    if (reduction == HEDDLE_OR) bin |= operand;
    if (reduction == HEDDLE_XOR) bin ^= operand;
    if (reduction == HEDDLE_PRODUCT) bin *= operand | 1;
    const uint64_t held = bin << (64 - 8 * width), offered = operand << (64 - 8 * width);
    if ((reduction == HEDDLE_MIN && (int64_t)offered < (int64_t)held) ||
        (reduction == HEDDLE_MAX && (int64_t)offered > (int64_t)held) ||
        (reduction == HEDDLE_UNSIGNED_MIN && offered < held) ||
        (reduction == HEDDLE_UNSIGNED_MAX && offered > held))
      bin = operand;
    memcpy(own + i % BINS * width, &bin, width);
  }
}

/* The bins are unaligned, and the range runs on into a page that cannot be touched. */
static void reductions(void) {
  const long page = sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  static const int modes[] = {HEDDLE_SUM, HEDDLE_AND, HEDDLE_OR,           HEDDLE_XOR,         HEDDLE_PRODUCT,
                              HEDDLE_MIN, HEDDLE_MAX, HEDDLE_UNSIGNED_MIN, HEDDLE_UNSIGNED_MAX};
  for (int i = 0; i < COUNT(modes); i++)
    for (width = 1; width <= 8; width *= 2) {
      reduction = modes[i];
      char expected[BINS * 8], *bins = pages + page - sizeof expected - 1;
      memset(expected, 0x5a, sizeof expected);
      memset(bins, 0x5a, sizeof expected);
      reduce(expected, 0, TRIPS, NULL);
      CHECK(with_range(reduce, bins, 0, page, reduction, width));
      CHECK(memcmp(bins, expected, sizeof expected) == 0);
    }
}

static void add_reciprocals(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  float* own = heddle_mine(shared);
  for (heddle_int i = first; i < last; i++) own[0] += 1.0f / (float)(i + 1), own[1] += -0.0f;
}

static void float_sum(void) {
  SITE(site, HEDDLE_FORCED | HEDDLE_FIXED_RUNS);
  float expected = 3;
  for (int run = 0; run < 16; run++) {
    float partial[2] = {0};
    add_reciprocals(partial, run * TRIPS / 16, (run + 1) * TRIPS / 16, NULL);
    expected += partial[0];
  }
  for (int round = 0; round < ROUNDS; round++) {
    float sums[2] = {3, -0.0f};
    heddle_private one;
    heddle_private_range(&one, sums, 0, sizeof sums, HEDDLE_FLOAT_SUM, sizeof(float));
    CHECK(region(&site, TRIPS, 1, add_reciprocals, sums, &one, 1));
    CHECK(sums[0] == expected && signbit(sums[1]));
  }
}

static double outer_sum, outer_step;

static void inner_sum(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  CHECK(heddle_mine(shared) == heddle_mine(&outer_sum));
  *(double*)heddle_mine(&outer_sum) += (double)(last - first) * *(double*)heddle_mine(&outer_step);
}

static void outer_sums(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)part;
  SITE(inner, HEDDLE_FORCED | HEDDLE_FIXED_RUNS);
  double *sum = heddle_mine(&outer_sum), *step = heddle_mine(&outer_step);
  for (heddle_int i = first; i < last; i++) {
    *sum = 1;
    *step = (double)i;
    double* base = i % 2 ? sum : &outer_sum;
    heddle_private one;
    heddle_private_range(&one, base, 0, sizeof(double), HEDDLE_FLOAT_SUM, sizeof(double));
    CHECK(region(&inner, 100, 1, inner_sum, base, &one, 1) && *sum == (double)(1 + 100 * i));
  }
}

static void nested_copies(void) {
  SITE(outer, HEDDLE_FORCED);
  heddle_private two[2];
  heddle_private_range(&two[0], &outer_sum, 0, sizeof(double), HEDDLE_SCRATCH, 0);
  heddle_private_range(&two[1], &outer_step, 0, sizeof(double), HEDDLE_SCRATCH, 0);
  CHECK(region(&outer, 50, 1, outer_sums, NULL, two, 2) && outer_sum == 0 && outer_step == 0);
}

static void never(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)part;
  CHECK(first == last);
}

static void sees_original(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)first, (void)last, (void)part;
  CHECK(heddle_mine(shared) == shared);
}

static void refusals(void) {
  SITE(site, HEDDLE_FORCED);
  int value = 0;
  errno = EDOM;
  CHECK(!with_range(never, &value, INT64_MIN, INT64_MAX, HEDDLE_COPY_IN, 0));
  CHECK(!with_range(never, &value, 0, 1LL << 50, HEDDLE_SCRATCH, 0));
  CHECK(!with_range(never, NULL, 0, 4, HEDDLE_COPY_IN, 0));
  CHECK(!with_range(never, &value, 0, 4, HEDDLE_SUM, 3));
  CHECK(!with_range(never, &value, 0, 4, HEDDLE_FLOAT_SUM, 4));
  heddle_private two[2];
  heddle_private_range(&two[0], &value, 0, 4, HEDDLE_SCRATCH, 0);
  two[1] = two[0];
  CHECK(!region(&site, TRIPS, 1, never, NULL, two, 2));
  heddle_private_allocation(&two[0], &value, HEDDLE_SCRATCH, 0);
  CHECK(!region(&site, TRIPS, 1, never, NULL, two, 1));
  CHECK(with_range(sees_original, &value, 4, 0, HEDDLE_SUM, 4));
  CHECK(with_range(sees_original, NULL, 0, 0, HEDDLE_COPY_IN, 0));
  CHECK(errno == EDOM);
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(scratch),   CASE(copy_in),       CASE(keep_last), CASE(reductions),
                                    CASE(float_sum), CASE(nested_copies), CASE(refusals)};
  return run_case(cases, COUNT(cases), argc, argv);
}

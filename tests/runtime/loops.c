/* Schedules, nesting, and what a run inherits from its caller and hands back. */
#include "check.h"

#include <fenv.h>

static void schedules(void) {
  SITE(block, HEDDLE_FORCED | HEDDLE_BLOCK);
  SITE(cyclic, HEDDLE_FORCED | HEDDLE_CYCLIC);
  SITE(dynamic, HEDDLE_FORCED | HEDDLE_DYNAMIC);
  heddle_site* sites[] = {&block, &cyclic, &dynamic};
  for (int s = 0; s < COUNT(sites); s++) {
    for (heddle_int trips = -1; trips < 70; trips++) CHECK(covers(sites[s], trips, 0) == (trips >= 2));
    CHECK(covers(sites[s], 1000003, 1e300));
    CHECK(covers(sites[s], INT64_MAX, 1e7));
  }
}

static void increment(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  for (heddle_int i = first; i < last; i++) ((int*)shared)[i]++;
}

static void* many_regions(void* unused) {
  SITE(block, HEDDLE_FORCED);
  SITE(cyclic, HEDDLE_FORCED | HEDDLE_CYCLIC);
  SITE(fixed, HEDDLE_FORCED | HEDDLE_FIXED_RUNS);
  SITE(guessed, HEDDLE_GUESSED | HEDDLE_DYNAMIC);
  heddle_site* sites[] = {&block, &cyclic, &fixed, &guessed};
  int counts[300] = {0}, expected[300] = {0};
  for (int round = 0; round < 4000; round++) {
    const int trips = 2 + round * 37 % (round % 5 ? 298 : 3);
    if (!region(sites[round % COUNT(sites)], trips, round * 100, increment, counts, NULL, 0))
      increment(counts, 0, trips, NULL);
    increment(expected, 0, trips, NULL);
    CHECK(memcmp(counts, expected, sizeof counts) == 0);
    CHECK(covers(&fixed, trips, 1));
    if (round % 100 == 0) nap(300);
  }
  return unused;
}

static void stress(void) {
  many_regions(NULL);
  pthread_t others[2];
  for (int i = 0; i < COUNT(others); i++) CHECK(pthread_create(&others[i], NULL, many_regions, NULL) == 0);
  many_regions(NULL);
  for (int i = 0; i < COUNT(others); i++) pthread_join(others[i], NULL);
}

static void digest_merge(void* shared, void* part) {
  *(uint64_t*)shared = *(uint64_t*)shared * 31 + (uint64_t)((span*)part)->last;
}

/* Whether 1000 trips come in the 64 runs that they always must. */
static void check_fixed_runs(void) {
  SITE(fixed, HEDDLE_FIXED_RUNS);
  uint64_t expected = 0, digest = 0;
  for (uint64_t run = 1; run <= 64; run++) expected = expected * 31 + run * 1000 / 64;
  CHECK(!heddle_worth(&fixed, 1000, 1000));
  CHECK(heddle_worth(&fixed, 1000, 1e6));
  CHECK(heddle_for(&fixed, 1000, 1e6, span_body, &digest, digest_merge, sizeof(span), NULL, 0));
  CHECK(digest == expected);
}

static void fixed_runs(void) {
  for (int i = 0; i < 100; i++) check_fixed_runs();
}

static void nested(void) { CHECK(on_worker(check_fixed_runs)); }

static void set_errors(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  for (heddle_int i = first; i < last; i++)
    if (i < *(int*)shared) errno = (int)i + 1;
}

static void error_numbers(void) {
  SITE(site, HEDDLE_FORCED | HEDDLE_CYCLIC);
  for (int failing = 0; failing <= 100; failing++) {
    errno = 1234;
    CHECK(region(&site, 100, 1, set_errors, &failing, NULL, 0));
    CHECK(errno == (failing ? failing : 1234));
  }
}

static volatile double one = 1, three = 3, zero = 0, third, infinite;
static volatile long double long_third;

static void divide(void) {
  third = one / three;
  long_third = (long double)one / three;
}

static void divide_by_zero(void) { infinite = one / zero; }
static void overflow_long(void) { long_third = __LDBL_MAX__ * three; }

static void floating_point(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
  for (int i = 0; i < COUNT(modes); i++) {
    fesetround(modes[i]);
    divide();
    const double expected = third;
    const long double long_expected = long_third;
    CHECK(on_worker(divide));
    CHECK(third == expected && long_third == long_expected);
  }
  CHECK(on_worker(divide_by_zero) && fetestexcept(FE_DIVBYZERO) && !fetestexcept(FE_OVERFLOW));
  CHECK(on_worker(overflow_long) && fetestexcept(FE_OVERFLOW));
  feclearexcept(FE_ALL_EXCEPT);
  CHECK(on_worker(NULL) && !fetestexcept(FE_ALL_EXCEPT));
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(schedules), CASE(stress),        CASE(fixed_runs),
                                    CASE(nested),    CASE(error_numbers), CASE(floating_point)};
  return run_case(cases, COUNT(cases), argc, argv);
}

/* The test of profit, on loops so far from its thresholds that a busy machine does not change the outcome. */
#include "check.h"

static pthread_t main_thread;
static atomic_int helped;

/* Each iteration sleeps for `*shared` microseconds. */
static void sleepy(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  if (!pthread_equal(pthread_self(), main_thread)) helped++;
  if (*(long*)shared) nap(*(long*)shared * (long)(last - first));
}

static int entries(heddle_site* site, int executions, double work, long microseconds) {
  int count = 0;
  for (int i = 0; i < executions; i++) count += region(site, 8, work, sleepy, &microseconds, NULL, 0);
  return count;
}

static void small_work(void) {
  SITE(known, 0);
  SITE(guessed, HEDDLE_GUESSED);
  CHECK(entries(&known, 1000, 100, 0) == 0 && known.heddle_gate > 100);
  const int trials = entries(&guessed, 100000, 100, 0);
  CHECK(trials > 2 && trials < 2000);
}

static void overestimate(void) {
  SITE(site, 0);
  CHECK(entries(&site, 1, 1e9, 0) == 1);
  CHECK(entries(&site, 10000, 1e9, 0) < 1000);
}

static void underestimate(void) {
  SITE(site, HEDDLE_GUESSED | HEDDLE_DYNAMIC);
  CHECK(entries(&site, 1, 100, 20000) == 1 && helped);
  CHECK(entries(&site, 2, 100, 5000) == 2);
}

static void growing(void) {
  SITE(site, HEDDLE_GUESSED | HEDDLE_DYNAMIC);
  entries(&site, 5000, 100, 0);
  helped = 0;
  for (int i = 0; i < 2000 && !helped; i++) entries(&site, 1, 100, 10000);
  CHECK(helped);
}

static void costly_copies(void) {
  static long bins[1 << 20];
  SITE(site, 0);
  long microseconds = 0;
  heddle_private all;
  heddle_private_range(&all, bins, 0, sizeof bins, HEDDLE_SUM, sizeof(long));
  CHECK(!region(&site, 8, 1e6, sleepy, &microseconds, &all, 1));
  CHECK(region(&site, 8, 1e9, sleepy, &microseconds, &all, 1));
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(small_work), CASE(overestimate), CASE(underestimate), CASE(growing),
                                    CASE(costly_copies)};
  main_thread = pthread_self();
  return run_case(cases, COUNT(cases), argc, argv);
}

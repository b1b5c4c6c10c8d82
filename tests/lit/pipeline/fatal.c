// A branch that reports and exits does not order its stage. The earliest failure wins, after all output before it.
// RUN: %same %s -- --heddle-force=pipeline -DFAILS=900 | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged -DFAILS=900 | FileCheck %s --check-prefix=RAN
// RUN: %same %s --mode races -- --heddle-force=pipeline -DFAILS=333 -DPRESENT
// RUN: %heddle explain %s --force=pipeline -- -DFAILS=900 | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

enum { N = 2000 };
static unsigned results[N];
static int *absent;

static unsigned churn(unsigned x, int rounds) {
  while (rounds--) x = x * 1664525u + 1013904223u;
  return x;
}

static void fail(const char *why, int at) {
  printf("%s at %d\n", why, at);
  exit(at % 100 + 1);
}

static void near_miss(int limit) {
  // CHECK: fatal.c:[[#@LINE+1]]:3: sequential: its work is tied into one stage, mainly by the output streams
  for (int i = 0; i < N; i++) {
    printf("%d\n", i);
    for (int k = 0; k < 2; k++) if ((results[i] = churn(i, 50 + k)) == (unsigned)limit) fail("never", i);
  }
}

static void checked(void) {
  // CHECK: fatal.c:[[#@LINE+3]]:3: parallel: pipeline
  // CHECK: [[#@LINE+3]], replicated
  // RAN: fatal.c:[[#@LINE+1]] pipeline parallel=1
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < 3; k++) {
      results[i] = churn(results[i], i == FAILS ? 900000 : 500);
      if (i >= FAILS && k == 2 && i % 3 == 0) fail("overflow", i);
      if (i > FAILS + 3) results[i] += *absent;
    }
    printf("%u\n", results[i]);
  }
}

int main(int argc, char **argv) {
#ifdef PRESENT
  absent = &argc; // ThreadSanitizer would take the fault for itself.
  (void)argv;
#else
  absent = argc > 5 ? (int *)argv : NULL;
#endif
  near_miss(argc);
  checked();
  return 0;
}

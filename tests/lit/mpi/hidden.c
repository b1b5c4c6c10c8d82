// Ways to memory that are easy to overlook.
// RUN: %same %s --counts 2,3 -- --heddle-emit=mpi --heddle-force=loop | FileCheck %s
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 40000, M = 100 };
static double early[N], source[N], result[N], rows[M][8], *literal = (double[M]){1};
static int lengths[M];

// Only memcpy writes `old`.
static void jacobi(void) {
  double *old = calloc(N, sizeof *old), *new = calloc(N, sizeof *new);
  for (int t = 0; t < 3; t++) {
    // CHECK-DAG: hidden.c:[[#@LINE+1]] loop parallel=3
    for (int i = 1; i < N - 1; i++) new[i] = 1 + (old[i - 1] + old[i + 1]) / 2;
    memcpy(old, new, N * sizeof *old);
  }
  double *none = 0, last = old[N - 10];
  printf("%a %d\n", last, !none);
}

// No loop has named these yet.
static void fills(void) {
  source[N - 1] = rand();
  memset(early, 1, sizeof early);
  memcpy(result, source, sizeof source);
  // CHECK-DAG: hidden.c:[[#@LINE+1]] loop parallel=1
  for (int i = 0; i < N; i++) result[i] += early[i] * 1e300 + source[i];
  printf("%a\n", result[N - 1]);
}

static void late_rows(void) {
  for (int i = 0; i < M; i++) lengths[i] = 9 - rand() % 1;
  // CHECK-DAG: hidden.c:[[#@LINE+1]] loop parallel=1
  for (int i = 0; i < M; i++)
    for (int k = 0; k <= lengths[i]; k++)
      if (k >= 2) rows[i][k - 2] = k;
  printf("%a\n", rows[M - 1][7]);
}

__attribute__((pure, noinline)) static long count(const double *values) {
  long found = 0;
  for (int i = 0; i < N; i++) found += values[i] > 0;
  return found;
}

static void tabulate(double (*function)(double)) {
  for (int i = 0; i < M; i++) result[i] = function(i);
  literal[M - 1] = 7;
  for (int i = 0; i < M; i++) result[i] += literal[i];
  printf("%a\n", result[M - 1]);
}

int main(int argc, char **argv) {
  (void)argv;
  jacobi(), fills(), late_rows(), tabulate(argc > 1 ? cos : sin);
  const long before = count(source);
  source[N - 2] = argc;
  printf("%ld %ld\n", before, count(source));
  return 0;
}

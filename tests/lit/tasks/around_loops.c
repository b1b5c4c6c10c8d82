// By default, tasks hold parallel loops only where they would win on two cores even if the loops found no spare one.
// RUN: rm -rf %t.first %t.second && %heddle parallelize %s -o %t.first
// RUN: %heddle parallelize %s --plan %t.first/plan.parspec -o %t.second
// RUN: diff -r %t.first %t.second
// RUN: %same %s | FileCheck %s --implicit-check-not=" tasks parallel"
#include <stdio.h>

enum { N = 100000 };
static unsigned a[N], b[N];

#define SPREAD(to, seed) for (int i = 0; i < N; i++) to[i] = (i * i + seed) * 2654435761U >> 3 ^ i
#define CHURN(state, from, n) for (int i = 0; i < n; i++) state = state * 1664525U + (state >> 13) + from[i % N]

static unsigned mostly_ordered(void) {
  unsigned x = 1, y = 2;
  // CHECK: around_loops.c:[[#@LINE+1]] tasks parallel=1 sequential=0
  SPREAD(a, 1);
  CHURN(x, a, 20 * N);
  SPREAD(b, 2);
  CHURN(y, b, 20 * N);
  return x ^ y;
}

static unsigned mostly_parallel(void) {
  unsigned x = 1, y = 2;
  SPREAD(a, 3);
  CHURN(x, a, N / 10);
  SPREAD(b, 4);
  CHURN(y, b, N / 10);
  return x ^ y;
}

static unsigned unknown_sizes(int m, int n) {
  unsigned x = 1, y = 2;
  SPREAD(a, 5);
  CHURN(x, a, m);
  SPREAD(b, 6);
  CHURN(y, b, n);
  return x ^ y;
}

int main(int argc, char** argv) {
  (void)argv;
  printf("%u\n", mostly_ordered());
  printf("%u\n", mostly_parallel());
  printf("%u\n", unknown_sizes(argc * 20 * N, argc * N));
  return 0;
}

// Sequential code finds what other ranks wrote, and they find what it wrote, wherever it stands.
// RUN: %same %s --counts 1,2,3,4 -- --heddle-emit=mpi --heddle-force=loop | FileCheck %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000 };
static double table[N], scale = 1;
static double *a, *b;
static int *order;

static double scaled(double x) { return x * scale; }

static int smooth(void) {
  // CHECK-DAG: fetches.c:[[#@LINE+1]] loop parallel=[[#RUNS:]] sequential=0
  for (int i = 1; i < N - 1; i++) b[i] = scaled(a[i - 1] + a[i + 1]) / 2 + table[i] + order[i];
  // CHECK-DAG: fetches.c:[[#@LINE+1]] loop parallel=[[#RUNS]] sequential=0
  for (int i = N - 1; i >= 0; i--) a[i] = b[i] + 1;
  return 7;
}

static double peek(int i) { return a[i]; }
static double second(int unused, double x) { return x + unused; }
static int by_value(const void *x, const void *y) { return (table[*(const int *)y] > table[*(const int *)x]) * 2 - 1; }
static void at_the_end(void) { printf("%a\n", table[N - 2]); }

static void on_the_stack(int n) {
  double near[n], far[n];
  for (int i = 0; i < n; i++) near[i] = a[i];
  near[n - 1] = 5;
  // CHECK-DAG: fetches.c:[[#@LINE+1]] loop parallel=2
  for (int i = 1; i < n; i++) far[i] = near[i] - near[i - 1];
  printf("%a\n", far[n - 1]);
}

static void release(double *block) { free(block); }

int main(void) {
  a = calloc(N, sizeof *a), b = calloc(N, sizeof *b), order = malloc(N * sizeof *order);
  atexit(at_the_end);
  for (int i = 0; i < N; i++) a[i] = table[i] = i / 7.0, order[i] = i % 13;
  smooth();
  printf("%a\n", a[N - 3]);
  a[N - 5] = 100;
  a[order[N - 1] + 900] += 1;
  smooth();
  const double first = a[N - 4], pair[2] = {b[N - 6], peek(800)};
  printf("%a %a %a\n", first, pair[0], pair[1]);
  scale = 0.5;
  a[N - 9] = smooth();
  printf("%a\n", second(smooth(), 1) + 0 * scale);
  printf("%a\n", (smooth(), peek(N - 10)));
  for (int round = 0; a[N - 20] > 1 && round < 3; round++, a[N - 21] += 1) smooth();
  int places[2] = {3, N - 2};
  qsort(places, 2, sizeof *places, by_value);
  order[places[0]] = 50;
  switch (smooth()) {
  case 7: b[N - 1] = peek(N - 2);
  // fall through
  default: smooth();
  }
  int again = 2;
back:
  a[N - 30] = b[N - 31];
  smooth();
  if (again--) goto back;
  on_the_stack(N), on_the_stack(N / 3);
  memcpy(b, a + 1, (N - 1) * sizeof *b);
  memset(a + N / 2, 0, 80);
  smooth();
  a = realloc(a, 2 * N * sizeof *a);
  smooth();
  release(b);
  b = calloc(N, sizeof *b);
  smooth();
  for (int i = 0; i < N; i++) table[i] += a[i];
  fwrite(a, sizeof *a, N, stdout);
  return 3;
}

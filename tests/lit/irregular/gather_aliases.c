// An update is not put off if its iteration may read it, or if its address only looks like another.
// RUN: %same %s -- --heddle-force=irregular | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

enum { N = 200 };
static int u[N];
static double c[N], seen[N];

static void in_place(double* x, const double* y, double* z) {
  for (int i = 0; i < N; i++) {
    x[i] += 1;
    seen[i] = y[i];
    z[u[i]] += 2;
  }
}

static void apart(double* x, const double* y, double* z) {
  // CHECK: gather_aliases.c:[[#@LINE+1]] irregular parallel=1
  for (int i = 0; i < N; i++) {
    x[i] += 1;
    seen[i] += y[i];
    z[u[i]] += 2;
  }
}

static void casts(char* p) {
  for (int i = 0; i < N; i++) {
    ((short*)(p + 32 * u[i]))[1] += 1;
    ((int*)(p + 32 * u[i]))[2] += 2;
  }
  for (int i = 0; i < N; i++) *(char*)((short*)p + u[i]) = *(char*)((int*)p + u[i]) + 1;
}

int main(int argc, char** argv) {
  (void)argv;
  double a[N] = {0}, b[N] = {0};
  char* bytes = calloc(N, 32);
  for (int i = 0; i < N; i++) u[i] = rand() % N;
  in_place(argc > 5 ? b : a, a, b);
  apart(argc > 5 ? b : a, c, b);
  casts(bytes);
  for (int i = 0; i < N; i++) printf("%a %a %a\n", a[i], b[i], seen[i]);
  for (int i = 0; i < N * 32; i++) printf("%d ", bytes[i]);
  free(bytes);
  return 0;
}

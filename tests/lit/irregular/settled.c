// A schedule is kept unseen only if nothing writes its index array between the executions.
// RUN: %same --least-parallel 1 %s -- --heddle-force=irregular
// RUN: %heddle explain --force=irregular %s | FileCheck %s
#include <stdio.h>

enum { N = 200 };
static int fixed[N], moving[N];
static struct {
  int to[N];
  float x[N];
} mesh;

static void shift(int by) {
  for (int i = 0; i < N; i++) moving[i] = (i * by + 3) % N;
}

int main(void) {
  static double a[N];
  for (int i = 0; i < N; i++) fixed[i] = mesh.to[i] = i * i % N;
  for (int step = 0; step < 6; step++) {
    // CHECK: .c:[[@LINE+2]]:5: parallel: irregular
    // CHECK: nothing writes the index arrays
    for (int i = 0; i < N; i++) a[fixed[i]] = a[i] / 2 + i;
    shift(step);
    // CHECK: .c:[[@LINE+2]]:5: parallel: irregular
    // CHECK: compare equal
    for (int i = 0; i < N; i++) a[moving[i]] = a[i] / 2 + i;
    // CHECK: .c:[[@LINE+1]]:5: parallel: irregular
    for (int i = 0; i < N; i++) mesh.x[mesh.to[i]] = mesh.x[i] / 2 + (float)i;
  }
  for (int i = 0; i < N; i++) printf("%a %a\n", a[i], mesh.x[i]);
  return 0;
}

// A pointer that needs a recorded allocation may also lead to a global. Only that call stays sequential.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static int global[N], v[N];

static void count(int* bins) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 0; i < N; i++) bins[v[i]]++;
}

static void gather(int* to, const int* from) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=2
  for (int i = 0; i < N; i++) to[i] = from[v[i]] + i;
}

int main(void) {
  int *heap = calloc(N, sizeof *heap), *other = calloc(N, sizeof *other);
  if (!heap || !other) return 1;
  scramble(v, N, 100);
  count(heap);
  count(global);
  gather(other, heap);
  gather(heap, heap);
  gather(global, global);
  show(global, sizeof global);
  show(heap, N * sizeof *heap);
  show(other, N * sizeof *other);
}

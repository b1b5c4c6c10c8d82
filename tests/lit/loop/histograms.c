// Reductions into memory: arrays, heap blocks, members, and globals that a callee updates.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int v[N], out[N], events;

struct totals {
  long weight;
};

static void note(int value) { events += value & 1; }

// Nothing bounds the subscript, so each thread copies the whole allocation.
static void count_into(int* bins) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) bins[v[i]]++;
}

static void weigh(struct totals* totals) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) totals->weight -= v[i];
}

int main(void) {
  int bins[64] = {5}, ranks[64] = {0}, *heap = calloc(64, sizeof *heap);
  unsigned char seen[8] = {0};
  unsigned mixed[64] = {0};
  struct totals totals = {3};
  if (!heap) return 1;
  scramble(v, N, 60);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) bins[v[i]] += i;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) seen[v[i] / 8] |= 1 << v[i] % 8;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) note(v[i]);
  count_into(heap);
  weigh(&totals);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'ranks'{{.*}} [dependence]
  for (int i = 0; i < N; i++) out[i] = ranks[v[i]]++;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'mixed'{{.*}} [dependence]
  for (int i = 0; i < N; i++) {
    mixed[v[i]] += i;
    mixed[i % 64] ^= 5;
  }
  show(bins, sizeof bins);
  show(seen, sizeof seen);
  show(heap, sizeof bins);
  show(out, sizeof out);
  show(mixed, sizeof mixed);
  printf("%d %ld\n", events, totals.weight);
}

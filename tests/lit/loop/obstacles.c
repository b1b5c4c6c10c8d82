// What keeps a loop sequential whatever its subscripts are, each beside a loop that is free of it.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int a[N];
static volatile int port;
static _Thread_local int bias;

static int biased(int x) { return x + bias; }

static int first_above(int limit) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [inside-parallel]
  for (int k = 0; k < N; k++)
    if (k * k > limit) return k;
  return -1;
}

int main(void) {
  bias = hidden(3);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) a[i] = abs(i - 500);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [ordered-effect]
  for (int i = 0; i < N; i++) a[i] += rand() % 3;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [ordered-effect]
  for (int i = 0; i < 3; i++) printf("%d\n", a[i]);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'port'{{.*}} [volatile]
  for (int i = 0; i < N; i++) a[i] += port;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) a[i] += bias;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'bias'{{.*}} [thread-local]
  for (int i = 0; i < N; i++) a[i] = biased(a[i]);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [opaque]
  for (int i = 0; i < N; i++) __asm__ volatile("" : : : "memory");
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) a[i] += first_above(i);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [early-exit]
  for (int i = 0; i < N; i++) {
    if (a[i] < 50) break;
    a[i]++;
  }
  show(a, sizeof a);
}

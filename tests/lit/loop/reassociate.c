// Floating-point sums split only on request, and then give the same bits on any number of threads.
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
// RUN: %heddle cc --heddle-force=loop --heddle-reassociate -O1 %s -o %t
// RUN: env HEDDLE_THREADS=1 %t > %t.one
// RUN: env HEDDLE_THREADS=2 HEDDLE_STATS=1 %t 2> %t.stats | diff %t.one -
// RUN: env HEDDLE_THREADS=3 %t | diff %t.one -
// RUN: env HEDDLE_THREADS=8 %t | diff %t.one -
// RUN: FileCheck %s --check-prefix=RAN < %t.stats
// RUN: FileCheck %s --check-prefix=VALUE < %t.one
// RUN: %heddle explain --force=loop %s -- -ffast-math | FileCheck %s --check-prefix=FAST
// RUN: %heddle explain --force=loop --reassociate=%s:%(line+14) %s | FileCheck %s --check-prefix=ONE
#include "Inputs/common.h"

static int v[N];

int main(void) {
  float sum = 0, bins[8] = {0}, smoothed = 0;
  scramble(v, N, 8);
  // The harmonic number H(1000) is 7.48547.
  // VALUE: 7.485
  // FAST: :[[@LINE+4]]:3: parallel: {{.*}}reassociated
  // ONE: :[[@LINE+3]]:3: parallel: {{.*}}reassociated
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'sum'{{.*}} [float-reduction]
  for (int i = 0; i < N; i++) sum += 1.0f / (i + 1);
  // ONE: :[[@LINE+3]]:3: sequential: {{.*}} [float-reduction]
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'bins'{{.*}} [float-reduction]
  for (int i = 0; i < N; i++) bins[v[i]] += 1.0f / (i + 1);
  // FAST: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < N; i++) smoothed = smoothed * 0.5f + v[i];
  printf("%.3f %a %a\n", sum, sum, smoothed);
  show(bins, sizeof bins);
}

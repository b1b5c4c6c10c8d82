// Even work is cut into blocks, sloped work is dealt in turn, and unknown work is taken on demand.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int v[N], out[N];

int main(void) {
  const int n = hidden(N);
  int last = 0, best = -1, where = -1;
  scramble(v, N, 500);
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}block schedule
  for (int i = 0; i < n; i++) out[i] = v[i] * i;
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}cyclic schedule
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) out[i] += v[j];
    if (v[i] < 5) last = i;
  }
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}dynamic schedule
  for (int i = 0; i < n; i++) {
    int steps = 0;
    for (long x = v[i] + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    if (steps > best) {
      best = steps;
      where = i;
    }
  }
  printf("%d %d %d\n", last, best, where);
  show(out, sizeof out);
}

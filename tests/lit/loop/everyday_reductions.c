// Reductions as they are commonly written.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"
#include <math.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static int v[N], tag[N];

int main(void) {
  int best = -1, which = -1, ok = 1;
  double peak = 0, error = 0;
  scramble(v, N, 500);
  scramble(tag, N, 500);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++)
    if (v[i] > best) {
      best = v[i];
      which = tag[i];
    }
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) ok = ok && v[i] < 499;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) peak = MAX(peak, v[i] * 0.5);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    const double distance = fabs(v[i] - 3.5);
    error = fmax(error, distance);
  }
  printf("%d %d %d %a %a\n", best, which, ok, peak, error);
}

// `m > e ? m : e` forgets all that came before a NaN, and keeps the last of two equal zeros.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"
#include <math.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))

static double v[N];

static double lesser(double a, double b) { return a <= b ? a : b; }

static void extremes(double first, int from) {
  double most = first, least = first;
  // RAN: :[[@LINE+1]] loop parallel=7 sequential=0
  for (int i = 0; i < N; i++)
    if (i >= from) {
      most = MAX(most, v[i]);
      least = lesser(least, v[i]);
    }
  printf("%a %a\n", most, least);
}

int main(void) {
  for (int i = 0; i < N; i++) v[i] = i % 2 ? N - i : i - N;
  extremes(5000, 0);
  extremes(NAN, 0);
  extremes(NAN, hidden(N));
  v[hidden(300)] = NAN;
  extremes(5000, 0);
  v[hidden(N - 1)] = NAN;
  extremes(0, 0);
  for (int i = 0; i < N; i++) v[i] = i < N / 2 ? 0.0 : -0.0;
  extremes(0, 0);
  extremes(-INFINITY, hidden(N - 3));
}

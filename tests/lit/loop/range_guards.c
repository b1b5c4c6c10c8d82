// Pointers that may overlap are compared on entry, and the test loads nothing that the loop would not.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int a[2 * N + 2], b[N + 2];

// Apart, adjacent and identical are safe. One element ahead is not.
static void map(int* to, const int* from, int n) {
  // RAN-DAG: :[[@LINE+2]] loop parallel=3 sequential=1
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < n; i++) to[i] = from[i] + i;
}

// A stencil is not safe in place.
static void smooth(int* to, const int* from, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 1; i <= n; i++) to[i] = (from[i - 1] + from[i + 1]) / 2;
}

struct filter {
  int taps;
  const int* weights;
};

static void apply(const struct filter* filter, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    b[i] = i;
    for (int k = 0; k < filter->taps; k++) b[i] += filter->weights[k];
  }
}

static void optional(int* to, const int* bias, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=2 sequential=0
  for (int i = 0; i < n; i++) to[i] += bias ? *bias : 1;
}

static void scatter(int* to, const int* from, const int* at, int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [may-alias]
  for (int i = 0; i < n; i++) to[i] = from[at[i]] + 1;
}

int main(int argc, char** argv) {
  const int n = hidden(N);
  scramble(a, 2 * N + 2, 100);
  map(b, a, n);
  map(a + n, a, n);
  map(a, a, n);
  map(a + 1, a, n);
  smooth(b, a, n);
  smooth(a, a, n);
  const struct filter filter = {hidden(4), a};
  apply(&filter, n);
  optional(b, a, n);
  optional(a, NULL, n);
  static int at[N];
  scramble(at, N, N);
  scatter(a + argc, argc > 9 ? (const int*)argv : a, at, n);
  show(a, sizeof a);
  show(b, sizeof b);
}

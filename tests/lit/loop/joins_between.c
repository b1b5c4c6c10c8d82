// The calling thread runs ahead of joined loops, but not past code that needs them, and some code parts them.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN --implicit-check-not=' join '
// RUN: %same --mode races %s -- --heddle-force=loop
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static double a[N], b[N];
static int sizes[N];
static double gain = 1;
static int counter;

static double amplified(double x) { return x * gain; }
static double counted(double x) { return x + counter; }

static void borders(int n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
    b[0] = b[n - 2];
    // WHY: a barrier after line [[@LINE-2]], for the code at line [[@LINE-1]]
    for (int i = 0; i < n; i++) a[i] = b[i] + 1;
  }
}

static void results(int n) {
  int steps = 0, where = -1;
  // RAN: :[[@LINE+1]] join parallel=1
  for (;; steps++) {
    double most = 0;
    for (int i = 0; i < n; i++)
      if (a[i] > most) {
        most = a[i];
        where = i;
      }
    if (most < 2) break;
    // WHY: a barrier after line [[@LINE-6]], for its results
    for (int i = 0; i < n; i++) a[i] *= 0.75;
  }
  printf("%d %d\n", steps, where);
}

static void globals(int n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    // WHY: a barrier after line [[@LINE+1]], for the code at line [[@LINE+2]]
    for (int i = 0; i < n; i++) a[i] = amplified(a[i]);
    gain += 0.001;
  }
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) a[i] = counted(a[i]) / 2;
    // WHY: a barrier after line [[@LINE-1]], for the code at line [[@LINE+1]]
    for (counter = 0; counter < n - t; counter++) b[counter] += 1;
  }
}

static void loaded(int n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) sizes[i] = n - (i + t) % 7;
    // WHY: a barrier after line [[@LINE-1]], for the code at line [[@LINE+1]]
    for (int i = 0; i < sizes[N - 1]; i++) a[i] += 1;
  }
  // RAN: :[[@LINE+2]] join parallel=1
  // WHY: a barrier after line [[@LINE+2]], for the code at line [[@LINE+1]]
  while (b[N - 1] < 500)
    for (int i = 0; i < n; i++) b[i] += 7;
  struct {
    double unused, last;
  } state = {0, 0};
  double* last = &state.last;
  double copied = 0;
  double* place = &copied;
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      if (i == n - 1) place[i - (n - 1)] = last[i - (n - 1)] = a[i] / 4;
    // WHY: a barrier after line [[@LINE-2]], for the code at line [[@LINE+1]]
    for (int i = 0; i < n; i++) a[i] = a[i] / 2 + copied;
  }
  printf("%g\n", state.last);
}

// In every other step the second loop's guard fails, and it runs as written.
static void guarded(int n, int steps, double* to, double* other) {
  // RAN: :[[@LINE+1]] join parallel=1
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) a[i] = a[i] / 2 + i;
    // RAN: :[[@LINE+1]] loop parallel=10 sequential=10 guard_failed=10
    for (int i = 0; i < n - 1; i++) to[i] += a[i] / 2;
    double* old = to;
    to = other;
    other = old;
  }
}

static void parted(int n, int steps) {
  for (int t = 0; t < steps; t++) {
    // RAN: :[[@LINE+1]] join parallel=20
    for (int i = 0; i < n; i++) b[i] = a[i] / 2;
    for (int i = 1; i < n; i++) a[i] = b[i - 1] + 1;
    printf("%g\n", a[n - 1]);
  }
  for (int t = 0; t < steps; t++) {
    double scale[1] = {t};
    for (int i = 0; i < n; i++) a[i] += scale[0];
  }
  for (int i = 0; i < n; i++) a[i] += 1;
  const int later = n / 2;
  for (int i = 0; i < n; i++) b[i] += a[i];
  printf("%d\n", later);
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) a[i] += b[i];
    if (t == steps / 2) return;
  }
}

int main(void) {
  const int n = hidden(N), steps = hidden(20);
  scramble(sizes, N, N);
  for (int i = 0; i < N; i++) a[i] = sizes[i];
  for (int test = 0; test < 6; test++) {
    if (test == 0) borders(n, steps);
    if (test == 1) results(n);
    if (test == 2) globals(n, steps);
    if (test == 3) loaded(n, steps);
    if (test == 4) guarded(n, steps, b, a + 1);
    if (test == 5) parted(n, steps);
    show(a, sizeof a);
    show(b, sizeof b);
  }
}

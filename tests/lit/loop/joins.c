// Neighbouring loops and their time loop share a team, whose threads wait only as far as dependences reach.
// RUN: %same %s -- --heddle-force=loop
// RUN: %same --mode races %s -- --heddle-force=loop
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
// The plan names only the loops, and gives the same joins. Four threads tell neighbours from a barrier.
// RUN: rm -rf %t && %heddle parallelize --force=loop %s -o %t/first
// RUN: %heddle parallelize --plan %t/first/plan.parspec %s -o %t/again && diff -r -x Makefile %t/first %t/again
// RUN: %heddle cc -O2 -ffp-contract=off --heddle-force=loop %s -lm -o %t/program
// RUN: env HEDDLE_STATS=1 HEDDLE_THREADS=4 %t/program 2>&1 >%t/four | FileCheck %s --check-prefix=RAN
// RUN: env HEDDLE_THREADS=1 %t/program | diff - %t/four
#include "Inputs/common.h"

enum { STEPS = 100, SIDE = 40 };

static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
static int picks[N];

static double flux(double left, double right) { return left > right ? 0.5 * left : 0.25 * (left + right); }

static void own_iterations(int n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1 sequential=0 guard_failed=0 no_wait=199 neighbours=0 barriers=0
  for (int t = 0; t < steps; t++) {
    // WHY: :[[@LINE+3]]:5: parallel: loop
    // WHY: one team for the loops at lines [[@LINE+2]], [[@LINE+5]] and the time loop at line [[@LINE-2]]
    // WHY-NEXT: no thread waits before it
    for (int i = 0; i < n; i++) b[i] = a[i] * 0.5 + t;
    // WHY: :[[@LINE+2]]:5: parallel: loop
    // WHY: no thread waits before it
    for (int i = 1; i < n - 2; i++) a[i] = b[i] * 0.75;
  }
}

static void calls_and_conditions(int n, int steps, double* u, double* f) {
  double time = 0;
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=199 barriers=0
  for (int t = 0; t < steps; t++) {
    // WHY: threads wait for their neighbours in line [[@LINE+4]], for
    for (int i = 0; i < n - 1; i++) f[i] = flux(u[i], u[i + 1]);
    const double rate = 0.01 * time;
    // WHY: threads wait for their neighbours in line [[@LINE-2]], for
    for (int i = 1; i < n - 1; i++)
      if (u[i] > 3) u[i] -= rate * (f[i] - f[i - 1]);
    time += 0.125;
  }
}

static void swapped_grids(int n, int steps, double* now, double* next) {
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=99 barriers=0
  while (steps-- > 0) {
    // WHY: threads wait for their neighbours in line [[@LINE+1]], for
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i * n + j] = (now[(i - 1) * n + j] + now[i * n + j + 1] + now[(i + 1) * n + j]) / 3;
    double* old = now;
    now = next;
    next = old;
  }
}

static void sizes_and_directions(size_t n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=199 barriers=0
  for (int t = 0; t < steps; t++) {
    for (size_t i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
    for (size_t i = 1; i < n - 1; i++) a[i] = b[i] + 1;
  }
  show(a, sizeof a);
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=0 barriers=199
  for (int t = 0; t < steps; t++) {
    // WHY: a barrier after line [[@LINE+2]], for
    for (int i = 0; i < (int)n; i++) b[i] = a[i] + 1;
    for (int i = (int)n - 1; i >= 0; i--) a[i] = b[i] / 2;
  }
}

static void far_and_unknown(int n, int steps) {
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=0 barriers=199
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) b[i] = a[picks[i]] + a[i];
    // WHY: a barrier after line [[@LINE-1]], for 'a'
    for (int i = 0; i < n; i++) a[i] = b[i] / 2;
  }
  // RAN: :[[@LINE+1]] join parallel=1 {{.*}} no_wait=0 neighbours=0 barriers=199
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < SIDE; i++)
      for (int j = 1; j < SIDE; j++) a[i * SIDE + j] = (a[i * SIDE + j] + a[i * SIDE + j - 1]) / 2;
    // WHY: a barrier after line [[@LINE-2]], for 'a'
    for (int j = 0; j < SIDE; j++)
      for (int i = 1; i < SIDE; i++) a[i * SIDE + j] = (a[i * SIDE + j] + a[(i - 1) * SIDE + j]) / 2 + i;
  }
}

// Only the addresses tell how far `from` is from `to`.
static void run_of_loops(int n, double* to, const double* from) {
  // RAN: :[[@LINE+2]] join parallel=3 {{.*}} no_wait=4 neighbours=1 barriers=1
  // WHY: one team for the loops at lines [[@LINE+1]], [[@LINE+2]], [[@LINE+4]]{{$}}
  for (int i = 0; i < n; i++) to[i] += i;
  for (int i = 0; i < n; i++) c[i] += from[i];
  const int twice = 2 * n;
  for (int i = 0; i < n; i++) c[i] *= 1.0 / twice;
}

// No two sweeps have the same shape, and the last have fewer trips than there are threads.
static void shrinking(int n) {
  // RAN: :[[@LINE+1]] join parallel=1
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++) b[i] = a[i] - a[i - 1] / 4;
    for (int i = k + 1; i < n; i++) a[i] = b[i] + b[k] / 8;
  }
}

int main(void) {
  const int n = hidden(N), steps = hidden(STEPS);
  scramble(picks, N, N);
  for (int i = 0; i < N; i++) a[i] = picks[i];
  for (int test = 0; test < 7; test++) {
    if (test == 0) own_iterations(n, steps);
    if (test == 1) calls_and_conditions(n, steps, a, b);
    if (test == 2) swapped_grids(hidden(SIDE), steps, a, b);
    if (test == 3) sizes_and_directions(n, steps);
    if (test == 4) far_and_unknown(n, steps);
    if (test == 5) run_of_loops(n, a, a), run_of_loops(n, a, a + 3), run_of_loops(n, a, a + 550);
    if (test == 6) shrinking(hidden(STEPS));
    show(a, sizeof a);
    show(b, sizeof b);
    show(c, sizeof c);
  }
}

// Seeded random index arrays with duplicates and cycles, which change and move between calls.
// RUN: cc -O1 -ffp-contract=off %s -o %t.seq && %t.seq > %t.expected
// RUN: %heddle cc --heddle-force=irregular -O1 -ffp-contract=off %s -o %t
// RUN: env HEDDLE_THREADS=3 HEDDLE_STATS=1 %t 2> %t.stats | diff - %t.expected
// RUN: FileCheck %s --implicit-check-not=parallel= < %t.stats
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };
static unsigned seed = 1;
static int draw(int bound) { return (int)((seed = seed * 1664525u + 1013904223u) >> 8) % bound; }

static void copies(double* a, const int* u, const int* v, int n) {
  // CHECK: .c:[[@LINE+1]] irregular parallel=40 {{.*}} inspections=20
  for (int i = 0; i < n; i++) a[u[i]] = 0.5 * a[v[u[i]]] + i;
}

static void relaxes(double* a, const int* start, const int* v, int n) {
  // CHECK: .c:[[@LINE+1]] irregular parallel=40
  for (int i = n - 1; i >= 0; i--) {
    double sum = 1;
    for (int k = start[i]; k < start[i + 1]; k++) {
      const int j = v[k];
      if (j == i) continue;
      if (a[j] > 40) continue;
      sum += a[j];
    }
    a[i] = sum / 3;
  }
}

static void skips(double* a, const int* u, const int* absent, int n) {
  // CHECK: .c:[[@LINE+1]] irregular parallel=40
  for (int i = 0; i < n; i++) a[u[i]] = absent && absent[i] ? a[absent[i]] : a[i] + 1;
}

// The body is a loop, whose header alone names `start`.
static void sweeps(double* a, const int* start, const int* v, int n) {
  // CHECK: .c:[[@LINE+1]] irregular parallel=40
  for (int i = 0; i < n; i++)
    for (int k = start[i], left = 2; left > 0 && k < n; k++, left--) a[v[k]] = a[i] / 2 + 1;
}

static void nearMisses(double* a, int* u, const int* v, int n) {
  for (int i = 0; i < n; i++) u[v[i]] = u[u[i]];
  for (int i = 0; i < n; i++)
    if (a[i] < 0) a[v[i * 1000000]] = a[i];
  for (int i = 0; i < n; i++) a[(int)a[i] % N] = a[v[i]];
}

int main(void) {
  static double a[N];
  static int start[N + 1], v[3 * N];
  int* u = NULL;
  for (int round = 0; round < 20; round++) {
    const int n = N - round / 4;
    if (round % 2) {
      u[n - 1] = (u[n - 1] + 1) % N;
    } else {
      free(u);
      u = malloc(N * sizeof *u);
      for (int i = 0; i < N; i++) u[i] = round % 4 ? draw(1 + 15 * round) : (7 * i + round) % N;
      for (int i = 0; i < N; i++) start[i + 1] = start[i] + draw(4);
      for (int i = 0; i < 3 * N; i++) v[i] = draw(N);
    }
    for (int again = 0; again < 2; again++) {
      copies(a, u, v, n);
      relaxes(a, start, v, n);
      skips(a, u, NULL, n);
      sweeps(a, start, v, n);
      for (int i = 0; i < N; i++) printf("%a\n", a[i]);
    }
  }
  nearMisses(a, u, v, N);
  for (int i = 0; i < N; i++) printf("%a %d\n", a[i], u[i]);
  free(u);
  return 0;
}

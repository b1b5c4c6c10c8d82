// Code whose model is not the obvious one gives the same results, with apart and with overlapping arguments.
// RUN: %same --least-parallel 1 %s -- --heddle-force=affine
// RUN: %heddle cc --heddle-force=affine -O1 %s -o %t && HEDDLE_STATS=1 %t 2>&1 | FileCheck %s
#include <stdio.h>
#include <string.h>

enum { N = 40 };
static double pool[3][N * N];
static struct grid {
  int n;
  double a[N][N], b[N][N];
} grid;
static int row, column;

static void sized(size_t n, double* a, const double* b) {
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (size_t i = 1; i < n - 1; i++)
    for (size_t j = n; j-- > i;) a[i * n + j] = b[(i - 1) * n + j] + a[i * n + j - 1] / 2;
}

static double* walked(int n, double* a, const double* b) {
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (row = 0; row < n; row++) {
    const double* from = b + row * n;
    for (column = 0; column < n; column += 1) {
      if (from[column] < 3) continue;
      a[row * n + column] += from[column];
    }
  }
  return a + row + column;
}

static double summed(int n, double* a, double* b) {
  int i, k;
  double s = -1;
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (i = 0; i < n; i++) {
    for (s = 0, k = 0; k < i; k++) s += a[i * n + k];
    b[i] = s;
  }
  return s + i;
}

static void reversed(int n, double* a, double* scratch) {
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (int i = 0; i < n; i++) {
    double own[n];
    for (int j = 0; j < n; j++) own[j] = a[i * n + j] + j;
    for (int j = 0; j < n; j++) scratch[j] = own[n - 1 - j] / 2;
    for (int j = 0; j < n; j++) a[i * n + j] = scratch[n - 1 - j] + own[j];
  }
}

static double* rotated(int n, double* old, double* now, double* next) {
  double* spare;
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (int t = 0; t < n / 2; t++) {
    for (int i = 1; i < n - 1; i++) next[i] = (now[i - 1] + now[i + 1]) / 2 - old[i];
    spare = old;
    old = now;
    now = next;
    next = spare;
  }
  return now;
}

static void members(struct grid* g) {
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (int i = 1; i < g->n; i++)
    for (int j = 0; j < g->n; j++) g->a[i][j] = g->a[i - 1][j] + g->b[j][i] + i;
}

static void tabled(int n, double** h) {
  // CHECK-DAG: extraction.c:[[@LINE+1]] affine
  for (int j = 0; j < n; j++) h[0][j] = j;
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) h[i][j] += h[i - 1][j] / 4 + h[i][j - 1] / 4;
}

static void show(double value) {
  unsigned char bytes[sizeof pool + sizeof grid.a];
  memcpy(bytes, pool, sizeof pool);
  memcpy(bytes + sizeof pool, grid.a, sizeof grid.a);
  unsigned hash = 0;
  for (size_t i = 0; i < sizeof bytes; i++) hash = hash * 31 + bytes[i];
  printf("%a %x\n", value, hash);
}

static void run(int n, double* a, double* b, double* c, int rowStep) {
  double* rows[N];
  for (int i = 0; i < N; i++) rows[i] = a + i * rowStep;
  sized(n, a, b);
  show(*walked(n, a, b));
  show(summed(n, a, b));
  reversed(n, a, b);
  show(rotated(n, a, b, c)[1]);
  grid.n = n;
  members(&grid);
  tabled(n, rows);
  show(0);
}

int main(void) {
  for (int i = 0; i < 3 * N * N; i++) pool[i / (N * N)][i % (N * N)] = i % 11;
  for (int n = 1; n < N; n += n / 2 + 1) {
    run(n, pool[0], pool[1], pool[2], N);
    run(n, pool[0], pool[0] + 1, pool[0], 1);
  }
}

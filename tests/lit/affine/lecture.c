// The classic examples of affine partitioning, each beside a near miss.
// RUN: %heddle explain --force=affine %s | grep -e parallel: -e " = " | grep -v " | " | FileCheck %s
// RUN: %same %s -- --heddle-force=affine | grep -c "affine parallel=1" | grep -x 7
#include <math.h>
#include "Inputs/show.h"

enum { N = 101, CHANNELS = 5, SIDE = 23, HALF = 10, CLASSES = 3 };

static double a[N][N], x[N], y[N], z[N], w[N];
static int where[N];

static void reset(void) {
  unsigned seed = 1;
  for (int i = 0; i < N * N; i++) {
    seed = seed * 1664525u + 1013904223u;
    a[i / N][i % N] = (seed >> 20) / 4096.0 + (i / N == i % N ? N : 0);
    x[i % N] = y[i % N] = z[i / N] = w[i / N] = a[i / N][i % N];
    where[i % N] = (int)(seed >> 24) % N;
  }
}

static void sor(int m, int n, double c) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 2: i, j
  // CHECK-NEXT: wavefront
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) a[i][j] = c * (a[i - 1][j] + a[i][j - 1]);
}

// Each row starts from the end of the one above.
static void snake(int m, int n, double c) {
  // CHECK: :[[@LINE+2]]:3: parallel: affine
  // CHECK-NEXT: on one thread
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) a[i][j] = c * (a[i - 1][n + 1 - j] + a[i][j - 1]);
}

static void stencil(int m, int n) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 2: i, i + j
  // CHECK-NEXT: wavefront
  for (int i = 0; i <= m; i++)
    for (int j = 0; j <= n; j++) x[j + 1] = (x[j] + x[j + 1] + x[j + 2]) / 3;
}

static void oneBarrier(int n) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK-NEXT: 2 parts, with barriers between them
  // CHECK-NEXT: threads share i without communication
  for (int i = 1; i <= n; i++) {
    x[i] = y[i] + z[i];
    w[where[i]] = x[i];
  }
}

// The scatter feeds the sum, so they are one component.
static void noBarrier(int n) {
  // CHECK: :[[@LINE+2]]:3: parallel: affine
  // CHECK-NEXT: on one thread
  for (int i = 1; i <= n; i++) {
    x[i] = y[i] + w[i];
    w[where[i]] = x[i];
  }
}

static void cholesky(int n) {
  // CHECK: :[[@LINE+4]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 3
  // CHECK-NEXT: wavefront
  // CHECK-NEXT: results in registers along k, with a packed copy of 'a'
  for (int i = 1; i <= n; i++) {
    for (int j = 1; j <= i - 1; j++) {
      for (int k = 1; k <= j - 1; k++) a[i][j] = a[i][j] - a[i][k] * a[j][k];
      a[i][j] = a[i][j] / a[j][j];
    }
    for (int m = 1; m <= i - 1; m++) a[i][i] = a[i][i] - a[i][m] * a[i][m];
    a[i][i] = sqrt(a[i][i]);
  }
}

static double first[CHANNELS][SIDE][SIDE], second[CHANNELS][HALF + 1][HALF + 1];
static double dense[CHANNELS][CLASSES], raised[CHANNELS][CLASSES], total[CHANNELS], chance[CHANNELS][CLASSES];

static void network(void) {
  // CHECK: :[[@LINE+4]]:3: parallel: affine
  // CHECK-NEXT: threads share i without communication
  // CHECK-NEXT: producers and consumers fused along
  // CHECK: first (a window of
  for (int i = 0; i < CHANNELS; i++)
    for (int r = 2; r < SIDE; r++)
      for (int c = 2; c < SIDE; c++)
        first[i][r][c] = a[i + r - 2][c - 2] * x[0] - a[i + r - 1][c - 1] * x[1] + a[i + r][c] * x[2];
  for (int i = 0; i < CHANNELS; i++)
    for (int r = 2; r < SIDE; r++)
      for (int c = 2; c < SIDE; c++) first[i][r][c] = first[i][r][c] > 0 ? first[i][r][c] : 0;
  for (int i = 0; i < CHANNELS; i++)
    for (int r = 2; r <= HALF; r++)
      for (int c = 2; c <= HALF; c++)
        second[i][r][c] = first[i][2 * r - 2][2 * c - 2] * y[0] + first[i][2 * r - 1][2 * c - 1] * y[1] +
                          first[i][2 * r][2 * c] * y[2];
  for (int i = 0; i < CHANNELS; i++)
    for (int j = 0; j < CLASSES; j++)
      for (int r = 2; r <= HALF; r++)
        for (int c = 2; c <= HALF; c++) dense[i][j] += second[i][r][c] * a[40 + j + r][c] / 4096;
  for (int i = 0; i < CHANNELS; i++) {
    for (int j = 0; j < CLASSES; j++) {
      raised[i][j] = exp(dense[i][j]);
      total[i] += raised[i][j];
    }
    for (int j = 0; j < CLASSES; j++) chance[i][j] = raised[i][j] / total[i];
  }
}

static double lattice[40][30];

static void coupledFromOne(void) {
  // CHECK: :[[@LINE+2]]:3: parallel: affine
  // CHECK-NEXT: tiles of 4 along i, the minimum dependence distance; integer dependence hull {{.*}}; speedup at most 33
  for (int i = 1; i <= 10; i++)
    for (int j = 1; j <= 10; j++) lattice[2 * j + 3][i + 1] = lattice[2 * i + j + 1][i + j + 3] + i * j;
}

static void coupledFromZero(void) {
  // CHECK: :[[@LINE+2]]:3: parallel: affine
  // CHECK-NEXT: tiles of 2 along i, the minimum dependence distance
  for (int i = 0; i <= 10; i++)
    for (int j = 0; j <= 10; j++) lattice[2 * j + 3][i + 1] = lattice[2 * i + j + 1][i + j + 3] + j;
}

int main(int argc, char** argv) {
  (void)argv;
  const int n = N - 3 - argc;
  reset(), sor(n, n - 4, 0.5), show("sor", a, sizeof a);
  reset(), snake(n, n - 4, 0.5), show("snake", a, sizeof a);
  reset(), stencil(n / 2, n), show("stencil", x, sizeof x);
  reset(), oneBarrier(n), show("one barrier", w, sizeof w);
  reset(), noBarrier(n), show("no barrier", w, sizeof w);
  reset(), cholesky(n), show("cholesky", a, sizeof a);
  reset(), network(), show("network", chance, sizeof chance);
  coupledFromOne(), coupledFromZero(), show("lattice", lattice, sizeof lattice);
  return 0;
}

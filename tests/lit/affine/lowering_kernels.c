// Boxes of registers and their panels, at sizes that no tile divides.
// RUN: %same %s -- --heddle-force=affine -march=native | FileCheck %s --check-prefix=RAN
// RUN: rm -rf %t && %heddle parallelize --force=affine %s -o %t
// RUN: FileCheck %s --check-prefix=CODE < %t/lowering_kernels.c
#include <stdio.h>

#define LARGER(a, b) ((a) >= (b) ? (a) : (b))

enum { N = 47 };
static double a[N][N], b[N][N], c[N][N];
static int p[N][N], q[N][N], best[N][N];
static double flat[N * N], sums[N * N];

// CODE: {{^ *}}heddle_box[heddle_r][heddle_c] += scale * a[i][k] * heddle_b_panel[
static void scaled(int n, int m, int l, double scale) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < l; k++) c[i][j] += scale * a[i][k] * b[k][j];
}

// The copy is transposed, and both of its reads use one panel.
static void triangle(int n) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[j][k] - b[j][k] * b[i][k];
}

// Each box needs other depths than the one before, and the result is a scalar.
static void banded(int n) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.5;
      for (int k = n - 1 - i; k < n; k++) sum += a[i][k] * b[k][j];
      c[i][j] += sum;
    }
}

static void longest(int n) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) best[i][j] = LARGER(best[i][j], p[i][k] + q[k][j]);
}

// With wide vectors, a long row is done in two stretches.
static void rows(int n, const double* from, double* to) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 2; i < 8; i++)
    for (int j = 1; j < n - 1; j++)
      to[i * n + j] += from[i * n + j - 1] + from[i * n + j + 1] + from[(i - 1) * n + j] +
                       from[(i + 1) * n + j] + from[(i - 2) * n + j] + from[(i + 2) * n + j];
}

static void show(void) {
  for (int i = 0; i < N * N; i++) printf("%a %d %a\n", c[i / N][i % N], best[i / N][i % N], sums[i]);
}

int main(void) {
  unsigned seed = 1;
  for (int i = 0; i < N * N; i++) {
    seed = seed * 1103515245 + 12345;
    flat[i] = a[i / N][i % N] = (seed >> 8) % 1000 / 7.0;
    b[i / N][i % N] = (seed >> 12) % 1000 / 3.0;
    p[i / N][i % N] = (int)(seed >> 16) % 999;
    q[i / N][i % N] = (int)(seed >> 10) % 777;
  }
  for (int n = -1; n <= N; n += 12) {
    scaled(n, N - n / 2 - 1, n / 2 + 9, 0.3);
    triangle(n);
    banded(n);
    longest(n);
    rows(3 * n + 4, flat, sums);
    show();
  }
}

// What the default plan does for speed, each beside a near miss.
// RUN: %heddle explain %s | grep -e parallel: -e " = " | grep -v " | " | FileCheck %s
// RUN: %same %s | grep -c "affine .* tiled=1" | grep -x 6
#include "Inputs/show.h"

enum { N = 301, LONG = 400001 };

static double a[N][N], b[N][N], x[N], y[N], line[2 * LONG];
static int table[N][N];

static void reset(void) {
  unsigned seed = 1;
  for (int i = 0; i < N * N; i++) {
    seed = seed * 1664525u + 1013904223u;
    table[i / N][i % N] = (int)(seed >> 24);
    x[i % N] = y[i / N] = b[i % N][i / N] = a[i / N][i % N] = (seed >> 20) / 4096.0;
  }
}

static void shortestPaths(int n) {
  // CHECK: :[[@LINE+5]]:3: parallel: affine
  // CHECK-NEXT: k in order
  // CHECK-NEXT: i is split around the value that the others use
  // CHECK-NEXT: threads share i
  // CHECK-NEXT: j is split around
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (table[i][k] + table[k][j] < table[i][j]) table[i][j] = table[i][k] + table[k][j];
}

// Each row also needs the one above it, so no single row is to blame.
static void chainedPaths(int n) {
  // CHECK-NOT: :[[@LINE+1]]:3: parallel
  for (int k = 0; k < n; k += 50)
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++) table[i][j] = (table[k][j] + table[i - 1][n - 1 - j] + table[i][k]) / 3;
}

static void rowSums(int n) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK-NEXT: threads share i without communication, in tiles of 8
  // CHECK-NEXT: has i innermost
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];
}

// It is in the best order already.
static void scale(int n) {
  // CHECK: :[[@LINE+1]]:3: parallel: loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i][j] *= x[j];
}

static void relax(int steps, int n) {
  // CHECK: :[[@LINE+4]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 3: t, t + i, 2*t + i + j
  // CHECK-NEXT: wavefront
  // CHECK-NEXT: 8 rows at once
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j - 1] + a[i + 1][j + 1]) / 5;
}

static void bestSplits(int n) {
  // CHECK: :[[@LINE+4]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 2: -i, j
  // CHECK-NEXT: wavefront
  // CHECK-NEXT: results in registers along k
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++)
        table[i][j] = table[i][j] > table[i][k] + table[k + 1][j] ? table[i][j] : table[i][k] + table[k + 1][j];
}

// A floating-point sum must keep its order, in which the depths inside a tile come first.
static void sumOfSplits(int n) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK-NEXT: fully permutable band of depth 2: -i, j
  // CHECK-NOT: registers
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++) b[i][j] += b[i][k] * b[k + 1][j] / 1024;
}

static void growingDistance(int n) {
  // CHECK: :[[@LINE+3]]:3: parallel: affine
  // CHECK: tiles of 256 along i, the minimum dependence distance
  // CHECK: tiles of 4096 along i, the minimum dependence distance
  for (int i = 1; i < n; i++)
    for (int j = 0; j < 200; j++) line[2 * i] += line[i] * x[j] / 256 + y[j];
}

int main(int argc, char** argv) {
  (void)argv;
  const int n = N - argc;
  reset(), shortestPaths(n), show("paths", table, sizeof table);
  reset(), chainedPaths(n), show("chained", table, sizeof table);
  reset(), rowSums(n), show("sums", y, sizeof y);
  reset(), scale(n), show("scaled", a, sizeof a);
  reset(), relax(n / 8, n), show("relaxed", a, sizeof a);
  reset(), bestSplits(n), show("best", table, sizeof table);
  reset(), sumOfSplits(n), show("splits", b, sizeof b);
  reset(), growingDistance(n * 50), show("line", line, sizeof line);
  return 0;
}

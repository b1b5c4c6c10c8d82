// Each way to share iterations, with its results, and the near misses that stay on rank 0.
// RUN: %same %s --counts 1,2,3,5 -- --heddle-emit=mpi --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain %s --emit=mpi --force=loop | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

enum { N = 600, M = 40 };
static double lower[N][N], x[N], grid[M][M], other[M][M];
static float narrow[N];
static int at[N];

static void triangle(void) {
  // CHECK: shapes.c:[[#@LINE+2]]:3: parallel: loop in 'triangle', cyclic schedule
  // RAN-DAG: shapes.c:[[#@LINE+1]] loop parallel=3
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++) lower[i][j] = lower[i][j] / 3 + x[j] * x[i];
}

// It would take blocks alone, but follows the triangle, whose rows it reads.
static void follower(void) {
  double most = -1, sum = 0.1;
  int where = -1, count = 0;
  // CHECK: shapes.c:[[#@LINE+3]]:3: parallel: loop in 'follower', cyclic schedule
  // CHECK: rank 0 adds up sum in the loop's order
  // RAN-DAG: shapes.c:[[#@LINE+1]] loop parallel=3
  for (int i = 0; i < N; i++) {
    if (lower[i][0] > most) { most = lower[i][0]; where = i; }
    count += lower[i][1] > 1;
    sum -= lower[i][0] * 1e-3;
  }
  printf("%a %d %d %a\n", most, where, count, sum);
}

static void stencil(void) {
  // CHECK: shapes.c:[[#@LINE+1]]:3: parallel: loop in 'stencil', block schedule
  for (int i = 1; i < M - 1; i++)
    for (int j = 0; j < M; j++) other[i][j] = grid[i - 1][j] - grid[i + 1][j];
}

static void wavefront(void) {
  // CHECK: each one execution ahead of the next
  // RAN-DAG: shapes.c:[[#@LINE+1]] wavefront parallel=3
  for (int i = 1; i < M - 1; i++)
    for (int j = 1; j < M - 1; j++) grid[i][j] = (grid[i - 1][j] + grid[i][j - 1] + grid[i + 1][j + 1]) / 3 + other[i][j];
}

static void gather(void) {
  float total = 0;
  // CHECK: every rank gets all of x
  // RAN-DAG: shapes.c:[[#@LINE+1]] loop parallel=3
  for (int i = 0; i < N; i++) {
    narrow[i] = (float)x[at[i]];
    total += narrow[i] / 3.0;
    total += at[i];
  }
  unsigned hash = 1;
  // RAN-DAG: shapes.c:[[#@LINE+1]] relay parallel=3
  for (int i = N - 1; i >= 0; i--) hash = hash * 31 + (unsigned)narrow[i];
  printf("%a %u\n", total, hash);
}

static void near_misses(double **rows) {
  // The columns' hulls clash.
  // RAN-DAG: shapes.c:[[#@LINE+1]] loop parallel=0 sequential=3
  for (int j = 0; j < M; j++)
    for (int i = 0; i < M; i++) grid[i][j] += i * j;
  // CHECK: shapes.c:[[#@LINE+1]]:3: sequential: it calls 'malloc'
  for (int i = 0; i < M; i++) rows[i] = malloc(8);
}

int main(void) {
  double *rows[M];
  for (int i = 0; i < N; i++) x[i] = (i * 37 % 101) / 7.0, at[i] = i * 7 % N;
  for (int round = 0; round < 3; round++) {
    triangle(), follower(), stencil(), wavefront(), gather(), near_misses(rows);
    printf("%d\n", round);
  }
  fwrite(grid, 1, sizeof grid, stdout);
  fwrite(lower[N - 1], 1, sizeof lower[0], stdout);
  return 0;
}

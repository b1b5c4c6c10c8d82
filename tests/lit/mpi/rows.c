// Tables of rows, in one block or in blocks of their own, and scratch arrays.
// RUN: %same %s --counts 1,2,3,4 -- --heddle-emit=mpi --heddle-force=loop | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

enum { N = 50 };
static double scratch[N];

static void relax(int n, double **to, double **from) {
  // The last call has uneven rows.
  // CHECK-DAG: rows.c:[[#@LINE+1]] loop parallel=8 sequential=1
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) to[i][j] = (from[i - 1][j] + from[i + 1][j + 1] + from[i][j - 1]) / 3;
}

static void multiply(int n, double **c, double **a, double **b, int k0) {
  // CHECK-DAG: rows.c:[[#@LINE+1]] loop parallel=2
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) scratch[j] = a[i][n - 1 - j] + b[k0][j];
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < n; k++) c[i][j] += scratch[k] * b[k][j] / 99;
    }
  }
}

static void print(double **rows) {
  for (int i = 0; i < N; i++) fwrite(rows[i], sizeof **rows, N, stdout);
}

int main(void) {
  double *a[N], **b = malloc(N * sizeof *b), **c = malloc(N * sizeof *c), *block = calloc(N * N, sizeof *block);
  int *between[N];
  for (int i = 0; i < N; i++) {
    a[i] = calloc(N, sizeof **a), b[i] = calloc(N, sizeof **b), c[i] = block + i * N;
    between[i] = calloc(1, sizeof **between);
  }
  for (int j = 0; j < N; j++) a[7][j] = j;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] += (i * 7 + j * 3) % 11 / 3.0;
  for (int round = 0; round < 2; round++) {
    relax(N, b, a), relax(N, a, b);
    a[N - 3][5] += b[N - 4][6];
    for (int j = 0; j < N; j++) between[j][0] += (int)b[N - 2][j];
    multiply(N, c, a, b, N - 5);
    relax(N, a, c), relax(N, b, a);
    printf("%d\n", between[9][0]);
  }
  free(b[0]);
  b[0] = calloc(N, sizeof **b);
  a[N - 2] = realloc(a[N - 2], 2 * N * sizeof **a);
  relax(N, c, a);
  print(a), print(b), print(c);
  for (int i = 0; i < N; i++) free(a[i]), free(b[i]);
  return 0;
}

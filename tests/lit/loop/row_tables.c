// Matrices kept as tables of row pointers run in parallel when no two rows overlap.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

enum { ROWS = 40 };

static int** matrix(int n) {
  int** rows = malloc(n * sizeof *rows);
  if (!rows) exit(1);
  for (int i = 0; i < n; i++) {
    if (!(rows[i] = malloc(n * sizeof **rows))) exit(1);
    scramble(rows[i], n, 10);
  }
  return rows;
}

// The second call has a row twice, and the third shares a row between its matrices.
static void add(int** to, int** from, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=2
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) to[i][j] = to[i][j] * 2 + from[j][i];
}

static void accumulate(int** m, int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'m'{{.*}} [dependence]
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++) m[i][j] += m[i - 1][j];
}

int main(void) {
  const int n = hidden(ROWS);
  int **a = matrix(n), **b = matrix(n), *spare = a[30];
  add(a, b, n);
  a[30] = a[2];
  add(a, b, n);
  a[30] = spare;
  b[35] = a[1];
  add(a, b, n);
  accumulate(a, n);
  for (int i = 0; i < n; i++) show(a[i], n * sizeof(int));
}

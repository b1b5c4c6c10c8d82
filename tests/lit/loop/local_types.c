// Moved code keeps its local types, shadowed names, macros and variable-length arrays.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int out[N], scale = 100;

static void names(int n) {
  typedef unsigned char byte;
  enum { OFFSET = 3 };
  struct pair {
    byte low;
    int high;
  };
  const struct pair base = {1, n};
  const int scale = hidden(7);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    struct pair own = {(byte)(i * scale), base.high};
    out[i] = own.low + own.high + OFFSET + __LINE__ + (int)sizeof __func__;
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [cannot-move]
  for (int i = 0; i < n; i++) {
    out[i] += *(int*)memcpy(__builtin_alloca(sizeof i), &n, sizeof n);
  }
}

// `columns` changes after the types have taken their lengths from it.
static void shapes(int rows, int columns, int m[rows][columns]) {
  int line[columns];
  const int width = columns;
  columns = 1;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < width; j++) line[j] = m[i][j] + i * columns;
    for (int j = 0; j < width; j++) m[i][j] = line[width - 1 - j] + (int)(sizeof line + sizeof m[i]);
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'m'{{.*}} [dependence]
  for (int i = 1; i < rows; i++) m[i][0] += m[i - 1][0];
}

int main(void) {
  const int rows = hidden(50), columns = hidden(9);
  int m[rows][columns];
  for (int i = 0; i < rows; i++) scramble(m[i], columns, scale);
  names(hidden(N));
  shapes(rows, columns, m);
  show(out, sizeof out);
  show(m, sizeof m);
}

// Flattened and strided subscripts, and the tests on entry that keep rows and distances apart.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int a[8 * N];

static void plane(int rows, int columns, int stride) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) a[y * stride + x] = a[y * stride + x] / 2 + y;
}

static void volume(int depth, int height, int width) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int z = 0; z < depth; z++)
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) a[(z * height + y) * width + x] += x - z;
}

static void scale(int* row, int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [inside-parallel]
  for (int x = 0; x < n; x++) row[x] *= 3;
}

static void shift(int n, int distance) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 0; i < n; i++) a[i + distance] = a[i] + 1;
}

int main(void) {
  const int n = hidden(40);
  scramble(a, 8 * N, 100);
  plane(n, n, n + 2);
  plane(n, n, n - 2);
  volume(hidden(9), hidden(10), hidden(11));
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int y = 0; y < n; y++) scale(&a[y * n], n);
  shift(hidden(N), hidden(N));
  shift(hidden(N), hidden(3));
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) a[2 * i] = a[2 * i + 1];
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'a'{{.*}} [dependence]
  for (int i = 0; i < N; i++) a[2 * i + 2] += a[2 * i];
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'a'{{.*}} [dependence]
  for (int y = 1; y < n / 2; y++)
    // RAN-DAG: :[[@LINE+1]] loop parallel=19 sequential=0
    for (int x = 0; x < n; x++) a[y * n + x] += a[(y - 1) * n + x];
  show(a, sizeof a);
}

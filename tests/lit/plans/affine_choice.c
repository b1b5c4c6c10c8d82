// Which statements the default plan makes affine regions of.
// RUN: %same %s | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain %s | FileCheck %s
// RUN: %heddle explain %s --emit openmp | not grep "affine in"
// RUN: %heddle explain %s --force loop | not grep "affine in"
#include <stdio.h>

enum { N = 160 };
static double a[N][N], b[N][N], d[N][N], e[N][N];
static int tiny[8][8];

// The first nest only feeds the second, so they make one region.
static void chained(double scale) {
  double between[N][N];
  // RAN-DAG: :[[@LINE+4]] affine parallel=
  // CHECK: :[[#FIRST:@LINE+3]]:3: parallel: affine in 'chained'
  // CHECK: mapping:
  // CHECK: :[[@LINE+3]]:3: sequential: it is part of the affine region at {{.*}}:[[#FIRST]] [inside-parallel]
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) between[i][j] = a[i][j] * scale;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) d[i][j] += between[i][k] * b[k][j];
}

// A loop that prints ends a run, and is searched for nests.
static void split(void) {
  // CHECK: :[[@LINE+1]]:3: sequential: {{.*}} [ordered-effect]
  for (int round = 0; round < 2; round++) {
    // CHECK: :[[@LINE+1]]:5: parallel: affine in 'split'
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        for (int k = 0; k < N; k++) e[i][j] += d[i][k] * a[k][j];
    // CHECK: :[[@LINE+1]]:5: sequential: {{.*}} [ordered-effect]
    for (int i = 0; i < N; i++) printf("%a\n", e[i][round]);
  }
}

static void small(void) {
  // CHECK: :[[@LINE+2]]:3: sequential:
  // CHECK-NOT: affine in
  for (int i = 1; i < 8; i++)
    for (int j = 1; j < 8; j++) tiny[i][j] = tiny[i - 1][j] + tiny[i][j - 1] + 1;
}

int main(void) {
  for (int at = 0; at < N * N; at++) {
    a[at / N][at % N] = at % 7 * 0.1;
    b[at / N][at % N] = at % 5 * 0.3;
  }
  chained(2);
  split();
  small();
  printf("%d\n", tiny[7][7]);
  return 0;
}

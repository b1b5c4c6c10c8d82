// What the analysis has proved reaches the C compiler, and nothing more.
// RUN: %same %s -- --heddle-force=pipeline -O3 | FileCheck %s --check-prefix=RAN
// RUN: rm -rf %t && %heddle parallelize %s --force pipeline -o %t && grep -v '^//' %t/restrict.c > %t/code
// RUN: grep '^HEDDLE_INLINES_CALLS static .*heddle_apart_' %t/code
// RUN: grep '__restrict left' %t/code && grep '__restrict right' %t/code
// RUN: not grep -E '__restrict (data|table|alias)' %t/code
// RUN: not grep '^HEDDLE_INLINES_CALLS static .*heddle_carried_' %t/code
#include <stdio.h>

enum { N = 64 };

static void mix(int *a, int *b, int seed) {
  for (int k = 0; k < N; k++) a[k] = seed + k;
  for (int k = 0; k < N; k++) b[k] = a[N - 1 - k] * 3;
}

static int churn(int value) {
  for (int k = 0; k < 100; k++) value = (value * 5 + k) % 1009;
  return value;
}

static void apart(int count) {
  int left[N], right[N];
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < count; i++) {
    mix(left, right, i);
    printf("%d\n", left[i % N] + right[i % N]);
  }
}

// A pointer that the token carries is a second way to the array.
static void carried(int count) {
  int data[N] = {0};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < count; i++) {
    int *slot = &data[i % N];
    int value = churn(i);
    printf("%d\n", (data[3] = 1, *slot = value, data[3]));
  }
}

// So is a pointer from before the loop.
static void aliased(int count) {
  int table[N] = {0};
  int *const alias = table;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < count; i++) {
    int value = churn(i);
    printf("%d\n", (table[3] = 1, alias[i % N] = value, table[3]));
  }
}

int main(void) {
  apart(200);
  carried(200);
  aliased(200);
  return 0;
}

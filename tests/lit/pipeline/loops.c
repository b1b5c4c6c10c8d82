// Every form of loop is a stream, and so is a nest with nothing between its two headers.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

struct node {
  struct node* next;
  unsigned value;
};

static void forms(int n) {
  static struct node nodes[N];
  unsigned hash = 0, seed = 1;
  int left = n, done = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=1
  while (left--) {
    seed = seed * 5 + 1;
    hash = hash * 31 + heavy(seed);
  }
  // A stream of one iteration counts as parallel only if its stages have threads of their own.
  // RAN-DAG: :[[@LINE+1]] pipeline {{parallel=1 sequential=1|parallel=2 sequential=0}}
  do {
    hash = hash * 31 + heavy(done);
  } while (++done < n);
  // RAN-DAG: :[[@LINE+1]] pipeline {{parallel=1 sequential=1|parallel=2 sequential=0}}
  for (;;) {
    hash = hash * 31 + heavy(done);
    if (++done >= 2 * n) break;
  }
  for (int i = 0; i < n; i++) nodes[i] = (struct node){i + 1 < n ? &nodes[i + 1] : NULL, i};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (struct node* at = n ? nodes : NULL; at; at = at->next) hash = hash * 31 + heavy(at->value);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) hash = heavy(hash + i);
  printf("forms %u %u %d %d\n", hash, seed, left, done);
}

static void nests(int n) {
  unsigned hash = 0;
  int i = -1, j = -1, widths[40];
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (i = 0; i < n; i++)
    for (j = i; j < n - 5; j++) hash = hash * 31 + heavy(i * 100 + j);
  printf("triangle %u %d %d\n", hash, i, j);
  scramble(widths, 40, 3);
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=2 sequential=0
  for (int row = 0; row < n; row++)
    for (int column = 0; column < widths[row]; column++) {
      if (row % 7 == 0) continue;
      hash = hash * 31 + heavy(row * 100 + column);
    }
  printf("ragged %u\n", hash);
}

static void nest_with_one_name(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++)
    // RAN-DAG: :[[@LINE+1]] pipeline parallel=30 sequential=0
    for (int i = 0; i < 7; i++) hash = hash * 31 + heavy(i);
  printf("one name %u\n", hash);
}

static void nest_hides_bound(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++)
    // RAN-DAG: :[[@LINE+1]] pipeline parallel=30 sequential=0
    for (int n = 0; n < 7; n++) hash = hash * 31 + heavy(i + n);
  printf("hidden bound %u\n", hash);
}

static void nest_rewrites_rows(int n) {
  static unsigned row[8];
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 8; j++) {
      row[j] = heavy(row[j] + i);
      hash = hash * 31 + heavy(row[j]);
    }
  printf("rows %u\n", hash);
}

int main(void) {
  forms(hidden(N));
  forms(hidden(0));
  nests(hidden(40));
  nests(hidden(3));
  nest_with_one_name(hidden(30));
  nest_hides_bound(hidden(30));
  nest_rewrites_rows(hidden(30));
}

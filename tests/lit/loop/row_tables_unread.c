// The test on entry reads no slot of a table that the loop might not have read.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static int a[N], b[N], marked[N];

static void optional(int** rows, int n, int wanted) {
  for (int i = 0; i < n; i++) {
    a[i] = i;
    if (wanted) rows[i][0] = i;
  }
}

static void sparse(int** rows, int n) {
  for (int i = 0; i < n; i++)
    if (marked[i]) rows[i][0] = i;
}

// No read of this table is certain, so its allocation vouches for it. The second one is too short.
static void either(int** rows, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=2
  for (int i = 0; i < n; i++)
    if (marked[i]) rows[i][0] = -i;
}

static int** table(int count) {
  int** rows = malloc(count * sizeof *rows);
  if (!rows) exit(1);
  for (int i = 0; i < count; i++) rows[i] = a + i;
  return rows;
}

int main(void) {
  int* rows[N];
  for (int i = 0; i < N; i++) rows[i] = b + hidden(i);
  optional(rows, hidden(N), hidden(1));
  optional(NULL, hidden(N), hidden(0));
  sparse(hidden(0) ? rows : NULL, hidden(N));
  either(NULL, hidden(N));
  marked[hidden(7)] = 1;
  sparse(rows, hidden(N));
  either(table(hidden(N)), hidden(N));
  either(table(hidden(8)), hidden(N));
  show(a, sizeof a);
  show(b, sizeof b);
}

// An input that is set only when it is needed draws no warning.
// RUN: %same %s -- --heddle-force=loop -O1 | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static int a[N];

static void fill(int n, int wanted) {
  int k, last;
  if (wanted) k = n * 3;
  // RAN: :[[@LINE+1]] loop parallel=2 sequential=0
  for (int i = 0; i < n; i++) {
    last = i;
    if (wanted) a[i] = k + last;
  }
  if (n > 0) printf("%d\n", last);
}

int main(void) {
  fill(hidden(N), hidden(1));
  fill(hidden(N), hidden(0));
  show(a, sizeof a);
}

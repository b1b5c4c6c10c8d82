// A variable may have the name of a type that an earlier variable has.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

typedef int count;
static int a[N];

int main(void) {
  count x;
  const int count = hidden(3);
  // RAN: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    x = i + count;
    a[i] = x;
  }
  show(a, sizeof a);
}

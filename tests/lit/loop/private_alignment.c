// A private variable keeps its alignment.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static int a[N];

int main(void) {
  _Alignas(64) int k;
  // RAN: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    k = i;
    a[i] = k + __alignof__(k);
  }
  show(a, sizeof a);
}

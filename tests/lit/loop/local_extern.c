// Below an `extern` in moved code, a name would mean the global and not the thread's copy.
// RUN: %heddle explain %s --force loop 2>&1 | FileCheck %s
// RUN: %same %s --counts 2 -- --heddle-force=affine
#include "Inputs/common.h"

static unsigned total, out[N];

static void count(int n) {
  // CHECK: :[[@LINE+1]]:3: sequential: {{.*}}declares 'total' as extern
  for (int i = 0; i < n; i++) {
    out[i] = i;
    { extern unsigned total; total += i; }
  }
  // CHECK: :[[@LINE+1]]:3: parallel:
  for (int i = 0; i < n; i++) total += out[i];
}

int main(void) {
  count(hidden(N));
  printf("%u\n", total);
}

// Through pointers of two types, one subscript names two places. That is no reduction.
// RUN: %heddle explain --force=loop %s | FileCheck %s
// RUN: %same %s -- --heddle-force=loop
#include <stdio.h>

static short numbers[4] = {1, 2, 3, 4};

int main(void) {
  void* p = numbers;
  // CHECK-NOT: = reduction
  for (int i = 0; i < 1000; i++) *(short*)((short*)p + 1) = *(short*)((int*)p + 1) + (short)i;
  printf("%d\n", numbers[1]);
  // CHECK: :[[@LINE+2]]:3: parallel
  // CHECK: = reduction
  for (int i = 0; i < 1000; i++) *(short*)((short*)p + 1) = *(short*)((short*)p + 1) + (short)i;
  printf("%d\n", numbers[1]);
  return 0;
}

// A reassociated sum is the same on any number of threads.
// RUN: %heddle cc --heddle-force=loop --heddle-emit=openmp --heddle-reassociate %s -o %t
// RUN: env OMP_NUM_THREADS=1 %t > %t.one
// RUN: env OMP_NUM_THREADS=2 %t | diff %t.one -
// RUN: env OMP_NUM_THREADS=3 %t | diff %t.one -
// RUN: env OMP_NUM_THREADS=8 %t | diff %t.one -
#include <stdio.h>

int main(void) {
  float sum = 0;
  for (int i = 0; i < 10000; i++) sum += 1.0f / (i + 1);
  printf("%a\n", sum);
}

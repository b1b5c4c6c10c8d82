// GCC 12 makes `a[2 * i]` an offset from null here, and could then take the moved code to write nothing.
// It is built without the Makefile's safeguard, so that the code has to hold on its own.
// RUN: cc -O0 %s -o %t.plain && %t.plain > %t.expected
// RUN: rm -rf %t && %heddle parallelize --force affine %s -o %t && grep -e -fno-delete-null-pointer-checks %t/Makefile
// RUN: cc -O2 -pthread -I%t/heddle_runtime %t/dropped_call.c %t/heddle_runtime/heddle.c -o %t/app
// RUN: env HEDDLE_THREADS=2 HEDDLE_STATS=1 %t/app 2>&1 > %t.actual | grep 'affine .* tiled=1'
// RUN: diff %t.expected %t.actual
#include <stdio.h>

unsigned churn(unsigned x, unsigned y) {
  for (unsigned rounds = y % 4 + 1; rounds; rounds--) x = x * 69069u + (x >> 11);
  return x;
}

static void spread(int n, int m, unsigned long long* restrict a) {
  for (int step = 0; step < 3; step++)
    for (int i = m; i < n; i++) a[2 * i] = ((unsigned)a[i] + churn(m, 743)) * 4294967311ull;
}

int main(int argc, char** argv) {
  static unsigned long long a[47];
  spread(24 * argc, 5 * argc, a);
  for (int i = 0; i < 47; i++) printf("%llu\n", a[i]);
  return !argv;
}

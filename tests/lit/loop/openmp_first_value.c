// OpenMP may evaluate a loop's first value with a thread's own copies.
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %same %s -- --heddle-force=loop --heddle-emit=openmp
#include "Inputs/common.h"

static int a[N], b[N];

int main(void) {
  int sum = hidden(9), first = hidden(5);
  scramble(b, N, 100);
  for (int i = sum; i < N; i++) sum += b[i];
  for (int i = first; i < N; i++) {
    first = b[i];
    a[i] = first + 1;
  }
  printf("%d\n", sum);
  show(a, sizeof a);
}

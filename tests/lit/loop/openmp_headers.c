// Headers and variables that a pragma cannot cover are left alone.
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %same %s -- --heddle-force=loop --heddle-emit=openmp
#include "Inputs/common.h"

static int a[N];

int main(void) {
  int j, k = hidden(1);
  for (int i = 0; i < N; i++) {
    static int pair[2];
    pair[0] = i;
    pair[1] = -i;
    a[i] = pair[i & 1];
  }
  for (int i = 0; (i < N); i++) a[i]++;
  for ((j) = 0; j < N; j++) a[j]++;
  for (k = k + 1; k < N; k++) a[k]++;
  show(a, sizeof a);
}

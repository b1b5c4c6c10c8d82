// `emit=openmp` puts a pragma above the user's own loop, where OpenMP can say exactly the same.
// RUN: rm -rf %t && %heddle parallelize --force=loop --emit=openmp %s -o %t
// RUN: find %t -name openmp.c -exec grep -h -A1 '^ *#pragma omp' {} + | FileCheck %s
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %same %s -- --heddle-force=loop --heddle-emit=openmp
// RUN: %heddle explain --force=loop --emit=openmp %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int a[N + 1], b[N];

static void map(int* to, const int* from, int n) {
  // CHECK: #pragma omp parallel for if({{.*}}from
  // CHECK-NEXT: to[i] = from[i] + 1;
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

int main(void) {
  int square, last = 0, most = 0, where = 0, bins[8] = {0};
  long sum = 0;
  scramble(a, N, 100);
  map(b, a, hidden(N));
  map(a + 1, a, hidden(N));
  // CHECK: #pragma omp parallel for
  // CHECK-SAME: lastprivate(last) private(square) reduction(+: sum, bins) reduction(max: most)
  for (int i = 0; i < N; i++) {
    square = b[i] * b[i];
    last = square + i;
    sum += square;
    bins[b[i] & 7]++;
    if (b[i] > most) most = b[i];
  }
  printf("%d %d %ld\n", last, most, sum);
  // CHECK-NOT: #pragma
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [not-openmp]
  for (int i = 0; i < N; i++) {
    if (b[i] >= most) {
      most = b[i];
      where = i;
    }
  }
  printf("%d\n", where);
  show(a, sizeof a);
  show(bins, sizeof bins);
}

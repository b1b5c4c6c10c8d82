// `ok = ok && e` runs in parallel if `e` cannot trap, and a flag that no iteration sets keeps its value.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int v[N];

static void test(int first, int from, int limit) {
  int all = first, any = first;
  _Bool found = 0;
  // RAN: :[[@LINE+1]] loop parallel=4 sequential=0
  for (int i = 0; i < N; i++)
    if (i >= from) {
      all = all && v[i] < limit;
      any = any || v[i] >= limit;
      found = v[i] == limit || found;
    }
  printf("%d %d %d\n", all, any, found);
}

int main(void) {
  int valid = 1;
  scramble(v, N, 100);
  test(5, hidden(N), 50);
  test(5, 0, 100);
  test(0, 0, 100);
  test(1, 0, 99);
  // WHY: :[[@LINE+1]]:3: sequential: {{.*}}'valid'{{.*}} [dependence]
  for (int i = 0; i < 1000 * N; i++) valid = valid && v[i] < 90;
  printf("%d\n", valid);
}

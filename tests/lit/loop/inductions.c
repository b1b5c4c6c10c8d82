// Counters, second inductions, pointer walks and counted `while` loops, with their values afterwards.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int a[4 * N], b[4 * N];

static void counters(int n, int step) {
  int i, k = 5;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (i = n - 1; i >= 0; i -= 3) a[i] += i;
  printf("%d\n", i);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (i = 0; i < n; i++, k += 2) a[k] += i;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (i = 0; i < n; i += step) a[i] ^= 7;
  printf("%d %d\n", i, k);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (size_t u = n; u-- > 0;) a[u] += (int)u;
  k = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'k'{{.*}} [dependence]
  for (i = 0; i < n; i++) {
    if (b[i] & 1) a[k++] = i;
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [not-counted]
  for (i = 1; i < n; i *= 2) a[i]++;
}

// The counter wraps in the second call only.
static void narrow(unsigned char at, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 0; i < n; i++) a[at++] = i;
  printf("%d\n", at);
}

static void walks(int n) {
  int *to = a, *from = b, *end = b + n;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  while (from != end) *to++ += *from++;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  while (n--) *--to *= 3;
  printf("%d %d %d\n", (int)(to - a), (int)(from - b), n);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [not-counted]
  while (*to) *to++ /= 2;
}

int main(void) {
  scramble(b, N, 100);
  counters(hidden(N), hidden(7));
  narrow(hidden(10), hidden(200));
  narrow(hidden(10), hidden(N));
  walks(hidden(N));
  show(a, sizeof a);
}

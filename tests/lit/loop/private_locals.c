// Scalars, arrays and structs that each iteration sets before it reads them, and what they hold afterwards.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

struct point {
  int x, y;
};

static int in[N], out[N];

static void scalars(int n) {
  int dead, last = -1, found = -1, held = 0;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 0; i < n; i++) {
    dead = in[i] * 2;
    last = dead + i;
    if (in[i] == 3 && i < n / 3) found = i;
    out[i] += last;
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'held'{{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    if (in[i] == 3) held = i;
    out[i] += held;
  }
  printf("%d %d %d\n", last, found, held);
}

static void arrays(int n) {
  int window[4] = {0}, partly[4] = {9, 8, 7, 6}, stale[4] = {0};
  struct point point = {0, 0};
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 4; k++) window[k] = in[i] + k * i;
    partly[0] = i;
    point.x = window[in[i] & 3];
    point.y = partly[0] + partly[3];
    out[i] += point.x - point.y;
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'stale'{{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    stale[in[i] & 3] = i;
    out[i] += stale[0];
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'window'{{.*}} [live-scratch]
  for (int i = 0; i < n; i++) {
    if (in[i] == 0) continue;
    window[0] = i;
    out[i] += window[0];
  }
  show(window, sizeof window);
  show(partly, sizeof partly);
  printf("%d %d\n", point.x, point.y);
}

int main(void) {
  scramble(in, N, 10);
  scalars(hidden(N));
  scalars(hidden(0));
  arrays(hidden(N));
  show(out, sizeof out);
}

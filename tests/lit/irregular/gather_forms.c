// Scatters behind a guard, in a macro, with static locals and a shifted pointer, and into structs.
// RUN: %same %s -- --heddle-force=irregular | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

#define N 500
#define PUSH(a, b, x) do { f[a] += x; f[b] -= x; } while (0)
struct atom { double mass, f[2]; };
static int u[N], v[N];

static void may_alias(double* f, const double* w, int n) {
  // CHECK: gather_forms.c:[[#@LINE+1]] irregular parallel=1 sequential=2 guard_failed=1
  for (int e = 0; e < n; e++) f[u[e]] += w[e] * 0.3;
}

static void in_macro(double* f) {
  // CHECK: gather_forms.c:[[#@LINE+1]] irregular parallel=1
  for (int e = 0; e < N; e++) PUSH(u[e], v[e], e * 0.1);
}

static double shifted(double* f) {
  static int e, a;
  static double t;
  --f;
  // CHECK: gather_forms.c:[[#@LINE+1]] irregular parallel=1
  for (e = 1; e <= N; ++e) {
    a = u[e - 1] + 1;
    t = e * 0.7;
    f[a] += t;
    f[a] -= t / 3;
  }
  return t + a;
}

static void members(struct atom* q) {
  // CHECK: gather_forms.c:[[#@LINE+1]] irregular parallel=1
  for (int e = 0; e < N; e++) {
    q[u[e]].f[0] += e * 0.1;
    q[u[e]].f[1] += e * 0.3;
  }
}

int main(void) {
  double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);
  struct atom* q = calloc(N, sizeof *q);
  for (int i = 0; i < N; i++) {
    u[i] = rand() % N;
    v[i] = rand() % N;
    a[i] = b[i] = i * 0.1;
  }
  may_alias(a, b, N);
  may_alias(a, a, N);
  may_alias(a, b, 0);
  in_macro(a);
  printf("%a\n", shifted(a));
  members(q);
  for (int i = 0; i < N; i++) printf("%a %a %a\n", a[i], q[i].f[0], q[i].f[1]);
  return 0;
}

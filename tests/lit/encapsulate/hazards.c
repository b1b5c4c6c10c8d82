// What encapsulation must not move, evaluate or convert. The sanitizers watch the new program.
// RUN: rm -rf %t && %heddle encapsulate %s -o %t 2> %t.notes && FileCheck %s --check-prefix=NOTE < %t.notes
// RUN: cc %s -o %t.plain
// RUN: cc -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all %t/hazards.c -o %t.new
// RUN: %t.plain > %t.expected && %t.new > %t.actual && diff %t.expected %t.actual
// RUN: grep -v '^ *//' %t/hazards.c | FileCheck %s
#include <stdio.h>

enum { N = 8 };
#define TWICE_T (t + t)
#define MAX(a, b) ((a) > (b) ? (a) : (b))
static int a[N] = {3, 0, -4, 7, 0, 9, -1, 2}, b[N], few[N / 2], calls;
static const int fixed[N] = {1, 2, 3, 4, 5, 6, 7, 8};
static long long big[N];

static int next(void) { return ++calls; }
static void show(void) {
  for (int i = 0; i < N; i++) printf("%d %d %d %lld\n", a[i], b[i], few[i / 2], big[i]);
}

// CHECK-LABEL: static void protect(
static void protect(const int* maybe) {
  for (int i = 0; i < N; i++) {
    int t = 1;
    if (a[i] != 0) {
      int q = 100 / a[i];
      t = q * q;
    }
    if (i > 0) t += a[i - 1];
    // CHECK: b[i] = heddle_b_
    // CHECK-DAG: i > 0 ? a[i - 1] : 0
    // CHECK-DAG: maybe ? maybe[i] : 0
    if (maybe) t += maybe[i];
    b[i] = t + (i + 1 < N && a[i + 1] > 0);
  }
}

// CHECK-LABEL: static void identity(
static void identity(int* constant) {
  for (int i = 0; i < N; i++) {
    // CHECK: b[i] = heddle_b_{{[0-9]+}}(a[i], b[i]);
    if (a[i] > 2) b[i] = a[i] * 2;
    // NOTE: :[[@LINE+1]]:5: note: the `if` stays: it may be all that makes the write to 'few' safe
    if (a[i] < -2) few[i] = 5;
    // NOTE: :[[@LINE+1]]:5: note: the `if` stays: it may be all that makes the write to 'constant' safe
    if (constant[i] < 0) constant[i] = 0;
  }
}

// CHECK-LABEL: static void bothBranches(
static void bothBranches(int* to) {
  // CHECK-NOT: if (
  // CHECK: to[i] = heddle_to_
  for (int i = 0; i < N; i++)
    if (a[i] > 5)
      to[i] = 5;
    else if (a[i] < 0)
      to[i] = 0;
    else
      to[i] += a[i];
}

// CHECK-LABEL: static int unset(
static int unset(void) {
  int last, found = 0;
  for (int i = 0; i < N; i++) {
    // CHECK: found ? last : 0
    b[i] = found ? last * 2 : 1;
    // NOTE: :[[@LINE+1]]:5: note: the `if` stays: it sets 'last' in one branch only
    if (a[i] < 0) {
      last = i;
      found = 1;
    }
  }
  return last;
}

// CHECK-LABEL: static void overwritten(
static void overwritten(int* p, int* q) {
  int u = 1, v = 2;
  for (int i = 0; i < N; i++) {
    // CHECK: int t = heddle_t_{{[0-9]+}}(p[i]);
    int t = p[i] * 3;
    q[i] = i;
    b[i] = t + 1;
    u = v * 2 % 7;
    // CHECK: u = heddle_u_
    big[i] = u;
    v = (v + a[i]) * 3 % 11;
    if (i == N) return;
    // NOTE: :[[@LINE+1]]:5: note: the `if` stays: it may overwrite 'u' before its last use
    if (u > v) {
      int swap = u;
      u = v;
      v = swap;
    }
    big[i] += u * 100 + v;
  }
}

static void members(void) {
  struct { int first, second; } pair = {1, 2};
  for (int i = 0; i < N; i++) {
    int t = pair.first * 2;
    pair.first = pair.second + i;
    pair.second = t % 9;
    b[i] = pair.second;
  }
}

static void conversions(void) {
  for (int i = 0; i < N; i++) {
    long long wide = (1LL << 60) + i;
    unsigned char narrow = 250;
    _Bool truth = a[i] + 256;
    if (a[i] > 3) wide = 2.5f;
    if (a[i] > 0) narrow += a[i];
    narrow++;
    if (a[i] < 0) truth = 0.5;
    big[i] = wide + narrow + truth + (int)sizeof narrow;
  }
}

static void names(int x) {
  enum { Local = 4 };
  for (int i = 0; i < N; i++) {
    int t = x + a[i];
    t = TWICE_T * Local;
    int x = MAX(t, 3) + __LINE__;
    int k = i * i % N;
    b[k] = TWICE_T + x;
  }
}

static void effects(void) {
  volatile int port = 1;
  int t = 0;
  for (int i = 0; i < N; i++) {
    // NOTE: :[[@LINE+1]]:5: note: the statement is left as written: it calls 'next'
    t = next() * 2;
    b[i] = t + t * calls;
    // NOTE: :[[@LINE+1]]:5: note: the statement is left as written: it uses 'port', which is volatile
    t = port + 1;
    t *= i;
    if (a[i] == 9) break;
    t = 0;
  }
  printf("%d\n", t);
}

int main(void) {
  protect(NULL), show();
  protect(fixed), show();
  identity((int*)fixed), show();
  bothBranches(b), show();
  printf("%d\n", unset()), show();
  members(), show();
  conversions(), show();
  names(3), show();
  effects(), show();
  overwritten(a, a), show();
}

// Statements are independent when they reach different objects, as each of them calls its functions.
// RUN: %same %s -- --heddle-force=tasks | FileCheck %s --implicit-check-not=parallel=
// RUN: %same --mode races %s -- --heddle-force=tasks
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 500 };
struct range { int low, high; };
static int a[N], b[N], calls;

static void fill(int* p, int seed) {
  for (int* q = p; q < p + N; q++) *q = seed = (seed * 31 + 7) % 1009;
}
static void copy(const int* from, int* to) { memcpy(to, from, N * sizeof *to); }
static void counted(int* p) { fill(p, ++calls); }
static int* second(int* p, int* q) { return p[0] < 0 ? p : q; }
static void fill_either(int* p, int* q) { fill(second(p, q), 3); }
static int total(const int* p) {
  int sum = 0;
  for (int i = 0; i < N; i++) sum += p[i] * (i % 7);
  return sum;
}
static int scratch(int seed) {
  int* p = malloc(N * sizeof *p);
  fill(p, seed);
  seed = total(p);
  free(p);
  return seed;
}

static void two_arrays(void) {
  // CHECK: memory.c:[[#@LINE+1]] tasks parallel=1
  fill(a, 1);
  fill(b, 2); /* A comment between them stays. */
  copy(a, b);
}
static void one_array(void) {
  fill(a, 1);
  fill(a, 2);
}
static void interleaved(int* c, int* d) {
  // CHECK: memory.c:[[#@LINE+1]] tasks parallel=1
  fill(a, 4);
  fill(b, 5);
  copy(a, c);
  fill(d, 6);
}
static void overwrites_what_is_read(int* c) {
  copy(a, c);
  fill(a, 6);
}
static void shares_a_counter(void) {
  counted(a);
  counted(b);
}
static void through_a_result(void) {
  fill_either(a, b);
  fill(b, 8);
}
static int own_blocks(void) {
  int x, y;
  // CHECK: memory.c:[[#@LINE+1]] tasks parallel=1
  x = scratch(1);
  y = scratch(2);
  return x - y;
}
static int two_structs(void) {
  struct range r = {0, 0}, s = {0, 0};
  // CHECK: memory.c:[[#@LINE+1]] tasks parallel=1
  r.low = total(a);
  s.low = total(b);
  return r.low - s.low;
}
static int one_struct(void) {
  struct range r = {0, 0};
  r.low = total(a);
  r.high = total(b) + r.low;
  return r.high;
}

static volatile int shown;
static void show(int value) { printf("%d %d %d %d\n", ++shown, value, total(a), total(b)); }
#define SHOW_AFTER(call) show(((void)(call), 0))

int main(void) {
  int c[N], d[N];
  SHOW_AFTER(two_arrays());
  SHOW_AFTER(one_array());
  SHOW_AFTER(interleaved(c, d));
  show(total(c) - total(d));
  SHOW_AFTER(overwrites_what_is_read(c));
  show(total(c));
  SHOW_AFTER(shares_a_counter());
  SHOW_AFTER(through_a_result());
  show(own_blocks());
  show(two_structs());
  show(one_struct());
  return 0;
}

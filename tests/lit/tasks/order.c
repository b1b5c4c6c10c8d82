// Hidden state keeps its order, and control stays in its task.
// RUN: %same %s -- --heddle-force=tasks | FileCheck %s --implicit-check-not=parallel=
// RUN: %same --mode races %s -- --heddle-force=tasks
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local int bias;
static double x, y;

static double series(int n) {
  double sum = 0;
  for (int i = 1; i < n; i++) sum += 1.0 / i;
  return sum;
}
static double biased(int n) { return series(n + bias); }

static void prints_first(void) {
  // CHECK: order.c:[[#@LINE+1]] tasks parallel=1
  printf("%f\n", series(100));
  x = series(200);
}
static void prints_last(void) {
  x = series(300);
  printf("%f\n", series(400));
}
static void one_draws(void) {
  // CHECK: order.c:[[#@LINE+1]] tasks parallel=1
  x = series(500);
  y = series(rand() % 100);
}
static void both_draw(void) {
  x = series(rand() % 100);
  y = series(rand() % 100);
}
static void both_fail(double zero) {
  // CHECK: order.c:[[#@LINE+1]] tasks parallel=1
  x = log(zero) < 0;
  y = isnan(sqrt(zero - 1)) != 0;
}
static void clears_errno(double zero) {
  x = log(zero) < 0;
  y = (errno = 0, series(50));
}
static void thread_local_in_callee(void) {
  x = series(10);
  y = biased(10);
}
static void jumps_inside(int n) {
  // CHECK: order.c:[[#@LINE+1]] tasks parallel=1
  for (int i = 0; i < 100; i++)
    if ((x += i) > n) break;
  y = series(n);
}
static void jumps_out(int n) {
  for (int i = 0; i < 100; i++)
    if ((x += i) > n) return;
  y = series(n + 9);
}

static void show(void) { printf("%a %a %d\n", x, y, errno); }
#define SHOW_AFTER(call) (errno = 0, (call), show())

int main(int argc, char** argv) {
  (void)argv;
  bias = 40;
  SHOW_AFTER(prints_first());
  SHOW_AFTER(prints_last());
  SHOW_AFTER(one_draws());
  SHOW_AFTER(both_draw());
  SHOW_AFTER(both_fail(argc - 1));
  SHOW_AFTER(clears_errno(argc - 1));
  SHOW_AFTER(thread_local_in_callee());
  SHOW_AFTER(jumps_inside(argc * 70));
  SHOW_AFTER(jumps_out(argc * 70));
  return 0;
}

/* Each task has its own scalars, declarations stay in scope, and C89 stays C89.
RUN: %same %s -- --heddle-force=tasks -std=c89 -pedantic-errors | FileCheck %s --implicit-check-not=parallel=
RUN: %same --mode races %s -- --heddle-force=tasks -std=c89 -pedantic-errors
*/
#include <stdio.h>

#define N 300
struct pair { long x, y; };
static int a[N], b[N];

static long mix(long seed) {
  int i;
  for (i = 0; i < N; i++) seed = (seed * 33 + i) % 10007;
  return seed;
}
static struct pair both(long seed) {
  struct pair p;
  p.x = mix(seed);
  p.y = p.x + 1;
  return p;
}

static long same_counter(int n) {
  int i;
  /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
   */
  for (i = 0; i < n; i++) a[i] = i * 3;
  for (i = 0; i < n - 5; i++) b[i] = i * 5;
  return i;
}
static long continued_counter(int n) {
  int i;
  for (i = 0; i < n / 2; i++) a[i] = i;
  for (; i < n; i++) b[i] = i;
  return i;
}
static long either_sets_it(int n) {
  int i, found = -1;
  for (i = 0; i < n; i++) if (a[i] == 7) found = i;
  for (i = 0; i < n; i++) if (b[i] == -7) found = i;
  return found;
}
static long old_value(long seed) {
  long x;
  /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
   */
  x = mix(seed);
  seed = mix(seed + 1);
  return x * 3 + seed;
}
static long new_value(long seed) {
  long x;
  seed = mix(seed + 1);
  x = mix(seed);
  return x * 3 + seed;
}
static long declared(long seed) {
  /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
   */
  const long left = mix(seed), twice = 2 * left;
  unsigned char right = mix(seed + 1);
  struct pair p = both(seed + 2);
  int later[2];
  later[0] = right;
  return left + twice * 3 + later[0] * 5 + p.x * p.y;
}
static long declared_in_a_chain(long seed) {
  long left = mix(seed);
  long right = mix(left);
  return left * 3 + right;
}
static long two_groups(long seed) {
  /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
   */
  long x = mix(seed);
  long y = mix(seed + 1);
  if (x == y) return 0;
  /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
   */
  x = mix(x);
  y = mix(y);
  return x * 3 + y;
}

static long input_set_when_needed(int n) {
  long seed;
  if (n > 0) seed = mix(n);
  {
    /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
     */
    long x = mix(n > 0 ? seed : 0);
    long y = mix(n);
    if (x == y) return 0;
    /* CHECK: scalars.c:[[#@LINE+2]] tasks parallel=1
     */
    x = mix(x);
    y = mix(y);
    return x * 3 + y;
  }
}

static volatile int shown;
static void show(long value) { printf("%d %ld %d %d\n", ++shown, value, a[9], b[200]); }

int main(int argc, char** argv) {
  (void)argv;
  show(same_counter(N - argc));
  show(continued_counter(N - argc));
  show(either_sets_it(N - argc));
  show(old_value(argc));
  show(new_value(argc));
  show(declared(argc));
  show(declared_in_a_chain(argc));
  show(two_groups(argc));
  show(input_set_when_needed(argc));
  return 0;
}

// Braces around tasks must not end the scope of a name that an expression declares.
// RUN: %same %s -- --heddle-force=tasks | FileCheck %s --implicit-check-not=parallel=
#include <stdio.h>

enum { SIZE = 9 };
static unsigned a, b;

static unsigned mix(unsigned x) {
  for (int r = 0; r < 50; r++) x = (x ^ x >> 15) * 2654435761u + 1u;
  return x;
}

static int used_later(void) {
  a = mix(sizeof(enum {SIZE = 2}));
  b = mix(3);
  return SIZE;
}

static int not_used_later(void) {
  // CHECK: scope.c:[[#@LINE+1]] tasks parallel=1
  a = mix(a + sizeof(enum {OTHER = 2}));
  b = mix(b);
  return SIZE;
}

int main(void) {
  int sizes = used_later();
  sizes += not_used_later();
  printf("%d %u %u\n", sizes, a, b);
}

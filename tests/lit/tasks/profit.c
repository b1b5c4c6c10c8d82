// Without force, two tasks must both be large and of a size. Sizes that only the run knows are tested then.
// RUN: %same %s | FileCheck %s --implicit-check-not=" tasks parallel"
#include <stdio.h>

static unsigned churn(unsigned state, int n) {
  for (int i = 0; i < n; i++) state = state * 1664525U + (state >> 13) + 1;
  return state;
}

static unsigned large(void) {
  // CHECK: profit.c:[[#@LINE+1]] tasks parallel=1 sequential=0
  unsigned a = churn(1, 9000000);
  unsigned b = churn(2, 8000000);
  return a ^ b;
}
static unsigned small(void) {
  unsigned a = churn(1, 90);
  unsigned b = churn(2, 80);
  return a ^ b;
}
static unsigned lopsided(void) {
  unsigned a = churn(1, 9000000);
  unsigned b = churn(2, 80000);
  return a ^ b;
}
static unsigned either(int n) {
  // CHECK: profit.c:[[#@LINE+1]] tasks parallel=1 sequential=1
  unsigned a = churn(1, n);
  unsigned b = churn(2, n);
  return a ^ b;
}

int main(void) {
  printf("%u\n", large());
  printf("%u\n", small());
  printf("%u\n", lopsided());
  printf("%u\n", either(10));
  printf("%u\n", either(30000000));
  return 0;
}

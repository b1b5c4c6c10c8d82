// A loop's own declaration may hide a variable that its first value came from.
// RUN: %same %s -- --heddle-force=loop
#include "Inputs/common.h"

static int a[N];

static void fill(int n) {
  for (int i = n / 2, n = 900; i < n; i++) a[i] = n + i;
}

int main(void) {
  fill(hidden(1));
  show(a, sizeof a);
}

// What is set together with a maximum may not be read in the loop, in a callee either.
// RUN: %same %s -- --heddle-force=loop
#include "Inputs/common.h"

static int a[N], b[N], improved;

static void reset(void) { improved = 0; }
static int outcome(void) { return improved; }

int main(void) {
  int best = -1;
  scramble(b, N, 1000);
  for (int i = 0; i < N; i++) {
    reset();
    if (b[i] > best) {
      best = b[i];
      improved = 1;
    }
    a[i] = outcome();
  }
  printf("%d\n", best);
  show(a, sizeof a);
}

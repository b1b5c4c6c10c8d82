// A type that is defined together with a local variable is declared again for the moved loop.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static int a[N];

int main(void) {
  struct point {
    int x, y; /* } */
  } origin = {hidden(1), 2};
  enum { LOW = 3, HIGH } level = HIGH;
  printf("%d\n", level);
  // RAN: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) a[i] = i + origin.x * LOW;
  show(a, sizeof a);
}

// A pointer that outlives the loop leads into the original of a constant table.
// RUN: %same %s -- --heddle-force=loop
#include "Inputs/common.h"

static int a[N];

int main(void) {
  const int table[4] = {1, 5, 3, 9};
  const int* last = table;
  for (int i = 0; i < N; i++) {
    last = table + (i & 3);
    a[i] = *last;
  }
  printf("%d\n", last == table + 3);
  show(a, sizeof a);
}

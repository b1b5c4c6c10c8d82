// An alias is the same memory under another name.
// RUN: %same %s -- --heddle-force=loop -O0
#include "Inputs/common.h"

int cells[N + 1];
extern int same[N + 1] __attribute__((alias("cells")));

int main(void) {
  for (int i = 0; i < N; i++) cells[i + 1] = same[i] + 1;
  show(cells, sizeof cells);
}

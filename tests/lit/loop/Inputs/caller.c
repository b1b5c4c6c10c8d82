// The part of separate_files.c's program that heddle never sees.
#include "common.h"

extern int length, scratch[2];
void add_one(int* to, const int* from);
void fold(int* v, int n);
void weigh(int* v, int n);

int weight(int x) { return 3 * x + 1; }

int tally(int x) {
  static int total;
  return total += x;
}

int main(void) {
  static int a[N + 1], b[N];
  scramble(a, N, 100);
  length = N;
  add_one(b, a);
  add_one(a + 1, a);
  fold(b, N);
  weigh(b, N);
  show(a, sizeof a);
  show(b, sizeof b);
  show(scratch, sizeof scratch);
}

// Buffers that swap places are told apart by their allocations, whatever the subscripts are.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

struct frames {
  int* current;
  int* previous;
};

static int motion[N];

static int* allocate(int count) {
  int* block = calloc(count, sizeof *block);
  if (!block) exit(1);
  return block;
}

// Four calls have two buffers, and the last has one.
static void predict(struct frames* f, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=4 sequential=1
  for (int i = 0; i < n; i++) f->current[i] = f->previous[motion[i]] + i;
}

// Different buffers do not help when the writes themselves may collide.
static void spread(struct frames* f, int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) f->current[motion[i]] = f->previous[i];
}

int main(void) {
  const int n = hidden(N);
  struct frames f = {allocate(n), allocate(n)};
  scramble(motion, N, N);
  for (int frame = 0; frame < 4; frame++) {
    predict(&f, n);
    show(f.current, n * sizeof(int));
    int* const newest = f.current;
    f.current = f.previous;
    f.previous = newest;
  }
  spread(&f, n);
  f.previous = f.current;
  predict(&f, n);
  show(f.current, n * sizeof(int));
}

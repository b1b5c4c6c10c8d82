// Memory from outside the loop: private copies, snapshots and guards.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static unsigned scratch[8], model[8];

static void prepare(unsigned seed) { spread(scratch, 8, heavy(seed)); }

static void private_global(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=2
  for (int i = 0; i < n; i++) {
    prepare(i);
    hash = hash * 31 + digest(scratch, 8);
  }
  printf("global %u %u\n", hash, scratch[5]);
}

static void private_heap(int n, int width) {
  unsigned hash = 0, *block = calloc(width, sizeof *block);
  int i = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline {{parallel=1 sequential=1|parallel=2 sequential=0}}
  do {
    spread(block, width, heavy(i));
    hash = hash * 31 + digest(block, width);
  } while (++i < n);
  printf("heap %u %u\n", hash, block[1]);
  free(block);
}

static void sometimes_written(int n) {
  unsigned hash = 0, block[8] = {0};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    if (i % 7 > 3) continue;
    spread(block, 8, heavy(i));
    hash = hash * 31 + digest(block, 8);
  }
  printf("sometimes %u %u\n", hash, block[1]);
}

static void snapshot(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    model[i * i % 8] += i;
    unsigned value = heavy(digest(model, 8));
    hash = hash * 31 + value;
  }
  printf("snapshot %u %u\n", hash, model[1]);
}

static void snapshot_through_struct(int n) {
  unsigned hash = 0, counts[8] = {0};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    struct {
      unsigned* data;
    } view = {counts};
    counts[i * i % 8] += i;
    unsigned value = heavy(digest(view.data, 8));
    hash = hash * 31 + value;
  }
  printf("view %u\n", hash);
}

static void private_through_pointer(int n) {
  unsigned hash = 0, block[8], *at = NULL;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    at = block + i % 4;
    spread(block, 8, heavy(i));
    hash = hash * 31 + *at;
  }
  printf("pointer %u %d\n", hash, (int)(at - block));
}

static void overlapping(unsigned* to, const unsigned* from, int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=1
  for (int i = 0; i < n; i++) {
    unsigned value = heavy(from[i]);
    hash = hash * 31 + value;
    to[i] = hash;
  }
  printf("overlap %u\n", hash);
}

int main(void) {
  static unsigned cells[2 * N];
  private_global(hidden(N));
  private_global(hidden(1));
  private_global(hidden(0));
  private_heap(hidden(N), hidden(8));
  private_heap(hidden(0), hidden(8));
  sometimes_written(hidden(N));
  snapshot(hidden(N));
  snapshot_through_struct(hidden(N));
  private_through_pointer(hidden(N));
  overlapping(cells + hidden(N), cells, hidden(N));
  overlapping(cells + hidden(1), cells, hidden(N));
}

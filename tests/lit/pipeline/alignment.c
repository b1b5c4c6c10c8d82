// Memory that passes between stages keeps its alignment, or the loop is left alone.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"
#include <stdint.h>

struct wide {
  _Alignas(256) unsigned values[8];
};

static unsigned hash;
static _Alignas(64) unsigned on_line[8];
static _Alignas(128) unsigned on_pair[8], scratch[8];

static unsigned offset(const void* address, unsigned alignment) { return (uintptr_t)address % alignment; }

static void in_token(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    char odd[3] = {1, 2, i};
    _Alignas(16) unsigned small[8];
    _Alignas(128) unsigned block[8] = {1, 2, i};
    struct wide wide;
    spread(small, 8, heavy(i));
    spread(block + 3, 5, heavy(i));
    spread(wide.values, 8, heavy(i));
    hash = hash * 31 + odd[2] + digest(small, 8) + digest(block, 8) + digest(wide.values, 8) +
           offset(small, 16) + offset(block, 128) + offset(&wide, 256);
  }
}

static void travelling(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    spread(on_line, 8, heavy(i));
    hash = hash * 31 + on_line[i % 8];
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} may be aligned to more than the 64 bytes that its copies keep [cannot-move]
  for (int i = 0; i < n; i++) {
    spread(on_pair, 8, heavy(i));
    hash = hash * 31 + on_pair[i % 8];
  }
}

static void in_one_stage(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    spread(scratch, 8, heavy(i));
    unsigned v = digest(scratch, 8);
    hash = hash * 31 + v;
  }
}

static void on_heap(int n) {
  unsigned *line = aligned_alloc(64, 64), *pair = aligned_alloc(128, 128);
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    spread(line, 8, heavy(i));
    hash = hash * 31 + line[i % 8];
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} may be aligned to more than the 64 bytes that its copies keep [cannot-move]
  for (int i = 0; i < n; i++) {
    spread(pair, 8, heavy(i));
    hash = hash * 31 + pair[i % 8];
  }
  free(line);
  free(pair);
}

int main(void) {
  int n = hidden(N);
  in_token(n);
  travelling(n);
  in_one_stage(n);
  on_heap(n);
  printf("%u\n", hash);
}

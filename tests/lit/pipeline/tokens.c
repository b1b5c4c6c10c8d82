// What an iteration declares travels with it, also when a later stage reaches it through a pointer.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"
#include <alloca.h>
#include <stdint.h>

struct view {
  unsigned* data;
  int count;
};

static unsigned hash;

static void arrays(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned block[8] = {1, 2, i};
    const char name[] = "block";
    spread(block + 3, 5, heavy(i));
    hash = hash * 31 + digest(block, 8) + name[i % 5];
  }
}

static void pointers(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned even[8], odd[8];
    unsigned* chosen = i & 1 ? odd : even;
    spread(chosen, 8, heavy(i));
    hash = hash * 31 + digest(chosen, 8);
  }
}

static void in_struct(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned block[8];
    struct view view = {block, 8};
    spread(block, 8, heavy(i));
    hash = hash * 31 + digest(view.data, view.count);
  }
}

static void in_integer(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned block[8];
    uintptr_t address = (uintptr_t)block;
    spread(block, 8, heavy(i));
    hash = hash * 31 + digest((unsigned*)address, 8);
  }
}

static void literal(int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: a compound literal in it would have to outlast its stage [cannot-move]
  for (int i = 0; i < n; i++) {
    struct view view = {(unsigned[]){heavy(i), 2, 3}, 3};
    unsigned more = heavy(i + 1);
    hash = hash * 31 + digest(view.data, view.count) + more;
  }
}

static void on_stack(int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: it calls alloca, whose memory belongs to this function [cannot-move]
  for (int i = 0; i < n; i++) {
    unsigned* block = alloca(32);
    spread(block, 8, heavy(i));
    hash = hash * 31 + digest(block, 8);
  }
}

static void variable_length(int n, int width) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned block[width];
    spread(block, width, heavy(i));
    hash = hash * 31 + digest(block, width);
  }
}

static void on_heap(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned* block = malloc(32);
    spread(block, 8, heavy(i));
    hash = hash * 31 + digest(block, 8);
    free(block);
  }
}

static void kinds(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    const long double wide = heavy(i) / 3.0L;
    unsigned (*const apply)(unsigned) = heavy;
    unsigned later, unused_here = 0;
    register _Bool odd = heavy(i + 1) & 1;
    if (odd) unused_here = 3;
    later = hash * 31;
    hash = later + (unsigned)wide + apply(odd) + unused_here;
  }
}

#define SHOW(call) (call, printf(#call " %u\n", hash), hash = 0)

int main(void) {
  int n = hidden(N);
  SHOW(arrays(n));
  SHOW(pointers(n));
  SHOW(in_struct(n));
  SHOW(in_integer(n));
  SHOW(literal(n));
  SHOW(on_stack(n));
  SHOW(variable_length(n, hidden(8)));
  SHOW(on_heap(n));
  SHOW(kinds(n));
}

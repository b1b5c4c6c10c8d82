// A block that one iteration allocates and the next reaches keeps all its users in one ordered stage.
// RUN: %heddle explain %s --force pipeline 2>&1 | FileCheck %s
// RUN: %same %s --counts 2,4 -- --heddle-force=pipeline | FileCheck %s --check-prefix=RAN
#include "Inputs/common.h"

static unsigned out[N];

static void moved(int n) {
  unsigned* block = NULL;
  // CHECK: :[[@LINE+4]]:3: parallel: pipeline
  // CHECK: stage: lines [[@LINE+4]], [[@LINE+5]], [[@LINE+6]], in order
  // CHECK-NEXT: stage: line [[@LINE+6]], replicated
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < n; i++) {
    block = realloc(block, (i % 5 * 40 + 1) * sizeof *block);
    block[0] = heavy(i);
    unsigned value = block[0];
    out[i] = heavy(value);
  }
  free(block);
}

static unsigned* newest;
static unsigned* replace_newest(unsigned* block) {
  unsigned* old = newest;
  newest = block;
  return old;
}

static void kept_in_memory(int n) {
  newest = calloc(1, sizeof *newest);
  // CHECK: :[[@LINE+4]]:3: parallel: pipeline
  // CHECK: stage: lines [[@LINE+4]], [[@LINE+5]], [[@LINE+6]], [[@LINE+7]], in order
  // CHECK-NEXT: stage: line [[@LINE+7]], replicated
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < n; i++) {
    unsigned* block = malloc(sizeof *block);
    unsigned* old = replace_newest(block);
    *block = heavy(i);
    unsigned value = *old;
    out[i] += heavy(value);
  }
}

static void only_its_own(int n) {
  unsigned hash = 0;
  // CHECK: :[[@LINE+3]]:3: parallel: pipeline
  // CHECK: stage: lines [[@LINE+3]], [[@LINE+4]], replicated
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1
  for (int i = 0; i < n; i++) {
    unsigned* block = malloc(sizeof *block);
    *block = heavy(i);
    hash = hash * 31 + *block;
    free(block);
  }
  printf("%u\n", hash);
}

int main(void) {
  moved(hidden(N));
  kept_in_memory(hidden(N));
  only_its_own(hidden(N));
  printf("%u\n", digest(out, N));
}

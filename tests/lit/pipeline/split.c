// An inner loop is split between stages, unless a later statement feeds an earlier one.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static void looks_back(int n) {
  unsigned hash = 0, parts[4];
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned base = i * 4;
    for (int c = 0; c < 4; c++) {
      parts[c] = heavy(base + c);
      hash = hash * 31 + parts[c] + (c ? parts[c - 1] : 0);
    }
  }
  printf("back %u\n", hash);
}

static void looks_ahead(int n) {
  unsigned hash = 0, parts[5] = {0};
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    unsigned base = i * 4;
    // RAN-DAG: :[[@LINE+1]] pipeline parallel=30 sequential=0
    for (int c = 0; c < 4; c++) {
      parts[c] = heavy(base + c);
      hash = hash * 31 + parts[c + 1];
    }
  }
  printf("ahead %u\n", hash);
}

static void feeds_back(int n) {
  unsigned hash = 0, parts[4];
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    unsigned chain[5] = {i};
    // WHY-DAG: :[[@LINE+1]]:5: sequential: {{.*}} chain [dependence]
    for (int c = 0; c < 4; c++) {
      parts[c] = heavy(chain[c]);
      chain[c + 1] = hash = hash * 31 + parts[c];
    }
  }
  printf("feeds %u\n", hash);
}

int main(void) {
  looks_back(hidden(N));
  looks_ahead(hidden(30));
  feeds_back(hidden(50));
}

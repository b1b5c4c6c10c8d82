// Ways out of an iteration and out of the loop, and what the code behind them sees.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static void skips(int n) {
  unsigned hash = 0, kept = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    if (i % 3 == 0) continue;
    unsigned value = heavy(i);
    if (value & 1) continue;
    kept++;
    if (value & 2) continue;
    hash = hash * 31 + value + kept;
  }
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    if (i * i > n * 50) break;
    hash = hash * 31 + heavy(i);
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} hash [dependence]
  for (int i = 0; i < n; i++) {
    hash = hash * 31 + heavy(i);
    if (hash % 97 == 0) break;
  }
  printf("skips %u %u\n", hash, kept);
}

static unsigned returns(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=2 sequential=0
  for (int i = 0; i < n; i++) {
    if (i == 700) return hash + i;
    if (i == 600 && n == 601) {
      hash++;
      break;
    }
    hash = hash * 31 + heavy(i);
  }
  return hash;
}

static void jumps(int n) {
  unsigned hash = 0, seen = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    seen = i * 3;
    if (i == 700) goto failed;
    hash = hash * 31 + heavy(seen);
  }
  return;
failed:
  printf("jumps %u %u\n", hash, seen);
}

static void jumps_with_scratch(int n) {
  unsigned hash = 0, scratch[8] = {0};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    if (i == 700) goto failed;
    spread(scratch, 8, i);
    hash = hash * 31 + heavy(digest(scratch, 8));
  }
  return;
failed:
  printf("scratch %u %u\n", hash, scratch[3]);
}

static unsigned leaves_with_pointer(int n) {
  unsigned hash = 0, *last;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: it leaves with values that exist only inside an iteration [early-exit]
  for (int i = 0; i < n; i++) {
    unsigned block[8];
    spread(block, 8, i);
    last = block;
    if (i == 700) return digest(last, 8);
    hash = hash * 31 + heavy(i);
  }
  return hash;
}

static unsigned leaves_with_local(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: it leaves with values that exist only inside an iteration [early-exit]
  for (int i = 0; i < n; i++) {
    unsigned twice = i * 2;
    if (i == 700) return twice;
    hash = hash * 31 + heavy(twice);
  }
  return hash;
}

static void dies(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned value = heavy(i);
    if (i == 700) exit(value % 5 + 1);
    printf("%u\n", value);
  }
}

struct result {
  unsigned value;
};

static void jumps_with_struct(int n) {
  unsigned hash = 0;
  struct result last = {0};
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    if (i == 700) goto failed;
    last.value = heavy(i);
    hash = hash * 31 + heavy(last.value);
  }
  return;
failed:
  printf("struct %u %u\n", hash, last.value);
}

int main(void) {
  jumps_with_struct(hidden(N));
  skips(hidden(N));
  printf("returns %u\n", returns(hidden(N)));
  printf("returns %u\n", returns(hidden(601)));
  jumps(hidden(N));
  jumps_with_scratch(hidden(N));
  printf("pointer %u\n", leaves_with_pointer(hidden(N)));
  printf("local %u\n", leaves_with_local(hidden(N)));
  dies(hidden(N));
}

// A server whose client sends each request only after the last response must not read ahead.
// RUN: cc %s -o %t.plain
// RUN: %python %S/Inputs/client.py %t.plain > %t.expected
// RUN: %heddle cc --heddle-force=pipeline --heddle-mapping=dealt %s -o %t
// RUN: env HEDDLE_THREADS=3 HEDDLE_STATS=1 %python %S/Inputs/client.py %t 2> %t.stats | diff - %t.expected
// RUN: FileCheck %s --check-prefix=RAN < %t.stats
// RUN: %heddle cc --heddle-force=pipeline --heddle-mapping=staged %s -o %t
// RUN: env HEDDLE_THREADS=3 HEDDLE_STATS=1 %python %S/Inputs/client.py %t 2> %t.stats | diff - %t.expected
// RUN: FileCheck %s --check-prefix=RAN < %t.stats
#include "Inputs/common.h"

static void single(void) {
  unsigned hash = 0, request;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  while (scanf("%u", &request) == 1 && request != 0) {
    unsigned value = heavy(request);
    hash = hash * 31 + value;
    printf("%u\n", hash);
  }
}

static void in_rounds(int rounds) {
  unsigned total = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int round = 0; round < rounds; round++) {
    int requests[4];
    for (int k = 0; k < 4; k++) {
      requests[k] = getchar();
      printf("%d\n", requests[k]);
    }
    total = total * 31 + heavy(requests[0]);
  }
  if (total == 0) exit(1);
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  single();
  getchar();
  in_rounds(hidden(10));
}

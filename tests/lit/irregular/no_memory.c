// Without memory for an inspection or a log, loops run as written.
// RUN: %heddle cc --heddle-force=irregular -O1 %s -o %t.par && cc -O1 %s -o %t.seq
// RUN: %t.seq > %t.expected
// RUN: env HEDDLE_THREADS=2 HEDDLE_STATS=1 %t.par 2>&1 > %t.out | FileCheck %s --check-prefix=ROOMY
// RUN: cmp %t.expected %t.out
// RUN: env HEDDLE_THREADS=2 HEDDLE_STATS=1 %t.par tight 2>&1 > %t.out | FileCheck %s --check-prefix=TIGHT
// RUN: cmp %t.expected %t.out
#include <stdio.h>
#include <sys/resource.h>

enum { NODES = 5000, EDGES = 100000 };
static int u[EDGES], v[EDGES];
static double x[NODES], y[NODES];

static void step(void) {
  // ROOMY: no_memory.c:[[#@LINE+2]] irregular parallel=3 sequential=0
  // TIGHT: no_memory.c:[[#@LINE+1]] irregular {{.*}} schedule_bytes=0
  for (int e = 0; e < EDGES; e++) y[u[e]] += x[v[e]] / 3;
  // ROOMY: no_memory.c:[[#@LINE+2]] irregular parallel=3 sequential=0
  // TIGHT: no_memory.c:[[#@LINE+1]] irregular parallel=1 sequential=2
  for (int e = 0; e < EDGES; e++) x[u[e]] = x[v[e]] / 2 + e;
}

int main(int argc, char **argv) {
  (void)argv;
  printf("start\n");
  for (int round = 0; round < 3; round++) {
    for (int e = 0; e < EDGES; e++) u[e] = (e * 7 + round) % NODES, v[e] = (e * 13 + 1) % NODES;
    step();
    struct rlimit none = {0, RLIM_INFINITY};
    if (argc > 1) setrlimit(RLIMIT_AS, &none);
  }
  for (int i = 0; i < NODES; i++) printf("%a %a\n", x[i], y[i]);
  return 0;
}

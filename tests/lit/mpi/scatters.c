// Scatters through seeded random index arrays, which change between calls; and how a user watches and steers them.
// RUN: %same %s --counts 1,2,3,4 -- --heddle-emit=mpi --heddle-force=irregular | FileCheck %s
// RUN: rm -rf %t && mkdir -p %t/live && cd %t && cc -O2 -ffp-contract=off %s -o plain && ./plain > expected
// RUN: %heddle cc --heddle-emit=mpi --heddle-force=irregular -O2 -ffp-contract=off %s -o mesh
// RUN: export HEDDLE_STATS=1
//
// A drifting load is evened out, unless the user forbids it.
// RUN: %mpi 3 ./mesh 2> stats | cmp - expected && grep -E 'irregular.* imbalance=1\.0.* rebalances=[1-9]' stats
// RUN: HEDDLE_REBALANCE=off %mpi 3 ./mesh 2> stats | cmp - expected && grep -E 'imbalance=(1\.[1-9]|2).* moved=0' stats
//
// RUN: seq 400 | sed 's/.*/1\r/' > parts && echo rebalance > live/control
// RUN: HEDDLE_PARTITION=parts HEDDLE_REBALANCE=off HEDDLE_MONITOR=live HEDDLE_SNAPSHOT=force,mass HEDDLE_COORDINATES=xy \
// RUN:   %mpi 2 ./mesh 2> stats | cmp - expected && grep -E 'rebalances=1 moved=[1-9]' stats
// RUN: grep scatters.c live/index.html && grep -a force live/snapshot-000001.vtk && test ! -e live/control
// RUN: HEDDLE_PARTITION=rcb HEDDLE_COORDINATES=xy %mpi 2 ./mesh 2> stats | cmp - expected && not grep warning stats
// RUN: printf '0\n7\n' > parts && HEDDLE_PARTITION=parts %mpi 2 ./mesh 2> stats | cmp - expected
// RUN: grep 'parts:2: there is no such rank' stats
#include <stdio.h>

enum { NODES = 400, EDGES = 3000 };
static int u[EDGES], v[EDGES];
static double force[NODES][2], mass[NODES], xy[NODES][2], weight[EDGES];
static unsigned seed = 1;

static int draw(int bound) { return (int)((seed = seed * 1664525u + 1013904223u) >> 8) % bound; }

static void step(void) {
  double energy = 0;
  int hits = 0;
  // CHECK-DAG: scatters.c:[[#@LINE+1]] irregular parallel=16 {{.*}} inspections=8
  for (int e = 0; e < EDGES; e++) {
    const double f = weight[e] * (mass[u[e]] - mass[v[e]]);
    force[u[e]][0] += f;
    force[v[e]][1] -= f / 3;
    energy += f;
    hits += f > 0;
  }
  // CHECK-DAG: scatters.c:[[#@LINE+1]] loop parallel=16
  for (int i = 0; i < NODES; i++) mass[i] = mass[i] / 2 + (force[i][0] > force[i][1]) + xy[i][0] / 99;
  printf("%a %d\n", energy, hits);
}

int main(void) {
  for (int i = 0; i < NODES; i++) xy[i][0] = i, xy[i][1] = i % 2, mass[i] = i / 7.0;
  for (int round = 0; round < 8; round++) {
    for (int e = 0; e < EDGES; e++) {
      u[e] = e < 300 * round ? draw(100) : draw(NODES);
      v[e] = draw(8) ? (u[e] + draw(5)) % NODES : u[e];
      weight[e] = (draw(2001) - 1000) / 7.0;
    }
    step(), step();
  }
  fwrite(force, 1, sizeof force, stdout);
  return 0;
}

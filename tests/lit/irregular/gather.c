// Scatters through seeded random index arrays, with duplicates, self-edges and changes between calls.
// RUN: %same %s -- --heddle-force=irregular | FileCheck %s --check-prefix=RAN
// RUN: %same %s --mode races -- --heddle-force=irregular
// RUN: %heddle explain %s --force=irregular | FileCheck %s --implicit-check-not="are logged"
#include <stdio.h>

enum { NODES = 97, EDGES = 3000, LONG_ROW = 30000 };
static int u[EDGES], v[EDGES];
static double weight[EDGES], sums[NODES][3];
static float narrow[NODES];
static unsigned char counts[NODES];
static unsigned state = 1;

static int draw(int bound) { return (int)((state = state * 1664525u + 1013904223u) >> 8) % bound; }

static void edges(void) {
  // RAN: gather.c:[[#@LINE+2]] irregular parallel=4
  // CHECK: updates of sums are logged
  for (int e = 0; e < EDGES; e++)
    for (int k = 0; k < 3; k++) {
      sums[u[e]][k] += weight[e] * (k + 1);
      sums[v[e]][k] -= weight[e] / 3;
    }
}

static double pairs(void) {
  double energy = 0.1, last = 0;
  int e, hits = 0;
  // RAN: gather.c:[[#@LINE+2]] irregular parallel=4
  // CHECK: updates of counts, energy, narrow, sums are logged
  for (e = 0; e < EDGES; e++) {
    if (weight[e] < 0) continue;
    sums[u[e]][2] += weight[e];
    sums[u[e]][0] -= weight[e] / 7;
    sums[v[e]][1] = sums[v[e]][1] - weight[e];
    narrow[v[e]] += weight[e] / 9;
    energy += weight[e];
    hits++;
    last = weight[e];
    if (e % 3) counts[u[e]]++;
  }
  return energy + hits + last + e;
}

static void fills_the_log(void) {
  // RAN: gather.c:[[#@LINE+2]] irregular parallel=4
  // CHECK: updates of narrow are logged
  for (int i = 0; i < 5; i++)
    for (int k = 0; k < LONG_ROW; k++) narrow[u[(k + i) % EDGES]] += weight[k % EDGES];
}

static double near_misses(void) {
  double total = 0;
  for (int e = 0; e < EDGES; e++) sums[u[e]][0] += sums[v[e]][0] / 1024;
  for (int e = 0; e < EDGES; e++) total += (narrow[u[e]] += 1);
  for (int e = 0; e < EDGES; e++) {
    narrow[u[e]] += 1;
    if (e % 500 == 0) narrow[v[e]] = 0;
  }
  for (int e = 0; e < EDGES; e++) {
    total += weight[e];
    narrow[u[e]] += total;
  }
  return total;
}

int main(void) {
  for (int round = 0; round < 4; round++) {
    for (int e = 0; e < EDGES; e++) {
      u[e] = draw(round == 2 ? 2 : NODES);
      v[e] = draw(8) ? draw(NODES) : u[e];
      weight[e] = (draw(2001) - 1000) / 7.0;
      weight[e] *= 1 << draw(20);
    }
    edges();
    printf("%a\n", pairs());
    fills_the_log();
    for (int i = 0; i < NODES; i++) printf("%a %a %a %a %d\n", sums[i][0], sums[i][1], sums[i][2], narrow[i], counts[i]);
    printf("%a\n", near_misses());
  }
  return 0;
}

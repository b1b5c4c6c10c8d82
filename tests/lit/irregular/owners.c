// Owners on seeded random index arrays, with duplicates, self-edges, gaps and changes between calls.
// Forced, executions alternate between owners and gather, so each round calls twice.
// RUN: %same %s -- --heddle-force=irregular | FileCheck %s --check-prefix=RAN
// RUN: %same %s --mode races -- --heddle-force=irregular
// RUN: %heddle explain %s --force=irregular | FileCheck %s --implicit-check-not="an owner"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODES = 211, EDGES = 2000, ROUNDS = 5 };
struct node { float mass; short kind; double x[2]; };
struct mesh { int edges, *u, *v; struct node *nodes; double (*force)[3]; };
static int u[EDGES], v[EDGES];
static double weight[EDGES], state[NODES][4], sums[NODES][4], wide[NODES][40], flat[3 * NODES], kept[EDGES];
static unsigned char counts[NODES];
static unsigned seed = 1;

static int draw(int bound) { return (int)((seed = seed * 1664525u + 1013904223u) >> 8) % bound; }

static void edges(void) {
  // RAN: owners.c:[[#@LINE+2]] irregular parallel=10 {{.*}} inspections=5
  // CHECK: each row of counts, sums an owner, {{.*}} copies of counts, state, sums
  for (int e = 0; e < EDGES; e++) {
    int a = u[e], b = v[e];
    if (a == 7) continue;
    for (int k = 1; k < 4; k++) {
      sums[a][k] += weight[e] * state[b][k];
      sums[b][k] = sums[b][k] - state[a][k - 1] / 3;
    }
    if (e % 3) counts[b]++;
  }
}

static void members(const struct mesh *m) {
  // RAN: owners.c:[[#@LINE+2]] irregular parallel=10 {{.*}} inspections=5
  // CHECK: each row of m->force an owner, {{.*}} copies of m->force, m->nodes
  for (int e = 0; e < m->edges; e++) {
    m->force[m->u[e]][2] += fabs(m->nodes[m->v[e]].x[1]) * m->nodes[m->u[e]].mass;
    m->force[m->v[e]][0] *= 1 + m->nodes[m->u[e]].kind / 1024.0;
  }
}

// Nothing is copied that is too wide, or that the loop may not touch: `far` leads out of `state`.
static void in_place(void) {
  // RAN: owners.c:[[#@LINE+2]] irregular parallel=10 {{.*}} inspections=5
  // CHECK: each row of flat, wide an owner, which does its updates in the loop's order{{$}}
  for (int e = 0; e < EDGES; e++) {
    int a = u[e], b = v[e], far = b + (e % 2) * 1000000;
    wide[a][e % 40] += weight[e];
    if (weight[e] * (e % 2 - 1) > 0) flat[3 * b + 1] -= state[far][0];
  }
}

// The inspector finds a negative key, and the loop is gathered.
static void shifted(double *middle) {
  // RAN: owners.c:[[#@LINE+2]] irregular parallel=10 {{.*}} schedule_bytes=0
  // CHECK: each row of middle an owner
  for (int e = 0; e < EDGES; e++) middle[u[e] - 100] += weight[e];
}

static double near_misses(void) {
  double total = 0, *p = flat;
  for (int e = 0; e < EDGES; e++) {
    flat[u[e]] += weight[e];
    total += weight[e];
  }
  for (int e = 0; e < EDGES; e++) {
    flat[u[e]] += weight[e];
    kept[e] += 1;
  }
  for (int e = 0; e < EDGES; e++) {
    p[u[e]] += weight[e];
    (p + 1)[v[e]] += weight[e] / 3;
  }
  for (int e = 0; e < EDGES; e++) flat[(int)fabs(weight[e] / 3) % NODES] += weight[e];
  return total + kept[5];
}

static void print(const double *values, int count) {
  for (int i = 0; i < count; i++) printf("%a\n", values[i]);
}

int main(void) {
  struct mesh m = {EDGES, u, v, calloc(NODES, sizeof *m.nodes), calloc(NODES, sizeof *m.force)};
  for (int i = 0; i < NODES; i++) {
    m.nodes[i] = (struct node){draw(99) / 7.0f, (short)draw(9), {0, draw(99) / 7.0}};
    for (int k = 0; k < 4; k++) state[i][k] = draw(999) / 7.0;
    m.force[i][0] = 1;
  }
  for (int round = 0; round < ROUNDS; round++) {
    for (int e = 0; e < EDGES; e++) {
      u[e] = round == 3 ? e % NODES : draw(round == 2 ? 3 : NODES);
      v[e] = round == 3 ? (e + 1) % NODES : draw(8) ? draw(NODES / 2) * 2 : u[e];
      weight[e] = (draw(2001) - 1000) / 7.0;
      weight[e] *= 1 << draw(20);
    }
    for (int call = 0; call < 2; call++) {
      edges();
      members(&m);
      in_place();
      shifted(flat + 100);
      printf("%a %d\n", near_misses(), counts[round * 2]);
    }
    for (int i = 0; i < NODES; i++) print(sums[i], 4), print(m.force[i], 3), print(wide[i], 40);
    print(flat, 3 * NODES);
  }
  return 0;
}

/* The graph library: what it promises for any graph, and how good its cuts are for some. */
#include "graphs.h"

#include <signal.h>

static drawn_graph drawn;
static const heddle_graph* const graph = &drawn.graph;
static int32_t part[MOST_VERTICES], old[MOST_VERTICES];

enum { MOST_PARTS = 40 };

/* Anything from dust to a clique, with weights that are absent, zero, uneven or huge. */
static void draw_any(uint64_t* seed) {
  const int32_t vertices = pick(seed, pick(seed, 3) ? 250 : 12);
  for (int32_t i = 0; i < 2 * vertices; i++) drawn.coordinates[i] = pick(seed, 40);
  join_near(&drawn, vertices, pick(seed, vertices < 30 ? 60 : 8));
  const int32_t bounds[] = {1, 2, 10, 1000, INT32_MAX};
  const int32_t heaviest = bounds[pick(seed, COUNT(bounds))], longest = bounds[pick(seed, COUNT(bounds))];
  for (int32_t v = 0; v < vertices; v++) {
    drawn.weights[v] = pick(seed, heaviest);
    for (int32_t e = drawn.first[v]; e < drawn.first[v + 1]; e++)
      drawn.edge_weights[e] = (int32_t)((int64_t)(v + 1) * (drawn.adjacent[e] + 1) * 48271 % longest);
  }
  if (pick(seed, 5) == 0) drawn.weights[pick(seed, vertices + 1)] = pick(seed, 400);
  if (pick(seed, 3)) drawn.graph.weights = drawn.weights;
  if (pick(seed, 2)) drawn.graph.edge_weights = drawn.edge_weights;
  if (pick(seed, 2)) drawn.graph.coordinates = NULL;
}

static void check_range(int parts) {
  for (int32_t v = 0; v < graph->vertices; v++) CHECK(part[v] >= 0 && part[v] < parts);
}

static int32_t moved(void) {
  int32_t count = 0;
  for (int32_t v = 0; v < graph->vertices; v++) count += part[v] != old[v];
  return count;
}

/* Within the tolerance, or within one vertex of the mean. */
static void check_balance(int parts, double tolerance) {
  double total = 0, heaviest = 0;
  for (int32_t v = 0; v < graph->vertices; v++) {
    const double weight = graph->weights ? graph->weights[v] : 1;
    total += weight;
    if (weight > heaviest) heaviest = weight;
  }
  const double imbalance = heddle_graph_imbalance(graph, parts, part);
  CHECK(imbalance <= tolerance + 1e-9 || imbalance <= 1 + heaviest * parts / total + 1e-9);
}

static void any_bisection(void) {
  for (uint64_t seed = 1, trial = 0; trial < 300; trial++) {
    draw_any(&seed);
    const int parts = 1 + pick(&seed, MOST_PARTS);
    CHECK(heddle_graph_bisect(graph, parts, part));
    check_range(parts);
    int32_t sizes[MOST_PARTS] = {0}, used = 0;
    for (int32_t v = 0; v < graph->vertices; v++) used += sizes[part[v]]++ == 0;
    CHECK(used == (parts < graph->vertices ? parts : graph->vertices));
    if (!graph->weights) check_balance(parts, 1);
  }
}

static void any_exchange(void) {
  for (uint64_t seed = 2, trial = 0; trial < 400; trial++) {
    draw_any(&seed);
    const int parts = 1 + pick(&seed, MOST_PARTS), used = 1 + pick(&seed, parts);
    const double tolerance = 1 + pick(&seed, 4) * 0.03;
    const bool refines = pick(&seed, 4) == 0;
    for (int32_t v = 0; v < graph->vertices; v++) old[v] = pick(&seed, used);
    if (pick(&seed, 2)) CHECK(heddle_graph_bisect(graph, used, old));
    memcpy(part, old, sizeof part);
    CHECK(heddle_graph_exchange(graph, parts, part, tolerance, refines));
    check_range(parts);
    check_balance(parts, tolerance);
    const double before = heddle_graph_imbalance(graph, parts, old);
    const bool is_weightless = before == 1 && graph->weights;
    if (before < tolerance && !is_weightless)
      CHECK(refines ? heddle_graph_cut(graph, part) <= heddle_graph_cut(graph, old) : moved() == 0);
    if (!refines) CHECK(heddle_graph_imbalance(graph, parts, part) <= before);

    CHECK(heddle_graph_exchange(graph, parts, old, tolerance, refines));
    CHECK(moved() == 0);
  }
}

static void grid_cuts(void) {
  draw_grid(&drawn, 48, 48);
  CHECK(heddle_graph_bisect(graph, 16, part));
  CHECK(heddle_graph_cut(graph, part) == 288 && heddle_graph_imbalance(graph, 16, part) == 1);
  drawn.graph.coordinates = NULL;
  CHECK(heddle_graph_bisect(graph, 16, part) && heddle_graph_exchange(graph, 16, part, 1.03, true));
  CHECK(heddle_graph_cut(graph, part) <= 350 && heddle_graph_imbalance(graph, 16, part) <= 1.03);
}

/* A dense drop in a thin vapour, one side of which grows heavier. */
static void drop(void) {
  uint64_t seed = 3;
  for (int32_t i = 0; i < 2 * 3000; i++) drawn.coordinates[i] = pick(&seed, i % 8 < 2 ? 4000 : 400);
  join_near(&drawn, 3000, 35);
  drawn.graph.weights = drawn.weights;
  for (int parts = 2; parts <= 32; parts *= 4) {
    for (int32_t v = 0; v < 3000; v++) drawn.weights[v] = 10 * (1 + drawn.first[v + 1] - drawn.first[v]);
    CHECK(heddle_graph_bisect(graph, parts, old));
    for (int32_t v = 0; v < 3000; v++)
      if (old[v] == 0) drawn.weights[v] += drawn.weights[v] / 2;
    memcpy(part, old, sizeof part);
    CHECK(heddle_graph_exchange(graph, parts, part, 1.05, false));
    CHECK(heddle_graph_imbalance(graph, parts, part) <= 1.05);
    CHECK(moved() < 3000 / parts);
    CHECK(heddle_graph_cut(graph, part) < heddle_graph_cut(graph, old) * 13 / 10);
  }
}

/* The most that any renumbering keeps, by trying them all. */
static int32_t most_kept(int32_t shared[][MOST_PARTS], int parts, int row, unsigned taken) {
  int32_t most = 0;
  for (int column = 0; row < parts && column < parts; column++) {
    if (taken >> column & 1) continue;
    const int32_t kept = shared[row][column] + most_kept(shared, parts, row + 1, taken | 1u << column);
    if (kept > most) most = kept;
  }
  return most;
}

static void matching(void) {
  for (uint64_t seed = 4, trial = 0; trial < 200; trial++) {
    draw_any(&seed);
    const int parts = 1 + pick(&seed, 6);
    int32_t shared[MOST_PARTS][MOST_PARTS] = {{0}};
    for (int32_t v = 0; v < graph->vertices; v++) {
      part[v] = pick(&seed, parts);
      old[v] = pick(&seed, parts);
      shared[part[v]][old[v]]++;
    }
    const int64_t cut = heddle_graph_cut(graph, part);
    CHECK(heddle_graph_match(graph, parts, old, part));
    CHECK(heddle_graph_cut(graph, part) == cut);
    CHECK(graph->vertices - moved() == most_kept(shared, parts, 0, 0));
  }
}

/* Shuffled strips find their way back onto a chain of processors. */
static void placement(void) {
  enum { PARTS = 8 };
  draw_grid(&drawn, PARTS, 5);
  int32_t chain[PARTS * PARTS], flat[PARTS * PARTS];
  for (int i = 0; i < PARTS * PARTS; i++) chain[i] = abs(i / PARTS - i % PARTS), flat[i] = chain[i] > 0;
  for (int32_t v = 0; v < graph->vertices; v++) old[v] = part[v] = v * 3 % PARTS;
  CHECK(heddle_graph_place(graph, PARTS, flat, part) && moved() == 0);
  CHECK(heddle_graph_place(graph, PARTS, chain, part));
  for (int32_t v = 1; v < PARTS; v++) CHECK(abs(part[v] - part[v - 1]) == 1 && part[v] == part[v + PARTS]);
}

#ifdef HEDDLE_METIS

static void ignore_signal(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
}

/* The test fails on any output. */
static void any_metis(void) {
  CHECK(sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = ignore_signal, .sa_flags = SA_SIGINFO},
                  NULL) == 0);
  srandom(7); /* NOLINT(bugprone-random-generator-seed) */
  const long expected = random();
  srandom(7); /* NOLINT(bugprone-random-generator-seed) */
  for (uint64_t seed = 5, trial = 0; trial < 300; trial++) {
    draw_any(&seed);
    const int parts = 1 + pick(&seed, MOST_PARTS);
    CHECK(heddle_graph_metis(graph, parts, part) && heddle_graph_metis(graph, parts, old));
    check_range(parts);
    CHECK(moved() == 0);
  }
  struct sigaction action;
  CHECK(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_sigaction == ignore_signal);
  CHECK((action.sa_flags & (SA_SIGINFO | SA_RESETHAND)) == SA_SIGINFO);
  CHECK(random() == expected);
}

#else

static void any_metis(void) {
  draw_grid(&drawn, 4, 4);
  CHECK(!heddle_graph_metis(graph, 2, part));
}

#endif

int main(int argc, char** argv) {
  const test_case cases[] = {CASE(any_bisection), CASE(any_exchange), CASE(any_metis), CASE(grid_cuts),
                             CASE(drop),          CASE(matching),     CASE(placement)};
  return run_case(cases, COUNT(cases), argc, argv);
}

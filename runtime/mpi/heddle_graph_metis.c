/* METIS's k-way partitioning, kept from touching the program around it.
 *
 * METIS 5.1 calls srand and rand. It catches SIGABRT and SIGTERM, and puts the old handlers back without
 * their flags. It adds weights in 32 bits, divides by zero for one part, and complains on stdout when one
 * side of a bisection is left without vertices. */
#ifdef HEDDLE_METIS

#include <metis.h>
#include <signal.h>

static int graph_call_metis(idx_t vertices, idx_t* first, idx_t* adjacent, idx_t* weights,
                            idx_t* edge_weights, idx_t parts, idx_t* part) {
  sigset_t terminations, mask;
  sigemptyset(&terminations);
  sigaddset(&terminations, SIGTERM);
  sigprocmask(SIG_BLOCK, &terminations, &mask);
  struct sigaction on_abort, on_termination;
  sigaction(SIGABRT, NULL, &on_abort);
  sigaction(SIGTERM, NULL, &on_termination);
  int32_t own_state[32]; /* as large as the default, so the parts are those of gpmetis */
  char* programs_state = initstate(1, (char*)own_state, sizeof own_state);

  idx_t constraints = 1, cut = 0;
  const int status = METIS_PartGraphKway(&vertices, &constraints, first, adjacent, weights, NULL,
                                         edge_weights, &parts, NULL, NULL, NULL, &cut, part);

  setstate(programs_state);
  sigaction(SIGABRT, &on_abort, NULL);
  sigaction(SIGTERM, &on_termination, NULL);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  return status;
}

static idx_t* graph_metis_indices(graph_pool* pool, const int32_t* values, int64_t count) {
  idx_t* copy = graph_take(pool, count, sizeof *copy);
  for (int64_t i = 0; copy && i < count; i++) copy[i] = values[i];
  return copy;
}

/* Scaled down until their sum is safe, and raised to `least`. */
static idx_t* graph_metis_weights(graph_pool* pool, const int32_t* values, int32_t count, int32_t least) {
  if (!values) return NULL;
  int64_t total = 0;
  for (int32_t i = 0; i < count; i++) total += values[i];
  const int64_t divisor = total / (INT32_MAX / 4) + 1;
  idx_t* copy = graph_take(pool, count, sizeof *copy);
  for (int32_t i = 0; copy && i < count; i++)
    copy[i] = (idx_t)graph_max((values[i] + divisor - 1) / divisor, least);
  return copy;
}

/* With no vertex above half of a part, no side of a bisection comes out empty. */
static bool graph_suits_metis(const heddle_graph* graph, int parts) {
  return parts > 1 && graph_ends(graph) > 0 &&
         graph_heaviest_vertex(graph) <= graph_total_weight(graph) / parts / 2;
}

bool heddle_graph_metis(const heddle_graph* given, int parts, int32_t* part) {
  const double tolerance = 1.03; /* METIS's own */
  const heddle_graph graph = graph_with_weight(given);
  if (!graph_suits_metis(&graph, parts))
    return heddle_graph_bisect(&graph, parts, part) &&
           heddle_graph_exchange(&graph, parts, part, tolerance, true);
  graph_pool pool = {0};
  idx_t* first = graph_metis_indices(&pool, graph.first, (int64_t)graph.vertices + 1);
  idx_t* adjacent = graph_metis_indices(&pool, graph.adjacent, graph_ends(&graph));
  idx_t* weights = graph_metis_weights(&pool, graph.weights, graph.vertices, 0);
  idx_t* edge_weights = graph_metis_weights(&pool, graph.edge_weights, graph_ends(&graph), 1);
  idx_t* result = graph_take(&pool, graph.vertices, sizeof *result);
  const bool is_done = !pool.has_failed && graph_call_metis(graph.vertices, first, adjacent, weights,
                                                            edge_weights, parts, result) == METIS_OK;
  for (int32_t v = 0; is_done && v < graph.vertices; v++) part[v] = (int32_t)result[v];
  return graph_release(&pool) && is_done;
}

#else

bool heddle_graph_metis(const heddle_graph* graph, int parts, int32_t* part) {
  (void)graph, (void)parts, (void)part;
  return false;
}

#endif

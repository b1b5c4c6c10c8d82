/* Generalized dimension exchange, after Xu, Monien and others: balance the loads, then shorten the cut. */

/* What the tolerance allows, or the least that whole vertices do. */
static int64_t graph_load_limit(const heddle_graph* graph, int parts, double tolerance) {
  const int64_t total = graph_total_weight(graph);
  if (tolerance >= parts) return total;
  const int64_t least = graph_max((total + parts - 1) / parts, graph_heaviest_vertex(graph));
  return tolerance > 1 ? graph_max(least, (int64_t)(tolerance * (double)total / parts)) : least;
}

bool heddle_graph_exchange(const heddle_graph* given, int parts, int32_t* part, double tolerance,
                           bool refines) {
  if (parts == 1 || given->vertices == 0) return true;
  const heddle_graph graph = graph_with_weight(given);
  graph_pool pool = {0};
  graph_trade trade = {
      .graph = &graph,
      .part = part,
      .parts = parts,
      .mean = (double)graph_total_weight(&graph) / parts,
      .limit = graph_load_limit(&graph, parts, tolerance),
      .loads = graph_take(&pool, parts, sizeof(int64_t)),
      .map = graph_new_map(&pool, &graph, parts),
      .offers = {graph_new_heap(&pool, graph.vertices), graph_new_heap(&pool, graph.vertices)},
      .is_locked = graph_take_zeros(&pool, graph.vertices, sizeof(bool))};
  if (pool.has_failed) return graph_release(&pool);
  graph_weigh_parts(&trade);
  const bool had_memory = graph_balance(&trade) && (!refines || graph_refine(&trade));
  return graph_release(&pool) && had_memory;
}

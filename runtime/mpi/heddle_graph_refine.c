/* Shortens the cut. Colour by colour, each pair of parts runs a pass of Fiduccia and Mattheyses along its
 * border. Single vertices cannot move a border far, so the passes run on ever finer copies of the graph,
 * from one whose vertices are whole patches; and such cycles repeat, with other patches, while they pay. */

enum {
  GRAPH_PATIENCE = 50, /* moves past the best state, after which a pass gives up */
  GRAPH_SWEEPS = 4,    /* over all borders, on one level */
  GRAPH_CYCLES = 24,
  GRAPH_IDLE_CYCLES = 3
};

typedef struct {
  int32_t* moves;      /* of the current pass */
  int32_t* last_sweep; /* in which each part has changed */
  uint64_t random;
} graph_refinery;

/* The state of a pair of parts. */
typedef struct {
  int64_t heavier; /* of the two loads */
  int64_t gain;
} graph_score;

static graph_score graph_score_of(const graph_trade* t, const graph_border* border, int64_t gain) {
  return (graph_score){graph_max(t->loads[border->parts[0]], t->loads[border->parts[1]]), gain};
}

static bool graph_beats(const graph_trade* t, graph_score a, graph_score b) {
  const bool is_over = a.heavier != b.heavier && graph_max(a.heavier, b.heavier) > t->limit;
  return is_over || a.gain == b.gain ? a.heavier < b.heavier : a.gain > b.gain;
}

/* The side that moves a vertex next, or GRAPH_NONE. A part may go one vertex over the limit for a while. */
static int graph_next_side(const graph_trade* t, const graph_border* border) {
  const int heavy = t->loads[border->parts[1]] > t->loads[border->parts[0]];
  const graph_heap *heavier = &t->offers[heavy], *lighter = &t->offers[!heavy];
  if (lighter->count == 0 || t->loads[border->parts[heavy]] > t->limit)
    return heavier->count > 0 ? heavy : GRAPH_NONE;
  return heavier->count > 0 && heavier->entries[0].key >= lighter->entries[0].key ? heavy : !heavy;
}

/* Moves vertices even at a loss, and then goes back to the best state. Returns whether that is a new one. */
static bool graph_refine_border(graph_trade* t, const graph_border* border, int32_t* moves) {
  graph_offer_side(t, border, 0);
  graph_offer_side(t, border, 1);
  const int32_t patience = (int32_t)graph_min(GRAPH_PATIENCE, 2 + t->offers[0].count + t->offers[1].count);
  graph_score best = graph_score_of(t, border, 0);
  int32_t count = 0, kept = 0;
  for (int64_t gain = 0; count - kept < patience;) {
    const int side = graph_next_side(t, border);
    if (side == GRAPH_NONE) break;
    const graph_entry offer = graph_heap_pop(&t->offers[side]);
    if (graph_weight(t->graph, offer.item) == t->loads[border->parts[side]]) break;
    t->is_locked[moves[count++] = offer.item] = true;
    graph_cross(t, border, side, offer.item);
    const graph_score score = graph_score_of(t, border, gain += offer.key);
    if (graph_beats(t, score, best)) best = score, kept = count;
  }
  for (int32_t i = 0; i < count; i++) {
    t->is_locked[moves[i]] = false;
    if (i >= kept) graph_move(t, moves[i], border->parts[t->part[moves[i]] == border->parts[0]]);
  }
  graph_heap_clear(&t->offers[0]);
  graph_heap_clear(&t->offers[1]);
  return kept > 0;
}

static void graph_refine_level(graph_trade* t, graph_refinery* r) {
  graph_fill(r->last_sweep, t->parts, -1);
  bool has_changed = true;
  for (int32_t sweep = 0; has_changed && sweep < GRAPH_SWEEPS; sweep++) {
    has_changed = false;
    graph_find_borders(&t->map, t->graph, t->parts, t->part);
    graph_colour_borders(&t->map, t->parts);
    for (int32_t b = 0; b < t->map.count; b++) {
      const graph_border* border = &t->map.borders[b];
      int32_t *one = &r->last_sweep[border->parts[0]], *other = &r->last_sweep[border->parts[1]];
      if (graph_max(*one, *other) < sweep - 1 || !graph_refine_border(t, border, r->moves)) continue;
      *one = *other = sweep;
      has_changed = true;
    }
  }
}

static bool graph_refine_cycle(graph_trade* t, graph_refinery* r) {
  graph_pool pool = {0};
  graph_level level;
  bool had_memory = true;
  if (graph_coarsen(t, &pool, &r->random, &level)) {
    graph_trade coarse = *t;
    coarse.graph = &level.graph;
    coarse.part = level.part;
    had_memory = graph_refine_cycle(&coarse, r);
    for (int32_t v = 0; v < t->graph->vertices; v++) t->part[v] = level.part[level.image[v]];
  }
  graph_refine_level(t, r);
  return graph_release(&pool) && had_memory;
}

static bool graph_refine(graph_trade* t) {
  graph_pool pool = {0};
  graph_refinery refinery = {.moves = graph_take(&pool, t->graph->vertices, sizeof(int32_t)),
                             .last_sweep = graph_take(&pool, t->parts, sizeof(int32_t))};
  int64_t cut = heddle_graph_cut(t->graph, t->part);
  for (int cycle = 0, idle = 0; cycle < GRAPH_CYCLES && idle < GRAPH_IDLE_CYCLES && cut > 0; cycle++) {
    if (pool.has_failed || !graph_refine_cycle(t, &refinery)) {
      pool.has_failed = true;
      break;
    }
    const int64_t before = cut;
    cut = heddle_graph_cut(t->graph, t->part);
    idle = before - cut > before / 400 ? 0 : idle + 1;
  }
  return graph_release(&pool);
}

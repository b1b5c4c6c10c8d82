/* Brings every load under the limit. Border vertices follow the planned flows, those first that cost the
 * least cut. What whole vertices leave over is then settled one vertex at a time. */

enum { GRAPH_BALANCE_ROUNDS = 12 };

typedef struct {
  double debt;     /* the weight that it should have handed on by now, and has not */
  int32_t inflows; /* that it still waits for */
} graph_account;

/* For a bridge, and for a border that has run out: any vertex may start a new one. */
static void graph_offer_members(graph_trade* t, const graph_border* border, int side) {
  const int32_t from = border->parts[side];
  for (int32_t v = t->map.first_member[from]; v != GRAPH_NONE; v = t->map.next_member[v])
    if (t->part[v] == from && graph_weight(t->graph, v) > 0)
      graph_heap_push(&t->offers[side], v, graph_gain(t, v, border->parts[!side]));
}

/* Moves about `amount` of weight, but not the last of it. Returns how much it was. */
static double graph_hand_over(graph_trade* t, const graph_border* border, int side, double amount) {
  graph_heap* offers = &t->offers[side];
  double moved = 0;
  graph_offer_side(t, border, side);
  while (amount - moved >= 0.5) {
    if (offers->count == 0) graph_offer_members(t, border, side);
    if (offers->count == 0) break;
    const int32_t v = graph_heap_pop(offers).item;
    const int64_t weight = graph_weight(t->graph, v);
    if ((double)weight > 2 * (amount - moved) || weight == t->loads[border->parts[side]]) break;
    graph_cross(t, border, side, v);
    moved += (double)weight;
  }
  graph_heap_clear(offers);
  return moved;
}

/* What rounding leaves of one flow is carried over to the next. */
static void graph_follow_flow(graph_trade* t, graph_border* border, graph_account* accounts) {
  const int side = border->flow < 0;
  graph_account *from = &accounts[border->parts[side]], *to = &accounts[border->parts[!side]];
  const double flow = side ? -border->flow : border->flow, due = from->debt + flow;
  const double half_vertex = t->mean * t->parts / t->graph->vertices / 2;
  const double moved = due >= half_vertex ? graph_hand_over(t, border, side, due) : 0;
  from->debt += flow - moved;
  to->debt += moved - flow;
  to->inflows--;
  border->flow = 0;
}

/* A part gives after it has received, since it may have to pass on more than it has. */
static void graph_follow_flows(graph_trade* t, graph_account* accounts) {
  graph_border* borders = t->map.borders;
  memset(accounts, 0, (size_t)t->parts * sizeof *accounts);
  int32_t open = 0;
  for (int32_t b = 0; b < t->map.count; b++)
    if (borders[b].flow != 0) open++, accounts[borders[b].parts[borders[b].flow > 0]].inflows++;
  for (bool is_in_cycle = false; open > 0;) {
    const int32_t before = open;
    for (int32_t b = 0; b < t->map.count; b++) {
      if (borders[b].flow == 0) continue;
      const int32_t from = borders[b].parts[borders[b].flow < 0];
      if (!is_in_cycle && accounts[from].inflows > 0) continue;
      graph_follow_flow(t, &borders[b], accounts);
      open--;
    }
    is_in_cycle = open == before;
  }
}

static int64_t graph_overload(const graph_trade* t) {
  int64_t overload = 0;
  for (int32_t p = 0; p < t->parts; p++) overload += graph_max(t->loads[p] - t->limit, 0);
  return overload;
}

/* The neighbouring part with room that suits `v` best, or else `lightest`. */
static int32_t graph_refuge(const graph_trade* t, int32_t v, int32_t lightest) {
  enum { MOST_TRIES = 16 };
  int32_t best = lightest;
  int64_t best_gain = graph_gain(t, v, best);
  for (int32_t e = t->graph->first[v], tries = 0; e < t->graph->first[v + 1] && tries < MOST_TRIES; e++) {
    const int32_t other = t->part[t->graph->adjacent[e]];
    if (other == best || t->loads[other] + graph_weight(t->graph, v) > t->limit) continue;
    const int64_t gain = graph_gain(t, v, other);
    if (gain > best_gain) best = other, best_gain = gain;
    tries++;
  }
  return best;
}

/* Takes vertices from a part until it is under the limit, wherever that makes two loads more even. `light`
 * has the parts, lightest first. Returns whether any has moved. */
static bool graph_relieve(graph_trade* t, int32_t from, graph_heap* light) {
  graph_heap* offers = &t->offers[0];
  for (int32_t v = t->map.first_member[from]; v != GRAPH_NONE; v = t->map.next_member[v])
    if (graph_weight(t->graph, v) > 0)
      graph_heap_push(offers, v, graph_gain(t, v, graph_refuge(t, v, light->entries[0].item)));
  const int64_t before = t->loads[from];
  while (offers->count > 0 && t->loads[from] > t->limit) {
    const int32_t v = graph_heap_pop(offers).item, to = graph_refuge(t, v, light->entries[0].item);
    const int64_t weight = graph_weight(t->graph, v);
    if (t->loads[to] + weight >= t->loads[from]) continue;
    graph_move(t, v, to);
    graph_heap_add(light, from, weight);
    graph_heap_add(light, to, -weight);
  }
  graph_heap_clear(offers);
  return t->loads[from] < before;
}

/* Afterwards, a part over the limit is at most one of its vertices heavier than the lightest. */
static void graph_settle(graph_trade* t, graph_heap* light) {
  for (int32_t p = 0; p < t->parts; p++) graph_heap_push(light, p, -t->loads[p]);
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    graph_list_members(&t->map, t->graph, t->parts, t->part);
    for (int32_t p = 0; p < t->parts; p++)
      if (t->loads[p] > t->limit) has_moved |= graph_relieve(t, p, light);
  }
}

/* A round costs a pass over all edges, which a few vertices too many are not worth. */
static void graph_balance_in_rounds(graph_trade* t, graph_basin* basins, graph_account* accounts) {
  const double crumbs = t->mean * t->parts / t->graph->vertices * t->parts / 4;
  int64_t overload = graph_overload(t);
  for (int round = 0; round < GRAPH_BALANCE_ROUNDS; round++) {
    graph_find_borders(&t->map, t->graph, t->parts, t->part);
    graph_plan_flows(t, basins);
    graph_follow_flows(t, accounts);
    const int64_t left = graph_overload(t);
    if ((double)left <= crumbs || left >= overload) break;
    overload = left;
  }
}

static bool graph_balance(graph_trade* t) {
  const int64_t heaviest = graph_heaviest_load(t);
  if (heaviest <= t->limit) return true;
  graph_pool pool = {0};
  graph_basin* basins = graph_take(&pool, t->parts, sizeof *basins);
  graph_account* accounts = graph_take(&pool, t->parts, sizeof *accounts);
  int32_t* original = graph_take(&pool, t->graph->vertices, sizeof *original);
  graph_heap light = graph_new_heap(&pool, t->parts);
  if (pool.has_failed) return graph_release(&pool);

  graph_copy(original, t->part, t->graph->vertices);
  graph_balance_in_rounds(t, basins, accounts);
  graph_settle(t, &light);
  if (graph_heaviest_load(t) >= heaviest) {
    graph_copy(t->part, original, t->graph->vertices);
    graph_weigh_parts(t);
  }
  return graph_release(&pool);
}

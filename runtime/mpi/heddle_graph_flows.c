/* How much weight is to cross each border. Dimension exchange runs on the loads alone: colour by colour, the
 * heavier part of each pair hands the lighter a share of their difference. Only what lies above an aim is
 * handed on, so the flows grow with the imbalance and stay near it.
 *
 * Where the parts fall into groups that do not touch, bridges lead from heavy groups to light ones. */

enum { GRAPH_EXCHANGES = 4000000 }; /* the most that one plan may take */

typedef struct {
  double load;     /* as planned */
  int64_t longest; /* of its borders */
  int32_t group;   /* a part nearer to the leader of its group, or itself if it leads */
  /* For a leader: */
  int32_t size, heaviest, lightest;
  double surplus; /* over the mean */
} graph_basin;

static int32_t graph_leader(graph_basin* basins, int32_t p) {
  for (; basins[p].group != p; p = basins[p].group) basins[p].group = basins[basins[p].group].group;
  return p;
}

static void graph_find_groups(const graph_trade* t, graph_basin* basins) {
  for (int32_t p = 0; p < t->parts; p++)
    basins[p] = (graph_basin){.load = (double)t->loads[p], .group = p, .heaviest = p, .lightest = p};
  for (int32_t b = 0; b < t->map.count; b++) {
    const int32_t* pair = t->map.borders[b].parts;
    const int32_t leader = graph_leader(basins, pair[0]);
    basins[graph_leader(basins, pair[1])].group = leader;
    for (int side = 0; side < 2; side++)
      basins[pair[side]].longest = graph_max(basins[pair[side]].longest, t->map.borders[b].length);
  }
  for (int32_t p = 0; p < t->parts; p++) {
    graph_basin* group = &basins[graph_leader(basins, p)];
    group->size++;
    group->surplus += basins[p].load - t->mean;
    if (t->loads[p] > t->loads[group->heaviest]) group->heaviest = p;
    if (t->loads[p] < t->loads[group->lightest]) group->lightest = p;
  }
}

/* Each bridge settles the account of one of its groups, so there are fewer bridges than parts. */
static void graph_build_bridges(graph_trade* t, graph_basin* basins, double aim) {
  const double slack = aim - t->mean;
  for (int32_t heavy = 0, light = 0; heavy < t->parts && light < t->parts;) {
    graph_basin *from = &basins[heavy], *to = &basins[light];
    const double excess = from->surplus - from->size * slack, room = to->size * slack - to->surplus;
    if (excess <= 0) {
      heavy++;
    } else if (room <= 0) {
      light++;
    } else {
      const int32_t bridge = graph_add_border(&t->map, from->heaviest, to->lightest);
      const double flow = t->map.borders[bridge].flow = excess < room ? excess : room;
      from->surplus -= flow, basins[from->heaviest].load -= flow;
      to->surplus += flow, basins[to->lightest].load += flow;
      if (excess < room)
        from->size = 0, from->surplus = 0;
      else
        to->size = 0, to->surplus = 0;
    }
  }
}

/* More than half of the difference converges faster. A short border carries less, or it would bulge. */
static double graph_share(const graph_border* border, const graph_basin* from) {
  const double relative = (double)(border->length + 1) / (double)(from->longest + 1);
  return 0.7 * (relative > 0.05 ? relative : 0.05);
}

static void graph_exchange_loads(graph_border* border, graph_basin* basins, double aim) {
  const int side = basins[border->parts[1]].load > basins[border->parts[0]].load;
  graph_basin *from = &basins[border->parts[side]], *to = &basins[border->parts[!side]];
  if (from->load <= aim) return;
  double flow = graph_share(border, from) * (from->load - to->load);
  if (flow > from->load - aim) flow = from->load - aim;
  from->load -= flow;
  to->load += flow;
  border->flow += side ? -flow : flow;
}

/* The aim is below the limit, to leave room for the rounding to whole vertices. */
static void graph_plan_flows(graph_trade* t, graph_basin* basins) {
  const double slack = (double)t->limit - t->mean;
  const double aim = t->mean + 0.6 * slack, enough = t->mean + 0.7 * slack + 0.01;
  graph_find_groups(t, basins);
  graph_build_bridges(t, basins, aim);
  graph_colour_borders(&t->map, t->parts);
  bool is_even = false;
  for (int64_t work = 0; !is_even && work < GRAPH_EXCHANGES; work += t->map.count + t->parts) {
    for (int32_t b = 0; b < t->map.count; b++) graph_exchange_loads(&t->map.borders[b], basins, aim);
    is_even = true;
    for (int32_t p = 0; p < t->parts; p++) is_even &= basins[p].load <= enough;
  }
}

/* Watches the load of a scatter, and moves keys between ranks when that pays or the user asks. A key's rows
 * follow it by themselves, as the next route finds them missing.
 *
 * A load is counted, in the keys that a rank's iterations touch, so that it is the same in every run. Time
 * only weighs a gain against a cost. */

#include <locale.h>

enum { EXCHANGE_ROUNDS = 12, MOST_SAMPLES = 512, PAGE_INTERVAL = 500 * MILLISECOND, TIME_PER_EDGE = 100 };
#define EVEN_ENOUGH 1.03

typedef struct {
  double threshold;
  double imbalance, worst;
  int64_t loads[MAX_RANKS];
  int64_t executions, inspections, rebalances, moved, cut;
  nanoseconds spent; /* on rank 0, in all executions */
  nanoseconds cost;  /* of the latest rebalancing */
  nanoseconds shown;
  LIST(heddle_sample) samples;
} balance;

static double first_threshold(void) {
  const char* text = setting("HEDDLE_IMBALANCE", "1.08");
  char* rest;
  const double threshold = strtod_l(text, &rest, newlocale(LC_ALL_MASK, "C", NULL));
  if (!*rest && threshold >= 1) return threshold;
  port_print("heddle: warning: ignoring HEDDLE_IMBALANCE=%.40s, which is not a number from 1 up\n", text);
  return 1.08;
}

/* A key's weight depends on the partition, since an iteration on a border runs on both sides. So it is
 * weighed again after each exchange, and the most even partition is kept. */
static void even_out(const scatter* s, key_graph* g, int32_t* part, double goal) {
  const size_t count = (size_t)g->graph.vertices, size = count * sizeof *part;
  int32_t* trial = memcpy(zeroed(count, sizeof *part), part, size);
  int64_t loads[MAX_RANKS];
  double best = measure_loads(s, part, loads), latest = best;
  for (int round = 0; round < EXCHANGE_ROUNDS && best > goal; round++) {
    weigh_keys(s, trial, g->weights, count);
    heddle_graph_exchange(&g->graph, world.ranks, trial, 1 + (latest - 1) / 3, false);
    latest = measure_loads(s, trial, loads);
    if (latest >= best) continue;
    best = latest;
    memcpy(part, trial, size);
  }
  free(trial);
}

static void make_mesh(scatter* s, balance* b) {
  s->on = zeroed(1, sizeof *s->on);
  s->on->keeper = s;
  s->on->version = ++latest_version;
  int32_t* part = EXTEND(s->on->part, s->keys);
  key_graph g = graph_of(s, s->keys);
  weigh_keys(s, NULL, g.weights, s->keys);
  if (split_keys(&g, part)) even_out(s, &g, part, EVEN_ENOUGH);
  b->cut = heddle_graph_cut(&g.graph, part);
  drop_graph(&g);
}

/* Returns how many keys moved. */
static int64_t rebalance(scatter* s, balance* b) {
  const nanoseconds start = port_now();
  const size_t count = s->on->part.count;
  int32_t *part = s->on->part.at, *old = memcpy(zeroed(count, sizeof *old), part, count * sizeof *old);
  key_graph g = graph_of(s, count);
  weigh_keys(s, NULL, g.weights, count);
  if (strcmp(setting("HEDDLE_REBALANCE", ""), "metis") == 0 &&
      heddle_graph_metis(&g.graph, world.ranks, part))
    heddle_graph_match(&g.graph, world.ranks, old, part);
  even_out(s, &g, part, b->threshold < EVEN_ENOUGH ? b->threshold : EVEN_ENOUGH);
  int64_t moved = 0;
  for (size_t key = 0; key < count; key++) moved += part[key] != old[key];
  if (moved) s->on->version = ++latest_version;
  b->cut = heddle_graph_cut(&g.graph, part);
  b->rebalances++;
  b->moved += moved;
  b->cost = port_now() - start;
  drop_graph(&g);
  free(old);
  return moved;
}

/* A loop is expected to go on for as long as it has run. */
static bool rebalancing_pays(const scatter* s, const balance* b) {
  if (strcmp(setting("HEDDLE_REBALANCE", ""), "off") == 0) return false;
  const double gain = (double)b->spent * (1 - EVEN_ENOUGH / b->imbalance);
  return b->imbalance > b->threshold ||
         gain > (double)(b->cost ? b->cost : s->seen.heddle_count * TIME_PER_EDGE);
}

static void write_snapshot(const char* directory, const heddle_view* view, const char* names) {
  LIST(heddle_field) fields = {NULL, 0, 0};
  for (size_t length; *names; names += length + (names[length] == ',')) {
    const object* o = array_named(names, length = strcspn(names, ","), (size_t)view->graph->vertices);
    if (o && o->element[0] != 'x')
      APPEND(fields, (heddle_field){o->name, pointer_to(o->rows), o->row_bytes,
                                    (int)(o->row_bytes / element_bytes(o)), element_bytes(o), o->element[0]});
  }
  heddle_monitor_snapshot(directory, view, fields.at, (int)fields.count);
  free(fields.at);
}

static void add_sample(balance* b, int64_t moved) {
  if (b->samples.count == MOST_SAMPLES) {
    b->samples.count /= 2;
    for (size_t i = 0; i < b->samples.count; i++) b->samples.at[i] = b->samples.at[2 * i];
  }
  APPEND(b->samples, (heddle_sample){b->executions, b->imbalance, b->cut, moved});
}

static void show_balance(const char* where, const scatter* s, balance* b, int64_t moved, bool is_over) {
  const char *directory = setting("HEDDLE_MONITOR", NULL), *names = setting("HEDDLE_SNAPSHOT", NULL);
  if (!directory || !s->keys || s->on->keeper != s) return;
  const int64_t every = larger(strtol(setting("HEDDLE_SNAPSHOT_EVERY", "100"), NULL, 10), 1);
  const bool snaps = names && !is_over && (b->executions - 1) % every == 0;
  if (!snaps && !is_over && !moved && b->shown && port_now() - b->shown < PAGE_INTERVAL) return;
  key_graph g = graph_of(s, s->on->part.count);
  weigh_keys(s, s->on->part.at, g.weights, s->on->part.count);
  add_coordinates(&g);
  b->cut = heddle_graph_cut(&g.graph, s->on->part.at);
  add_sample(b, moved);
  const heddle_view view = {where,        &g.graph,      world.ranks,           s->on->part.at, b->loads,
                            b->threshold, b->samples.at, (int)b->samples.count, is_over};
  heddle_monitor_page(directory, &view);
  if (snaps) write_snapshot(directory, &view, names);
  drop_graph(&g);
  b->shown = port_now();
}

/* Before each execution. `is_new` says that the keys have just been inspected. */
static void keep_balance(const char* where, scatter* s, balance* b, bool is_new) {
  if (!b->executions++) b->threshold = first_threshold();
  const bool is_first = !s->on;
  if (is_first) make_mesh(s, b);
  if (s->on->part.count < s->keys) s->on->version = ++latest_version;
  while (s->on->part.count < s->keys) APPEND(s->on->part, (int32_t)(s->keys % (unsigned)world.ranks));
  if (is_new) b->imbalance = measure_loads(s, s->on->part.at, b->loads);
  const char* directory = setting("HEDDLE_MONITOR", NULL);
  const double before = b->threshold;
  const bool keeps = s->on->keeper == s,
             is_asked = keeps && directory && heddle_monitor_orders(directory, &b->threshold);
  const bool is_due = keeps && ((is_new && !is_first) || b->threshold != before) && rebalancing_pays(s, b);
  const int64_t moved = is_asked || is_due ? rebalance(s, b) : 0;
  if (moved) b->imbalance = measure_loads(s, s->on->part.at, b->loads);
  if (b->imbalance > b->worst) b->worst = b->imbalance;
  show_balance(where, s, b, moved, false);
}

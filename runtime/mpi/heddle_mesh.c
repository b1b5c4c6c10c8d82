/* A scatter as rank 0 knows it: the keys that each iteration touches, and a rank for each key. An iteration
 * runs on every rank that owns a key which it updates. The other keys that it reads are that rank's ghosts.
 */

struct mesh {
  LIST(int32_t) part; /* for each key */
  int64_t version;    /* no other mesh has had it */
  const void* keeper; /* the scatter that made it and may rebalance it */
};

static int64_t latest_version;

typedef struct {
  heddle_inspection seen;
  uint32_t keys; /* 0 if it cannot be distributed */
  int64_t version;
  words inputs;
  watcher loads;
  mesh* on;
} scatter;

static void forget_inspection(scatter* s) {
  free(s->seen.heddle_first);
  free(s->seen.heddle_touches);
  watcher_drop(&s->loads);
  s->inputs.count = s->keys = 0;
  s->seen = (heddle_inspection){0, 0, NULL, NULL, NULL};
}

/* Returns whether it had to look again. */
static bool inspect_keys(scatter* s, heddle_slice* slice, void* inputs, size_t size, heddle_int trips) {
  if (s->seen.heddle_trips == trips && memcmp(s->inputs.at, inputs, size) == 0 && !s->loads.failed &&
      !watcher_sees_change(&s->loads))
    return false;
  forget_inspection(s);
  s->version = ++latest_version;
  heddle_inspection counted = {0, 0, NULL, NULL, NULL};
  slice(inputs, trips, &counted);
  if (counted.heddle_count >= INT_MAX / 2) return true;
  s->seen = (heddle_inspection){0, 0, zeroed((size_t)trips + 1, sizeof(unsigned)),
                                zeroed((size_t)counted.heddle_count, sizeof(heddle_touch)), &s->loads};
  slice(inputs, trips, &s->seen);
  s->seen.heddle_first[trips] = (unsigned)s->seen.heddle_count;
  append_bytes(&s->inputs, inputs, size);
  watcher_copy(&s->loads);
  s->keys = key_count(&s->seen);
  return true;
}

/* The ranks that run an iteration. One without updates runs on rank 0. */
static uint64_t runners_of(const scatter* s, const int32_t* part, heddle_int iteration) {
  uint64_t ranks = 0;
  FOR_TOUCHES(touch, &s->seen, iteration)
  if (updates(touch)) ranks |= rank_bit(part[touch->heddle_address]);
  return ranks ? ranks : rank_bit(0);
}

static int64_t cost_of(const scatter* s, heddle_int iteration) {
  return 1 + s->seen.heddle_first[iteration + 1] - s->seen.heddle_first[iteration];
}

/* Fills in each rank's load, and returns the largest over the mean. */
static double measure_loads(const scatter* s, const int32_t* part, int64_t* loads) {
  int64_t total = 0, most = 0;
  memset(loads, 0, (size_t)world.ranks * sizeof *loads);
  for (heddle_int i = 0; i < s->seen.heddle_trips; i++)
    for (uint64_t ranks = runners_of(s, part, i); ranks; ranks &= ranks - 1)
      loads[__builtin_ctzll(ranks)] += cost_of(s, i);
  for (int rank = 0; rank < world.ranks; rank++) {
    total += loads[rank];
    most = larger(most, loads[rank]);
  }
  return (double)most * world.ranks / (double)total;
}

/* Shares each iteration's cost among the keys that it updates in a part, so a part weighs as much as its
 * load. `part` may be null. */
static void weigh_keys(const scatter* s, const int32_t* part, int32_t* weights, size_t count) {
  double *exact = zeroed(count, sizeof *exact), total = 0;
  for (heddle_int i = 0; i < s->seen.heddle_trips; i++) {
    int sharers[MAX_RANKS];
    memset(sharers, 0, (size_t)world.ranks * sizeof *sharers);
    FOR_TOUCHES(touch, &s->seen, i) sharers[part ? part[touch->heddle_address] : 0] += updates(touch);
    FOR_TOUCHES(touch, &s->seen, i)
    if (updates(touch))
      exact[touch->heddle_address] += (double)cost_of(s, i) / sharers[part ? part[touch->heddle_address] : 0];
  }
  for (size_t key = 0; key < count; key++) total += exact[key];
  const double scale = (double)smaller((int64_t)count * 256, INT32_MAX / 8) / total;
  for (size_t key = 0; key < count; key++) weights[key] = 1 + (int32_t)(exact[key] * scale);
  free(exact);
}

/* An iteration joins its first key to each of its others. */
typedef struct {
  heddle_graph graph;
  int32_t *first, *adjacent, *weights;
  double* coordinates;
} key_graph;

static key_graph graph_of(const scatter* s, size_t count) {
  const heddle_touch* all = s->seen.heddle_touches;
  int32_t *first = zeroed(count + 2, sizeof *first), *latest = zeroed(count, sizeof *latest),
          *adjacent = NULL;
  for (int pass = 0; pass < 2; pass++) {
    for (heddle_int i = 0; i < s->seen.heddle_trips; i++) FOR_TOUCHES(touch, &s->seen, i) {
        const int32_t a = (int32_t)all[s->seen.heddle_first[i]].heddle_address,
                      b = (int32_t)touch->heddle_address;
        if (a != b && !adjacent) first[a + 2]++, first[b + 2]++;
        if (a != b && adjacent) adjacent[first[a + 1]++] = b, adjacent[first[b + 1]++] = a;
      }
    if (adjacent) break;
    for (size_t key = 2; key < count + 2; key++) first[key] += first[key - 1];
    adjacent = zeroed((size_t)first[count + 1], sizeof *adjacent);
  }
  for (int32_t key = 0, from = 0, kept = 0; key < (int32_t)count; first[++key] = kept)
    for (; from < first[key + 1]; from++)
      if (latest[adjacent[from]] != key + 1) latest[adjacent[kept++] = adjacent[from]] = key + 1;
  free(latest);
  int32_t* weights = zeroed(count, sizeof *weights);
  return (key_graph){
      {(int32_t)count, first, adjacent, weights, NULL, NULL, 0}, first, adjacent, weights, NULL};
}

static void drop_graph(key_graph* g) {
  free(g->first);
  free(g->adjacent);
  free(g->weights);
  free(g->coordinates);
}

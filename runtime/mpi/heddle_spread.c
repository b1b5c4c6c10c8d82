/* One execution of a distributed loop, from its description to its results. */

enum { LEAST_SPREAD_WORK = 30000, COSTLY_EXECUTIONS = 6, FIRST_REST = 32, LONGEST_REST = 1 << 20 };

/* What a loop keeps between its executions. */
typedef struct {
  heddle_site* site;
  int how;
  int64_t distributed, threaded, sequential, sent_bytes, messages;
  int64_t gathered_before; /* in the whole job, when it was last distributed */
  double excess;           /* the bytes that it moved then, less its operations */
  int costly;              /* executions in a row that moved more bytes than they did operations */
  int64_t rest, next_rest; /* executions to leave to rank 0 */
  scatter keyed;
  balance load;
} spread_loop;

static LIST(spread_loop*) spread_loops;

static struct {
  spread_loop* of;
  wish asked;
  double work;
  LIST(area_given) areas;
  table_given table;
  bool has_scratch;
  results wanted;
  heddle_slice* slice;
  void* inputs;
  size_t input_bytes;
} spread;

/* ---- The description ---- */

static bool is_worth_spreading(void) {
  return (spread.work >= LEAST_SPREAD_WORK && !spread.of->rest) || has_flag(spread.of->site, HEDDLE_FORCED);
}

PUBLIC int heddle_spread_begin(heddle_site* site, int how, heddle_int trips, double work,
                               heddle_uint classes) {
  const int saved = errno;
  if (!site->heddle_counts) {
    spread_loop* added = APPEND(spread_loops, zeroed(1, sizeof(spread_loop)));
    *added = (spread_loop){.site = site, .how = how};
    site->heddle_counts = added;
  }
  spread.of = site->heddle_counts;
  spread.of->sequential++;
  if (spread.of->rest) spread.of->rest--;
  spread.asked =
      (wish){.how = how, .trips = trips, .patches = {spread.asked.patches.at, 0, spread.asked.patches.room}};
  spread.work = work;
  spread.areas.count = spread.wanted.sums.count = spread.wanted.part_bytes = 0;
  spread.wanted.merge = NULL;
  spread.has_scratch = false;
  const bool has_help = world.ranks > 1 || (how <= HEDDLE_BY_CYCLES && thread_limit() > 1);
  errno = saved;
  return trips >= 2 && trips < INT64_MAX / 256 && has_help &&
         (is_worth_spreading() || (classes & heddle_copied));
}

PUBLIC void heddle_spread_area(const void* base, heddle_int begin, heddle_int end, heddle_int stride,
                               int flags, heddle_uint classes, const char* name, const char* element) {
  const int saved = errno;
  if (base && (begin < end || flags & HEDDLE_AREA_WHOLE))
    APPEND(spread.areas, (area_given){(int64_t)(uintptr_t)base, begin, end, stride, flags, classes, name,
                                      element, spread.table});
  spread.has_scratch |= flags & HEDDLE_AREA_SCRATCH;
  errno = saved;
}

PUBLIC void heddle_spread_table(heddle_int begin, heddle_int end, heddle_int stride, heddle_int low,
                                heddle_int high) {
  spread.table = (table_given){begin, end, stride, low, high};
}

PUBLIC void heddle_spread_sum(void* at, size_t size) {
  const int saved = errno;
  APPEND(spread.wanted.sums, (sum_at){at, size == sizeof(float)});
  errno = saved;
}

PUBLIC void heddle_spread_results(heddle_merge* merge, size_t size) {
  spread.wanted.merge = merge;
  spread.wanted.part_bytes = size;
}

PUBLIC void heddle_spread_slice(heddle_slice* slice, void* inputs, size_t size) {
  spread.slice = slice;
  spread.inputs = inputs;
  spread.input_bytes = size;
}

/* ---- Choosing the ranks ---- */

static bool follows_mesh(const patch* p) {
  return p->in->keyed_by && has_rows(p) && p->stride == p->in->row_bytes;
}

static void name_rows(const patch* p, mesh* keyed_by, int64_t rows) {
  if (p->in == &stack_object) return;
  p->in->keyed_by = keyed_by;
  p->in->rows = rows;
  p->in->row_bytes = p->stride;
  p->in->name = p->name;
  p->in->element = p->element;
}

/* Scatters over the same arrays share a partition. */
static void choose_by_keys(bool is_new) {
  scatter* s = &spread.of->keyed;
  EACH(p, spread.asked.patches)
  if (!s->on && is_keyed(p) && is_written(p) && follows_mesh(p)) s->on = p->in->keyed_by;
  EACH(p, spread.asked.patches)
  if (is_keyed(p)) name_rows(p, s->on, p->begin);
  keep_balance(spread.of->site->heddle_where, s, &spread.of->load, is_new);
  EACH(p, spread.asked.patches)
  if (is_keyed(p)) name_rows(p, s->on, p->begin);
  spread.asked.keyed = s;
}

/* A loop over the rows of a mesh goes to their owners, and its other arrays become arrays of that mesh. */
static void choose_by_rows(void) {
  wish* asked = &spread.asked;
  const patch *meshed = NULL, *written = NULL;
  EACH(p, asked->patches) {
    if (follows_mesh(p) && (!meshed || (is_written(p) && !is_written(meshed)))) meshed = p;
    if (p->stride && (!written || (is_written(p) && !is_written(written)))) written = p;
  }
  const int64_t first_key = meshed ? (meshed->begin - meshed->in->rows) / meshed->stride : 0;
  EACH(p, asked->patches) {
    const int64_t rows = p->begin - first_key * p->stride;
    if (has_rows(p) && !p->in->keyed_by)
      name_rows(p, meshed ? meshed->in->keyed_by : NULL,
                rows - p->in->begin < p->stride ? p->in->begin : rows);
  }
  if (asked->trips >= INT_MAX || (!meshed && !written))
    asked->how = HEDDLE_BY_BLOCKS;
  else if (meshed)
    asked->how = BY_MESH;
  if (asked->how != HEDDLE_BY_BLOCKS) asked->guide = meshed ? meshed : written;
}

/* A loop that keeps its order gains from other ranks if they overlap its executions, or hold its data in
 * blocks. */
static bool turns_pay(void) {
  bool is_away = false, is_meshed = false;
  EACH(p, spread.asked.patches) {
    is_away |= p->stride && p->in->held && p->in->held->is_away;
    is_meshed |= p->stride && p->in->keyed_by;
  }
  return has_flag(spread.of->site, HEDDLE_FORCED) ||
         (!is_meshed && (is_away || spread.asked.how == HEDDLE_IN_TURN));
}

/* ---- Running ---- */

/* Sequential code between the executions may keep taking the data back. The loop then stays on rank 0 for a
 * while. */
static void weigh_traffic(spread_loop* of, int64_t sent) {
  static spread_loop* latest;
  if (latest) {
    const bool was_costly = latest->excess + (double)(gathered_bytes - latest->gathered_before) > 0;
    latest->costly = was_costly ? latest->costly + 1 : 0;
    if (latest->costly >= COSTLY_EXECUTIONS) {
      latest->rest = latest->next_rest = clamp(4 * latest->next_rest, FIRST_REST, LONGEST_REST);
      latest->costly = 0;
    }
  }
  latest = of;
  of->gathered_before = gathered_bytes;
  of->excess = (double)sent - spread.work;
}

/* Tables come first, since their rows may turn into groups. */
static bool locate_areas(int64_t floor) {
  EACH(area, spread.areas)
  if (area->flags & HEDDLE_AREA_ROWS && !flatten_rows(area)) return false;
  EACH(area, spread.areas) {
    const heddle_int rows = area->flags & HEDDLE_AREA_KEYED ? spread.of->keyed.keys : spread.asked.trips;
    if (!locate_area(&spread.asked.patches, area, rows, floor)) return false;
  }
  return true;
}

static int run_on_rank_0(void) {
  if (spread.asked.how == HEDDLE_BY_KEYS) return 0;
  spread.asked.how = ON_RANK_0;
  spread.asked.guide = NULL;
  if (world.ranks > 1) bring_home(&spread.asked);
  return -1;
}

static int run_spread(heddle_share_of* code, void* shared, size_t size, int64_t floor) {
  wish* asked = &spread.asked;
  spread_loop* of = spread.of;
  const bool by_keys = asked->how == HEDDLE_BY_KEYS, in_turn = asked->how >= HEDDLE_IN_TURN;
  if ((by_keys && (!is_worth_spreading() || asked->trips >= INT_MAX)) || !ROUNDS_EACH_OPERATION) return 0;
  const bool is_new =
      by_keys && inspect_keys(&of->keyed, spread.slice, spread.inputs, spread.input_bytes, asked->trips);
  of->load.inspections += is_new;
  if (by_keys && !of->keyed.keys) return 0;
  if (world.ranks > 1 && !locate_areas(floor)) return 0;
  if (!is_worth_spreading() || (in_turn && !turns_pay())) return run_on_rank_0();
  if (by_keys) choose_by_keys(is_new || !of->keyed.on);
  if (!by_keys && !in_turn) choose_by_rows();
  const int number = program_for(asked);
  const route* made = &programs[number]->made;
  if (made->clashes) return run_on_rank_0();

  const nanoseconds start = port_now();
  const order given = {.shared_bytes = (int64_t)size,
                       .site = of->site,
                       .code = code,
                       .part_bytes = (int64_t)spread.wanted.part_bytes,
                       .reports = spread.wanted.merge || spread.wanted.sums.count,
                       .ops_each = by_keys || in_turn || spread.has_scratch
                                       ? 0
                                       : operations(spread.work / (double)asked->trips)};
  of->threaded += carry_out(number, given, shared) && world.ranks == 1;
  of->distributed += world.ranks > 1;
  of->sent_bytes += made->sent_bytes;
  weigh_traffic(of, made->sent_bytes);
  of->messages += made->messages;
  if (given.reports) merge_results(&spread.wanted, made, asked->trips, shared);
  of->load.spent += port_now() - start;
  return 1;
}

/* The program's stack comes back before anything in it changes, so the merged results are kept aside
 * meanwhile. */
PUBLIC int heddle_spread_run(heddle_share_of* code, void* shared, size_t size) {
  const int saved = errno;
  void* own = memcpy(needed(aligned_alloc(CACHE_LINE, (size_t)round_up(size + 1, CACHE_LINE))), shared, size);
  EACH(sum, spread.wanted.sums) sum->at = (char*)own + ((char*)sum->at - (char*)shared);
  const int done = run_spread(code, own, size, (int64_t)(uintptr_t)__builtin_dwarf_cfa());
  heddle_fetch(0, BRIEF_CLASS);
  memcpy(shared, own, size);
  free(own);
  errno = saved;
  return done;
}

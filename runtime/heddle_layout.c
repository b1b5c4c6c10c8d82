/* Before a pipeline runs: checks it, shares out its threads, bounds its batches and lays out its memory. All
 * the memory is one block, whose size does not depend on the length of the stream. */
#include "heddle_internal.h"

enum {
  MAX_NAMED_THREADS = 256,
  MAX_BATCH = 4096,
  MAX_NAMED_BATCH = 1 << 16,
  MAX_SLOTS = 1 << 20,
  DEALT_BATCH_BYTES = 256 << 10,
  STAGED_BATCH_BYTES = 64 << 10,
  ROUTED_RING_BYTES = 4 << 20,
  ROUTED_RING_SLOTS = 1 << 17,
  DEFAULT_DEPTH = 2
};

/* ---- Checking ---- */

static bool names_threads(const heddle_pipeline* plan) {
  return (plan->heddle_flags & HEDDLE_STAGED) && plan->heddle_stages[0].heddle_count;
}

static bool is_stage(const heddle_pipeline* plan, int stage) {
  return stage >= 0 && stage < plan->heddle_stage_count;
}

static bool valid_threads(const heddle_stage* stage) {
  return stage->heddle_first >= 0 && stage->heddle_count > 0 &&
         stage->heddle_count <= MAX_NAMED_THREADS - stage->heddle_first;
}

static bool valid_sync(const heddle_pipeline* plan, const heddle_sync* sync) {
  return is_stage(plan, sync->heddle_waiter) && is_stage(plan, sync->heddle_after) &&
         sync->heddle_distance >= (sync->heddle_after < sync->heddle_waiter ? 0 : 1);
}

static bool valid_in_pipeline(const heddle_pipeline* plan, const heddle_private* one) {
  if (one->heddle_mode == HEDDLE_SNAPSHOT)
    return is_stage(plan, one->heddle_element) && plan->heddle_stages[one->heddle_element].heddle_ordered;
  return one->heddle_mode != HEDDLE_FLOAT_SUM && !(one->heddle_mode & HEDDLE_KEEP_LAST);
}

static bool valid_pipeline(const heddle_pipeline* plan, const heddle_private* privates, int count) {
  if (plan->heddle_stage_count < 2 || plan->heddle_stage_count > HEDDLE_MAX_STAGES ||
      plan->heddle_sync_count > HEDDLE_MAX_SYNCS || plan->heddle_token_size > INT_MAX)
    return false;
  bool valid = valid_privates(privates, count);
  for (int i = 0; i < plan->heddle_stage_count && names_threads(plan); i++)
    valid &= valid_threads(&plan->heddle_stages[i]);
  for (int i = 0; i < plan->heddle_sync_count; i++) valid &= valid_sync(plan, &plan->heddle_syncs[i]);
  for (int i = 0; i < count; i++) valid &= valid_in_pipeline(plan, &privates[i]);
  return valid;
}

/* ---- Stages and threads ---- */

static void set_up_stations(stream* s, const heddle_private* privates, int count) {
  for (int i = 0; i < s->stages; i++) {
    const heddle_stage* from = &s->plan->heddle_stages[i];
    s->stations[i] = (station){
        .call = from->heddle_call, .ordered = from->heddle_ordered, .tracked = from->heddle_ordered};
  }
  for (int i = 0; i < s->plan->heddle_sync_count; i++)
    s->stations[s->plan->heddle_syncs[i].heddle_after].tracked = true;
  if (pipeline_has(s, HEDDLE_MAY_EXIT)) s->stations[s->stages - 1].tracked = true;
  for (int i = 0; i < count; i++)
    if (privates[i].heddle_mode == HEDDLE_SNAPSHOT) s->stations[privates[i].heddle_element].snapshots = true;
}

/* These return the number of threads, or 0 if the pipeline cannot run. */
static int use_named_threads(stream* s) {
  int threads = 0;
  bool route_follows = false;
  for (int i = s->stages - 1; i >= 0; i--) {
    const heddle_stage* from = &s->plan->heddle_stages[i];
    station* at = &s->stations[i];
    at->first = at->route_base = from->heddle_first;
    at->count = i ? from->heddle_count : 1;
    at->route = at->count > 1 ? from->heddle_router : NULL;
    at->feeds_route = route_follows && !at->route;
    route_follows |= at->route != NULL;
    threads = (int)larger(threads, from->heddle_first + from->heddle_count);
  }
  return threads;
}

static int share_out_threads(stream* s) {
  int unordered = 0, threads = 0;
  for (int i = 0; i < s->stages; i++) unordered += !s->stations[i].ordered;
  int spare = (int)larger(s->allowed - (s->stages - unordered), unordered);
  for (station* at = s->stations; at < s->stations + s->stages; at++) {
    at->first = threads;
    at->count = at->ordered ? 1 : spare / (int)larger(unordered--, 1);
    if (!at->ordered) spare -= at->count;
    threads += at->count;
  }
  return threads;
}

static int planned_core(const heddle_pipeline* plan, int thread, int otherwise) {
  for (int i = 0; i < plan->heddle_placement_count; i++)
    if (plan->heddle_placements[i].heddle_thread == thread) return plan->heddle_placements[i].heddle_core;
  return otherwise;
}

static int core_for(const stream* s, int thread) {
  return port_core_for(s->site->heddle_where, thread, planned_core(s->plan, thread, thread));
}

/* On a board, a thread is the core of that number. Named threads that get the same core become one. */
static int move_to_cores(stream* s) {
  int threads = 0;
  for (station* at = s->stations; at < s->stations + s->stages; at++) {
    const int core = core_for(s, at->first);
    if (core < 0 || core > s->allowed - at->count) return 0;
    for (int i = 1; i < at->count; i++)
      if (core_for(s, at->first + i) != core + i) return 0;
    at->first = core;
    threads = (int)larger(threads, core + at->count);
  }
  return threads;
}

/* For a board with too few cores: the ordered stages go round them, and all share the others. */
static int fold_onto_cores(stream* s) {
  int ordered = 0;
  for (station* at = s->stations; at < s->stations + s->stages; at++) {
    at->first = at->ordered ? ordered++ % s->allowed : 0;
    at->count = at->ordered ? 1 : s->allowed;
  }
  return s->allowed;
}

static int choose_threads(stream* s) {
  if (!s->staged) return (int)(s->trips < 0 ? s->allowed : clamp(s->trips, 2, s->allowed));
  const int threads = names_threads(s->plan) ? use_named_threads(s) : share_out_threads(s);
  if (!ON_BOARD) return threads;
  if (names_threads(s->plan)) return move_to_cores(s);
  return threads > s->allowed ? fold_onto_cores(s) : threads;
}

/* ---- Batches and slots ---- */

static bool is_interactive(const stream* s) {
  return pipeline_has(s, HEDDLE_READS_INPUT) &&
         (pipeline_has(s, HEDDLE_FLUSHES) || port_output_is_terminal()) &&
         (pipeline_has(s, HEDDLE_READS_OTHER) || !port_input_is_file());
}

/* A batch must not wait for itself, and should leave room for those of the other threads. */
static int64_t batch_within_syncs(const stream* s) {
  int64_t most = INT_MAX;
  const heddle_sync* sync = s->plan->heddle_syncs;
  for (int i = 0; i < s->plan->heddle_sync_count; i++, sync++)
    if (sync->heddle_after >= sync->heddle_waiter) most = smaller(most, sync->heddle_distance / s->threads);
  return most;
}

static int choose_max_batch(const stream* s, int64_t slot_bytes, bool filled) {
  if (s->interactive) return 1;
  int64_t most = smaller(s->plan->heddle_batch, MAX_NAMED_BATCH);
  if (!s->fixed_batch) {
    most = smaller((s->staged ? STAGED_BATCH_BYTES : DEALT_BATCH_BYTES) / slot_bytes, MAX_BATCH);
    if (s->trips >= 0) most = smaller(most, s->trips / s->threads / BATCHES_PER_THREAD);
    /* Slots that are filled cost time even if they are never used. */
    if (filled && PEEK(s->site->heddle_cost)) most = smaller(most, BATCH_TIME / (time_of(s, 1) / 2 + 1));
  }
  return (int)larger(smaller(most, batch_within_syncs(s)), 1);
}

static int choose_ring_size(const stream* s, int64_t slot_bytes) {
  const int depth = s->plan->heddle_depth;
  int64_t slots =
      s->max_batch * ((int64_t)(depth > 0 ? depth : DEFAULT_DEPTH) * (s->stages - 1) + s->threads);
  if (depth <= 0 && s->stations[0].feeds_route)
    slots = larger(slots, smaller(ROUTED_RING_BYTES / slot_bytes, ROUTED_RING_SLOTS));
  if (s->trips >= 0 && s->trips < slots) slots = s->trips + 1;
  return (int)clamp(slots, s->max_batch, MAX_SLOTS);
}

static int token_count(const stream* s) { return s->slots * (s->staged ? 1 : s->threads); }

static void choose_sizes(stream* s, const heddle_private* privates, int count) {
  const size_t size = s->plan->heddle_token_size;
  s->token_stride = size >= CACHE_LINE ? (size_t)round_up(size, CACHE_LINE) : size;
  int64_t slot_bytes = (int64_t)s->token_stride + 1;
  bool filled = false;
  for (int i = 0; i < count; i++) {
    if (privates[i].heddle_mode & TOKEN_BITS) slot_bytes += (int64_t)copy_stride(&privates[i]);
    filled |= privates[i].heddle_mode == (HEDDLE_TRAVELS | HEDDLE_COPY_IN);
  }
  s->interactive = is_interactive(s);
  s->fixed_batch = s->interactive || s->plan->heddle_batch > 0;
  s->max_batch = choose_max_batch(s, slot_bytes, filled);
  s->slots = s->staged ? choose_ring_size(s, slot_bytes) : s->max_batch;
  s->memory = (copies){.count = count, .threads = s->threads, .runs = token_count(s)};
}

/* Returns false if there would be too few slots for two threads. */
static bool halve_sizes(stream* s) {
  if (s->slots / 2 < (s->staged ? 2 : 1)) return false;
  s->slots /= 2;
  s->max_batch = (int)larger(s->max_batch / 2, 1);
  s->memory.runs = token_count(s);
  return true;
}

/* ---- Memory ---- */

static uint64_t in_lines(uint64_t size) { return round_up(size, sizeof(mark)); }
static uint64_t tokens_size(const stream* s) {
  return in_lines((uint64_t)s->token_stride * (uint64_t)s->slots);
}

/* A bay is the tokens and skip flags of some slots. Staged threads share one, and dealt ones have one each.
 */
static uint64_t bay_size(const stream* s) { return round_up(tokens_size(s) + (uint64_t)s->slots, PAGE); }
static uint64_t bays_size(const stream* s) { return bay_size(s) * (uint64_t)(s->staged ? 1 : s->threads); }

static uint64_t station_size(const stream* s, const station* at) {
  return sizeof(mark) * (uint64_t)at->count + (at->count > 1 ? in_lines((uint64_t)s->slots) : 0);
}

static void place_hands(stream* s, char* bays) {
  for (int i = 0; i < s->threads; i++) {
    const int bay = s->staged ? 0 : i;
    char* tokens = bays + bay_size(s) * (uint64_t)bay;
    s->hands[i] = (hand){.of = s,
                         .at = {.memory = &s->memory,
                                .thread = i,
                                .outer = s->outer_frame,
                                .stage = BETWEEN_STAGES,
                                .sealed = pipeline_has(s, HEDDLE_MAY_EXIT)},
                         .tokens = tokens,
                         .skipped = (bool*)(tokens + tokens_size(s)),
                         .first_copy = bay * s->slots,
                         .horizon = NEVER,
                         .error = {-1, 0}};
  }
}

static uint64_t hands_size(const stream* s) { return sizeof(hand) * (uint64_t)s->threads; }

static uint64_t stream_size(const stream* s, const heddle_private* privates) {
  uint64_t size = copies_size(&s->memory, privates) + bays_size(s) + hands_size(s);
  for (int i = 0; i < s->stages; i++) size += station_size(s, &s->stations[i]);
  return size;
}

/* Returns the block that it took, or null. On a board, the batches shrink until they fit. */
static void* furnish_stream(stream* s, const heddle_private* privates) {
  char* block = NULL;
  do block = block_take_for_fifos(stream_size(s, privates));
  while (!block && ON_BOARD && halve_sizes(s));
  if (!block) return NULL;
  const uint64_t for_copies = copies_size(&s->memory, privates);
  char* next = block + for_copies + bays_size(s);
  s->hands = (hand*)next;
  place_hands(s, block + for_copies);
  next += hands_size(s);
  for (station* at = s->stations; at < s->stations + s->stages; next += station_size(s, at++)) {
    at->cursors = (mark*)next;
    at->owners = (uint8_t*)(at->cursors + at->count);
  }
  s->memory.replicas = (replica*)block;
  if (s->memory.count) copies_place(&s->memory, privates, block);
  copies_before_region(&s->memory);
  return block;
}

/* Plans one execution: gives the iterations to ranks, and works out which bytes must go from where to where.
 *
 * A patch may cover bytes that its iterations leave alone. So a rank first receives all that it may write,
 * and what two ranks may write in the same step is a clash, which the loop does not survive. */

enum { ON_RANK_0 = HEDDLE_CARRYING + 1, BY_MESH }; /* further ways for a loop to run */
enum { SMALL_GAP = 64, MOST_PIECES = 1 << 16, ITERATIONS_AHEAD = 32, ITERATIONS_CACHED = 4096 };

typedef struct {
  int how;
  heddle_int trips;
  patch_list patches;
  const patch* guide; /* whose rows give the ranks, by cycles or by a mesh */
  const scatter* keyed;
} wish;

/* What one rank runs in one step. */
typedef struct {
  int rank;
  heddle_int first, count;
  LIST(unsigned) numbers; /* in place of the range */
} stint;

typedef struct {
  object* of;
  holding* held;
} outcome_for;

typedef struct {
  words steps[MAX_RANKS]; /* empty for a rank that has no part in it */
  uint64_t runners;
  unsigned char* rank_of;  /* of each iteration, if they are listed: the rank whose results count */
  size_t lists[MAX_RANKS]; /* where in its steps a rank's list starts */
  LIST(outcome_for) outcomes;
  int64_t sent_bytes, messages;
  bool clashes;
} route;

typedef struct {
  const wish* asked;
  route* made;
  span_list* spans;  /* beside the outcomes */
  uint64_t* readers; /* of each key */
  bool* updated;     /* likewise */
  int rank;
  byte_list from[MAX_RANKS]; /* what `rank` must receive */
  byte_list bytes;
} router;

/* ---- The bytes of a stint ---- */

static void add_rows(byte_list* list, const patch* p, heddle_int first, heddle_int last) {
  const int64_t a = first * p->stride, b = last * p->stride;
  add_bytes(list, larger(p->begin + smaller(a, b), p->low), smaller(p->end + larger(a, b), p->high));
}

static void add_range(byte_list* list, const patch* p, heddle_int first, heddle_int count) {
  const bool has_gaps = llabs(p->stride) - (p->end - p->begin) > SMALL_GAP && count <= MOST_PIECES;
  if (!has_gaps) add_rows(list, p, first, first + count - 1);
  for (heddle_int i = 0; has_gaps && i < count; i++) {
    const heddle_int row = p->stride > 0 ? first + i : first + count - 1 - i;
    add_rows(list, p, row, row);
  }
}

/* Leaves out what lies between the members of a group. */
static void keep_members(byte_list* list, const object* group) {
  byte_list kept = {NULL, 0, 0};
  EACH(each, *list)
  for (int64_t member = each->begin - (each->begin - group->begin) % group->pitch; member < each->end;
       member += group->pitch)
    add_bytes(&kept, larger(member, each->begin), smaller(member + group->member_bytes, each->end));
  free(list->at);
  *list = kept;
}

static void list_bytes(router* r, const patch* p, const stint* s) {
  r->bytes.count = 0;
  if (is_keyed(p)) {
    const int32_t* part = r->asked->keyed->on->part.at;
    for (uint32_t key = 0; key < r->asked->keyed->keys; key++)
      if (is_written(p) ? r->updated[key] && part[key] == s->rank
                        : (r->readers[key] & rank_bit(s->rank)) != 0)
        add_rows(&r->bytes, p, key, key);
  } else if (!s->numbers.count || !p->stride) {
    add_range(&r->bytes, p, s->first, s->count);
  } else {
    for (size_t i = 0; i < s->numbers.count; i++) {
      const unsigned number = s->numbers.at[p->stride > 0 ? i : s->numbers.count - 1 - i];
      add_rows(&r->bytes, p, number, number);
    }
  }
  if (p->in->pitch) keep_members(&r->bytes, p->in);
}

/* ---- Steps ---- */

static void need_span(span* piece, void* context) {
  router* r = context;
  if (!(piece->holders & rank_bit(r->rank))) add_bytes(&r->from[piece->source], piece->begin, piece->end);
  piece->holders |= rank_bit(r->rank);
}

static void write_span(span* piece, void* context) {
  router* r = context;
  r->made->clashes |= piece->is_fresh && piece->source != r->rank;
  *piece = (span){piece->begin, piece->end, rank_bit(r->rank), r->rank, true};
}

static span_list* spans_for(router* r, const object* o) {
  size_t at = 0;
  while (r->made->outcomes.at[at].of != o) at++;
  return &r->spans[at];
}

static void add_step(words* steps, int64_t kind, int64_t argument) {
  APPEND(*steps, kind);
  APPEND(*steps, argument);
}

/* Returns the ranks that take part. */
static uint64_t plan_receipts(router* r, const stint* s) {
  uint64_t involved = 0;
  r->rank = s->rank;
  EACH(p, r->asked->patches) {
    if (p->flags & HEDDLE_AREA_FILLED) continue;
    list_bytes(r, p, s);
    change_spans(spans_for(r, p->in), &r->bytes, need_span, r);
  }
  for (int peer = 0; peer < world.ranks; r->from[peer++].count = 0) {
    if (!r->from[peer].count) continue;
    words *sender = &r->made->steps[peer], *receiver = &r->made->steps[s->rank];
    add_step(sender, STEP_SEND, s->rank);
    add_step(receiver, STEP_RECEIVE, peer);
    APPEND(*sender, APPEND(*receiver, (int64_t)r->from[peer].count));
    EACH(piece, r->from[peer]) {
      add_step(sender, piece->begin, piece->end - piece->begin);
      add_step(receiver, piece->begin, piece->end - piece->begin);
      r->made->sent_bytes += piece->end - piece->begin;
    }
    r->made->messages++;
    involved |= rank_bit(peer) | rank_bit(s->rank);
  }
  return involved;
}

/* A badly numbered mesh misses the cache at each new key, so an earlier iteration asks for that key's rows.
 */
static void plan_prefetches(const wish* asked, const stint* s, words* steps) {
  int64_t header[AHEAD_WORDS] = {STEP_AHEAD, s->count}, *next = header + 2;
  EACH(p, asked->patches)
  if (is_keyed(p) && next < header + AHEAD_WORDS) *next++ = p->begin, *next++ = p->stride;
  append_bytes(steps, header, sizeof header);
  unsigned* ahead = zeroed((size_t)s->count, sizeof *ahead);
  int64_t *stale_at = zeroed(asked->keyed->keys, sizeof *stale_at), slot = 0;
  for (int64_t i = 0; i < s->count; i++) FOR_TOUCHES(touch, &asked->keyed->seen, s->numbers.at[i]) {
      slot = larger(slot, i - ITERATIONS_AHEAD);
      if (stale_at[touch->heddle_address] <= i && slot < i) ahead[slot++] = (unsigned)touch->heddle_address;
      stale_at[touch->heddle_address] = i + ITERATIONS_CACHED;
    }
  append_bytes(steps, ahead, (size_t)s->count * sizeof *ahead);
  free(ahead);
  free(stale_at);
}

static void plan_run(router* r, const stint* s) {
  r->rank = s->rank;
  EACH(p, r->asked->patches) {
    if (!is_written(p)) continue;
    list_bytes(r, p, s);
    change_spans(spans_for(r, p->in), &r->bytes, write_span, r);
  }
  if (r->asked->how == ON_RANK_0) return;
  words* steps = &r->made->steps[s->rank];
  r->made->runners |= rank_bit(s->rank);
  if (r->asked->keyed) {
    const scatter* keyed = r->asked->keyed;
    add_step(steps, STEP_OWNERS, keyed->keys);
    const size_t size = words_for(keyed->keys);
    unsigned char* owners = memset(EXTEND(*steps, size), 0, size * sizeof(int64_t));
    for (uint32_t key = 0; key < keyed->keys; key++) owners[key] = (unsigned char)keyed->on->part.at[key];
    plan_prefetches(r->asked, s, steps);
  }
  add_step(steps, s->numbers.count ? STEP_LIST : STEP_RANGE, s->numbers.count ? s->count : s->first);
  r->made->lists[s->rank] = steps->count;
  if (s->numbers.count)
    append_bytes(steps, s->numbers.at, s->numbers.count * sizeof(unsigned));
  else
    APPEND(*steps, s->count);
}

/* Stints that run side by side. */
static void plan_step(router* r, const stint* stints, int count) {
  uint64_t involved = 0;
  for (int i = 0; i < count; i++) involved |= stints[i].count ? plan_receipts(r, &stints[i]) : 0;
  for (; involved; involved &= involved - 1) APPEND(r->made->steps[__builtin_ctzll(involved)], STEP_WAIT);
  for (int i = 0; i < count; i++)
    if (stints[i].count) plan_run(r, &stints[i]);
  for (size_t i = 0; i < r->made->outcomes.count; i++) settle_spans(&r->spans[i]);
}

/* ---- Layouts ---- */

static stint block_of(heddle_int trips, int rank) {
  const heddle_int size = trips / world.ranks, rest = trips % world.ranks;
  return (stint){.rank = rank, .first = size * rank + smaller(rank, rest), .count = size + (rank < rest)};
}

static void pass_on(route* made, int from, int to) {
  if (from == to) return;
  add_step(&made->steps[from], STEP_PASS, to);
  add_step(&made->steps[to], STEP_TAKE, from);
}

/* The end of a block reads the start of the next, as the previous execution left it. In a step of its own,
 * that lets a rank be one execution ahead of the next rank. */
static void plan_turns(router* r) {
  const bool carries = r->asked->how == HEDDLE_CARRYING;
  heddle_int reach = 0;
  EACH(p, r->asked->patches)
  if (p->stride && !carries) reach = larger(reach, (p->end - p->begin) / llabs(p->stride) + 1);
  int latest = 0;
  for (int rank = 0; rank < smaller(world.ranks, r->asked->trips); latest = rank++) {
    stint head = block_of(r->asked->trips, rank), tail = head;
    tail.count = smaller(reach, head.count / 2);
    tail.first += head.count -= tail.count;
    if (carries) pass_on(r->made, latest, rank);
    plan_step(r, &head, 1);
    plan_step(r, &tail, 1);
  }
  if (carries) pass_on(r->made, latest, 0);
}

/* Ranks go by where a row lies, so that it stays put when a later loop has other bounds. */
static uint64_t ranks_for(router* r, heddle_int i) {
  const scatter* keyed = r->asked->keyed;
  if (keyed) {
    const uint64_t ranks = runners_of(keyed, keyed->on->part.at, i);
    FOR_TOUCHES(touch, &keyed->seen, i) {
      if (touch->heddle_written & HEDDLE_KEY_READ) r->readers[touch->heddle_address] |= ranks;
      r->updated[touch->heddle_address] |= updates(touch);
    }
    return ranks;
  }
  const patch* guide = r->asked->guide;
  const object* in = guide->in;
  const int64_t at = guide->begin + i * guide->stride;
  if (r->asked->how == BY_MESH) {
    const uint64_t key = (uint64_t)((at - in->rows) / in->row_bytes);
    return rank_bit(key < in->keyed_by->part.count ? in->keyed_by->part.at[key] : 0);
  }
  const int64_t row = larger(llabs(guide->stride), 1), together = (PAGE + row - 1) / row;
  return rank_bit((int)(larger(at - in->begin, 0) / row / together % world.ranks));
}

static void plan_together(router* r) {
  stint stints[MAX_RANKS];
  const bool lists = r->asked->how != HEDDLE_BY_BLOCKS;
  for (int rank = 0; rank < world.ranks; rank++)
    stints[rank] = lists ? (stint){.rank = rank} : block_of(r->asked->trips, rank);
  if (lists) r->made->rank_of = zeroed((size_t)r->asked->trips, 1);
  for (heddle_int i = 0; lists && i < r->asked->trips; i++)
    for (uint64_t ranks = ranks_for(r, i); ranks; ranks &= ranks - 1) {
      stint* s = &stints[r->made->rank_of[i] = (unsigned char)__builtin_ctzll(ranks)];
      APPEND(s->numbers, (unsigned)i);
      s->count++;
    }
  plan_step(r, stints, world.ranks);
  for (int rank = 0; rank < world.ranks; rank++) free(stints[rank].numbers.at);
}

static void plan_route(const wish* asked, route* made) {
  const size_t keys = asked->keyed ? asked->keyed->keys : 0;
  router r = {.asked = asked,
              .made = made,
              .spans = zeroed(asked->patches.count, sizeof(span_list)),
              .readers = zeroed(keys, sizeof(uint64_t)),
              .updated = zeroed(keys, sizeof(bool))};
  EACH(p, asked->patches) {
    bool is_new = true;
    EACH(known, made->outcomes) is_new &= known->of != p->in;
    if (!is_new) continue;
    r.spans[made->outcomes.count] = spans_of(p->in->held);
    APPEND(made->outcomes, (outcome_for){p->in, NULL});
  }
  if (asked->how == ON_RANK_0)
    plan_step(&r, &(stint){.count = asked->trips}, 1);
  else if (asked->how == HEDDLE_IN_TURN || asked->how == HEDDLE_CARRYING)
    plan_turns(&r);
  else
    plan_together(&r);
  for (size_t i = 0; i < made->outcomes.count; i++) made->outcomes.at[i].held = holding_of(r.spans[i]);
  for (int rank = 0; rank < world.ranks; rank++) {
    if (made->steps[rank].count) APPEND(made->steps[rank], STEP_END);
    free(r.from[rank].at);
  }
  free(r.bytes.at);
  free(r.spans);
  free(r.readers);
  free(r.updated);
}

static void drop_route(route* old) {
  for (int rank = 0; rank < MAX_RANKS; rank++) free(old->steps[rank].at);
  free(old->rank_of);
  free(old->outcomes.at);
}

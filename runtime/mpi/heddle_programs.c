/* Routes are kept by all that they were made from, so a loop that comes round again costs one short message
 * to each rank besides its data. Gathering for sequential code is a route too. */

enum { MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
  words key;
  uint64_t hash;
  route made;
  bool is_sent;
} program;

static program* programs[MOST_PROGRAMS];
static int program_count;
static size_t program_bytes;
static int64_t gathered_bytes;

static void forget_programs(void) {
  order_all((order){.kind = ORDER_FORGET}, world.ranks);
  for (int i = 0; i < program_count; i++) {
    drop_route(&programs[i]->made);
    free(programs[i]->key.at);
    free(programs[i]);
  }
  program_count = 0;
  program_bytes = 0;
  EACH(each, objects)
  if ((*each)->held) (*each)->held->is_kept = true;
  sweep_holdings();
}

static void describe_wish(const wish* asked, words* key) {
  const object* guide = asked->guide ? asked->guide->in : NULL;
  const int64_t whole[] = {asked->how,
                           asked->trips,
                           guide ? asked->guide - asked->patches.at : -1,
                           asked->keyed ? asked->keyed->version : 0,
                           asked->keyed ? asked->keyed->on->version : 0,
                           asked->how == BY_MESH ? guide->keyed_by->version : 0,
                           asked->how == BY_MESH ? guide->rows : 0};
  key->count = 0;
  append_bytes(key, whole, sizeof whole);
  EACH(p, asked->patches) {
    const int64_t one[] = {
        p->in->serial, (int64_t)(uintptr_t)p->in->held, p->begin, p->end, p->stride, p->low, p->high,
        p->flags};
    append_bytes(key, one, sizeof one);
  }
}

static int program_for(const wish* asked) {
  static words key;
  describe_wish(asked, &key);
  const uint64_t hash = hash_of(key.at, key.count);
  for (int i = program_count - 1; i >= 0; i--)
    if (programs[i]->hash == hash && programs[i]->key.count == key.count &&
        memcmp(programs[i]->key.at, key.at, key.count * sizeof *key.at) == 0)
      return i;
  if (program_count == MOST_PROGRAMS || program_bytes + held_bytes > MOST_KEPT_BYTES) forget_programs();
  program* added = programs[program_count] = zeroed(1, sizeof *added);
  added->hash = hash;
  append_bytes(&added->key, key.at, key.count * sizeof *key.at);
  plan_route(asked, &added->made);
  for (int rank = 0; rank < world.ranks; rank++)
    program_bytes += added->made.steps[rank].room * sizeof(int64_t);
  return program_count++;
}

static harvest harvests[MAX_RANKS];

/* Rank 0 waits only for what it needs itself. Returns whether it had threads. */
static bool carry_out(int number, order given, void* shared) {
  program* p = programs[number];
  const bool reports = given.reports;
  given.program = number;
  for (int rank = 1; rank < world.ranks; rank++) {
    const words* steps = &p->made.steps[rank];
    given.step_words = p->is_sent ? 0 : (int64_t)steps->count;
    given.reports = reports && (p->made.runners & rank_bit(rank));
    if (steps->count) start_order(rank, &given, shared, steps->at);
  }
  finish_transfers();
  p->is_sent = true;
  const bool had_threads =
      p->made.steps[0].count && follow_steps(p->made.steps[0].at, &given, shared, &harvests[0]);
  for (int rank = 1; reports && rank < world.ranks; rank++)
    if (p->made.runners & rank_bit(rank)) hand_over(&harvests[rank], rank);
  EACH(each, p->made.outcomes) each->of->held = each->held;
  note_holdings();
  return had_threads;
}

static void bring_home(const wish* asked) {
  const int number = program_for(asked);
  gathered_bytes += programs[number]->made.sent_bytes;
  carry_out(number, (order){.kind = ORDER_FOLLOW}, NULL);
}

/* `only` is null for all objects of these classes. */
static void gather_objects(heddle_uint read, heddle_uint written, const object* only) {
  static wish asked = {.how = ON_RANK_0, .trips = 1};
  asked.patches.count = 0;
  EACH(each, objects) {
    object* o = *each;
    const int flags = o->classes & written ? HEDDLE_AREA_WRITTEN : 0;
    if (o->held && (!only || o == only) && (flags || (o->classes & read && o->held->is_away)))
      APPEND(asked.patches, (patch){o, o->begin, o->end, 0, o->begin, o->end, flags, NULL, NULL});
  }
  if (asked.patches.count) bring_home(&asked);
}

PUBLIC void heddle_fetch_now(heddle_uint read, heddle_uint written) {
  const int saved = errno;
  gather_objects(read, written, NULL);
  errno = saved;
}

PUBLIC void heddle_fetch_bytes(const void* at, size_t size, int written) {
  const int saved = errno;
  const bytes_at bytes = {(int64_t)(uintptr_t)at, (int64_t)(uintptr_t)at + (int64_t)size};
  for (size_t i = 0; i < objects.count; i++) {
    patch one = {.in = objects.at[i],
                 .begin = bytes.begin,
                 .end = bytes.end,
                 .low = objects.at[i]->begin,
                 .high = objects.at[i]->end,
                 .flags = written ? HEDDLE_AREA_WRITTEN : 0};
    if (one.in->held && overlaps(one.in, bytes))
      bring_home(&(wish){.how = ON_RANK_0, .trips = 1, .patches = {&one, 1, 1}});
  }
  errno = saved;
}

/* What every rank does with an order: it follows its steps, which move bytes and run iterations.
 *
 * All ranks' steps are cut from one sequence, so no wait can be part of a cycle. A rank keeps the steps that
 * it was sent, and a later order just gives their number. */
#include <sys/mman.h>
#include <unistd.h>

enum {
  STEP_SEND, /* peer, count, then that many addresses with sizes */
  STEP_RECEIVE,
  STEP_WAIT,
  STEP_PASS,   /* peer: the shared struct goes there */
  STEP_TAKE,   /* peer */
  STEP_OWNERS, /* count, then a byte for each key */
  STEP_AHEAD,  /* count, HEDDLE_MAX_AHEAD addresses with row sizes, then an unsigned for each iteration */
  STEP_RANGE,  /* first, count */
  STEP_LIST,   /* count, then an unsigned for each iteration */
  STEP_END
};

enum { AHEAD_WORDS = 2 + 2 * HEDDLE_MAX_AHEAD };
enum { ORDER_FOLLOW, ORDER_FORGET, ORDER_RELEASE, ORDER_STOP };
enum { MOST_PROGRAMS = 256, UNPACKED_BYTES = 1 << 20, SHARES_PER_THREAD = 8, ORDER_BYTES = 1024 };

/* The shared struct follows it, and then any new steps. Code has the same address on all ranks. */
typedef struct {
  int64_t kind;
  int64_t program;
  int64_t shared_bytes, step_words;
  int64_t address, size; /* to release */
  heddle_site* site;
  heddle_share_of* code;
  int64_t part_bytes;
  int64_t reports;  /* it has parts or sums for rank 0 */
  int64_t ops_each; /* in an iteration, or 0 if iterations must keep their order */
} order;

/* What a rank's iterations leave for rank 0. */
typedef struct {
  LIST(char) parts;
  LIST(heddle_term) terms;
} harvest;

/* ---- Moving bytes ---- */

typedef LIST(char) packing;

static size_t packed_size(const int64_t* step) {
  size_t size = 0;
  for (const int64_t *piece = step + 3, *end = piece + 2 * step[2]; piece < end; piece += 2)
    size += piece[1] < UNPACKED_BYTES && step[2] > 1 ? (size_t)piece[1] : 0;
  return size;
}

static char* move_packed(const int64_t* step, char* packed) {
  for (const int64_t *piece = step + 3, *end = piece + 2 * step[2]; piece < end && step[2] > 1; piece += 2) {
    if (piece[1] >= UNPACKED_BYTES) continue;
    if (step[0] == STEP_SEND)
      memcpy(packed, pointer_to(piece[0]), (size_t)piece[1]);
    else
      memcpy(pointer_to(piece[0]), packed, (size_t)piece[1]);
    packed += piece[1];
  }
  return packed;
}

static const int64_t* after_transfer(const int64_t* step) { return step + 3 + 2 * step[2]; }

/* Small pieces make one message for each peer, and large ones go from where they are. Returns the next step.
 */
static const int64_t* exchange(const int64_t* first) {
  static packing outgoing, incoming;
  outgoing.count = incoming.count = 0;
  for (const int64_t* step = first; *step != STEP_WAIT; step = after_transfer(step)) {
    const size_t size = packed_size(step);
    (void)EXTEND(*(*step == STEP_SEND ? &outgoing : &incoming), size);
  }
  char *out = outgoing.at, *in = incoming.at;
  const int64_t* step = first;
  for (; *step != STEP_WAIT; step = after_transfer(step)) {
    const bool sends = *step == STEP_SEND;
    char* packed = sends ? out : in;
    if (sends) out = move_packed(step, out);
    if (!sends) in += packed_size(step);
    start_transfer(sends, (int)step[1], TAG_DATA, packed, (size_t)((sends ? out : in) - packed));
    for (const int64_t* piece = step + 3; piece < after_transfer(step); piece += 2)
      if (piece[1] >= UNPACKED_BYTES || step[2] == 1)
        start_transfer(sends, (int)step[1], TAG_DATA, pointer_to(piece[0]), (size_t)piece[1]);
  }
  finish_transfers();
  in = incoming.at;
  for (; first < step; first = after_transfer(first))
    if (*first == STEP_RECEIVE) in = move_packed(first, in);
  return step + 1;
}

/* ---- Running iterations ---- */

PUBLIC void heddle_more_terms(heddle_share* share) {
  const size_t count = (size_t)(share->heddle_next - share->heddle_terms), room = 2 * count + 256;
  share->heddle_terms = needed(realloc(share->heddle_terms, room * sizeof(heddle_term)));
  share->heddle_next = share->heddle_terms + count;
  share->heddle_end = share->heddle_terms + room;
}

typedef struct {
  heddle_share share OWN_LINES;
} lone_share;

typedef struct {
  const order* given;
  void* shared;
  lone_share* shares;
} sharing;

static void run_shares(void* shared, heddle_int first, heddle_int last, void* unused) {
  (void)unused;
  const sharing* of = shared;
  for (heddle_int i = first; i < last; i++) of->given->code(of->shared, &of->shares[i].share);
}

/* Returns whether threads helped. Shares keep the memory for their terms. */
static bool run_iterations(const order* given, void* shared, const heddle_share* whole, harvest* left) {
  static lone_share shares[MAX_THREADS * SHARES_PER_THREAD];
  const heddle_int trips = whole->heddle_calls * whole->heddle_each;
  const int64_t ops = operations((double)given->ops_each * (double)trips);
  const bool has_threads = given->ops_each && thread_limit() > 1 && threads_may_pay(given->site, ops);
  const heddle_int count = has_threads ? smaller(trips, (int64_t)thread_limit() * SHARES_PER_THREAD) : 1;
  const size_t part = (size_t)given->part_bytes,
               parts = (size_t)(whole->heddle_numbers ? trips : count) * part;
  char* first_part = EXTEND(left->parts, parts);
  for (heddle_int i = 0; i < count; i++) {
    heddle_share* share = &shares[i].share;
    const heddle_int from = trips / count * i + smaller(i, trips % count),
                     size = trips / count + (i < trips % count);
    heddle_term *terms = share->heddle_terms, *end = share->heddle_end;
    *share = *whole;
    share->heddle_terms = share->heddle_next = terms;
    share->heddle_end = end;
    share->heddle_parts = first_part + (size_t)(whole->heddle_numbers ? from : i) * part;
    share->heddle_start += from;
    *(whole->heddle_numbers ? &share->heddle_calls : &share->heddle_each) = size;
    if (whole->heddle_numbers) share->heddle_numbers += from;
  }
  sharing of = {given, shared, shares};
  const loop asked = {.site = given->site,
                      .trips = count,
                      .ops = ops,
                      .body = run_shares,
                      .shared = &of,
                      .most_threads = MAX_THREADS};
  report result = {0, 0, 0, 0};
  const doer done = count > 1 ? run_with_crew(&asked, &result) : BY_NOBODY;
  if (done == BY_NOBODY) run_shares(&of, 0, count, NULL);
  for (heddle_int i = 0; i < count; i++) {
    const size_t terms = (size_t)(shares[i].share.heddle_next - shares[i].share.heddle_terms);
    if (terms) memcpy(EXTEND(left->terms, terms), shares[i].share.heddle_terms, terms * sizeof(heddle_term));
  }
  return done == BY_TEAM;
}

/* Returns whether threads helped. */
static bool follow_steps(const int64_t* step, const order* given, void* shared, harvest* left) {
  heddle_share keyed = {.heddle_calls = 1, .heddle_each = 1, .heddle_rank = world.rank};
  bool had_threads = false;
  left->parts.count = left->terms.count = 0;
  while (*step != STEP_END) {
    heddle_share whole = keyed;
    switch (*step) {
    case STEP_PASS:
    case STEP_TAKE:
      transfer_now(*step == STEP_PASS, (int)step[1], TAG_DATA, shared, (size_t)given->shared_bytes);
      step += 2;
      break;
    case STEP_OWNERS:
      keyed.heddle_owners = (const unsigned char*)(step + 2);
      step += 2 + words_for((size_t)step[1]);
      break;
    case STEP_AHEAD:
      keyed.heddle_arrays = (const heddle_int*)(step + 2);
      keyed.heddle_ahead = (const unsigned*)(step + AHEAD_WORDS);
      step += AHEAD_WORDS + words_for((size_t)step[1] * sizeof(unsigned));
      break;
    case STEP_RANGE:
      whole.heddle_start = step[1];
      whole.heddle_each = step[2];
      had_threads |= run_iterations(given, shared, &whole, left);
      step += 3;
      break;
    case STEP_LIST:
      whole.heddle_calls = step[1];
      whole.heddle_numbers = (const unsigned*)(step + 2);
      had_threads |= run_iterations(given, shared, &whole, left);
      step += 2 + words_for((size_t)step[1] * sizeof(unsigned));
      break;
    default: step = exchange(step);
    }
  }
  return had_threads;
}

/* From a serving rank to rank 0. */
static void hand_over(harvest* left, int peer) {
  const bool sends = peer == 0;
  size_t counts[2] = {left->parts.count, left->terms.count};
  transfer_now(sends, peer, TAG_RESULTS, counts, sizeof counts);
  left->parts.count = left->terms.count = 0;
  start_transfer(sends, peer, TAG_RESULTS, EXTEND(left->parts, counts[0]), counts[0]);
  transfer_now(sends, peer, TAG_RESULTS, EXTEND(left->terms, counts[1]), counts[1] * sizeof(heddle_term));
}

/* ---- Orders ---- */

/* A small shared struct goes in the same message. The caller must finish the transfers. */
static void start_order(int peer, const order* given, void* shared, int64_t* steps) {
  static char messages[MAX_RANKS][ORDER_BYTES];
  const size_t size = (size_t)given->shared_bytes, inside = sizeof *given + size <= ORDER_BYTES ? size : 0;
  memcpy(messages[peer], given, sizeof *given);
  if (inside) memcpy(messages[peer] + sizeof *given, shared, inside);
  start_transfer(true, peer, TAG_ORDER, messages[peer], sizeof *given + inside);
  start_transfer(true, peer, TAG_ORDER, shared, size - inside);
  start_transfer(true, peer, TAG_ORDER, (char*)steps, (size_t)given->step_words * sizeof *steps);
}

static void order_all(order given, int ranks) {
  for (int rank = 1; rank < ranks; rank++) transfer_now(true, rank, TAG_ORDER, &given, sizeof given);
}

enum { TABLE_SPAN = 2 << 20 }; /* what one page table covers */

/* Null unless it is at `address`. */
static void* map_arena(int64_t address, int64_t size, int flags) {
  void* at = mmap(pointer_to(address), (size_t)size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  if (at != pointer_to(address)) return NULL;
  madvise(at, (size_t)size, MADV_DONTDUMP);
  return at;
}

/* Mapping it afresh also frees the page tables. */
static void release_pages(int64_t begin, int64_t end) {
  const int64_t page = sysconf(_SC_PAGESIZE), first = (int64_t)round_up((uint64_t)begin, (uint64_t)page);
  const int64_t size = end / page * page - first;
  if (size >= TABLE_SPAN) needed(map_arena(first, size, MAP_FIXED));
  if (size > 0 && size < TABLE_SPAN) madvise(pointer_to(first), (size_t)size, MADV_DONTNEED);
}

static void obey(const order* given, const char* rest, int64_t** steps) {
  static harvest left;
  const size_t size = (size_t)given->shared_bytes;
  void* shared = needed(aligned_alloc(CACHE_LINE, (size_t)round_up(size + 1, CACHE_LINE)));
  if (sizeof *given + size <= ORDER_BYTES)
    memcpy(shared, rest, size);
  else
    transfer_now(false, 0, TAG_ORDER, shared, size);
  if (given->step_words) {
    *steps = zeroed((size_t)given->step_words, sizeof **steps);
    transfer_now(false, 0, TAG_ORDER, *steps, (size_t)given->step_words * sizeof **steps);
  }
  follow_steps(*steps, given, shared, &left);
  if (given->reports) hand_over(&left, 0);
  free(shared);
}

/* The life of every rank but 0. */
static void serve(void) {
  int64_t* programs[MOST_PROGRAMS] = {NULL};
  for (;;) {
    union {
      order given;
      char bytes[ORDER_BYTES];
    } message;
    transfer_now(false, 0, TAG_ORDER, &message, sizeof message);
    const order* given = &message.given;
    if (given->kind == ORDER_STOP) return;
    if (given->kind == ORDER_FOLLOW) obey(given, message.bytes + sizeof *given, &programs[given->program]);
    if (given->kind == ORDER_RELEASE) release_pages(given->address, given->address + given->size);
    for (int i = 0; i < MOST_PROGRAMS && given->kind == ORDER_FORGET; i++) {
      free(programs[i]);
      programs[i] = NULL;
    }
  }
}

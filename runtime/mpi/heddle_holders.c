/* Which ranks hold the current value of each byte. Only rank 0 keeps this.
 *
 * A holding is a sorted list of spans. Bytes that it does not list are on rank 0 alone. Equal holdings are
 * one object, so a time loop soon meets only holdings that it has met before. */

typedef struct {
  int64_t begin, end;
} bytes_at;

typedef LIST(bytes_at) byte_list;

/* Addresses come in ascending order of their beginnings. */
static inline void add_bytes(byte_list* list, int64_t begin, int64_t end) {
  bytes_at* last = list->count ? &list->at[list->count - 1] : NULL;
  if (begin >= end) return;
  if (last && begin <= last->end && begin >= last->begin)
    last->end = larger(last->end, end);
  else
    APPEND(*list, (bytes_at){begin, end});
}

typedef struct {
  int64_t begin, end;
  uint64_t holders;
  int32_t source;   /* the holder that wrote them last, and so the one that sends them */
  int32_t is_fresh; /* the step that is being planned writes them */
} span;

typedef LIST(span) span_list;

typedef struct {
  span_list spans;
  uint64_t hash;
  bool is_away; /* rank 0 lacks some bytes */
  bool is_kept;
} holding;

static LIST(holding*) holdings;
static size_t held_bytes;

static inline void add_span(span_list* list, span next) {
  span* last = list->count ? &list->at[list->count - 1] : NULL;
  if (next.begin >= next.end || (next.holders == rank_bit(0) && !next.is_fresh)) return;
  if (last && last->end == next.begin && last->holders == next.holders && last->source == next.source &&
      last->is_fresh == next.is_fresh)
    last->end = next.end;
  else
    APPEND(*list, next);
}

/* Changes the part of a span that was asked for. */
typedef void span_change(span*, void* context);

/* Calls `change` for every byte in `where`, a span at a time. */
static void change_spans(span_list* list, const byte_list* where, span_change* change, void* context) {
  static span_list result;
  result.count = 0;
  span *old = list->at, *const end = old + list->count;
  EACH(asked, *where)
  for (int64_t at = asked->begin; at < asked->end;) {
    while (old != end && old->end <= at) add_span(&result, *old++);
    span piece = {at, old != end ? smaller(old->begin, asked->end) : asked->end, rank_bit(0), 0, 0};
    if (old != end && old->begin <= at) {
      piece = *old;
      piece.end = at;
      add_span(&result, piece);
      piece.begin = at;
      old->begin = piece.end = smaller(old->end, asked->end);
    }
    at = piece.end;
    change(&piece, context);
    add_span(&result, piece);
  }
  while (old != end) add_span(&result, *old++);
  const span_list spare = *list;
  *list = result;
  result = spare;
}

static span_list spans_of(const holding* held) {
  span_list copy = {NULL, 0, 0};
  if (held) memcpy(EXTEND(copy, held->spans.count), held->spans.at, held->spans.count * sizeof(span));
  return copy;
}

static void settle_spans(span_list* list) {
  span_list settled = {NULL, 0, 0};
  EACH(each, *list) add_span(&settled, (span){each->begin, each->end, each->holders, each->source, 0});
  free(list->at);
  *list = settled;
}

/* Takes over the list. Null stands for the empty holding. */
static holding* holding_of(span_list list) {
  const uint64_t hash = hash_of((const int64_t*)list.at, words_for(list.count * sizeof(span)));
  holding* found = NULL;
  EACH(each, holdings)
  if ((*each)->hash == hash && (*each)->spans.count == list.count &&
      memcmp((*each)->spans.at, list.at, list.count * sizeof(span)) == 0)
    found = *each;
  if (found || !list.count) {
    free(list.at);
    return found;
  }
  found = zeroed(1, sizeof *found);
  *found = (holding){list, hash, false, false};
  EACH(each, list) found->is_away |= !(each->holders & rank_bit(0));
  held_bytes += list.room * sizeof(span);
  return APPEND(holdings, found);
}

/* Frees those that are not marked as kept. */
static void sweep_holdings(void) {
  size_t kept = 0;
  EACH(each, holdings) {
    if ((*each)->is_kept) {
      (holdings.at[kept++] = *each)->is_kept = false;
      continue;
    }
    free((*each)->spans.at);
    free(*each);
  }
  holdings.count = kept;
  held_bytes = 0;
}

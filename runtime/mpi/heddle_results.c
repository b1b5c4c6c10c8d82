/* Puts together on rank 0, in the loop's order, what the ranks' iterations have left in variables. */

typedef struct {
  void* at;
  bool is_float;
} sum_at;

typedef struct {
  LIST(sum_at) sums;
  heddle_merge* merge;
  size_t part_bytes;
} results;

/* The first sum is kept in a register, where it is a double: `first` is its value, and the new one is
 * returned. */
static inline double add_up(const results* wanted, const heddle_term* term, double first) {
  const int64_t which = term->heddle_tag & 255;
  const double value = term->heddle_value;
  if (which == HEDDLE_PLUS && !wanted->sums.at->is_float) return first + value;
  const sum_at* sum = &wanted->sums.at[which / 4];
  const bool is_first = which < 4 && !sum->is_float;
  const double old = is_first ? first : sum->is_float ? *(float*)sum->at : *(double*)sum->at;
  const double now = which % 4 == HEDDLE_PLUS    ? old + value
                     : which % 4 == HEDDLE_MINUS ? old - value
                                                 : old * value;
  if (sum->is_float) *(float*)sum->at = (float)now;
  if (!sum->is_float && !is_first) *(double*)sum->at = now;
  return is_first ? now : first;
}

static double merge_blocks(const results* wanted, const route* made, void* shared, double first) {
  for (uint64_t ranks = made->runners; ranks; ranks &= ranks - 1) {
    const harvest* left = &harvests[__builtin_ctzll(ranks)];
    EACH(term, left->terms) first = add_up(wanted, term, first);
    for (size_t at = 0; at < left->parts.count; at += wanted->part_bytes)
      wanted->merge(shared, left->parts.at + at);
  }
  return first;
}

/* An iteration of a scatter may have run on several ranks, and counts once. */
static double merge_lists(const results* wanted, const route* made, heddle_int trips, void* shared,
                          double first) {
  const heddle_term* terms[MAX_RANKS];
  size_t calls[MAX_RANKS] = {0};
  for (int rank = 0; rank < world.ranks; rank++) {
    APPEND(harvests[rank].terms, (heddle_term){INT64_MAX, 0});
    terms[rank] = harvests[rank].terms.at;
  }
  for (heddle_int i = 0; i < trips; i++) {
    const int rank = made->rank_of[i];
    const heddle_term* term = terms[rank];
    while (term->heddle_tag < i * 256) term++;
    while (term->heddle_tag < (i + 1) * 256) first = add_up(wanted, term++, first);
    terms[rank] = term;
    if (!wanted->merge) continue;
    while (((const unsigned*)(made->steps[rank].at + made->lists[rank]))[calls[rank]] < i) calls[rank]++;
    wanted->merge(shared, harvests[rank].parts.at + calls[rank] * wanted->part_bytes);
  }
  return first;
}

static void merge_results(const results* wanted, const route* made, heddle_int trips, void* shared) {
  double none = 0, *first = wanted->sums.count && !wanted->sums.at->is_float ? wanted->sums.at->at : &none;
  *first = made->rank_of ? merge_lists(wanted, made, trips, shared, *first)
                         : merge_blocks(wanted, made, shared, *first);
}

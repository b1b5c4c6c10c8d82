/* The owners executor of a scatter. A thread copies a part's rows side by side, runs its iterations, and
 * copies back the rows that it owns. Rows that it does not own are copied only from arrays that nobody
 * updates. */
#include "heddle_schedule.h"

enum { ROWS_AHEAD = 24 };

/* Between an array and its copy, for the rows of one part. */
typedef struct {
  const heddle_keyed_array* array;
  char* copy;
  const keyed_row* rows;
  uint32_t count;
} transfer;

static char* rows_of(const heddle_keyed_array* array) {
  return (char*)array->heddle_rows; /* NOLINT(performance-no-int-to-ptr) */
}

static uint32_t pieces_of(const heddle_keyed_array* array) {
  return UINT32_MAX >> (32 - array->heddle_row_bytes / array->heddle_piece_bytes) << array->heddle_first_bit;
}

/* A row from malloc often lies across two lines. */
static inline __attribute__((always_inline)) void prefetch_row(const char* rows, const keyed_row* row,
                                                               size_t size) {
  __builtin_prefetch(rows + row->key * size);
  if (size > sizeof(double)) __builtin_prefetch(rows + row->key * size + size - 1);
}

static void move_pieces(const heddle_keyed_array* array, uint32_t pieces, char* to, const char* from) {
  const size_t size = (size_t)array->heddle_piece_bytes;
  for (pieces >>= array->heddle_first_bit; pieces; pieces &= pieces - 1) {
    const size_t at = (size_t)__builtin_ctz(pieces) * size;
    if (size == sizeof(uint64_t))
      memcpy(to + at, from + at, sizeof(uint64_t));
    else
      memcpy(to + at, from + at, size);
  }
}

static inline __attribute__((always_inline)) void move_rows_of(const transfer* t, bool back, size_t size) {
  char *const original = rows_of(t->array), *copy = t->copy;
  const uint32_t whole = pieces_of(t->array);
  for (const keyed_row *row = t->rows, *end = row + t->count; row < end; row++, copy += size) {
    if (end - row > ROWS_AHEAD) prefetch_row(original, row + ROWS_AHEAD, size);
    const uint32_t pieces = row->pieces & whole;
    char *to = back ? original + row->key * size : copy, *from = back ? copy : original + row->key * size;
    if (pieces == whole)
      memcpy(to, from, size);
    else if (pieces)
      move_pieces(t->array, pieces, to, from);
  }
}

/* The usual sizes are moved without a call. */
static void move_rows(const transfer* t, bool back) {
  switch (t->array->heddle_rows ? t->array->heddle_row_bytes : 0) {
  case 0: break;
  case 4: move_rows_of(t, back, 4); break;
  case 8: move_rows_of(t, back, 8); break;
  case 16: move_rows_of(t, back, 16); break;
  case 24: move_rows_of(t, back, 24); break;
  case 32: move_rows_of(t, back, 32); break;
  default: move_rows_of(t, back, (size_t)t->array->heddle_row_bytes);
  }
}

typedef struct {
  const heddle_owning* of;
  heddle_part_of* code;
  void* shared;
} owners_run;

static void run_part(const owners_run* run, uint32_t number, char* scratch) {
  const heddle_owning* of = run->of;
  const owners_plan* plan = of->heddle_plan;
  const scatter_part* part = &plan->parts[number];
  const keyed_row* rows = plan->rows + part->first_row;
  unsigned* slots = (unsigned*)(void*)scratch;
  for (uint32_t row = 0; row < part->rows; row++) slots[rows[row].key] = row;
  heddle_owner owner = {plan->numbers + part->first, part->count, slots, part->owned, {NULL}};
  char* copy = scratch + round_up((uint64_t)plan->keys * sizeof *slots, CACHE_LINE);
  for (int i = 0; i < of->heddle_count; i++) {
    const heddle_keyed_array* array = &of->heddle_arrays[i];
    move_rows(&(transfer){array, copy, rows, array->heddle_updated ? part->owned : part->rows}, false);
    owner.heddle_copies[i] = copy;
    copy += round_up((uint64_t)plan->most_rows * (uint64_t)array->heddle_row_bytes, CACHE_LINE);
  }
  run->code(run->shared, &owner);
  for (int i = 0; i < of->heddle_count; i++)
    if (of->heddle_arrays[i].heddle_updated)
      move_rows(&(transfer){&of->heddle_arrays[i], owner.heddle_copies[i], rows, part->owned}, true);
}

/* Without a team, the frame may be an outer region's, and any scratch memory will do. */
static void run_parts(void* shared, heddle_int first, heddle_int last, void* unused) {
  (void)unused;
  const owners_run* run = shared;
  const owners_plan* plan = run->of->heddle_plan;
  const int thread = current_frame ? current_frame->thread % execution_of(run->of->heddle_held)->threads : 0;
  for (heddle_int part = first; part < last; part++)
    run_part(run, (uint32_t)part, plan->scratch + (size_t)thread * plan->scratch_bytes);
}

PUBLIC int heddle_owners_begin(heddle_schedule* schedule, heddle_owning* of, int row_bytes) {
  if (!ROUNDS_EACH_OPERATION) {
    schedule_declined(schedule);
    return 0;
  }
  const int saved = errno;
  of->heddle_held = schedule;
  of->heddle_count = 0;
  of->heddle_plan = schedule_plan(schedule, arrange_owners, &row_bytes);
  errno = saved;
  return of->heddle_plan != NULL;
}

PUBLIC int heddle_owners_use(heddle_owning* of, int first_bit, int row_bytes, int piece_bytes, int updated) {
  heddle_keyed_array* array = &of->heddle_arrays[of->heddle_count++];
  *array = (heddle_keyed_array){0, first_bit, row_bytes, piece_bytes, updated};
  return (((const owners_plan*)of->heddle_plan)->pieces & pieces_of(array)) != 0;
}

PUBLIC int heddle_owners(heddle_owning* of, heddle_part_of* code, void* shared) {
  owners_run run = {.of = of, .code = code, .shared = shared};
  schedule_share(of->heddle_held, ((const owners_plan*)of->heddle_plan)->count, run_parts, &run, NULL);
  return 1;
}

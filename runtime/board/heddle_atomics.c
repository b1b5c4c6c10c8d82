/* Atomic accesses for cores that share neither an exclusive monitor nor their caches.
 *
 * They need only loads and stores of up to four bytes, and the board's hooks. Every change happens under the
 * board's lock. A load takes no lock: one of eight bytes is repeated if a change of that size came between.
 * The word itself is invalidated before each load and cleaned after each store, so it may lie anywhere.
 *
 * Memory passes from one core to another only by a release and an acquire, so the rest of the runtime need
 * not know about caches. A release cleans all memory, and marks every other core's cache as stale. An acquire
 * invalidates all memory if its core's is marked, which spares a core that only polls. */
#include "../heddle_internal.h"

typedef uint32_t __attribute__((may_alias)) half_word;

static struct {
  half_word changes; /* of eight bytes, times two; odd during one */
  half_word stale[MAX_THREADS];
} OWN_LINES coherence SHARED_STATE;

/* ---- Single words ---- */

static uint32_t read_half(const half_word* place) {
  heddle_board_invalidate(place, sizeof *place);
  return __atomic_load_n(place, __ATOMIC_RELAXED);
}

static void write_half(half_word* place, uint32_t value) {
  __atomic_store_n(place, value, __ATOMIC_RELAXED);
  heddle_board_clean(place, sizeof *place);
}

/* Without the lock, eight bytes may come out torn. */
static atom read_atom(const void* place, size_t size) {
  atom value = {.whole = 0};
  heddle_board_invalidate(place, size);
  if (size == 1) value.byte = __atomic_load_n((const uint8_t*)place, __ATOMIC_RELAXED);
  for (size_t i = 0; i < size / sizeof(half_word); i++)
    value.halves[i] = __atomic_load_n((const half_word*)place + i, __ATOMIC_RELAXED);
  return value;
}

/* With the lock. */
static void write_atom(void* place, size_t size, atom value) {
  const bool is_wide = size == sizeof value;
  const uint32_t changes = is_wide ? read_half(&coherence.changes) : 0;
  if (is_wide) write_half(&coherence.changes, changes + 1);
  if (size == 1) __atomic_store_n((uint8_t*)place, value.byte, __ATOMIC_RELAXED);
  for (size_t i = 0; i < size / sizeof(half_word); i++)
    __atomic_store_n((half_word*)place + i, value.halves[i], __ATOMIC_RELAXED);
  heddle_board_clean(place, size);
  if (is_wide) write_half(&coherence.changes, changes + 2);
}

static atom read_wide_atom(const void* place) {
  for (;; heddle_board_pause()) {
    const uint32_t changes = read_half(&coherence.changes);
    const atom value = read_atom(place, sizeof value);
    if (changes % 2 == 0 && read_half(&coherence.changes) == changes) return value;
  }
}

/* ---- Hand-overs ---- */

static void release_memory(int order) {
  if (order == __ATOMIC_RELAXED || order == __ATOMIC_ACQUIRE) return;
  heddle_board_clean(NULL, 0);
  for (int core = 0, own = heddle_board_core(); core < MAX_THREADS; core++)
    if (core != own) write_half(&coherence.stale[core], 1);
}

/* A mark that this wipes out was made after its clean, and so before this invalidation. */
static void acquire_memory(int order) {
  if (order == __ATOMIC_RELAXED || order == __ATOMIC_RELEASE) return;
  half_word* stale = &coherence.stale[heddle_board_core()];
  if (!read_half(stale)) return;
  write_half(stale, 0);
  heddle_board_invalidate(NULL, 0);
}

/* ---- The accesses ---- */

static atom atom_load(const void* place, size_t size, int order) {
  const atom value = size == sizeof value ? read_wide_atom(place) : read_atom(place, size);
  acquire_memory(order);
  return value;
}

static atom changed(atom value, size_t size, atom_change change, atom operand) {
  if (change == ATOM_SET) return operand;
  if (size == 1)
    value.byte = (uint8_t)(change == ATOM_ADD ? value.byte + operand.byte : value.byte | operand.byte);
  else if (size == sizeof(half_word))
    value.halves[0] =
        change == ATOM_ADD ? value.halves[0] + operand.halves[0] : value.halves[0] | operand.halves[0];
  else
    value.whole = change == ATOM_ADD ? value.whole + operand.whole : value.whole | operand.whole;
  return value;
}

static atom_step atom_update(void* place, size_t size, atom_change change, atom operand, int order) {
  release_memory(order);
  heddle_board_lock();
  const atom before = read_atom(place, size), after = changed(before, size, change, operand);
  write_atom(place, size, after);
  heddle_board_unlock();
  acquire_memory(order);
  return (atom_step){before, after};
}

static bool atom_replace(void* place, size_t size, void* expected, atom value, int order) {
  release_memory(order);
  heddle_board_lock();
  const atom found = read_atom(place, size);
  const bool matches = memcmp(&found, expected, size) == 0;
  if (matches) write_atom(place, size, value);
  heddle_board_unlock();
  acquire_memory(order);
  if (!matches) memcpy(expected, &found, size);
  return matches;
}

/* The extents of recorded allocations, for object guards and for private copies of whole allocations.
 *
 * The program frees its blocks with plain free, so a record goes only when a newer one overlaps it or the
 * table is full. Losing a record is safe, since a guard then fails. Keeping an overlapped one is not.
 * The records never overlap, and form a treap ordered by address. */
#include "heddle_internal.h"

typedef struct {
  uintptr_t begin, end;
} extent;

typedef uint32_t record_id; /* 0 is none */

typedef struct {
  extent bytes;
  record_id below, above;
} record;

static struct {
  bool locked;
  bool spoiled; /* an allocation could not remove the records that it overlaps */
  record* all;
  record_id root;
  record_id highest; /* ever used */
  record_id unused;  /* a list through `below` */
  record_id victim;
} OWN_LINES records SHARED_STATE;

PER_THREAD(volatile bool, uses_records);
#define inside_records MINE(uses_records)

/* Fails in a signal handler that interrupted this thread's own use of the records. */
static bool lock_records(void) {
  if (inside_records) return false;
  inside_records = true;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  while (port_exchange(&records.locked, true, __ATOMIC_ACQUIRE)) port_yield();
  return true;
}

static void unlock_records(void) {
  port_store(&records.locked, false, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  inside_records = false;
}

/* ---- The treap ---- */

static uint32_t priority(record_id id) {
  id *= 0x9e3779b1u;
  id = (id ^ id >> 15) * 0x85ebca77u;
  return id ^ id >> 13;
}

static record_id* link_toward(record_id from, uintptr_t address) {
  record* at = &records.all[from];
  return address < at->bytes.begin ? &at->below : &at->above;
}

/* The last record that begins at or below `address`. */
static record_id record_up_to(uintptr_t address) {
  record_id found = 0;
  for (record_id id = records.root; id; id = *link_toward(id, address))
    if (records.all[id].bytes.begin <= address) found = id;
  return found;
}

static void insert_record(record_id id, extent bytes) {
  record_id* link = &records.root;
  while (*link && priority(*link) > priority(id)) link = link_toward(*link, bytes.begin);
  record_id rest = *link;
  *link = id;
  records.all[id].bytes = bytes;
  record_id *low = &records.all[id].below, *high = &records.all[id].above;
  while (rest) {
    record_id* onward = link_toward(rest, bytes.begin);
    record_id** side = onward == &records.all[rest].above ? &low : &high;
    **side = rest;
    *side = onward;
    rest = *onward;
  }
  *low = *high = 0;
}

static void erase_record(record_id id) {
  record* gone = &records.all[id];
  record_id* link = &records.root;
  while (*link != id) link = link_toward(*link, gone->bytes.begin);
  record_id low = gone->below, high = gone->above;
  while (low && high) {
    if (priority(low) > priority(high)) {
      *link = low;
      link = &records.all[low].above;
      low = *link;
    } else {
      *link = high;
      link = &records.all[high].below;
      high = *link;
    }
  }
  *link = low ? low : high;
  gone->below = records.unused;
  records.unused = id;
}

/* ---- Recording ---- */

/* Room for a record of `size` bytes, or 0. In a full table it displaces one that is no larger. */
static record_id vacant_record(size_t size) {
  if (!records.all) records.all = port_map(MAX_RECORDS * sizeof(record));
  if (!records.all) return 0;
  if (!records.unused && records.highest < MAX_RECORDS - 1) return ++records.highest;
  if (!records.unused) {
    records.victim = records.victim % (MAX_RECORDS - 1) + 1;
    const extent old = records.all[records.victim].bytes;
    if (old.end - old.begin > size) return 0;
    erase_record(records.victim);
  }
  const record_id id = records.unused;
  records.unused = records.all[id].below;
  return id;
}

static void erase_overlapped(extent bytes) {
  for (record_id id; (id = record_up_to(bytes.end - 1)) && records.all[id].bytes.end > bytes.begin;)
    erase_record(id);
}

static void replace_records(extent bytes) {
  const record_id last = record_up_to(bytes.end - 1);
  if (last && records.all[last].bytes.begin == bytes.begin && records.all[last].bytes.end == bytes.end)
    return;
  erase_overlapped(bytes);
  const record_id id = vacant_record(bytes.end - bytes.begin);
  if (id) insert_record(id, bytes);
}

static void change_records(void (*change)(extent), const void* block, size_t size) {
  if (lock_records()) {
    change((extent){(uintptr_t)block, (uintptr_t)block + size});
    unlock_records();
  } else {
    POKE(records.spoiled, true);
  }
}

/* A block of no bytes still has an address of its own. */
static void* recorded(void* block, size_t size) {
  if (!block) return NULL;
  const int saved = errno;
  change_records(replace_records, block, size ? size : 1);
  errno = saved;
  return block;
}

/* ---- Asking ---- */

static bool find_extent(uintptr_t address, extent* found) {
  const record_id id = record_up_to(address);
  if (!id || address > records.all[id].bytes.end) return false;
  *found = records.all[id].bytes;
  const record_id before = address == found->begin ? record_up_to(address - 1) : 0;
  return !before || records.all[before].bytes.end != address;
}

/* The one recorded allocation that `pointer` is in or just past. */
static bool allocation_of(uintptr_t pointer, extent* found) {
  if (PEEK(records.spoiled) || !lock_records()) return false;
  const bool known = find_extent(pointer, found);
  unlock_records();
  return known;
}

PUBLIC int heddle_distinct(const void* a, const void* b) {
  extent of_a, of_b;
  return allocation_of((uintptr_t)a, &of_a) && allocation_of((uintptr_t)b, &of_b) && of_a.begin != of_b.begin;
}

/* ---- The ends of a process ---- */

static void forget_records(void) { records.root = records.highest = records.unused = 0; }

/* The thread that held the lock does not exist in the child, and may have left the treap torn. */
static void records_after_fork(void) {
  if (!PEEK(records.locked) || inside_records) return;
  forget_records();
  POKE(records.locked, false);
}

static void records_release(void) {
  if (!lock_records()) return;
  if (records.all) port_unmap(records.all, MAX_RECORDS * sizeof(record));
  records.all = NULL;
  forget_records();
  unlock_records();
}

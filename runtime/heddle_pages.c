/* Memory for inspections, and a table that numbers the pages of the program's that they come across. */
#include "heddle_schedule.h"

enum { LARGE_AREA = 4 << 20, FIRST_SLOTS = 256 };

static area area_take(uint64_t size) {
  if (size > SIZE_MAX / 2 || (size > LARGE_AREA && size > port_memory() / 4)) return (area){NULL, 0};
  const size_t whole = (size_t)round_up(size + 1, PAGE);
  void* at = port_map(whole);
  if (at && whole >= LARGE_AREA) port_prefer_large_pages(at, whole);
  return (area){at, whole};
}

static void area_drop(area* old) {
  if (old->at) port_unmap(old->at, old->size);
  *old = (area){NULL, 0};
}

/* Makes room for `size` bytes, and keeps the contents. */
static bool area_grow(area* old, uint64_t size) {
  if (size <= old->size) return true;
  const area grown = area_take(2 * size);
  if (!grown.at) return false;
  if (old->at) memcpy(grown.at, old->at, old->size);
  area_drop(old);
  *old = grown;
  return true;
}

typedef struct {
  uintptr_t key; /* the page's address plus 1, or 0 in a free slot */
  size_t number;
} page_slot;

/* Pages are numbered from 0 as they come. It starts as zeros. */
typedef struct {
  area slots;
  size_t capacity; /* a power of two */
  size_t count;
} page_table;

static inline page_slot* slot_of(const page_table* table, uintptr_t address) {
  const uintptr_t key = address / PAGE * PAGE + 1;
  page_slot* slots = table->slots.at;
  size_t at = (size_t)((uint64_t)(address / PAGE) * 0x9E3779B97F4A7C15u >> 32) & (table->capacity - 1);
  while (slots[at].key && slots[at].key != key) at = (at + 1) & (table->capacity - 1);
  return &slots[at];
}

static bool grow_table(page_table* table) {
  const size_t capacity = table->capacity ? 4 * table->capacity : FIRST_SLOTS;
  const page_table grown = {area_take((uint64_t)capacity * sizeof(page_slot)), capacity, table->count};
  if (!grown.slots.at) return false;
  const page_slot* old = table->slots.at;
  for (size_t i = 0; i < table->capacity; i++)
    if (old[i].key) *slot_of(&grown, old[i].key) = old[i];
  area_drop(&table->slots);
  *table = grown;
  return true;
}

/* Null if there is no memory. */
static inline const page_slot* add_page(page_table* table, uintptr_t address) {
  if (4 * table->count >= table->capacity && !grow_table(table)) return NULL;
  page_slot* slot = slot_of(table, address);
  if (!slot->key) *slot = (page_slot){address / PAGE * PAGE + 1, table->count++};
  return slot;
}

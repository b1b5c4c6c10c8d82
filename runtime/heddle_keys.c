/* The keys that a scatter's slice reports. */
#include "heddle_schedule.h"

enum {
  KEYS_PER_TOUCH = 8, /* keys that are sparser than this do not get a table */
  SPARE_KEYS = 1 << 16,
  RECENT_KEYS = 4
};

PUBLIC void heddle_key_list(heddle_inspection* seen, heddle_int key, unsigned pieces, unsigned uses) {
  if (key < 0 || key >= INT_MAX) uses |= HEDDLE_KEY_STRAYS;
  const heddle_int oldest =
      larger(seen->heddle_first[seen->heddle_trips - 1], seen->heddle_count - RECENT_KEYS);
  heddle_touch *touch = seen->heddle_touches + oldest, *end = seen->heddle_touches + seen->heddle_count;
  while (touch < end && touch->heddle_address != (uintptr_t)key) touch++;
  seen->heddle_count += touch == end;
  touch->heddle_address = (uintptr_t)key;
  touch->heddle_size |= pieces;
  touch->heddle_written |= (unsigned short)uses;
}

#define FOR_TOUCHES(touch, seen, i)                                                                          \
  for (const heddle_touch* touch = (seen)->heddle_touches + (seen)->heddle_first[i]; /* NOLINT */            \
       (touch) < (seen)->heddle_touches + (seen)->heddle_first[(i) + 1]; (touch)++)

static bool updates(const heddle_touch* touch) { return touch->heddle_written & HEDDLE_KEY_UPDATED; }

/* One more than the largest key, or 0 if the keys cannot have owners. */
static uint32_t key_count(const heddle_inspection* seen) {
  unsigned uses = 0;
  int64_t count = 0;
  for (heddle_int i = 0; i < seen->heddle_count; i++) {
    uses |= seen->heddle_touches[i].heddle_written;
    count = larger(count, (uint32_t)seen->heddle_touches[i].heddle_address + (int64_t)1);
  }
  const bool suits = !(uses & HEDDLE_KEY_STRAYS) && (uses & HEDDLE_KEY_UPDATED) &&
                     count <= KEYS_PER_TOUCH * seen->heddle_count + SPARE_KEYS;
  return suits ? (uint32_t)count : 0;
}

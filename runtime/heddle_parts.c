/* Cuts the keys that a scatter updates into parts, and lists each part's iterations and keys.
 *
 * Two keys are neighbours if an iteration updates both. A part grows breadth first until its rows fill a
 * share of the cache, so it is a patch of the mesh however the nodes are numbered. An iteration on the border
 * between parts is listed in each of them. Every step is linear in the number of touches. */
#include "heddle_schedule.h"

enum { PART_BYTES = 96 << 10, PARTS_PER_THREAD = 4 };

typedef struct {
  uint32_t key, pieces;
} keyed_row;

typedef struct {
  uint32_t first, count;    /* in the list of iterations */
  uint32_t first_row, rows; /* the ones that it owns come first */
  uint32_t owned;
} scatter_part;

/* The lists and the threads' scratch memory follow it. */
typedef struct {
  uint32_t count;
  uint32_t keys;      /* one more than the largest */
  uint32_t most_rows; /* of a part */
  uint32_t pieces;    /* all that are touched */
  scatter_part* parts;
  unsigned* numbers;
  keyed_row* rows;
  char* scratch;
  size_t scratch_bytes; /* for each thread */
} owners_plan;

typedef struct {
  uint32_t owner; /* its part plus 1, or 0 if it has none */
  uint32_t end;   /* of the iterations that update it, in `users` */
  uint32_t met;   /* the latest part that listed it, plus 1 */
  uint32_t row;   /* there */
} key_state;

typedef struct {
  const heddle_inspection* seen;
  owners_plan plan;
  uint32_t updated; /* how many keys are */
  key_state* keys;
  uint32_t* users;
  uint32_t* queue;
  bool* visited; /* for each iteration */
} cutter;

/* A key's users start where those of the key before it end. */
static void list_users(cutter* c) {
  for (heddle_int i = 0; i < c->seen->heddle_count; i++)
    c->keys[c->seen->heddle_touches[i].heddle_address].end += updates(&c->seen->heddle_touches[i]);
  for (uint32_t key = 0, start = 0; key < c->plan.keys; key++) {
    const uint32_t count = c->keys[key].end;
    c->updated += count > 0;
    c->keys[key].end = start;
    start += count;
  }
  for (uint32_t i = 0; i < c->seen->heddle_trips; i++) FOR_TOUCHES(touch, c->seen, i)
  if (updates(touch)) c->users[c->keys[touch->heddle_address].end++] = i;
}

/* Gives the part the iteration's free keys, up to `size`, and returns whether all fitted. */
static bool claim_keys(cutter* c, uint32_t iteration, uint32_t part, uint32_t size) {
  uint32_t* owned = &c->plan.parts[part].owned;
  FOR_TOUCHES(touch, c->seen, iteration) {
    if (!updates(touch) || c->keys[touch->heddle_address].owner) continue;
    if (*owned == size) return false;
    c->keys[touch->heddle_address].owner = part + 1;
    c->queue[(*owned)++] = (uint32_t)touch->heddle_address;
  }
  return c->visited[iteration] = true;
}

/* A part that runs out of neighbours goes on from the earliest iteration that is left. */
static void grow_parts(cutter* c) {
  uint32_t seed = 0;
  for (uint32_t part = 0, left = c->updated; part < c->plan.count; left -= c->plan.parts[part++].owned) {
    const uint32_t size = left / (c->plan.count - part), *owned = &c->plan.parts[part].owned;
    for (uint32_t next = 0; *owned < size;) {
      if (next == *owned) {
        while (c->visited[seed]) seed++;
        claim_keys(c, seed, part, size);
        continue;
      }
      const uint32_t key = c->queue[next++];
      for (uint32_t at = key ? c->keys[key - 1].end : 0; at < c->keys[key].end && *owned < size; at++)
        if (!c->visited[c->users[at]]) claim_keys(c, c->users[at], part, size);
    }
  }
}

/* Counts each part's iterations, and lists them too if there is a list. `latest` is for each part. An
 * iteration without updates still has its floating-point exceptions, so it goes with the one before. */
static uint64_t deal_iterations(const cutter* c, unsigned* numbers, uint32_t* latest) {
  uint64_t total = 0;
  for (uint32_t part = 0; part < c->plan.count; part++) c->plan.parts[part].count = latest[part] = 0;
  for (uint32_t i = 0, part = 0; i < c->seen->heddle_trips; i++) {
    const heddle_touch* touch = c->seen->heddle_touches + c->seen->heddle_first[i];
    const heddle_touch* end = c->seen->heddle_touches + c->seen->heddle_first[i + 1];
    do {
      while (touch < end && !updates(touch)) touch++;
      if (touch < end) part = c->keys[(touch++)->heddle_address].owner - 1;
      if (latest[part] == i + 1) continue;
      latest[part] = i + 1;
      if (numbers) numbers[c->plan.parts[part].first + c->plan.parts[part].count] = i;
      c->plan.parts[part].count++;
      total++;
    } while (touch < end);
  }
  return total;
}

/* Likewise for the rows, which are numbered as the iterations come to them. */
static uint64_t deal_rows(cutter* c, keyed_row* rows) {
  uint64_t total = 0;
  for (uint32_t p = 0; p < c->plan.count && total < INT_MAX; total += c->plan.parts[p++].rows) {
    scatter_part* part = &c->plan.parts[p];
    const uint32_t stamp = p + 1 + (rows ? c->plan.count : 0);
    uint32_t owned = 0;
    part->first_row = (uint32_t)total;
    part->rows = part->owned;
    for (uint32_t at = part->first; at < part->first + part->count; at++)
      FOR_TOUCHES(touch, c->seen, c->plan.numbers[at]) {
        key_state* key = &c->keys[touch->heddle_address];
        if (key->met != stamp) key->row = key->owner == p + 1 ? owned++ : part->rows++;
        key->met = stamp;
        if (!rows) continue;
        rows[total + key->row].key = (uint32_t)touch->heddle_address;
        rows[total + key->row].pieces |= touch->heddle_size;
      }
    c->plan.most_rows = (uint32_t)larger(c->plan.most_rows, part->rows);
  }
  return total;
}

/* Whether the threads would be done in three quarters of the loop's own time. */
static bool parts_pay(const cutter* c, const occasion* now, uint64_t total) {
  int64_t longest = (int64_t)total / now->threads;
  for (uint32_t part = 0; part < c->plan.count; part++) longest = larger(longest, c->plan.parts[part].count);
  return total < INT_MAX && (has_flag(now->site, HEDDLE_FORCED) || longest <= now->trips * 3 / 4);
}

static area assemble_plan(cutter* c, const occasion* now, int row_bytes, uint64_t iterations) {
  const uint64_t rows = deal_rows(c, NULL);
  const uint64_t scratch =
      round_up((uint64_t)c->plan.keys * sizeof(unsigned) + (uint64_t)c->plan.most_rows * (uint64_t)row_bytes +
                   (uint64_t)(HEDDLE_MAX_COPIES + 1) * CACHE_LINE,
               PAGE);
  const uint64_t lists = round_up(sizeof(owners_plan) + (uint64_t)c->plan.count * sizeof(scatter_part) +
                                      iterations * sizeof(unsigned) + rows * sizeof(keyed_row),
                                  PAGE);
  const area block = rows < INT_MAX ? area_take(lists + scratch * (uint64_t)now->threads) : (area){NULL, 0};
  owners_plan* plan = block.at;
  if (!plan) return block;
  *plan = c->plan;
  plan->parts = memcpy(plan + 1, c->plan.parts, c->plan.count * sizeof(scatter_part));
  plan->numbers = memcpy(plan->parts + plan->count, c->plan.numbers, (size_t)iterations * sizeof(unsigned));
  plan->rows = (keyed_row*)(plan->numbers + iterations);
  plan->scratch = (char*)plan + lists;
  plan->scratch_bytes = (size_t)scratch;
  deal_rows(c, plan->rows);
  return block;
}

static area plan_parts(cutter* c, const occasion* now, int row_bytes) {
  const int64_t for_cache =
      (int64_t)c->updated * (row_bytes + (int)sizeof(keyed_row)) / PART_BYTES / now->threads + 1;
  c->plan.count = (uint32_t)smaller(larger(for_cache, PARTS_PER_THREAD) * now->threads, c->updated);
  area parts = area_take((uint64_t)c->plan.count * sizeof(scatter_part)), numbers = {NULL, 0},
       block = {NULL, 0};
  c->plan.parts = parts.at;
  if (!parts.at) return block;
  grow_parts(c);
  const uint64_t total = deal_iterations(c, NULL, c->queue);
  if (parts_pay(c, now, total)) numbers = area_take(total * sizeof(unsigned));
  if (numbers.at) {
    for (uint32_t p = 1; p < c->plan.count; p++)
      c->plan.parts[p].first = c->plan.parts[p - 1].first + c->plan.parts[p - 1].count;
    deal_iterations(c, c->plan.numbers = numbers.at, c->queue);
    block = assemble_plan(c, now, row_bytes, total);
  }
  area_drop(&numbers);
  area_drop(&parts);
  return block;
}

static area arrange_owners(occasion* now, const heddle_inspection* seen, void* row_bytes) {
  cutter c = {.seen = seen, .plan.keys = key_count(seen)};
  area block = {NULL, 0};
  if (!c.plan.keys) return block;
  for (heddle_int i = 0; i < seen->heddle_count; i++) c.plan.pieces |= seen->heddle_touches[i].heddle_size;
  area memory = area_take((uint64_t)c.plan.keys * (sizeof(key_state) + sizeof *c.queue) +
                          (uint64_t)seen->heddle_count * sizeof *c.users + (uint64_t)now->trips);
  if (!memory.at) return block;
  c.keys = memory.at;
  c.queue = (uint32_t*)(c.keys + c.plan.keys);
  c.users = c.queue + c.plan.keys;
  c.visited = (bool*)(c.users + seen->heddle_count);
  list_users(&c);
  block = plan_parts(&c, now, *(const int*)row_bytes);
  area_drop(&memory);
  return block;
}

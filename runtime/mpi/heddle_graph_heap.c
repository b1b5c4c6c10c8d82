/* A priority queue of vertices or parts whose keys can change. The greatest key is on top, and among equal
 * keys the one that has waited longest. */

typedef struct {
  int64_t key;
  uint32_t arrival;
  int32_t item;
} graph_entry;

typedef struct {
  graph_entry* entries;
  int32_t* place; /* of each item in `entries`, or GRAPH_NONE */
  int32_t count;
  uint32_t arrivals;
} graph_heap;

static graph_heap graph_new_heap(graph_pool* pool, int32_t items) {
  const graph_heap heap = {.entries = graph_take(pool, items, sizeof(graph_entry)),
                           .place = graph_take(pool, items, sizeof(int32_t))};
  if (heap.place) graph_fill(heap.place, items, GRAPH_NONE);
  return heap;
}

static bool graph_precedes(graph_entry a, graph_entry b) {
  return a.key != b.key ? a.key > b.key : a.arrival < b.arrival;
}

static void graph_heap_put(graph_heap* heap, int64_t at, graph_entry entry) {
  heap->entries[at] = entry;
  heap->place[entry.item] = (int32_t)at;
}

/* Puts `entry` where it belongs, starting from the hole `at`. */
static void graph_heap_sift(graph_heap* heap, int64_t at, graph_entry entry) {
  for (; at > 0 && graph_precedes(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
    graph_heap_put(heap, at, heap->entries[(at - 1) / 2]);
  for (int64_t child = 2 * at + 1; child < heap->count; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->count && graph_precedes(heap->entries[child + 1], heap->entries[child])) child++;
    if (!graph_precedes(heap->entries[child], entry)) break;
    graph_heap_put(heap, at, heap->entries[child]);
  }
  graph_heap_put(heap, at, entry);
}

static bool graph_heap_holds(const graph_heap* heap, int32_t item) { return heap->place[item] != GRAPH_NONE; }

static void graph_heap_push(graph_heap* heap, int32_t item, int64_t key) {
  graph_heap_sift(heap, heap->count++, (graph_entry){key, heap->arrivals++, item});
}

static void graph_heap_add(graph_heap* heap, int32_t item, int64_t change) {
  graph_entry entry = heap->entries[heap->place[item]];
  entry.key += change;
  graph_heap_sift(heap, heap->place[item], entry);
}

static graph_entry graph_heap_pop(graph_heap* heap) {
  const graph_entry top = heap->entries[0];
  heap->place[top.item] = GRAPH_NONE;
  if (--heap->count > 0) graph_heap_sift(heap, 0, heap->entries[heap->count]);
  return top;
}

static void graph_heap_clear(graph_heap* heap) {
  while (heap->count > 0) heap->place[heap->entries[--heap->count].item] = GRAPH_NONE;
  heap->arrivals = 0;
}

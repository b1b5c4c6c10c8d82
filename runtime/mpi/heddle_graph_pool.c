/* Arrays that are freed together, and whose allocation is checked once. */

typedef union graph_block {
  union graph_block* next;
  max_align_t alignment;
} graph_block;

typedef struct {
  graph_block* blocks;
  bool has_failed;
} graph_pool;

/* The array is not cleared. */
static void* graph_take(graph_pool* pool, int64_t count, size_t size) {
  const bool fits = (uint64_t)count <= (PTRDIFF_MAX - sizeof(graph_block)) / size;
  graph_block* block = fits ? malloc(sizeof(graph_block) + (size_t)count * size) : NULL;
  if (!block) {
    pool->has_failed = true;
    return NULL;
  }
  block->next = pool->blocks;
  pool->blocks = block;
  return block + 1;
}

static void* graph_take_zeros(graph_pool* pool, int64_t count, size_t size) {
  void* array = graph_take(pool, count, size);
  return array ? memset(array, 0, (size_t)count * size) : NULL;
}

/* Returns whether every allocation had succeeded. */
static bool graph_release(graph_pool* pool) {
  while (pool->blocks) {
    graph_block* block = pool->blocks;
    pool->blocks = block->next;
    free(block);
  }
  return !pool->has_failed;
}

enum { GRAPH_NONE = -1 };

static void graph_fill(int32_t* array, int32_t count, int32_t value) {
  for (int32_t i = 0; i < count; i++) array[i] = value;
}

static void graph_copy(int32_t* to, const int32_t* from, int32_t count) {
  memcpy(to, from, (size_t)count * sizeof *to);
}

/* All the working memory of a board: static arrays, given out in whole pages.
 *
 * The free stretches of an arena are a list, in the order of their addresses. A region's block lasts for one
 * execution and comes from the bottom. Mapped memory often stays, so it comes from the top. */
#include "../heddle_internal.h"

typedef struct gap {
  struct gap* next;
  size_t size;
} gap;

/* It starts as zeros, and heddle_lock guards it. */
typedef struct {
  gap* gaps;
  size_t used;
  size_t peak;
  unsigned long refusals;
} arena_books;

typedef struct {
  const char* name;
  char* start;
  size_t size;
  arena_books* books;
} arena;

#define DEFINE_ARENA(variable, name, bytes, place)                                                           \
  static char variable##_bytes[(size_t)(bytes) / PAGE * PAGE]                                                \
      __attribute__((aligned(PAGE), section(place)));                                                        \
  static arena_books variable##_books SHARED_STATE;                                                          \
  static const arena variable = {name, variable##_bytes, sizeof variable##_bytes, &variable##_books}

DEFINE_ARENA(main_arena, "arena", HEDDLE_ARENA_BYTES, HEDDLE_ARENA_SECTION);
#if HEDDLE_FIFO_BYTES
DEFINE_ARENA(fifo_arena, "fifos", HEDDLE_FIFO_BYTES, HEDDLE_FIFO_SECTION);
#else
#define fifo_arena main_arena
#endif

/* ---- Pages ---- */

typedef enum { FROM_BOTTOM, FROM_TOP } arena_end;

static gap* make_gap(char* at, size_t size, gap* next) {
  gap* fresh = (gap*)(void*)at;
  *fresh = (gap){next, size};
  return fresh;
}

/* The link to the gap nearest to that end that is large enough, or null. */
static gap** find_gap(arena_books* books, uint64_t size, arena_end end) {
  gap** found = NULL;
  for (gap** link = &books->gaps; *link && !(found && end == FROM_BOTTOM); link = &(*link)->next)
    if ((*link)->size >= size) found = link;
  return found;
}

static char* cut_gap(gap** link, size_t size, arena_end end) {
  char* start = (char*)*link;
  const size_t left = (*link)->size - size;
  gap* next = (*link)->next;
  *link = left ? make_gap(end == FROM_TOP ? start : start + size, left, next) : next;
  return end == FROM_TOP ? start + left : start;
}

/* Takes whole pages, or returns null. */
static char* arena_take(const arena* from, uint64_t size, arena_end end) {
  arena_books* books = from->books;
  heddle_lock();
  if (!books->used) books->gaps = make_gap(from->start, from->size, NULL);
  gap** link = find_gap(books, size, end);
  char* pages = link ? cut_gap(link, (size_t)size, end) : NULL;
  if (pages) books->used += (size_t)size;
  if (books->used > books->peak) books->peak = books->used;
  books->refusals += !pages;
  heddle_unlock();
  return pages;
}

static void merge_with_next(gap* at) {
  if ((char*)at + at->size == (char*)at->next) *at = (gap){at->next->next, at->size + at->next->size};
}

static void arena_give_back(const arena* to, char* pages, size_t size) {
  heddle_lock();
  gap *below = NULL, **link = &to->books->gaps;
  for (; *link && (char*)*link < pages; link = &below->next) below = *link;
  *link = make_gap(pages, size, *link);
  merge_with_next(*link);
  if (below) merge_with_next(below);
  to->books->used -= size;
  heddle_unlock();
}

static void arena_print(const arena* of) {
  heddle_lock();
  const arena_books books = *of->books;
  heddle_unlock();
  port_print("heddle: %s bytes=%lu peak=%lu refused=%lu\n", of->name, (unsigned long)of->size,
             (unsigned long)books.peak, books.refusals);
}

static void arenas_print(void) {
  arena_print(&main_arena);
  if (HEDDLE_FIFO_BYTES) arena_print(&fifo_arena);
}

/* ---- Mapped memory ---- */

static void* port_map(size_t size) {
  char* pages = arena_take(&main_arena, round_up(size, PAGE), FROM_TOP);
  return pages ? memset(pages, 0, size) : NULL;
}

static void port_unmap(void* pages, size_t size) {
  arena_give_back(&main_arena, pages, (size_t)round_up(size, PAGE));
}

static void port_prefer_large_pages(void* pages, size_t size) { (void)pages, (void)size; }
static uint64_t port_memory(void) { return main_arena.size; }

/* ---- Blocks, as in heddle_blocks.c. None is kept, since the next region may need the room. ---- */

/* It has the page before its block. */
typedef struct {
  const arena* home;
  size_t size;
} block_header;

static void* block_from(const arena* home, uint64_t size) {
  const uint64_t whole = size < SIZE_MAX / 2 ? round_up(size + PAGE, PAGE) : UINT64_MAX;
  char* pages = arena_take(home, whole, FROM_BOTTOM);
  if (!pages) return NULL;
  *(block_header*)(void*)pages = (block_header){home, (size_t)whole};
  return pages + PAGE;
}

static void* block_take(uint64_t size) { return block_from(&main_arena, size); }
static void* block_take_for_fifos(uint64_t size) { return block_from(&fifo_arena, size); }

static void block_return(void* block) {
  char* pages = (char*)block - PAGE;
  const block_header header = *(const block_header*)(void*)pages;
  arena_give_back(header.home, pages, header.size);
}

static void block_keep(void* block) { block_return(block); }

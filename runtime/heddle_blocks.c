/* Working memory for regions and guards. It is mapped, not taken from malloc, so that untouched pages cost
 * nothing and a signal handler may ask for it. Blocks of moderate size are kept for the next region. */
#include "heddle_internal.h"

enum { SPARE_BLOCKS = 16, LEAST_BLOCK = 1 << 16, KEPT_PER_THREAD = 16 << 20 };

/* Each block follows a page that holds the size of the whole mapping. */
static size_t* spare_blocks[SPARE_BLOCKS] OWN_LINES;

static size_t* take_spare(void) {
  size_t* header = NULL;
  for (int i = 0; i < SPARE_BLOCKS && !header; i++)
    if (PEEK(spare_blocks[i])) header = port_exchange(&spare_blocks[i], NULL, __ATOMIC_ACQUIRE);
  return header;
}

static bool keep_spare(size_t* header) {
  for (int i = 0; i < SPARE_BLOCKS; i++) {
    size_t* none = NULL;
    if (port_compare_exchange(&spare_blocks[i], &none, header, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      return true;
  }
  return false;
}

/* At least `size` bytes of any content, on a page boundary, or null. */
static void* block_take(uint64_t size) {
  if (size > SIZE_MAX / 2) return NULL;
  const size_t whole = (size_t)round_up(size + PAGE, LEAST_BLOCK);
  size_t* header = take_spare();
  if (!header || *header < whole) {
    if (header) port_unmap(header, *header);
    header = port_map(whole);
    if (!header) return NULL;
    *header = whole;
    /* A freed allocation may have lain here, and an inner region's guards may ask about a private copy. */
    change_records(erase_overlapped, header, whole);
  }
  return (char*)header + PAGE;
}

/* The same for a pipeline. */
static void* block_take_for_fifos(uint64_t size) { return block_take(size); }

static size_t* header_of(void* block) { return (size_t*)((char*)block - PAGE); }

/* Gives a block back for the next region, whatever its size. */
static void block_keep(void* block) {
  size_t* header = header_of(block);
  if (!keep_spare(header)) port_unmap(header, *header);
}

static void block_return(void* block) {
  size_t* header = header_of(block);
  if (*header / KEPT_PER_THREAD < (size_t)thread_limit())
    block_keep(block);
  else
    port_unmap(header, *header);
}

static void blocks_release(void) {
  for (size_t* header = take_spare(); header; header = take_spare()) port_unmap(header, *header);
}

/* The C library's allocators, with a record of each block. */
#include "heddle_internal.h"

#include <stdlib.h>

PUBLIC void* heddle_malloc(size_t size) { return recorded(malloc(size), size); }
PUBLIC void* heddle_calloc(size_t count, size_t size) { return recorded(calloc(count, size), count * size); }
PUBLIC void* heddle_realloc(void* block, size_t size) { return recorded(realloc(block, size), size); }

PUBLIC void* heddle_aligned_alloc(size_t alignment, size_t size) {
  return recorded(aligned_alloc(alignment, size), size);
}

PUBLIC int heddle_posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = posix_memalign(block, alignment, size);
  if (!error) recorded(*block, size);
  return error;
}

/* The recording allocators of heddle.h, for a board. They are inline, so that the firmware links only those
 * of the C library that the program itself calls. */
#ifndef HEDDLE_HEAP_H
#define HEDDLE_HEAP_H

void* heddle_c_malloc(__SIZE_TYPE__) __asm__("malloc");
void* heddle_c_calloc(__SIZE_TYPE__, __SIZE_TYPE__) __asm__("calloc");
void* heddle_c_realloc(void*, __SIZE_TYPE__) __asm__("realloc");
void* heddle_c_aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__) __asm__("aligned_alloc");
int heddle_c_posix_memalign(void**, __SIZE_TYPE__, __SIZE_TYPE__) __asm__("posix_memalign");

/* Records a block unless it is null, and returns it. */
void* heddle_record(void*, __SIZE_TYPE__) HEDDLE_ADDRESS(1);

HEDDLE_INLINE void* heddle_malloc(__SIZE_TYPE__ heddle_size) {
  return heddle_record(heddle_c_malloc(heddle_size), heddle_size);
}

HEDDLE_INLINE void* heddle_calloc(__SIZE_TYPE__ heddle_count, __SIZE_TYPE__ heddle_size) {
  return heddle_record(heddle_c_calloc(heddle_count, heddle_size), heddle_count * heddle_size);
}

HEDDLE_INLINE void* heddle_realloc(void* heddle_block, __SIZE_TYPE__ heddle_size) {
  return heddle_record(heddle_c_realloc(heddle_block, heddle_size), heddle_size);
}

HEDDLE_INLINE void* heddle_aligned_alloc(__SIZE_TYPE__ heddle_alignment, __SIZE_TYPE__ heddle_size) {
  return heddle_record(heddle_c_aligned_alloc(heddle_alignment, heddle_size), heddle_size);
}

HEDDLE_INLINE int heddle_posix_memalign(void** heddle_block, __SIZE_TYPE__ heddle_alignment,
                                        __SIZE_TYPE__ heddle_size) {
  const int heddle_error = heddle_c_posix_memalign(heddle_block, heddle_alignment, heddle_size);
  if (!heddle_error) heddle_record(*heddle_block, heddle_size);
  return heddle_error;
}

#endif

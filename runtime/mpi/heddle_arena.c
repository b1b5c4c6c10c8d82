/* The allocator for memory that distributed loops use. All ranks reserve the same addresses.
 *
 * No address is used twice, so a dangling pointer leads to no other block, and new memory is zero. Pages go
 * back to the system when no block is left on them. The program's `free` and `realloc` are the ones here, so
 * that a block may reach them by any way. */
#include <dlfcn.h>

static bool is_in_arena(const void* block) {
  return arena_floor && (uint64_t)((int64_t)(uintptr_t)block - ARENA_START) < (uint64_t)ARENA_BYTES;
}

/* A block's object is stored in front of it, which also keeps blocks apart. */
static object** object_slot(int64_t block) { return (object**)pointer_to(block) - 1; }

static void* arena_take(size_t size, size_t alignment) {
  const int64_t unit = size < PAGE ? (int64_t)_Alignof(max_align_t) : CACHE_LINE;
  if (world.ranks < 2 || size > (size_t)ARENA_BYTES / 4 || alignment > PAGE || (alignment & (alignment - 1)))
    return NULL;
  const int64_t begin = (int64_t)round_up((uint64_t)arena_next + 2 * sizeof(object*),
                                          (uint64_t)larger(unit, (int64_t)alignment));
  object* block = begin + (int64_t)size < ARENA_START + ARENA_BYTES ? malloc(sizeof *block) : NULL;
  if (!block) return NULL;
  *block = (object){
      .begin = begin, .end = arena_next = begin + (int64_t)size, .before = last_block, .is_block = true};
  if (last_block) last_block->after = block;
  *object_slot(begin) = last_block = block;
  return pointer_to(begin);
}

/* A group lasts until its last member goes. Other ranks keep pages on which other blocks may lie. */
static void retire(object* block, bytes_at vacant) {
  object* user = block->group ? block->group : block;
  if (!user->classes || (block->group && --user->members > 0)) return;
  stop_using(user);
  if (block->group) vacant = (bytes_at){user->begin, user->end};
  if (user->pitch - user->member_bytes < SMALL_GAP / 2)
    order_all((order){.kind = ORDER_RELEASE, .address = vacant.begin, .size = vacant.end - vacant.begin},
              world.ranks);
  if (block->group) free(user);
}

/* The block with the free bytes around it, as far as they share its pages, or complete a page table. */
static bytes_at vacancy_of(const object* block) {
  const int64_t from = block->before ? block->before->end : arena_floor, page = sysconf(_SC_PAGESIZE);
  const int64_t to = block->after ? (int64_t)(uintptr_t)object_slot(block->after->begin) : arena_next;
  const int64_t table = (block->begin - page) / TABLE_SPAN * TABLE_SPAN;
  const bool frees_table = from <= table && table + TABLE_SPAN <= smaller(to, block->end + page);
  return (bytes_at){frees_table ? table : larger(from, block->begin - 2 * page),
                    smaller(to, block->end + page)};
}

static void arena_return(object* block) {
  const int saved = errno;
  const bytes_at vacant = vacancy_of(block);
  retire(block, vacant);
  release_pages(vacant.begin, vacant.end);
  if (block->before) block->before->after = block->after;
  *(block->after ? &block->after->before : &last_block) = block->before;
  free(block);
  errno = saved;
}

/* dlsym may itself free something, which is then lost. */
static void* next_function(void** kept, const char* name) {
  static _Thread_local volatile bool is_looking;
  if (!PEEK(*kept) && !is_looking) {
    is_looking = true;
    POKE(*kept, dlsym(RTLD_NEXT, name));
    is_looking = false;
  }
  return PEEK(*kept);
}

PUBLIC void free(void* block) {
  static void* kept;
  if (is_in_arena(block)) {
    arena_return(*object_slot((int64_t)(uintptr_t)block));
    return;
  }
  void (*next)(void*) = __extension__(void (*)(void*)) next_function(&kept, "free");
  if (next) next(block);
}

PUBLIC void* heddle_spread_malloc(size_t size) {
  void* block = arena_take(size, 1);
  return recorded(block ? block : malloc(size), size);
}

PUBLIC void* realloc(void* block, size_t size) {
  static void* kept;
  if (!is_in_arena(block))
    return (__extension__(void* (*)(void*, size_t)) next_function(&kept, "realloc"))(block, size);
  object* old = *object_slot((int64_t)(uintptr_t)block);
  if (size && !old->classes && !old->group && old->end == arena_next &&
      (size_t)(old->end - old->begin) <= size && size < (size_t)(ARENA_START + ARENA_BYTES - old->begin)) {
    old->end = arena_next = old->begin + (int64_t)size;
    return block;
  }
  void* moved = size ? heddle_spread_malloc(size) : NULL;
  if (size && !moved) return NULL;
  const int saved = errno;
  gather_objects(~(heddle_uint)0, 0, old->group ? old->group : old);
  errno = saved;
  if (moved) memcpy(moved, block, (size_t)smaller((int64_t)size, old->end - old->begin));
  arena_return(old);
  return moved;
}

PUBLIC void* heddle_spread_calloc(size_t count, size_t size) {
  size_t bytes;
  void* block = __builtin_mul_overflow(count, size, &bytes) ? NULL : arena_take(bytes, 1);
  return recorded(block ? block : calloc(count, size), bytes);
}

PUBLIC void* heddle_spread_realloc(void* block, size_t size) {
  return block ? recorded(realloc(block, size), size) : heddle_spread_malloc(size);
}

PUBLIC void* heddle_spread_aligned_alloc(size_t alignment, size_t size) {
  void* block = alignment ? arena_take(size, alignment) : NULL;
  return recorded(block ? block : aligned_alloc(alignment, size), size);
}

PUBLIC int heddle_spread_posix_memalign(void** block, size_t alignment, size_t size) {
  void* taken = alignment >= sizeof(void*) ? arena_take(size, alignment) : NULL;
  if (!taken) return heddle_posix_memalign(block, alignment, size);
  *block = recorded(taken, size);
  return 0;
}

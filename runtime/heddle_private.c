/* Private copies of memory: where they lie, what they start as and what becomes of them.
 *
 * Every copy has pages of its own and the original's offset within a page. A thread fills its copies just
 * before its first run, so one that never arrives costs nothing.
 *
 * In a pipeline, the place of a run is taken by a token's slot. The copies that go with tokens are many, so
 * they are packed, and keep the original's offset within a cache line only. */
#include "heddle_internal.h"

enum {
  TOKEN_BITS = HEDDLE_TRAVELS | HEDDLE_SNAPSHOT,
  REDUCTION_BITS = ~(HEDDLE_COPY_IN | HEDDLE_KEEP_LAST | TOKEN_BITS),
  UNRECORDED = -1
};

#define MAX_PRIVATE_OFFSET ((heddle_int)1 << 36)

/* The copies of one heddle_private. */
typedef struct {
  uintptr_t base; /* as the entering thread sees it */
  char* original; /* the first byte */
  size_t size;
  char* first_copy;
  size_t stride;
  int mode;
  int element;
} replica;

/* The copies of all of a region's privates. */
typedef struct {
  replica* replicas;
  bool* filled; /* by thread */
  int count;
  int threads;
  int runs;
} copies;

/* The run that a thread is in. */
typedef struct frame {
  const copies* memory;
  int thread;
  int run;
  const struct frame* outer; /* the one in which the region started, maybe on another thread */
  int stage;                 /* of a pipeline */
  bool sealed;               /* what it calls must stay on this thread */
} frame;

PER_THREAD(const frame*, frame_entered);
#define current_frame MINE(frame_entered)

/* ---- Describing ---- */

PUBLIC void heddle_private_range(heddle_private* out, const void* base, heddle_int begin, heddle_int end,
                                 int mode, int element) {
  *out = (heddle_private){base, begin, end, mode, element};
}

PUBLIC void heddle_private_allocation(heddle_private* out, const void* base, int mode, int element) {
  *out = (heddle_private){base, 0, 0, UNRECORDED, element};
  extent whole;
  /* The end of a recorded allocation could be the start of one that is not. */
  if (!allocation_of((uintptr_t)base, &whole) || (uintptr_t)base == whole.end) return;
  heddle_int before = (heddle_int)((uintptr_t)base - whole.begin);
  if ((mode & REDUCTION_BITS) && element > 0) before -= before % element;
  *out = (heddle_private){base, -before, (heddle_int)(whole.end - (uintptr_t)base), mode, element};
}

static bool valid_mode(int mode, int element) {
  switch (mode) {
  case HEDDLE_SUM:
  case HEDDLE_AND:
  case HEDDLE_OR:
  case HEDDLE_PRODUCT:
  case HEDDLE_MIN:
  case HEDDLE_MAX:
  case HEDDLE_UNSIGNED_MIN:
  case HEDDLE_UNSIGNED_MAX:
  case HEDDLE_XOR: return element == 1 || element == 2 || element == 4 || element == 8;
  case HEDDLE_FLOAT_SUM: return element == sizeof(float) || element == sizeof(double);
  case HEDDLE_TRAVELS:
  case HEDDLE_TRAVELS | HEDDLE_COPY_IN:
  case HEDDLE_SNAPSHOT: return true;
  default: return !(mode & (REDUCTION_BITS | TOKEN_BITS));
  }
}

static bool valid_range(const heddle_private* one) {
  return one->heddle_end <= one->heddle_begin ||
         (one->heddle_base && one->heddle_begin >= -MAX_PRIVATE_OFFSET &&
          one->heddle_end <= MAX_PRIVATE_OFFSET);
}

static bool valid_privates(const heddle_private* privates, int count) {
  for (int i = 0; i < count; i++) {
    if (!valid_mode(privates[i].heddle_mode, privates[i].heddle_element) || !valid_range(&privates[i]))
      return false;
    for (int j = 0; j < i; j++)
      if (privates[j].heddle_base == privates[i].heddle_base) return false;
  }
  return true;
}

static int64_t private_size(const heddle_private* one) {
  if (one->heddle_end <= one->heddle_begin) return 0;
  const int64_t size = one->heddle_end - one->heddle_begin;
  return one->heddle_mode & REDUCTION_BITS ? size - size % one->heddle_element : size;
}

static bool copied_per_run(int mode) { return mode == HEDDLE_FLOAT_SUM || (mode & TOKEN_BITS); }
static bool copied_in_early(int mode) { return mode == (HEDDLE_COPY_IN | HEDDLE_KEEP_LAST); }

/* Roughly how much longer the copies make a region. Filling is done in parallel, and folding is not. */
static nanoseconds copying_time(const heddle_private* privates, int count, int threads) {
  enum { BYTES_PER_NANOSECOND = 8 };
  int64_t bytes = 0;
  for (int i = 0; i < count; i++) {
    const int mode = privates[i].heddle_mode;
    const int passes = mode & REDUCTION_BITS   ? 1 + threads
                       : copied_in_early(mode) ? threads
                                               : mode & HEDDLE_COPY_IN;
    bytes += private_size(&privates[i]) * passes;
  }
  return bytes * SLOWNESS / BYTES_PER_NANOSECOND;
}

/* ---- Finding ---- */

static char* copy_number(const replica* of, int number) {
  return of->first_copy + of->stride * (size_t)number;
}

/* A region nested in a run copies what that run sees, so the outer frames translate first. */
static uintptr_t translate(const frame* in, uintptr_t base) {
  if (in->outer) base = translate(in->outer, base);
  for (int i = 0; i < in->memory->count; i++) {
    const replica* at = &in->memory->replicas[i];
    if (at->base != base) continue;
    if (!at->size || ((at->mode & HEDDLE_KEEP_LAST) && in->run == in->memory->runs - 1)) break;
    if (at->mode == HEDDLE_SNAPSHOT && in->stage <= at->element) break;
    const char* copy = copy_number(at, copied_per_run(at->mode) ? in->run : in->thread);
    return base + ((uintptr_t)copy - (uintptr_t)at->original);
  }
  return base;
}

static uintptr_t as_seen_here(uintptr_t base) {
  return current_frame ? translate(current_frame, base) : base;
}

/* NOLINTNEXTLINE(performance-no-int-to-ptr): the result may lie outside every object, as `base` may. */
PUBLIC void* heddle_mine(const void* base) { return (void*)as_seen_here((uintptr_t)base); }

/* ---- Laying out ---- */

static uint64_t copy_stride(const heddle_private* one) {
  if (one->heddle_mode & TOKEN_BITS) return round_up((uint64_t)private_size(one), CACHE_LINE);
  const uint64_t offset = ((uintptr_t)one->heddle_base + (uint64_t)one->heddle_begin) % PAGE;
  return round_up(offset + (uint64_t)private_size(one), PAGE);
}

static uint64_t copy_count(const copies* memory, int mode) {
  return (uint64_t)(copied_per_run(mode) ? memory->runs : memory->threads);
}

/* The pages that all the copies of one private take. */
static uint64_t copies_span(const copies* memory, const heddle_private* one) {
  const uint64_t size = copy_stride(one) * copy_count(memory, one->heddle_mode);
  return one->heddle_mode & TOKEN_BITS ? round_up(size, PAGE) + PAGE : size;
}

static uint64_t index_size(const copies* memory) {
  return round_up((uint64_t)memory->count * sizeof(replica) + (uint64_t)memory->threads, PAGE);
}

/* The bytes that copies_place needs, given the three counts in `memory`. */
static uint64_t copies_size(const copies* memory, const heddle_private* privates) {
  uint64_t size = memory->count ? index_size(memory) : 0;
  for (int i = 0; i < memory->count && size < (uint64_t)1 << 60; i++)
    size += copies_span(memory, &privates[i]);
  return size;
}

static void copies_place(copies* memory, const heddle_private* privates, char* pages) {
  memory->replicas = (replica*)pages;
  memory->filled = (bool*)(memory->replicas + memory->count);
  memset(memory->filled, 0, (size_t)memory->threads);
  pages += index_size(memory);
  for (int i = 0; i < memory->count; i++) {
    const heddle_private* from = &privates[i];
    const uintptr_t base = as_seen_here((uintptr_t)from->heddle_base),
                    first = base + (uintptr_t)from->heddle_begin;
    memory->replicas[i] = (replica){.base = base,
                                    .original = (char*)first, /* NOLINT(performance-no-int-to-ptr) */
                                    .size = (size_t)private_size(from),
                                    .first_copy = pages + first % PAGE,
                                    .stride = (size_t)copy_stride(from),
                                    .mode = from->heddle_mode,
                                    .element = from->heddle_element};
    pages += copies_span(memory, from);
  }
}

/* ---- Elements, which may be unaligned ---- */

typedef union {
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
} element;

#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED uint64_t bits_of(element from, size_t size) {
  return size == 1 ? from.u8 : size == 2 ? from.u16 : size == 4 ? from.u32 : from.u64;
}

SPECIALIZED element element_of(uint64_t bits, size_t size) {
  if (size == 1) return (element){.u8 = (uint8_t)bits};
  if (size == 2) return (element){.u16 = (uint16_t)bits};
  return size == 4 ? (element){.u32 = (uint32_t)bits} : (element){.u64 = bits};
}

static uint64_t identity_bits(int mode, size_t size) {
  const uint64_t sign = (uint64_t)1 << (8 * size - 1);
  switch (mode) {
  case HEDDLE_PRODUCT: return 1;
  case HEDDLE_AND:
  case HEDDLE_UNSIGNED_MIN: return sign | (sign - 1);
  case HEDDLE_MIN: return sign - 1;
  case HEDDLE_FLOAT_SUM: /* negative zero, spelled so that -ffast-math cannot drop its sign */
  case HEDDLE_MAX: return sign;
  default: return 0;
  }
}

SPECIALIZED element identity_of(int mode, size_t size) { return element_of(identity_bits(mode, size), size); }

SPECIALIZED element combine(int mode, size_t size, element a, element b, element identity) {
  const uint64_t x = bits_of(a, size), y = bits_of(b, size), worst = bits_of(identity, size);
  switch (mode) {
  case HEDDLE_SUM: return element_of(x + y, size);
  case HEDDLE_PRODUCT: return element_of(x * y, size);
  case HEDDLE_AND: return element_of(x & y, size);
  case HEDDLE_OR: return element_of(x | y, size);
  case HEDDLE_XOR: return element_of(x ^ y, size);
  case HEDDLE_FLOAT_SUM: return size == 4 ? (element){.f32 = a.f32 + b.f32} : (element){.f64 = a.f64 + b.f64};
  /* Flipping the worst value's bits gives an unsigned rank, for a minimum or a maximum of either sign. */
  default: return (y ^ worst) > (x ^ worst) ? b : a;
  }
}

/* The range may overstate the object, so the original is touched only where the loop touched the copy. */
SPECIALIZED void fold_elements(const replica* into, const char* copy, size_t size) {
  const replica to = *into;
  const element identity = identity_of(to.mode, size);
  for (size_t at = 0; at < to.size; at += size) {
    if (memcmp(copy + at, &identity, size) == 0) continue;
    element total = {.u64 = 0}, part = {.u64 = 0};
    memcpy(&total, to.original + at, size);
    memcpy(&part, copy + at, size);
    total = combine(to.mode, size, total, part, identity);
    memcpy(to.original + at, &total, size);
  }
}

static void fold_copy(const replica* into, const char* copy) {
  switch (into->element) {
  case 1: fold_elements(into, copy, 1); break;
  case 2: fold_elements(into, copy, 2); break;
  case 4: fold_elements(into, copy, 4); break;
  default: fold_elements(into, copy, 8);
  }
}

/* The filled part doubles each time. */
static void fill_identities(const replica* of, char* copy) {
  size_t filled = (size_t)of->element;
  if (of->size < filled) return;
  const element identity = identity_of(of->mode, filled);
  memcpy(copy, &identity, filled);
  for (; filled < of->size; filled *= 2)
    memcpy(copy + filled, copy, of->size - filled < filled ? of->size - filled : filled);
}

/* ---- The life of the copies ---- */

/* These copies cannot wait for a thread: the last run overwrites the original, or they belong to tokens. */
static void copies_before_region(const copies* memory) {
  for (const replica* at = memory->replicas; at < memory->replicas + memory->count; at++)
    if (at->size && (copied_in_early(at->mode) || at->mode == (HEDDLE_TRAVELS | HEDDLE_COPY_IN)))
      for (int number = 0; number < (int)copy_count(memory, at->mode); number++)
        memcpy(copy_number(at, number), at->original, at->size);
}

static void fill_thread_copy(const replica* of, char* copy) {
  if (of->mode == HEDDLE_COPY_IN) memcpy(copy, of->original, of->size);
  if (of->mode == HEDDLE_SUM) /* the usual case, and memset is faster */
    memset(copy, 0, of->size);
  else if (of->mode & REDUCTION_BITS)
    fill_identities(of, copy);
}

static void copies_before_thread(const copies* memory, int thread) {
  if (!memory->count || memory->filled[thread]) return;
  memory->filled[thread] = true;
  for (const replica* at = memory->replicas; at < memory->replicas + memory->count; at++)
    if (at->size && at->mode != HEDDLE_FLOAT_SUM) fill_thread_copy(at, copy_number(at, thread));
}

static void copies_before_run(const copies* memory, int run) {
  for (int i = 0; i < memory->count; i++)
    if (memory->replicas[i].mode == HEDDLE_FLOAT_SUM)
      fill_identities(&memory->replicas[i], copy_number(&memory->replicas[i], run));
}

static void copies_after_stage(const copies* memory, int stage, int slot) {
  for (const replica* at = memory->replicas; at < memory->replicas + memory->count; at++)
    if (at->mode == HEDDLE_SNAPSHOT && at->element == stage && at->size)
      memcpy(copy_number(at, slot), at->original, at->size);
}

static void copies_fold(const copies* memory) {
  for (const replica* at = memory->replicas; at < memory->replicas + memory->count; at++) {
    if (!(at->mode & REDUCTION_BITS)) continue;
    for (int number = 0; number < (int)copy_count(memory, at->mode); number++)
      if (at->mode == HEDDLE_FLOAT_SUM || memory->filled[number]) fold_copy(at, copy_number(at, number));
  }
}

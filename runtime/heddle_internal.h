/* What the parts of the runtime share. */
#ifndef HEDDLE_INTERNAL_H
#define HEDDLE_INTERNAL_H

#include "heddle.h"
#include "heddle_port.h"

#include <limits.h>
#include <string.h>

/* Marks the functions of heddle.h. Optimizers must not look into them: heddle_mine is declared const, which
 * holds only while a run stays a call of its own. */
#if defined(__clang__)
#define PUBLIC __attribute__((weak, noinline))
#else
#define PUBLIC __attribute__((weak, noipa))
#endif

/* Atomic accesses that order nothing else. */
#define PEEK(place) port_load(&(place), __ATOMIC_RELAXED)
#define POKE(place, value) port_store(&(place), value, __ATOMIC_RELAXED)
#define BUMP(place, amount) port_add_fetch(&(place), amount, __ATOMIC_RELAXED)

enum { MAX_RUNS = ON_BOARD ? 32 * MAX_THREADS : 8192, CACHE_LINE = 64 };

/* How many times slower than a desktop processor this one is taken to be, until it has been timed. */
enum { SLOWNESS = ON_BOARD ? 10 : 1 };

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND };

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return smaller(larger(value, low), high);
}
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

static inline bool has_flag(const heddle_site* site, int flag) { return site->heddle_flags & flag; }
static inline int named_cores(const heddle_site* site) { return site->heddle_flags / HEDDLE_CORES(1); }
static inline bool is_pipeline(const char* strategy) { return strcmp(strategy, "pipeline") == 0; }

/* Otherwise, storing an update's value would round what the original keeps with excess precision. */
enum { ROUNDS_EACH_OPERATION = __FLT_EVAL_METHOD__ == 0 || __FLT_EVAL_METHOD__ == 16 };

#endif

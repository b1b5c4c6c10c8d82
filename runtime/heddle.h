/* What programs parallelized by heddle call. docs/runtime.md describes it.
 *
 * This header goes above the user's first line, in any dialect from C89 on. So it includes nothing of the
 * system, and every name in it starts with heddle_ or HEDDLE_. No function here changes errno, except the
 * allocators. */
#ifndef HEDDLE_H
#define HEDDLE_H

__extension__ typedef long long heddle_int;
__extension__ typedef unsigned long long heddle_uint;

#define HEDDLE_INLINE static __inline__ __attribute__((__unused__))

/* Says that an argument is only an address, so that GCC does not warn when it leads to unset memory. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define HEDDLE_ADDRESS(position) __attribute__((__access__(__none__, position)))
#else
#define HEDDLE_ADDRESS(position)
#endif

/* GCC inlines a static function that has one call, and moved code adds a second. Clang would reject this on a
 * function that calls one for another instruction set. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define HEDDLE_INLINES_CALLS __attribute__((__flatten__))
#else
#define HEDDLE_INLINES_CALLS
#endif

/* ---- Regions ---- */

/* Flags of a site. */
enum {
  HEDDLE_BLOCK = 0,   /* one stretch of iterations for each thread, in a few runs */
  HEDDLE_CYCLIC = 1,  /* short runs, dealt to the threads in rotation */
  HEDDLE_DYNAMIC = 2, /* short runs, taken by whichever thread is free */
  HEDDLE_FORCED = 4,  /* no test of profit: parallel whenever there are two iterations and two threads */
  /* The result depends on where the runs start (a reassociated sum). They then depend on the trip count
   * alone, and the choice between the runs and the original loop on the trip count and the work alone. */
  HEDDLE_FIXED_RUNS = 8,
  HEDDLE_GUESSED = 16, /* the work includes a guess, such as the trips of a `while` loop */
  HEDDLE_ALONE = 32,   /* the program starts no threads of its own and never calls setvbuf */
  /* Its guards hold inside a region that has private copies too, so it may have threads there. */
  HEDDLE_NESTS = 64,
  HEDDLE_RIVALS = 128 /* a scatter that is gathered whenever its schedule is not used */
};

/* A further flag: the most threads that a loop or a dealt pipeline uses. */
#define HEDDLE_CORES(heddle_most) ((heddle_most) * 256)

/* One for each parallel region in the source: static heddle_site s = HEDDLE_SITE("f.c:3", "loop", 0); */
typedef struct heddle_site {
  const char* heddle_where;
  const char* heddle_strategy;
  int heddle_flags;
  /* The rest is the runtime's own. */
  int heddle_gate;         /* less work is refused without a call */
  heddle_uint heddle_cost; /* measured time of an operation, or 0 */
  void* heddle_counts;     /* for HEDDLE_STATS */
  int heddle_least;        /* less work is refused, if the work is a guess */
  int heddle_trials;       /* how often it was timed on one thread */
  int heddle_skips;        /* executions until the next trial */
  int heddle_trial_due;
  int heddle_losses; /* by how many its slow parallel executions outnumber the fast ones */
  unsigned heddle_forced;
  /* For pipelines only. */
  heddle_int heddle_refused; /* the work of the execution that caused the skips */
  heddle_int heddle_credit;  /* time gained by threads */
  heddle_int heddle_on_team; /* time spent with threads */
  heddle_int heddle_recheck; /* at that much, it is timed on one thread again */
  int heddle_team;           /* how many threads pay, or 0 if it must be timed first */
} __attribute__((__aligned__(64))) heddle_site;

#define HEDDLE_OPEN_GATE (-__INT_MAX__)
#define HEDDLE_SITE(where, strategy, flags)                                                                  \
  {where, strategy, flags, HEDDLE_OPEN_GATE, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/* The out-of-line parts of the next two functions. */
int heddle_consider(heddle_site*, heddle_int /* trips */, double /* work */);
void heddle_guard_failed(heddle_site*);

/* Whether to try the region in parallel. `work` estimates all of its trips, in simple operations. */
HEDDLE_INLINE int heddle_worth(heddle_site* heddle_at, heddle_int heddle_trips, double heddle_work) {
  if (__builtin_expect(heddle_work < __atomic_load_n(&heddle_at->heddle_gate, __ATOMIC_RELAXED), 1)) return 0;
  return heddle_consider(heddle_at, heddle_trips, heddle_work);
}

/* Returns `holds`, and counts a sequential run if it is 0. */
HEDDLE_INLINE int heddle_guarded(heddle_site* heddle_at, int heddle_holds) {
  if (!heddle_holds) heddle_guard_failed(heddle_at);
  return heddle_holds;
}

/* ---- Private memory ---- */

/* What the threads' copies of some memory start as, and what becomes of them. */
enum {
  HEDDLE_SCRATCH = 0,   /* they start undefined and are dropped */
  HEDDLE_COPY_IN = 1,   /* flag: they start as the original was before the loop */
  HEDDLE_KEEP_LAST = 2, /* flag: the run with the last iteration works on the original itself */
  /* Reductions: they start as the identity, and elements that end as something else are folded in. */
  HEDDLE_SUM = 4,
  HEDDLE_AND = 8,
  HEDDLE_OR = 12,
  HEDDLE_XOR = 16,
  HEDDLE_FLOAT_SUM = 20, /* of float or double; needs HEDDLE_FIXED_RUNS */
  HEDDLE_PRODUCT = 24,
  HEDDLE_MIN = 128,
  HEDDLE_MAX = 132,
  HEDDLE_UNSIGNED_MIN = 136,
  HEDDLE_UNSIGNED_MAX = 140
};

typedef struct {
  const void* heddle_base; /* the pointer through which the loop reaches the memory */
  heddle_int heddle_begin; /* in bytes from there */
  heddle_int heddle_end;
  int heddle_mode;
  int heddle_element; /* size in bytes, for reductions */
} heddle_private;

void heddle_private_range(heddle_private*, const void* /* base */, heddle_int /* begin */,
                          heddle_int /* end */, int /* mode */, int /* element */) HEDDLE_ADDRESS(2);
/* The whole recorded allocation that `base` points into. If there is none, heddle_for returns 0. */
void heddle_private_allocation(heddle_private*, const void* /* base */, int /* mode */, int /* element */)
    HEDDLE_ADDRESS(2);

/* In a run of heddle_for or a call of a stage, what stands for `base` in its copy if `base` equals the base
 * of one of the region's privates. Any other pointer, and every pointer elsewhere, is returned as it is. */
void* heddle_mine(const void* /* base */) __attribute__((__const__)) HEDDLE_ADDRESS(1);

/* The same with the type kept. */
#define HEDDLE_MINE(heddle_base) ((__typeof__(heddle_base))heddle_mine(heddle_base))

/* ---- Loops ---- */

/* Does iterations [first, last), and leaves that run's scalar results in `part`. */
typedef void heddle_body(void* /* shared */, heddle_int /* first */, heddle_int /* last */, void* /* part */);
/* Folds one run's results into `shared`. Called for every run, in iteration order, after all have ended. */
typedef void heddle_merge(void* /* shared */, void* /* part */);

/* Runs iterations [0, trips) and returns 1, or does nothing at all and returns 0. No run is empty.
 * `merge` is null when `part_size` is 0. */
int heddle_for(heddle_site*, heddle_int /* trips */, double /* work */, heddle_body*, void* /* shared */,
               heddle_merge*, __SIZE_TYPE__ /* part_size */, const heddle_private*, int /* privates */);

/* ---- Joined loops ---- */

/* What some joined loops keep between their executions. It starts as zeros, and is the runtime's own. */
typedef struct {
  int heddle_busy;              /* an execution has the rest to itself */
  int heddle_joined;            /* how the current lap runs */
  int heddle_on_trial;          /* that was the slower way so far */
  int heddle_pause;             /* in laps, between two trials */
  int heddle_due;               /* laps until the next trial */
  int heddle_ban;               /* in laps, after a team has lost its CPUs */
  int heddle_banned;            /* what is left of that */
  heddle_int heddle_costs[2];   /* of an operation, apart and joined; or 0 */
  heddle_int heddle_sweep_time; /* of an average sweep, apart */
  heddle_int heddle_lap_work;   /* these four are of the current lap */
  heddle_int heddle_lap_largest;
  heddle_int heddle_lap_sweeps;
  heddle_int heddle_lap_time;
} __attribute__((__aligned__(64))) heddle_joint;

/* One execution of joined loops. Each time that one of them runs is a sweep. */
typedef struct {
  heddle_site* heddle_at;
  heddle_joint* heddle_kept;
  void* heddle_team;       /* null while no sweep can be under way */
  heddle_int heddle_since; /* when it last read the clock */
  int heddle_state;        /* 0 until a sweep is large enough to ask about */
} heddle_join;

#define HEDDLE_JOIN(heddle_site_address, heddle_joint_address)                                               \
  {heddle_site_address, heddle_joint_address, 0, 0, 0}

/* Iteration k of a sweep may touch bytes [begin, end) from `base + k * stride`. */
typedef struct {
  heddle_int heddle_base, heddle_stride, heddle_begin, heddle_end, heddle_written;
} heddle_footprint;

enum { HEDDLE_MAX_JOINED = 31, HEDDLE_MAX_FOOTPRINTS = 24, HEDDLE_MAX_JOINED_PART = 512 };

/* What a sweep touches of the memory that the joined loops write. */
typedef struct {
  heddle_int heddle_trips;
  heddle_int
      heddle_origin;  /* its counter's first value, by which the threads' shares of sweeps are aligned */
  int heddle_loop;    /* which of the joined loops it is */
  int heddle_tangled; /* a bit for each loop that it may meet outside their footprints */
  int heddle_count;   /* of the footprints, or -1 if it may touch anything */
  heddle_footprint heddle_footprints[HEDDLE_MAX_FOOTPRINTS];
} heddle_sweep;

HEDDLE_INLINE void heddle_sweep_is(heddle_sweep* heddle_it, int heddle_loop, int heddle_tangled,
                                   heddle_int heddle_trips, heddle_int heddle_origin) {
  heddle_it->heddle_trips = heddle_trips;
  heddle_it->heddle_origin = heddle_origin;
  heddle_it->heddle_loop = heddle_loop;
  heddle_it->heddle_tangled = heddle_tangled;
  heddle_it->heddle_count = 0;
}

HEDDLE_INLINE void heddle_sweep_anywhere(heddle_sweep* heddle_it) { heddle_it->heddle_count = -1; }

HEDDLE_ADDRESS(2)
HEDDLE_INLINE void heddle_sweep_reads(heddle_sweep* heddle_it, const void* heddle_base,
                                      heddle_int heddle_stride, heddle_int heddle_begin,
                                      heddle_int heddle_end) {
  heddle_footprint* heddle_new = &heddle_it->heddle_footprints[heddle_it->heddle_count++];
  heddle_new->heddle_base = (heddle_int)(__UINTPTR_TYPE__)heddle_base;
  heddle_new->heddle_stride = heddle_stride;
  heddle_new->heddle_begin = heddle_begin;
  heddle_new->heddle_end = heddle_end;
  heddle_new->heddle_written = 0;
}

HEDDLE_ADDRESS(2)
HEDDLE_INLINE void heddle_sweep_writes(heddle_sweep* heddle_it, const void* heddle_base,
                                       heddle_int heddle_stride, heddle_int heddle_begin,
                                       heddle_int heddle_end) {
  heddle_sweep_reads(heddle_it, heddle_base, heddle_stride, heddle_begin, heddle_end);
  heddle_it->heddle_footprints[heddle_it->heddle_count - 1].heddle_written = 1;
}

/* The out-of-line parts of the next three functions. */
int heddle_join_consider(heddle_join*, int /* loop */, heddle_int /* trips */, double /* work */);
void heddle_join_drain(heddle_join*);
void heddle_join_close(heddle_join*);

/* Whether this sweep should go to heddle_join_post. If not, it is a loop like any other. */
HEDDLE_INLINE int heddle_joins(heddle_join* heddle_it, int heddle_loop, heddle_int heddle_trips,
                               double heddle_work) {
  if (__builtin_expect(!heddle_it->heddle_state &&
                           heddle_work <
                               __atomic_load_n(&heddle_it->heddle_at->heddle_gate, __ATOMIC_RELAXED),
                       1))
    return 0;
  return heddle_join_consider(heddle_it, heddle_loop, heddle_trips, heddle_work);
}

/* Returns when all sweeps posted so far are over. */
HEDDLE_INLINE void heddle_join_wait(heddle_join* heddle_it) {
  if (heddle_it->heddle_team) heddle_join_drain(heddle_it);
}

/* Likewise, and ends the execution. */
HEDDLE_INLINE void heddle_join_end(heddle_join* heddle_it) {
  if (heddle_it->heddle_state) heddle_join_close(heddle_it);
}

/* Hands a sweep to the team with a copy of `shared`, and returns 1. It may not have started by then, unless
 * it has a `merge`: then it is over, and its results are in `shared`. The site is that of its loop. */
int heddle_join_post(heddle_join*, heddle_site*, const heddle_sweep*, heddle_body*, void* /* shared */,
                     __SIZE_TYPE__ /* its size */, heddle_merge*);

/* ---- Affine nests ---- */

/* These go before loops: one that carries no dependence, one that should be unrolled whole, and those over
 * the depth, the rows and the columns of a box of registers. GCC must not unroll the columns until they are a
 * few vectors, and Clang must not vectorize the depth. Clang warns of any request that it cannot meet. */
#define HEDDLE_PRAGMA(heddle_words) _Pragma(#heddle_words)
#if defined(__clang__)
#define HEDDLE_INDEPENDENT
#define HEDDLE_UNROLLED
#define HEDDLE_BOX_DEPTH _Pragma("clang loop vectorize(disable) unroll(disable)")
#define HEDDLE_BOX_ROWS _Pragma("unroll")
#define HEDDLE_BOX_COLUMNS(heddle_vectors)
#elif __GNUC__ >= 8
#define HEDDLE_INDEPENDENT _Pragma("GCC ivdep")
#define HEDDLE_UNROLLED _Pragma("GCC unroll 16")
#define HEDDLE_BOX_DEPTH
#define HEDDLE_BOX_ROWS HEDDLE_UNROLLED
#define HEDDLE_BOX_COLUMNS(heddle_vectors) HEDDLE_PRAGMA(GCC unroll heddle_vectors)
#else
#define HEDDLE_INDEPENDENT
#define HEDDLE_UNROLLED
#define HEDDLE_BOX_DEPTH
#define HEDDLE_BOX_ROWS
#define HEDDLE_BOX_COLUMNS(heddle_vectors)
#endif

/* Goes on a function with a nest's statements. It asks for the widest vectors, which inlining would undo.
   GCC must not look inside from a call: version 12 may rewrite a subscript as an offset from null, and then
   take the function to write nothing. */
#if defined(__AVX512F__) && defined(__clang__) && __clang_major__ >= 12
#define HEDDLE_NEST_CODE __attribute__((__noinline__, __min_vector_width__(512), __target__("tune=x86-64")))
#elif defined(__AVX512F__) && __GNUC__ >= 8
#define HEDDLE_NEST_CODE __attribute__((__noipa__, __target__("prefer-vector-width=512")))
#elif __GNUC__ >= 8 && !defined(__clang__)
#define HEDDLE_NEST_CODE __attribute__((__noipa__))
#else
#define HEDDLE_NEST_CODE __attribute__((__noinline__))
#endif

/* A nest with less work runs as written, without a look at its guards. */
#define HEDDLE_SMALL_NEST 4096

HEDDLE_INLINE heddle_int heddle_min(heddle_int heddle_a, heddle_int heddle_b) {
  return heddle_a < heddle_b ? heddle_a : heddle_b;
}

HEDDLE_INLINE heddle_int heddle_max(heddle_int heddle_a, heddle_int heddle_b) {
  return heddle_a > heddle_b ? heddle_a : heddle_b;
}

/* The quotient rounded down, for a positive divisor. */
HEDDLE_INLINE heddle_int heddle_floor(heddle_int heddle_a, heddle_int heddle_b) {
  return (heddle_a < 0 ? heddle_a - heddle_b + 1 : heddle_a) / heddle_b;
}

/* A factor of an estimate of work. */
HEDDLE_INLINE double heddle_extent(heddle_int heddle_a) { return (double)heddle_max(heddle_a, 0); }

/* Whether a value is so small that the bounds of a nest's new loops cannot overflow with it. */
HEDDLE_INLINE int heddle_fits(heddle_int heddle_a) {
  return heddle_a < (heddle_int)1 << 40 && heddle_a > -((heddle_int)1 << 40);
}

HEDDLE_ADDRESS(1)
HEDDLE_INLINE void* heddle_offset(void* heddle_block, heddle_int heddle_bytes) {
  return (char*)heddle_block + heddle_bytes;
}

/* Where a loop from `first` to `last` should pause, so that it goes on at the start of a cache line. Its
 * elements have that size, and the first is at `at`. A short loop does not pause. */
HEDDLE_ADDRESS(1)
HEDDLE_INLINE heddle_int heddle_stretch(const void* heddle_at, unsigned heddle_size, heddle_int heddle_first,
                                        heddle_int heddle_last) {
  const heddle_int heddle_gap = (heddle_int)((-(__UINTPTR_TYPE__)heddle_at & 63) / heddle_size);
  return heddle_gap == 0 || heddle_last - heddle_first < 64 ? heddle_last : heddle_first + heddle_gap - 1;
}

/* Adds whole cache lines to the size of a block, and returns where they start. */
HEDDLE_INLINE heddle_int heddle_reserve(double* heddle_size, double heddle_bytes) {
  const double heddle_start = *heddle_size;
  *heddle_size += heddle_bytes;
  if (*heddle_size > 1e15) return 0; /* heddle_nest_begin will refuse it */
  *heddle_size = (double)(((heddle_int)*heddle_size + 63) & -64);
  return (heddle_int)heddle_start;
}

/* Says which depths of a packed copy are there: [low, high). */
typedef struct {
  heddle_int heddle_low, heddle_high;
  heddle_int heddle_from, heddle_to;
} heddle_panel;

#define HEDDLE_EMPTY_PANEL {0, 0, 0, 0}

/* Whether depths from `first` to `last` are missing. If so, the caller copies [from, to) and asks again. */
HEDDLE_INLINE int heddle_lacks(heddle_panel* heddle_p, heddle_int heddle_first, heddle_int heddle_last) {
  if (heddle_first > heddle_p->heddle_high || heddle_last + 1 < heddle_p->heddle_low)
    heddle_p->heddle_low = heddle_p->heddle_high = heddle_first;
  if (heddle_first < heddle_p->heddle_low) {
    heddle_p->heddle_to = heddle_p->heddle_low;
    heddle_p->heddle_from = heddle_p->heddle_low = heddle_first;
    return 1;
  }
  if (heddle_last < heddle_p->heddle_high) return 0;
  heddle_p->heddle_from = heddle_p->heddle_high;
  heddle_p->heddle_to = heddle_p->heddle_high = heddle_last + 1;
  return 1;
}

/* The memory of one execution of a nest: a block that its threads share, and one for each of them. */
typedef struct heddle_nest heddle_nest;

/* Both blocks start undefined, on a cache line. Null if the nest should run as written: it is too small, or
 * there is no memory. Otherwise nothing can fail until heddle_nest_end. `work` is that of the whole nest. */
heddle_nest* heddle_nest_begin(heddle_site*, double /* work */, double /* shared bytes */,
                               double /* bytes of each thread */);
void* heddle_nest_memory(heddle_nest*);
void heddle_nest_end(heddle_nest*);

/* Does tiles [first, last), or the tile at a row and a column. `own` is a block that no other thread has. */
typedef void heddle_tile(void* /* shared */, heddle_int /* first or row */, heddle_int /* last or column */,
                         void* /* own */);

/* Both do all the tiles, on this thread alone if others would not pay. The site is that of this one step. */
void heddle_tiles(heddle_site*, heddle_nest*, heddle_int /* count */, double /* work */, heddle_tile*,
                  void* /* shared */);
/* A tile starts when the one before it in its row and the one before it in its column are over. */
void heddle_wave(heddle_site*, heddle_nest*, heddle_int /* rows */, heddle_int /* columns */,
                 double /* work */, heddle_tile*, void* /* shared */);

/* ---- Irregular loops ---- */

/* One access of one iteration to memory that other iterations may touch too. */
typedef struct {
  __UINTPTR_TYPE__ heddle_address;
  unsigned heddle_size;
  unsigned short heddle_access; /* which of the loop's contested lvalues it is */
  unsigned short heddle_written;
} heddle_touch;

/* What a slice reports. Iteration i has touches [first[i], first[i + 1]), in the order of its statements. */
typedef struct {
  heddle_int heddle_trips;
  heddle_int heddle_count;
  unsigned* heddle_first; /* both are null while the touches are only counted */
  heddle_touch* heddle_touches;
  void* heddle_watcher; /* null if loads are not being watched */
} heddle_inspection;

/* Computes the addresses of all iterations from its inputs, and changes nothing of the program's. */
typedef void heddle_slice(void* /* inputs */, heddle_int /* trips */, heddle_inspection*);

HEDDLE_INLINE void heddle_iteration(heddle_inspection* heddle_seen) {
  if (heddle_seen->heddle_first)
    heddle_seen->heddle_first[heddle_seen->heddle_trips] = (unsigned)heddle_seen->heddle_count;
  heddle_seen->heddle_trips++;
}

HEDDLE_ADDRESS(2)
HEDDLE_INLINE void heddle_touches(heddle_inspection* heddle_seen, const void* heddle_at, unsigned heddle_size,
                                  unsigned short heddle_access, unsigned short heddle_written) {
  if (heddle_seen->heddle_touches) {
    heddle_touch* heddle_new = heddle_seen->heddle_touches + heddle_seen->heddle_count;
    heddle_new->heddle_address = (__UINTPTR_TYPE__)heddle_at;
    heddle_new->heddle_size = heddle_size;
    heddle_new->heddle_access = heddle_access;
    heddle_new->heddle_written = heddle_written;
  }
  heddle_seen->heddle_count++;
}

/* Notes bytes on which the schedule depends. */
void heddle_watch(void* /* watcher */, const void*, __SIZE_TYPE__);

HEDDLE_INLINE __UINTPTR_TYPE__ heddle_watched(heddle_inspection* heddle_seen, const void* heddle_at,
                                              __SIZE_TYPE__ heddle_size) {
  if (heddle_seen->heddle_watcher) heddle_watch(heddle_seen->heddle_watcher, heddle_at, heddle_size);
  return (__UINTPTR_TYPE__)heddle_at;
}

/* In a slice, an lvalue that it loads. */
#define HEDDLE_WATCHED(heddle_it)                                                                            \
  (*(__typeof__(&(heddle_it)))heddle_watched(heddle_seen, &(heddle_it), sizeof(__typeof__(heddle_it))))

/* What an irregular loop keeps between its executions. */
typedef struct heddle_schedule heddle_schedule;

/* The out-of-line parts of the next two functions. */
heddle_schedule* heddle_schedule_lock(heddle_site*, heddle_schedule**, heddle_int /* trips */,
                                      double /* work */);
void heddle_schedule_unlock(heddle_schedule*);

/* Starts an execution. Null if it is too small or another is under way. `kept` is a static of the site. */
HEDDLE_INLINE heddle_schedule* heddle_schedule_begin(heddle_site* heddle_at, heddle_schedule** heddle_kept,
                                                     heddle_int heddle_trips, double heddle_work) {
  if (__builtin_expect(heddle_work < __atomic_load_n(&heddle_at->heddle_gate, __ATOMIC_RELAXED), 1)) return 0;
  return heddle_schedule_lock(heddle_at, heddle_kept, heddle_trips, heddle_work);
}

/* Ends it, whether an executor or the original loop did it. Both are timed. */
HEDDLE_INLINE void heddle_schedule_end(heddle_schedule* heddle_held) {
  if (heddle_held) heddle_schedule_unlock(heddle_held);
}

/* Whether this execution should go to an executor. */
int heddle_schedule_due(heddle_schedule*);
/* Gives the executor its slice. A schedule is kept while the bytes of `inputs` and all that the slice has
 * watched stay the same. */
void heddle_schedule_slice(heddle_schedule*, heddle_slice*, void* /* inputs */, __SIZE_TYPE__ /* size */);

/* Does the `count` iterations with those numbers, in that order. */
typedef void heddle_listed(void* /* shared */, const unsigned* /* numbers */, heddle_int /* count */);

/* The executor for any dependences. Does all iterations and returns 1, or does nothing and returns 0. */
int heddle_levels(heddle_schedule*, heddle_listed*, void* /* shared */);

/* ---- Scatters ---- */

/* For the owners executor, a slice reports keys: the subscripts that select rows of the arrays. In a touch,
 * the address is then the key, the size a mask of the rows' pieces, and `written` a sum of these. */
enum { HEDDLE_KEY_READ = 1, HEDDLE_KEY_UPDATED = 2, HEDDLE_KEY_STRAYS = 4 /* out of its row */ };

/* Collects the accesses that one expression makes with the same key. */
typedef struct {
  heddle_int heddle_value;
  unsigned heddle_pieces;
  unsigned heddle_uses; /* 0 while it is empty */
} heddle_key;

HEDDLE_INLINE heddle_key heddle_no_key(void) {
  heddle_key heddle_none = {0, 0, 0};
  return heddle_none;
}

void heddle_key_list(heddle_inspection*, heddle_int /* key */, unsigned /* pieces */, unsigned /* uses */);

HEDDLE_INLINE void heddle_key_over(heddle_inspection* heddle_seen, heddle_key* heddle_it) {
  if (heddle_it->heddle_uses && heddle_seen->heddle_touches)
    heddle_key_list(heddle_seen, heddle_it->heddle_value, heddle_it->heddle_pieces, heddle_it->heddle_uses);
  else if (heddle_it->heddle_uses)
    heddle_seen->heddle_count++;
  *heddle_it = heddle_no_key();
}

/* An access starts at `piece`, which is at most `last` if it stays in its row. At 0, it would have `bits`. */
HEDDLE_INLINE __attribute__((__always_inline__)) void
heddle_keyed(heddle_inspection* heddle_seen, heddle_key* heddle_it, heddle_int heddle_value,
             unsigned heddle_use, unsigned heddle_bits, heddle_int heddle_piece, heddle_int heddle_last) {
  if (heddle_it->heddle_value != heddle_value) heddle_key_over(heddle_seen, heddle_it);
  heddle_it->heddle_value = heddle_value;
  heddle_it->heddle_pieces |= heddle_bits << (heddle_piece & 31);
  heddle_it->heddle_uses |=
      heddle_piece < 0 || heddle_piece > heddle_last ? (unsigned)HEDDLE_KEY_STRAYS : heddle_use;
}

enum { HEDDLE_MAX_COPIES = 32 };

/* One part of a scatter, as its iterations see it. */
typedef struct heddle_owner {
  const unsigned* heddle_numbers; /* of its iterations, ascending */
  heddle_int heddle_count;
  const unsigned* heddle_slots; /* for each key of theirs, its row in the copies */
  unsigned heddle_owned;        /* it updates the keys whose slots are below this */
  void* heddle_copies[HEDDLE_MAX_COPIES];
} heddle_owner;

typedef void heddle_part_of(void* /* shared */, const heddle_owner*);

/* An array that parts copy. */
typedef struct {
  __UINTPTR_TYPE__ heddle_rows;
  int heddle_first_bit, heddle_row_bytes, heddle_piece_bytes, heddle_updated;
} heddle_keyed_array;

/* One execution by owners. */
typedef struct {
  heddle_schedule* heddle_held;
  void* heddle_plan;
  int heddle_count;
  heddle_keyed_array heddle_arrays[HEDDLE_MAX_COPIES];
} heddle_owning;

/* Returns 0 if the loop must be done in another way. `bytes` is the sum of the copied arrays' rows. */
int heddle_owners_begin(heddle_schedule*, heddle_owning*, int /* bytes */);
/* Describes the next array, and returns whether the loop touches it. If so, heddle_owners_array follows. */
int heddle_owners_use(heddle_owning*, int /* first bit */, int /* row bytes */, int /* piece bytes */,
                      int /* updated */);

HEDDLE_ADDRESS(2)
HEDDLE_INLINE int heddle_owners_array(heddle_owning* heddle_of, const void* heddle_rows) {
  heddle_of->heddle_arrays[heddle_of->heddle_count - 1].heddle_rows = (__UINTPTR_TYPE__)heddle_rows;
  return 1;
}

/* Does all iterations, and returns 1. */
int heddle_owners(heddle_owning*, heddle_part_of*, void* /* shared */);

/* One thread's updates that wait for their turn. A record starts with an int, which tells its kind. */
typedef struct {
  char* heddle_start;
  char* heddle_limit; /* the last place at which any record fits */
} heddle_log;

enum { HEDDLE_LARGEST_RECORD = 512 };
#define HEDDLE_RECORD_BYTES(heddle_size) (((heddle_size) + 7) / 8 * 8)

/* Waits for the chunk's turn, applies the records before `end`, and returns the start of the empty log. */
char* heddle_log_flush(heddle_log*, char* /* end */);

HEDDLE_INLINE char* heddle_log_start(const heddle_log* heddle_of) { return heddle_of->heddle_start; }
HEDDLE_INLINE int heddle_record_kind(const void* heddle_at) { return *(const int*)heddle_at; }

/* Where the next record goes. */
HEDDLE_INLINE void* heddle_log_room(heddle_log* heddle_of, char** heddle_at) {
  if (__builtin_expect(*heddle_at > heddle_of->heddle_limit, 0))
    *heddle_at = heddle_log_flush(heddle_of, *heddle_at);
  return *heddle_at;
}

/* Logs the updates of `count` iterations, and ends with a flush. */
typedef void heddle_chunk(void* /* shared */, heddle_int /* first */, heddle_int /* count */, heddle_log*);
typedef void heddle_apply(void* /* shared */, char* /* start */, char* /* end */);

/* Does iterations [0, trips) and returns 1, or does nothing at all and returns 0. */
int heddle_gather(heddle_site*, heddle_int /* trips */, double /* work */, heddle_chunk*, heddle_apply*,
                  void* /* shared */);

/* The times of a scatter as written and as gathered. It starts as zeros. */
typedef struct {
  heddle_int heddle_costs[2];
  unsigned heddle_laps;
} __attribute__((__aligned__(64))) heddle_race;

/* Starts to time an execution, which should be gathered if the result is positive. It is never 0. */
heddle_int heddle_lap_begin(heddle_site*, heddle_race*, heddle_int /* trips */, double /* work */);
void heddle_lap_end(heddle_race*, heddle_int /* lap */, double /* work */);

/* ---- Pipelines ---- */

/* What a stage returns. */
enum {
  HEDDLE_NEXT, /* the iteration goes on to the next stage */
  HEDDLE_SKIP, /* it is over (`continue`) */
  HEDDLE_STOP  /* from the first stage only: there is no such iteration, and the loop is over */
};

/* Does one stage of one iteration. The token carries that iteration's variables from stage to stage, and
 * starts undefined. With a null token, the first stage only finishes the header of the iteration before. */
typedef int heddle_step(void* /* shared */, void* /* token */);
/* In a stage that is about to end the program: returns once all earlier iterations are over. It needs
 * HEDDLE_MAY_EXIT. */
void heddle_await_earlier(void);
/* Which of the pipeline's threads does a stage of the iteration that has this token. It is asked as soon as
 * the first stage has passed the iteration on. */
typedef int heddle_route(void* /* token */);

/* Flags of a pipeline. */
enum {
  HEDDLE_STAGED = 1, /* each stage has its own threads; otherwise each thread takes batches through all */
  HEDDLE_READS_INPUT = 2, /* the first stage may wait for input */
  HEDDLE_READS_OTHER = 4, /* which may come from a stream other than the standard input */
  HEDDLE_FLUSHES = 8,     /* output may leave the process before a buffer is full */
  HEDDLE_MAY_EXIT = 16    /* an ordered stage may end the program */
};

enum { HEDDLE_MAX_STAGES = 32, HEDDLE_MAX_SYNCS = 64, HEDDLE_MAX_CORES = 64 };

typedef struct {
  heddle_step* heddle_call;
  heddle_route* heddle_router;
  int heddle_ordered;
  int heddle_first;
  int heddle_count; /* 0 if its threads are not named */
} heddle_stage;

typedef struct {
  int heddle_waiter;
  int heddle_after;
  int heddle_distance;
} heddle_sync;

typedef struct {
  int heddle_thread;
  int heddle_core;
} heddle_placement;

/* Filled in by the calls below. With too many stages or syncs it does not run; further cores are ignored. */
typedef struct heddle_pipeline {
  __SIZE_TYPE__ heddle_token_size;
  int heddle_flags;
  int heddle_batch;
  int heddle_depth;
  int heddle_stage_count;
  int heddle_sync_count;
  int heddle_placement_count;
  heddle_stage heddle_stages[HEDDLE_MAX_STAGES];
  heddle_sync heddle_syncs[HEDDLE_MAX_SYNCS];
  heddle_placement heddle_placements[HEDDLE_MAX_CORES];
} heddle_pipeline;

/* `batch` is in iterations and `depth` in batches between two stages; 0 leaves them to the runtime. */
void heddle_pipeline_begin(heddle_pipeline*, __SIZE_TYPE__ /* token_size */, int /* flags */, int /* batch */,
                           int /* depth */);
/* An `ordered` stage does one iteration at a time, in order. The first stage always is. */
void heddle_pipeline_stage(heddle_pipeline*, heddle_step*, int /* ordered */);
/* Staged, gives the last stage added to threads [first, first + count), in rotation unless there is a
 * `route`. A pipeline that does this does it for every stage, and starts that many threads. The first stage
 * stays on `first`. */
void heddle_pipeline_threads(heddle_pipeline*, int /* first */, int /* count */, heddle_route*);
/* Asks for that thread to run on that core. */
void heddle_pipeline_core(heddle_pipeline*, int /* thread */, int /* core */);
/* Iteration i enters `stage` only when iteration i - distance, and all before it, have left `after`. If the
 * sequential order breaks that rule, the pipeline does not run. */
void heddle_pipeline_sync(heddle_pipeline*, int /* stage */, int /* after */, int /* distance */);

/* More modes of private memory, in pipelines. With HEDDLE_SCRATCH, HEDDLE_COPY_IN or an integer reduction a
 * copy belongs to a thread. HEDDLE_KEEP_LAST and HEDDLE_FLOAT_SUM are for loops only. */
enum {
  HEDDLE_TRAVELS = 32, /* flag: a copy belongs to an iteration. With HEDDLE_COPY_IN, it is filled once */
  /* Stages up to the ordered one numbered `element` work on the original; the later ones read a copy of it as
   * that stage left it. */
  HEDDLE_SNAPSHOT = 64
};

/* The first address from `at` on that is a multiple of `alignment`, which is a power of two. */
HEDDLE_ADDRESS(1)
HEDDLE_INLINE void* heddle_align_up(void* heddle_at, __SIZE_TYPE__ heddle_alignment) {
  return (char*)heddle_at + (-(__UINTPTR_TYPE__)heddle_at & (heddle_alignment - 1));
}

/* Returns 0 if it did nothing; 1 if the first stage stopped the loop; 2 if it gave up on threads after some
 * whole iterations, so that the original loop must go on from its test. `trips` is -1 if it is not known,
 * and `work` is that of one iteration. */
int heddle_pipeline_run(heddle_site*, heddle_pipeline*, heddle_int /* trips */, double /* work */,
                        void* /* shared */, const heddle_private*, int /* privates */);

/* ---- Guards ---- */

/* Whether bytes [begin, end) from one pointer miss those from another. An empty range misses everything. */
HEDDLE_ADDRESS(1)
HEDDLE_ADDRESS(4)
HEDDLE_INLINE int heddle_apart(const void* heddle_a, heddle_int heddle_a_begin, heddle_int heddle_a_end,
                               const void* heddle_b, heddle_int heddle_b_begin, heddle_int heddle_b_end) {
  /* Distances go round the address space, so nothing can overflow. */
  const __UINTPTR_TYPE__ heddle_a_to_b = ((__UINTPTR_TYPE__)heddle_b + (__UINTPTR_TYPE__)heddle_b_begin) -
                                         ((__UINTPTR_TYPE__)heddle_a + (__UINTPTR_TYPE__)heddle_a_begin);
  return heddle_a_end <= heddle_a_begin || heddle_b_end <= heddle_b_begin ||
         (heddle_a_to_b >= (heddle_uint)heddle_a_end - (heddle_uint)heddle_a_begin &&
          -heddle_a_to_b >= (heddle_uint)heddle_b_end - (heddle_uint)heddle_b_begin);
}

/* Bytes [begin, end) from each of `count` pointers that lie `stride` bytes apart, or, if `stride` is 0, from
 * the pointer `table` itself. */
typedef struct {
  const void* heddle_table;
  heddle_int heddle_count;
  heddle_int heddle_stride;
  heddle_int heddle_begin;
  heddle_int heddle_end;
  int heddle_written;
} heddle_rows;

/* Fills in one heddle_rows and returns 1. */
int heddle_rows_at(heddle_rows*, const void* /* table */, heddle_int /* count */, heddle_int /* stride */,
                   heddle_int /* begin */, heddle_int /* end */, int /* written */) HEDDLE_ADDRESS(2);
/* Whether no written row overlaps any other row. Returns 0 if it cannot get the memory to find out. */
int heddle_rows_apart(const heddle_rows*, int /* tables */);

/* Whether two pointers lead into different recorded allocations. One that is not recorded, or that could be
 * the end of one allocation and the start of the next, makes it 0. */
int heddle_distinct(const void*, const void*) HEDDLE_ADDRESS(1) HEDDLE_ADDRESS(2);

/* The C library's allocators, which also record the extent. Their blocks go to plain free: a record lasts
 * until a newer one overlaps it. */
#ifndef HEDDLE_BOARD
void* heddle_malloc(__SIZE_TYPE__) __attribute__((__malloc__));
void* heddle_calloc(__SIZE_TYPE__, __SIZE_TYPE__) __attribute__((__malloc__));
void* heddle_realloc(void*, __SIZE_TYPE__);
void* heddle_aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__) __attribute__((__malloc__));
int heddle_posix_memalign(void**, __SIZE_TYPE__, __SIZE_TYPE__);
#else
#include "board/heddle_heap.h"
#endif

/* ---- Distributed memory: in mpi/heddle_mpi.c, and called on rank 0 ---- */

/* Each array that a distributed loop uses has a class, which is one bit. These are the classes of which rank
 * 0 lacks bytes, and of which another rank holds any. */
extern heddle_uint heddle_away, heddle_copied;
void heddle_fetch_now(heddle_uint /* read */, heddle_uint /* written */);

/* Comes before sequential code that reads and writes these classes. */
HEDDLE_INLINE void heddle_fetch(heddle_uint heddle_read, heddle_uint heddle_written) {
  if ((heddle_read & heddle_away) | (heddle_written & heddle_copied))
    heddle_fetch_now(heddle_read, heddle_written);
}

void heddle_fetch_bytes(const void*, __SIZE_TYPE__, int /* written */) HEDDLE_ADDRESS(1);

/* Likewise, for one element. */
HEDDLE_ADDRESS(1)
HEDDLE_INLINE void heddle_fetch_at(const void* heddle_at, __SIZE_TYPE__ heddle_size, int heddle_written,
                                   heddle_uint heddle_classes) {
  if (heddle_classes & (heddle_written ? heddle_copied : heddle_away))
    heddle_fetch_bytes(heddle_at, heddle_size, heddle_written);
}

/* Allocators whose blocks have the same address on all ranks. They go to plain free and realloc. */
void* heddle_spread_malloc(__SIZE_TYPE__) __attribute__((__malloc__));
void* heddle_spread_calloc(__SIZE_TYPE__, __SIZE_TYPE__) __attribute__((__malloc__));
void* heddle_spread_realloc(void*, __SIZE_TYPE__);
void* heddle_spread_aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__) __attribute__((__malloc__));
int heddle_spread_posix_memalign(void**, __SIZE_TYPE__, __SIZE_TYPE__);

/* memcpy and memset, where the bytes are. */
void heddle_spread_memcpy(void*, const void*, __SIZE_TYPE__, heddle_uint /* to */, heddle_uint /* from */);
void heddle_spread_memset(void*, int, __SIZE_TYPE__, heddle_uint /* classes */);

/* How a loop's iterations go to the ranks. */
enum {
  HEDDLE_BY_BLOCKS,
  HEDDLE_BY_CYCLES,
  HEDDLE_BY_KEYS, /* a scatter: to the owners of the keys that they update */
  HEDDLE_IN_TURN, /* by blocks, in the loop's order */
  HEDDLE_CARRYING /* likewise, and the shared struct goes from each block to the next */
};

/* Flags of an area. */
enum {
  HEDDLE_AREA_WRITTEN = 1,
  HEDDLE_AREA_WHOLE = 2,   /* any byte of the object that the base leads into */
  HEDDLE_AREA_SHIFTED = 4, /* the base may lie outside that object */
  HEDDLE_AREA_KEYED = 8,   /* the stride counts keys, and not iterations */
  HEDDLE_AREA_FILLED = 16, /* every byte is written, and none is read */
  HEDDLE_AREA_ROWS = 32,   /* it counts from each row in a table of pointers: see heddle_spread_table */
  HEDDLE_AREA_SCRATCH = 64 /* rank 0 alone holds it, and each rank may overwrite its own memory there */
};

/* One update of a sum in a variable. */
typedef struct {
  heddle_int heddle_tag; /* iteration * 256 + the sum's number * 4 + the operation */
  double heddle_value;
} heddle_term;

enum { HEDDLE_PLUS, HEDDLE_MINUS, HEDDLE_TIMES, HEDDLE_MAX_SUMS = 64, HEDDLE_MAX_AHEAD = 8 };

/* Some of a rank's iterations, as `calls` runs of `each`. */
typedef struct heddle_share {
  heddle_int heddle_calls, heddle_each;
  heddle_int heddle_start;
  const unsigned* heddle_numbers;     /* where each run starts; null if there is one, at `start` */
  void* heddle_parts;                 /* one for each run */
  const unsigned char* heddle_owners; /* the rank of each key */
  int heddle_rank;
  const unsigned* heddle_ahead;    /* for each run of a scatter, a key that a later one will need */
  const heddle_int* heddle_arrays; /* the address and the row size of each array that keys select from */
  heddle_term *heddle_terms, *heddle_next, *heddle_end;
} heddle_share;

HEDDLE_INLINE heddle_int heddle_run_start(const heddle_share* heddle_of, heddle_int heddle_call) {
  return heddle_of->heddle_numbers ? (heddle_int)heddle_of->heddle_numbers[heddle_call]
                                   : heddle_of->heddle_start;
}

HEDDLE_INLINE void heddle_look_ahead(const heddle_share* heddle_of, heddle_int heddle_call,
                                     int heddle_count) {
  const heddle_int* heddle_at = heddle_of->heddle_arrays;
  for (; heddle_count > 0; heddle_count--, heddle_at += 2) {
    const heddle_int heddle_row = heddle_at[0] + heddle_at[1] * heddle_of->heddle_ahead[heddle_call];
    __builtin_prefetch((const char*)(__UINTPTR_TYPE__)heddle_row); /* NOLINT(performance-no-int-to-ptr) */
  }
}

void heddle_more_terms(heddle_share*);

HEDDLE_INLINE void heddle_add_term(heddle_share* heddle_of, heddle_int heddle_number, int heddle_sum,
                                   int heddle_operation, double heddle_value) {
  if (__builtin_expect(heddle_of->heddle_next == heddle_of->heddle_end, 0)) heddle_more_terms(heddle_of);
  heddle_of->heddle_next->heddle_tag = heddle_number * 256 + heddle_sum * (heddle_int)4 + heddle_operation;
  heddle_of->heddle_next++->heddle_value = heddle_value;
}

typedef void heddle_share_of(void* /* shared */, heddle_share*);

/* Starts to describe an execution. Returns 0 if it should just run as written. `classes` are all it uses. */
int heddle_spread_begin(heddle_site*, int /* how */, heddle_int /* trips */, double /* work */,
                        heddle_uint /* classes */);
/* A static variable in which an area may lie. */
void heddle_spread_static(const void*, __SIZE_TYPE__, heddle_uint /* class */) HEDDLE_ADDRESS(1);
/* Iteration i stays within bytes [begin + i * stride, end + i * stride) from the base. `element` is like
 * "f8". */
void heddle_spread_area(const void* /* base */, heddle_int /* begin */, heddle_int /* end */,
                        heddle_int /* stride */, int /* flags */, heddle_uint /* classes */,
                        const char* /* name */, const char* /* element */) HEDDLE_ADDRESS(1);
/* For the next area, whose base is a table. Iteration i uses the pointers in bytes [begin + i * stride, end +
 * i * stride) of that, and the whole loop those in [low, high). */
void heddle_spread_table(heddle_int /* begin */, heddle_int /* end */, heddle_int /* stride */,
                         heddle_int /* low */, heddle_int /* high */);
/* The next sum: a float or a double in the shared struct. */
void heddle_spread_sum(void*, __SIZE_TYPE__);
void heddle_spread_results(heddle_merge*, __SIZE_TYPE__ /* of a part */);
void heddle_spread_slice(heddle_slice*, void* /* inputs */, __SIZE_TYPE__);
/* Returns 1 if it did all iterations. Otherwise the loop must run as written: at once if it returns -1, and
 * after heddle_fetch if it returns 0. */
int heddle_spread_run(heddle_share_of*, void* /* shared */, __SIZE_TYPE__);

#endif

/* The probes that `heddle profile` puts into a program. docs/profiles.md describes them.
 *
 * This header goes above the user's first line, in any dialect from C89 on. So it includes nothing, and
 * every name in it starts with heddle_ or HEDDLE_. A probe is a variable with a cleanup, so it ends however
 * its block is left. While heddle_timing is 0 it costs a branch. */
#ifndef HEDDLE_PROFILE_H
#define HEDDLE_PROFILE_H

__extension__ typedef unsigned long long heddle_count;

/* Only the first thread ever sets heddle_timing, and only its trips are written. */
#if defined(__unix__) || defined(__APPLE__)
#define HEDDLE_PER_THREAD __thread __attribute__((__tls_model__("initial-exec")))
#else
#define HEDDLE_PER_THREAD
#endif

#define HEDDLE_PROBE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define HEDDLE_PROBE_EXTERN extern __attribute__((__leaf__, __nothrow__))
#define HEDDLE_RARELY(condition) __builtin_expect(!!(condition), 0)

typedef enum {
  HEDDLE_STATEMENT,
  HEDDLE_CALL,
  HEDDLE_CATCH,    /* a call in which a longjmp may land */
  HEDDLE_KERNEL,   /* a loop that is timed as a whole */
  HEDDLE_LOOP,     /* a loop that reports its iterations */
  HEDDLE_TWO_LOOPS /* likewise, with a plain copy for the runs that need no reports */
} heddle_probe_kind;

/* What generated code sees of a probe that is open. */
typedef struct {
  heddle_count heddle_left; /* iterations until the next report, or 0 for the plain copy */
} heddle_probe;

typedef struct {
  heddle_count heddle_runs;
  heddle_count heddle_iterations;
} heddle_trip_count;

extern HEDDLE_PER_THREAD int heddle_timing;
extern HEDDLE_PER_THREAD heddle_trip_count heddle_trips[]; /* by site; loops have the lowest numbers */

HEDDLE_PROBE_EXTERN heddle_probe* heddle_probe_enter(int heddle_site, heddle_probe_kind heddle_kind);
HEDDLE_PROBE_EXTERN void heddle_probe_iterate(heddle_probe* heddle_open);
HEDDLE_PROBE_EXTERN void heddle_probe_leave(heddle_probe* heddle_open);
/* Comes before a longjmp. */
HEDDLE_PROBE_EXTERN void heddle_probe_jump(void);

/* A constructor and a destructor. Where those do not run, the program may call them. */
void heddle_profile_begin(void);
void heddle_profile_end(void);

/* ---- Timing ---- */

HEDDLE_PROBE_INLINE void heddle_end_probe(heddle_probe* const* heddle_open) {
  if (HEDDLE_RARELY(*heddle_open)) heddle_probe_leave(*heddle_open);
}

HEDDLE_PROBE_INLINE void heddle_end_iteration(heddle_probe* const* heddle_open) {
  if (*heddle_open && HEDDLE_RARELY(--(*heddle_open)->heddle_left == 0)) heddle_probe_iterate(*heddle_open);
}

/* Either copy of a loop may be the one that runs, so GCC must take neither for cold. */
#if __GNUC__ >= 9
#define HEDDLE_EVENLY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.5)
#else
#define HEDDLE_EVENLY(condition) (condition)
#endif

#define HEDDLE_IS_DUE(kind)                                                                                  \
  ((kind) == HEDDLE_CATCH ||                                                                                 \
   ((kind) == HEDDLE_TWO_LOOPS ? HEDDLE_EVENLY(heddle_timing) : HEDDLE_RARELY(heddle_timing)))

/* Times the rest of the block. */
#define HEDDLE_PROBE(site, kind)                                                                             \
  heddle_probe* const heddle_open __attribute__((__cleanup__(heddle_end_probe))) =                           \
      HEDDLE_IS_DUE(kind) ? heddle_probe_enter(site, kind) : 0

/* May follow the probe of a call, whose end is its own too. */
#define HEDDLE_CALLEES_KERNEL(site)                                                                          \
  (void)(HEDDLE_RARELY(heddle_open) && heddle_timing && heddle_probe_enter(site, HEDDLE_KERNEL))

/* Chooses between the copies of HEDDLE_TWO_LOOPS. */
#define HEDDLE_WANTS_ITERATIONS HEDDLE_EVENLY(heddle_open && heddle_open->heddle_left)

/* These go before a loop that reports its iterations, and first in its body. */
#define HEDDLE_RUN(site) (++heddle_trips[site].heddle_runs)
#define HEDDLE_ITERATION(site)                                                                               \
  heddle_probe* const heddle_iteration __attribute__((__cleanup__(heddle_end_iteration))) =                  \
      (++heddle_trips[site].heddle_iterations, heddle_open)

/* ---- Counting alone ---- */

/* The count is a local induction variable, which the compiler works out after the loop. */
typedef struct {
  int heddle_site;
  heddle_count heddle_so_far;
} heddle_counter;

HEDDLE_PROBE_INLINE void heddle_end_count(const heddle_counter* heddle_counted) {
  heddle_trips[heddle_counted->heddle_site].heddle_runs += 1;
  heddle_trips[heddle_counted->heddle_site].heddle_iterations += heddle_counted->heddle_so_far;
}

/* These go before any other loop, and first in its body. */
#define HEDDLE_COUNT(site)                                                                                   \
  heddle_counter heddle_counted __attribute__((__cleanup__(heddle_end_count))) = {site, 0}
#define HEDDLE_TRIP() (++heddle_counted.heddle_so_far)

#endif

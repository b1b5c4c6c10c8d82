/* Which earlier sweeps a sweep of joined loops must wait for.
 *
 * Each sweep is cut into one piece for each strand, and a strand's pieces run in order. So two sweeps need
 * nothing more unless pieces of different strands touch the same bytes. The footprints tell that from the
 * addresses themselves, whichever pointers have been swapped or are equal.
 *
 * A time loop repeats a few shapes of sweep. Each pair of shapes is compared once. */
#include "heddle_internal.h"

enum {
  MAX_SHAPES = ON_BOARD ? 8 : 16,
  SLACK_OF_CUTS = 16 /* sweeps share cuts if their ends differ by less than 1/this */
};

/* How many strands apart two pieces may be that touch the same bytes. */
typedef enum { REACH_UNASKED, REACH_OWN, REACH_NEIGHBOURS, REACH_ALL } reach;

/* A strand's piece starts at iteration `shift + each * strand + min(strand, extra)`, if there is one. */
typedef struct {
  heddle_int trips, shift, each;
  int extra, strands;
} cutting;

typedef struct {
  cutting cuts;
  heddle_int latest; /* how many sweeps there were once the last one of this shape had come */
  unsigned char reaches[MAX_SHAPES];
  bool is_vague; /* its footprints mean nothing */
  heddle_sweep asked;
} sweep_shape;

/* Both are numbers of sweeps that other strands must have finished. They never fall. */
typedef struct {
  heddle_int neighbours, all;
} prerequisites;

typedef struct {
  int strands;
  int shape_count;
  prerequisites needed; /* by the latest sweep */
  sweep_shape shapes[MAX_SHAPES];
} sweep_history;

/* ---- Cuts ---- */

static heddle_int piece_start(const cutting* cuts, int strand) {
  if (strand == 0 || strand >= cuts->strands) return strand ? cuts->trips : 0;
  return clamp(cuts->shift + cuts->each * strand + smaller(strand, cuts->extra), 0, cuts->trips);
}

static bool is_within(heddle_int value, heddle_int limit) { return -limit <= value && value <= limit; }

/* Loops from 0 to n and from 1 to n - 1 are cut at the same values of their counters. */
static cutting cuts_for(const sweep_history* past, const heddle_sweep* asked) {
  const heddle_int trips = asked->heddle_trips, slack = trips / past->strands / SLACK_OF_CUTS + 2;
  for (int i = 0; i < past->shape_count; i++) {
    cutting cuts = past->shapes[i].cuts;
    const heddle_int ahead =
        (heddle_int)((heddle_uint)past->shapes[i].asked.heddle_origin - (heddle_uint)asked->heddle_origin);
    if (!is_within(ahead, slack) || !is_within(cuts.trips - trips, slack)) continue;
    cuts.shift += ahead;
    cuts.trips = trips;
    return cuts;
  }
  return (cutting){trips, 0, trips / past->strands, (int)(trips % past->strands), past->strands};
}

/* ---- Comparing two shapes ---- */

/* Whether no sum of addresses below can overflow. */
static bool is_modest(const heddle_footprint* print, heddle_int trips) {
  const heddle_int limit = smaller(PTRDIFF_MAX, (heddle_int)1 << 56);
  heddle_int length;
  return !__builtin_mul_overflow(print->heddle_stride, trips, &length) && is_within(length, limit) &&
         is_within(print->heddle_begin, limit) && is_within(print->heddle_end, limit) &&
         is_within(print->heddle_base, (heddle_int)1 << 62);
}

/* Addresses [low, high), which are none if high <= low. */
typedef struct {
  heddle_int low, high;
} hull;

static hull hull_of(const heddle_footprint* print, heddle_int first, heddle_int end) {
  if (first >= end || print->heddle_begin >= print->heddle_end) return (hull){0, 0};
  const heddle_int from = print->heddle_stride * first, to = print->heddle_stride * (end - 1);
  return (hull){print->heddle_base + smaller(from, to) + print->heddle_begin,
                print->heddle_base + larger(from, to) + print->heddle_end};
}

/* With 32-bit addresses, the base of a shifted pointer may have gone round to the other end. */
static bool is_addressable(hull bytes) {
  return bytes.low >= 0 && (heddle_int)(uintptr_t)bytes.high == bytes.high;
}

static bool is_exact(const heddle_footprint* print, heddle_int trips) {
  return is_modest(print, trips) && is_addressable(hull_of(print, 0, trips));
}

static bool hulls_meet(hull a, hull b) { return larger(a.low, b.low) < smaller(a.high, b.high); }

/* Whether a piece of `a` may meet one of `b` that is at least `distance` strands further on. */
static bool meets_ahead(const cutting* a, const heddle_footprint* of_a, const cutting* b,
                        const heddle_footprint* of_b, int distance) {
  for (int strand = 0; strand + distance < a->strands; strand++)
    if (hulls_meet(hull_of(of_a, piece_start(a, strand), piece_start(a, strand + 1)),
                   hull_of(of_b, piece_start(b, strand + distance), b->trips)))
      return true;
  return false;
}

static reach reach_between(const sweep_shape* a, const sweep_shape* b) {
  if (a->is_vague || b->is_vague || (a->asked.heddle_tangled >> b->asked.heddle_loop & 1)) return REACH_ALL;
  int distance = 1;
  for (int i = 0; i < a->asked.heddle_count; i++)
    for (int j = 0; j < b->asked.heddle_count; j++) {
      const heddle_footprint *x = &a->asked.heddle_footprints[i], *y = &b->asked.heddle_footprints[j];
      if (!(x->heddle_written | y->heddle_written) ||
          !hulls_meet(hull_of(x, 0, a->cuts.trips), hull_of(y, 0, b->cuts.trips)))
        continue;
      while (meets_ahead(&a->cuts, x, &b->cuts, y, distance) ||
             meets_ahead(&b->cuts, y, &a->cuts, x, distance))
        if (++distance > 2) return REACH_ALL;
    }
  return distance == 1 ? REACH_OWN : REACH_NEIGHBOURS;
}

/* ---- The history ---- */

static size_t footprint_bytes(const heddle_sweep* asked) {
  return sizeof(heddle_footprint) * (size_t)larger(asked->heddle_count, 0);
}

static bool is_same_sweep(const heddle_sweep* a, const heddle_sweep* b) {
  return a->heddle_loop == b->heddle_loop && a->heddle_trips == b->heddle_trips &&
         a->heddle_origin == b->heddle_origin && a->heddle_count == b->heddle_count &&
         memcmp(a->heddle_footprints, b->heddle_footprints, footprint_bytes(a)) == 0;
}

/* To make room, it forgets all shapes, at the price of a barrier. */
static sweep_shape* shape_of(sweep_history* past, const heddle_sweep* asked, heddle_int number) {
  for (int i = 0; i < past->shape_count; i++)
    if (is_same_sweep(&past->shapes[i].asked, asked)) return &past->shapes[i];
  if (past->shape_count == MAX_SHAPES) {
    past->shape_count = 0;
    past->needed.all = number;
  }
  sweep_shape* fresh = &past->shapes[past->shape_count];
  fresh->cuts = cuts_for(past, asked);
  fresh->latest = 0;
  memset(fresh->reaches, REACH_UNASKED, sizeof fresh->reaches);
  memcpy(&fresh->asked, asked, offsetof(heddle_sweep, heddle_footprints) + footprint_bytes(asked));
  fresh->is_vague = asked->heddle_count < 0;
  for (int i = 0; i < asked->heddle_count; i++)
    fresh->is_vague |= !is_exact(&asked->heddle_footprints[i], asked->heddle_trips);
  past->shape_count++;
  return fresh;
}

/* Adds the sweep that has `number` others before it, and raises `past->needed` for it. Returns its cuts. */
static const cutting* history_add(sweep_history* past, const heddle_sweep* asked, heddle_int number) {
  sweep_shape* own = shape_of(past, asked, number);
  prerequisites* needed = &past->needed;
  for (int i = past->shape_count - 1; i >= 0; i--) {
    const sweep_shape* other = &past->shapes[i];
    if (other->latest <= needed->all) continue;
    if (own->reaches[i] == REACH_UNASKED) own->reaches[i] = (unsigned char)reach_between(own, other);
    if (own->reaches[i] == REACH_ALL) needed->all = other->latest;
    if (own->reaches[i] == REACH_NEIGHBOURS) needed->neighbours = larger(needed->neighbours, other->latest);
  }
  own->latest = number + 1;
  return &own->cuts;
}

/* The staged mapping: each stage has its own threads.
 *
 * Tokens stay in one ring, and the FIFO between two stages is the stretch between their cursors. The first
 * stage fills a slot and decides which thread owns it in each later stage. Every thread of a stage walks the
 * whole ring, doing its own iterations and stepping over the others. A slot is free when all cursors have
 * passed it.
 *
 * A thread never waits for one stage in particular: it does whatever is ready in any of its stages. The first
 * call in the sequential order that is not done is always ready, so there is no deadlock, however the stages
 * are shared out. */
#include "heddle_internal.h"

static bool serves(const hand* h, const station* at) {
  return h->at.thread >= at->first && h->at.thread < at->first + at->count;
}

static mark* cursor_of(const hand* h, const station* at) { return &at->cursors[h->at.thread - at->first]; }
static int owner_of(const station* at, int slot) { return at->count > 1 ? at->owners[slot] : 0; }
static bool takes_turns(const station* at) { return at->ordered && at->count > 1; }

/* How many slots from this one on have the same owner, up to `most`. */
static int same_owner(const station* at, int slot, int64_t most) {
  int count = at->count > 1 ? 1 : (int)most;
  while (count < most && at->owners[slot + count] == at->owners[slot]) count++;
  return count;
}

static int64_t slowest_cursor(const station* at) {
  int64_t least = NEVER;
  for (int i = 0; i < at->count; i++) least = smaller(least, reached(&at->cursors[i]));
  return least;
}

/* The first iteration that the syncs keep out of a stage. */
static int64_t sync_limit(const stream* s, int stage) {
  int64_t limit = NEVER;
  const heddle_sync* sync = s->plan->heddle_syncs;
  for (int i = 0; i < s->plan->heddle_sync_count; i++, sync++)
    if (sync->heddle_waiter == stage)
      limit = smaller(limit, slowest_cursor(&s->stations[sync->heddle_after]) + sync->heddle_distance);
  return limit;
}

static void move_cursor(hand* h, int stage, int64_t to) {
  stream* s = h->of;
  if (takes_turns(&s->stations[stage])) port_store(&s->turns[stage].count, to, __ATOMIC_SEQ_CST);
  publish(s, cursor_of(h, &s->stations[stage]), to);
}

/* Whether all of this hand's cursors have got that far. */
static bool caught_up(const hand* h, int64_t count) {
  for (const station* at = h->of->stations; at < h->of->stations + h->of->stages; at++)
    if (serves(h, at) && PEEK(cursor_of(h, at)->count) < count) return false;
  return true;
}

/* ---- The first stage ---- */

static int routed_owner(const station* at, void* token) {
  const int offset = (int)(((int64_t)at->route(token) - at->route_base) % at->count);
  return offset < 0 ? offset + at->count : offset;
}

/* Without a route, a batch goes to the thread after the one that had the slot before it. */
static void assign_owners(hand* h, int slot, int count) {
  stream* s = h->of;
  for (const station* at = s->stations + 1; at < s->stations + s->stages; at++) {
    if (at->count == 1) continue;
    const int previous = at->owners[(slot ? slot : s->slots) - 1];
    for (int i = slot; i < slot + count; i++) {
      const bool routed = at->route && !h->skipped[i];
      at->owners[i] = (uint8_t)(routed ? routed_owner(at, h->tokens + s->token_stride * (size_t)i)
                                       : (previous + 1) % at->count);
    }
  }
}

static bool ring_has_room(const stream* s, int64_t end) {
  for (int stage = s->stages - 1; stage > 0; stage--)
    if (slowest_cursor(&s->stations[stage]) + s->slots < end) return false;
  return true;
}

static bool produce(hand* h, int thread) {
  stream* s = h->of;
  const int64_t first = s->position;
  if (h->horizon != NEVER || reached(&s->end) != NEVER) return false;
  if (s->interactive && !caught_up(h, first)) return false;
  const int slot = (int)(first % s->slots);
  const int size =
      (int)smaller(smaller(fair_batch(s, PEEK(s->batch)), s->slots - slot), sync_limit(s, 0) - first);
  if (size <= 0 || !ring_has_room(s, first + size)) return false;
  join_in(s, thread);
  assign_owners(h, slot, start_iterations(h, slot, size));
  move_cursor(h, 0, s->position);
  if (!phase_goes_on(s)) publish(s, &s->end, s->position);
  if (s->fixed_batch) return true;
  const effort total = effort_so_far(s);
  const int batch = fitting_batch(s, (effort){total.busy / 2, total.finished});
  if (total.finished && batch != PEEK(s->batch)) POKE(s->batch, batch);
  return true;
}

/* ---- The later stages ---- */

/* Does a batch or less, or steps over the iterations of others. Returns false if nothing is ready. */
static bool consume(hand* h, int thread, int stage) {
  stream* s = h->of;
  const station *at = &s->stations[stage], *before = at - 1;
  const int64_t first = PEEK(cursor_of(h, at)->count);
  int64_t end = smaller(reached(s->stations[0].cursors), h->horizon);
  if (first >= end) return false;
  const int slot = (int)(first % s->slots);
  end = smaller(end, first + s->slots - slot);
  if (at->first + owner_of(at, slot) != h->at.thread) {
    publish(s, cursor_of(h, at), first + same_owner(at, slot, end - first));
    return true;
  }
  if (takes_turns(at) && reached(&s->turns[stage]) != first) return false;
  end = smaller(smaller(end, first + PEEK(s->batch)), sync_limit(s, stage));
  end = smaller(end, reached(&before->cursors[owner_of(before, slot)]));
  if (first >= end) return false;
  const int count = same_owner(before, slot, same_owner(at, slot, end - first));
  join_in(s, thread);
  time_stage(h, stage, first, slot, count);
  move_cursor(h, stage, first + count);
  return true;
}

/* Gives each of the hand's stages a chance, and waits a little if none took it. */
static void make_round(hand* h, int thread, patience* wait) {
  stream* s = h->of;
  bool moved = false;
  for (int stage = 0; stage < s->stages; stage++) {
    if (!serves(h, &s->stations[stage])) continue;
    while (stage ? consume(h, thread, stage) : produce(h, thread)) {
      moved = true;
      if (!s->stations[stage].feeds_route) break;
    }
  }
  if (moved)
    *wait = (patience){0};
  else
    bide(s, wait);
}

/* ---- A phase ---- */

enum { END_UNDECIDED = -1 };

static void prepare_staged(stream* s) {
  s->batch = first_batch(s);
  s->arrived.count = 0;
  s->end.count = END_UNDECIDED;
  for (const station* at = s->stations; at < s->stations + s->stages; at++) {
    for (int i = 0; i < at->count; i++) at->cursors[i].count = s->position;
    if (at->count > 1) at->owners[(s->position + s->slots - 1) % s->slots] = (uint8_t)(at->count - 1);
  }
}

/* No iteration starts until it is certain that every hand has a thread. A thread that is done takes over a
 * hand that has not started, unless the caller awaits them all. */
static void play_staged(hand* h, int thread) {
  stream* s = h->of;
  if (h == s->hands) publish(s, &s->end, pool_complete(s->workers, s->team) ? NEVER : s->position);
  await_mark(s, &s->end, 0);
  port_add_fetch(&s->arrived.count, 1, __ATOMIC_SEQ_CST);
  ring_bell(s);
  for (patience wait = {0}; !caught_up(h, reached(&s->end));) make_round(h, thread, &wait);
  /* Such a pipeline has one phase, which ends at 0 if a thread is missing. */
  if (s->awaits && reached(&s->end) > 0) await_mark(s, &s->arrived, s->team);
}

/* After a fault, passes on the iterations before it and works until all of them are done. */
static void staged_finish_earlier(hand* h, int stage) {
  stream* s = h->of;
  h->horizon = h->first + calls_done(h);
  if (stage == 0) assign_owners(h, h->first_slot, calls_done(h));
  move_cursor(h, stage, h->horizon);
  for (patience wait = {0}; slowest_cursor(&s->stations[s->stages - 1]) < h->horizon;)
    make_round(h, 0, &wait);
}

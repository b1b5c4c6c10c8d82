/* The dealt mapping: each thread takes a batch through every stage, and enters the ordered ones in turn.
 *
 * A batch belongs to whoever gets the gate and runs the first stage, so nobody waits for a thread that has no
 * batch. A thread holds one batch at a time and waits only for earlier ones, so the earliest always moves. */
#include "heddle_internal.h"

enum { GATE_OPEN, GATE_TAKEN, GATE_CLOSED, FORCED_ARRIVAL_LIMIT = 1000 * MILLISECOND };

/* Returns false if the phase is over. */
static bool take_gate(stream* s) {
  for (patience wait = {0};; bide(s, &wait)) {
    int64_t seen = reached(&s->gate);
    if (seen == GATE_OPEN &&
        port_compare_exchange(&s->gate.count, &seen, GATE_TAKEN, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
      return true;
    if (seen == GATE_CLOSED) return false;
  }
}

/* A sync on an earlier stage holds already, since that stage is tracked and this batch has left it. */
static void await_syncs(stream* s, int stage, int64_t end) {
  const heddle_sync* sync = s->plan->heddle_syncs;
  for (int i = 0; i < s->plan->heddle_sync_count; i++, sync++)
    if (sync->heddle_waiter == stage && sync->heddle_after >= larger(stage, 1))
      await_mark(s, &s->turns[sync->heddle_after], end - sync->heddle_distance);
}

static void leave_stage(stream* s, int stage, int64_t first, int count) {
  if (!s->stations[stage].tracked) return;
  await_mark(s, &s->turns[stage], first);
  publish(s, &s->turns[stage], first + count);
}

static void finish_batch(hand* h, int from_stage, int64_t first, int count) {
  stream* s = h->of;
  for (int stage = from_stage; stage < s->stages; stage++) {
    await_syncs(s, stage, first + count);
    if (s->stations[stage].ordered) await_mark(s, &s->turns[stage], first);
    time_stage(h, stage, first, 0, count);
    leave_stage(s, stage, first, count);
  }
}

/* Does one batch, having the gate. `thread` is the pool's number for this thread. */
static void deal_batch(hand* h, int thread, int size) {
  stream* s = h->of;
  const int64_t first = s->position;
  const nanoseconds busy = h->busy;
  await_syncs(s, 0, first + size);
  const int count = start_iterations(h, 0, size);
  if (count) join_in(s, thread);
  publish(s, &s->gate, phase_goes_on(s) ? GATE_OPEN : GATE_CLOSED);
  if (!count) return;
  finish_batch(h, 1, first, count);
  h->batch = fitting_batch(s, (effort){h->busy - busy, count});
}

static void await_helper(stream* s) {
  const nanoseconds deadline = port_now() + FORCED_ARRIVAL_LIMIT;
  patience wait = {0};
  while (!port_load(&s->helpers, __ATOMIC_SEQ_CST) && reached(&s->gate) != GATE_CLOSED &&
         port_now() < deadline)
    bide(s, &wait);
}

/* The first hand starts with the gate. */
static void play_dealt(hand* h, int thread) {
  stream* s = h->of;
  h->batch = first_batch(s);
  if (h == s->hands) {
    deal_batch(h, thread, s->awaits ? 1 : fair_batch(s, h->batch));
    if (s->awaits) await_helper(s);
  }
  while (take_gate(s)) deal_batch(h, thread, fair_batch(s, h->batch));
}

/* After a fault, cuts the batch short there and waits until all before it is done. */
static void dealt_finish_earlier(hand* h, int stage) {
  const int64_t first = h->first;
  const int count = calls_done(h);
  if (stage) leave_stage(h->of, stage, first, count);
  finish_batch(h, stage + 1, first, count);
}

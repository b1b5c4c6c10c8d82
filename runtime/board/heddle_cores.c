/* The threads of a board: the n-th that the pool starts is core n, which waits for that in heddle_serve. */
#include "../heddle_internal.h"

enum { CORE_ABSENT, CORE_IDLE, CORE_BUSY };

struct port_thread {
  int core; /* 0 until it has first been started */
};

struct port_affinity {
  char unused;
};

typedef struct {
  int state;
  void* (*entry)(void*);
  void* argument;
} mailbox;

static struct {
  mailbox of_core[MAX_THREADS];
  int taken; /* cores 1 to this one belong to a thread */
} OWN_LINES mailboxes SHARED_STATE;

static int state_of(int core) { return port_load(&mailboxes.of_core[core].state, __ATOMIC_ACQUIRE); }

PUBLIC void heddle_serve(void) {
  const int core = heddle_board_core();
  mailbox* own = &mailboxes.of_core[core];
  for (;;) {
    port_store(&own->state, CORE_IDLE, __ATOMIC_RELEASE);
    while (state_of(core) != CORE_BUSY) heddle_board_wait();
    own->entry(own->argument);
  }
}

PUBLIC int heddle_cores_serving(void) {
  int count = 0;
  for (int core = 1; core < MAX_THREADS; core++) count += state_of(core) != CORE_ABSENT;
  return count;
}

static bool port_start(port_thread* thread, void* (*entry)(void*), void* argument) {
  const int core = thread->core ? thread->core : mailboxes.taken + 1;
  if (core >= MAX_THREADS || state_of(core) != CORE_IDLE) return false;
  if (!thread->core) thread->core = mailboxes.taken = core;
  mailbox* to = &mailboxes.of_core[core];
  to->entry = entry;
  to->argument = argument;
  port_store(&to->state, CORE_BUSY, __ATOMIC_RELEASE);
  heddle_board_wake();
  return true;
}

static void port_join(port_thread* thread) {
  while (state_of(thread->core) == CORE_BUSY) heddle_board_pause();
}

/* ---- Placement. A thread never moves. ---- */

static int port_cpus(void) { return MAX_THREADS; }
static int port_cpu(void) { return -1; }
static void port_own_affinity(port_affinity* own) { (void)own; }
static void port_unpin(const port_affinity* before) { (void)before; }

static void port_keep_off(port_thread* thread, const port_affinity* within, int cpu) {
  (void)thread, (void)within, (void)cpu;
}

static bool port_pin(int core, port_affinity* before) {
  (void)core, (void)before;
  return false;
}

static inline int port_core_for(const char* where, int thread, int planned) {
  return heddle_board_place(where, thread, planned);
}

/* ---- Waiting ---- */

static nanoseconds port_now(void) { return heddle_board_now(); }
static void port_pause(void) { heddle_board_pause(); }
static void port_yield(void) { heddle_board_pause(); }
static long port_preemptions(void) { return 0; }

/* There may be no timer to end a short sleep. */
static void port_sleep(uint32_t* word, uint32_t value, nanoseconds limit) {
  if (limit <= MILLISECOND)
    heddle_board_pause();
  else if (PEEK(*word) == value)
    heddle_board_wait();
}

static void port_wake(uint32_t* word) {
  (void)word;
  heddle_board_wake();
}

static struct {
  int holder; /* a core plus 1, or 0 */
  int depth;
} OWN_LINES big_lock SHARED_STATE;

PUBLIC void heddle_lock(void) {
  const int own = heddle_board_core() + 1;
  for (int holder = PEEK(big_lock.holder); holder != own; holder = PEEK(big_lock.holder))
    if (holder ||
        !port_compare_exchange(&big_lock.holder, &holder, own, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
      heddle_board_pause();
  big_lock.depth++;
}

PUBLIC void heddle_unlock(void) {
  if (--big_lock.depth == 0) port_store(&big_lock.holder, 0, __ATOMIC_RELEASE);
}

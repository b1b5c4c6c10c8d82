/* Which crew a region gets, and how many threads, so that all regions together stay within the budget.
 *
 * A region outside all others takes the outermost crew and may use the whole budget. One that starts inside
 * it takes another crew, and a part of what is spare: the cores that no team was given, and those of threads
 * that are done with their job.
 *
 * No counter is kept, since every fork and join would have to update it. An inner region adds up the crews'
 * shares itself. It then announces its own, which stands if no other was granted in the meantime. */
#include "heddle_internal.h"

enum { MAX_INNER_CREWS = MAX_THREADS / 2 };

static struct {
  unsigned grants;
  crew* inner[MAX_INNER_CREWS]; /* mapped as they are first needed */
} OWN_LINES budget SHARED_STATE;

static crew* inner_crew(int number) {
  return number < MAX_INNER_CREWS ? port_load(&budget.inner[number], __ATOMIC_ACQUIRE) : NULL;
}

/* ---- Counting ---- */

static bool is_done(const crew* c, int thread) {
  const ticket lending = PEEK(c->lending);
  return lending && PEEK(c->seats[thread].done) == lending;
}

/* The cores that a crew adds to its caller's. One is always kept, for when the caller goes on. */
static int cores_added(const crew* c) {
  int working = 0;
  for (int thread = 0, share = PEEK(c->share); thread < share; thread++) working += !is_done(c, thread);
  return (int)larger(working - 1, 0);
}

static int spare_cores(void) {
  int spare = thread_limit() - 1 - cores_added(&outermost);
  for (int i = 0; spare > 0 && inner_crew(i); i++) spare -= cores_added(inner_crew(i));
  return spare;
}

/* How many threads of this team, this one among them, may yet want the spare cores. At first all might. From
 * a thread's second region on, only those count that have wanted some. */
static int count_rivals(const seat* own) {
  const crew* c = own->of;
  const ticket stamp = PEEK(c->stamp);
  const bool knows = PEEK(own->asked) == stamp;
  int rivals = 1;
  for (int thread = 0, share = PEEK(c->share); thread < share; thread++) {
    const seat* other = &c->seats[thread];
    if (other != own && !is_done(c, thread) && !PEEK(other->leads))
      rivals += !knows || PEEK(other->asked) == stamp;
  }
  return rivals;
}

/* ---- Asking ---- */

static int site_limit(const heddle_site* site) {
  return named_cores(site) ? (int)smaller(named_cores(site), thread_limit()) : thread_limit();
}

/* A region that is being timed on one thread has no team, and so no seats. On a board, every core belongs to
 * the outermost crew. */
static bool may_nest(const heddle_site* site) {
  if (ON_BOARD) return false;
  for (const frame* in = current_frame; in; in = in->outer)
    if (in->sealed || (in->memory->count && !has_flag(site, HEDDLE_NESTS))) return false;
  return current_seat != NULL;
}

/* Whether crew_acquire is worth calling. */
static bool threads_are_free(const heddle_site* site) {
  if (site_limit(site) < 2) return false;
  if (!current_frame) return !PEEK(outermost.held);
  if (!may_nest(site)) return false;
  if (spare_cores() > 0) return true;
  const ticket stamp = PEEK(current_seat->of->stamp);
  if (PEEK(current_seat->asked) != stamp) POKE(current_seat->asked, stamp);
  return false;
}

/* An inner region is handed the outer one's copies. If it names memory that has such a copy, nothing tells
 * which of the two it means. */
static bool names_an_original(const heddle_private* privates, int count) {
  for (int i = 0; i < count; i++)
    if (as_seen_here((uintptr_t)privates[i].heddle_base) != (uintptr_t)privates[i].heddle_base) return true;
  return false;
}

/* ---- Taking and giving back ---- */

static bool hold(crew* c) { return !port_exchange(&c->held, true, __ATOMIC_ACQUIRE); }

static void crew_release(crew* c) {
  if (c != &outermost) POKE(current_seat->leads, false);
  POKE(c->share, 0);
  POKE(c->lending, 0);
  port_store(&c->held, false, __ATOMIC_RELEASE);
}

static crew* add_inner_crew(int number) {
  crew *fresh = port_map(sizeof(crew)), *rival = NULL;
  if (!fresh ||
      port_compare_exchange(&budget.inner[number], &rival, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return fresh;
  port_unmap(fresh, sizeof(crew));
  return rival;
}

static crew* hold_inner_crew(void) {
  for (int i = 0; i < MAX_INNER_CREWS; i++) {
    crew* c = inner_crew(i) ? inner_crew(i) : add_inner_crew(i);
    if (!c || (!PEEK(c->held) && hold(c))) return c;
  }
  return NULL;
}

/* Sets the crew's share, up to `most`. A site that names its cores leaves nothing for its rivals. */
static void grant_share(crew* c, const heddle_site* site, int most) {
  unsigned grants = port_load(&budget.grants, __ATOMIC_ACQUIRE);
  do {
    POKE(c->share, 0);
    const int rivals = named_cores(site) ? 1 : count_rivals(current_seat);
    POKE(c->share, (int)clamp(1 + (spare_cores() + rivals - 1) / rivals, 1, most));
  } while (
      !port_compare_exchange(&budget.grants, &grants, grants + 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  POKE(current_seat->asked, PEEK(current_seat->of->stamp));
  POKE(current_seat->leads, true);
}

/* A crew for a region that could use `most` threads, or null if it would be alone. */
static crew* crew_acquire(const heddle_site* site, int most, const heddle_private* privates, int count) {
  if (most < 2) return NULL;
  if (!current_frame) return hold(&outermost) ? &outermost : NULL;
  crew* c = threads_are_free(site) && !names_an_original(privates, count) ? hold_inner_crew() : NULL;
  if (!c) return NULL;
  grant_share(c, site, most);
  if (c->share > 1) return c;
  crew_release(c);
  return NULL;
}

/* How many threads the holder may use. */
static int crew_allowance(const crew* c, int most) { return c == &outermost ? most : c->share; }

/* ---- The ends of a process ---- */

#if defined(__SANITIZE_THREAD__)
#define THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define THREAD_SANITIZER
#endif
#endif

static void unmap_inner_crews(void) {
  for (int i = 0; inner_crew(i); i++) {
    port_unmap(budget.inner[i], sizeof(crew));
    budget.inner[i] = NULL;
  }
}

static void crews_after_fork(void) {
#ifdef THREAD_SANITIZER
  /* It ends a child that starts a thread, if the parent had several. */
  if (outermost.hired) pool.no_hiring_before = INT64_MAX;
#endif
  unmap_inner_crews();
  memset(outermost.lanes, 0, sizeof(lane) * (size_t)(outermost.hired + 1));
  memset(outermost.seats, 0, sizeof(seat) * (size_t)(outermost.hired + 1));
  outermost.hired = 0;
  outermost.caller_asleep = 0;
  crew_release(&outermost);
}

/* Ends the workers, whose code may be about to be unloaded, and keeps the outermost crew for good. If a
 * region holds it, the process is exiting in the middle of that region, and the workers end with it. */
static void crews_close(void) {
  if (!hold(&outermost)) return;
  pool_dismiss(&outermost);
  for (int i = 0; inner_crew(i); i++) pool_dismiss(inner_crew(i));
  unmap_inner_crews();
}

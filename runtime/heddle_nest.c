/* Affine nests: the memory of one execution, and its parallel steps.
 *
 * A step is a loop (heddle_loop.c) whose runs call tiles, so it is dealt and judged like any other.
 *
 * In a wave, a run only says how many rows to do. Which ones is settled as they start, from one counter. So
 * the row before a claimed one is always over or in the hands of a running thread, however few have come.
 * Rows end in order, so with T threads only the last T claimed can be under way, and T posts are enough to
 * tell how far each has got. A post counts tiles from the start of the wave: one that has passed to a later
 * row says that the earlier one is over. */
#include "heddle_internal.h"

enum {
  LEAST_NEST_WORK = 20000,
  LARGE_PAGES_FROM = 4 << 20,
  MODEST_MEMORY = 64 << 20,
  SHARE_OF_MEMORY = 4,             /* a nest takes at most one part in this many of the machine's */
  TIME_PER_POST = 4 * MICROSECOND, /* of tiles, between two writes to a line that another thread reads */
  POSTS_PER_THREAD = 8,            /* the fewest in a row, or threads would wait for their next row */
  PAUSES_PER_LOOK = 4,
  LONGEST_NAP = MILLISECOND
};

typedef struct {
  heddle_int tiles;
  uint32_t awaited; /* a thread may be asleep on this */
} OWN_LINES post;

/* It starts its block. The shared memory and that of each thread follow, on pages of their own. */
struct heddle_nest {
  heddle_site* site;
  char* shared;
  char* own;
  size_t own_stride;
  int threads; /* that have memory */
  bool used_threads;
  post posts[];
};

/* ---- Memory ---- */

static bool may_transform(const heddle_site* site, double work) {
  if (!has_flag(site, HEDDLE_FORCED) && !(work >= LEAST_NEST_WORK)) return false;
  for (const frame* in = current_frame; in; in = in->outer)
    if (in->memory->count && !has_flag(site, HEDDLE_NESTS)) return false;
  return true;
}

static bool is_size(double bytes) { return bytes >= 0 && bytes <= (double)MAX_PRIVATE_OFFSET; }

/* For how many threads there is room. */
static int threads_that_fit(uint64_t shared, uint64_t own) {
  const int wanted = thread_limit();
  if (shared + own * (uint64_t)wanted <= MODEST_MEMORY) return wanted;
  const uint64_t room = port_memory() / SHARE_OF_MEMORY;
  if (shared > room) return 0;
  return own ? (int)smaller((int64_t)((room - shared) / own), wanted) : wanted;
}

static heddle_nest* furnish_nest(heddle_site* site, uint64_t shared, uint64_t own) {
  const int threads = threads_that_fit(shared, own);
  const uint64_t head = round_up(sizeof(heddle_nest) + sizeof(post) * (size_t)threads, PAGE);
  heddle_nest* nest = threads ? block_take(head + shared + own * (uint64_t)threads) : NULL;
  if (!nest) return NULL;
  if (shared >= LARGE_PAGES_FROM) port_prefer_large_pages(nest, (size_t)(head + shared));
  *nest = (heddle_nest){.site = site,
                        .shared = (char*)nest + head,
                        .own = (char*)nest + head + shared,
                        .own_stride = (size_t)own,
                        .threads = threads};
  return nest;
}

PUBLIC heddle_nest* heddle_nest_begin(heddle_site* site, double work, double shared, double own) {
  const int saved = errno;
  heddle_nest* nest = NULL;
  if (may_transform(site, work) && is_size(shared) && is_size(own))
    nest = furnish_nest(site, round_up((uint64_t)shared, PAGE), round_up((uint64_t)own, PAGE));
  if (!nest) stats_count(site, RAN_SEQUENTIAL);
  errno = saved;
  return nest;
}

PUBLIC void* heddle_nest_memory(heddle_nest* nest) { return nest->shared; }

/* A nest that has run before is likely to run again, so even a large block is kept for it. A nest's own site
 * has no trials, which leaves that field free. */
PUBLIC void heddle_nest_end(heddle_nest* nest) {
  const int saved = errno;
  heddle_site* site = nest->site;
  stats_count(site, nest->used_threads ? RAN_PARALLEL : RAN_SEQUENTIAL);
  stats_count(site, RAN_TILED);
  if (PEEK(site->heddle_trials)) {
    block_keep(nest);
  } else {
    POKE(site->heddle_trials, 1);
    block_return(nest);
  }
  errno = saved;
}

/* ---- Steps ---- */

typedef struct {
  heddle_nest* nest;
  heddle_tile* tile;
  void* shared;
} tiling;

/* In a run. */
static void* own_memory(const heddle_nest* nest) {
  return nest->own + nest->own_stride * (size_t)current_frame->thread;
}

static bool step_may_pay(const loop* asked) {
  return asked->trips >= 2 && asked->most_threads >= 2 && asked->ops >= least_work(asked->site) &&
         threads_may_pay(asked->site, asked->ops);
}

/* Returns false if it did nothing. */
static bool run_step(heddle_nest* nest, const loop* asked) {
  const int saved = errno;
  report result = {0, 0, 0, 0};
  const doer done = run_with_crew(asked, &result);
  if (done == BY_TEAM && !nest->used_threads) nest->used_threads = true;
  errno = result.error ? result.error : saved;
  return done != BY_NOBODY;
}

static void run_tiles(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  const tiling* step = shared;
  step->tile(step->shared, first, last, own_memory(step->nest));
}

PUBLIC void heddle_tiles(heddle_site* site, heddle_nest* nest, heddle_int count, double work,
                         heddle_tile* tile, void* shared) {
  tiling step = {nest, tile, shared};
  const loop asked = {.site = site,
                      .trips = count,
                      .ops = operations(work),
                      .body = run_tiles,
                      .shared = &step,
                      .most_threads = nest->threads};
  if (count > 0 && !(step_may_pay(&asked) && run_step(nest, &asked))) tile(shared, 0, count, nest->own);
}

/* ---- Waves ---- */

typedef struct {
  tiling step;
  heddle_int columns;
  heddle_int stride; /* in tiles, between two writes to a post */
  int posts;
  bool crowded; /* more threads than CPUs */

  heddle_int next_row OWN_LINES;
  nanoseconds waited;
} wave;

/* There is no fence, which would stall this thread while the line comes back from its follower. A thread that
 * is just then going to sleep may be missed, so it only naps. */
static void write_post(post* at, heddle_int tiles) {
  port_store(&at->tiles, tiles, __ATOMIC_RELEASE);
  if (!PEEK(at->awaited)) return;
  POKE(at->awaited, 0);
  port_wake(&at->awaited);
}

static heddle_int read_post(const post* at) { return port_load(&at->tiles, __ATOMIC_ACQUIRE); }

static void nap_at_post(post* at, heddle_int tiles) {
  port_store(&at->awaited, 1, __ATOMIC_SEQ_CST);
  if (port_load(&at->tiles, __ATOMIC_SEQ_CST) < tiles) port_sleep(&at->awaited, 1, LONGEST_NAP);
}

/* Returns how long it took. */
static nanoseconds await_post(const wave* w, post* at, heddle_int tiles) {
  const nanoseconds start = port_now();
  nanoseconds waited = 0;
  for (; read_post(at) < tiles; waited = port_now() - start) {
    if (waited >= SPIN_AND_YIELD)
      nap_at_post(at, tiles);
    else if (waited >= PURE_SPIN || w->crowded)
      port_yield();
    else
      for (int i = 0; i < PAUSES_PER_LOOK; i++) port_pause();
  }
  return waited;
}

/* A follower reads its leader's post only when it has used up what it last saw there. If it has caught up on
 * small tiles, it drops back by a further stride, so as not to wait again at once. Returns its time waiting.
 */
static nanoseconds do_row(const wave* w, heddle_int row, void* own) {
  post *mine = &w->step.nest->posts[row % w->posts], *leader = &w->step.nest->posts[(row - !!row) % w->posts];
  const heddle_int start = row * w->columns, above = start - w->columns,
                   slack = w->stride > 1 ? w->stride : 0;
  nanoseconds waited = 0;
  for (heddle_int column = 0, cleared = row ? 0 : w->columns; column < w->columns;) {
    const heddle_int end = smaller(column + w->stride, w->columns);
    if (cleared < end) cleared = read_post(leader) - above;
    if (cleared < end) {
      cleared = smaller(end + slack, w->columns);
      const int saved = errno;
      waited += await_post(w, leader, above + cleared);
      errno = saved;
    }
    for (; column < end; column++) w->step.tile(w->step.shared, row, column, own);
    write_post(mine, start + end);
  }
  return waited;
}

static void run_rows(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  wave* w = shared;
  nanoseconds waited = 0;
  for (heddle_int left = last - first; left > 0; left--)
    waited += do_row(w, port_fetch_add(&w->next_row, 1, __ATOMIC_ACQ_REL), own_memory(w->step.nest));
  if (waited) BUMP(w->waited, waited);
}

static void prepare_wave(wave* w, const loop* asked) {
  const nanoseconds per_tile = predict(asked->site, asked->ops) / (asked->trips * w->columns);
  w->posts = asked->most_threads;
  w->stride =
      larger(smaller(TIME_PER_POST / larger(per_tile, 1), w->columns / POSTS_PER_THREAD / w->posts), 1);
  w->crowded = w->posts > cpu_count();
  memset(w->step.nest->posts, 0, sizeof(post) * (size_t)w->posts);
}

static bool share_wave(heddle_site* site, const tiling* step, heddle_int rows, heddle_int columns,
                       double work) {
  wave w = {.step = *step, .columns = columns};
  const loop asked = {.site = site,
                      .trips = rows,
                      .ops = operations(work),
                      .body = run_rows,
                      .shared = &w,
                      .most_threads = (int)smaller(step->nest->threads, smaller(rows, columns)),
                      .waited = &w.waited};
  if (rows > INT64_MAX / 2 / columns || !step_may_pay(&asked)) return false;
  const int saved = errno;
  prepare_wave(&w, &asked);
  errno = saved;
  return run_step(step->nest, &asked);
}

PUBLIC void heddle_wave(heddle_site* site, heddle_nest* nest, heddle_int rows, heddle_int columns,
                        double work, heddle_tile* tile, void* shared) {
  stats_count(nest->site, RAN_WAVE);
  if (rows <= 0 || columns <= 0 || share_wave(site, &(tiling){nest, tile, shared}, rows, columns, work))
    return;
  for (heddle_int row = 0; row < rows; row++)
    for (heddle_int column = 0; column < columns; column++) tile(shared, row, column, nest->own);
}

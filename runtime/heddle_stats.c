/* HEDDLE_STATS: what became of each site's executions. */
#include "heddle_internal.h"

typedef enum {
  RAN_PARALLEL,
  RAN_SEQUENTIAL,
  GUARD_FAILED,
  RAN_TILED,
  RAN_WAVE,
  /* What a sweep of joined loops had to wait for. */
  AFTER_NOBODY,
  AFTER_NEIGHBOURS,
  AFTER_ALL,
  OUTCOMES
} outcome;

/* It holds a copy of the site's name, since the site's library may be unloaded before the program ends. */
typedef struct tally {
  struct tally* next;
  heddle_uint counts[OUTCOMES] __attribute__((aligned(8)));
  /* Of an irregular loop. The last two are from its latest inspection. */
  heddle_uint inspections, inspecting, schedule_bytes, levels;
  int helpers;  /* the most workers that took part in one execution of a pipeline */
  char names[]; /* the place, then the strategy */
} tally;

static tally* tallies SHARED_STATE; /* in the order in which the sites were reached */

static void append_tally(tally* fresh) {
  tally** link = &tallies;
  tally* found = NULL;
  while (!port_compare_exchange(link, &found, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    link = &found->next;
    found = NULL;
  }
}

static tally* add_tally(heddle_site* site) {
  const size_t where = strlen(site->heddle_where) + 1, strategy = strlen(site->heddle_strategy) + 1;
  const size_t size = sizeof(tally) + where + strategy;
  tally* fresh = port_map(size);
  if (!fresh) return NULL;
  memcpy(fresh->names, site->heddle_where, where);
  memcpy(fresh->names + where, site->heddle_strategy, strategy);
  void* rival = NULL;
  if (port_compare_exchange(&site->heddle_counts, &rival, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    append_tally(fresh);
    return fresh;
  }
  port_unmap(fresh, size);
  return rival;
}

/* Null if there are to be no statistics. */
static tally* tally_of(heddle_site* site) {
  if (!stats_wanted()) return NULL;
  tally* own = port_load(&site->heddle_counts, __ATOMIC_ACQUIRE);
  if (!own) {
    const int saved = errno;
    own = add_tally(site);
    errno = saved;
  }
  return own;
}

static void stats_count(heddle_site* site, outcome what) {
  tally* own = tally_of(site);
  if (own) BUMP(own->counts[what], 1);
}

static void stats_inspected(heddle_site* site, nanoseconds time, int levels, size_t bytes) {
  tally* own = tally_of(site);
  if (!own) return;
  BUMP(own->inspections, 1);
  BUMP(own->inspecting, (heddle_uint)time);
  POKE(own->levels, (heddle_uint)levels);
  POKE(own->schedule_bytes, bytes);
}

/* For an execution of a pipeline. */
static void stats_count_helpers(heddle_site* site, int helpers) {
  stats_count(site, helpers ? RAN_PARALLEL : RAN_SEQUENTIAL);
  tally* own = port_load(&site->heddle_counts, __ATOMIC_ACQUIRE);
  for (int most = own ? PEEK(own->helpers) : helpers; most < helpers;)
    if (port_compare_exchange(&own->helpers, &most, helpers, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return;
}

static tally* follow(tally** link) { return port_load(link, __ATOMIC_ACQUIRE); }

#define STATS_LINE "heddle: %s %s parallel=%llu sequential=%llu guard_failed=%llu"

static void stats_print(void) {
  for (tally* at = follow(&tallies); at; at = follow(&at->next)) {
    const heddle_uint parallel = PEEK(at->counts[RAN_PARALLEL]), failed = PEEK(at->counts[GUARD_FAILED]);
    const heddle_uint sequential = PEEK(at->counts[RAN_SEQUENTIAL]) + failed;
    const char* strategy = at->names + strlen(at->names) + 1;
    const heddle_uint tiled = PEEK(at->counts[RAN_TILED]), waves = PEEK(at->counts[RAN_WAVE]);
    if (!parallel && !sequential) continue;
    if (is_pipeline(strategy))
      port_print(STATS_LINE " threads=%d\n", at->names, strategy, parallel, sequential, failed,
                 PEEK(at->helpers) + 1);
    else if (strcmp(strategy, "irregular") == 0)
      port_print(STATS_LINE " inspections=%llu inspect_ms=%llu.%03llu levels=%llu schedule_bytes=%llu\n",
                 at->names, strategy, parallel, sequential, failed, PEEK(at->inspections),
                 PEEK(at->inspecting) / MILLISECOND, PEEK(at->inspecting) % MILLISECOND / MICROSECOND,
                 PEEK(at->levels), PEEK(at->schedule_bytes));
    else if (strcmp(strategy, "join") == 0)
      port_print(STATS_LINE " no_wait=%llu neighbours=%llu barriers=%llu\n", at->names, strategy, parallel,
                 sequential, failed, PEEK(at->counts[AFTER_NOBODY]), PEEK(at->counts[AFTER_NEIGHBOURS]),
                 PEEK(at->counts[AFTER_ALL]));
    else if (waves)
      port_print(STATS_LINE " tiled=%llu waves=%llu\n", at->names, strategy, parallel, sequential, failed,
                 tiled, waves);
    else if (strcmp(strategy, "affine") == 0)
      port_print(STATS_LINE " tiled=%llu\n", at->names, strategy, parallel, sequential, failed, tiled);
    else
      port_print(STATS_LINE "\n", at->names, strategy, parallel, sequential, failed);
  }
}

static void stats_after_fork(void) {
  for (tally* at = follow(&tallies); at; at = follow(&at->next)) {
    for (int what = 0; what < OUTCOMES; what++) POKE(at->counts[what], 0);
    POKE(at->helpers, 0);
    POKE(at->inspections, 0);
    POKE(at->inspecting, 0);
  }
}

PUBLIC void heddle_guard_failed(heddle_site* site) { stats_count(site, GUARD_FAILED); }

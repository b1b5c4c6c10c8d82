/* The environment variables, read when first needed. Threads that race to read one get the same answer, so
 * there is no lock for a signal handler to wait on. */
#include "heddle_internal.h"

#include <stdlib.h>

static struct {
  int threads; /* 0 until read */
  int stats;   /* 0 until read, then 1 or -1 */
  int cpus;    /* 0 until read */
  int warnings;
} OWN_LINES settings;

static int read_thread_limit(void) {
  const char* text = getenv("HEDDLE_THREADS");
  if (!text || !*text) return port_cpus();
  char* rest;
  const long count = strtol(text, &rest, 10);
  if (count >= 1 && !*rest) return (int)smaller(count, MAX_THREADS);
  if (BUMP(settings.warnings, 1) == 1)
    port_print("heddle: warning: ignoring HEDDLE_THREADS=%.40s, which is not a positive whole number\n",
               text);
  return port_cpus();
}

/* The budget: the most threads in a region and all those inside it, the caller included. */
static int thread_limit(void) {
  if (!PEEK(settings.threads)) {
    const int saved = errno;
    POKE(settings.threads, (int)clamp(read_thread_limit(), 1, MAX_THREADS));
    errno = saved;
  }
  return PEEK(settings.threads);
}

/* It does not read the variable, so it may say no at first. */
static bool known_to_be_sequential(void) { return PEEK(settings.threads) == 1; }

static int cpu_count(void) {
  if (!PEEK(settings.cpus)) POKE(settings.cpus, port_cpus());
  return PEEK(settings.cpus);
}

static bool stats_wanted(void) {
  if (!PEEK(settings.stats)) {
    const char* text = getenv("HEDDLE_STATS");
    POKE(settings.stats, text && *text && strcmp(text, "0") != 0 ? 1 : -1);
  }
  return PEEK(settings.stats) > 0;
}

/* The probes' port for POSIX: the cycle counter, and a new file for each run of the program. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "heddle_profile_port.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#ifndef HEDDLE_PROFILE_DIRECTORY
#define HEDDLE_PROFILE_DIRECTORY "."
#endif

enum { NANOSECONDS = 1000000000, RATE_NANOSECONDS = 500000, LONGEST_PATH = 4096, MOST_NAMESAKES = 1000 };

static uint64_t ticks_per_millisecond;
static pid_t first_process;
static char path[LONGEST_PATH];

static uint64_t nanoseconds(clockid_t clock) {
  struct timespec now = {0, 0};
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

/* The fences keep a statement's last instructions from being timed with the next one. */
uint64_t heddle_profile_port_ticks(void) {
#if defined(__x86_64__)
  uint32_t low, high;
  __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high));
  return (uint64_t)high << 32 | low;
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return nanoseconds(CLOCK_MONOTONIC);
#endif
}

typedef struct {
  uint64_t ticks;
  uint64_t nanoseconds;
} moment;

/* The closest of a few readings of both clocks, since the thread may be interrupted between them. */
static moment read_both_clocks(void) {
  moment best = {0, 0};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < 4; ++i) {
    const uint64_t before = heddle_profile_port_ticks();
    const uint64_t time = nanoseconds(CLOCK_MONOTONIC);
    const uint64_t width = heddle_profile_port_ticks() - before;
    if (width >= narrowest) continue;
    narrowest = width;
    best = (moment){before + width / 2, time};
  }
  return best;
}

static uint64_t measure_ticks_per_millisecond(void) {
  const moment first = read_both_clocks();
  moment last = first;
  while (last.nanoseconds - first.nanoseconds < RATE_NANOSECONDS) last = read_both_clocks();
  return (last.ticks - first.ticks) * (NANOSECONDS / 1000) / (last.nanoseconds - first.nanoseconds);
}

/* A file that stays empty shows that the program started and did not reach its end. */
static void create_file(void) {
  for (int i = 0; i < MOST_NAMESAKES; ++i) {
    snprintf(path, sizeof path, "%s/heddle-%ld-%d.raw", HEDDLE_PROFILE_DIRECTORY, (long)first_process, i);
    FILE* file = fopen(path, "wbx");
    if (file) fclose(file);
    if (file || errno != EEXIST) return;
  }
}

uint64_t heddle_profile_port_start(void) {
  const int error = errno;
  first_process = getpid();
  create_file();
  ticks_per_millisecond = measure_ticks_per_millisecond();
  errno = error;
  return ticks_per_millisecond * 1000;
}

uint64_t heddle_profile_port_lost_ticks(void) {
  static uint64_t last_used, last_ticks;
  const uint64_t used = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t ticks = heddle_profile_port_ticks();
  const uint64_t passed = ticks - last_ticks;
  const uint64_t worked = (used - last_used) / 1000 * ticks_per_millisecond / 1000;
  last_used = used;
  last_ticks = ticks;
  return used != 0 && passed > worked ? passed - worked : 0;
}

/* A forked child holds a copy of what its parent has measured, and keeps it to itself. */
void heddle_profile_port_write(const unsigned char* bytes, size_t count) {
  static FILE* file;
  if (getpid() != first_process) return;
  if (!file) file = fopen(path, "wb");
  if (!file) return;
  if (count > 0)
    fwrite(bytes, 1, count, file);
  else
    fclose(file);
}

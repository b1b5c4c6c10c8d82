/* A board whose cores are threads of Linux.
 *
 * Nothing here shows ThreadSanitizer any order but a clean of all memory, and a later invalidation of it. So
 * it reports a race wherever memory passes between cores without both. BOARD_OMITS names one to leave out. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "heddle_board.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void __tsan_release(void*) __attribute__((weak));
void __tsan_acquire(void*) __attribute__((weak));

static _Thread_local int own_core;
static _Thread_local unsigned wakes_seen;
static unsigned wakes;
static bool locked;
static bool cleans, invalidates;
static char all_memory;

__attribute__((no_sanitize_thread, noinline)) static void barrier(void) { __sync_synchronize(); }

int heddle_board_core(void) { return own_core; }
int* heddle_board_errno(void) { return &errno; }

int64_t heddle_board_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void heddle_board_lock(void) {
  while (__atomic_exchange_n(&locked, true, __ATOMIC_RELAXED)) heddle_board_pause();
  barrier();
}

void heddle_board_unlock(void) {
  barrier();
  __atomic_store_n(&locked, false, __ATOMIC_RELAXED);
}

void heddle_board_pause(void) { sched_yield(); }

/* It has no time limit, so a missing wake is a hang. */
void heddle_board_wait(void) {
  const int saved = errno;
  syscall(SYS_futex, &wakes, FUTEX_WAIT_PRIVATE, wakes_seen, NULL);
  wakes_seen = __atomic_load_n(&wakes, __ATOMIC_RELAXED);
  errno = saved;
}

void heddle_board_wake(void) {
  __atomic_add_fetch(&wakes, 1, __ATOMIC_RELAXED);
  syscall(SYS_futex, &wakes, FUTEX_WAKE_PRIVATE, HEDDLE_BOARD_CORES);
}

void heddle_board_clean(const void* address, size_t size) {
  (void)size;
  if (!address && cleans && __tsan_release) __tsan_release(&all_memory);
  barrier();
}

void heddle_board_invalidate(const void* address, size_t size) {
  (void)size;
  barrier();
  if (!address && invalidates && __tsan_acquire) __tsan_acquire(&all_memory);
}

__attribute__((weak)) int heddle_board_place(const char* where, int thread, int planned) {
  (void)where, (void)thread;
  return planned;
}

void heddle_board_print(const char* format, va_list arguments) { vfprintf(stderr, format, arguments); }

static void on_fault(int number) {
  heddle_before_fault();
  signal(number, SIG_DFL);
  raise(number);
}

static void* run_core(void* core) {
  own_core = *(const int*)core;
  heddle_serve();
}

__attribute__((constructor)) static void start_cores(void) {
  const char* omitted = getenv("BOARD_OMITS");
  cleans = !omitted || strcmp(omitted, "clean") != 0;
  invalidates = !omitted || strcmp(omitted, "invalidate") != 0;
  const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
  sigaction(SIGSEGV, &action, NULL);
  static int cores[HEDDLE_BOARD_CORES];
  for (int core = 1; core < HEDDLE_BOARD_CORES; core++) {
    pthread_t thread;
    cores[core] = core;
    if (pthread_create(&thread, NULL, run_core, &cores[core]) || pthread_detach(thread)) abort();
  }
  while (heddle_cores_serving() < HEDDLE_BOARD_CORES - 1) heddle_board_pause();
  atexit(heddle_print_stats);
}

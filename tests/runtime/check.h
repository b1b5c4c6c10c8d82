/* What the runtime's test programs share. Each case runs in a process of its own, named by the argument. */
#pragma once

#include "heddle.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define SITE(name, flags) static heddle_site name = HEDDLE_SITE(#name ".c:1", "loop", flags)
#define CASE(function) {#function, function}

typedef struct {
  const char* name;
  void (*run)(void);
} test_case;

static inline _Noreturn void fail(const char* file, int line, const char* condition) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  abort();
}

static inline int run_case(const test_case* cases, int count, int argc, char** argv) {
  for (int i = 0; i < count; i++)
    if (argc == 2 && strcmp(argv[1], cases[i].name) == 0) {
      cases[i].run();
      return 0;
    }
  fail(__FILE__, __LINE__, "the argument names a case");
}

static inline void nap(long microseconds) { nanosleep(&(struct timespec){0, microseconds * 1000}, NULL); }

/* A region as generated code enters it. */
static inline bool region(heddle_site* site, heddle_int trips, double work, heddle_body* body, void* shared,
                          const heddle_private* privates, int count) {
  return heddle_worth(site, trips, work) &&
         heddle_for(site, trips, work, body, shared, NULL, 0, privates, count);
}

/* A loop whose runs must cover [0, trips) once and be merged in order. */
typedef struct {
  heddle_int first, last;
} span;

static inline void span_body(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared;
  CHECK(first < last && (uintptr_t)part % 64 == 0);
  *(span*)part = (span){first, last};
}

static inline void span_merge(void* shared, void* part) {
  const span* run = part;
  CHECK(run->first == *(heddle_int*)shared);
  *(heddle_int*)shared = run->last;
}

static inline bool covers(heddle_site* site, heddle_int trips, double work) {
  heddle_int reached = 0;
  const bool ran = heddle_worth(site, trips, work) &&
                   heddle_for(site, trips, work, span_body, &reached, span_merge, sizeof(span), NULL, 0);
  CHECK(reached == (ran ? trips : 0));
  return ran;
}

/* Calls a function on a worker, from a region whose first iteration waits until that has happened. */
typedef struct {
  void (*action)(void);
  atomic_bool done;
} errand;

static inline void errand_body(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)last, (void)part;
  errand* todo = shared;
  if (first == 1) {
    if (todo->action) todo->action();
    todo->done = true;
  }
  while (!todo->done) nap(50);
}

static inline bool on_worker(void (*action)(void)) {
  SITE(errands, HEDDLE_FORCED);
  errand todo = {action, false};
  return region(&errands, 2, 1, errand_body, &todo, NULL, 0);
}

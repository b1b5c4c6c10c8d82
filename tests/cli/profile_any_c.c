// The probes change nothing that a program does, with either compiler.
// RUN: rm -rf %t && mkdir %t && cd %t && cc -O2 -w %s -pthread -o plain && ./plain > expected
// RUN: %heddle profile %s --run '{} > actual' -o p --json -- -pthread | FileCheck %s && cmp expected actual
// RUN: clang -O2 -w %s -pthread -o plain && ./plain > expected
// RUN: env HEDDLE_CC=clang %heddle profile %s --run '{} > actual' -o p -- -pthread && cmp expected actual
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(i, n) for (int i = 0; i < (n); i++)
#define SHOW(value) printf("%s = %d at %d\n", #value, value, __LINE__)
#define TWICE(statement) do { statement; statement; } while (0)

struct pair { int first, second; };

// CHECK-DAG: "function": "sum"
static int sum(int n) {
  int total = 0;
  EACH(i, n) total += i;
  return total;
}

static const struct pair* chosen(const struct pair* pair) {
  printf("%s\n", __func__);
  return pair;
}

static int byText(const void* a, const void* b) { return strcmp(a, b); }
static void* inThread(void* n) { return (void*)(long)sum((int)(long)n); }

// CHECK-DAG: "function": "jumps"
static int jumps(int n) {
  int i = 0, total = 0;
  if (n > 3) goto middle;
  for (; i < n; i++) {
    total += sum(i);
  middle:
    total += sum(n);
  }
  switch (n % 2) {
  case 0:
    do {
      total += sum(n);
    case 1: total += sum(2);
    } while (--n > 0);
  }
  for (i = 0; i < total; i++)
    for (int j = 0; j < i; j++) {
      static int seen;
      if (sum(++seen) > 40) goto done;
      if (j == 1) break;
    }
done:
  return total + i;
}

static int computed(int n) {
  static void* const targets[] = {&&even, &&odd};
  for (int i = 0; i < n; i++)
    if (sum(i) > 5) goto* targets[i % 2];
even:
  return sum(n);
odd:
  return -sum(n);
}

static int slots[8], used;
static int claim(void) { return sum(++used + 3); }

// GCC finds the slot first, but only if the right side is a call.
static void storesInConditions(void) {
  while ((slots[used] = claim()) < 20) printf("%d %d\n", slots[0], slots[used]);
}

enum { SIZE = 9 };
static int declaresInArgument(void) {
  used = sum(used + sizeof(enum {SIZE = 2}));
  return SIZE;
}

int main(void) {
  storesInConditions();
  SHOW(declaresInArgument());
  int (*const indirect)(int) = sum;
  int lengths[sum(3)], first = sum(4), second = indirect(first);
  const struct pair* kept;
  kept = chosen(&(struct pair){first, second});
  char words[][4] = {"so", "be", "it"};
  qsort(words, 3, 4, byText);
#pragma GCC unroll 2
  for (int i = 0; i < first; i++) lengths[i % 3] = sum(i);
  assert(sum(2) == 1);
  SHOW(jumps(5));
  TWICE(SHOW(jumps(2) + computed(9)));
  if (first > 100)
    for (;;) sum(1);
  else
    printf("%d %zu %s %d\n", ({ sum(6); }), sizeof sum(1), words[0], lengths[2]);
  pthread_t thread;
  void* result;
  pthread_create(&thread, NULL, inThread, (void*)100L);
  pthread_join(thread, &result);
  printf("%ld %d %d\n", (long)result, kept->first, kept->second);
}

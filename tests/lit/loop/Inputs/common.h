// What the loop tests share. None of these loops can run in parallel.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000 };

// Its argument, as a value that no analysis can know.
static inline int hidden(int value) {
  volatile int copy = value;
  return copy;
}

// Repeatable values in [0, limit), with many ties.
static inline void scramble(int* to, int count, int limit) {
  static unsigned state = 1;
  for (int i = 0; i < count; i++) {
    state = state * 1664525u + 1013904223u;
    to[i] = (int)(state >> 8) % limit;
  }
}

static inline void show(const void* bytes, size_t size) {
  unsigned hash = 0;
  for (size_t i = 0; i < size; i++) hash = hash * 31u + ((const unsigned char*)bytes)[i];
  printf("%u\n", hash);
}

// What the pipeline tests share.
#include "../../loop/Inputs/common.h"

// Work that changes nothing, and is worth a stage.
static inline unsigned heavy(unsigned x) {
  for (int round = 0; round < 50; round++) x = (x ^ x >> 13) * 2654435761u + 1;
  return x;
}

static inline unsigned digest(const unsigned* from, int count) {
  unsigned hash = 0;
  for (int i = 0; i < count; i++) hash = hash * 31u + from[i];
  return hash;
}

static inline void spread(unsigned* to, int count, unsigned seed) {
  for (int i = 0; i < count; i++) to[i] = seed = seed * 69069u + 1;
}

// Stages that hide inside a callee or inside an expression.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SHOWN(x) (strlen(#x) + (x))

static unsigned total, seed = 3;

static unsigned char encode(unsigned i, short n) {
  static unsigned history = 7;
  unsigned block[8];
  i += n;
  spread(block, 8, heavy(i));
  history = history * 31 + digest(block, 8);
  total += history;
  return history;
}

static void callee_with_result(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    unsigned block = encode(n, i * 100);
    hash = hash * 31 + block;
  }
  printf("result %u %u\n", hash, total);
}

static void emit(unsigned value) {
  seed = seed * 5 + 1;
  unsigned mixed = heavy(value + seed);
  total = total * 31 + heavy(mixed);
}

static void relay(unsigned value) {
  emit(heavy(value));
  total ^= heavy(value + 1);
}

static void callee_in_callee(int n) {
  unsigned seed = 9;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    seed = seed * 3 + 1;
    relay(seed);
  }
  printf("nested %u %u\n", seed, total);
}

static unsigned* produce(unsigned* to, unsigned value) {
  spread(to, 8, heavy(value));
  total = total * 31 + digest(to, 8);
  return to + 2;
}

static void callee_returns_pointer(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned block[8];
    unsigned* rest = produce(block, i);
    hash = hash * 31 + heavy(rest[1]);
  }
  printf("pointer %u %u\n", hash, total);
}

static unsigned accumulate(unsigned value) {
  unsigned mixed = heavy(value);
  total = total * 31 + heavy(mixed);
  if (mixed & 1) return 0;
  return total;
}

static void callee_returns_early(int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) accumulate(i);
  printf("early %u\n", total);
}

static unsigned through(const unsigned* from) { return heavy(*from); }

static void hoisted(int n) {
  unsigned hash = 0, one = 1;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    const unsigned* maybe = i % 3 ? &one : NULL;
    hash = hash * 31 + heavy(i) + (maybe ? through(maybe) : 0) + (maybe && through(maybe));
  }
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) hash = hash * 31 + LARGER(heavy(i), 1u << 31);
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) hash = hash * 31 + SHOWN(heavy(i));
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) hash = hash * 31 + heavy(heavy(i)) + (one++, heavy(one));
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    const unsigned* maybe = i % 3 ? &one : NULL;
    hash = hash * 31 + heavy(i) + (!maybe ?: through(maybe)) + __builtin_constant_p(through(maybe));
  }
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned own = hash + heavy(i + sizeof own);
    hash = own * 31;
  }
  printf("hoisted %u\n", hash);
}

int main(void) {
  callee_with_result(hidden(N));
  callee_with_result(hidden(1));
  callee_in_callee(hidden(N));
  callee_returns_pointer(hidden(N));
  callee_returns_early(hidden(N));
  hoisted(hidden(N));
}

// Globals, static locals and heap blocks that callees use as scratch, in this file and in another.
// RUN: %same %s %S/Inputs/codec.c -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s %S/Inputs/codec.c | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

int encode(int sample);
int encode_delta(int sample);
int last_block(void);

struct context {
  int* scratch;
  int size;
};

static int in[N], out[N], current;

static int twice_current(void) { return 2 * current; }

static int with_static(int x) {
  static int powers[4];
  for (int k = 0; k < 4; k++) powers[k] = x << k;
  return powers[x & 3];
}

static int with_count(int x) {
  static int calls;
  return x + calls++;
}

static int with_heap(const struct context* context, int x) {
  int hash = 0;
  for (int k = 0; k < context->size; k++) context->scratch[k] = x + k;
  for (int k = context->size - 1; k >= 0; k--) hash = (hash * 3 + context->scratch[k]) % 1009;
  return hash;
}

int main(void) {
  const struct context context = {calloc(8, sizeof(int)), hidden(8)};
  if (!context.scratch) return 1;
  scramble(in, N, 100);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    current = in[i];
    out[i] = twice_current();
  }
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) out[i] += with_static(in[i]);
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'calls'{{.*}} [dependence]
  for (int i = 0; i < N; i++) out[i] += with_count(in[i]);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) out[i] += with_heap(&context, in[i]);
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) out[i] += encode(in[i]);
  printf("%d %d %d\n", current, context.scratch[7], last_block());
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'history'{{.*}} [dependence]
  for (int i = 0; i < N; i++) out[i] += encode_delta(in[i]);
  show(out, sizeof out);
}

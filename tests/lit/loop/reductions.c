// Integer and bitwise reductions, and selections that keep the source's rule for ties.
// RUN: %same %s -- --heddle-force=loop | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static int v[N], out[N];

static int larger(int a, int b) { return a > b ? a : b; }

static void accumulations(void) {
  long sum = 7;
  int count = 0, mixed = 0, running = 0;
  unsigned product = 3, all = ~0u, any = 0, parity = 1, hash = 0;
  unsigned char checksum = 0;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    sum = sum + v[i] - i;
    if (v[i] > 20) count++;
    product *= 2u * v[i] + 1;
    all &= v[i] | 0x50;
    any |= 1u << v[i] % 29;
    parity ^= v[i] * i;
    checksum += v[i];
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'hash'{{.*}} [dependence]
  for (int i = 0; i < N; i++) hash = hash * 31 + v[i];
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'running'{{.*}} [dependence]
  for (int i = 0; i < N; i++) out[i] = running += v[i];
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'mixed'{{.*}} [dependence]
  for (int i = 0; i < N; i++) mixed += v[i] * -0.3 + 7;
  printf("%ld %d %u %u %u %u %d %u %d\n", sum, count, product, all, any, parity, checksum, hash, mixed);
}

static void selections(void) {
  int least = 99, most = -1, low = 99, high = -1, first = -1, last = -1, record = -1, records = 0;
  double peak = 0;
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    least = v[i] < least ? v[i] : least;
    most = larger(most, v[i]);
    if (v[i] / 3.0 > peak) peak = v[i] / 3.0;
  }
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    if (v[i] < low) {
      low = v[i];
      first = i;
    }
    if (v[i] >= high) {
      high = v[i];
      last = i;
    }
  }
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'record'{{.*}} [dependence]
  for (int i = 0; i < N; i++) {
    if (v[i] > record) {
      record = v[i];
      records++;
    }
  }
  printf("%d %d %a %d %d %d %d %d\n", least, most, peak, low, first, high, last, records);
}

int main(void) {
  scramble(v, N, 50);
  accumulations();
  selections();
  show(out, sizeof out);
}

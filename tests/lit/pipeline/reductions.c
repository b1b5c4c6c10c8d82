// Integer reductions do not put a stage in order. Each has a near miss that does.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged -fsanitize=undefined \
// RUN:   -fno-sanitize-recover=all | FileCheck %s --check-prefix=RAN
// RUN: %heddle verify %s --force=pipeline --mapping=staged --races --run '{}; true' | grep 'found no race'
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"
#include <limits.h>

// WHY-LABEL: pipeline in 'kinds'
// WHY-NOT: in order for {{.*}}{{sum|product|any|all|parity|least|most}}
// WHY: reduction: sum (sum)
// WHY-NEXT: reduction: product (product)
// WHY-NEXT: reduction: any (or)
// WHY-NEXT: reduction: all (and)
// WHY-NEXT: reduction: parity (xor)
// WHY-NEXT: reduction: least (min)
// WHY-NEXT: reduction: most (max)
static void kinds(int n) {
  long sum = -5;
  unsigned product = 3, any = 1u << 31, all = ~2u, parity = 9;
  int least = 40, most = -2000;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned v = heavy(i);
    int centred = (int)(v % 1999) - 1500;
    sum = sum + centred - 1;
    product *= v | 1;
    any |= v & 0xf0f0;
    all &= v | 0xffff00ff;
    parity ^= v;
    if (centred < least) least = centred;
    most = centred > most ? centred : most;
  }
  printf("%ld %u %u %u %u %d %d\n", sum, product, any, all, parity, least, most);
}

// WHY-LABEL: pipeline in 'widths'
// WHY-COUNT-9: reduction:
static void widths(int n) {
  signed char low = 5, high = -128;
  unsigned char count = 250;
  short product = -3;
  unsigned long long least = -1, most = 0;
  _Bool seen = 0, always = 1, odd = 1;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned v = heavy(i);
    signed char byte = v % 200 - 120;
    unsigned long long wide = v * 0x100000001ull;
    if (byte <= low) low = byte;
    if (high < byte) high = byte;
    count++;
    product *= byte | 1;
    if (wide < least) least = wide;
    if (wide > most) most = wide;
    seen |= i == 777 ? 256 : 0;
    always = always && v != 0;
    odd &= i == 5 ? 2 : 1;
  }
  printf("%d %d %d %d %llu %llu %d %d %d\n", low, high, count, product, least, most, seen, always, odd);
}

// The whole never overflows, but the part of each stage does.
// WHY-LABEL: pipeline in 'across_stages'
// WHY: reduction: total (sum)
static void across_stages(int n) {
  unsigned hash = 0;
  int total = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned v = heavy(i);
    total += INT_MAX / 2 + (int)(v % 8);
    hash = heavy(hash + v);
    total -= INT_MAX / 2;
  }
  printf("%u %d\n", hash, total);
}

// WHY-LABEL: pipeline in 'leaves'
// WHY: reduction: total (sum)
static int leaves(int n, int stop, int quit) {
  int total = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=3 sequential=0
  for (int i = 0; i < n; i++) {
    total += 1000;
    if (i == stop) break;
    if (i == quit) {
      total += 7;
      goto out;
    }
    if (i % 3 == 0) continue;
    unsigned v = heavy(i);
    total += v % 10;
    if (v & 1) continue;
    total++;
  }
  total = -total;
out:
  return total;
}

static unsigned calls, bins[16], seen_bins[16];
static unsigned counted(unsigned x) {
  calls++;
  return heavy(x);
}

// WHY-LABEL: pipeline in 'in_memory'
// WHY-DAG: reduction: calls (sum in memory)
// WHY-DAG: reduction: bins (sum in memory)
static void in_memory(int n) {
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned v = counted(i);
    bins[v % 16] += 2;
    printf("%u\n", v);
  }
  printf("%u %u\n", calls, digest(bins, 16));
}

// WHY-LABEL: pipeline in 'near_misses'
// WHY: in order for clipped, flag, flip, least, mixed, read, rounded, seen_bins, where
// WHY-NOT: reduction:
static void near_misses(int n) {
  unsigned read = 0, mixed = 1, least = -1;
  int rounded = 0, where = 0, flag = 7;
  unsigned char clipped = 0;
  _Bool flip = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned v = heavy(i);
    mixed += read += v;
    mixed ^= v;
    rounded += v % 7 * 0.5 - 1.25;
    if (v < least) {
      least = v;
      where = i;
    }
    if (v > clipped) clipped = v;
    flag = flag && v;
    flip ^= v & 3;
    seen_bins[v % 16] += seen_bins[0] + 1;
  }
  printf("%u %u %d %u %d %d %d %d %u\n", read, mixed, rounded, least, where, clipped, flag, flip,
         digest(seen_bins, 16));
}

// WHY-LABEL: pipeline in 'dies'
// WHY: in order for {{.*}}total
// WHY-NOT: reduction:
static void dies(int n) {
  unsigned total = 0;
  for (int i = 0; i < n; i++) {
    unsigned v = heavy(i);
    total += v;
    if (i == 600) {
      printf("%u\n", total);
      exit(3);
    }
  }
}

int main(void) {
  int n = hidden(N);
  kinds(n);
  widths(n);
  across_stages(n);
  printf("%d\n", leaves(n, 500, -1));
  printf("%d\n", leaves(n, -1, 400));
  printf("%d\n", leaves(n, -1, -1));
  in_memory(n);
  near_misses(n);
  dies(n);
}

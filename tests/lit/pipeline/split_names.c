// A plan can name each statement of a split loop, also by its call, but cannot part those that share scratch.
// RUN: echo 'parsection:|parsecblock loop main::1|thread:|include statement main::6|include call main::1|thread:|include call main::2' | tr '|' '\n' > %t.some
// RUN: (cat %t.some; echo 'include call main::3') > %t.all
// RUN: (cat %t.some; echo 'thread:'; echo 'include call main::3') > %t.parted
// RUN: %heddle explain --plan %t.some %s | FileCheck %s --check-prefix=WHY
// RUN: %same %s -- --heddle-plan=%t.all | FileCheck %s --check-prefix=RAN
// RUN: %exits 1 %heddle explain --plan %t.parted %s 2>&1 | FileCheck %s --check-prefix=PARTED
#include "Inputs/common.h"

static void halve(unsigned value, unsigned* halves) { halves[0] = value >> 16, halves[1] = value & 0xffff; }
static unsigned mix(unsigned hash, const unsigned* halves) { return (hash * 31 + halves[0]) * 31 + halves[1]; }
static void fill(unsigned* part, unsigned seed) { *part = heavy(seed); }

int main(void) {
  unsigned hash = 0, base, parts[4], halves[2];
  // RAN: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < N; i++) {
    base = i * 4;
    for (int c = 0; c < 4; c++) {
      fill(&parts[c], base + c);
      // WHY: stage: lines [[@LINE+2]], [[@LINE+3]], in order
      // PARTED: error: {{.*}}:[[@LINE+1]] and line [[@LINE+2]] must be in one thread
      halve(parts[c], halves);
      hash = mix(hash, halves);
    }
  }
  printf("%u\n", hash);
}

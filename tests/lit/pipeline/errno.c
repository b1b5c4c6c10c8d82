// Each thread has its own errno, so the code around a pipeline must still see the sequential program's.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"
#include <errno.h>
#include <math.h>

static const char* text(int i) { return i == 700 ? "99999999999999999999999" : "12"; }

static void inside(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: it uses errno, which each thread has its own of [ordered-effect]
  for (int i = 0; i < n; i++) {
    errno = 0;
    unsigned value = heavy(strtol(text(i), NULL, 10));
    hash = hash * 31 + value + errno;
  }
  printf("inside %u\n", hash);
}

static void afterwards(int n) {
  unsigned hash = 0;
  errno = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned value = heavy(strtol(text(i), NULL, 10));
    hash = hash * 31 + value;
  }
  printf("afterwards %u %d\n", hash, errno);
}

static void two_errors(int n) {
  unsigned hash = 0;
  errno = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned value = heavy(strtol(text(i), NULL, 10));
    hash = hash * 31 + value + (sqrt(i == 699 ? -1.0 : i) > 3);
  }
  printf("two %u %d\n", hash, errno);
}

static int on_the_way_out(int n) {
  unsigned hash = 0;
  errno = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    long number = strtol(text(i), NULL, 10);
    if (number > 12) return errno + hash;
    hash = hash * 31 + heavy(number);
  }
  return 0;
}

static void untouched(int n) {
  unsigned hash = 0;
  errno = EDOM;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) hash = hash * 31 + heavy(i);
  printf("untouched %u %d\n", hash, errno);
}

int main(void) {
  inside(hidden(N));
  afterwards(hidden(N));
  two_errors(hidden(N));
  printf("way out %d\n", on_the_way_out(hidden(N)));
  untouched(hidden(N));
}

// A stage's variables keep their meanings when several have one name.
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=dealt | FileCheck %s --check-prefix=RAN
// RUN: %same %s -- --heddle-force=pipeline --heddle-mapping=staged | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=pipeline %s | FileCheck %s --check-prefix=WHY
#include "Inputs/common.h"

static unsigned level = 5;

static void hides_input(int n, unsigned x) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: 'x' names two things in one stage [cannot-move]
  for (int i = 0; i < n; i++) {
    unsigned first = heavy(x + i);
    unsigned x;
    x = heavy(first);
    hash = hash * 31 + x;
  }
  printf("input %u\n", hash);
}

static void hides_state(int n) {
  unsigned hash = 0, x = 1;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    x = x * 5 + 1;
    unsigned first = heavy(x);
    unsigned x = heavy(first);
    hash = hash * 31 + x;
  }
  printf("state %u %u\n", hash, x);
}

static void hides_global(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: 'level' names two things in one stage [cannot-move]
  for (int i = 0; i < n; i++) {
    unsigned first = heavy(level + i);
    unsigned level[4];
    spread(level, 4, first);
    hash = hash * 31 + level[2];
  }
  printf("global %u\n", hash);
}

static void hides_function(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: 'heavy' names two things in one stage [cannot-move]
  for (int i = 0; i < n; i++) {
    unsigned first = heavy(i);
    unsigned heavy;
    heavy = first * 3;
    hash = hash * 31 + heavy;
  }
  printf("function %u\n", hash);
}

static void hides_counter(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    unsigned i = n / 3;
    hash = hash * 31 + heavy(i);
  }
  printf("counter %u\n", hash);
}

static void own_types(int n) {
  unsigned hash = 0;
  // RAN-DAG: :[[@LINE+1]] pipeline parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    typedef unsigned short half;
    enum { WIDTH = 4 };
    struct pair {
      half low, high;
    };
    unsigned value = heavy(i);
    struct pair pair = {value, value >> WIDTH};
    half sum = pair.low + WIDTH;
    hash = hash * 31 + pair.high + sum;
  }
  printf("types %u\n", hash);
}

static void own_static(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [dependence]
  for (int i = 0; i < n; i++) {
    static unsigned calls;
    calls++;
    hash = hash * 31 + heavy(calls);
  }
  printf("static %u\n", hash);
}

typedef unsigned word;

static void hides_type(int n) {
  unsigned hash = 0;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: 'word' names two things in one stage [cannot-move]
  for (int i = 0; i < n; i++) {
    word first = heavy(i);
    unsigned word;
    word = heavy(first);
    hash = hash * 31 + word;
  }
  printf("type %u\n", hash);
}

int main(void) {
  hides_type(hidden(N));
  hides_input(hidden(N), hidden(7));
  hides_state(hidden(N));
  hides_global(hidden(N));
  hides_function(hidden(N));
  hides_counter(hidden(N));
  own_types(hidden(N));
  own_static(hidden(N));
  own_static(hidden(N));
}

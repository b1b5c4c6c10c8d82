// With `-c` the callers are unknown, and a function in another object needs an effects file.
// RUN: cc -O1 -c %S/Inputs/caller.c -o %t.caller.o
// RUN: cc -O1 %s %t.caller.o -o %t.plain && %t.plain > %t.expected
// RUN: echo 'weight: pure' > %t.effects && echo 'tally: reads state; writes state' >> %t.effects
// RUN: %heddle cc --heddle-force=loop --heddle-effects=%t.effects -O1 -c %s -o %t.o
// RUN: %heddle cc %t.o %t.caller.o -o %t
// RUN: env HEDDLE_THREADS=2 HEDDLE_STATS=1 %t 2> %t.stats | diff %t.expected -
// RUN: env HEDDLE_THREADS=8 %t | diff %t.expected -
// RUN: FileCheck %s --check-prefix=RAN < %t.stats
// RUN: %heddle explain --force=loop %s | FileCheck %s --check-prefix=WHY
// RUN: %heddle explain --force=loop --effects=%t.effects %s | FileCheck %s --check-prefix=DECLARED
int weight(int x);
int tally(int x);

// The caller changes this, so its initializer says nothing.
int length = 10;
int scratch[2];

void add_one(int* to, const int* from) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=1
  for (int i = 0; i < length; i++) to[i] = from[i] + 1;
}

// The caller reads `scratch` afterwards.
void fold(int* v, int n) {
  // RAN-DAG: :[[@LINE+1]] loop parallel=1 sequential=0
  for (int i = 0; i < n; i++) {
    scratch[0] = v[i];
    scratch[1] = i;
    v[i] = scratch[v[i] & 1];
  }
}

void weigh(int* v, int n) {
  // RAN-DAG: :[[@LINE+2]] loop parallel=1 sequential=0
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}}'weight'{{.*}} [unknown-call]
  for (int i = 0; i < n; i++) v[i] = weight(v[i]);
  // DECLARED: :[[@LINE+1]]:3: sequential: {{.*}} [ordered-effect]
  for (int i = 0; i < n; i++) v[i] = tally(v[i]);
}

// Without `force`, estimates choose the level of a nest and leave small loops alone.
// RUN: %heddle explain %s | FileCheck %s --check-prefix=WHY
// RUN: %heddle explain %s --skip %s:%(line+9) | FileCheck %s --check-prefix=SKIP
#include <math.h>

enum { LARGE = 1000000 };
static double a[3][LARGE], b[LARGE];

static void fill(void) {
  // SKIP: :[[@LINE+2]]:3: sequential: {{.*}} [excluded]
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < LARGE; i++) b[i] = sin(i);
}

static void scale(double* row) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [inside-parallel]
  for (int k = 0; k < 1000; k++) row[k] *= 2;
}

void never_called(void) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [unreachable]
  for (int i = 0; i < LARGE; i++) b[i] = cos(i);
}

static struct tables {
  int lengths[258];
  int wide[LARGE];
  unsigned char in[LARGE], out[LARGE], gamma[256];
  const void* owners[LARGE];
} tables;

static void keep_books(struct tables* t, int n) {
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} operations at most{{.*}} [too-small]
  for (int i = 0; i < n; i++) t->lengths[i] += i;
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < n; i++) t->wide[i] += i;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} only copies or clears {{.*}} [too-small]
  for (int i = 0; i < n; i++) t->out[i] = t->in[i], t->owners[i] = 0;
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < n; i++) t->out[i] = t->gamma[t->in[i]];
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < n; i++) t->out[i] = t->in[i] * 3 / 4;
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int i = 0; i < n; i++) a[0][i] = b[i];
}

int main(int argc, char** argv) {
  keep_books(&tables, argc * argv[0][0]);
  fill();
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [too-small]
  for (int i = 0; i < 16; i++) b[i] = i;
  // WHY-DAG: :[[@LINE+1]]:3: sequential: {{.*}} [inner-is-better]
  for (int c = 0; c < 3; c++)
    // WHY-DAG: :[[@LINE+1]]:5: parallel: {{.*}}
    for (int i = 0; i < LARGE; i++) a[c][i] = sin(b[i] + c);
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int y = 0; y < 1000; y++)
    // WHY-DAG: :[[@LINE+1]]:5: sequential: {{.*}} [inside-parallel]
    for (int x = 0; x < 1000; x++) b[y * 1000 + x] += a[1][x];
  // WHY-DAG: :[[@LINE+1]]:3: parallel: {{.*}}
  for (int y = 0; y < 1000; y++) scale(&b[y * 1000]);
  return b[7] > 0;
}

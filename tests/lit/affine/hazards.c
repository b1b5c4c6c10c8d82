// Code that tempts the model or the lowering into a wrong assumption. Each case is followed by its near miss.
// RUN: %same %s -- --heddle-force=affine -O3 | FileCheck %s
// RUN: %heddle explain --force=affine %s | FileCheck %s --check-prefix=ROOM
#include <stdio.h>

enum { N = 40 };
static double in[N][N], out[N][N], other[N] = {1, 2, 3};

// With m = 0 it runs as written, and reads what an earlier call left.
static void left_over(int n, int m) {
  static double row[N];
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) row[j] = in[i][j] + 1;
    for (int j = 0; j < N; j++) out[i][j] += row[0] * in[i][j];
  }
}

static void never_left_over(int n, int m) {
  static double dead[N];
  // CHECK-DAG: :[[@LINE+2]] affine parallel={{[1-9]}}
  // ROOM-DAG: private: dead (40 values)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) dead[j] = in[i][j] + 1;
    for (int j = 0; j < m; j++) out[i][j] += dead[0] * in[i][j];
  }
}

// Only a subscript that leaves its row could read an old value.
static void within_rows(int n, int m, int used, double wide[n][m]) {
  // ROOM-DAG: private: wide (a row for each thread)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) wide[i][j] = in[i][j] + 1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < used; j++) out[i][j] += wide[i][j] * wide[i][0];
}

// `p[j]` is an element of the scratch array in only one of its two trips.
#define SWAPPING(name, second)                                                                               \
  static double name[N + 1];                                                                                 \
  for (int i = 0; i < n; i++) {                                                                              \
    for (int j = 0; j <= N; j++) name[j] = in[i][j / 2] + j;                                                 \
    for (int j = 0; j < m; j++) {                                                                            \
      double *p = name, *q = second, sum = 0;                                                                \
      for (int k = 0; k < 2; k++) {                                                                          \
        double* spare = p;                                                                                   \
        sum = 3 * sum + p[j];                                                                                \
        p = q;                                                                                               \
        q = spare;                                                                                           \
      }                                                                                                      \
      out[i][j] += sum;                                                                                      \
    }                                                                                                        \
  }

static void two_arrays(int n, int m) { SWAPPING(row, other) }
static void two_offsets(int n, int m) { SWAPPING(row, row + 1) }

static void one_array(int n, int m) {
  static double steady[N];
  // ROOM-DAG: private: steady (
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < N; j++) steady[j] = in[i][j] + j;
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < 2; k++) sum = 3 * sum + steady[j / 2 + k];
      out[i][j] += sum;
    }
  }
}

static double twice(double x) { return 2 * x; }

// Until they are declared, these names are an enumerator and a function.
static void hidden_later(int n, int m) {
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double x = twice(in[i][j]) + N;
      int N = i + 1, twice = j + 2;
      out[i][j] += x + N * twice;
    }
}

static void hidden_at_once(int n, int m) {
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      int N = i + 1;
      double x = in[i][j] + N;
      out[i][j] += x + N;
    }
}

// The code that finds `last` needs only some of what is declared.
static int partly_needed(int n, int m) {
  int last = -1;
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0, width = m; i < n; i++) {
    int at = i, weight = 2 * i;
    last = at;
    for (int j = 0; j < width; j++) out[i][j] += weight;
  }
  return last;
}

static double unset_on_entry(int n, int m) {
  double x;
  if (n < 1 || m < 1) return 0;
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i][j] += x = in[i][j] * 2;
  return x;
}

static double set_on_entry(int n, int m) {
  double x = 0.5;
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i][j] += x = in[i][j] * 2;
  return x;
}

// The length of a row may wrap, for all that its type says.
static void unsigned_rows(unsigned n, unsigned m, double a[n + 1][m + 1]) {
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (unsigned i = 0; i < n; i++)
    for (unsigned j = 0; j < m; j++) a[i][j] += a[i][j + 1] / 2;
}

// If the subscript wraps it runs as written, and reads what an earlier call left.
static void wrapped(int n, int m, unsigned char shift) {
  static double ring[256 + N];
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) ring[j + shift] = in[i][j];
    for (int j = 0; j < m; j++) out[i][j] += ring[(unsigned char)(m - 1 - j + shift)];
  }
}

// `p` has one value for each row, but rows that would share a packed copy differ in it.
static void banded(int n, int m, double layers[][N][N]) {
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int p = i / 12; p <= i / 12; p++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < m; k++) out[i][j] += in[i][k] * layers[p][k][j];
}

static void one_band(int n, int m, double layers[][N][N]) {
  // ROOM-DAG: line [[@LINE+4]] keeps {{.*}} with a packed copy of 'layers'
  for (int i = 0; i < n; i++)
    for (int p = m / 12; p <= m / 12; p++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < m; k++) out[i][j] += in[i][k] * layers[p][k][j];
}

// No iteration of j depends on another, but where k is i, each reads back what it has just written.
static void reads_back(int n, int m) {
  // CHECK-DAG: :[[@LINE+1]] affine parallel={{[1-9]}}
  for (int i = 0; i < n; i++)
    for (int k = 0; k <= i; k++)
      for (int j = 0; j < m / 2; j++) {
        double x = out[k][2 * j];
        out[i][2 * j + 1] = x + 1;
        x += out[k][2 * j + 1];
        out[i][2 * j] = x / 2;
      }
}

int main(void) {
  static double room[N][N], layers[4][N][N];
  static volatile int sizes[][2] = {{39, 33}, {20, 0}, {0, 9}, {1, 1}, {17, 39}};
  for (volatile int at = 0; at < N * N; at++) in[at / N][at % N] = at * 37 % 101 / 8.0;
  for (volatile int at = 0; at < 4 * N * N; at++) layers[at / N / N][at / N % N][at % N] = at % 23;
  for (volatile int size = 0; size < 5; size++) {
    const int n = sizes[size][0], m = sizes[size][1];
    left_over(n, m);
    never_left_over(n, m);
    if (n > 0 && m > 0) within_rows(n, m, m / 2, room);
    two_arrays(n, m);
    two_offsets(n, m);
    one_array(n, m);
    hidden_later(n, m);
    hidden_at_once(n, m);
    unsigned_rows(n, m, (void*)out);
    wrapped(n, m, size == 4 ? 250 : 0);
    reads_back(n, m);
    banded(n, m, layers);
    one_band(n, m, layers);
    printf("%d\n", partly_needed(n, m));
    printf("%a\n", unset_on_entry(n, m));
    printf("%a\n", set_on_entry(n, m));
    for (volatile int at = 0; at < N * N; at++) printf("%a\n", out[at / N][at % N]);
  }
}

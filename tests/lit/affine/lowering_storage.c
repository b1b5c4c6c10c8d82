// Scalars and scratch arrays get as little room as the schedule allows.
// RUN: %same %s -- --heddle-force=affine | FileCheck %s --check-prefix=RAN
// RUN: %heddle explain --force=affine %s | FileCheck %s --check-prefix=WHY
#include <stdio.h>

enum { N = 43, PLANES = 9 };
static float in[N][N], out[N][N], planes[PLANES][N][N];

static void scratchRow(int n) {
  float row[N];
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      row[j] = 0;
      for (int k = 0; k < n; k++) row[j] += out[i][k] * in[k][j];
    }
    for (int j = 0; j < n; j++) out[i][j] = row[j] / 4096;
  }
}

static float carried(int n, float last) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int j = 0; j < n; j++) {
    last = 1;
    for (int i = 0; i < n; i++) {
      last = last / 2 + in[i][j];
      out[i][j] += last;
    }
  }
  return last;
}

static float total(int n, float sum) {
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      out[i][j] += in[j][i];
      sum += out[i][j];
    }
  return sum;
}

// WHY: middle (a window of 4 rows for each thread)
static void window(int n) {
  float middle[PLANES][N][N];
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (int c = 0; c < PLANES; c++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) middle[c][i][j] = in[i][j] * (in[i][j] + (float)c);
  for (int c = 0; c < PLANES; c++)
    for (int i = 0; i < n - 2; i++)
      for (int j = 0; j < n - 2; j++) {
        float sum = 0;
        for (int y = 0; y < 3; y++)
          for (int x = 0; x < 3; x++) sum += middle[c][i + y][j + x];
        planes[c][i][j] += sum;
      }
}

// The statements move, but the types and constants that they use must come along.
static void locals(long n) {
  typedef float real;
  // RAN-DAG: :[[@LINE+1]] affine parallel=
  for (long i = 0; i < n; i++) {
    static const int weights[2] = {1, 2};
    real sum = 0;
    for (long j = 0; j < n; j++) sum += in[j][i] * (real)weights[j & 1];
    for (long j = 0; j < n; j++) out[j][i] += sum;
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++) in[i / N][i % N] = (float)(i * 7 % 23) / 3;
  for (int n = -1; n <= N; n += 11) {
    printf("%a\n", carried(n, 7));
    printf("%a\n", total(n, 3));
    window(n);
    locals(n);
    scratchRow(n);
    for (int i = 0; i < N * N; i++) printf("%a %a\n", out[i / N][i % N], planes[i % PLANES][i / N][i % N]);
  }
}

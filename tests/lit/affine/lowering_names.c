/* The user's names keep their meanings and their types, and C89 stays C89.
RUN: %same %s -- --heddle-force=affine -std=c89 -pedantic-errors | FileCheck %s --check-prefix=RAN
RUN: rm -rf %t && %heddle parallelize --force=affine %s -o %t -- -std=c89
RUN: FileCheck %s --check-prefix=CODE < %t/lowering_names.c
*/
#include <stdio.h>

#define AT(m, y, x) m[(y) * width + (x)]
#define N 37

static double from[N * N], to[N * N];
static unsigned long bits[N][N];
static int gi, gj;

/* CODE: {{^ *}}const heddle_int y =
   CODE: {{^ *}}AT(out, y, x) = AT(in, y - 1, x) + AT(in, y, x + 1);
 */
static int macros(double* out, const double* in, int width, int height) {
  int x = -5, y;
  /* RAN-DAG: :[[@LINE+2]] affine parallel=
   */
  for (y = 1; y < height; y++)
    for (x = 0; x < width - 1; x++) AT(out, y, x) = AT(in, y - 1, x) + AT(in, y, x + 1);
  return x * 100 + y;
}

/* A wider counter would change each of these values. */
static void widths(int n) {
  int i, j;
  /* RAN-DAG: :[[@LINE+2]] affine parallel=
   */
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) bits[i][j] += (i - 9) * 4000000000U + (j - 20) / 3U + sizeof(i + 1) + sizeof j;
}

/* These are also the ends of names that the generated code uses. */
static void clashes(int max, int rows, int first) {
  int min, shared;
  /* RAN-DAG: :[[@LINE+2]] affine parallel=
   */
  for (min = first; min < max; min++)
    for (shared = rows - 1; shared >= min; shared -= 2) bits[min][shared] += (unsigned long)min;
}

static void globals(int n) {
  /* RAN-DAG: :[[@LINE+2]] affine parallel=
   */
  for (gi = 0; gi < n; gi++)
    for (gj = 0; gj < n; gj++) bits[gj][gi] ^= (unsigned long)gi;
}

static void pointers(double* out, const double* in, int n) {
  int i, j;
  /* RAN-DAG: :[[@LINE+2]] affine parallel=
   */
  for (i = 0; i < n; i++) {
    const double* row = in + i * N;
    for (j = 0; j < N; j++) *out++ += row[j] * in[j];
  }
}

int main(void) {
  int i, n;
  for (i = 0; i < N * N; i++) from[i] = i % 17 / 3.0;
  for (n = 0; n <= N; n += 9) {
    printf("%d\n", macros(to, from, n, n + 1));
    widths(n);
    clashes(n, N, n / 4);
    globals(n);
    pointers(to, from, n);
    for (i = 0; i < N * N; i++) printf("%.17g %lu %d %d\n", to[i], bits[i / N][i % N], gi, gj);
  }
  return 0;
}

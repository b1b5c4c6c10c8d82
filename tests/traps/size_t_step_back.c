/* A huge size_t in a subscript is a step backwards, and so is a wider number that is cut down to one. */
#include <stdint.h>
#include <stdio.h>
#define N 6000
static unsigned a[2 * N], b[2 * N], c[2 * N], d[2 * N];
static unsigned mix(unsigned x) {
  for (int r = 0; r < 100; r++) x = (x ^ (x >> 15)) * 2654435761u + 1u;
  return x;
}
static void pull(unsigned *v, size_t n, size_t shift) {
  for (size_t i = 1; i < n; i++)
    v[i] = mix(v[i + shift]);
}
static void pull_beyond(unsigned *v, size_t n, size_t shift) {
  for (size_t i = 0; i < n; i++)
    v[i + 1] = mix(v[i + n + 1 + shift]);
}
static void pull_wide(unsigned *v, size_t n, long long shift) {
  for (size_t i = 1; i < n; i++)
    v[i] = mix(v[(uint32_t)(i + shift)]);
}
static void pull_rows(unsigned *v, size_t rows, size_t shift) {
  for (size_t i = 1; i < rows; i++)
    for (size_t j = 0; j < 50; j++)
      v[i * 50 + j] = v[(i + shift) * 50 + j] * 3u + (unsigned)j;
}
static unsigned digest(const unsigned *v) {
  unsigned h = 0;
  for (int k = 0; k < 2 * N; k++) h = h * 31u + v[k];
  return h;
}
int main(int argc, char **argv) {
  (void)argv;
  const size_t back = (size_t)-argc;
  pull(a, N, back);
  pull(a, N, N);
  pull_beyond(b, N - 1, 0);
  pull_beyond(b, N - 1, back - (N - 1));
  pull_wide(c, N, (uint32_t)back);
  pull_rows(d, N / 50, back);
  printf("%u %u %u %u\n", digest(a), digest(b), digest(c), digest(d));
  return 0;
}

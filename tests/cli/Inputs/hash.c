#include <stdio.h>
#define N 4000
static unsigned table[N];
static unsigned mix(unsigned x) {
  for (int round = 0; round < 2000; round++) x = (x ^ x >> 7) * 2654435761u + 1;
  return x;
}
int main(void) {
  unsigned hash = 0;
  for (int i = 0; i < N; i++) table[i] = mix(i);
  for (int i = 1; i < N; i++) table[i] += mix(table[i - 1]);
  for (int i = 0; i < 3; i++) hash ^= table[N - 1 - i];
  printf("hash %u\n", hash);
  return 0;
}

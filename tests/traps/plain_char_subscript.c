/* Whether plain char is signed, and how wide long is, decide which elements a subscript reaches. */
#include <stdio.h>
static unsigned a[1024], b[1024], c[1024];
static unsigned mix(unsigned x) {
  for (int r = 0; r < 300; r++) x = (x ^ (x >> 15)) * 2654435761u + 1u;
  return x;
}
int main(void) {
  /* Each of the first two depends on earlier iterations under one kind of char. */
  for (int i = 0; i < 200; i++) a[i + 255] = mix(a[i + 255 + (char)255]);
  for (int i = 0; i < 200; i++) b[i + 256] = mix(b[i + (char)255]);
  for (int i = 0; i < 200; i++) c[i + 1] = mix(c[i + (-1UL > 0xffffffffUL ? 500 : 0)]);
  char least = 100;
  long hash = 0;
  for (int i = 0; i < 1024; i++) {
    const char low = (char)mix(a[i] + b[i]);
    if (low < least) least = low;
    hash ^= (long)mix(a[i] + 3 * b[i] + 5 * c[i]);
  }
  printf("%d %ld\n", least, hash);
  return 0;
}

#include <stdio.h>

unsigned stir(int i);

int main(void) {
  static unsigned values[1000];
  for (int i = 0; i < 1000; i++) values[i] = stir(i);
  printf("%u\n", values[999]);
  return 0;
}

#include <stdio.h>

void stir(unsigned *values, int count);

int main(void) {
  static unsigned values[1000];
  stir(values, 1000);
  printf("%u\n", values[999]);
  return 0;
}

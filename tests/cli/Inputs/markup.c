#include <stdio.h> /* caf@ <!-- <script> */

static unsigned churn(unsigned x, int rounds) {
  for (int round = 0; round < rounds; round++) x = (x ^ (x >> 13)) * 2654435761u + 1;
  return x;
}

int main(void) {
  unsigned state = 1;
  for (int i = 0; i < 2000000; i++) state = (state ^ (state >> 7)) * 69069 + 1;
  for (int i = 0; i < 200; i++) {
	state = churn(state, 2000);
	unsigned value = churn(state + i, 12000);
	printf("</script><h1 id='escaped'>%u&amp;\n", value);
  }
  return 0;
}

#include <math.h>
#include <stdio.h>
#define N 400000
static double wave[N];
int main(void) {
  double sum = 0;
  for (int i = 0; i < N; i++) wave[i] = sin(i * 0.001) * 3 + cos(i);
  for (int i = 0; i < N; i++) sum += sin(wave[i]) / (1 + i);
  printf("sum %.17g\n", sum);
  return 0;
}

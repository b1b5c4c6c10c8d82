/* A C library may keep the working memory and the errno of its conversions in one place for all threads. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#define N 600
static double back[N];
int main(void) {
  for (int i = 0; i < N; i++) {
    char text[64];
    snprintf(text, sizeof text, "%.25e", (i + 1) * 1.2345678912345e100);
    back[i] = strtod(text, NULL) + strtof("1.23456789012345678901e-30", NULL);
  }
  int wrong = 0;
  for (int i = 0; i < N; i++) wrong += back[i] != (i + 1) * 1.2345678912345e100;
  static long numbers[N];
  errno = 0;
  for (int i = 0; i < N; i++) numbers[i] = strtol(i == N - 1 ? "99999999999999999999" : "7", NULL, 10);
  printf("%d %d %ld\n", wrong, errno == ERANGE, numbers[0]);
  return 0;
}

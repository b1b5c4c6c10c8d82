/* Strict C89 with old-style definitions goes in, and what comes out is still C89.
RUN: %same %s -- --heddle-force=loop -std=c89 -pedantic-errors | FileCheck %s --check-prefix=RAN
RUN: %heddle explain --force=loop %s -- -std=c89 | FileCheck %s --check-prefix=WHY
*/
#include <stdio.h>

#define SQUARE(x) ((x) * (x))

static long table[1000];

/* clang-format off */
static long fill(to, n, scale)
  register long* to;
  int n;
  float scale;
{
  register int i;
  long sum = 0;
  /* RAN: :[[@LINE+2]] loop parallel=1 sequential=0
   */
  for (i = 0; i < n; i++) {
    *to = (long)(SQUARE(i) * scale);
    sum += *to++;
  }
  return sum + i;
}
/* clang-format on */

int main(void) {
  int i;
  printf("%ld\n", fill(table, 1000, 0.75));
  /* WHY: :[[@LINE+2]]:3: sequential: {{.*}} [dependence]
   */
  for (i = 1; i < 1000; i++) table[i] ^= table[i - 1];
  printf("%ld\n", table[999]);
  return 0;
}

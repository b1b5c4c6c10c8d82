/* A stream whose middle stage takes most of the time, and then two pieces of work that do not depend on each other. */
#include <stdio.h>
#include <stdlib.h>

static unsigned churn(unsigned value, int rounds) {
  for (int i = 0; i < rounds; i++) value = (value ^ value >> 7) * 2654435761u + 1;
  return value;
}

static unsigned produce(unsigned *seed) { return *seed = churn(*seed, 1000); }
static unsigned transform(unsigned value) { return churn(value, 16000); }
static void consume(unsigned *digest, unsigned value) { *digest = churn(*digest ^ value, 1000); }

int main(int argc, char **argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 1000;
  unsigned seed = 1, digest = 0, left, right;
  for (int i = 0; i < count; i++) {
    unsigned value, result;
  source:
    value = produce(&seed);
  middle:
    result = transform(value);
  sink:
    consume(&digest, result);
  }
  printf("%u\n", digest);
  left = churn(digest, 4000 * count);
  right = churn(seed, 4000 * count);
  printf("%u %u\n", left, right);
  return 0;
}

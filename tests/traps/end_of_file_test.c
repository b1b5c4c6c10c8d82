/* feof says what the last read met, even where it is a macro that looks into the FILE. */
#include <stdio.h>
static unsigned mix(unsigned x) {
  for (int r = 0; r < 100; r++) x = (x ^ (x >> 15)) * 2654435761u + 1u;
  return x;
}
int main(void) {
  static unsigned ended[40];
  unsigned hash = 0;
  FILE *f = fopen("end_of_file_test.tmp", "w+");
  if (!f) return 1;
  fputs("twenty bytes of text", f);
  rewind(f);
  for (int i = 0; i < 40; i++) {
    const unsigned mixed = mix((unsigned)fgetc(f));
    ended[i] = mix(mixed + (unsigned)feof(f));
  }
  for (int i = 0; i < 40; i++) hash = hash * 31u + ended[i];
  fclose(f);
  remove("end_of_file_test.tmp");
  printf("%u\n", hash);
  return 0;
}

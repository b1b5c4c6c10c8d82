/* A port for the probes whose clock moves only when the program adds to `ticks`, and by 3 when it is read.
 * A tick is a second. The program adds to `lost_ticks` as well to say that it was off its processor. */
#include "heddle_profile_port.h"

#include <stdio.h>

#ifndef HEDDLE_PROFILE_DIRECTORY
#define HEDDLE_PROFILE_DIRECTORY "."
#endif

unsigned long long ticks, lost_ticks;

uint64_t heddle_profile_port_start(void) { return 1; }
uint64_t heddle_profile_port_ticks(void) { return ticks += 3; }

uint64_t heddle_profile_port_lost_ticks(void) {
  const uint64_t lost = lost_ticks;
  lost_ticks = 0;
  return lost;
}

void heddle_profile_port_write(const unsigned char* bytes, size_t count) {
  static FILE* file;
  if (!file) file = fopen(HEDDLE_PROFILE_DIRECTORY "/counted.raw", "wb");
  count > 0 ? fwrite(bytes, 1, count, file) : fclose(file);
}

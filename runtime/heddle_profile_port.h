/* All that the probes need from the system. `heddle profile --port FILE` replaces the POSIX version. */
#ifndef HEDDLE_PROFILE_PORT_H
#define HEDDLE_PROFILE_PORT_H

#include <stddef.h>
#include <stdint.h>

/* Is called once, before the others. Returns the clock's ticks in a second. */
uint64_t heddle_profile_port_start(void);

/* A clock that is cheap to read, and neither wraps nor goes back. */
uint64_t heddle_profile_port_ticks(void);

/* For how many ticks the calling thread has been off its processor since the last call; 0 will do. */
uint64_t heddle_profile_port_lost_ticks(void);

/* Takes the raw profile, piece by piece, when the program ends. The last call has no bytes. */
void heddle_profile_port_write(const unsigned char* bytes, size_t count);

#endif

/* A shared library for process.c to load and unload. */
#include "check.h"

bool use_workers(void) { return on_worker(NULL); }

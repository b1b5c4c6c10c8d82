/* The constants and macros of the port to POSIX. heddle_port.h describes them. */
#ifndef HEDDLE_PORT_TRAITS_H
#define HEDDLE_PORT_TRAITS_H

#include <errno.h>

enum { ON_BOARD = 0, MAX_THREADS = 256, MAX_RECORDS = 1 << 18, PAGE = 4096 };

/* Processors fetch cache lines in pairs. */
#define OWN_LINES __attribute__((aligned(2 * CACHE_LINE)))

#define SHARED_STATE
#define PER_THREAD(type, name) static _Thread_local type name
#define MINE(name) (name)

#define port_load __atomic_load_n
#define port_store __atomic_store_n
#define port_exchange __atomic_exchange_n
#define port_compare_exchange __atomic_compare_exchange_n
#define port_add_fetch __atomic_add_fetch
#define port_fetch_add __atomic_fetch_add
#define port_or_fetch __atomic_or_fetch

#endif

/* All that the runtime needs from the operating system and the processor. Any of it may change errno.
 * The files heddle_port_*.c implement it for POSIX, and those in board/ for cores without a system. */
#ifndef HEDDLE_PORT_H
#define HEDDLE_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Either header gives these, and errno:
 * - ON_BOARD: whether each thread is a core, and all memory is a small arena;
 * - MAX_THREADS, MAX_RECORDS of allocations, and PAGE, the unit of mapped memory;
 * - OWN_LINES, the alignment of what one thread writes and others read;
 * - SHARED_STATE, which goes on each static variable that several threads use;
 * - PER_THREAD(type, name), a static variable of which MINE(name) is this thread's copy;
 * - port_load, port_store and so on, which are like GCC's atomic built-ins. */
#ifdef HEDDLE_BOARD
#include "board/heddle_traits.h"
#else
#include "heddle_port_traits.h"
#endif

typedef int64_t nanoseconds;

/* ---- Threads ---- */

typedef struct port_thread port_thread;
/* The CPUs on which a thread may run. */
typedef struct port_affinity port_affinity;

/* How many CPUs the process may keep busy. */
static int port_cpus(void);
/* Starts a thread that takes no asynchronous signal and has as much stack as the main thread. Fails where
 * starting one could deadlock. */
static bool port_start(port_thread*, void* (*entry)(void*), void* argument);
/* Waits until the thread has ended. Does nothing if it is the calling thread, or of another process. */
static void port_join(port_thread*);
/* The CPU that the calling thread is on, or -1. */
static int port_cpu(void);
/* Those of the calling thread. */
static void port_own_affinity(port_affinity*);
/* Lets a live thread run on any of those CPUs, except on `cpu` (which may be -1). */
static void port_keep_off(port_thread*, const port_affinity* within, int cpu);
/* Has `handler` called in the child of every fork. */
static void port_on_fork(void (*handler)(void));

/* Keeps this thread on one of its CPUs. Returns false if it cannot, and there is then nothing to undo. */
static bool port_pin(int core, port_affinity* before);
static void port_unpin(const port_affinity* before);
/* On a board, the core for a thread of the pipeline at that place in the source. */
static inline int port_core_for(const char* where, int thread, int planned);

/* ---- Signals and streams ---- */

/* Which of the signals that a failed write raises are blocked in this thread, in the port's own encoding. */
static int port_write_signals(void);
static void port_adopt_write_signals(int blocked);
/* Has a thread that faults call `delay` before the process dies, unless the program handles that fault.
 * `delay` may fault in turn. Returns what to pass to port_release_faults. */
static int port_delay_faults(void (*delay)(void));
static void port_release_faults(int caught);
static bool port_input_is_file(void);
static bool port_output_is_terminal(void);
/* Stops the C library from locking those standard streams that only one thread at a time will touch. */
static void port_unlock_streams(void);

/* ---- Waiting ---- */

static nanoseconds port_now(void);
/* One turn of a spin loop. */
static void port_pause(void);
static void port_yield(void);
/* Sleeps while `*word` is `value`, for `limit` at most. May return early. A limit of over a millisecond may
 * be ignored, so whoever asks for one must be sure of a port_wake. */
static void port_sleep(uint32_t* word, uint32_t value, nanoseconds limit);
/* Wakes the threads that sleep on `word`. */
static void port_wake(uint32_t* word);
/* A number that changes whenever a thread of the process loses its CPU against its will. */
static long port_preemptions(void);

/* ---- Memory and messages, both usable in a signal handler ---- */

/* Zeroed pages, or null. */
static void* port_map(size_t);
static void port_unmap(void*, size_t);
/* Asks for fewer, larger pages in a part of a mapping. */
static void port_prefer_large_pages(void*, size_t);
/* How many bytes the machine has. */
static uint64_t port_memory(void);
/* Prints on the standard error, leaving the program's streams alone. */
static void port_print(const char* format, ...) __attribute__((format(printf, 1, 2)));

/* ---- The floating-point environment ---- */

/* Rounding, precision, flush-to-zero and traps. */
typedef struct port_fp_modes port_fp_modes;

static void port_fp_capture(port_fp_modes*);
/* Also clears this thread's exception flags. */
static void port_fp_adopt(const port_fp_modes*);
static uint32_t port_fp_flags(void);
/* Adds to this thread's exception flags. */
static void port_fp_raise(uint32_t flags);

#endif

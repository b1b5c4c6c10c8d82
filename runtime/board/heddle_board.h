/* What a board gives the runtime that is built with -DHEDDLE_BOARD, and what it may call there.
 * docs/porting.md describes both. */
#ifndef HEDDLE_BOARD_H
#define HEDDLE_BOARD_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Settings, which -D overrides ---- */

/* Core 0 runs the program, and each of the others calls heddle_serve. */
#ifndef HEDDLE_BOARD_CORES
#define HEDDLE_BOARD_CORES 2
#endif

/* All the working memory that regions and guards have. */
#ifndef HEDDLE_ARENA_BYTES
#define HEDDLE_ARENA_BYTES 65536
#endif

/* A second arena, for pipelines. With 0 they use the first. */
#ifndef HEDDLE_FIFO_BYTES
#define HEDDLE_FIFO_BYTES 0
#endif

/* The arenas' unit. Private copies keep their originals' alignment up to this. */
#ifndef HEDDLE_PAGE_BYTES
#define HEDDLE_PAGE_BYTES 256
#endif

/* How many of the program's allocations object guards can know at once. */
#ifndef HEDDLE_BOARD_RECORDS
#define HEDDLE_BOARD_RECORDS 63
#endif

/* With 1, regions count their executions for heddle_print_stats. */
#ifndef HEDDLE_BOARD_STATS
#define HEDDLE_BOARD_STATS 0
#endif

/* The state must be zeros before any core calls the runtime. The arenas may hold anything. */
#ifndef HEDDLE_STATE_SECTION
#define HEDDLE_STATE_SECTION ".bss.heddle_state"
#endif
#ifndef HEDDLE_ARENA_SECTION
#define HEDDLE_ARENA_SECTION ".bss.heddle_arena"
#endif
#ifndef HEDDLE_FIFO_SECTION
#define HEDDLE_FIFO_SECTION ".bss.heddle_fifos"
#endif

/* ---- The board defines these. Any core may call them, and they may not call the runtime. ---- */

/* The calling core's number, below HEDDLE_BOARD_CORES. */
int heddle_board_core(void);
/* The errno that the C library sets on this core. Each core has its own. */
int* heddle_board_errno(void);
/* Nanoseconds, from one clock for all cores that never goes back. */
int64_t heddle_board_now(void);

/* One lock for all cores, held for a few accesses and never twice. Both calls are memory barriers. */
void heddle_board_lock(void);
void heddle_board_unlock(void);

/* One turn of a spin loop. It does not sleep. */
void heddle_board_pause(void);
/* May sleep until a heddle_board_wake. If there was one since its last return, it does not sleep. */
void heddle_board_wait(void);
/* Ends the present or the next wait of every other core. */
void heddle_board_wake(void);

/* These two are memory barriers, before and after their work. A null address stands for all memory. */
/* Makes this core's earlier stores to those bytes reach the memory that the cores share. */
void heddle_board_clean(const void* address, size_t size);
/* Makes its later loads of those bytes come from there. None of its own stores may get lost. */
void heddle_board_invalidate(const void* address, size_t size);

/* The core for a thread of the plan's pipeline at `where` ("FILE:LINE"), the same each time it is asked.
 * `planned` is the thread's `core` in the plan, or else its own number. */
int heddle_board_place(const char* where, int thread, int planned);

/* Like vprintf. Only needed with HEDDLE_BOARD_STATS. */
void heddle_board_print(const char* format, va_list arguments);

/* ---- The runtime defines these ---- */

/* Gives the calling core, which is not core 0, to the runtime. */
void heddle_serve(void) __attribute__((__noreturn__));
/* How many cores have called that. */
int heddle_cores_serving(void);

/* A recursive lock that also hands memory over, such as the C library's heap. */
void heddle_lock(void);
void heddle_unlock(void);

/* For the handler of a fault. In a pipeline that may exit, it lets the earlier iterations end first. */
void heddle_before_fault(void);

/* With HEDDLE_BOARD_STATS, prints a line for each region and each arena. */
void heddle_print_stats(void);

#endif

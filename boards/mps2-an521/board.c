/* The two Cortex-M33 cores of Arm's MPS2 board with the AN521 image, which QEMU emulates, and newlib.
 * They have no data caches, and share an exclusive monitor. Link with `@wraps -T link.ld`. */
#include "heddle_board.h"
#include "two_core_newlib.h"

#include <stdio.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define REGISTER(address) (*(volatile uint32_t*)(address))
#define CPU_ID REGISTER(0x5001F000)
#define SECOND_VECTORS REGISTER(0x50021114)
#define CPU_WAIT REGISTER(0x50021118)
#define HUNDREDTHS REGISTER(0x50302014)
#define TICKS REGISTER(0x50302018)

enum { NANOSECONDS_PER_TICK = 50, TICKS_PER_HUNDREDTH = 200000 };

extern char second_stack_top[];

/* ---- The hooks ---- */

static void barrier(void) { __asm__ volatile("dmb" ::: "memory"); }

int heddle_board_core(void) { return (int)CPU_ID; }

int* heddle_board_errno(void) { return &own_reent()->_errno; }

/* The fast counter goes round every 215 s, so the slow one says how often it has. */
int64_t heddle_board_now(void) {
  const int64_t roughly = (int64_t)HUNDREDTHS * TICKS_PER_HUNDREDTH;
  return (roughly + (int32_t)(TICKS - (uint32_t)roughly)) * NANOSECONDS_PER_TICK;
}

static char locked;

void heddle_board_lock(void) {
  while (__atomic_test_and_set(&locked, __ATOMIC_SEQ_CST)) heddle_board_pause();
}

void heddle_board_unlock(void) { __atomic_clear(&locked, __ATOMIC_SEQ_CST); }

void heddle_board_pause(void) { __asm__ volatile("yield"); }
void heddle_board_wait(void) { __asm__ volatile("wfe" ::: "memory"); }
void heddle_board_wake(void) { __asm__ volatile("dsb; sev" ::: "memory"); }

void heddle_board_clean(const void* address, size_t size) {
  (void)address, (void)size;
  barrier();
}

void heddle_board_invalidate(const void* address, size_t size) {
  (void)address, (void)size;
  barrier();
}

int heddle_board_place(const char* where, int thread, int planned) {
  (void)where, (void)thread;
  return planned % HEDDLE_BOARD_CORES;
}

#if HEDDLE_BOARD_STATS
void heddle_board_print(const char* format, va_list arguments) { vfprintf(stderr, format, arguments); }
#endif

/* ---- Before main ---- */

__attribute__((constructor)) static void start_second_core(void) {
  static const struct {
    char* stack;
    void (*reset)(void);
  } vectors __attribute__((aligned(1024))) = {second_stack_top, heddle_serve};
  SECOND_VECTORS = (uintptr_t)&vectors;
  barrier();
  CPU_WAIT = 0;
  while (heddle_cores_serving() < 1) heddle_board_pause();
  if (HEDDLE_BOARD_STATS) atexit(heddle_print_stats);
}

/* The constants and macros of the port to a board. heddle_port.h describes them. */
#ifndef HEDDLE_TRAITS_H
#define HEDDLE_TRAITS_H

#include "heddle_board.h"

#include <stdbool.h>

_Static_assert(HEDDLE_BOARD_CORES >= 2 && HEDDLE_BOARD_CORES <= 256, "HEDDLE_BOARD_CORES is from 2 to 256");
_Static_assert(HEDDLE_PAGE_BYTES >= 64 && HEDDLE_PAGE_BYTES <= 4096 &&
                   (HEDDLE_PAGE_BYTES & (HEDDLE_PAGE_BYTES - 1)) == 0,
               "HEDDLE_PAGE_BYTES is a power of two from 64 to 4096");
_Static_assert(HEDDLE_ARENA_BYTES >= HEDDLE_PAGE_BYTES, "HEDDLE_ARENA_BYTES is at least a page");
_Static_assert(HEDDLE_FIFO_BYTES == 0 || HEDDLE_FIFO_BYTES >= HEDDLE_PAGE_BYTES,
               "HEDDLE_FIFO_BYTES is 0 or at least a page");
_Static_assert(HEDDLE_BOARD_RECORDS >= 1, "HEDDLE_BOARD_RECORDS is at least 1");

enum {
  ON_BOARD = 1,
  MAX_THREADS = HEDDLE_BOARD_CORES,
  MAX_RECORDS = HEDDLE_BOARD_RECORDS + 1,
  PAGE = HEDDLE_PAGE_BYTES
};

#define OWN_LINES __attribute__((aligned(CACHE_LINE)))

#define SHARED_STATE __attribute__((section(HEDDLE_STATE_SECTION)))
#define PER_THREAD(type, name) static type name[MAX_THREADS] SHARED_STATE
#define MINE(name) ((name)[heddle_board_core()])

#undef errno
#define errno (*heddle_board_errno())

/* ---- Atomic accesses: see heddle_atomics.c ---- */

/* A value of 1, 4 or 8 bytes. */
typedef union {
  uint8_t byte;
  uint32_t halves[2];
  uint64_t whole;
} atom;

typedef enum { ATOM_SET, ATOM_ADD, ATOM_OR } atom_change;

static atom atom_load(const void* place, size_t size, int order);

/* Both values of a place that has been changed. */
typedef struct {
  atom before, after;
} atom_step;

static atom_step atom_update(void* place, size_t size, atom_change, atom operand, int order);
static bool atom_replace(void* place, size_t size, void* expected, atom value, int order);

/* clang-format off */
#define ATOM_VIEW(place) union { __typeof__((void)0, *(place)) typed; atom bits; }
#define TO_ATOM(place, value) ((ATOM_VIEW(place)){.typed = (value)}).bits
#define FROM_ATOM(place, value) __extension__({ ((ATOM_VIEW(place)){.bits = (value)}).typed; })
/* clang-format on */

/* NOLINTBEGIN(bugprone-sizeof-expression): a place may hold a pointer. */
#define ATOM_SIZE(place) (sizeof *(place))
/* NOLINTEND(bugprone-sizeof-expression) */
#define ATOM_UPDATE(place, change, value, order)                                                             \
  atom_update((void*)(place), ATOM_SIZE(place), change, TO_ATOM(place, value), order)

#define port_load(place, order) FROM_ATOM(place, atom_load((const void*)(place), ATOM_SIZE(place), order))
#define port_store(place, value, order) ((void)ATOM_UPDATE(place, ATOM_SET, value, order))
#define port_exchange(place, value, order) FROM_ATOM(place, ATOM_UPDATE(place, ATOM_SET, value, order).before)
#define port_add_fetch(place, value, order) FROM_ATOM(place, ATOM_UPDATE(place, ATOM_ADD, value, order).after)
#define port_fetch_add(place, value, order)                                                                  \
  FROM_ATOM(place, ATOM_UPDATE(place, ATOM_ADD, value, order).before)
#define port_or_fetch(place, value, order) FROM_ATOM(place, ATOM_UPDATE(place, ATOM_OR, value, order).after)
#define port_compare_exchange(place, expected, value, weak, order, failure_order)                            \
  atom_replace((void*)(place), ATOM_SIZE(place), (void*)(expected), TO_ATOM(place, value), order)

#endif

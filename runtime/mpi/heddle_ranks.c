/* The ranks of a job, and how they wait for each other. Rank 0 runs the program, and the others serve it. */
#include "../heddle_internal.h"

#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { MAX_RANKS = 64 }; /* a set of ranks is one word */
enum { TAG_ORDER, TAG_DATA, TAG_RESULTS };
enum { LARGEST_MESSAGE = 1 << 30, BUSY_WAIT = 5 * MILLISECOND, LONGEST_NAP = MILLISECOND };

static struct {
  int rank;
  int ranks; /* that share the work; 1 before the start and after the end */
  int started;
  bool crowded;         /* this node has more ranks than CPUs */
  int nodes[MAX_RANKS]; /* where each rank runs, numbered from 0 */
} world = {.ranks = 1};

static uint64_t rank_bit(int rank) { return (uint64_t)1 << rank; }

static void* needed(void* memory) {
  if (memory) return memory;
  port_print("heddle: rank %d has run out of memory\n", world.rank);
  MPI_Abort(MPI_COMM_WORLD, 1);
  abort();
}

static void* zeroed(size_t count, size_t size) { return needed(calloc(count ? count : 1, size)); }

/* A growing array. It starts as zeros. */
#define LIST(type)                                                                                           \
  struct {                                                                                                   \
    type* at;                                                                                                \
    size_t count, room;                                                                                      \
  } /* NOLINT(bugprone-macro-parentheses) */

static void* list_moved(void* at, size_t* room, size_t count, size_t size) {
  *room = 2 * count + 8;
  return needed(realloc(at, *room * size));
}

static inline __attribute__((always_inline)) void* list_grown(void* at, size_t* room, size_t count,
                                                              size_t size) {
  return count <= *room && at ? at : list_moved(at, room, count, size);
}

/* Adds `more` undefined items, and yields the first. */
#define EXTEND(list, more)                                                                                   \
  ((list).count += (more),                                                                                   \
   (list).at = list_grown((void*)(list).at, &(list).room, (list).count, sizeof(__typeof__(*(list).at))),     \
   (list).at + (list).count - (more))
#define APPEND(list, ...) (*EXTEND(list, 1) = (__VA_ARGS__))
#define EACH(item, list)                                                                                     \
  for (__typeof__((list).at + 0)(item) = (list).at; (item) != (list).at + (list).count; (item)++)

typedef LIST(int64_t) words;

static size_t words_for(size_t bytes) { return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t); }

static void append_bytes(words* to, const void* bytes, size_t size) {
  if (!size) return;
  int64_t* place = EXTEND(*to, words_for(size));
  place[words_for(size) - 1] = 0;
  memcpy(place, bytes, size);
}

static uint64_t hash_of(const int64_t* at, size_t count) {
  uint64_t hash = count;
  for (size_t i = 0; i < count; i++)
    hash = ((hash << 23 | hash >> 41) ^ (uint64_t)at[i]) * 0x9E3779B97F4A7C15u;
  return hash;
}

static void* pointer_to(int64_t address) {
  return (void*)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* MPI's own waits spin for ever, which starves a rank that shares the CPU. */
static void bide(nanoseconds since) {
  const nanoseconds waited = port_now() - since;
  if (waited > BUSY_WAIT)
    nanosleep(&(struct timespec){0, smaller(waited / 64, LONGEST_NAP)}, NULL);
  else if (world.crowded)
    port_yield();
}

static LIST(MPI_Request) requests;

static void start_transfer(bool sends, int peer, int tag, char* bytes, size_t size) {
  for (size_t done = 0; done < size; done += LARGEST_MESSAGE) {
    const int count = (int)smaller((int64_t)(size - done), LARGEST_MESSAGE);
    if (sends)
      MPI_Isend(bytes + done, count, MPI_BYTE, peer, tag, MPI_COMM_WORLD, EXTEND(requests, 1));
    else
      MPI_Irecv(bytes + done, count, MPI_BYTE, peer, tag, MPI_COMM_WORLD, EXTEND(requests, 1));
  }
}

static void finish_transfers(void) {
  const nanoseconds start = port_now();
  EACH(request, requests) {
    int over = 0;
    for (MPI_Test(request, &over, MPI_STATUS_IGNORE); !over; MPI_Test(request, &over, MPI_STATUS_IGNORE))
      bide(start);
  }
  requests.count = 0;
}

static void transfer_now(bool sends, int peer, int tag, void* bytes, size_t size) {
  start_transfer(sends, peer, tag, bytes, size);
  finish_transfers();
}

/* Range guards, row guards and allocation records. */
#include "check.h"

static unsigned below(unsigned* state, unsigned limit) {
  *state = *state * 1664525u + 1013904223u;
  return (*state >> 8) % limit;
}

static void ranges(void) {
  char bytes[64];
  CHECK(heddle_apart(bytes, 0, 32, bytes + 32, 0, 32) && heddle_apart(bytes + 32, 0, 32, bytes, 0, 32));
  CHECK(!heddle_apart(bytes, 0, 33, bytes + 32, 0, 32) && !heddle_apart(bytes + 32, -1, 32, bytes, 0, 32));
  CHECK(!heddle_apart(bytes, 0, 64, bytes, 8, 9) && !heddle_apart(bytes, 0, 1, bytes, 0, 1));
  CHECK(heddle_apart(bytes, 8, 8, bytes, 0, 64) && heddle_apart(bytes, 0, 64, bytes, 9, 8));
  CHECK(!heddle_apart(bytes, INT64_MIN, INT64_MAX, bytes, 0, 1));
}

static void rows(void) {
  static char bytes[800];
  char* table[100];
  for (int i = 0; i < 100; i++) table[i] = &bytes[(size_t)i * 37 % 100 * 8];
  heddle_rows two[2];
  CHECK(heddle_rows_at(&two[0], (void*)table, 100, sizeof(char*), 0, 8, 1) && heddle_rows_apart(two, 1));
  CHECK(heddle_rows_at(&two[0], (void*)table, 100, sizeof(char*), 0, 9, 1) && !heddle_rows_apart(two, 1));
  CHECK(heddle_rows_at(&two[0], (void*)table, 100, sizeof(char*), 0, 9, 0) && heddle_rows_apart(two, 1));
  CHECK(heddle_rows_at(&two[1], bytes, 1, 0, 801, 802, 1) && heddle_rows_apart(two, 2));
  CHECK(heddle_rows_at(&two[1], bytes, 1, 0, 800, 802, 1) && !heddle_rows_apart(two, 2));
  CHECK(heddle_rows_at(&two[0], NULL, -1, sizeof(char*), 0, 8, 1) && heddle_rows_apart(two, 2));
  CHECK(heddle_rows_at(&two[0], NULL, INT64_MAX, sizeof(char*), 0, 8, 1) && !heddle_rows_apart(two, 2));
}

static void random_rows(void) {
  enum { TABLES = 3, EACH = 4 };
  static char bytes[256];
  unsigned state = 1;
  int passed = 0;
  for (int round = 0; round < 5000; round++) {
    char* pointers[TABLES * EACH];
    heddle_rows tables[TABLES];
    for (int i = 0; i < TABLES * EACH; i++) pointers[i] = bytes + below(&state, sizeof bytes);
    for (size_t t = 0; t < TABLES; t++)
      heddle_rows_at(&tables[t], (void*)&pointers[t * EACH], EACH, sizeof(char*), 0, below(&state, 8),
                     (int)below(&state, 2));
    bool expected = true;
    for (int i = 0; i < TABLES * EACH; i++)
      for (int j = 0; j < i; j++) {
        const heddle_rows *a = &tables[i / EACH], *b = &tables[j / EACH];
        if (a->heddle_written || b->heddle_written)
          expected &= heddle_apart(pointers[i], 0, a->heddle_end, pointers[j], 0, b->heddle_end);
      }
    CHECK(heddle_rows_apart(tables, TABLES) == expected);
    passed += expected;
  }
  CHECK(passed > 500 && passed < 4500);
}

static void allocators(void) {
  char *a = heddle_malloc(100), *b = heddle_calloc(10, 10), *c = heddle_aligned_alloc(64, 128),
       *plain = malloc(8);
  void* d;
  CHECK(heddle_posix_memalign(&d, 64, 100) == 0);
  CHECK(heddle_distinct(a + 99, b) && heddle_distinct(b + 99, c) && heddle_distinct(c, d));
  CHECK(!heddle_distinct(a, a + 99) && !heddle_distinct(a, a + 100));
  CHECK(!heddle_distinct(a, plain) && !heddle_distinct(NULL, a));
  a = heddle_realloc(a, 100000);
  CHECK(heddle_distinct(a + 99999, b) && !heddle_distinct(a, a + 99999));
  free(a), free(b), free(c), free(d), free(plain);
}

static void check_record(const char* block, heddle_int size) {
  heddle_private whole;
  heddle_private_allocation(&whole, block + size - 1, HEDDLE_SCRATCH, 0);
  CHECK(whole.heddle_begin == 1 - size && whole.heddle_end == 1);
}

/* Freed blocks come back split and joined, so new records overlap old ones. */
static void* churn(void* seed) {
  enum { LIVE = 200 };
  char* blocks[LIVE] = {0};
  unsigned sizes[LIVE];
  for (int round = 0; round < 10000; round++) {
    const unsigned i = below(seed, LIVE);
    if (blocks[i]) check_record(blocks[i], sizes[i]);
    free(blocks[i]);
    sizes[i] = 2 + below(seed, 5000);
    blocks[i] = heddle_malloc(sizes[i]);
  }
  for (int i = 0; i < LIVE; i++) free(blocks[i]);
  return NULL;
}

static void reused_memory(void) {
  unsigned seeds[2] = {1, 2};
  pthread_t other;
  CHECK(pthread_create(&other, NULL, churn, &seeds[0]) == 0);
  churn(&seeds[1]);
  pthread_join(other, NULL);
}

static void full_table(void) {
  static void* small[300000];
  for (int i = 0; i < COUNT(small); i++) small[i] = heddle_malloc(16);
  for (int i = 0; i < COUNT(small); i++) free(small[i]);
  char *a = heddle_malloc(1 << 16), *b = heddle_malloc(1 << 24);
  check_record(a, 1 << 16);
  check_record(b, 1 << 24);
  free(a), free(b);
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(ranges),     CASE(rows),          CASE(random_rows),
                                    CASE(allocators), CASE(reused_memory), CASE(full_table)};
  return run_case(cases, COUNT(cases), argc, argv);
}

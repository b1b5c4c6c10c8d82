/* The guard for tables of row pointers. It sorts the rows by merging their ascending stretches, which takes
 * linear time when each table ascends, and then sweeps over them once. */
#include "heddle_internal.h"

typedef struct {
  uint64_t begin, end;
  bool written;
} row;

PUBLIC int heddle_rows_at(heddle_rows* rows, const void* table, heddle_int count, heddle_int stride,
                          heddle_int begin, heddle_int end, int written) {
  *rows = (heddle_rows){table, count, stride, begin, end, written};
  return 1;
}

static heddle_int row_count(const heddle_rows* table) {
  if (table->heddle_end <= table->heddle_begin) return 0;
  return table->heddle_stride ? larger(table->heddle_count, 0) : 1;
}

static row row_of(const heddle_rows* table, heddle_int index) {
  const void* pointer = table->heddle_table;
  if (table->heddle_stride)
    memcpy((void*)&pointer, (const char*)table->heddle_table + index * table->heddle_stride, sizeof pointer);
  /* A shifted pointer may have gone round the address space. */
  const uint64_t begin = (uintptr_t)pointer + (uintptr_t)table->heddle_begin;
  return (row){begin, begin + ((uint64_t)table->heddle_end - (uint64_t)table->heddle_begin),
               table->heddle_written != 0};
}

static size_t end_of_ascent(const row* rows, size_t from, size_t count) {
  if (from == count) return count;
  do from++;
  while (from < count && rows[from - 1].begin <= rows[from].begin);
  return from;
}

/* Merges the ascending stretches in pairs. */
static void merge_ascents(const row* rows, size_t count, row* out) {
  for (size_t left = 0; left < count;) {
    const size_t middle = end_of_ascent(rows, left, count), end = end_of_ascent(rows, middle, count);
    for (size_t right = middle; left < middle || right < end;)
      *out++ =
          rows[right == end || (left < middle && rows[left].begin <= rows[right].begin) ? left++ : right++];
    left = end;
  }
}

/* Returns whichever of the two arrays ends up with the sorted rows. */
static const row* sort_rows(row* rows, row* spare, size_t count) {
  while (end_of_ascent(rows, 0, count) < count) {
    row* merged = spare;
    merge_ascents(rows, count, merged);
    spare = rows;
    rows = merged;
  }
  return rows;
}

static bool sorted_rows_apart(const row* rows, size_t count) {
  uint64_t used_until = 0, written_until = 0;
  for (const row* at = rows; at < rows + count; at++) {
    const bool wraps = at->end < at->begin || (uintptr_t)at->end != at->end;
    if (wraps || at->begin < (at->written ? used_until : written_until)) return false;
    if (at->end > used_until) used_until = at->end;
    if (at->written) written_until = at->end;
  }
  return true;
}

PUBLIC int heddle_rows_apart(const heddle_rows* tables, int table_count) {
  uint64_t total = 0;
  for (int t = 0; t < table_count; t++) {
    total += (uint64_t)row_count(&tables[t]);
    if (total > INT_MAX) return 0;
  }
  const int saved = errno;
  row* rows = block_take(2 * total * sizeof(row));
  bool apart = false;
  if (rows) {
    size_t count = 0;
    for (int t = 0; t < table_count; t++)
      for (heddle_int i = 0, n = row_count(&tables[t]); i < n; i++) rows[count++] = row_of(&tables[t], i);
    apart = sorted_rows_apart(sort_rows(rows, rows + count, count), count);
    block_return(rows);
  }
  errno = saved;
  return apart;
}

/* Tells whether the bytes that a slice loaded are still the same, without running it again.
 *
 * An index array may have been freed since, so the order matters. Pages are compared in the order in which
 * the slice first came to them. If all pages before one are unchanged, the loop itself would now make that
 * first load again, so the page is there. Whole lines of it are read, but only the bytes that were loaded
 * count. The others may belong to anybody, which is why the sanitizers are kept out. */
#include "heddle_schedule.h"

#define UNCHECKED __attribute__((no_sanitize_address, no_sanitize_thread, noinline))

enum { LINES = PAGE / CACHE_LINE, WORDS = CACHE_LINE / sizeof(uint64_t) };

typedef const volatile uint64_t __attribute__((may_alias)) foreign_word;

typedef struct {
  foreign_word* memory;
  uint64_t loaded[LINES]; /* a bit for each byte */
  uint64_t copy[LINES][WORDS];
} watched_page;

/* It starts as zeros. */
typedef struct {
  page_table table;
  area pages;
  size_t count;
  bool failed;
} watcher;

static void watch_in_line(watcher* w, const char* at, size_t size) {
  const uintptr_t offset = (uintptr_t)at % PAGE;
  const page_slot* slot = w->failed ? NULL : add_page(&w->table, (uintptr_t)at);
  w->failed = !slot || !area_grow(&w->pages, (uint64_t)w->table.count * sizeof(watched_page));
  if (w->failed) return;
  watched_page* page = (watched_page*)w->pages.at + slot->number;
  page->memory = (foreign_word*)(const void*)(at - offset);
  page->loaded[offset / CACHE_LINE] |= UINT64_MAX >> (CACHE_LINE - size) << offset % CACHE_LINE;
}

PUBLIC void heddle_watch(void* w, const void* address, size_t size) {
  for (const char* at = address; size > 0;) {
    const size_t part = (size_t)smaller((int64_t)size, CACHE_LINE - (int64_t)((uintptr_t)at % CACHE_LINE));
    watch_in_line(w, at, part);
    at += part;
    size -= part;
  }
}

/* After the slice has run. */
UNCHECKED static void watcher_copy(watcher* w) {
  w->count = w->table.count;
  if (!w->count) return;
  for (watched_page *page = w->pages.at, *end = page + w->count; page < end; page++)
    for (size_t line = 0; line < LINES; line++)
      for (size_t word = 0; word < WORDS && page->loaded[line]; word++)
        page->copy[line][word] = page->memory[line * WORDS + word];
}

UNCHECKED static bool loaded_bytes_differ(const watched_page* page, size_t line) {
  const volatile unsigned char* now = (const volatile unsigned char*)(page->memory + line * WORDS);
  const unsigned char* then = (const unsigned char*)page->copy[line];
  for (uint64_t left = page->loaded[line]; left; left &= left - 1)
    if (now[__builtin_ctzll(left)] != then[__builtin_ctzll(left)]) return true;
  return false;
}

UNCHECKED static bool watcher_sees_change(const watcher* w) {
  for (size_t i = 0; i < w->count; i++) {
    const watched_page* page = (const watched_page*)w->pages.at + i;
    for (size_t line = 0; line < LINES; line++) {
      if (!page->loaded[line]) continue;
      foreign_word* now = page->memory + line * WORDS;
      uint64_t difference = 0;
      for (size_t word = 0; word < WORDS; word += 2)
        difference |= (now[word] ^ page->copy[line][word]) | (now[word + 1] ^ page->copy[line][word + 1]);
      if (difference && loaded_bytes_differ(page, line)) return true;
    }
  }
  return false;
}

static void watcher_drop(watcher* w) {
  area_drop(&w->table.slots);
  area_drop(&w->pages);
  memset(w, 0, sizeof *w);
}

// Border conditions leave the interior of the loops inside a parallel one.
// RUN: %same %s -- --heddle-force=loop -fsanitize=undefined -fno-sanitize-recover=all | FileCheck %s --check-prefix=RAN
// RUN: rm -rf %t && %heddle parallelize --force=loop %s -o %t && grep -v '^ *//' %t/borders.c | FileCheck %s
// RAN-COUNT-5: loop parallel={{[1-9]}}
#include "Inputs/common.h"
#include <limits.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { H = 24, W = 40 };
static int in[H][W], out[H][W], shift[H];

// CHECK:      if ((heddle_int)y + v >= 0 && (heddle_int)y + v <= 32) {
// CHECK-NEXT:   no iteration meets a border
// CHECK:        #pragma GCC unroll 1
// CHECK:        heddle_trips_x < 8
// CHECK-NOT:    ?
// CHECK:      } else {
// CHECK-NOT:  meets a border
// CHECK-LABEL: static void window(
// CHECK:       {{^}$}}
static void window(void) {
  for (int y = 0; y < H; y++) {
    int v = shift[y] - 9, sum = 0, x, from = y;
    for (x = y; x < y + 8; x++) sum += x + v < 0 || x + v >= W ? 1 : in[y][x + v];
    // Its trips only seem to be 8.
    for (int k = from; k < from + 8; k++) sum += k + v < 0 || k + v >= W ? 1 : k, from -= k & 1;
    out[y][0] = sum + x;
  }
}

// CHECK:       heddle_from = 1;
// CHECK:       x < (int)heddle_to
// CHECK-NOT:   if (
// CHECK:       for (; x < w; x++)
// CHECK-LABEL: static void rows(
// CHECK:       {{^}$}}
static void rows(int first, int w) {
  for (int y = 0; y < H; y++) {
    int x;
    for (x = first; x < w; x++)
      if (y > 0 && x > 0 && x < w - 1)
        out[y][x] = in[y - 1][x - 1] + in[y][x + 1] + out[y][x - 1];
      else
        out[y][x] = y;
    out[y][0] += x;
  }
}

// CHECK:       x < (int)heddle_to
// CHECK-NOT:   {{MIN|\?}}
// CHECK:       for (; x < w; x++)
// CHECK-LABEL: static void clamped(
// CHECK:       {{^}$}}
static void clamped(int w) {
  for (int y = 0; y < H; y++)
    for (int x = 0; x < w; x++) {
      int sum = 0;
      for (int d = -2; d <= 2; d++) {
        const int at = x + d;
        sum += in[y][MIN(MAX(at, 0), w - 1)];
      }
      out[y][x] = sum;
    }
}

// The corners lie beyond `int`, but the loop never adds `far` to them.
// CHECK:       no iteration meets a border
// CHECK-LABEL: static void extreme(
// CHECK:       {{^}$}}
static void extreme(int far) {
  for (int y = 0; y < H; y++)
    for (int x = 0; x < 16; x++)
      if (x * x == 0)
        if (x + far > 0 && x + far < 9) out[y][x] = in[y][x + far];
}

// A limit that changes, a sum that wraps, a `break`, a counter that jumps, a limit that may be unset, and an
// array that the interior would leave unused.
// CHECK-NOT:   meets a border
// CHECK-LABEL: static void nearMisses(
// CHECK:       {{^}$}}
static void nearMisses(int w, unsigned back) {
  for (int y = 0; y < H; y++) {
    int limit = w, late;
    for (int x = 0; x < w; x++)
      if (x > 0 && x < limit) out[y][x] = limit--;
    for (int x = 0; x < w; x++)
      if (x - back > 0 && x - back < 9) out[y][x] += x;
    for (int x = 0; x < w; x++) {
      if (x > 0 && x < w - 1) out[y][x] += in[y][x + 1];
      if (in[y][x] < 5) break;
    }
    for (int x = 0; x < w; x++)
      if (x > 0 && x < w - 1) out[y][x] += 3, x++;
    if (y % 2) late = 5;
    for (int x = 0; x < w; x++)
      if (y % 2)
        if (x > 0 && x < late) out[y][x] += 7;
    for (int x = 0; x < w; x++) {
      const int edges[2] = {x, y};
      out[y][x] += x == 0 || x == w - 1 ? edges[in[y][x] & 1] : in[y][x - 1];
    }
  }
}

int main(void) {
  for (int y = 0; y < H; y++) scramble(in[y], W, 99);
  scramble(shift, H, 55);
  window(), show(out, sizeof out);
  for (int w = -1; w <= W; w += w < 5 ? 1 : 35) {
    rows(hidden(0), hidden(w)), show(out, sizeof out);
    rows(hidden(3), hidden(w)), show(out, sizeof out);
    clamped(hidden(w)), show(out, sizeof out);
  }
  extreme(hidden(INT_MAX)), extreme(hidden(1)), show(out, sizeof out);
  nearMisses(hidden(W), hidden(3)), show(out, sizeof out);
}

// The two cases of the paper on function encapsulation: a butterfly of the DAB FFT, and QSDPCM's search.
// RUN: rm -rf %t && %heddle encapsulate %s -o %t
// RUN: cc %s -o %t.plain && cc -Wall -Wextra -Werror -O1 %t/paper.c -o %t.new && diff <(%t.plain) <(%t.new)
// RUN: grep -v '^ *//' %t/paper.c | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

static int re1[64], im1[64], re3[64], im3[64];
static unsigned char sub4[16][16], prev_sub4[16][16];
static int v4x[4][4];

// Each array write gets the chain of scalars that leads to it, and no other.
// CHECK:      static int heddle_re3_{{[0-9]+}}(int heddle_re1, int heddle_re1_2, int heddle_re1_3, int heddle_re1_4) {
// CHECK-NEXT:   int r0 = heddle_re1;
// CHECK-NEXT:   int r2 = heddle_re1_2;
// CHECK-NEXT:   int t0r = r0 + r2;
// CHECK:        return (t0r + t1r) >> 1;
// CHECK:      static void butterflies(void) {
// CHECK-NOT:    t0r
// CHECK:        for (int k = 0; k < 4; k++) {
// CHECK-NEXT:     re3[16 * g + k] = heddle_re3_{{[0-9]+}}(re1[16 * g + k], re1[16 * g + k + 8],
// CHECK-NOT:      {{t[01][ri]|>>}}
// CHECK:          im3[16 * g + k] = heddle_im3_
static void butterflies(void) {
  int r0, r1, r2, r3, i0, i1, i2, i3, t0r, t0i, t1r, t1i;
  for (int g = 0; g < 4; g++)
    for (int k = 0; k < 4; k++) {
      r0 = re1[16 * g + k];
      i0 = im1[16 * g + k];
      r1 = re1[16 * g + k + 4];
      i1 = im1[16 * g + k + 4];
      r2 = re1[16 * g + k + 8];
      i2 = im1[16 * g + k + 8];
      r3 = re1[16 * g + k + 12];
      i3 = im1[16 * g + k + 12];
      t0r = r0 + r2;
      t0i = i0 + i2;
      t1r = r1 + r3;
      t1i = i1 + i3;
      re3[16 * g + k] = (t0r + t1r) >> 1;
      im3[16 * g + k] = (t0i + t1i) >> 1;
    }
}

// The condition becomes a ternary, its read stays protected, and the carried `dist` ends a function.
// CHECK:      static int heddle_dist_{{[0-9]+}}(int dist, unsigned char heddle_sub4, int x, int vx,
// CHECK:        int p2 = heddle_if ? 0 : (int)heddle_prev_sub4;
// CHECK-NEXT:   return dist + abs(p1 - p2);
// CHECK:        return heddle_if ? vx : heddle_v4x;
// CHECK:        return heddle_if ? dist : best;
// CHECK:      static void search(void) {
// CHECK:        dist = heddle_dist_{{[0-9]+}}(dist, sub4[y][x], x, vx,
// CHECK:          ? 0 : prev_sub4[y][x + vx]);
// CHECK:        v4x[by][bx] = heddle_v4x_{{[0-9]+}}(dist, best, vx, v4x[by][bx]);
// CHECK-NEXT:   best = heddle_best_{{[0-9]+}}(dist, best);
static void search(void) {
  for (int by = 0; by < 4; by++)
    for (int bx = 0; bx < 4; bx++) {
      int best = 1 << 20;
      for (int vx = -2; vx <= 2; vx++) {
        int dist = 0;
        for (int y = 4 * by; y < 4 * by + 4; y++)
          for (int x = 4 * bx; x < 4 * bx + 4; x++) {
            int p1 = sub4[y][x], p2;
            if (x + vx < 0 || x + vx > 15)
              p2 = 0;
            else
              p2 = prev_sub4[y][x + vx];
            dist = dist + abs(p1 - p2);
          }
        if (dist < best) {
          best = dist;
          v4x[by][bx] = vx;
        }
      }
    }
}

int main(void) {
  for (int i = 0; i < 256; i++) {
    re1[i % 64] = rand() % 999;
    im1[i % 64] = rand() % 999;
    sub4[i / 16][i % 16] = rand() % 256;
    prev_sub4[i / 16][i % 16] = rand() % 256;
  }
  butterflies();
  search();
  for (int i = 0; i < 64; i++) printf("%d %d %d\n", re3[i], im3[i], v4x[i / 16][i % 4]);
}

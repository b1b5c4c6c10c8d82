// The runtime is built without pipelines only if nothing else in the link could have one.
// RUN: export HEDDLE_CACHE=
// RUN: env HEDDLE_CC="sh '%S/Inputs/logging-cc' '%t.log'" %heddle cc --heddle-force=loop %s -o %t
// RUN: grep HEDDLE_NO_PIPELINES %t.log | grep HEDDLE_NO_NESTS && rm %t.log
// RUN: %t
// RUN: env HEDDLE_CC="sh '%S/Inputs/logging-cc' '%t.log'" %heddle cc --heddle-force=loop -c %s -o %t.o
// RUN: grep 'heddle\.c' %t.log | not grep HEDDLE_NO_PIPELINES
static int a[100];

int main(void) {
  for (int i = 0; i < 100; i++) a[i] = i;
  return a[99] - 99;
}

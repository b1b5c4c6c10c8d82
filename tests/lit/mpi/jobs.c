// Outside effects happen once, a job ends with its program's status, and what cannot be distributed runs on one rank.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %heddle cc --heddle-emit=mpi -O2 -ffp-contract=off %s -o job
// RUN: seq 100000 | %mpi 3 ./job > out && test "$(cat out log)" = "$(printf 'start\n100000 1\nonce')"
// RUN: %exits 5 timeout 30 %mpi 3 ./job exit < /dev/null
// RUN: %exits 6 timeout 30 %mpi 3 ./job quit < /dev/null
// RUN: %exits 136 timeout 30 %mpi 3 ./job divide < /dev/null
//
// RUN: %heddle cc --heddle-emit=mpi -O2 -ffp-contract=off -DJUMPS %s -o job 2>&1 | grep "will run on one rank: with 'longjmp'"
// RUN: seq 3 | %mpi 3 ./job > out && test "$(cat out)" = "$(printf 'start\n3 1')"
// RUN: cc -O2 -c %s && %heddle cc --heddle-emit=mpi jobs.o -o job 2>&1 | grep 'will run on one rank'
// RUN: seq 3 | %mpi 2 ./job > out && test "$(cat out)" = "$(printf 'start\n3 1')"
// RUN: %exits 1 env HEDDLE_MPICC=absent-mpicc %heddle cc --heddle-emit=mpi %s 2>&1 | grep "needs MPI, and 'absent-mpicc'"
//
// The plan round-trips, and the package builds without heddle.
// RUN: %heddle parallelize %s --emit=mpi -o package -- -O2 && make -C package CC="cc -O0 -w" jobs.o
// RUN: grep -q heddle_mpi.c package/Makefile && %heddle explain %s --emit=mpi --plan package/plan.parspec | grep 'parallel: loop'
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100000 };
static int quotient[N];
jmp_buf place;

__attribute__((constructor)) static void greet(void) { puts("start"); }

int main(int argc, char **argv) {
  int lines = 0, zero_at = argc > 1 && argv[1][0] == 'd' ? N - 5 : -1;
  for (int c; (c = getchar()) != EOF;) lines += c == '\n';
  for (int i = 0; i < N; i++) quotient[i] = N / (i - zero_at);
  if (argc > 1 && argv[1][0] == 'e') exit(5);
  if (argc > 1 && argv[1][0] == 'q') _Exit(6);
  printf("%d %d\n", lines, quotient[N - 1]);
  FILE *log = fopen("log", "a");
  fputs("once\n", log);
#ifdef JUMPS
  if (argc > 5) longjmp(place, 1);
#endif
  return fclose(log);
}

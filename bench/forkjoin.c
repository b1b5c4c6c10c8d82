/* The cost of a fork and join in heddle's runtime and in OpenMP's, as medians of interleaved batches.
 *
 *   cc -O2 -fopenmp -Iruntime bench/forkjoin.c runtime/heddle.c -o forkjoin && ./forkjoin
 *
 * In an empty region heddle's caller may do all the iterations itself, which OpenMP's may not. So there is a
 * second row, in which no iteration ends until every thread has begun one. */
#include "heddle.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 41, WARM_UP = 200, REGIONS = 2000 };

static int threads;
static struct {
  _Alignas(128) atomic_long count;
} arrivals;

static void nothing(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)shared, (void)first, (void)last, (void)part;
}

static void meet(void* shared, heddle_int first, heddle_int last, void* part) {
  nothing(shared, first, last, part);
  const long everyone = (arrivals.count++ / threads + 1) * threads;
  while (arrivals.count < everyone) {
  }
}

static void heddle_region(heddle_body* body) {
  static heddle_site site = HEDDLE_SITE("forkjoin.c:1", "loop", HEDDLE_FORCED);
  if (heddle_worth(&site, threads, 0) && heddle_for(&site, threads, 0, body, NULL, NULL, 0, NULL, 0)) return;
  fputs("forkjoin: needs two threads or more\n", stderr);
  exit(1);
}

static void openmp_region(heddle_body* body) {
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int i = 0; i < threads; i++) body(NULL, i, i + 1, NULL);
}

/* Nanoseconds for each region. It first lets the other runtime's threads stop spinning. */
static double batch(void (*region)(heddle_body*), heddle_body* body) {
  nanosleep(&(struct timespec){0, 40000000}, NULL);
  for (int i = 0; i < WARM_UP; i++) region(body);
  const double start = omp_get_wtime();
  for (int i = 0; i < REGIONS; i++) region(body);
  return (omp_get_wtime() - start) * 1e9 / REGIONS;
}

static int ascending(const void* a, const void* b) {
  const double x = *(const double*)a, y = *(const double*)b;
  return (x > y) - (x < y);
}

static double median(double* times) {
  qsort(times, BATCHES, sizeof *times, ascending);
  return times[BATCHES / 2];
}

static void compare(const char* name, heddle_body* body) {
  double heddle[BATCHES], openmp[BATCHES];
  for (int i = 0; i < BATCHES; i++) {
    heddle[i] = batch(heddle_region, body);
    openmp[i] = batch(openmp_region, body);
  }
  printf("%-12s %9.0f %10.0f\n", name, median(heddle), median(openmp));
}

int main(void) {
  char count[16];
  threads = omp_get_max_threads();
  snprintf(count, sizeof count, "%d", threads);
  setenv("HEDDLE_THREADS", count, 1);
  printf("%3d threads  heddle ns libgomp ns\n", threads);
  compare("empty", nothing);
  compare("all threads", meet);
  return 0;
}

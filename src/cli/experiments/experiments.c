/* What `heddle calibrate` runs: `experiments NAME SECONDS` repeats one experiment on heddle's runtime for
 * about that long, and prints the median result. HEDDLE_THREADS gives the number of cores. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "heddle.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  MAX_SAMPLES = 1 << 16,
  LEAST_SAMPLES = 3,
  LINE_WORDS = 8,
  TRIPS_PER_SAMPLE = 8,
  PARCEL_BYTES = 64 << 10,
  SLICE_BYTES = 1 << 20,
  TABLE_WORDS = 1 << 14,
  CRUNCH_STEPS = 1 << 20
};

static const double brief_seconds = 4e-6;  /* long enough for a spinning worker to arrive */
static const double waking_seconds = 2e-4; /* and for a sleeping one */

static int threads;
static double duration;

/* ---- Samples ---- */

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The latest MAX_SAMPLES count. */
static struct {
  double deadline;
  size_t count;
  double values[MAX_SAMPLES];
} samples;

static void begin_samples(double seconds) {
  samples.deadline = now() + seconds;
  samples.count = 0;
}

static bool wants_samples(void) { return samples.count < LEAST_SAMPLES || now() < samples.deadline; }
static void add_sample(double value) { samples.values[samples.count++ % MAX_SAMPLES] = value; }

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(void) {
  const size_t count = samples.count < MAX_SAMPLES ? samples.count : MAX_SAMPLES;
  qsort(samples.values, count, sizeof(double), compare);
  return samples.values[count / 2];
}

static double median_of(double (*sample)(void), double seconds) {
  for (begin_samples(seconds); wants_samples();) add_sample(sample());
  return median();
}

static _Noreturn void fail(const char* why) {
  fprintf(stderr, "%s\n", why);
  exit(1);
}

/* ---- Work ---- */

static void keep(uint64_t value) { __asm__ volatile("" : : "r"(value) : "memory"); }

static void spin(double seconds) {
  for (const double end = now() + seconds; now() < end;) continue;
}

/* Independent chains of arithmetic over a table, which compete for a core as compiled programs do. */
static void crunch(void) {
  static _Thread_local uint32_t table[TABLE_WORDS];
  uint32_t a = 1, b = 2;
  double x = 1, y = 2;
  for (uint32_t i = 0; i < CRUNCH_STEPS; i++) {
    a += table[i * 17 % TABLE_WORDS] ^ (i >> 3);
    b ^= (i * 2654435761U) >> 7;
    table[i * 5 % TABLE_WORDS] = a + b;
    x += i * 0.5;
    y += b * 0.25;
  }
  keep(a + b + (x < y));
}

static void write_lines(uint64_t* words, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof *words; i += LINE_WORDS) words[i] = i;
  keep((uintptr_t)words);
}

static void read_lines(const uint64_t* words, size_t bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes / sizeof *words; i += LINE_WORDS) sum += words[i];
  keep(sum);
}

/* ---- Loops ---- */

typedef void chore(int thread);

static void do_chores(void* shared, heddle_int first, heddle_int last, void* part) {
  (void)part;
  for (heddle_int i = first; i < last; i++) (*(chore**)shared)((int)i);
}

/* These two return the seconds taken. */
static double on_caller(chore* work) {
  const double start = now();
  work(0);
  return now() - start;
}

static double on_all(chore* work) {
  static heddle_site site = HEDDLE_SITE("experiments.c", "loop", HEDDLE_FORCED);
  if (threads == 1) return on_caller(work);
  const double start = now();
  if (!heddle_for(&site, threads, 1, do_chores, (void*)&work, NULL, 0, NULL, 0)) fail("cannot start threads");
  return now() - start;
}

static uint64_t* slices;
static uint64_t* slice(int thread) {
  return slices + (size_t)(thread % threads) * (SLICE_BYTES / sizeof *slices);
}

static void be_brief(int thread) { (void)thread, spin(brief_seconds); }
static void wake_up(int thread) { (void)thread, spin(waking_seconds); }
static void work_hard(int thread) { (void)thread, crunch(); }
static void write_own(int thread) { write_lines(slice(thread), SLICE_BYTES); }
static void read_neighbour(int thread) { read_lines(slice(thread + 1), SLICE_BYTES); }

static double sample_task(void) { return (on_all(be_brief) - on_caller(be_brief)) / (threads - 1); }
static double sample_alone(void) { return on_caller(work_hard); }
static double sample_together(void) { return on_all(work_hard); }

static double sample_crowding(void) {
  const double alone = sample_alone();
  on_all(wake_up);
  return sample_together() / alone;
}

static double sample_bus(void) {
  on_all(write_own);
  return (double)threads * SLICE_BYTES / on_all(read_neighbour);
}

/* ---- Pipelines ---- */

static void run_pipeline(heddle_pipeline* pipeline, void* shared, double seconds) {
  static heddle_site site = HEDDLE_SITE("experiments.c", "pipeline", HEDDLE_FORCED);
  begin_samples(seconds);
  if (heddle_pipeline_run(&site, pipeline, -1, 1, shared, NULL, 0) != 1) fail("cannot run a pipeline");
}

typedef struct {
  size_t bytes;
  _Alignas(128) uint64_t trips; /* from here on, the first stage's own */
  double start;
} rally;

static int serve(void* shared, void* token) {
  rally* play = shared;
  if (!token) return HEDDLE_STOP;
  if (play->trips++ % TRIPS_PER_SAMPLE == 0) {
    const double time = now();
    if (play->trips > 1) add_sample((time - play->start) / TRIPS_PER_SAMPLE);
    play->start = time;
    if (samples.count >= LEAST_SAMPLES && time >= samples.deadline) return HEDDLE_STOP;
  }
  write_lines(token, play->bytes);
  return HEDDLE_NEXT;
}

static int receive(void* shared, void* token) {
  read_lines(token, ((rally*)shared)->bytes);
  return HEDDLE_NEXT;
}

/* One thread fills a token, a second reads it, and only then does the first go on. */
static double round_trip(size_t bytes, double seconds) {
  rally play = {.bytes = bytes};
  heddle_pipeline pipeline;
  heddle_pipeline_begin(&pipeline, bytes ? bytes : 1, HEDDLE_STAGED, 1, 1);
  heddle_pipeline_stage(&pipeline, serve, 1);
  heddle_pipeline_threads(&pipeline, 0, 1, NULL);
  heddle_pipeline_stage(&pipeline, receive, 1);
  heddle_pipeline_threads(&pipeline, 1, 1, NULL);
  heddle_pipeline_sync(&pipeline, 0, 1, 1);
  run_pipeline(&pipeline, &play, seconds);
  return median();
}

static double sample_parcel_at_home(void) {
  static uint64_t parcel[PARCEL_BYTES / sizeof(uint64_t)];
  const double start = now();
  write_lines(parcel, PARCEL_BYTES);
  read_lines(parcel, PARCEL_BYTES);
  return now() - start;
}

/* Each turn is short, so that the threads which wait for theirs are awake. */
static int take_turn(void* shared, void* token) {
  (void)shared;
  if (!token || !wants_samples()) return HEDDLE_STOP;
  add_sample(on_caller(be_brief));
  return HEDDLE_NEXT;
}

static int pass(void* shared, void* token) { return (void)shared, (void)token, HEDDLE_NEXT; }

/* ---- The experiments ---- */

/* Seconds for each thread of a region, for a hand-off, and for a byte of it. */
static double task(void) { return median_of(sample_task, duration); }
static double message(void) { return round_trip(0, duration) / 2; }

static double byte(void) {
  const double others = median_of(sample_parcel_at_home, duration / 20) + round_trip(0, duration / 20);
  return (round_trip(PARCEL_BYTES, duration) - others) / PARCEL_BYTES;
}

/* Bytes a second, when every core reads what another has written. */
static double bus(void) {
  slices = calloc((size_t)threads, SLICE_BYTES);
  if (!slices) fail("out of memory");
  return median_of(sample_bus, duration);
}

/* The time for the same work on every core, over that on one. */
static double crowding(void) { return median_of(sample_crowding, duration); }

/* The rest are there for the power that they draw: no core works, one, all, or one while the others wait. */
static double rest(void) {
  const struct timespec span = {(time_t)duration, (long)(duration * 1e9) % 1000000000};
  nanosleep(&span, NULL);
  return duration;
}

static double alone(void) { return median_of(sample_alone, duration); }
static double together(void) { return median_of(sample_together, duration); }

static double waiting(void) {
  heddle_pipeline pipeline;
  heddle_pipeline_begin(&pipeline, 1, 0, 1, 0);
  heddle_pipeline_stage(&pipeline, take_turn, 1);
  heddle_pipeline_stage(&pipeline, pass, 0);
  run_pipeline(&pipeline, NULL, duration);
  return median();
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    double (*run)(void);
  } experiments[] = {{"task", task},   {"message", message},   {"byte", byte},
                     {"bus", bus},     {"crowding", crowding}, {"rest", rest},
                     {"alone", alone}, {"together", together}, {"waiting", waiting}};
  const char* cores = getenv("HEDDLE_THREADS");
  if (argc != 3 || !cores) fail("usage: HEDDLE_THREADS=CORES experiments NAME SECONDS");
  threads = (int)strtol(cores, NULL, 10);
  duration = strtod(argv[2], NULL);
  for (size_t i = 0; i < sizeof experiments / sizeof *experiments; i++)
    if (strcmp(argv[1], experiments[i].name) == 0) return printf("%.6g\n", experiments[i].run()) < 0;
  fail("there is no such experiment");
}

/* Pipelines among pipes, exits and faults, and their test of profit. */
#include "check.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define PIPELINE(name, flags) static heddle_site name = HEDDLE_SITE(#name ".c:1", "pipeline", flags)

typedef enum { DEALT, STAGED, SHARED_THREAD, MAPPINGS } mapping;

/* Three stages, of which the middle one is unordered. The token is an int. */
static int run_three(heddle_site* site, mapping how, int flags, int batch, heddle_step* const stages[3]) {
  heddle_pipeline p;
  if (!heddle_worth(site, 2, 1e6)) return 0;
  heddle_pipeline_begin(&p, sizeof(int), flags | (how == DEALT ? 0 : HEDDLE_STAGED), batch, 0);
  for (int i = 0; i < 3; i++) {
    heddle_pipeline_stage(&p, stages[i], i != 1);
    if (how == SHARED_THREAD) heddle_pipeline_threads(&p, 0, i == 1 ? 2 : 1, NULL);
  }
  return heddle_pipeline_run(site, &p, -1, 100, NULL, NULL, 0);
}

static int pass(void* shared, void* token) {
  (void)shared, (void)token;
  return HEDDLE_NEXT;
}

static int next_number, last_number = INT32_MAX, headers;

static int count_up(void* shared, void* token) {
  (void)shared;
  if (!token) return headers++, HEDDLE_NEXT;
  if (next_number == last_number) return HEDDLE_STOP;
  *(int*)token = next_number++;
  return HEDDLE_NEXT;
}

/* ---- A child on the far side of two pipes ---- */

static FILE *to_child, *from_child;

/* Returns 0 in the child. */
static pid_t start_child(void) {
  int in[2], out[2];
  CHECK(pipe(in) == 0 && pipe(out) == 0);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(dup2(in[0], 0) == 0 && dup2(out[1], 1) == 1 && dup2(out[1], 2) == 2);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    signal(SIGSEGV, SIG_DFL); /* a sanitizer has a handler */
    signal(SIGPIPE, SIG_DFL);
  }
  close(in[0]);
  close(out[1]);
  if (child == 0) {
    close(in[1]);
    close(out[0]);
  } else {
    to_child = fdopen(in[1], "w");
    from_child = fdopen(out[0], "r");
  }
  return child;
}

static int status_of(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static void expect_numbers(int first, int last) {
  for (int i = first, got; i < last; i++) CHECK(fscanf(from_child, "%d", &got) == 1 && got == i);
}

static int read_byte(void* shared, void* token) {
  (void)shared;
  return token && (*(int*)token = getchar()) == EOF ? HEDDLE_STOP : HEDDLE_NEXT;
}

static int exit_at = -1;

static int print(void* shared, void* token) {
  (void)shared;
  if (*(int*)token == exit_at) exit(7);
  printf("%d\n", *(int*)token);
  fflush(stdout);
  return HEDDLE_NEXT;
}

/* With `exits`, the last request ends the child while its input is still open. */
static void converse(heddle_site* site, mapping how, bool exits) {
  const pid_t child = start_child();
  if (child == 0) {
    heddle_step* const stages[] = {read_byte, pass, print};
    exit_at = exits ? 40 : -1;
    if (run_three(site, how, HEDDLE_READS_INPUT | HEDDLE_FLUSHES | HEDDLE_MAY_EXIT, 8, stages) != 1)
      for (int token; read_byte(NULL, &token) == HEDDLE_NEXT;) print(NULL, &token);
    exit(0);
  }
  for (int i = 0; i <= 40; i++) {
    CHECK(fputc(i, to_child) == i && fflush(to_child) == 0);
    if (i < 40 || !exits) expect_numbers(i, i + 1);
  }
  if (!exits) fclose(to_child);
  CHECK(status_of(child) == (exits ? 7 : 0));
}

static void conversation(void) {
  PIPELINE(forced, HEDDLE_FORCED | HEDDLE_ALONE);
  PIPELINE(judged, HEDDLE_GUESSED);
  for (mapping how = 0; how < MAPPINGS; how++)
    for (int exits = 0; exits < 2; exits++) {
      converse(&forced, how, exits);
      converse(&judged, how, exits);
    }
}

/* ---- Exits and faults ---- */

static int fault_from;

static int fault(void* shared, void* token) {
  if (*(int*)token >= fault_from) *(volatile int*)shared = 1;
  return HEDDLE_NEXT;
}

static int count_and_fault(void* shared, void* token) {
  return count_up(shared, token), fault(shared, token);
}

/* Whichever comes first in the sequential order ends the child, after the output of all before it. */
static void race_to_end(mapping how, int batch, bool in_first_stage, int exits, int faults) {
  PIPELINE(ending, HEDDLE_FORCED);
  const pid_t child = start_child();
  if (child == 0) {
    heddle_step* const stages[] = {in_first_stage ? count_and_fault : count_up, fault, print};
    exit_at = exits;
    fault_from = faults;
    setenv("HEDDLE_STATS", "1", 1);
    run_three(&ending, how, HEDDLE_MAY_EXIT, batch, stages);
    abort();
  }
  expect_numbers(0, exits < faults ? exits : faults);
  int threads = 0;
  const int found = fscanf(
      from_child, " heddle: ending.c:1 pipeline parallel=1 sequential=0 guard_failed=0 threads=%d", &threads);
  CHECK(exits < faults ? found == 1 && threads >= 2 : found == EOF);
  CHECK(status_of(child) == (exits < faults ? 7 : -SIGSEGV));
  fclose(to_child);
  fclose(from_child);
}

static void exits(void) {
  for (mapping how = 0; how < MAPPINGS; how++) race_to_end(how, 0, false, 50, INT32_MAX);
}

static void faults(void) {
  for (mapping how = 0; how < MAPPINGS; how++)
    for (int i = 0; i < 8; i++) {
      race_to_end(how, i / 2 * 3, i % 2, 40 + i, 41 + i);
      race_to_end(how, i / 2 * 3, i % 2, 41 + i, 40 + i);
    }
}

static void on_segv(int number) { _exit(number); }

static void handlers(void) {
  PIPELINE(site, HEDDLE_FORCED);
  heddle_step* const stages[] = {count_up, pass, pass};
  last_number = 10;
  signal(SIGSEGV, on_segv);
  CHECK(run_three(&site, DEALT, HEDDLE_MAY_EXIT, 0, stages) == 1);
  CHECK(signal(SIGSEGV, SIG_DFL) == on_segv && signal(SIGBUS, SIG_DFL) == SIG_DFL);
}

/* The last stage is on a worker. */
static void broken_pipe(void) {
  PIPELINE(site, HEDDLE_FORCED);
  const pid_t child = start_child();
  if (child == 0) exit(run_three(&site, STAGED, 0, 0, (heddle_step* const[]){count_up, pass, print}));
  fclose(from_child);
  CHECK(status_of(child) == -SIGPIPE);
}

/* ---- Profit, far from the thresholds ---- */

static pthread_t main_thread;
static atomic_int helped;

static int doze(void* shared, void* token) {
  (void)shared, (void)token;
  if (!pthread_equal(pthread_self(), main_thread)) helped++;
  nap(2000);
  return HEDDLE_NEXT;
}

static int run_numbers(heddle_site* site, int count, heddle_step* middle, heddle_step* last) {
  next_number = headers = 0;
  last_number = count;
  return run_three(site, DEALT, 0, 0, (heddle_step* const[]){count_up, middle, last});
}

static void wide_stage(void) {
  PIPELINE(site, HEDDLE_GUESSED);
  CHECK(run_numbers(&site, 40, doze, pass) && helped);
}

static void narrow_stage(void) {
  PIPELINE(site, HEDDLE_GUESSED);
  CHECK(run_numbers(&site, 1000, pass, doze) == 2 && headers == 1 && next_number < 1000);
}

static void tiny_streams(void) {
  PIPELINE(site, HEDDLE_GUESSED);
  int entered = 0;
  for (int i = 0; i < 100000; i++) entered += run_numbers(&site, 4, pass, pass) != 0;
  CHECK(entered > 2 && entered < 5000);
}

/* The address space has no room for a worker's stack. */
static void no_workers(void) {
  PIPELINE(site, HEDDLE_FORCED);
  struct rlimit stack;
  CHECK(getrlimit(RLIMIT_STACK, &stack) == 0);
  stack.rlim_cur = 64 << 20;
  CHECK(setrlimit(RLIMIT_STACK, &stack) == 0 &&
        setrlimit(RLIMIT_AS, &(struct rlimit){48 << 20, 48 << 20}) == 0);
  for (mapping how = 0; how < MAPPINGS; how++)
    CHECK(run_three(&site, how, 0, 0, (heddle_step* const[]){count_up, pass, pass}) == 0 && next_number == 0);
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(conversation), CASE(exits),        CASE(faults),
                                    CASE(handlers),     CASE(broken_pipe),  CASE(wide_stage),
                                    CASE(narrow_stage), CASE(tiny_streams), CASE(no_workers)};
  main_thread = pthread_self();
  return run_case(cases, COUNT(cases), argc, argv);
}

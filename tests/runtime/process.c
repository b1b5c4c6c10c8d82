/* The runtime among forks, signals, resource limits, libraries and the end of the process. */
#include "check.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

static void await_child(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static atomic_bool finished;

static void* keep_runtime_busy(void* unused) {
  SITE(busy, HEDDLE_FORCED);
  while (!finished) {
    covers(&busy, 100, 1);
    free(heddle_malloc(100));
  }
  return unused;
}

static void forks(void) {
  CHECK(on_worker(NULL));
  pthread_t other;
  CHECK(pthread_create(&other, NULL, keep_runtime_busy, NULL) == 0);
  for (int i = 0; i < 10; i++) {
    nap(500);
    const pid_t child = fork();
    if (child == 0) exit(!(on_worker(NULL) && heddle_distinct(heddle_malloc(8), heddle_malloc(8))));
    await_child(child);
  }
  finished = true;
  pthread_join(other, NULL);
  CHECK(on_worker(NULL));
}

static void stats(void) {
  SITE(mixed, HEDDLE_FORCED);
  SITE(tiny, 0);
  for (int i = 0; i < 3; i++) CHECK(covers(&mixed, 10, 1));
  CHECK(!covers(&mixed, 1, 1) && !heddle_guarded(&mixed, 0) && heddle_guarded(&mixed, 1));
  for (int i = 0; i < 1000; i++) CHECK(!covers(&tiny, 10, 10));
  const pid_t child = fork();
  if (child == 0) exit(!covers(&mixed, 10, 1));
  await_child(child);
}

static void two_regions(void) {
  SITE(twice, HEDDLE_FORCED);
  errno = EDOM;
  CHECK(covers(&twice, 10, 1) == covers(&twice, 10, 1) && errno == EDOM);
}

static void set_limit(int resource, rlim_t value) {
  struct rlimit limit;
  CHECK(getrlimit(resource, &limit) == 0);
  limit.rlim_cur = value;
  CHECK(setrlimit(resource, &limit) == 0);
}

/* The address space has no room for a worker's stack, nor for big copies. */
static void no_threads(void) {
  SITE(plain, HEDDLE_FORCED);
  SITE(fixed, HEDDLE_FORCED | HEDDLE_FIXED_RUNS);
  set_limit(RLIMIT_STACK, 64 << 20);
  set_limit(RLIMIT_AS, 48 << 20);
  errno = EDOM;
  CHECK(!covers(&plain, 100, 1e9) && covers(&fixed, 100, 1e9));
  heddle_private big;
  heddle_private_range(&big, &big, 0, 1 << 30, HEDDLE_SCRATCH, 0);
  CHECK(!region(&fixed, 100, 1, span_body, NULL, &big, 1) && errno == EDOM);
}

static void use_stack(void) {
  volatile char local[31 << 20];
  for (size_t i = sizeof local; i > 0; i -= 1 << 11) local[i - 1] = 1;
  CHECK(local[sizeof local - 1] == 1);
}

static void big_stack(void) {
  set_limit(RLIMIT_STACK, 32 << 20);
  CHECK(on_worker(use_stack));
}

static void check_mask(void) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  CHECK(sigismember(&mask, SIGINT) && sigismember(&mask, SIGALRM) && !sigismember(&mask, SIGSEGV));
}

static volatile sig_atomic_t handled;

static void region_in_handler(int number) {
  SITE(handler, HEDDLE_FORCED | HEDDLE_FIXED_RUNS);
  CHECK(covers(&handler, 100, 1) && !heddle_distinct(&number, &handler));
  if (++handled == 200) finished = true;
}

static void signals(void) {
  CHECK(on_worker(check_mask));
  CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = region_in_handler}, NULL) == 0);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
  keep_runtime_busy(NULL);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL) == 0);
}

static void idle_workers(void) {
  CHECK(on_worker(NULL));
  nap(400000);
  CHECK(on_worker(NULL));
  pthread_exit(NULL);
}

/* The library has its own copy of the runtime, and workers that are still spinning when it goes. */
static void unloading(void) {
  for (int i = 0; i < 5; i++) {
    void* library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    CHECK(library);
    bool (*use_workers)(void) = (bool (*)(void))dlsym(library, "use_workers");
    CHECK(use_workers() && dlclose(library) == 0);
    nap(1000);
  }
}

int main(int argc, char** argv) {
  static const test_case cases[] = {CASE(forks),     CASE(stats),   CASE(two_regions),  CASE(no_threads),
                                    CASE(big_stack), CASE(signals), CASE(idle_workers), CASE(unloading)};
  return run_case(cases, COUNT(cases), argc, argv);
}

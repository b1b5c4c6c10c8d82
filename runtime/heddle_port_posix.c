/* The port to POSIX. On Linux it sleeps on futexes and respects the affinity mask and the CPU quota. */
#include "heddle_port.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

#ifdef __linux__

#include <sys/syscall.h>

enum { FUTEX_WAIT_IN_PROCESS = 128, FUTEX_WAKE_IN_PROCESS = 129 };

static void port_sleep(uint32_t* word, uint32_t value, nanoseconds limit) {
  /* The call takes two longs, whatever the size of the C library's time_t. */
  const long timeout[2] = {(long)(limit / SECOND), (long)(limit % SECOND)};
  syscall(SYS_futex, word, FUTEX_WAIT_IN_PROCESS, value, timeout);
}

static void port_wake(uint32_t* word) { syscall(SYS_futex, word, FUTEX_WAKE_IN_PROCESS, INT32_MAX); }

/* The first two numbers in a file, with 0 for what is missing. Unlike read, this is no cancellation point. */
static void read_numbers(const char* path, long* first, long* second) {
  char text[64] = {0};
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
  }
  char* rest;
  *first = strtol(text, &rest, 10);
  *second = strtol(rest, NULL, 10);
}

/* The CPUs' worth of time that the container may use, rounded up, or 0 if there is no limit. */
static long cpu_quota(void) {
  long quota, period, unused;
  read_numbers("/sys/fs/cgroup/cpu.max", &quota, &period);
  if (quota <= 0) read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", &quota, &unused);
  if (quota <= 0) return 0;
  if (period <= 0) read_numbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us", &period, &unused);
  return period > 0 ? (quota - 1) / period + 1 : 0;
}

static int port_cpus(void) {
  cpu_set_t mask;
  const long cpus =
      sched_getaffinity(0, sizeof mask, &mask) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&mask);
  const long quota = cpu_quota();
  return (int)(quota && quota < cpus ? quota : cpus);
}

struct port_affinity {
  cpu_set_t mask;
};

static bool port_pin(int core, port_affinity* before) {
  if (core < 0 || core >= CPU_SETSIZE || sched_getaffinity(0, sizeof before->mask, &before->mask) ||
      !CPU_ISSET((size_t)core, &before->mask))
    return false;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET((size_t)core, &only);
  return sched_setaffinity(0, sizeof only, &only) == 0;
}

static void port_unpin(const port_affinity* before) {
  sched_setaffinity(0, sizeof before->mask, &before->mask);
}

#else

struct port_affinity {
  char unused;
};

static bool port_pin(int core, port_affinity* before) {
  (void)core, (void)before;
  return false;
}

static void port_unpin(const port_affinity* before) { (void)before; }

/* Without futexes a sleeper polls, so there is nobody to wake. */
static void port_sleep(uint32_t* word, uint32_t value, nanoseconds limit) {
  const struct timespec nap = {0, limit < 200000 ? (long)limit : 200000};
  if (__atomic_load_n(word, __ATOMIC_RELAXED) == value) nanosleep(&nap, NULL);
}

static void port_wake(uint32_t* word) { (void)word; }
static int port_cpus(void) { return (int)sysconf(_SC_NPROCESSORS_ONLN); }

#endif

static inline int port_core_for(const char* where, int thread, int planned) {
  (void)where, (void)thread;
  return planned;
}

struct port_thread {
  pthread_t handle;
  void* (*entry)(void*);
  void* argument;
  pid_t process; /* 0 if there is nothing to join */
};

#ifdef __linux__

static int port_cpu(void) { return sched_getcpu(); }

static void port_own_affinity(port_affinity* own) {
  if (sched_getaffinity(0, sizeof own->mask, &own->mask)) CPU_ZERO(&own->mask);
}

/* An empty mask is refused, and changes nothing. */
static void port_keep_off(port_thread* thread, const port_affinity* within, int cpu) {
  cpu_set_t mask = within->mask;
  if (cpu >= 0 && cpu < CPU_SETSIZE && CPU_COUNT(&mask) > 1) CPU_CLR((size_t)cpu, &mask);
  pthread_setaffinity_np(thread->handle, sizeof mask, &mask);
}

#else

static int port_cpu(void) { return -1; }
static void port_own_affinity(port_affinity* own) { (void)own; }

static void port_keep_off(port_thread* thread, const port_affinity* within, int cpu) {
  (void)thread, (void)within, (void)cpu;
}

#endif

/* Whether port_start made this thread. It then blocks signals without being in a handler. */
static _Thread_local bool started_here;

static void* begin_thread(void* argument) {
  const port_thread* thread = argument;
  started_here = true;
  return thread->entry(thread->argument);
}

/* A handler runs with its own signal blocked. It may have interrupted malloc, which pthread_create calls. */
static bool may_be_in_handler(const sigset_t* blocked) {
  for (int number = 1; number < NSIG && !started_here; number++) {
    struct sigaction action;
    if (sigismember(blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
        action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
      return true;
  }
  return false;
}

/* The extra megabyte is for thread-local variables, which are cut from a thread's stack. */
static size_t stack_size(void) {
  const size_t megabyte = (size_t)1 << 20, unlimited = (sizeof(void*) > 4 ? 1024 : 64) * megabyte;
  struct rlimit limit;
  if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur == RLIM_INFINITY || limit.rlim_cur > SIZE_MAX / 2)
    return unlimited;
  return ((size_t)limit.rlim_cur / megabyte + 2) * megabyte;
}

static bool create_thread(port_thread* thread, void* (*entry)(void*), void* argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes)) return false;
  thread->entry = entry;
  thread->argument = argument;
  const bool started = pthread_attr_setstacksize(&attributes, stack_size()) == 0 &&
                       pthread_create(&thread->handle, &attributes, begin_thread, thread) == 0;
  pthread_attr_destroy(&attributes);
  thread->process = started ? getpid() : 0;
  return started;
}

static bool port_start(port_thread* thread, void* (*entry)(void*), void* argument) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  sigset_t asynchronous, before;
  sigfillset(&asynchronous);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&asynchronous, faults[i]);
  pthread_sigmask(SIG_BLOCK, &asynchronous, &before);
  const bool started = !may_be_in_handler(&before) && create_thread(thread, entry, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

static void port_join(port_thread* thread) {
  if (thread->process == getpid() && !pthread_equal(thread->handle, pthread_self())) {
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_join(thread->handle, NULL);
    pthread_setcancelstate(cancellable, &cancellable);
  }
  thread->process = 0;
}

static void port_on_fork(void (*handler)(void)) { pthread_atfork(NULL, NULL, handler); }

static nanoseconds port_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (nanoseconds)now.tv_sec * SECOND + now.tv_nsec;
}

static void port_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
  __asm__ volatile("pause");
#elif defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)
  __asm__ volatile("yield");
#endif
}

static void port_yield(void) { sched_yield(); }

static long port_preemptions(void) {
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage) ? 0 : usage.ru_nivcsw;
}

static void* port_map(size_t size) {
  void* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

static void port_unmap(void* pages, size_t size) { munmap(pages, size); }

static void port_prefer_large_pages(void* pages, size_t size) {
#ifdef MADV_HUGEPAGE
  madvise(pages, size, MADV_HUGEPAGE);
#else
  (void)pages, (void)size;
#endif
}

static uint64_t port_memory(void) {
  const long pages = sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : (uint64_t)1 << 32;
}

static void port_print(const char* format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const ssize_t size = length < (int)sizeof text ? length : (int)sizeof text - 1;
  for (ssize_t done = 0, step = 1; done < size && step > 0; done += step)
    step = write(STDERR_FILENO, text + done, (size_t)(size - done));
}

/* The part of the port to POSIX that deals with the program's signals and standard streams. */
#include "heddle_port.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <stdio_ext.h>
#endif

enum { PIPE_BLOCKED = 1, SIZE_BLOCKED = 2, DELAYED_FAULTS = 3 };

static int port_write_signals(void) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  return (sigismember(&mask, SIGPIPE) ? PIPE_BLOCKED : 0) | (sigismember(&mask, SIGXFSZ) ? SIZE_BLOCKED : 0);
}

static void set_blocked(int number, bool blocked) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &one, NULL);
}

static void port_adopt_write_signals(int blocked) {
  static _Thread_local int adopted = -1;
  if (blocked == adopted) return;
  adopted = blocked;
  set_blocked(SIGPIPE, blocked & PIPE_BLOCKED);
  set_blocked(SIGXFSZ, blocked & SIZE_BLOCKED);
}

static const int delayed_faults[DELAYED_FAULTS] = {SIGSEGV, SIGBUS, SIGFPE};
static void (*fault_delay)(void);

static void set_handler(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_flags = handler == SIG_DFL ? 0 : SA_NODEFER};
  action.sa_handler = handler;
  sigemptyset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

static void on_fault(int number) {
  fault_delay();
  set_handler(number, SIG_DFL);
  raise(number);
}

static int port_delay_faults(void (*delay)(void)) {
  int caught = 0;
  fault_delay = delay;
  for (int i = 0; i < DELAYED_FAULTS; i++) {
    struct sigaction old;
    if (sigaction(delayed_faults[i], NULL, &old) || old.sa_handler != SIG_DFL) continue;
    set_handler(delayed_faults[i], on_fault);
    caught |= 1 << i;
  }
  return caught;
}

static void port_release_faults(int caught) {
  for (int i = 0; i < DELAYED_FAULTS; i++)
    if (caught >> i & 1) set_handler(delayed_faults[i], SIG_DFL);
}

static bool port_input_is_file(void) {
  struct stat status;
  return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

static bool port_output_is_terminal(void) { return isatty(STDOUT_FILENO); }

static void port_unlock_streams(void) {
#ifdef __GLIBC__
  __fsetlocking(stdin, FSETLOCKING_BYCALLER);
  __fsetlocking(stderr, FSETLOCKING_BYCALLER);
  /* A read from a terminal flushes a line-buffered stdout, which another thread may be writing. */
  if (!isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO) && !__flbf(stdout))
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
#endif
}

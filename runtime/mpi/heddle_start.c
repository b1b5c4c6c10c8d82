/* The start and the end of a job. Only rank 0 gets as far as the program's constructors and `main`. */
#include <signal.h>
#include <stdio_ext.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { LARGEST_STACK = 1 << 30, STACK_GUARD = 1 << 20, ABORT_SECONDS = 5 };

/* Numbers the nodes, and shares each one's CPUs among its ranks. */
static void meet_neighbours(void) {
  MPI_Comm node;
  int here, leader = world.rank, *leaders = zeroed((size_t)world.started, sizeof *leaders);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &here);
  MPI_Bcast(&leader, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, MPI_COMM_WORLD);
  for (int rank = 0, nodes = 0; rank < world.ranks; rank++)
    world.nodes[rank] = leaders[rank] == rank ? nodes++ : world.nodes[leaders[rank]];
  free(leaders);
  const int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
  world.crowded = here > smaller(cpus, cpu_count() > 1 ? cpu_count() : cpus);
  if (!setting("HEDDLE_THREADS", NULL))
    POKE(settings.threads, (int)clamp(cpus / here, 1, smaller(cpu_count(), MAX_THREADS)));
}

/* Whether every rank has the program and the arena at the same addresses. */
static bool share_addresses(void) {
  const bool has_arena = sizeof(void*) >= sizeof(int64_t) && map_arena(ARENA_START, ARENA_BYTES, 0);
  const int64_t image = (int64_t)(uintptr_t)_end, own[3] = {!has_arena, image, -image};
  int64_t most[3];
  MPI_Allreduce(own, most, 3, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  if (world.rank == 0 && (most[0] || most[1] != -most[2]))
    port_print("heddle: warning: running on one rank, as %s\n",
               most[0] ? "a rank cannot reserve 16 TiB of addresses"
                       : "the ranks have the program at different addresses");
  return !most[0] && most[1] == -most[2];
}

/* The arena starts with the program's stack. The runtime's own frames get room on top of the user's limit. */
static void lay_out_arena(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  const uint64_t size =
      round_up(limit.rlim_cur < LARGEST_STACK ? limit.rlim_cur : LARGEST_STACK, STACK_GUARD) + STACK_GUARD;
  mprotect(pointer_to(ARENA_START), STACK_GUARD, PROT_NONE);
  stack_object.begin = ARENA_START + STACK_GUARD;
  stack_object.end = stack_object.begin + (int64_t)size;
  arena_floor = arena_next = stack_object.end + STACK_GUARD;
  start_using(&stack_object);
}

static void print_spread_stats(void) {
  EACH(each, spread_loops) {
    const spread_loop* of = *each;
    const long long parallel = of->distributed + of->threaded;
    char more[256] = "";
    if (of->keyed.on)
      snprintf(more, sizeof more, " inspections=%lld cut=%lld imbalance=%d.%03d rebalances=%lld moved=%lld",
               (long long)of->load.inspections, (long long)of->load.cut, (int)of->load.worst,
               (int)(of->load.worst * 1000) % 1000, (long long)of->load.rebalances,
               (long long)of->load.moved);
    port_print("heddle: %s %s parallel=%lld sequential=%lld distributed=%lld ranks=%d messages=%lld "
               "sent_bytes=%lld%s\n",
               of->site->heddle_where, of->site->heddle_strategy, parallel, of->sequential - parallel,
               (long long)of->distributed, world.ranks, (long long)of->messages, (long long)of->sent_bytes,
               more);
  }
  port_print("heddle: ranks=%d gathered_bytes=%lld\n", world.ranks, (long long)gathered_bytes);
}

/* MPICH's mpiexec fails on more standard input than a pipe holds. */
static void open_input(void) {
  const char* path = setting("HEDDLE_INPUT", NULL);
  if (!path || freopen(path, "r", stdin)) return;
  port_print("heddle: cannot open HEDDLE_INPUT=%.300s: %s\n", path, strerror(errno));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static pid_t first_process;

/* Left to itself, mpiexec reports the signal with which it has ended the other ranks. */
static void abort_job(int number) {
  if (getpid() == first_process) {
    alarm(ABORT_SECONDS);
    port_print("heddle: rank %d has got signal %d\n", world.rank, number);
    MPI_Abort(MPI_COMM_WORLD, 128 + number);
  }
  raise(number);
}

static void catch_crashes(void) {
  static char stack[1 << 17];
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  const struct sigaction action = {.sa_handler = abort_job, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigaction(crashes[i], &action, NULL);
}

__attribute__((constructor(101))) static void start_job(void) {
  int provided;
  first_process = getpid();
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world.started);
  if (world.started > MAX_RANKS && world.rank == 0)
    port_print("heddle: warning: only %d of the %d ranks get work\n", MAX_RANKS, world.started);
  if (world.started > 1 && share_addresses()) world.ranks = (int)smaller(world.started, MAX_RANKS);
  if (world.started > 1) {
    meet_neighbours();
    catch_crashes();
  }
  if (world.rank > 0) {
    serve();
    MPI_Finalize();
    _exit(0);
  }
  if (world.ranks > 1) lay_out_arena();
  open_input();
  /* MPICH turns the buffer off. */
  static char buffer[BUFSIZ];
  setvbuf(stdout, buffer, port_output_is_terminal() ? _IOLBF : _IOFBF, sizeof buffer);
  errno = 0;
}

/* A child of `fork` is no part of the job. */
static void end_job(void) {
  if (getpid() != first_process || world.rank > 0) return;
  first_process = 0;
  EACH(each, spread_loops)
  show_balance((*each)->site->heddle_where, &(*each)->keyed, &(*each)->load, 0, true);
  if (stats_wanted()) print_spread_stats();
  order_all((order){.kind = ORDER_STOP}, world.started);
  world.ranks = 1;
  heddle_away = heddle_copied = 0;
  MPI_Finalize();
}

/* It runs after the program's own handlers. */
__attribute__((destructor(101))) static void end_at_exit(void) {
  fflush(NULL);
  end_job();
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
_Noreturn void __real__exit(int);

_Noreturn void __wrap__exit(int status) {
  __fpurge(stdout); /* MPI would flush it */
  end_job();
  __real__exit(status);
}

_Noreturn void __wrap__Exit(int status) { __wrap__exit(status); }

/* ---- `main`, on a stack in the arena ---- */

int __real_main(int, char**, char**);
int __wrap_main(int, char**, char**);

static struct {
  int count;
  char **arguments, **environment;
} given_to_main;

static void run_main(void) {
  errno = 0;
  exit(__real_main(given_to_main.count, given_to_main.arguments, given_to_main.environment));
}

int __wrap_main(int count, char** arguments, char** environment) {
  if (world.ranks == 1) return __real_main(count, arguments, environment);
  given_to_main = (__typeof__(given_to_main)){count, arguments, environment};
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = pointer_to(stack_object.begin),
                               .ss_size = (size_t)(stack_object.end - stack_object.begin)};
  makecontext(&context, run_main, 0);
  return setcontext(&context);
}
/* NOLINTEND(bugprone-reserved-identifier) */

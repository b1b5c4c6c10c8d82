#include "support/process.h"

#include "support/error.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Threading.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <fstream>
#include <future>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace heddle {
namespace {

constexpr int writeAfresh = O_WRONLY | O_CREAT | O_TRUNC;
constexpr mode_t ownerOnly = 0600;

std::vector<char*> pointersTo(const Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words environmentWith(const Words& settings) {
  Words all = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto overrides = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(settings, overrides)) all.emplace_back(*entry);
  }
  return all;
}

void addRedirections(posix_spawn_file_actions_t& actions, const Command& command) {
  const auto open = [&](int stream, const fs::path& path, int flags) {
    if (!path.empty()) posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), flags, ownerOnly);
  };
  open(STDIN_FILENO, command.input, O_RDONLY);
  open(STDOUT_FILENO, command.output, writeAfresh | O_APPEND);
  open(STDERR_FILENO, command.errors, writeAfresh | O_APPEND);
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
}

[[noreturn]] void cannotRun(const std::string& program, int error) {
  throw InputError(fmt::format("cannot run '{}': {}", program, std::strerror(error)));
}

/// The handler gets a stack of its own, since the crash may be that this thread's is used up.
void handleCrashes(void (*handler)(int)) {
  static std::array<char, 1 << 16> memory;
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigaction(signal, &action, nullptr);
}

/// Some programs, such as `timeout`, leave the process group. Linux still lists them as children.
void killWithDescendants(pid_t process) {
  kill(process, SIGSTOP);
  std::error_code ignored;
  for (const fs::path& thread : fs::directory_iterator(fmt::format("/proc/{}/task", process), ignored)) {
    std::ifstream children(thread / "children");
    for (pid_t child = 0; children >> child;) killWithDescendants(child);
  }
  kill(process, SIGKILL);
}

/// It stays to be waited for, so its number is not used again.
bool hasEnded(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

} // namespace

Process::Process(const Command& command) : timeout_(command.timeout) {
  const Words environment = environmentWith(command.environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  addRedirections(actions, command);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (timeout_) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, command.words.front().c_str(), &actions, &attributes,
                                 pointersTo(command.words).data(), pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannotRun(command.words.front(), error);
}

Process::Process(const std::function<int()>& body, const fs::path& errors) : id_(fork()) {
  if (id_ < 0) cannotRun("heddle", errno);
  if (id_ > 0) return;
  DeferredSignals::cancelAll();
  dup2(open(errors.c_str(), writeAfresh | O_CLOEXEC, ownerOnly), STDERR_FILENO);
  // Unwinding must stop here: the callers' destructors belong to the parent.
  _exit([&]() noexcept { return body(); }());
}

Process::~Process() {
  if (id_ <= 0) return;
  if (timeout_) {
    killWithDescendants(id_);
    kill(-id_, SIGKILL);
  } else {
    kill(id_, SIGTERM);
  }
  waitpid(id_, nullptr, 0);
}

void Process::awaitEndOrTimeout() const {
  pollfd ending{.fd = static_cast<int>(syscall(SYS_pidfd_open, id_, 0)), .events = POLLIN};
  const auto closing = llvm::make_scope_exit([&] { close(ending.fd); });
  const double longestNap = ending.fd < 0 ? 0.001 : 1;
  while (!hasEnded(id_)) {
    const Seconds left = *timeout_ - (std::chrono::steady_clock::now() - start_);
    if (left.count() <= 0) throw TimedOut(fmt::format("the command ran past {:g} s", timeout_->count()));
    poll(&ending, 1, static_cast<int>(std::ceil(1000 * std::min(left.count(), longestNap))));
    throwIfInterrupted();
  }
}

int Process::wait() {
  int status = 0;
  throwIfInterrupted();
  if (timeout_) awaitEndOrTimeout();
  while (waitpid(id_, &status, 0) < 0) {
    ensure(errno == EINTR, "a child process was lost");
    throwIfInterrupted();
  }
  id_ = 0;
  throwIfInterrupted();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run(const Command& command) { return Process(command).wait(); }

std::vector<int> runAll(const std::vector<Command>& commands) {
  const std::size_t width = llvm::hardware_concurrency().compute_thread_count();
  std::deque<Process> started;
  std::vector<int> statuses;
  while (statuses.size() < commands.size()) {
    if (started.size() < std::min(commands.size(), statuses.size() + width))
      started.emplace_back(commands[started.size()]);
    else
      statuses.push_back(started[statuses.size()].wait());
  }
  return statuses;
}

void become(const Words& words) {
  execvp(words.front().c_str(), pointersTo(words).data());
  cannotRun(words.front(), errno);
}

void runOnLargeStack(const std::function<void()>& work, void (*onCrash)(int)) {
  constexpr std::optional<unsigned> stackBytes = 512U << 20U;
  std::packaged_task<void()> task(work);
  llvm::thread(stackBytes, [&] {
    handleCrashes(onCrash);
    task();
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
  }).join();
  task.get_future().get();
}

} // namespace heddle

// Child processes. No shell comes between a Command and the program that it names.
#pragma once

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <chrono>
#include <functional>
#include <optional>
#include <sys/types.h>

namespace heddle {

using Seconds = std::chrono::duration<double>;
/// How long something may take, if there is a limit.
using Timeout = std::optional<Seconds>;

/// A command ran past its timeout. When its Process goes, it is ended with all that it started.
struct TimedOut : InputError {
  using InputError::InputError;
};

struct Command {
  Words words;
  fs::path directory; ///< Empty for ours.
  Words environment;  ///< `NAME=VALUE` entries that go on top of ours.
  // Each stream is ours if its path is empty. `output` and `errors` may be one file.
  fs::path input;
  fs::path output;
  fs::path errors;
  Timeout timeout; ///< With one, it runs in a process group of its own.
};

/// A running child. One that nobody has waited for is ended when this goes.
class Process {
public:
  /// Throws InputError if the program cannot be started.
  explicit Process(const Command& command);
  /// Forks. The child runs `body` with its stderr sent to `errors`, and exits with the result.
  Process(const std::function<int()>& body, const fs::path& errors);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// The status as a shell gives it: 128 + N after signal N. Throws Interrupted and TimedOut.
  int wait();

private:
  void awaitEndOrTimeout() const;

  pid_t id_ = 0;
  Timeout timeout_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

int run(const Command& command);

/// Runs as many at a time as there are processors, and returns their statuses.
std::vector<int> runAll(const std::vector<Command>& commands);

/// Replaces this process. Throws InputError if the program cannot be started.
[[noreturn]] void become(const Words& words);

/// Runs deeply recursive `work` on a stack that is large enough, and passes on its exception.
/// If it crashes, `onCrash` is called as a signal handler.
void runOnLargeStack(const std::function<void()>& work, void (*onCrash)(int signal));

} // namespace heddle

// Exit statuses, and the errors that lead to them.
#pragma once

#include <functional>
#include <stdexcept>

namespace heddle::cli {

namespace status {
constexpr int done = 0;
constexpr int failed = 1; ///< Bad input or a failed check.
constexpr int usage = 2;
constexpr int bug = 70;
} // namespace status

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The C compiler failed. The message is all that it printed.
struct CompilerError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns the status of `command`, or prints the error that it throws and returns the status for that.
int statusOf(const std::function<int()>& command);

/// A signal handler that ends the process as a bug does.
void reportCrash(int signal);

} // namespace heddle::cli

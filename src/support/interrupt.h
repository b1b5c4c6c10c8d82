// Turns the signals that end a process into an exception, so that destructors can clean up first.
#pragma once

#include <array>
#include <csignal>

namespace heddle {

/// Whoever catches this raises the signal again.
struct Interrupted {
  int signal = 0;
};

/// While one lives, an ending signal is only recorded, and breaks off a wait for a process.
class DeferredSignals {
public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  /// For a forked child, which has nothing of its own to clean up.
  static void cancelAll();

private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGPIPE, SIGTERM};
  std::array<struct sigaction, signals.size()> before_{};
};

void throwIfInterrupted();

} // namespace heddle

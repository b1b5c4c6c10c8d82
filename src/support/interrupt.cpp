#include "support/interrupt.h"

namespace heddle {
namespace {

volatile std::sig_atomic_t received = 0;

void record(int signal) { received = signal; }

} // namespace

DeferredSignals::DeferredSignals() {
  struct sigaction action{};
  action.sa_handler = record;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &before_[i]);
    if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
  }
}

DeferredSignals::~DeferredSignals() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
}

void DeferredSignals::cancelAll() {
  for (const int signal : signals) std::signal(signal, SIG_DFL);
}

void throwIfInterrupted() {
  if (received != 0) throw Interrupted{received};
}

} // namespace heddle

// The two ways in which heddle stops. A loop that it declines is neither: see analysis/refusal.h.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace heddle {

/// The user gave us something that we cannot use. Exit status 1.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One of heddle's own invariants is broken. Exit status 70.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

[[noreturn]] inline void bug(std::string_view what,
                             std::source_location at = std::source_location::current()) {
  throw InternalError(std::string(what) + " in " + at.function_name());
}

inline void ensure(bool holds, std::string_view what,
                   std::source_location at = std::source_location::current()) {
  if (!holds) bug(what, at);
}

} // namespace heddle

// How the front end gives up on a file. `parse` turns this into `Parsed::problem`.
#pragma once

#include "ir/source.h"

#include <fmt/format.h>
#include <stdexcept>

namespace heddle::frontend {

/// The unit may be valid C, but we cannot be sure of what the user's compiler would make of it.
struct Unsupported : std::runtime_error {
  explicit Unsupported(const std::string& message, const ir::Location& at = {})
      : std::runtime_error(message),
        place(at ? fmt::format("{}:{}:{}", at.file->path, at.line, at.column) : std::string()) {}
  Unsupported(const std::string& message, std::string place)
      : std::runtime_error(message), place(std::move(place)) {}

  std::string place; ///< `file:line:col`, or empty if the whole file is meant.
};

} // namespace heddle::frontend

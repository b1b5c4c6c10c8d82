// Graphs in METIS's format, and the coordinates of their vertices. docs/partition.md describes both.
#pragma once

#include "ir/source.h"
#include "partition/graph.h"
#include "support/error.h"

namespace heddle::partition {

/// A mistake in one of these files.
struct FormatError : InputError {
  FormatError(const ir::Location& at, const std::string& message) : InputError(message), location(at) {}

  ir::Location location; ///< Valid while the file is.
};

/// Memory grows with the file, whatever its header says. Throws FormatError.
Graph readGraph(const ir::File& file);

/// Throws FormatError.
void readCoordinates(const ir::File& file, Graph& graph);

} // namespace heddle::partition

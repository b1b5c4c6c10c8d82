// How a strategy describes a region to the model, and how a profile's times fall to the region's parts.
#pragma once

#include "model/measured.h"
#include "model/task_graph.h"

#include <set>

namespace heddle::model {

struct Shape {
  /// Code that lies in one part.
  struct Piece {
    std::size_t part = 0;
    /// Its static cost. Pieces that were only timed together share their time in this proportion.
    double estimate = 1;
    std::vector<const ir::Node*> around; ///< The statements and calls that hold it, the nearest first.
  };

  Region region; ///< Without counts and times.
  std::vector<Piece> pieces;
  /// A node that is not here goes with the call that leads to it.
  std::map<const ir::Node*, std::size_t> pieceOf;
  const ir::Stmt* loop = nullptr; ///< Whose iterations the region has; null for tasks.

  void assign(const ir::Stmt& code, std::size_t piece);
};

/// A region in one context.
struct Timed {
  Region region;
  std::vector<Profile::Iteration> rows; ///< Which iterations its samples are.
  /// For each context in the region, the parts that it and the contexts under it lie in.
  std::map<std::size_t, std::set<std::size_t>> partsOf;
};

/// `roots` are the contexts that make up the region.
Timed timeShape(const Shape& shape, const Measured& measured, const std::vector<std::size_t>& roots);

/// A function of the user's that `code` calls, or else its line.
std::string nameOfCode(const ir::Stmt& code, const ir::Location& location);

} // namespace heddle::model

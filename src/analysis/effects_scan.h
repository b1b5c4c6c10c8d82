// What a piece of code does by itself, without what the bodies that it calls do.
#pragma once

#include "analysis/effects.h"

#include <functional>

namespace heddle::analysis {

/// How the program as a whole uses the library, which decides what some hidden state is ordered with.
struct LibraryUse {
  LibraryUse(const ir::Program& program, const Library& library, const PointsTo& pointsTo);

  bool readsErrno = false;
  bool writesFiles = false;      ///< What it reads may be what it wrote.
  bool hasCustomStreams = false; ///< A stream may be the program's own memory, or run its code.
  std::map<std::string_view, const ir::Expr*> calls; ///< The first of each system function.
};

struct OwnEffects {
  Effects effects;
  std::vector<std::pair<const ir::Expr*, const ir::Function*>> calls; ///< Of bodies, in source order.
  bool runsUnseenCode = false;
};

/// Keeps the first hazard of each kind.
void addHazard(std::vector<Hazard>& hazards, const Hazard& hazard);

class EffectScanner {
public:
  /// Is told of each read, and of the node that makes it.
  using ReadListener = std::function<void(const Object&, const ir::Expr&)>;

  EffectScanner(const Library& library, const PointsTo& pointsTo, const LibraryUse& use)
      : library_(library), pointsTo_(pointsTo), use_(use) {}

  OwnEffects scan(const ir::Stmt& stmt) const;
  OwnEffects scan(const ir::Expr& expr) const;
  /// Leaves out the accesses that name a local: they are to the instance that this call makes.
  OwnEffects scan(const ir::Function& function, const ReadListener& listener) const;
  Effects besidesArguments(const LibraryFunction& function) const;

private:
  class Pass;

  const Library& library_;
  const PointsTo& pointsTo_;
  const LibraryUse& use_;
};

} // namespace heddle::analysis

// Why a loop stays sequential. docs/refusals.md has an entry for each name.
#pragma once

#include "ir/source.h"

#include <vector>

namespace heddle::analysis {

enum class Reason : std::uint8_t {
  Dependence,
  MayAlias,
  FloatReduction,
  LiveScratch,
  OrderedEffect,
  UnknownCall,
  Opaque,
  Volatile,
  ThreadLocal,
  EarlyExit,
  NotCounted,
  CannotMove,
  NotOpenMp,
  NotAffine,
  OverBudget,
  TooSmall,
  InsideParallel,
  InnerIsBetter,
  Unreachable,
  Excluded,
};

/// The name in messages, JSON and the docs, such as "may-alias".
std::string_view nameOf(Reason reason);

/// A place that a refusal points at with a caret.
struct Evidence {
  ir::Location location;
  std::string message; ///< Such as "one iteration writes 'a' here".
};

struct Refusal {
  Reason reason = Reason::Dependence;
  std::string message; ///< One clause, without a capital or a full stop.
  std::string culprit; ///< The variable or function to blame, if there is one.
  std::vector<Evidence> evidence;
  std::string remedy; ///< What would unblock it, if anything would.
};

} // namespace heddle::analysis

#include "analysis/refusal.h"

#include "support/error.h"

namespace heddle::analysis {

std::string_view nameOf(Reason reason) {
  switch (reason) {
  case Reason::Dependence: return "dependence";
  case Reason::MayAlias: return "may-alias";
  case Reason::FloatReduction: return "float-reduction";
  case Reason::LiveScratch: return "live-scratch";
  case Reason::OrderedEffect: return "ordered-effect";
  case Reason::UnknownCall: return "unknown-call";
  case Reason::Opaque: return "opaque";
  case Reason::Volatile: return "volatile";
  case Reason::ThreadLocal: return "thread-local";
  case Reason::EarlyExit: return "early-exit";
  case Reason::NotCounted: return "not-counted";
  case Reason::CannotMove: return "cannot-move";
  case Reason::NotOpenMp: return "not-openmp";
  case Reason::NotAffine: return "not-affine";
  case Reason::OverBudget: return "over-budget";
  case Reason::TooSmall: return "too-small";
  case Reason::InsideParallel: return "inside-parallel";
  case Reason::InnerIsBetter: return "inner-is-better";
  case Reason::Unreachable: return "unreachable";
  case Reason::Excluded: return "excluded";
  }
  bug("a reason without a name");
}

} // namespace heddle::analysis

// The affine regions of one pass of the default plan.
#pragma once

#include "search/affine_choice.h"
#include "search/call_context.h"
#include "search/realize.h"

namespace heddle::search {

class AffinePlanner {
public:
  /// A pass that `isSketch` only notes which loops it would take, and spares itself their code.
  AffinePlanner(AffineChoice& choice, Realizer& realizer, CallContext& context, bool isSketch)
      : choice_(choice), realizer_(realizer), context_(context), isSketch_(isSketch) {}

  /// Tries the run that starts at this child of `parent`, unless the child was part of an earlier run.
  void planFrom(const ir::Function& function, const ir::Stmt& parent, std::size_t child, int depth);

  /// The outermost loops of its regions.
  const std::set<const ir::Stmt*>& loops() const { return loops_; }
  std::optional<analysis::Refusal> whyNot(const ir::Stmt& loop) const;

private:
  void planRun(const ir::Function& function, const Run& run, int depth);
  std::optional<analysis::Refusal> take(const Run& run, const AffineCandidate& candidate);

  AffineChoice& choice_;
  Realizer& realizer_;
  CallContext& context_;
  const bool isSketch_;
  std::set<const ir::Stmt*> tried_;
  std::set<const ir::Stmt*> loops_;
  std::map<const ir::Stmt*, analysis::Refusal> refusals_;
};

} // namespace heddle::search

// The interior of a loop: its body without the border conditions, and when that body may be run.
#pragma once

#include "ir/builder.h"
#include "transform/counted.h"

namespace heddle::transform {

class Interior {
public:
  /// Whether the interior is some of the loop's iterations, or all of them or none.
  enum class Extent : std::uint8_t { Range, Whole };

  Interior(const analysis::Facts& facts, const ir::Builder& build, const ir::Function& function,
           const ir::Stmt& loop, const Counted& counted, Extent extent);

  /// Of the loop's counter. If it is absent, nothing else is set.
  std::optional<Span> span;
  const ir::Stmt* body = nullptr;
  /// In the interior none of these is negative. For a Range they may hold the counter, times 1 or -1.
  std::vector<Linear> margins;
  /// The source's own reference to each variable in `margins` and `span`.
  std::map<const ir::Variable*, const ir::Expr*> references;

private:
  using Margins = std::vector<Linear>;

  bool isFixed(const ir::Variable& variable) const;
  std::optional<Linear> meaningOf(const ir::Variable& variable) const;
  const ir::Stmt* strip(const ir::Stmt& stmt);
  const ir::Expr* strip(const ir::Expr& expr);
  template <class Branch>
  std::optional<bool> settle(const ir::Expr& condition, const Branch* then, const Branch* otherwise);
  bool require(const ir::Expr& condition, bool outcome, Margins& needed) const;
  std::optional<Linear> marginOf(const ir::Expr& comparison, bool outcome) const;
  std::optional<Linear> awayFromZero(const std::optional<Linear>& value) const;

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const ir::Stmt& loop_;
  const ir::Variable& counter_;
  const Extent extent_;
  const analysis::VariableSet set_;
  const Meaning meaning_ = [this](const ir::Variable& variable) { return meaningOf(variable); };
  std::vector<Span> spans_; ///< Of the loops around the statement in hand.
  std::map<const ir::Variable*, std::optional<Linear>> locals_;
};

} // namespace heddle::transform

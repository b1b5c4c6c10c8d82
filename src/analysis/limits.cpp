#include "analysis/limits.h"

#include "analysis/liveness.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::analysis {
namespace {

constexpr std::size_t mostNodes = 200'000;
constexpr std::size_t mostLoops = 500;
constexpr std::size_t deepestNesting = 1000;
constexpr std::size_t deepestNest = 16;
constexpr std::size_t mostLivenessSteps = 5'000'000;
/// Liveness is quick in a function of up to this many nodes, whatever its shape.
constexpr std::size_t fewNodes = 2000;

struct Size {
  std::size_t nodes = 0;
  std::size_t loops = 0;
  std::size_t depth = 0;
  std::size_t loopDepth = 0;

  void add(const Size& child) {
    *this = {nodes + child.nodes, loops + child.loops, std::max(depth, child.depth),
             std::max(loopDepth, child.loopDepth)};
  }
  Size within(std::size_t levels, std::size_t loop) const {
    return {nodes + 1, loops + loop, depth + levels, loopDepth + loop};
  }
};

Size sizeOf(const ir::Stmt& stmt);

Size sizeOf(const ir::Expr& expr) {
  Size size = expr.body ? sizeOf(*expr.body) : Size();
  for (const ir::Expr* operand : expr.operands) size.add(sizeOf(*operand));
  return size.within(1, 0);
}

Size sizeOf(const ir::Stmt& stmt) {
  Size size;
  for (const ir::Expr* expr : stmt.exprs)
    if (expr) size.add(sizeOf(*expr));
  for (const ir::Stmt* child : stmt.stmts)
    if (child) size.add(sizeOf(*child));
  const bool repeats = stmt.isLoop() && !(stmt.condition() && stmt.condition()->constant == 0);
  // A run of `case` labels is a chain in the tree, but no nesting in the text.
  return size.within(stmt.kind == ir::StmtKind::Case ? 0 : 1, repeats ? 1 : 0);
}

} // namespace

ProgramTooLarge::ProgramTooLarge(std::size_t limit, std::string_view units)
    : InputError(fmt::format("the program is past the limit of {} {}", limit, units)) {}

std::optional<Refusal> whyTooLarge(const ir::Function& function) {
  const auto past = [&](std::size_t limit, std::string_view units) {
    return Refusal{
        .reason = Reason::OverBudget,
        .message = fmt::format("the function '{}' is past the limit of {} {}", function.name, limit, units),
        .culprit = function.name,
        .remedy = "move the loop to a function of its own"};
  };
  const Size size = sizeOf(*function.body);
  if (size.nodes > mostNodes) return past(mostNodes, "statements and expressions");
  if (size.depth > deepestNesting) return past(deepestNesting, "levels of nesting");
  if (size.loops > mostLoops) return past(mostLoops, "loops");
  if (size.nodes > fewNodes && !isLivenessWithin(function, mostLivenessSteps))
    return past(mostLivenessSteps, "steps to follow its variables along its jumps");
  return std::nullopt;
}

std::optional<Refusal> whyTooDeep(const ir::Stmt& loop) {
  if (sizeOf(loop).loopDepth <= deepestNest) return std::nullopt;
  return Refusal{.reason = Reason::OverBudget,
                 .message = fmt::format("it is past the limit of {} nested loops", deepestNest),
                 .remedy = "move its inner loops to a function"};
}

} // namespace heddle::analysis

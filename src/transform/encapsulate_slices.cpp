#include "transform/encapsulate_slices.h"

#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform::encapsulation {
namespace {

using ir::ExprKind;
using ir::Op;

/// A chain is copied into every function that needs it, so a long one is cut.
constexpr std::size_t longestChain = 48;

class Slicer {
public:
  Slicer(const Safety& safety, const ir::Builder& build, const Steps& steps, const Surroundings& around)
      : safety_(safety), build_(build), run_(steps), steps_(steps.all), around_(around) {}

  std::vector<Slice> run() {
    for (StepId id = 0; id < steps_.size(); ++id)
      if (steps_[id].target) staying_.insert(id);
    for (const auto& [variable, id] : run_.versions)
      if (around_.live.contains(variable)) staying_.insert(id);
    if (around_.endsInTest) staying_.insert(steps_.size() - 1);
    for (;;) {
      std::vector<Slice> slices;
      slices.reserve(staying_.size());
      for (const StepId id : staying_) slices.push_back(slice(id));
      if (wanted_.empty() && givenUp_) throw GivenUp(*givenUp_);
      if (wanted_.empty()) return slices;
      staying_.insert(wanted_.begin(), wanted_.end());
      wanted_.clear();
      givenUp_.reset();
    }
  }

private:
  /// An expression that the call evaluates for a step.
  struct Read {
    Slice::Place place;
    Slice::Argument argument;
    StepId anchor = 0; ///< The nearest step that needs it and could stay.
  };

  Slice slice(StepId id) {
    slice_ = {.result = id};
    reads_.clear();
    gather(id, id);
    const Step& step = steps_[id];
    if (step.target) checkAtCall(*step.target, id, id);
    if (step.target && !step.guards.empty()) addIdentity(id);
    for (const bool isGuarded : {false, true})
      for (const Read& read : reads_)
        if (read.argument.guards.empty() != isGuarded) pass(read);
    return std::move(slice_);
  }

  void giveUp(StepId id, std::string why) {
    if (!givenUp_) givenUp_ = {steps_[id].stmt, std::move(why)};
  }

  void addIdentity(StepId id) {
    const ir::Expr& target = *steps_[id].target;
    if (!safety_.isAlwaysThere(target) || analysis::rootVariable(target)->type->innermost().isConst)
      giveUp(id, fmt::format("may be all that makes the write to '{}' safe", analysis::nameFor(target)));
    reads_.push_back({{id, &target}, {loadOf(build_, target)}, id});
  }

  void gather(StepId id, StepId anchor) {
    const Step& step = steps_[id];
    if (!slice_.steps.insert(id).second) return;
    if (step.guards.empty() && step.variable) anchor = id;
    if (slice_.steps.size() > longestChain && anchor == id && id != slice_.result) {
      wanted_.insert(id);
      return;
    }
    for (const Guard& guard : step.guards) gather(guard.step, anchor);
    if (step.choice)
      for (const auto part :
           {std::optional(step.choice->condition), step.choice->then, step.choice->otherwise})
        if (part) gather(*part, anchor);
    if (step.value) gather(*step.value, step.guards, id, anchor);
  }

  void gather(const ir::Expr& expr, const Guards& guards, StepId id, StepId anchor) {
    const Step& step = steps_[id];
    const ir::Variable* variable = ir::loadedVariable(expr);
    const auto version = variable ? step.versions.find(variable) : step.versions.end();
    if (version != step.versions.end() && !staying_.contains(version->second)) {
      slice_.computed[{id, &expr}] = version->second;
      return gather(version->second, anchor);
    }
    if (!isComputable(expr)) {
      const bool isSafe = version != step.versions.end() || isAlwaysSafe(expr);
      if (step.choice && !isSafe)
        giveUp(id, fmt::format("sets '{}' in one branch only, and that may have no value yet",
                               step.variable->name));
      reads_.push_back({{id, &expr}, {&expr, isSafe ? Guards() : guards}, anchor});
      return;
    }
    const bool branches = expr.kind == ExprKind::Conditional || expr.op == Op::And || expr.op == Op::Or;
    for (std::size_t i = expr.kind == ExprKind::Call ? 1 : 0; i < expr.operands.size(); ++i) {
      Guards inner = guards;
      if (branches && i > 0) inner.push_back({expr.operands[0], i == 1 && expr.op != Op::Or, id});
      gather(expr.operand(i), inner, id, anchor);
    }
  }

  /// Whether the node itself means the same in another function.
  bool isComputable(const ir::Expr& expr) const {
    const bool isCall = expr.kind == ExprKind::Call;
    const bool isOperator = expr.kind == ExprKind::Cast || expr.kind == ExprKind::Unary ||
                            expr.kind == ExprKind::Binary || expr.kind == ExprKind::Conditional;
    if (!expr.mentions.declarations.empty()) return false;
    if (expr.kind == ExprKind::SizeOf) return expr.constant && expr.operands.empty();
    if (!isOperator && !(isCall && safety_.isMovable(expr, around_.function)))
      return expr.kind == ExprKind::Constant;
    return std::all_of(expr.operands.begin() + (isCall ? 1 : 0), expr.operands.end(),
                       [](const ir::Expr* operand) { return isNumber(*operand->type); });
  }

  bool isAlwaysSafe(const ir::Expr& expr) const {
    const ir::Variable* variable = ir::loadedVariable(expr);
    if (variable && safety_.isScalar(*variable)) return around_.set.contains(variable);
    return expr.constant || (expr.kind == ExprKind::Load && safety_.isAlwaysThere(expr.operand(0)));
  }

  void pass(const Read& read) {
    const Slice::Argument& wanted = read.argument;
    checkAtCall(*wanted.value, read.place.first, read.anchor);
    const auto found = std::ranges::find_if(slice_.arguments, [&](const Slice::Argument& other) {
      return (other.guards.empty() || other.guards == wanted.guards) &&
             ir::sameExpr(*other.value, *wanted.value) &&
             other.value->type->builtinName == wanted.value->type->builtinName;
    });
    slice_.passed[read.place] = found - slice_.arguments.begin();
    if (found != slice_.arguments.end()) return;
    slice_.arguments.push_back(wanted);
    for (const Guard& guard : wanted.guards) checkAtCall(*guard.condition, guard.step, read.anchor);
  }

  /// Sees to it that `expr`, as written for step `id`, has the same value at the call.
  void checkAtCall(const ir::Expr& expr, StepId id, StepId anchor) {
    const analysis::VariableSet named = analysis::syntaxOf(*build_.evaluate(&expr)).named;
    for (const ir::Variable* variable : named) {
      const auto version = steps_[id].versions.find(variable);
      const bool hasVersion = version != steps_[id].versions.end();
      if (run_.vanishing.contains(variable) || (hasVersion && !steps_[version->second].guards.empty()))
        giveUp(hasVersion ? version->second : id,
               fmt::format("sets '{}', which a subscript or a protected read needs", variable->name));
      else if (hasVersion && !staying_.contains(version->second))
        wanted_.insert(version->second);
    }
    const analysis::ObjectSet reads = safety_.facts.effects.of(expr).reads;
    for (auto later = staying_.upper_bound(id); later != staying_.end() && *later < slice_.result; ++later) {
      const Step& step = steps_[*later];
      // Effects leave out the locals whose address is not taken, structs among them.
      const ir::Variable* root = step.target ? analysis::rootVariable(*step.target) : step.variable;
      const bool overwrites =
          (root && named.contains(root)) ||
          (step.target && safety_.facts.pointsTo.ofLvalue(*step.target).mayOverlap(reads));
      if (overwrites && anchor != slice_.result)
        wanted_.insert(anchor);
      else if (overwrites)
        giveUp(id, fmt::format("may overwrite '{}' before its last use",
                               step.target ? analysis::nameFor(*step.target) : step.variable->name));
    }
  }

  const Safety& safety_;
  const ir::Builder& build_;
  const Steps& run_;
  const std::vector<Step>& steps_;
  const Surroundings& around_;
  std::set<StepId> staying_;
  std::set<StepId> wanted_; ///< To stay as well.
  std::optional<GivenUp> givenUp_;
  Slice slice_;
  std::vector<Read> reads_;
};

} // namespace

std::vector<Slice> slicesOf(const Safety& safety, const ir::Builder& build, const Steps& steps,
                            const Surroundings& around) {
  return Slicer(safety, build, steps, around).run();
}

} // namespace heddle::transform::encapsulation

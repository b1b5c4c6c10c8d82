#include "transform/encapsulate_function.h"

#include "ir/splice.h"
#include "ir/walk.h"
#include "transform/reach.h"

#include <fmt/format.h>
#include <ranges>

namespace heddle::transform::encapsulation {
namespace {

std::string lastWordOf(const ir::Expr& expr) {
  if (expr.constant) return "constant";
  const std::string name = analysis::nameFor(expr);
  const std::string word = name.substr(name.find_last_of(".>") + 1);
  return word.empty() ? "value" : word;
}

class Writer {
public:
  Writer(const ir::Builder& build, const std::vector<Step>& steps, const Slice& slice)
      : build_(build), steps_(steps), slice_(slice) {}

  Capsule run(const std::string& name) {
    for (const StepId id : slice_.steps) {
      taken_.insert(steps_[id].type->name);
      if (steps_[id].value) addOtherNames(*steps_[id].value, taken_);
    }
    ir::Builder::Exprs arguments;
    for (const Slice::Argument& argument : slice_.arguments) {
      const ir::Expr& value = *argument.value;
      parameters_.push_back(&variable(lastWordOf(value), ir::loadedVariable(value), value.type));
      arguments.push_back(protect(argument));
    }
    const Step& result = steps_[slice_.result];
    const auto old = slice_.passed.find({slice_.result, result.target});
    const ir::Expr* value =
        guarded(slice_.result, old == slice_.passed.end() ? nullptr : parameter(old->second));
    body_.push_back(build_.jump(ir::StmtKind::Return, value));
    const ir::Function& function = build_.function(name, typeFor(result.type), parameters_);
    return {build_.define(function, build_.block(body_)), build_.call(function, arguments)};
  }

private:
  const ir::Type* typeFor(const ir::Type* type) const {
    return isFileScope(*type) ? build_.unqualified(type) : build_.portable(type);
  }

  /// The first that stands for a variable keeps its name, so that macros can go on using it.
  const ir::Variable& variable(const std::string& word, const ir::Variable* original, const ir::Type* type) {
    std::string name = original ? word : "heddle_" + word;
    for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("heddle_{}_{}", word, copy);
    return build_.variable(name, typeFor(type));
  }

  const ir::Expr* parameter(std::size_t index) const { return build_.ref(*parameters_[index]); }

  const ir::Expr* choose(const ir::Expr* condition, bool outcome, const ir::Expr* value,
                         const ir::Expr* other) const {
    return outcome ? build_.conditional(condition, value, other)
                   : build_.conditional(condition, other, value);
  }

  const ir::Expr* protect(const Slice::Argument& argument) const {
    const ir::Expr* value = argument.value;
    for (const Guard& guard : argument.guards | std::views::reverse)
      value = choose(guard.condition, guard.outcome, value, build_.integer(0));
    return value;
  }

  /// The variable that holds a step's value, declared on first use.
  const ir::Expr* named(StepId id) {
    if (!locals_.contains(id)) {
      const Step& step = steps_[id];
      const ir::Expr* value = guarded(id, build_.integer(0));
      locals_[id] = &variable(wordFor(step), step.variable, step.type);
      body_.push_back(build_.declare(*locals_[id], value));
    }
    return build_.ref(*locals_[id]);
  }

  /// A step's value where its `if`s lead to it, and `other` elsewhere.
  const ir::Expr* guarded(StepId id, const ir::Expr* other) {
    const Step& step = steps_[id];
    const ir::Expr* value = step.guards.empty() ? valueOf(id) : converted(id);
    for (const Guard& guard : step.guards | std::views::reverse)
      value = choose(named(guard.step), guard.outcome, value, other);
    return value;
  }

  /// A ternary would convert its branches to a common type, which may lose what an assignment would not.
  const ir::Expr* converted(StepId id) {
    const Step& step = steps_[id];
    if (step.choice) return valueOf(id);
    const bool isExact = ir::withoutImplicitCasts(*step.value).type->builtinName == step.type->builtinName ||
                         ir::withoutImplicitCasts(*step.value).constant == 0;
    return isExact ? valueOf(id) : build_.cast(typeFor(step.type), valueOf(id));
  }

  const ir::Expr* valueOf(StepId id) {
    const Step& step = steps_[id];
    if (!step.choice) return bound(*step.value, id);
    const auto branch = [&](std::optional<StepId> last) {
      return last ? converted(*last) : bound(*step.value, id);
    };
    const ir::Expr* condition = named(step.choice->condition);
    const ir::Expr* then = branch(step.choice->then);
    return build_.conditional(condition, then, branch(step.choice->otherwise));
  }

  /// `expr`, which is part of a step, in terms of the function's own variables.
  const ir::Expr* bound(const ir::Expr& expr, StepId id) {
    const auto passed = slice_.passed.find({id, &expr});
    const auto computed = slice_.computed.find({id, &expr});
    const ir::Expr* own = passed != slice_.passed.end()       ? parameter(passed->second)
                          : computed != slice_.computed.end() ? named(computed->second)
                                                              : nullptr;
    const ir::Variable* original = ir::loadedVariable(expr);
    if (own) return original && original->name == own->variable->name ? &expr : own;
    ir::Builder::Exprs operands = expr.operands;
    for (const ir::Expr*& operand : operands) operand = bound(*operand, id);
    if (operands == expr.operands) return &expr;
    ir::Expr& copy = build_.program.make(expr);
    copy.operands = std::move(operands);
    copy.origin = &expr;
    return &copy;
  }

  const ir::Builder& build_;
  const std::vector<Step>& steps_;
  const Slice& slice_;
  std::set<std::string> taken_;
  std::vector<const ir::Variable*> parameters_;
  std::map<StepId, const ir::Variable*> locals_;
  ir::Builder::Stmts body_;
};

} // namespace

Capsule capsuleOf(const ir::Builder& build, const std::vector<Step>& steps, const Slice& slice,
                  const std::string& name) {
  return Writer(build, steps, slice).run(name);
}

std::string wordFor(const Step& step) {
  if (step.variable) return step.variable->name;
  if (step.target) return lastWordOf(*step.target);
  return step.isCondition ? "if" : "value";
}

void addOtherNames(const ir::Expr& expr, std::set<std::string>& names) {
  ir::forEachExpr(expr, [&](const ir::Expr& part) {
    names.insert({part.text, part.type->name, part.otherType ? part.otherType->name : "",
                  part.function ? part.function->name : ""});
    if (part.type->element) names.insert(ir::specifierOf(*part.type).name);
  });
}

} // namespace heddle::transform::encapsulation

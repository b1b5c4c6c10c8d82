// The walker's calls: into a callee's body, through its summary, or by the library's table.
#include "analysis/walker.h"
#include "ir/walk.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace heddle::analysis {
namespace {

/// Past this many steps, callees count with their summaries.
constexpr std::size_t enteringBudget = 60'000;
constexpr std::size_t maxCallDepth = 24;
constexpr double summarizedCost = 300;
constexpr double costPerByte = 1.0 / 16;
constexpr std::array<std::string_view, 7> returnTheirTarget{"memset",  "memcpy", "memmove", "strcpy",
                                                            "strncpy", "strcat", "strncat"};

ObjectSet withoutHidden(const ObjectSet& objects) {
  const auto isHidden = [](const Object* object) { return object->kind == Object::Kind::Hidden; };
  if (std::ranges::none_of(objects, isHidden)) return objects;
  ObjectSet kept;
  for (const Object* object : objects)
    if (!isHidden(object)) kept.insert(*object);
  return kept;
}

} // namespace

Value Walker::call(const ir::Expr& call) {
  std::vector<Value> arguments = operands(call);
  arguments.erase(arguments.begin());
  const Override via(via_, via_ ? via_ : &call);
  const std::vector<const ir::Function*>& callees = facts_.pointsTo.callees(call);
  if (std::ranges::count(callees, nullptr) > 0) throw TooComplex();
  if (callees.size() == 1) return callOne(call, *callees[0], arguments);
  for (const ir::Function* callee : callees)
    branch(unknownCondition(), [&] { leak(callOne(call, *callee, arguments)); }, [] {});
  return unknownFor(call);
}

Value Walker::callOne(const ir::Expr& call, const ir::Function& callee, const std::vector<Value>& arguments) {
  if (!callee.body) return callLibrary(call, callee, arguments);
  const bool isActive = std::ranges::count(frames_, &callee, &Frame::function) > 0;
  const bool matches =
      arguments.size() == callee.parameters.size() && callee.type->element->kind == call.type->kind &&
      callee.type->element->size == call.type->size && callee.type->element->isSigned == call.type->isSigned;
  if (!isRehearsal_ && !isActive && matches && steps_ < enteringBudget && frames_.size() < maxCallDepth &&
      !facts_.pastLimit(callee))
    return enter(call, callee, arguments);
  if (!isRehearsal_ && parts_.entered.contains(&callee)) throw TooComplex();
  if (!isRehearsal_)
    for (const Value& argument : arguments) leak(argument);
  work_->operations += chance_ * summarizedCost;
  work_->isGuess = true;
  touchWholeObjects(call, facts_.effects.of(callee));
  return unknownFor(call);
}

Value Walker::enter(const ir::Expr& call, const ir::Function& callee, const std::vector<Value>& arguments) {
  const std::vector<Cond> path = snapshot().path;
  auto variables = std::exchange(state_.variables, {});
  frames_.push_back({&callee, counters_.size(), state_.cells, changes_.size()});
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Variable& parameter = *callee.parameters[i];
    const ir::Type& passed = *call.operand(i + 1).type;
    const bool agrees = passed.kind == parameter.type->kind;
    if (!agrees) leak(arguments[i]);
    initialize(parameter, agrees ? convert(arguments[i], passed, *parameter.type) : unknownFor(parameter));
  }
  for (const ir::Variable* parameter : callee.parameters) bindLengths(ir::lengthsOf(*parameter->type));
  {
    const Override noLoop(continues_, nullptr);
    walkBody(*callee.body);
  }
  Value result = collectReturns(call, frames_.back(), path.size());
  frames_.pop_back();
  state_.variables = std::move(variables);
  state_.path = path;
  state_.isReached = true;
  return result;
}

/// The call's value, and the cells that are known however the callee returned.
Value Walker::collectReturns(const ir::Expr& call, Frame& frame, std::size_t pathSize) {
  if (state_.isReached || frame.returns.empty()) frame.returns.push_back({state_, unknownFor(call), false});
  if (std::ranges::any_of(frame.returns, &Return::isInLoop)) {
    for (const Return& exit : frame.returns) leak(exit.value);
    // Only what the callee never wrote is the same on every way out.
    state_.cells = frame.cellsAtCall;
    spend(state_.cells.size() * (changes_.size() - frame.firstChange));
    std::erase_if(state_.cells, [&](const auto& cell) {
      return std::any_of(changes_.begin() + std::ptrdiff_t(frame.firstChange), changes_.end(),
                         [&](const Change& change) { return change(cell); });
    });
    return unknownFor(call);
  }
  state_ = frame.returns.back().state;
  state_.variables.clear();
  Value result = frame.returns.back().value;
  for (Return& exit : frame.returns | std::views::reverse | std::views::drop(1)) {
    Cond taken;
    spend(exit.state.path.size() * exit.state.path.size() / 2);
    for (const Cond& step : exit.state.path | std::views::drop(pathSize)) taken = taken & step;
    result = choose(taken, exit.value, result, *call.type);
    exit.state.variables.clear();
    join(state_, exit.state, !taken);
  }
  return result;
}

void Walker::touchWholeObjects(const ir::Expr& call, const Effects& effects) {
  forget(effects.writes);
  if (isRehearsal_) return;
  for (const bool isWrite : {false, true}) {
    Atom anywhere{.depth = depth(), .targets = {withoutHidden(isWrite ? effects.writes : effects.reads)}};
    if (anywhere.targets.objects.empty()) continue;
    // Only for its name in messages.
    const auto named = std::ranges::find_if(anywhere.targets.objects, &Object::variable);
    if (named != anywhere.targets.objects.end()) anywhere.variable = (*named)->variable;
    recordAnyPart(call, {.base = symbols_.fresh(std::move(anywhere))}, isWrite);
  }
}

void Walker::useArgument(const ir::Expr& call, const ArgumentUse& use, const std::vector<Value>& arguments) {
  const auto given = [&](std::optional<int> index) {
    return index && std::size_t(*index) < arguments.size() && call.operand(*index + 1).type->isInteger();
  };
  if (std::size_t(use.argument) >= arguments.size() || arguments[use.argument].base == AtomId::None) return;
  const ir::Expr& argument = call.operand(use.argument + 1);
  if (isNullPointer(argument)) return;
  Value pointer = arguments[use.argument];
  std::optional<Poly> size;
  if (given(use.sizeArgument) && (!use.countArgument || given(use.countArgument))) {
    const Poly count = use.countArgument ? arguments[*use.countArgument].number : 1;
    // No object is so large that its size wraps in 64 bits.
    size = symbols_.modulo(symbols_.multiply(arguments[*use.sizeArgument].number, count), 64);
    if (symbols_.range(*size).high.value_or(0) < 0) size.reset();
  } else if (use.oneElement && argument.type->element->size) {
    size = *argument.type->element->size;
  }
  if (size) {
    if (size->constant()) pointer.windows.clear();
    std::erase_if(pointer.windows, [](const Value::Window& window) { return window.isRow; });
    Work perByte{.operations = costPerByte};
    work_->loops.push_back({.trips = size, .chance = chance_, .body = std::move(perByte)});
  }
  for (const bool isWrite : {false, true}) {
    if (!(isWrite ? use.writes : use.reads)) continue;
    if (!size)
      recordAnyPart(argument, pointer, isWrite);
    else
      record(argument, pointer, *size, isWrite, isWrite && use.writesAll);
    if (size && isWrite) forget(pointer, *size);
  }
}

/// `fread` surely writes as many items as it returns.
Value Walker::readItems(const ir::Expr& call, const std::vector<Value>& arguments) {
  Value items = unknownFor(call);
  if (arguments[0].base != AtomId::None)
    record(call.operand(1), {arguments[0].number, arguments[0].base},
           symbols_.multiply(arguments[1].number, items.number), true, true);
  return items;
}

Value Walker::callLibrary(const ir::Expr& call, const ir::Function& callee,
                          const std::vector<Value>& arguments) {
  const LibraryFunction* known = facts_.library.find(callee, call);
  if (!known) throw TooComplex();
  work_->operations += chance_ * known->cost;
  // Reads come first, as `memmove` may read what it then writes.
  for (const bool writes : {false, true})
    for (const ArgumentUse& use : known->uses)
      if (use.writes == writes) useArgument(call, use, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool isListed = std::ranges::count(known->uses, int(i), &ArgumentUse::argument) > 0;
    if (!isListed && known->readsRest) recordAnyPart(call.operand(i + 1), arguments[i], false);
    if (!isListed && known->writesRest) recordAnyPart(call.operand(i + 1), arguments[i], true);
    // `strtol` stores a pointer into its text, `sprintf` may print one, and a copy cannot be freed.
    const std::string_view name = libraryName(callee);
    if (!isListed || known->storesEndInto || known->escapesFrom || known->allocates || name == "free")
      leak(arguments[i]);
  }
  touchWholeObjects(call, facts_.effects.besidesArguments(*known));

  if (known->allocates && call.type->isPointer())
    return {.base = symbols_.fresh(
                {.depth = depth(), .targets = facts_.pointsTo.ofValue(call), .isLocal = true})};
  if (known->returnsArgument && std::size_t(*known->returnsArgument) < arguments.size() &&
      call.type->isPointer()) {
    Value inside = arguments[*known->returnsArgument];
    if (std::ranges::count(returnTheirTarget, libraryName(callee)) > 0) return inside;
    inside.number = inside.number + symbols_.fresh({.depth = depth()});
    // It may also be null, which no number from this base can say.
    return inside.base == AtomId::None ? inside : choose(unknownCondition(), inside, {}, *call.type);
  }
  if (known->returnsAnyArgument)
    for (const Value& argument : arguments) leak(argument);
  if (libraryName(callee) == "fread" && arguments.size() == 4) return readItems(call, arguments);
  if (libraryName(callee) == "expect" && !arguments.empty()) return arguments[0];
  if (libraryName(callee) == "abs" && arguments.size() == 1 && call.operand(1).type->isInteger())
    return choose(atLeast(arguments[0].number, 0), arguments[0], {-arguments[0].number}, *call.type);
  return unknownFor(call);
}

} // namespace heddle::analysis

#include "strategy/pipeline/segments.h"

#include "ir/rewrite.h"
#include "ir/walk.h"
#include "strategy/pipeline/alignment.h"
#include "strategy/pipeline/fission.h"
#include "transform/nest.h"
#include "transform/reach.h"
#include "transform/redirect.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::pipeline {
namespace {

using analysis::VariableSet;
using ir::Op;
using Stmts = ir::Builder::Stmts;

/// Keeps the state of different stages on different cache lines.
constexpr std::int64_t gap = 128;

/// A segment declares all that it takes from outside at its top, where a variable that the loop declares
/// further down would hide whatever else has its name.
void checkNames(const ir::Stmt& code, const VariableSet& outside) {
  const auto check = [&](const std::string& name, const ir::Variable* meant) {
    for (const ir::Variable* variable : outside)
      if (variable != meant && variable->function && !name.empty() && variable->name == name)
        transform::cannotMove(fmt::format("'{}' names two things in one stage", name), variable->location,
                              "rename one of them");
  };
  for (const ir::Variable* variable : outside) check(variable->name, variable);
  const auto checkType = [&](const ir::Type* type) {
    for (; type; type = type->element) check(type->name, nullptr);
  };
  ir::forEachStmt(code, [&](const ir::Stmt& stmt) {
    for (const ir::Variable* variable : stmt.variables) checkType(variable->type);
  });
  ir::forEachExpr(code, [&](const ir::Expr& expr) {
    checkType(expr.kind == ir::ExprKind::Cast && !expr.isImplicit ? expr.type : expr.otherType);
    if (expr.function) check(expr.function->name, nullptr);
    if (expr.kind == ir::ExprKind::Constant) check(expr.text, nullptr);
  });
}

} // namespace

Segments::Segments(const analysis::Facts& facts, const ir::Builder& build, transform::Edits& edits,
                   const Stream& stream, const Order& order, const Cut& cut, const std::string& name,
                   const ir::Stmt* afterTest, const VariableSet& routed)
    : calls(cut.stages.size()), facts_(facts), build_(build), edits_(edits), stream_(stream), order_(order),
      cut_(cut), name_(name), tokenRecord_(build.record(name + "_token")),
      tokenPointer_(build.variable("heddle_token", build.pointerTo(build.recordType(tokenRecord_)))) {
  outliners_.push_back(
      std::make_unique<transform::Outliner>(facts, build, stream.loop, *build.block({}), name + "_shared"));
  redirects_ = transform::redirectToCopies(*order.loop, build, edits);
  gather(afterTest);
  placeLocals();
  addState();
  for (const ir::Variable* variable : routed) slot(*variable);

  // The token's type must be known above the first function that has a segment.
  const ir::Function& first =
      *std::ranges::min(segments_, {}, [](const Segment& s) { return s.function->spelling.begin; }).function;
  (&first == stream.loop.function ? definitions : edits.of(first).before)
      .push_back(build.define(tokenRecord_));
  definitions.push_back(build.define(shared().record));
  for (std::size_t i = 0; i + 1 < segments_.size(); ++i)
    if (!segments_[i].code.empty())
      calls[segments_[i].stage].push_back(define(i, fmt::format("{}_part{}", name, i + 1)));
  if (!stream.ending.empty()) ending = define(segments_.size() - 1, name + "_advance");
  if (tokenRecord_.fields.empty()) build.addField(tokenRecord_, "heddle_nothing", build.types.charType);
}

void Segments::gather(const ir::Stmt* afterTest) {
  for (int number = 0; number < stream_.endingNumber(); ++number) {
    const Step& step = stream_.steps[number];
    const int stage = cut_.stageOf(number);
    const bool goesOn =
        !segments_.empty() && segments_.back().stage == stage && segments_.back().function == step.function;
    if (!goesOn) segments_.push_back({step.function, stage});
    Stmts& code = segments_.back().code;
    if (goesOn && step.splitLoop && step.splitLoop == stream_.steps[number - 1].splitLoop) {
      Stmts both = code.back()->body().stmts;
      std::ranges::copy(step.stmt->body().stmts, std::back_inserter(both));
      code.back() =
          both == step.splitLoop->body().stmts ? step.splitLoop : withOnly(build_, *step.splitLoop, both);
    } else if (step.stmt->kind != ir::StmtKind::Block || !step.stmt->stmts.empty()) {
      code.push_back(step.stmt);
    }
    if (number == 0 && afterTest) code.push_back(afterTest);
    for (const ir::Variable* variable : step.stmt->variables)
      if (variable->isLocal()) locals_.insert(variable);
  }
  segments_.push_back({stream_.loop.function, 0, stream_.ending});
}

bool Segments::isPlain(const ir::Variable& variable) const {
  return !variable.location || facts_.isPlain(variable);
}

/// An array or struct that more than one segment can reach gets its home in the token.
void Segments::placeLocals() {
  const analysis::LoopFacts& loop = *order_.loop;
  const auto isReached = [&](const ir::Variable& variable) {
    const auto isItsAddress = [&](analysis::AtomId id) {
      return loop.symbols[id].kind == analysis::AtomKind::Address && loop.symbols[id].variable == &variable;
    };
    return std::ranges::any_of(loop.trace.leaked, isItsAddress) ||
           isPointedTo(facts_, build_, stream_, analysis::ObjectSet(facts_.pointsTo.object(variable)));
  };
  for (Segment& segment : segments_) segment.syntax = syntaxOf(build_, segment.code);
  for (const Segment& segment : segments_)
    for (const ir::Variable* variable : segment.syntax.declared) {
      if (variable->name.empty() && isReached(*variable))
        transform::cannotMove("a compound literal in it would have to outlast its stage", variable->location,
                              "give it a name");
      const auto namesIt = [&](const Segment& other) {
        return &other != &segment && other.syntax.named.contains(variable);
      };
      if (locals_.contains(variable) && !isPlain(*variable) &&
          (std::ranges::any_of(segments_, namesIt) || isReached(*variable)))
        housed_.insert(variable);
    }
  for (Segment& segment : segments_) {
    Stmts code;
    for (const ir::Stmt* stmt : segment.code)
      std::ranges::copy(withoutHoused(*stmt), std::back_inserter(code));
    segment.code = code;
    segment.syntax = syntaxOf(build_, code);
    segment.needs =
        analysis::liveIntoIteration(*build_.forLoop(nullptr, nullptr, nullptr, build_.block(code)));
  }
}

/// A declaration without the variables that live in the token, and without those that it only names.
Stmts Segments::withoutHoused(const ir::Stmt& stmt) {
  const auto goes = [&](std::size_t i) {
    const ir::Variable* variable = stmt.variables[i];
    return housed_.contains(variable) || (variable->isLocal() && isPlain(*variable) && !stmt.exprs[i] &&
                                          !variable->type->isVariablyModified());
  };
  bool changes = false;
  for (std::size_t i = 0; i < stmt.variables.size(); ++i) changes |= goes(i);
  if (!changes) return {&stmt};
  // Of all that only the declaration's own text can say, a home in the token keeps the alignment.
  const auto isOnlyAligned = [&](const ir::Variable* variable) {
    return housed_.contains(variable) && variable->alignment > 0 && !variable->isUnusual &&
           transform::isFileScope(*variable->type);
  };
  if ((stmt.needsSpelling && !std::ranges::all_of(stmt.variables, isOnlyAligned)) ||
      !stmt.mentions.variables.empty())
    transform::cannotMove("a declaration in it cannot be shared between stages", stmt.location);
  Stmts kept;
  for (std::size_t i = 0; i < stmt.variables.size(); ++i) {
    const ir::Variable& variable = *stmt.variables[i];
    if (!goes(i)) kept.push_back(build_.declare(variable, stmt.exprs[i]));
    if (!goes(i) || !stmt.exprs[i]) continue;
    const ir::Variable& initial = build_.variable("heddle_initial", variable.type);
    const ir::Expr* copy =
        build_.call("__builtin_memcpy", {home(variable), build_.addressOf(build_.ref(initial)),
                                         build_.sizeOf(build_.ref(initial))});
    kept.push_back(build_.block({build_.declare(initial, stmt.exprs[i]), build_.evaluate(copy)}));
  }
  return kept;
}

const ir::Expr* Segments::inToken(const ir::Variable& variable) const {
  return build_.member(build_.ref(tokenPointer_), slots_.at(&variable));
}

/// Above a callee, the types that its caller sees may not be declared yet.
bool Segments::keepsType(const ir::Variable& variable) const {
  return stream_.parts.entered.empty() && transform::isFileScope(*build_.unqualified(variable.type)) &&
         (variable.type->isScalar() || !variable.type->isConst);
}

/// Whether it lives in the token and needs more alignment than a member would have. It then gets spare bytes.
bool Segments::isPadded(const ir::Variable& variable) const {
  const std::int64_t given = keepsType(variable) ? std::min<std::int64_t>(variable.type->alignment, 16)
                                                 : build_.types.wideType->alignment;
  return housed_.contains(&variable) && alignmentOf(variable) > given;
}

const ir::Type* Segments::typeInToken(const ir::Variable& variable) const {
  const ir::Type& type = *variable.type;
  const bool isPortable = type.isPointer() || !type.builtinName.empty();
  if (type.isVariablyModified() || alignmentOf(variable) > pageAlignment ||
      (isPlain(variable) && (type.alignment > 16 || (!keepsType(variable) && !isPortable))))
    transform::cannotMove(
        fmt::format("'{}' cannot travel between stages, because of its type", variable.name),
        variable.location);
  if (isPadded(variable))
    return build_.arrayOf(build_.types.charType, *type.size + alignmentOf(variable) - 1);
  if (keepsType(variable)) return build_.unqualified(&type);
  return isPlain(variable) ? build_.portable(&type)
                           : build_.arrayOf(build_.types.wideType, *type.size / 8 + 1);
}

/// The token's member for a variable, which is added if need be.
const ir::Expr* Segments::slot(const ir::Variable& variable) {
  if (slots_.contains(&variable)) return inToken(variable);
  std::string name = variable.name;
  if (std::ranges::count(tokenRecord_.fields, name, &ir::Field::name) > 0)
    name = fmt::format("heddle_{}_{}", name, slots_.size());
  build_.addField(tokenRecord_, name, typeInToken(variable));
  slots_[&variable] = name;
  return inToken(variable);
}

/// The address of a variable that lives in the token.
const ir::Expr* Segments::home(const ir::Variable& variable) {
  const ir::Expr* member = build_.addressOf(slot(variable));
  if (!isPadded(variable)) return build_.cast(build_.voidPointer(), member);
  return build_.call("heddle_align_up", {member, build_.integer(alignmentOf(variable))},
                     build_.voidPointer());
}

std::optional<Partial> Segments::partialFor(const ir::Variable& variable) const {
  const auto found = std::ranges::find(cut_.spread, &variable, &Reduction::variable);
  if (found == cut_.spread.end()) return std::nullopt;
  return partialOf(build_, *found, outliners_.front()->received(variable.name));
}

bool Segments::isOwnedBy(const ir::Variable& variable, int stage) const {
  if (std::ranges::count(cut_.spread, &variable, &Reduction::variable) > 0) return false;
  const auto found = order_.state.find(&variable);
  return &variable == stream_.exitCode ||
         (found != order_.state.end() && cut_.stageOf(found->second) == stage);
}

bool Segments::isPerIteration(const ir::Variable& variable) const {
  const bool isInput = std::ranges::count(order_.loop->scalars, &variable, &analysis::Scalar::variable) > 0;
  return locals_.contains(&variable) ||
         (order_.loop->trace.plain.contains(&variable) && !isInput && !order_.state.contains(&variable));
}

void Segments::addState() {
  const auto addGap = [&](std::size_t number) {
    shared().addMember(fmt::format("heddle_gap_{}", number), build_.arrayOf(build_.types.charType, gap),
                       nullptr);
  };
  const VariableSet& live = facts_.liveAround(stream_.loop).atTest;
  for (int stage = 0; stage < std::ssize(cut_.stages); ++stage) {
    if (!cut_.stages[stage].isOrdered) continue;
    addGap(stage);
    if (stage == 0)
      for (const char* name : {"heddle_exit", "heddle_started"})
        shared().addMember(name, build_.types.intType, build_.integer(0));
    if (stage == 0 && order_.leavesLast) shared().addMember("heddle_left", build_.types.wideType, nullptr);
    for (const auto& entry : order_.state) {
      const ir::Variable& variable = *entry.first;
      const bool hasValue = live.contains(&variable) || !variable.isLocal() || !variable.type->isScalar();
      if (isOwnedBy(variable, stage))
        shared().addMember(variable.name, shared().storedType(variable),
                           hasValue ? shared().stored(variable) : build_.integer(0));
    }
  }
  addGap(cut_.stages.size());
  for (const Reduction& reduction : cut_.spread) {
    // A part of an `and` starts with all bits set, which a _Bool may not have.
    const ir::Variable& variable = *reduction.variable;
    const bool isBool = variable.type->kind == ir::TypeKind::Bool;
    shared().addMember(variable.name,
                       isBool ? build_.unsignedOfSize(*variable.type->size) : shared().storedType(variable),
                       build_.ref(variable));
  }
}

Stmts Segments::handOn(int stage) const {
  Stmts copies;
  for (const auto& entry : slots_)
    if (isOwnedBy(*entry.first, stage)) {
      const ir::Expr *to = inToken(*entry.first), *from = outliners_.front()->received(entry.first->name);
      copies.push_back(build_.set(to, to->type->isPointer() && to->type->element->kind == ir::TypeKind::Void
                                          ? build_.cast(to->type, from)
                                          : from));
    }
  return copies;
}

/// The plain variables that a segment sets and a later one may read.
VariableSet Segments::passedOn(std::size_t index) const {
  VariableSet passed;
  for (const ir::Variable* variable : segments_[index].syntax.assigned)
    for (std::size_t later = index + 1; later < segments_.size(); ++later)
      if (isPlain(*variable) && isPerIteration(*variable) && segments_[later].needs.contains(variable))
        passed.insert(variable);
  return passed;
}

void Segments::noteFlow(const ir::Variable& variable, std::size_t to) {
  const auto owner = order_.state.find(&variable);
  int from = owner == order_.state.end() ? -1 : cut_.stageOf(owner->second);
  for (std::size_t i = 0; i < to && owner == order_.state.end(); ++i)
    if (segments_[i].syntax.assigned.contains(&variable) ||
        (housed_.contains(&variable) && segments_[i].syntax.named.contains(&variable)))
      from = segments_[i].stage;
  if (from >= 0 && from != segments_[to].stage) flows.emplace(from, segments_[to].stage, variable.name);
}

/// A pointer that an earlier step made reaches a segment in the token, and the compiler cannot see its
/// origin.
transform::Aliasing Segments::aliasingOf(const ir::Variable& variable) const {
  const analysis::ObjectSet objects = variable.type->isPointer() && facts_.isPlain(variable)
                                          ? facts_.pointsTo.ofVariable(variable).objects
                                          : analysis::ObjectSet(facts_.pointsTo.object(variable));
  const bool opensCalls = !stream_.parts.entered.empty();
  return opensCalls || order_.trustsPlan || isPointedTo(facts_, build_, stream_, objects)
             ? transform::Aliasing::Unknown
             : transform::Aliasing::Traced;
}

void Segments::bind(transform::Outliner& outliner, std::size_t index, const ir::Variable& variable,
                    const VariableSet& loaded) {
  const Segment& segment = segments_[index];
  if (&variable == &tokenPointer_) return;
  if (!variable.location && !variable.isLocal()) return; // It belongs to a region inside this one.
  if (const std::optional<Partial> partial = partialFor(variable))
    return outliner.declareOwn(variable, partial->type, partial->start);
  if (isOwnedBy(variable, segment.stage))
    return outliner.declareOwn(variable, variable.type, shared().received(variable.name));
  if (housed_.contains(&variable) || order_.state.contains(&variable) || isPerIteration(variable)) {
    if (housed_.contains(&variable) || loaded.contains(&variable)) noteFlow(variable, index);
    if (housed_.contains(&variable)) return outliner.bindAddress(variable, home(variable));
    if (variable.type->isVariablyModified() && locals_.contains(&variable)) slot(variable);
    return outliner.declareOwn(variable, variable.type,
                               loaded.contains(&variable) ? slot(variable) : nullptr);
  }
  transform::Reach reach(facts_, stream_.loop, build_, edits_);
  if (segment.function != stream_.loop.function) {
    if (variable.function) reach.hoist(variable);
  } else if (facts_.syntax(*stream_.loop.stmt).declared.contains(&variable)) {
    if (!outliner.tryRedeclare(variable))
      transform::cannotMove(fmt::format("several stages use its static '{}'", variable.name),
                            variable.location);
  } else {
    inputs.emplace(segment.stage, variable.name);
    const auto isReplicaElsewhere = [&](const analysis::Copy& copy) {
      return copy.isReplica && order_.loop->symbols[copy.base].variable == &variable &&
             cut_.stageOf(copy.accesses.front()->part) != segment.stage;
    };
    if (std::ranges::any_of(order_.loop->copies, isReplicaElsewhere))
      outliner.passValue(variable, false);
    else
      transform::Binder(facts_, *order_.loop, build_, outliner).bindInput(variable, aliasingOf(variable));
  }
}

Segments::Call Segments::define(std::size_t index, const std::string& name) {
  const Segment& segment = segments_[index];
  const bool isRoot = segment.function == stream_.loop.function;
  const ir::Stmt* code = build_.block(segment.code);
  const ir::Stmt* moved = transform::withRegions(build_, edits_.of(*segment.function), *code);
  outliners_.push_back(std::make_unique<transform::Outliner>(
      facts_, build_, analysis::Loop{segment.function, stream_.loop.stmt}, *moved, shared()));
  transform::Outliner& outliner = *outliners_.back();
  checkNames(*code, outliner.outside());
  const VariableSet passed = passedOn(index);
  const VariableSet loaded =
      analysis::liveIntoIteration(*build_.forLoop(nullptr, nullptr, nullptr, code), passed);
  for (const ir::Variable* variable : outliner.outside()) bind(outliner, index, *variable, loaded);

  const ir::Rewriter rewriter{
      .onExpr =
          [&](const ir::Expr& expr) {
            const auto edit = redirects_.find(&expr.source());
            return edit == redirects_.end() ? outliner.rebind(expr) : edit->second(*outliner.rebind(expr));
          },
      .onStmt =
          [&](const ir::Stmt& stmt) {
            if (!order_.fatal.contains(&stmt.source())) return &stmt;
            return build_.block({build_.evaluate(build_.call("heddle_await_earlier", {})), &stmt});
          }};
  const auto unused = [&](const ir::Variable& variable) {
    return build_.evaluate(build_.cast(build_.types.voidType, build_.ref(variable)));
  };
  Stmts inner, outer;
  for (const ir::Stmt* stmt : moved->stmts) inner.push_back(ir::rewrite(build_.program, *stmt, rewriter));
  for (const ir::Variable* variable : segment.syntax.declared)
    if (locals_.contains(variable) && !passed.contains(variable) && !segment.syntax.named.contains(variable))
      inner.push_back(unused(*variable));
  for (const ir::Variable* variable : passed) {
    const ir::Expr* to = slot(*variable);
    const bool isErased = to->type->isPointer() && to->type->element->kind == ir::TypeKind::Void;
    inner.push_back(
        build_.set(to, isErased ? build_.cast(to->type, build_.ref(*variable)) : build_.ref(*variable)));
  }

  // In a loop of one trip, the user's own `break` and `continue` say how the iteration goes on.
  const bool mayJump = segment.syntax.breaks || segment.syntax.continues;
  const ir::Expr *flow = build_.ref(build_.variable("heddle_flow", build_.types.intType)),
                 *next = build_.named("HEDDLE_NEXT");
  if (mayJump) {
    inner.insert(inner.end(), {build_.set(flow, next), build_.jump(ir::StmtKind::Break)});
    const ir::Expr* stop = build_.named("HEDDLE_STOP");
    outer = {build_.declare(*flow->variable, stop),
             build_.forLoop(nullptr, build_.binary(Op::Equal, flow, stop),
                            build_.assign(flow, build_.named("HEDDLE_SKIP")), build_.block(inner))};
  } else {
    outer = {build_.block(inner)};
  }
  bool usesState = false;
  for (const ir::Variable* variable : outliner.outside()) {
    const std::optional<Partial> partial = partialFor(*variable);
    if (partial) outer.push_back(partial->finish);
    usesState |= partial || isOwnedBy(*variable, segment.stage);
    if (isOwnedBy(*variable, segment.stage) && segment.syntax.assigned.contains(variable))
      outer.push_back(build_.set(shared().received(variable->name), outliner.stored(*variable)));
  }
  const auto pass = [&](const ir::Variable& pointer) {
    outliner.addParameter(pointer.name, pointer.type, [this, &pointer] { return build_.ref(pointer); });
  };
  if (usesState) pass(shared().receiver);
  const auto hasSlot = [&](const ir::Variable* v) {
    return housed_.contains(v) || (loaded.contains(v) && slots_.contains(v) && !isOwnedBy(*v, segment.stage));
  };
  if (!passed.empty() || segment.syntax.named.contains(&tokenPointer_) ||
      std::ranges::any_of(outliner.outside(), hasSlot))
    pass(tokenPointer_);
  if (mayJump) outer.push_back(build_.jump(ir::StmtKind::Return, flow));

  const ir::Location& at = stream_.loop.stmt->location;
  const std::string role = index + 1 == segments_.size() ? "From one iteration to the next,"
                                                         : fmt::format("Stage {}", segment.stage + 1);
  const ir::Stmt* definition =
      outliner.define(name, outer, fmt::format("{} of the pipeline at {}:{}.", role, at.file->path, at.line),
                      mayJump ? build_.types.intType : nullptr);
  (isRoot ? definitions : edits_.of(*segment.function).before).push_back(definition);
  return {outliner.call(*definition->function), mayJump};
}

} // namespace heddle::strategy::pipeline

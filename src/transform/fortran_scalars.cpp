// f2c keeps scalars in memory: locals are static, and arguments are passed by address. Loops are analysed,
// and compiled, far better when scalars are plain variables.
#include "transform/fortran.h"

#include "analysis/region_trace.h"
#include "ir/fortran.h"
#include "ir/walk.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::transform {
namespace {

using analysis::Facts;
using ir::ExprKind;
using ir::StmtKind;
using Exprs = std::vector<const ir::Expr*>;
using Variables = std::vector<const ir::Variable*>;

/// f2c's name for a numeric type that fits a register; empty for any other.
std::string_view typeName(const ir::Type& type) {
  if (type.isFloat()) return type.size == 4 ? "real" : "doublereal";
  return type.isInteger() && type.size == 4 ? "integer" : "";
}

const ir::Expr& withoutCasts(const ir::Expr& expr) {
  const ir::Expr* inner = &expr;
  while (inner->kind == ExprKind::Cast) inner = inner->operands[0];
  return *inner;
}

bool isPointee(const ir::Expr& expr, const ir::Variable& pointer) {
  return expr.kind == ExprKind::Deref && ir::loadedVariable(expr.operand(0)) == &pointer;
}

bool isFortranCode(const ir::Function* function) {
  return function && ir::isFortran(function->location.file);
}

/// The calls that transfer one number in a WRITE or PRINT statement. f2c writes `s_wsfe`, `do_fio`…,
/// `e_wsfe`.
std::set<const ir::Expr*> printsIn(const ir::Function& function) {
  std::set<const ir::Expr*> prints;
  bool isWriting = false;
  ir::forEachExpr(*function.body, [&](const ir::Expr& call) {
    const ir::Function* callee = call.kind == ExprKind::Call ? ir::directCallee(call) : nullptr;
    if (!callee || !callee->isSystem) return;
    const std::string& name = callee->name;
    if (name.starts_with("s_w") || name.starts_with("s_r")) isWriting = name.starts_with("s_w");
    if (!isWriting || (name != "do_fio" && name != "do_lio" && name != "do_uio")) return;
    const ir::Expr& count = call.operand(call.operands.size() - 3);
    if (count.spelling && count.spelling.text() == "&c__1") prints.insert(&call);
  });
  return prints;
}

/// Which arguments lead to one value that the callee only reads.
class Inputs {
public:
  explicit Inputs(const Facts& facts) : facts_(facts) {}

  /// Visits the arguments of each call in `caller`, without their casts.
  void
  forEachArgument(const ir::Function& caller,
                  const std::function<void(const ir::Expr& call, const ir::Expr&, bool isInput)>& visit) {
    const std::set<const ir::Expr*> prints = printsIn(caller);
    ir::forEachExpr(*caller.body, [&](const ir::Expr& call) {
      for (std::size_t i = 1; call.kind == ExprKind::Call && i < call.operands.size(); ++i) {
        const ir::Expr& argument = withoutCasts(call.operand(i));
        if (argument.type->isPointer())
          visit(call, argument, prints.contains(&call) || isInput(call, i - 1, *argument.type->element));
      }
    });
  }

private:
  bool isInput(const ir::Expr& call, std::size_t index, const ir::Type& given) {
    const ir::Function* callee = ir::directCallee(call);
    if (!isFortranCode(callee)) return false;
    if (const analysis::LibraryFunction* known = facts_.library.find(*callee, call))
      return std::ranges::any_of(known->uses, [&](const analysis::ArgumentUse& use) {
        return use.argument == static_cast<int>(index) && use.oneElement && !use.writes;
      });
    if (!callee->body || index >= callee->parameters.size()) return false;
    const ir::Variable& parameter = *callee->parameters[index];
    return parameter.type->isPointer() && parameter.type->element->size == given.size &&
           isOnlyRead(*callee, parameter);
  }

  bool isOnlyRead(const ir::Function& function, const ir::Variable& parameter) {
    if (const auto [known, isNew] = onlyRead_.try_emplace(&parameter, false); !isNew) return known->second;
    std::size_t reads = 0;
    ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
      reads += expr.kind == ExprKind::Load && isPointee(expr.operand(0), parameter);
    });
    const std::set<const ir::Expr*> prints = printsIn(function);
    ir::forEachExpr(*function.body, [&](const ir::Expr& call) {
      for (std::size_t i = 1; call.kind == ExprKind::Call && i < call.operands.size(); ++i)
        reads += ir::loadedVariable(withoutCasts(call.operand(i))) == &parameter &&
                 (prints.contains(&call) || isInput(call, i - 1, *parameter.type->element));
    });
    return onlyRead_[&parameter] = reads == countMentions(*function.body, parameter);
  }

  const Facts& facts_;
  std::map<const ir::Variable*, bool> onlyRead_;
};

/// A statement function may give one of f2c's temporaries to a callee that changes it under another name.
bool isPassedTwice(const ir::Expr& call, const ir::Expr& address) {
  const auto isSame = [&](const ir::Expr* other) { return ir::sameExpr(withoutCasts(*other), address); };
  return isFortranTemporary(address.operand(0).variable) && std::ranges::count_if(call.operands, isSame) > 1;
}

/// The places where a function takes one variable's address.
struct Addresses {
  std::size_t all = 0;
  std::size_t lent = 0; ///< As inputs, or to f2c's library: neither keeps them.
  Exprs inputs;
};
using AddressMap = std::map<const ir::Variable*, Addresses>;

AddressMap addressesIn(const Facts& facts, const ir::Function& function) {
  AddressMap addresses;
  const auto count = [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::AddressOf) ++addresses[expr.operand(0).variable].all;
  };
  ir::forEachExpr(*function.body, count);
  for (const ir::Variable* other : facts.program.statics)
    if (other->function == &function && other->initializer) ir::forEachExpr(*other->initializer, count);
  Inputs(facts).forEachArgument(function, [&](const ir::Expr& call, const ir::Expr& argument, bool isInput) {
    if (argument.kind != ExprKind::AddressOf) return;
    const ir::Variable* variable = argument.operand(0).variable;
    const ir::Function* callee = ir::directCallee(call);
    addresses[variable].lent += isInput || (isFortranCode(callee) && callee->isSystem);
    if (isInput && argument.spelling && !isPassedTwice(call, argument))
      addresses[variable].inputs.push_back(&argument);
  });
  return addresses;
}

/// `static integer i, k[9];` becomes `integer i; static integer k[9];` if `i` is free.
void redeclare(const ir::Stmt& stmt, const std::function<bool(const ir::Variable&)>& isFree,
               std::string_view start, TextEdits& edits) {
  constexpr std::string_view keyword = "static ";
  if (stmt.kind != StmtKind::Declare || !stmt.spelling || !stmt.spelling.text().starts_with(keyword) ||
      std::ranges::none_of(stmt.variables, [&](const ir::Variable* each) { return isFree(*each); }))
    return;
  const std::string_view text = stmt.spelling.text().substr(keyword.size());
  const std::string_view type = text.substr(0, text.find(' '));
  std::vector<std::string> freed;
  std::vector<std::string> kept;
  for (const ir::Variable* variable : stmt.variables) {
    if (variable->initializer) return;
    const std::string_view rest =
        std::string_view(stmt.spelling.file->text).substr(variable->location.offset);
    if (isFree(*variable))
      freed.push_back(variable->name + std::string(start));
    else
      kept.emplace_back(rest.substr(0, rest.find_first_of(",;")));
  }
  edits.replace(stmt,
                fmt::format("{} {};", type, fmt::join(freed, ", ")) +
                    (kept.empty() ? "" : fmt::format("\n    static {} {};", type, fmt::join(kept, ", "))));
}

Exprs pointeesIn(const ir::Stmt& root, const ir::Variable& pointer) {
  Exprs found;
  ir::forEachExpr(root, [&](const ir::Expr& expr) {
    if (isPointee(expr, pointer) && expr.spelling) found.push_back(&expr);
  });
  return found;
}

/// Whether anything in `loop` but `*pointer` may touch that memory.
bool isShared(const Facts& facts, const ir::Stmt& loop, const ir::Variable& pointer) {
  const analysis::ObjectSet& memory = facts.pointsTo.ofVariable(pointer).objects;
  bool shared = false;
  ir::forEachExpr(loop, [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Call) {
      const analysis::Effects effects = facts.effects.of(expr);
      shared |= effects.reads.mayOverlap(memory) || effects.writes.mayOverlap(memory);
    } else if (expr.kind == ExprKind::Load || expr.kind == ExprKind::Assign ||
               expr.kind == ExprKind::Increment) {
      const ir::Expr& place = expr.operand(0);
      shared |=
          place.isLvalue && !isPointee(place, pointer) && facts.pointsTo.ofLvalue(place).mayOverlap(memory);
    }
  });
  return shared;
}

/// Holds the scalars that an outermost loop updates in variables, and stores them afterwards.
void holdAround(const Facts& facts, const ir::Stmt& stmt, const Variables& pointers, TextEdits& edits) {
  if (!stmt.isLoop()) {
    for (const ir::Stmt* child : stmt.stmts)
      if (child) holdAround(facts, *child, pointers, edits);
    return;
  }
  const analysis::Syntax& syntax = facts.syntax(stmt);
  if (!stmt.spelling || syntax.leaves || !syntax.labels.empty()) return;
  std::string loads;
  std::string stores;
  for (const ir::Variable* pointer : pointers) {
    const Exprs uses = pointeesIn(stmt, *pointer);
    if (uses.empty() || uses.size() != countMentions(stmt, *pointer) || isShared(facts, stmt, *pointer) ||
        !facts.effects.of(stmt).writes.mayOverlap(facts.pointsTo.ofVariable(*pointer).objects))
      continue;
    loads += fmt::format(" {0} {1}_value = *{1};", typeName(*pointer->type->element), pointer->name);
    stores += fmt::format("*{0} = {0}_value; ", pointer->name);
    for (const ir::Expr* use : uses) edits.replace(*use, pointer->name + "_value");
  }
  if (loads.empty()) return;
  edits.insert(stmt.spelling.begin, fmt::format("{{{}\n    ", loads));
  edits.insert(stmt.spelling.end, fmt::format("\n    {}}}", stores));
}

/// Whether it is a variable, or a part of one that no computed subscript selects.
bool isFixedPlace(const ir::Expr& place) {
  if (place.kind == ExprKind::Index && !place.operand(1).constant) return false;
  if (place.kind == ExprKind::Index || place.kind == ExprKind::Member || place.kind == ExprKind::Decay)
    return isFixedPlace(place.operand(0));
  return place.kind == ExprKind::Variable;
}

/// Whether a parameter leads to a number even in a call that never uses it. C may pass null, so does f2c for
/// a procedure with ENTRY, and an unused array element may have any subscript.
bool isAlwaysThere(const Facts& facts, const ir::Variable& parameter, analysis::VariableSet& seen) {
  if (!seen.insert(&parameter).second) return true;
  const ir::Function& function = *parameter.function;
  const auto index = static_cast<std::size_t>(std::ranges::find(function.parameters, &parameter) -
                                              function.parameters.begin());
  const auto passes = [&](const analysis::CallSite& site) {
    if (!isFortranCode(site.caller) || site.call->operands.size() != function.parameters.size() + 1)
      return false;
    const ir::Expr& argument = withoutCasts(site.call->operand(index + 1));
    if (!argument.type->isPointer() || argument.type->element->size < parameter.type->element->size)
      return false;
    if (const ir::Variable* passed = ir::loadedVariable(argument))
      return passed->storage == ir::Storage::Parameter && isAlwaysThere(facts, *passed, seen);
    return (argument.kind == ExprKind::AddressOf || argument.kind == ExprKind::Decay) &&
           isFixedPlace(argument.operand(0));
  };
  return facts.isSetOnce(parameter) && !facts.pointsTo.hasUnknownCallers(function) &&
         std::ranges::all_of(facts.effects.callers(function), passes);
}

/// The statements that set a variable, if it has no other use and they have no other effect.
std::optional<std::vector<const ir::Stmt*>> idleSettings(const ir::Function& function,
                                                         const ir::Variable& variable) {
  std::vector<const ir::Stmt*> settings;
  for (const ir::Stmt* stmt : function.body->stmts)
    if (const ir::Expr* expr = stmt->kind == StmtKind::Expression ? stmt->exprs[0] : nullptr;
        expr && expr->kind == ExprKind::Assign && ir::assignedVariable(*expr) == &variable &&
        !ir::hasSideEffects(expr->operand(1)))
      settings.push_back(stmt);
  return settings.size() == countMentions(*function.body, variable) ? std::optional(settings) : std::nullopt;
}

} // namespace

void dropUnused(const Facts& /*facts*/, const ir::Function& function, TextEdits& edits) {
  const auto isNumber = [](const ir::Variable* each) {
    return each->type->isInteger() || each->type->isFloat();
  };
  for (const ir::Stmt* stmt : function.body->stmts) {
    if (stmt->kind != StmtKind::Declare || !stmt->spelling ||
        !std::ranges::all_of(stmt->variables, isNumber) || !stmt->variables.front()->isLocal() ||
        stmt->exprs.front() != nullptr)
      continue;
    std::vector<std::string> kept;
    for (const ir::Variable* variable : stmt->variables)
      if (const auto settings = idleSettings(function, *variable))
        for (const ir::Stmt* setting : *settings) edits.remove(*setting);
      else
        kept.push_back(variable->name);
    const std::string_view text = stmt->spelling.text();
    if (kept.empty())
      edits.remove(*stmt);
    else if (kept.size() < stmt->variables.size())
      edits.replace(*stmt, fmt::format("{} {};", text.substr(0, text.find(' ')), fmt::join(kept, ", ")));
  }
}

void freeScalars(const Facts& facts, const ir::Function& function, TextEdits& edits) {
  if (facts.effects.reachedFrom(*function.body).contains(&function)) return;
  AddressMap addresses = addressesIn(facts, function);
  for (const auto& [variable, taken] : addresses) {
    if (!variable || variable->function != &function || typeName(*variable->type).empty()) continue;
    if (taken.inputs.size() == taken.all || isFortranTemporary(variable))
      for (const ir::Expr* address : taken.inputs)
        edits.replace(*address, fmt::format("&({}){{{}}}", typeName(*variable->type), variable->name));
  }
  const bool runsOnce = ir::isMain(function);
  const analysis::VariableSet carried = analysis::liveThrough({function.body}, {}).before;
  const auto isFree = [&](const ir::Variable& variable) {
    return (variable.type->isInteger() || variable.type->isFloat()) &&
           (runsOnce || !carried.contains(&variable)) &&
           addresses[&variable].lent == addresses[&variable].all;
  };
  for (const ir::Stmt* stmt : function.body->stmts) redeclare(*stmt, isFree, runsOnce ? " = 0" : "", edits);
}

void holdArguments(const Facts& facts, const ir::Function& function, TextEdits& edits) {
  if (analysis::loopsIn(*function.body).empty()) return;
  const std::uint32_t top = function.body->spelling.begin + 1;
  Variables updated;
  for (const ir::Variable* parameter : function.parameters) {
    if (!parameter->type->isPointer()) continue;
    const std::string_view type = typeName(*parameter->type->element);
    const Exprs uses = pointeesIn(*function.body, *parameter);
    analysis::VariableSet seen;
    if (type.empty() || uses.empty() || !isAlwaysThere(facts, *parameter, seen)) continue;
    if (facts.effects.of(*function.body).writes.mayOverlap(facts.pointsTo.ofVariable(*parameter).objects)) {
      updated.push_back(parameter);
      continue;
    }
    edits.insert(top, fmt::format("\n    const {0} {1}_value = *{1};", type, parameter->name));
    for (const ir::Expr* use : uses) edits.replace(*use, parameter->name + "_value");
  }
  holdAround(facts, *function.body, updated, edits);
}

} // namespace heddle::transform

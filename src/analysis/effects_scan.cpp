#include "analysis/effects_scan.h"

#include "analysis/points_to_world.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;

bool isVolatile(const ir::Type& type) {
  if (type.isVolatile || type.isAtomic) return true;
  if (type.isArray()) return isVolatile(*type.element);
  return type.isRecord() && std::ranges::any_of(type.record->fields, [](const ir::Field& field) {
           return isVolatile(*field.type);
         });
}

/// The variable or field that a message should blame for an expression.
std::string nameIn(const ir::Expr& expr) {
  if (expr.variable) return expr.variable->name;
  if (expr.field) return expr.field->name;
  return expr.operands.empty() ? "a pointer" : nameIn(expr.operand(0));
}

bool hasVariableLength(const ir::Type& type) {
  return type.isArray() && (type.length || hasVariableLength(*type.element));
}

bool usesStreams(const LibraryFunction& function) {
  return std::ranges::any_of(function.readsHidden, [](Hidden hidden) {
    return hidden == Hidden::Input || hidden == Hidden::Output;
  });
}

} // namespace

void addHazard(std::vector<Hazard>& hazards, const Hazard& hazard) {
  if (std::ranges::count(hazards, hazard.kind, &Hazard::kind) == 0) hazards.push_back(hazard);
}

class EffectScanner::Pass {
public:
  /// With a listener, it summarizes a whole function.
  explicit Pass(const EffectScanner& scanner, const ReadListener* listener = nullptr)
      : scanner_(scanner), pointsTo_(scanner.pointsTo_), listener_(listener) {}

  OwnEffects result;

  void visit(const ir::Stmt& stmt) {
    if (stmt.init()) visit(*stmt.init());
    for (const ir::Expr* length : ir::lengthsWrittenIn(stmt)) visit(*length);
    for (const ir::Expr* expr : stmt.exprs)
      if (expr) visit(*expr);
    for (std::size_t index = 0; index < stmt.variables.size(); ++index)
      declare(*stmt.variables[index], index < stmt.exprs.size() ? stmt.exprs[index] : nullptr);
    for (const ir::Stmt* child : stmt.stmts)
      if (child && child != stmt.init()) visit(*child);
  }

  void visit(const ir::Expr& expr) {
    for (const ir::Expr* length : ir::lengthsWrittenIn(expr)) visit(*length);
    if (expr.kind == ExprKind::SizeOf && !hasVariableLength(*expr.otherType)) return;
    for (const ir::Expr* operand : expr.operands) visit(*operand);
    if (expr.body) visit(*expr.body);
    switch (expr.kind) {
    case ExprKind::Variable:
      if (!expr.variable->isLocal()) result.effects.namedStatics.insert(pointsTo_.object(*expr.variable));
      return;
    case ExprKind::CompoundLiteral: return access(expr, expr, false, true);
    case ExprKind::Load: return access(expr.operand(0), expr, true, false);
    case ExprKind::Assign: return access(expr.operand(0), expr, expr.op != ir::Op::None, true);
    case ExprKind::Increment: return access(expr.operand(0), expr, true, true);
    case ExprKind::Opaque: return opaque(expr);
    case ExprKind::Call:
      for (const ir::Function* callee : pointsTo_.callees(expr)) call(expr, callee);
      return;
    default: return;
    }
  }

private:
  bool isShown(const ir::Variable* named) const {
    return !named || !named->isLocal() || pointsTo_.object(*named).escapes ||
           (!listener_ && pointsTo_.isAddressTaken(*named));
  }

  void touch(const ObjectSet& objects, const ir::Expr& where, bool reads, bool writes, bool isShown = true) {
    if (reads && listener_)
      for (const Object* object : objects) (*listener_)(*object, where);
    if (reads && isShown) result.effects.reads.insert(objects);
    if (writes && isShown) result.effects.writes.insert(objects);
  }

  void hazard(Hazard::Kind kind, const ir::Expr& where, std::string culprit) {
    addHazard(result.effects.hazards, {kind, &where, std::move(culprit)});
  }

  void access(const ir::Expr& lvalue, const ir::Expr& where, bool reads, bool writes) {
    if (isVolatile(*lvalue.type)) hazard(Hazard::Kind::Volatile, lvalue, nameIn(lvalue));
    const ObjectSet objects = pointsTo_.ofLvalue(lvalue);
    if (!scanner_.use_.readsErrno && objects.contains(pointsTo_.object(Hidden::Errno)))
      return; // `errno = 0`.
    touch(objects, where, reads, writes, isShown(namedVariable(lvalue)));
  }

  void declare(const ir::Variable& variable, const ir::Expr* initializer) {
    if (!initializer) return;
    if (isVolatile(*variable.type)) hazard(Hazard::Kind::Volatile, *initializer, variable.name);
    touch(ObjectSet(pointsTo_.object(variable)), *initializer, false, true, isShown(&variable));
  }

  void opaque(const ir::Expr& expr) {
    if (!expr.isPure) runUnseen(Hazard::Kind::Opaque, expr, expr.text);
    for (const ir::Expr* operand : expr.operands)
      if (operand->isLvalue) access(*operand, expr, true, !expr.onlyReads);
  }

  void runUnseen(Hazard::Kind kind, const ir::Expr& where, std::string culprit) {
    hazard(kind, where, std::move(culprit));
    ObjectSet everything(pointsTo_.unknown());
    for (int index = 0; index <= static_cast<int>(Hidden::Other); ++index) {
      const auto hidden = static_cast<Hidden>(index);
      if (hidden != Hidden::Errno || scanner_.use_.readsErrno) everything.insert(pointsTo_.object(hidden));
    }
    touch(everything, where, true, true);
    result.runsUnseenCode = true;
  }

  void call(const ir::Expr& expr, const ir::Function* callee) {
    if (!callee) return runUnseen(Hazard::Kind::UnknownCall, expr, nameIn(expr.operand(0)));
    if (callee->body) return void(result.calls.emplace_back(&expr, callee));
    const LibraryFunction* known = scanner_.library_.find(*callee, expr);
    if (!known || (scanner_.use_.hasCustomStreams && usesStreams(*known)))
      runUnseen(Hazard::Kind::UnknownCall, expr, callee->name);
    if (!known) return;
    if (known->exits) hazard(Hazard::Kind::Exit, expr, callee->name);
    const Effects rest = scanner_.besidesArguments(*known);
    touch(rest.reads, expr, true, false);
    touch(rest.writes, expr, false, true);
    result.effects.namedStatics.insert(rest.namedStatics);
    useArguments(expr, *known);
  }

  void useArguments(const ir::Expr& call, const LibraryFunction& known) {
    const auto use = [&](std::size_t index, bool reads, bool writes) {
      const ir::Expr& argument = call.operand(index + 1);
      if (argument.type->isPointer() && !isNullPointer(argument))
        touch(pointsTo_.ofValue(argument).objects, call, reads, writes, isShown(namedTarget(argument)));
    };
    std::size_t rest = 0;
    for (const ArgumentUse& each : known.uses) {
      use(each.argument, each.reads, each.writes);
      rest = std::max<std::size_t>(rest, each.argument + 1);
    }
    if (known.readsRest || known.writesRest)
      for (; rest + 1 < call.operands.size(); ++rest) use(rest, known.readsRest, known.writesRest);
  }

  /// The variable into which a pointer leads by its very text, as `&x` and `buffer` do.
  static const ir::Variable* namedTarget(const ir::Expr& pointer) {
    if (pointer.kind == ExprKind::Cast && pointer.operand(0).type->isPointer())
      return namedTarget(pointer.operand(0));
    const bool isAddress = pointer.kind == ExprKind::AddressOf || pointer.kind == ExprKind::Decay;
    return isAddress ? namedVariable(pointer.operand(0)) : nullptr;
  }

  const EffectScanner& scanner_;
  const PointsTo& pointsTo_;
  const ReadListener* listener_;
};

OwnEffects EffectScanner::scan(const ir::Stmt& stmt) const {
  Pass pass(*this);
  pass.visit(stmt);
  return std::move(pass.result);
}

OwnEffects EffectScanner::scan(const ir::Expr& expr) const {
  Pass pass(*this);
  pass.visit(expr);
  return std::move(pass.result);
}

OwnEffects EffectScanner::scan(const ir::Function& function, const ReadListener& listener) const {
  Pass pass(*this, &listener);
  for (const ir::Variable* parameter : function.parameters)
    for (const ir::Expr* length : ir::lengthsOf(*parameter->type)) pass.visit(*length);
  pass.visit(*function.body);
  return std::move(pass.result);
}

Effects EffectScanner::besidesArguments(const LibraryFunction& function) const {
  Effects effects;
  const auto add = [&](ObjectSet& objects, const auto& hiddens, const auto& globals, bool hasUnknown) {
    for (const Hidden hidden : hiddens) {
      if (hidden != Hidden::Errno || use_.readsErrno) objects.insert(pointsTo_.object(hidden));
      if (hidden == Hidden::Input && use_.writesFiles) objects.insert(pointsTo_.object(Hidden::Output));
    }
    for (const ir::Variable* global : globals) {
      objects.insert(pointsTo_.object(*global));
      effects.namedStatics.insert(pointsTo_.object(*global));
    }
    if (hasUnknown || (use_.hasCustomStreams && usesStreams(function))) objects.insert(pointsTo_.unknown());
  };
  add(effects.reads, function.readsHidden, function.readsGlobals, function.readsUnknown);
  add(effects.writes, function.writesHidden, function.writesGlobals, function.writesUnknown);
  return effects;
}

} // namespace heddle::analysis

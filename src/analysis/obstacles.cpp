#include "analysis/obstacles.h"

#include "analysis/limits.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using ir::StmtKind;

class Obstacles {
public:
  Obstacles(const Facts& facts, const Loop& loop) : facts_(facts), loop_(loop) {
    const ir::Stmt& stmt = *loop.stmt;
    effects_ = facts.effects.of(stmt.body());
    for (const ir::Expr* part : stmt.exprs) {
      if (!part) continue;
      const Effects more = facts.effects.of(*part);
      effects_.reads.insert(more.reads);
      effects_.writes.insert(more.writes);
      effects_.hazards.insert(effects_.hazards.end(), more.hazards.begin(), more.hazards.end());
    }
  }

  std::vector<Refusal> find() {
    for (const Hazard& hazard : effects_.hazards) noteHazard(hazard);
    const auto isUnseen = [](const Hazard& h) {
      return h.kind == Hazard::Kind::UnknownCall || h.kind == Hazard::Kind::Opaque;
    };
    if (std::ranges::none_of(effects_.hazards, isUnseen)) {
      noteHiddenState();
      noteThreadLocals();
    }
    noteJumps();
    noteStackUse();
    return std::move(found_);
  }

private:
  void add(Reason reason, std::string message, std::string culprit, ir::Location where, std::string note,
           std::string remedy) {
    if (std::ranges::count(found_, reason, &Refusal::reason) > 0) return;
    found_.push_back({reason, std::move(message), std::move(culprit), {}, std::move(remedy)});
    if (where) found_.back().evidence.push_back({where, std::move(note)});
  }

  const char* remedyForUnknown(const ir::Function* callee) const {
    if (callee && callee->isSystem) return "describe it in an 'effects' file, or call it outside the loop";
    const auto isItsDefinition = [&](const ir::Function* other) {
      return callee && other->body && other->isExported && other->name == callee->name;
    };
    return std::ranges::any_of(facts_.program.functions, isItsDefinition)
               ? "a program may replace what a shared library exports; hide it, or build with "
                 "-fno-semantic-interposition"
               : "give heddle its source too, or describe it in an 'effects' file";
  }

  void noteHazard(const Hazard& hazard) {
    const std::string& name = hazard.culprit;
    const ir::Location where = hazard.where ? hazard.where->location : ir::Location();
    const bool isCall = hazard.where && hazard.where->kind == ExprKind::Call;
    const ir::Function* callee = isCall ? ir::directCallee(*hazard.where) : nullptr;
    switch (hazard.kind) {
    case Hazard::Kind::UnknownCall:
      return add(Reason::UnknownCall, fmt::format("nothing is known of what '{}' does", name), name, where,
                 "it is called here", remedyForUnknown(callee));
    case Hazard::Kind::Opaque:
      return add(Reason::Opaque, fmt::format("it holds code that heddle does not model ({})", name), name,
                 where, "here", "move that code out of the loop");
    case Hazard::Kind::Volatile:
      return add(Reason::Volatile,
                 fmt::format("'{}' is volatile or atomic, so its accesses keep their order", name), name,
                 where, "it is accessed here", "copy it to an ordinary variable before the loop");
    case Hazard::Kind::Exit:
      return add(Reason::EarlyExit, fmt::format("it may end the program through '{}'", name), name, where,
                 "it is called here",
                 name.starts_with("__assert") ? "build with -DNDEBUG"
                                              : "record the failure in a flag, and test that after the loop");
    }
  }

  /// The first call in the loop's own text that touches `object`.
  const ir::Expr* callTouching(const Object& object) const {
    const ir::Expr* found = nullptr;
    ir::forEachExpr(*loop_.stmt, [&](const ir::Expr& expr) {
      if (!found && expr.kind == ExprKind::Call && facts_.effects.of(expr).writes.contains(object))
        found = &expr;
    });
    return found;
  }

  void noteHiddenState() {
    for (const Object* object : effects_.writes) {
      if (object->kind != Object::Kind::Hidden || object->hidden == Hidden::Errno) continue;
      const ir::Expr* call = callTouching(*object);
      const std::string name = call ? nameFor(call->operand(0)) : "";
      add(Reason::OrderedEffect, fmt::format("its iterations use {} in order", describe(object->hidden)),
          name, call ? call->location : ir::Location(), fmt::format("through this call of '{}'", name),
          "split the loop: compute into an array in one loop, and make these calls in another");
    }
    if (effects_.reads.contains(facts_.pointsTo.object(Hidden::Errno)))
      add(Reason::OrderedEffect, "it reads errno, which each thread has its own of", "errno", {}, "",
          "test errno after the loop");
  }

  /// The loop's own text is handed the caller's variables, but a callee would find its own thread's.
  void noteThreadLocals() {
    for (const Object* named : facts_.effects.namedByCallees(*loop_.stmt))
      if (const ir::Variable* variable = named->variable; variable->storage == ir::Storage::ThreadLocal)
        add(Reason::ThreadLocal,
            fmt::format("a function that it calls uses the thread-local '{}'", variable->name),
            variable->name, variable->location, "it is declared here",
            "pass it to the function as an argument");
  }

  void noteJumps() {
    const Syntax& body = facts_.syntax(loop_.stmt->body());
    if (const ir::Stmt* exit = body.breaks ? body.breaks : body.leaves)
      add(Reason::EarlyExit, "an iteration may end the loop, so later ones must not start", "",
          exit->location, "it leaves here",
          "find the trip count first, or let the remaining iterations do nothing");
    const ir::Stmt* entry = body.strayCase;
    if (!body.labels.empty()) {
      std::set<const ir::Stmt*> inside;
      ir::forEachStmt(*loop_.stmt, [&](const ir::Stmt& stmt) { inside.insert(&stmt); });
      ir::forEachStmt(*loop_.function->body, [&](const ir::Stmt& stmt) {
        if (stmt.kind == StmtKind::Goto && !inside.contains(&stmt) &&
            (stmt.text.empty() || body.labels.contains(stmt.text)))
          entry = &stmt;
      });
    }
    if (entry)
      add(Reason::NotCounted, "control can jump into the middle of it", "", entry->location, "from here", "");
  }

  void noteStackUse() {
    ir::forEachExpr(*loop_.stmt, [&](const ir::Expr& expr) {
      const ir::Function* callee = expr.kind == ExprKind::Call ? ir::directCallee(expr) : nullptr;
      if (callee && callee->isSystem && libraryName(*callee).starts_with("alloca"))
        add(Reason::CannotMove, "it calls alloca, whose memory belongs to this function", callee->name,
            expr.location, "here", "use a variable-length array");
    });
  }

  const Facts& facts_;
  const Loop loop_;
  Effects effects_;
  std::vector<Refusal> found_;
};

} // namespace

std::vector<Refusal> findObstacles(const Facts& facts, const Loop& loop) {
  if (const std::optional<Refusal>& large = facts.pastLimit(*loop.function)) return {*large};
  if (const std::optional<Refusal> deep = whyTooDeep(*loop.stmt)) return {*deep};
  return Obstacles(facts, loop).find();
}

} // namespace heddle::analysis

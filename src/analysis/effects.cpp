// Joins each function's own effects over the call graph.
//
// The graph has one more vertex, for all the code that we do not see: unknown calls lead to it, and it leads
// to the functions with unknown callers. Functions on a cycle share their sets. Seen from inside a cycle, a
// pointer may lead to a local of an outer call; seen from outside, all those locals are gone.
#include "analysis/effects.h"

#include "analysis/effects_cycles.h"
#include "analysis/effects_scan.h"
#include "analysis/limits.h"
#include "ir/fortran.h"
#include "ir/walk.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace heddle::analysis {
namespace {

constexpr std::size_t unseenCode = 0;
/// In all summaries together. A chain of calls, each with a variable of its own, has half its length squared.
constexpr std::size_t mostEntries = 50'000'000;

std::size_t entriesIn(const Effects& effects) {
  return effects.reads.size() + effects.writes.size() + effects.namedStatics.size();
}

void addSets(Effects& to, const Effects& from) {
  to.reads.insert(from.reads);
  to.writes.insert(from.writes);
  to.namedStatics.insert(from.namedStatics);
}

} // namespace

struct EffectTable::Tables {
  struct Vertex {
    const ir::Function* function = nullptr;
    OwnEffects own;
    std::vector<CallSite> callers;
    std::vector<Hazard> hazards;      ///< Of each kind, the one that is fewest calls away.
    std::size_t component = SIZE_MAX; ///< Until it is summarized.
    std::optional<Effects> summary;
  };
  struct Component {
    bool isCycle = false;
    Effects outside;
    std::optional<Effects> inside; ///< Where that differs.
  };
  struct Read {
    const ir::Function* function = nullptr;
    const ir::Expr* where = nullptr;
  };
  /// A statement's expressions, and the functions that nothing else leads to.
  struct Territory {
    std::unordered_set<const ir::Expr*> exprs;
    std::set<const ir::Function*> functions;
  };

  Tables(const ir::Program& program, const Library& library, const PointsTo& pointsTo)
      : pointsTo(pointsTo), use(program, library, pointsTo), scanner(library, pointsTo, use), vertices(1) {
    for (const ir::Unit* unit : program.units)
      for (const ir::Function* function : unit->functions) addVertex(*function);
    for (const ir::Function* function : program.functions) addVertex(*function);
    link();
    spreadHazards();
    for (const std::vector<std::size_t>& members : componentsOf(graph)) summarize(members);
  }

  Vertex& vertex(const ir::Function& function) { return vertices[indices.at(&function)]; }

  void addVertex(const ir::Function& function) {
    if (!indices.emplace(&function, vertices.size()).second) return;
    Vertex& added = vertices.emplace_back(Vertex{&function});
    if (!function.body) return;
    added.own = scanner.scan(function, [&](const Object& object, const ir::Expr& where) {
      if (!object.escapes) reads[&object].push_back({&function, &where});
    });
    const ir::ExprVisitor noteCall = [&](const ir::Expr& expr) {
      if (expr.kind == ir::ExprKind::Call) calls.push_back({&function, &expr});
    };
    for (const ir::Variable* parameter : function.parameters)
      for (const ir::Expr* length : ir::lengthsOf(*parameter->type)) ir::forEachExpr(*length, noteCall);
    ir::forEachExpr(*function.body, noteCall);
    for (const auto& [call, callee] : added.own.calls) callerOf[call] = &function;
  }

  void link() {
    graph.resize(vertices.size());
    for (std::size_t index = 1; index < vertices.size(); ++index) {
      const Vertex& from = vertices[index];
      auto& edges = graph[index];
      for (const auto& [call, callee] : from.own.calls) edges.push_back(indices.at(callee));
      if (from.own.runsUnseenCode) edges.push_back(unseenCode);
      std::ranges::sort(edges);
      edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
      if (from.function->body && pointsTo.hasUnknownCallers(*from.function) && !ir::isMain(*from.function))
        graph[unseenCode].push_back(index);
    }
    for (const CallSite& site : calls)
      for (const ir::Function* callee : pointsTo.callees(*site.call))
        if (callee) vertex(*callee).callers.push_back(site);
  }

  void spreadHazards() {
    const Digraph callers = reversed(graph);
    std::deque<std::pair<std::size_t, const Hazard*>> pending;
    for (std::size_t index = 0; index < vertices.size(); ++index)
      for (const Hazard& hazard : vertices[index].own.effects.hazards) pending.emplace_back(index, &hazard);
    for (; !pending.empty(); pending.pop_front()) {
      const auto [index, hazard] = pending.front();
      std::vector<Hazard>& hazards = vertices[index].hazards;
      if (std::ranges::count(hazards, hazard->kind, &Hazard::kind) > 0) continue;
      hazards.push_back(*hazard);
      for (const std::size_t caller : callers[index]) pending.emplace_back(caller, hazard);
    }
  }

  void summarize(const std::vector<std::size_t>& members) {
    const std::size_t self = components.size();
    for (const std::size_t member : members) vertices[member].component = self;
    Effects all;
    std::set<std::size_t> reached;
    for (const std::size_t member : members) {
      addSets(all, vertices[member].own.effects);
      for (const std::size_t callee : graph[member]) reached.insert(vertices[callee].component);
    }
    Component component{reached.erase(self) > 0};
    for (const std::size_t other : reached) addSets(all, components[other].outside);

    const auto isGone = [&](const Object* object) {
      const ir::Variable* variable = object->variable;
      return variable && variable->isLocal() && !object->escapes && indices.contains(variable->function) &&
             vertex(*variable->function).component == self;
    };
    if (component.isCycle &&
        (std::ranges::any_of(all.reads, isGone) || std::ranges::any_of(all.writes, isGone)))
      component.inside = all;
    for (ObjectSet* objects : {&all.reads, &all.writes}) {
      if (std::ranges::none_of(*objects, isGone)) continue;
      ObjectSet kept;
      for (const Object* object : *objects)
        if (!isGone(object)) kept.insert(*object);
      *objects = std::move(kept);
    }
    const auto isShared = [&](std::size_t other) {
      return entriesIn(components[other].outside) == entriesIn(all);
    };
    if (std::ranges::none_of(reached, isShared)) entries += entriesIn(all);
    if (entries > mostEntries)
      throw ProgramTooLarge(mostEntries, "pairs of a function and memory that it uses");
    component.outside = std::move(all);
    components.push_back(std::move(component));
  }

  const Effects& setsOf(std::size_t index, bool fromInside) const {
    const Component& component = components[vertices[index].component];
    return fromInside && component.inside ? *component.inside : component.outside;
  }

  Effects withCallees(OwnEffects own) {
    std::set<std::size_t> joined;
    const auto join = [&](std::size_t index, bool fromInside) {
      if (joined.insert(vertices[index].component).second) addSets(own.effects, setsOf(index, fromInside));
      for (const Hazard& hazard : vertices[index].hazards) addHazard(own.effects.hazards, hazard);
    };
    for (const auto& [call, callee] : own.calls) {
      const auto caller = callerOf.find(&call->source());
      join(indices.at(callee),
           caller == callerOf.end() || vertex(*caller->second).component == vertex(*callee).component);
    }
    if (own.runsUnseenCode) join(unseenCode, true);
    return std::move(own.effects);
  }

  /// The vertices of the bodies that `stmt` itself calls.
  const std::vector<std::size_t>& calledBy(const ir::Stmt& stmt) {
    const auto [entry, isNew] = called.try_emplace(&stmt);
    if (isNew) {
      std::set<std::size_t> callees;
      for (const auto& [call, callee] : scanner.scan(stmt).calls) callees.insert(indices.at(callee));
      entry->second.assign(callees.begin(), callees.end());
    }
    return entry->second;
  }

  bool reaches(const ir::Stmt& stmt, const std::function<bool(const ir::Function&)>& test) {
    std::vector<bool> seen(vertices.size());
    seen[unseenCode] = true;
    for (std::vector<std::size_t> pending = calledBy(stmt); !pending.empty();) {
      const std::size_t index = pending.back();
      pending.pop_back();
      if (seen[index]) continue;
      seen[index] = true;
      if (test(*vertices[index].function)) return true;
      pending.insert(pending.end(), graph[index].begin(), graph[index].end());
    }
    return false;
  }

  std::set<const ir::Function*> reachedFrom(const ir::Stmt& stmt) {
    std::set<const ir::Function*> reached;
    reaches(stmt, [&](const ir::Function& function) { return reached.insert(&function), false; });
    return reached;
  }

  Territory territoryOf(const ir::Stmt& stmt) {
    Territory territory{{}, reachedFrom(stmt)};
    ir::forEachExpr(stmt, [&](const ir::Expr& expr) { territory.exprs.insert(&expr); });
    const auto isOutside = [&](const CallSite& site) {
      return !territory.exprs.contains(site.call) && !territory.functions.contains(site.caller);
    };
    for (std::vector<const ir::Function*> pending(territory.functions.begin(), territory.functions.end());
         !pending.empty();) {
      const ir::Function& function = *pending.back();
      pending.pop_back();
      if (!territory.functions.contains(&function)) continue;
      if (!pointsTo.hasUnknownCallers(function) && std::ranges::none_of(vertex(function).callers, isOutside))
        continue;
      territory.functions.erase(&function);
      for (const auto& [call, callee] : vertex(function).own.calls) pending.push_back(callee);
    }
    return territory;
  }

  const PointsTo& pointsTo;
  LibraryUse use;
  EffectScanner scanner;
  std::deque<Vertex> vertices;
  std::unordered_map<const ir::Function*, std::size_t> indices;
  std::vector<CallSite> calls;
  std::unordered_map<const ir::Expr*, const ir::Function*> callerOf;
  Digraph graph;
  std::vector<Component> components;
  std::size_t entries = 0; ///< In their sets, but for those that are a callee's too.
  std::unordered_map<const Object*, std::vector<Read>> reads;
  std::unordered_map<const ir::Stmt*, Effects> statements;
  std::unordered_map<const ir::Stmt*, std::vector<std::size_t>> called;
  std::unordered_map<const ir::Stmt*, Territory> territories;
};

EffectTable::EffectTable(const ir::Program& program, const Library& library, const PointsTo& pointsTo)
    : tables_(std::make_unique<Tables>(program, library, pointsTo)) {}

EffectTable::~EffectTable() = default;

const Effects& EffectTable::of(const ir::Function& function) const {
  Tables::Vertex& vertex = tables_->vertex(function);
  if (!vertex.summary) {
    vertex.summary = tables_->setsOf(tables_->indices.at(&function), true);
    vertex.summary->hazards = vertex.hazards;
  }
  return *vertex.summary;
}

const Effects& EffectTable::of(const ir::Stmt& stmt) const {
  const auto [entry, isNew] = tables_->statements.try_emplace(&stmt);
  if (isNew) entry->second = tables_->withCallees(tables_->scanner.scan(stmt));
  return entry->second;
}

Effects EffectTable::of(const ir::Expr& expr) const {
  return tables_->withCallees(tables_->scanner.scan(expr));
}

Effects EffectTable::besidesArguments(const LibraryFunction& function) const {
  return tables_->scanner.besidesArguments(function);
}

const std::vector<CallSite>& EffectTable::callers(const ir::Function& function) const {
  return tables_->vertex(function).callers;
}

std::set<const ir::Function*> EffectTable::reachedFrom(const ir::Stmt& stmt) const {
  return tables_->reachedFrom(stmt);
}

bool EffectTable::reaches(const ir::Stmt& stmt, const std::function<bool(const ir::Function&)>& test) const {
  return tables_->reaches(stmt, test);
}

ObjectSet EffectTable::namedByCallees(const ir::Stmt& stmt) const {
  ObjectSet named;
  for (const std::size_t callee : tables_->calledBy(stmt))
    named.insert(tables_->setsOf(callee, true).namedStatics);
  return named;
}

bool EffectTable::isRecursive(const ir::Function& function) const {
  return tables_->components[tables_->vertex(function).component].isCycle;
}

bool EffectTable::isReadOutside(const Object& object, const ir::Stmt& stmt) const {
  if (object.kind == Object::Kind::Hidden) return object.hidden != Hidden::Errno || readsErrno();
  if (object.escapes) return true;
  const auto [entry, isNew] = tables_->territories.try_emplace(&stmt);
  if (isNew) entry->second = tables_->territoryOf(stmt);
  const Tables::Territory& territory = entry->second;
  return std::ranges::any_of(tables_->reads[&object], [&](const Tables::Read& read) {
    return !territory.exprs.contains(read.where) && !territory.functions.contains(read.function);
  });
}

bool EffectTable::readsErrno() const { return tables_->use.readsErrno; }

const ir::Expr* EffectTable::findLibraryCall(std::string_view name) const {
  const auto found = tables_->use.calls.find(name);
  return found == tables_->use.calls.end() ? nullptr : found->second;
}

} // namespace heddle::analysis

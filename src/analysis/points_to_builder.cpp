#include "analysis/points_to_builder.h"

#include "ir/walk.h"

#include <algorithm>
#include <utility>

namespace heddle::analysis::pointers {
namespace {

using ir::StmtKind;

/// Unknown, the constants, then each kind of hidden state.
std::deque<Object> fixedObjects() {
  std::deque<Object> objects{{.kind = Object::Kind::Unknown, .id = 0, .escapes = true},
                             {.kind = Object::Kind::Constant, .id = 1}};
  for (std::uint32_t hidden = 0; hidden <= static_cast<std::uint32_t>(Hidden::Other); ++hidden)
    objects.push_back(
        {.kind = Object::Kind::Hidden, .id = hidden + 2, .hidden = static_cast<Hidden>(hidden)});
  return objects;
}

/// The most targets that a set may have. It keeps size times limit, which bounds the work, about constant.
std::size_t targetLimit(std::size_t programSize) {
  return std::clamp<std::size_t>(20'000'000 / (programSize + 1), 48, 1024);
}

} // namespace

Builder::Builder(const ir::Program& program, const Library& library)
    : program_(program), library_(library), survey_(program, library), objects_(fixedObjects()),
      graph_(unknown(), targetLimit(survey_.totalSize)), instances_(1), current_(&instances_.front()) {
  cloneBudgets_.fill(50'000 + survey_.totalSize / 4);
  for (const ir::Variable* variable : program.statics)
    if (variable->initializer) initialize(*variable, *variable->initializer);
  for (const ir::Variable* variable : survey_.reachedFromOutside)
    graph_.escape(addressOf(*variable, *current_));
  for (const ir::Function* function : program.functions) {
    if (survey_.calledFromOutside.contains(function)) open(*function);
    if (function->body && !isWorthCloning(*function)) sharedInstance(*function);
  }
  solve();
  // Queries about functions that nothing calls need answers too.
  for (const ir::Function* function : program.functions) {
    if (function->body && !instantiated_.contains(function)) sharedInstance(*function);
    generatePending();
  }
  solve();
}

Object& Builder::newObject(Object object) {
  object.id = objects_.size();
  return objects_.emplace_back(object);
}

Object& Builder::object(const ir::Variable& variable) {
  Object*& known = variableObjects_[&variable];
  if (!known) known = &newObject({.kind = Object::Kind::Variable, .variable = &variable});
  return *known;
}

Object& Builder::object(const ir::Function& function) {
  Object*& known = functionObjects_[&function];
  if (!known) known = &newObject({.kind = Object::Kind::Function, .function = &function});
  return *known;
}

Block Builder::block(const ir::Variable& variable, Instance& instance) {
  auto& blocks = (variable.isLocal() ? instance : instances_.front()).locals;
  if (const auto found = blocks.find(&variable); found != blocks.end()) return found->second;
  const Block made = graph_.newBlock(object(variable), &graph_.layouts.of(*variable.type));
  blocks.emplace(&variable, made);
  variableBlocks_[&variable].push_back(made);
  if (variable.isUnusual) graph_.escape(graph_.addressOf(made));
  return made;
}

Node Builder::addressOf(const ir::Variable& variable, Instance& instance) {
  const Node own = graph_.addressOf(block(variable, instance));
  return variable.isUnusual ? merge(own, Node::Unknown) : own; // It may be another name for something else.
}

Node Builder::addressOf(Object& object) {
  auto found = soleBlocks_.find(&object);
  if (found == soleBlocks_.end())
    found = soleBlocks_.emplace(&object, graph_.newBlock(object, &graph_.layouts.data())).first;
  return graph_.addressOf(found->second);
}

Builder::Instance& Builder::newInstance(const ir::Function& function, const Instance* caller) {
  instantiated_.insert(&function);
  const Node result = carriesPointers(*function.type->element) ? graph_.newNode() : Node::None;
  return instances_.emplace_back(Instance{&function, caller, result});
}

Builder::Instance& Builder::sharedInstance(const ir::Function& function) {
  Instance*& known = shared_[&function];
  if (!known) known = &newInstance(function, nullptr);
  return *known;
}

void Builder::generate(Instance& instance) {
  current_ = &instance;
  for (const ir::Variable* parameter : instance.function->parameters) {
    block(*parameter, instance);
    for (const ir::Expr* length : ir::lengthsOf(*parameter->type)) value(*length);
  }
  statement(*instance.function->body);
}

void Builder::generatePending() {
  while (generated_ < instances_.size()) generate(instances_[generated_++]);
}

void Builder::open(const ir::Function& function) {
  if (!opened_.insert(&function).second || !function.body) return;
  Instance& instance = sharedInstance(function);
  for (const ir::Variable* parameter : function.parameters) assign(*parameter, instance, Node::Unknown);
  escapeValue(instance.result, *function.type->element);
}

void Builder::solve() {
  while (true) {
    generatePending();
    graph_.solve();
    const Graph::Events events = std::exchange(graph_.events, {});
    if (events.callees.empty() && events.escapedFunctions.empty()) return;
    for (const ir::Function* function : events.escapedFunctions) open(*function);
    for (const auto& [call, target] : events.callees) {
      const ir::Function* callee = target->kind == Object::Kind::Function ? target->function : nullptr;
      if (bound_.emplace(call, callee).second) bind(indirectCalls_[call], callee, false);
    }
  }
}

/// Returns the value that the statement has as the last of a statement expression.
Node Builder::statement(const ir::Stmt& stmt) {
  for (const ir::Expr* length : ir::lengthsWrittenIn(stmt)) value(*length);
  switch (stmt.kind) {
  case StmtKind::Expression: return value(*stmt.exprs.at(0));
  case StmtKind::Declare:
    for (std::size_t index = 0; index < stmt.variables.size(); ++index) {
      block(*stmt.variables[index], *current_);
      if (index < stmt.exprs.size() && stmt.exprs[index])
        initialize(*stmt.variables[index], *stmt.exprs[index]);
    }
    return Node::None;
  case StmtKind::Return:
    if (const ir::Expr* result = stmt.exprs.empty() ? nullptr : stmt.exprs[0])
      graph_.flow(convert(value(*result), *result->type, *current_->function->type->element),
                  current_->result);
    return Node::None;
  default: break;
  }
  for (const ir::Expr* expr : stmt.exprs)
    if (expr) stmt.kind == StmtKind::Switch ? void(value(*expr)) : inspect(*expr);
  Node last = Node::None;
  for (const ir::Stmt* child : stmt.stmts)
    if (child && child->kind != StmtKind::Empty) last = statement(*child);
  return last;
}

Targets Builder::targetsOf(const std::vector<Node>& nodes) {
  Targets targets;
  for (const Node node : nodes) graph_.addTargets(node, targets);
  if (targets.objects.empty()) graph_.addTargets(Node::Unknown, targets);
  return targets;
}

Targets Builder::targetsOf(const ir::Expr& value) { return targetsOf(values_[&value]); }

Targets Builder::targetsOf(const ir::Expr& loadedStruct, const ir::Field& member) {
  return targetsOf(members_[{&loadedStruct, &member}]);
}

Targets Builder::targetsOf(const ir::Variable& variable) {
  std::vector<Node> cells;
  for (const Block each : variableBlocks_[&variable]) cells.push_back(graph_.contentsOf(each));
  return targetsOf(cells);
}

std::vector<const ir::Function*> Builder::calleesOf(const ir::Expr& call) {
  std::vector<const ir::Function*> callees;
  bool mayBeUnknown = false;
  const Targets targets = targetsOf(call.operand(0));
  for (const Object* target : targets.objects) {
    if (target->kind == Object::Kind::Function)
      callees.push_back(target->function);
    else
      mayBeUnknown = true;
  }
  if (mayBeUnknown) callees.push_back(nullptr);
  return callees;
}

} // namespace heddle::analysis::pointers

// Turns a program into constraints on a Graph, and solves them.
//
// An expression's value is one Node. For a pointer it holds the targets. For a struct or union with pointers
// in it, it holds the *address* of memory that has the value: order is ignored, so copying can wait until the
// value is stored. Every other value is Node::None; a pointer that becomes one escapes.
//
// A function's constraints are made once for all its callers, except that small functions which allocate or
// return a pointer get an Instance for each call. That tells apart the blocks that come from one wrapper.
#pragma once

#include "analysis/points_to_graph.h"
#include "analysis/points_to_world.h"

#include <array>
#include <set>

namespace heddle::analysis::pointers {

class Builder {
public:
  Builder(const ir::Program& program, const Library& library);

  /// Each makes the object on first use.
  Object& object(const ir::Variable& variable);
  Object& object(const ir::Function& function);
  Object& object(Hidden hidden) { return objects_.at(static_cast<std::size_t>(hidden) + 2); }
  Object& unknown() { return objects_[0]; }
  Object& constants() { return objects_[1]; }

  // The solution, over all instances.
  Targets targetsOf(const ir::Expr& value);
  Targets targetsOf(const ir::Variable& variable);
  Targets targetsOf(const ir::Expr& loadedStruct, const ir::Field& member);
  bool isAddressTaken(const ir::Variable& variable) const { return survey_.addressTaken.contains(&variable); }
  bool hasUnknownCallers(const ir::Function& function) const { return opened_.contains(&function); }
  /// Of a call through a pointer.
  std::vector<const ir::Function*> calleesOf(const ir::Expr& call);

private:
  struct Instance {
    const ir::Function* function = nullptr;
    const Instance* caller = nullptr; ///< Null for the instance that all other calls share.
    Node result = Node::None;
    std::unordered_map<const ir::Variable*, Block> locals;
  };
  struct Call {
    const ir::Expr* expr = nullptr;
    Instance* caller = nullptr;
    std::vector<Node> arguments;
    Node result = Node::None;

    const ir::Expr& argument(std::size_t index) const { return expr->operand(index + 1); }
  };

  // Objects, instances and statements: points_to_builder.cpp.
  Object& newObject(Object object);
  Block block(const ir::Variable& variable, Instance& instance);
  Node addressOf(const ir::Variable& variable, Instance& instance);
  Node addressOf(Object& object);
  Instance& newInstance(const ir::Function& function, const Instance* caller);
  Instance& sharedInstance(const ir::Function& function);
  void generate(Instance& instance);
  void generatePending();
  void open(const ir::Function& function);
  void solve();
  Node statement(const ir::Stmt& stmt);
  Targets targetsOf(const std::vector<Node>& nodes);

  // Expressions: points_to_values.cpp.
  Node value(const ir::Expr& expr);
  Node compute(const ir::Expr& expr);
  void inspect(const ir::Expr& expr);
  Node address(const ir::Expr& lvalue);
  Node member(const ir::Expr& expr);
  Node binary(const ir::Expr& expr);
  Node assignment(const ir::Expr& expr);
  Node opaque(const ir::Expr& expr);
  Node merge(Node first, Node second);
  Node step(Node pointer, const ir::Type& type, ir::Op op, const ir::Expr* distance);
  Node loadFrom(const ir::Expr& lvalue);
  void initialize(const ir::Variable& variable, const ir::Expr& initializer);
  void initializePart(Node address, const Layout& whole, const ir::Field* field, const ir::Expr& initializer);

  // Values and memory, by type: points_to_values.cpp.
  bool carriesPointers(const ir::Type& type) { return &graph_.layouts.of(type) != &graph_.layouts.data(); }
  Node convert(Node value, const ir::Type& from, const ir::Type& to);
  Node read(Node address, const ir::Type& type);
  void write(Node address, const ir::Type& type, Node value);
  void assign(const ir::Variable& variable, Instance& instance, Node value);
  void copy(Node to, const Layout& whole, const ir::Field* field, Node from, const Layout& part);
  void escapeValue(Node value, const ir::Type& type);
  void expose(Node address, const ir::Type& type);
  void overwrite(Node address, const ir::Type& type);

  // Calls: points_to_calls.cpp.
  Node call(const ir::Expr& expr);
  void bind(const Call& call, const ir::Function* callee, bool mayClone);
  bool isWorthCloning(const ir::Function& function) const;
  bool payForClone(const ir::Function& function, const Instance& caller);
  void bindInstance(const Call& call, Instance& callee);
  void bindLibrary(const Call& call, const ir::Function& callee, const LibraryFunction& known);
  void useArguments(const Call& call, const LibraryFunction& known);
  void useMemory(const Call& call, const ArgumentUse& use);
  bool copiesAlike(const Call& call, const LibraryFunction& known);
  Node libraryResult(const Call& call, const ir::Function& callee, const LibraryFunction& known);
  Node allocate(const Call& call);
  void escapeArguments(const Call& call, std::size_t first);

  const ir::Program& program_;
  const Library& library_;
  Survey survey_;
  std::deque<Object> objects_;
  Graph graph_;

  std::unordered_map<const ir::Variable*, Object*> variableObjects_;
  std::unordered_map<const ir::Function*, Object*> functionObjects_;
  std::unordered_map<const Object*, Block> soleBlocks_; ///< Of the objects that all instances share.
  std::unordered_map<const ir::Variable*, std::vector<Block>> variableBlocks_;
  std::unordered_map<const ir::Expr*, std::vector<Node>> values_;
  std::map<std::pair<const ir::Expr*, const ir::Field*>, std::vector<Node>> members_;

  std::deque<Instance> instances_; ///< The first is for static initializers.
  Instance* current_ = nullptr;
  std::size_t generated_ = 1;
  std::unordered_map<const ir::Function*, Instance*> shared_;
  std::unordered_set<const ir::Function*> instantiated_;
  std::unordered_set<const ir::Function*> opened_;
  std::array<std::size_t, 2> cloneBudgets_{}; ///< In expressions; indexed by whether the function allocates.

  std::deque<Call> indirectCalls_;
  std::set<std::pair<std::uint32_t, const ir::Function*>> bound_;
};

} // namespace heddle::analysis::pointers

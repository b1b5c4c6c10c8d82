// Moves code into a function of its own, in which the same names mean the same things.
//
// What the code needs from its old function travels in a struct and arrives as parameters:
//
//     int n;  double a[100];  struct stats s;      becomes      (int n, double *a, struct stats *heddle_s)
//
// Only the last needs a change to the moved text, where `s` becomes `(*heddle_s)`. Types that the old
// function declares are declared again, and variable lengths are passed along.
#pragma once

#include "analysis/facts.h"
#include "transform/edits.h"

namespace heddle::transform {

class Outliner {
public:
  using Convert = std::function<const ir::Expr*(const ir::Expr*)>;

  /// `moved` holds all the source code that moves, and `region` is the statement that it comes from.
  /// If `moved` is a loop, its `init` stays behind. One that moves whole goes in a block.
  Outliner(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& region,
           const ir::Stmt& moved, const std::string& structName);

  /// Shares the struct of `sibling`, which must outlive it.
  Outliner(const analysis::Facts& facts, const ir::Builder& build, const analysis::Loop& region,
           const ir::Stmt& moved, Outliner& sibling);

  /// The variables from outside that the code names.
  const analysis::VariableSet& outside() const { return outside_; }
  /// Whether the code does nothing with it but read its value or its members'.
  bool onlyLoads(const ir::Variable& variable) const { return !notOnlyLoaded_.contains(&variable); }
  /// Whether a type in the code depends on its type.
  bool isMentioned(const ir::Variable& variable) const { return mentioned_.contains(&variable); }

  // Each of `outside` that is not visible at file scope must be bound by one of these. They throw Declined.
  /// `convert` turns the struct's member into the argument.
  void passValue(const ir::Variable& variable, bool isRestrict, const Convert& convert = {});
  void passAddress(const ir::Variable& variable, const Convert& convert = {}, bool isRestrict = false);
  /// Binds it to the memory at `address`, which is a `void *` that the new function can compute.
  void bindAddress(const ir::Variable& variable, const ir::Expr* address);
  void declareOwn(const ir::Variable& variable, const ir::Type* type, const ir::Expr* initializer);
  /// The code declares one of that name wherever it uses it.
  void declaresItself(const ir::Variable& variable) { mentioned_.erase(&variable); }
  /// Declares it again with its own initializer, if that names nothing.
  bool tryRedeclare(const ir::Variable& variable);

  /// Adds a member to the struct, with the value that the old function gives it, if any.
  void addMember(const std::string& name, const ir::Type* type, const ir::Expr* value);
  const ir::Expr* addParameter(const std::string& name, const ir::Type* type,
                               std::function<const ir::Expr*()> argument);
  /// A member of the struct, as the function that receives it sees it.
  const ir::Expr* received(const std::string& name) const;
  /// How a value of this type is kept in a struct.
  const ir::Type* storedType(const ir::Variable& variable) const;
  const ir::Expr* stored(const ir::Variable& variable) const;

  /// The moved code with its references bound.
  const ir::Expr* rebind(const ir::Expr& expr) const;
  /// The new function, whose body is its declarations and then `statements`.
  const ir::Stmt* define(const std::string& name, ir::Builder::Stmts statements, std::string comment,
                         const ir::Type* result = nullptr);
  const ir::Expr* call(const ir::Function& function) const;

  ir::Record& record;
  const ir::Variable& receiver; ///< Points to the struct, in the function that calls the new one.
  /// Sets the members of the struct `shared` in the old function.
  ir::Builder::Stmts fill(const ir::Expr* shared) const;

private:
  void survey(const ir::Stmt& moved);
  void needDeclarations(const ir::Mentions& mentions, ir::Location where);
  void needDeclarations(const ir::Type& type, ir::Location where);
  const ir::Type* inside(const ir::Type* type, const ir::Variable& variable);
  void bindPointer(const ir::Variable& variable, const std::string& name, const ir::Type* type,
                   const Convert& convert);
  std::pair<std::string, const ir::Type*> pointerFor(const ir::Variable& variable);

  const analysis::Facts& facts_;
  const ir::Builder& build_;
  const analysis::Loop region_;
  analysis::VariableSet outside_;
  analysis::VariableSet mentioned_;
  analysis::VariableSet notOnlyLoaded_;
  analysis::VariableSet notOnlyDecayed_;

  analysis::VariableSet bound_;
  std::set<const ir::Stmt*> statementsInside_;

  using Values = std::vector<std::pair<std::string, const ir::Expr*>>;
  Values ownValues_;
  Values& values_ = ownValues_;
  std::vector<const ir::Variable*> parameters_;
  std::vector<std::function<const ir::Expr*()>> arguments_;
  std::multimap<std::uint32_t, const ir::Stmt*> declarations_; ///< By where the originals stand.
  std::map<const ir::Variable*, const ir::Variable*> pointers_;
  std::map<const ir::Expr*, const ir::Expr*> lengths_;
};

} // namespace heddle::transform

// Makes the nodes of generated code.
#pragma once

#include "ir/program.h"

namespace heddle::ir {

/// Generated code is printed and never analysed, so it leaves implicit conversions to the C compiler:
/// an lvalue can stand wherever a value is wanted, and the type of an operator is only nominal.
class Builder {
public:
  using Exprs = std::vector<const Expr*>;
  using Stmts = std::vector<const Stmt*>;

  explicit Builder(Program& program) : program(program), types(program.builtins) {}

  Program& program;
  const Builtins& types;

  const Type* pointerTo(const Type* element) const;
  const Type* voidPointer() const { return pointerTo(types.voidType); }
  const Type* arrayOf(const Type* element, std::int64_t count) const;
  const Type* arrayOf(const Type* element, const Expr* length) const;
  const Type* unqualified(const Type* type) const;
  const Type* asConst(const Type* type) const;
  const Type* asRestrict(const Type* type) const;
  const Type* unsignedOfSize(std::int64_t size) const;
  /// An arithmetic or pointer type in keywords alone, which any unit can read. Pointers become `void *`.
  const Type* portable(const Type* type) const;
  /// A type that `heddle.h` names.
  const Type* namedType(std::string name) const;
  const Type* recordType(const Record& record) const;

  Record& record(std::string tag) const;
  void addField(Record& record, std::string name, const Type* type) const;
  Variable& variable(std::string name, const Type* type, Storage storage = Storage::Automatic) const;
  Function& function(std::string name, const Type* result, std::vector<const Variable*> parameters) const;

  const Expr* integer(std::int64_t value) const;
  const Expr* real(double value) const;
  const Expr* string(std::string_view bytes) const;
  /// A constant or macro that `heddle.h` names.
  const Expr* named(std::string name) const;
  const Expr* ref(const Variable& variable) const;
  const Expr* ref(const Function& function) const;
  const Expr* deref(const Expr* pointer) const;
  const Expr* addressOf(const Expr* lvalue) const;
  const Expr* index(const Expr* array, const Expr* subscript) const;
  /// `object.name`, or `object->name` if `object` is a pointer.
  const Expr* member(const Expr* object, std::string_view name) const;
  const Expr* cast(const Type* type, const Expr* value) const;
  const Expr* unary(Op op, const Expr* operand) const;
  const Expr* binary(Op op, const Expr* left, const Expr* right) const;
  /// All of `operands` joined by `op`.
  const Expr* chain(Op op, const Exprs& operands) const;
  const Expr* assign(const Expr* target, const Expr* value, Op op = Op::None) const;
  const Expr* increment(const Expr* target) const;
  const Expr* conditional(const Expr* condition, const Expr* then, const Expr* otherwise) const;
  const Expr* call(const Function& function, Exprs arguments) const;
  /// A call of a function or macro that `heddle.h` declares.
  const Expr* call(std::string name, Exprs arguments, const Type* result = nullptr) const;
  const Expr* sizeOf(const Expr* operand) const;
  const Expr* sizeOf(const Type* type) const;

  const Stmt* block(Stmts statements, std::string comment = {}) const;
  const Stmt* evaluate(const Expr* value) const;
  const Stmt* set(const Expr* target, const Expr* value) const { return evaluate(assign(target, value)); }
  const Stmt* declare(const Variable& variable, const Expr* initializer = nullptr) const;
  const Stmt* ifThen(const Expr* condition, const Stmt* then, const Stmt* otherwise = nullptr) const;
  const Stmt* forLoop(const Stmt* init, const Expr* condition, const Expr* step, const Stmt* body) const;
  const Stmt* pragma(std::string text, Exprs operands, const Stmt* body) const;
  const Stmt* define(const Record& record) const;
  /// A prototype if `body` is null.
  const Stmt* define(const Function& function, const Stmt* body, std::string comment = {}) const;
  const Stmt* empty() const;
  /// A Break, a Continue or a Return.
  const Stmt* jump(StmtKind kind, const Expr* value = nullptr) const;
  /// `do body while (0);`
  const Stmt* once(const Stmt* body) const;

private:
  Expr& expr(ExprKind kind, const Type* type, Exprs operands = {}) const;
  Stmt& stmt(StmtKind kind, Exprs exprs = {}, Stmts stmts = {}) const;
};

} // namespace heddle::ir

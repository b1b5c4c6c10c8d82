#include "ir/builder.h"

#include "support/error.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::ir {

const Type* Builder::pointerTo(const Type* element) const {
  return &program.make(Type{.kind = TypeKind::Pointer, .size = types.pointerSize, .element = element});
}

const Type* Builder::arrayOf(const Type* element, std::int64_t count) const {
  Type& array = program.make(Type{.kind = TypeKind::Array, .element = element, .count = count});
  if (element->size) array.size = *element->size * count;
  return &array;
}

const Type* Builder::arrayOf(const Type* element, const Expr* length) const {
  return &program.make(Type{.kind = TypeKind::Array, .element = element, .length = length});
}

const Type* Builder::unqualified(const Type* type) const {
  if (!type->isConst && !type->isRestrict) return type;
  Type& copy = program.make(*type);
  copy.isConst = copy.isRestrict = false;
  // The typedef itself may be what is qualified.
  if (copy.isPointer() || !copy.builtinName.empty()) {
    copy.name = copy.builtinName;
    copy.declaration = nullptr;
  }
  return &copy;
}

const Type* Builder::asConst(const Type* type) const {
  Type& copy = program.make(*type);
  copy.isConst = true;
  return &copy;
}

const Type* Builder::asRestrict(const Type* type) const {
  ensure(type->isPointer(), "only a pointer can be restrict");
  Type& copy = program.make(*type);
  copy.isRestrict = true;
  return &copy;
}

const Type* Builder::unsignedOfSize(std::int64_t size) const {
  const auto found = std::ranges::find(types.unsignedTypes, size, &Type::size);
  return found == types.unsignedTypes.end() ? nullptr : *found;
}

const Type* Builder::portable(const Type* type) const {
  if (type->isPointer()) return voidPointer();
  Type& copy = program.make(*unqualified(type));
  copy.name = copy.builtinName;
  copy.declaration = nullptr;
  return &copy;
}

const Type* Builder::namedType(std::string name) const {
  return &program.make(Type{.name = std::move(name)});
}

const Type* Builder::recordType(const Record& record) const {
  return &program.make(Type{.kind = TypeKind::Record, .record = &record, .name = "struct " + record.tag});
}

Record& Builder::record(std::string tag) const { return program.make(Record{.tag = std::move(tag)}); }

void Builder::addField(Record& record, std::string name, const Type* type) const {
  record.fields.push_back({.name = std::move(name), .type = type, .parent = &record});
}

Variable& Builder::variable(std::string name, const Type* type, Storage storage) const {
  return program.make(Variable{.name = std::move(name), .type = type, .storage = storage});
}

Function& Builder::function(std::string name, const Type* result,
                            std::vector<const Variable*> parameters) const {
  Type& type = program.make(Type{.kind = TypeKind::Function, .element = result});
  for (const Variable* parameter : parameters) type.parameters.push_back(parameter->type);
  return program.make(Function{.name = std::move(name), .type = &type, .parameters = std::move(parameters)});
}

Expr& Builder::expr(ExprKind kind, const Type* type, Exprs operands) const {
  ensure(type != nullptr && std::ranges::count(operands, nullptr) == 0, "an expression is incomplete");
  Expr& made = program.make(Expr{});
  made.kind = kind;
  made.type = type;
  made.operands = std::move(operands);
  return made;
}

const Expr* Builder::integer(std::int64_t value) const {
  if (value == INT64_MIN) return binary(Op::Subtract, integer(value + 1), integer(1));
  if (value < 0) return unary(Op::Negate, integer(-value));
  Expr& made = expr(ExprKind::Constant, types.intType);
  made.text = std::to_string(value);
  made.constant = value;
  return &made;
}

const Expr* Builder::real(double value) const {
  Expr& made = expr(ExprKind::Constant, types.doubleType);
  made.text = fmt::format("{:.1f}", value);
  return &made;
}

const Expr* Builder::string(std::string_view bytes) const {
  Expr& made = expr(ExprKind::String, pointerTo(types.charType));
  made.text = "\"";
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    const bool plain = code >= ' ' && code <= '~' && byte != '"' && byte != '\\' && byte != '?';
    made.text += plain ? std::string(1, byte) : fmt::format("\\{:03o}", code);
  }
  made.text += '"';
  return &made;
}

const Expr* Builder::named(std::string name) const {
  Expr& made = expr(ExprKind::Constant, types.intType);
  made.text = std::move(name);
  return &made;
}

const Expr* Builder::ref(const Variable& variable) const {
  Expr& made = expr(ExprKind::Variable, variable.type);
  made.variable = &variable;
  made.isLvalue = true;
  return &made;
}

const Expr* Builder::ref(const Function& function) const {
  Expr& made = expr(ExprKind::Function, function.type);
  made.function = &function;
  return &made;
}

const Expr* Builder::deref(const Expr* pointer) const {
  return &expr(ExprKind::Deref, pointer->type->element, {pointer});
}

const Expr* Builder::addressOf(const Expr* lvalue) const {
  return &expr(ExprKind::AddressOf, pointerTo(lvalue->type), {lvalue});
}

const Expr* Builder::index(const Expr* array, const Expr* subscript) const {
  return &expr(ExprKind::Index, array->type->element, {array, subscript});
}

const Expr* Builder::member(const Expr* object, std::string_view name) const {
  if (object->type->isPointer()) {
    Expr& pointee = expr(ExprKind::Deref, object->type->element, {object});
    pointee.isImplicit = true;
    object = &pointee;
  }
  ensure(object->type->isRecord(), "only a record has members");
  const auto field = std::ranges::find(object->type->record->fields, name, &Field::name);
  ensure(field != object->type->record->fields.end(), "no such member");
  Expr& made = expr(ExprKind::Member, field->type, {object});
  // A generated record may yet gain members, which would move this one.
  made.field = &program.make(Record{.fields = {*field}}).fields.front();
  return &made;
}

const Expr* Builder::cast(const Type* type, const Expr* value) const {
  return &expr(ExprKind::Cast, type, {value});
}

const Expr* Builder::unary(Op op, const Expr* operand) const {
  Expr& made = expr(ExprKind::Unary, operand->type, {operand});
  made.op = op;
  return &made;
}

const Expr* Builder::binary(Op op, const Expr* left, const Expr* right) const {
  Expr& made = expr(ExprKind::Binary, op == Op::Comma ? right->type : left->type, {left, right});
  made.op = op;
  return &made;
}

const Expr* Builder::chain(Op op, const Exprs& operands) const {
  const Expr* result = nullptr;
  for (const Expr* operand : operands) result = result ? binary(op, result, operand) : operand;
  return result;
}

const Expr* Builder::assign(const Expr* target, const Expr* value, Op op) const {
  Expr& made = expr(ExprKind::Assign, target->type, {target, value});
  made.op = op;
  return &made;
}

const Expr* Builder::increment(const Expr* target) const {
  Expr& made = expr(ExprKind::Increment, target->type, {target});
  made.op = Op::Add;
  made.isPostfix = true;
  return &made;
}

const Expr* Builder::conditional(const Expr* condition, const Expr* then, const Expr* otherwise) const {
  return &expr(ExprKind::Conditional, then->type, {condition, then, otherwise});
}

const Expr* Builder::call(const Function& function, Exprs arguments) const {
  Expr& callee = expr(ExprKind::Decay, pointerTo(function.type), {ref(function)});
  callee.isImplicit = true;
  arguments.insert(arguments.begin(), &callee);
  return &expr(ExprKind::Call, function.type->element, std::move(arguments));
}

const Expr* Builder::call(std::string name, Exprs arguments, const Type* result) const {
  return call(function(std::move(name), result ? result : types.intType, {}), std::move(arguments));
}

const Expr* Builder::sizeOf(const Expr* operand) const {
  Expr& made = expr(ExprKind::SizeOf, types.sizeType, {operand});
  made.otherType = operand->type;
  return &made;
}

const Expr* Builder::sizeOf(const Type* type) const {
  Expr& made = expr(ExprKind::SizeOf, types.sizeType);
  made.otherType = type;
  return &made;
}

Stmt& Builder::stmt(StmtKind kind, Exprs exprs, Stmts stmts) const {
  Stmt& made = program.make(Stmt{});
  made.kind = kind;
  made.exprs = std::move(exprs);
  made.stmts = std::move(stmts);
  return made;
}

const Stmt* Builder::block(Stmts statements, std::string comment) const {
  std::erase(statements, nullptr);
  Stmt& made = stmt(StmtKind::Block, {}, std::move(statements));
  made.comment = std::move(comment);
  return &made;
}

const Stmt* Builder::evaluate(const Expr* value) const { return &stmt(StmtKind::Expression, {value}); }

const Stmt* Builder::declare(const Variable& variable, const Expr* initializer) const {
  Stmt& made = stmt(StmtKind::Declare, {initializer});
  made.variables = {&variable};
  return &made;
}

const Stmt* Builder::ifThen(const Expr* condition, const Stmt* then, const Stmt* otherwise) const {
  return &stmt(StmtKind::If, {condition}, {then, otherwise});
}

const Stmt* Builder::forLoop(const Stmt* init, const Expr* condition, const Expr* step,
                             const Stmt* body) const {
  return &stmt(StmtKind::For, {condition, step}, {body, init});
}

const Stmt* Builder::pragma(std::string text, Exprs operands, const Stmt* body) const {
  Stmt& made = stmt(StmtKind::Pragma, std::move(operands), {body});
  made.text = std::move(text);
  return &made;
}

const Stmt* Builder::define(const Record& record) const {
  Stmt& made = stmt(StmtKind::DefineRecord);
  made.record = &record;
  return &made;
}

const Stmt* Builder::define(const Function& function, const Stmt* body, std::string comment) const {
  Stmt& made = stmt(StmtKind::DefineFunction, {}, {body});
  made.function = &function;
  made.comment = std::move(comment);
  return &made;
}

const Stmt* Builder::jump(StmtKind kind, const Expr* value) const {
  return &stmt(kind, kind == StmtKind::Return ? Exprs{value} : Exprs());
}

const Stmt* Builder::once(const Stmt* body) const { return &stmt(StmtKind::DoWhile, {integer(0)}, {body}); }

const Stmt* Builder::empty() const { return &stmt(StmtKind::Empty); }

} // namespace heddle::ir

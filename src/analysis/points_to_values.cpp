// The constraints of expressions other than calls.
#include "analysis/points_to_builder.h"

#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis::pointers {
namespace {

using ir::ExprKind;
using ir::Op;

/// Whether the text itself says that a distance is, or has a term that is, negative.
bool looksNegative(const ir::Expr& distance) {
  if (distance.constant) return *distance.constant < 0;
  const auto anyOperand = [&] {
    return std::ranges::any_of(distance.operands, [](const ir::Expr* each) { return looksNegative(*each); });
  };
  switch (distance.kind) {
  case ExprKind::Unary: return distance.op == Op::Negate || distance.op == Op::Complement || anyOperand();
  case ExprKind::Cast:
  case ExprKind::Conditional: return anyOperand();
  case ExprKind::Binary: return (distance.op == Op::Add || distance.op == Op::Multiply) && anyOperand();
  default: return false;
  }
}

/// Whether an operator tells too little about its operands to rebuild an address: `==`, `& 15`, `% 64`.
bool onlyInspects(const ir::Expr& binary) {
  const auto isSmall = [](const ir::Expr* operand) {
    return operand->constant && *operand->constant >= 0 && *operand->constant <= 4096;
  };
  switch (binary.op) {
  case Op::Less:
  case Op::LessEqual:
  case Op::Greater:
  case Op::GreaterEqual:
  case Op::Equal:
  case Op::NotEqual:
  case Op::And:
  case Op::Or: return true;
  case Op::BitAnd: return std::ranges::any_of(binary.operands, isSmall);
  case Op::Remainder: return isSmall(binary.operands[1]);
  default: return false;
  }
}

/// The innermost field of `type` that holds the byte at `offset`, or `outer` if it has no fields.
const ir::Field* fieldAt(const ir::Type& type, std::int64_t offset, const ir::Field* outer) {
  const ir::Type& element = type.innermost();
  if (!element.isRecord() || element.size.value_or(0) == 0) return outer;
  if (type.isArray()) offset %= *element.size;
  const ir::Field* holder = nullptr;
  for (const ir::Field& field : element.record->fields)
    if (field.offset <= offset && !field.isBitField) holder = &field;
  return holder ? fieldAt(*holder->type, offset - holder->offset, holder) : outer;
}

} // namespace

Node Builder::value(const ir::Expr& expr) {
  for (const ir::Expr* length : ir::lengthsWrittenIn(expr)) value(*length);
  const Node node = compute(expr);
  if (node != Node::None) values_[&expr].push_back(node);
  if (node != Node::None && expr.kind == ExprKind::Load && expr.type->isRecord()) {
    // A struct's node is its address.
    const Layout& layout = graph_.layouts.of(*expr.type);
    for (const ir::Field* field : layout.pointerFields)
      members_[{&expr, field}].push_back(graph_.load(graph_.select(node, layout, field)));
  }
  return node;
}

Node Builder::compute(const ir::Expr& expr) {
  switch (expr.kind) {
  case ExprKind::Constant: return expr.type->isPointer() && expr.constant != 0 ? Node::Unknown : Node::None;
  case ExprKind::Load: return loadFrom(expr.operand(0));
  case ExprKind::Decay:
  case ExprKind::AddressOf: return address(expr.operand(0));
  case ExprKind::Cast:
    if (isNullPointer(expr)) return Node::None;
    return convert(value(expr.operand(0)), *expr.operand(0).type, *expr.type);
  case ExprKind::Unary:
    expr.op == Op::Not ? inspect(expr.operand(0)) : void(value(expr.operand(0)));
    return Node::None;
  case ExprKind::Binary: return binary(expr);
  case ExprKind::Assign:
  case ExprKind::Increment: return assignment(expr);
  case ExprKind::Conditional: {
    inspect(expr.operand(0));
    const Node first = value(expr.operand(1));
    return merge(first, value(expr.operand(2)));
  }
  case ExprKind::Call: return call(expr);
  case ExprKind::SizeOf:
    for (const ir::Expr* operand : expr.operands) operand->isLvalue ? address(*operand) : value(*operand);
    return Node::None;
  case ExprKind::InitList:
    for (const ir::Expr* operand : expr.operands) escapeValue(value(*operand), *operand->type);
    return carriesPointers(*expr.type) ? Node::Unknown : Node::None;
  case ExprKind::Statements: return statement(*expr.body);
  case ExprKind::Opaque:
    if (!expr.isLvalue) return opaque(expr);
    break;
  case ExprKind::Member: return read(member(expr), *expr.type);
  default: break;
  }
  return read(address(expr), *expr.type);
}

/// Evaluates something whose value cannot become a pointer, so that a cast to an integer loses nothing.
void Builder::inspect(const ir::Expr& expr) {
  if (expr.kind == ExprKind::Cast && expr.type->isInteger()) return inspect(expr.operand(0));
  value(expr);
}

Node Builder::address(const ir::Expr& lvalue) {
  switch (lvalue.kind) {
  case ExprKind::CompoundLiteral:
    for (const ir::Expr* length : ir::lengthsWrittenIn(lvalue)) value(*length);
    initialize(*lvalue.variable, lvalue.operand(0));
    [[fallthrough]];
  case ExprKind::Variable: return addressOf(*lvalue.variable, *current_);
  case ExprKind::Deref: return value(lvalue.operand(0));
  case ExprKind::Index: {
    const Node base = value(lvalue.operand(0));
    return step(isNullPointer(lvalue.operand(0)) ? Node::Unknown : base, *lvalue.type, Op::Add,
                lvalue.operands[1]);
  }
  case ExprKind::Member: return member(lvalue);
  case ExprKind::String:
  case ExprKind::FunctionName: return addressOf(constants());
  case ExprKind::Function: return addressOf(object(*lvalue.function));
  case ExprKind::Opaque: return lvalue.isLvalue ? opaque(lvalue) : value(lvalue);
  default: return value(lvalue);
  }
}

Node Builder::member(const ir::Expr& expr) {
  const Node base = address(expr.operand(0));
  const Layout& layout = graph_.layouts.of(*expr.operand(0).type);
  if (expr.field->parent->isUnion && layout.hasUnion) graph_.collapse(base);
  return graph_.select(base, layout, expr.field);
}

Node Builder::binary(const ir::Expr& expr) {
  const ir::Expr& left = expr.operand(0);
  const ir::Expr& right = expr.operand(1);
  if (onlyInspects(expr)) {
    inspect(left);
    inspect(right);
    return Node::None;
  }
  if (expr.op != Op::Comma && expr.type->isPointer()) {
    const ir::Expr& pointer = left.type->isPointer() ? left : right;
    const Node base = isNullPointer(pointer) ? Node::Unknown : value(pointer);
    return step(base, *expr.type->element, expr.op, &pointer == &left ? &right : &left);
  }
  const Node first = value(left);
  const Node second = value(right);
  if (expr.op == Op::Comma) return second;
  if (left.type->isPointer() && isNullPointer(right)) graph_.escape(first); // `p - (char *)0` is a cast.
  return Node::None;
}

Node Builder::assignment(const ir::Expr& expr) {
  const ir::Expr& target = expr.operand(0);
  const ir::Expr* source = expr.kind == ExprKind::Assign ? expr.operands[1] : nullptr;
  const ir::Type& type = *target.type;
  const bool isNamed = target.kind == ExprKind::Variable &&
                       type.isPointer() == target.variable->type->isPointer() && !type.isRecord() &&
                       !target.variable->type->isRecord();
  const Node where = isNamed ? Node::None : address(target);

  Node result = Node::None;
  if (expr.op == Op::None) {
    result = convert(value(*source), *source->type, type);
  } else {
    const Node old = isNamed ? loadFrom(target) : read(where, type);
    if (type.isPointer())
      result = step(old, *type.element, expr.op, source);
    else if (source)
      escapeValue(value(*source), *source->type);
  }
  isNamed ? assign(*target.variable, *current_, result) : write(where, type, result);
  return result;
}

/// Returns the address of an lvalue, and else the value.
Node Builder::opaque(const ir::Expr& expr) {
  Node result = expr.isLvalue || carriesPointers(*expr.type) ? Node::Unknown : Node::None;
  for (const ir::Expr* operand : expr.operands) {
    if (!operand->isLvalue) {
      escapeValue(value(*operand), *operand->type);
      continue;
    }
    const Node where = address(*operand);
    if (expr.isLvalue && operand == expr.operands.front()) result = where;
    if (!expr.isPure || operand->kind == ExprKind::Function) graph_.escape(where);
    expose(where, *operand->type);
    if (!expr.onlyReads) overwrite(where, *operand->type);
  }
  if (expr.body) statement(*expr.body);
  return result;
}

Node Builder::merge(Node first, Node second) {
  if (first == Node::None || first == second) return second;
  if (second == Node::None) return first;
  const Node both = graph_.newNode();
  graph_.flow(first, both);
  graph_.flow(second, both);
  return both;
}

/// Evaluates `distance`, which is one element if it is null.
Node Builder::step(Node pointer, const ir::Type& type, Op op, const ir::Expr* distance) {
  if (distance) value(*distance);
  if (distance && distance->constant == 0) return pointer;
  graph_.span(pointer, graph_.layouts.of(type), std::nullopt);
  return op == Op::Subtract || (distance && looksNegative(*distance)) ? graph_.shift(pointer) : pointer;
}

Node Builder::loadFrom(const ir::Expr& lvalue) {
  if (lvalue.kind == ExprKind::Variable) {
    const ir::Type& declared = *lvalue.variable->type;
    if (lvalue.type->isPointer() && declared.isPointer())
      return graph_.contentsOf(block(*lvalue.variable, *current_));
    if (!carriesPointers(*lvalue.type) && !carriesPointers(declared)) return Node::None;
  }
  return read(address(lvalue), *lvalue.type);
}

void Builder::initialize(const ir::Variable& variable, const ir::Expr& initializer) {
  const ir::Type& type = *variable.type;
  if (initializer.kind != ExprKind::InitList)
    return assign(variable, *current_, convert(value(initializer), *initializer.type, type));
  const Layout& layout = graph_.layouts.of(type);
  const Node where = addressOf(variable, *current_);
  graph_.accessData(where, layout, Mode::Write);
  initializePart(where, layout, nullptr, initializer);
}

/// `field` is where a part that has no fields of its own goes.
void Builder::initializePart(Node address, const Layout& whole, const ir::Field* field,
                             const ir::Expr& initializer) {
  const ir::Type& type = *initializer.type;
  if (initializer.kind == ExprKind::InitList) {
    for (std::size_t index = 0; index < initializer.operands.size(); ++index)
      initializePart(address, whole, fieldAt(type, initializer.offsets.at(index), field),
                     initializer.operand(index));
    return;
  }
  const Node given = value(initializer);
  if (given == Node::None) return;
  if (type.isPointer())
    graph_.store(graph_.select(address, whole, field), given);
  else
    copy(address, whole, field, given, graph_.layouts.of(type));
}

Node Builder::convert(Node value, const ir::Type& from, const ir::Type& to) {
  if (to.kind == ir::TypeKind::Void || to.kind == ir::TypeKind::Bool) return Node::None;
  if (from.isArray() == to.isArray() && &graph_.layouts.of(from) == &graph_.layouts.of(to)) return value;
  escapeValue(value, from);
  return carriesPointers(to) ? Node::Unknown : Node::None;
}

Node Builder::read(Node address, const ir::Type& type) {
  if (type.isPointer()) return graph_.load(address);
  if (carriesPointers(type)) return address;
  if (type.kind != ir::TypeKind::Void) graph_.accessData(address, graph_.layouts.data(), Mode::Read);
  return Node::None;
}

void Builder::write(Node address, const ir::Type& type, Node value) {
  if (type.isPointer()) return graph_.store(address, value);
  const Layout& layout = graph_.layouts.of(type);
  graph_.accessData(address, layout, Mode::Write);
  if (carriesPointers(type)) copy(address, layout, nullptr, value, layout);
}

void Builder::assign(const ir::Variable& variable, Instance& instance, Node value) {
  if (variable.type->isPointer())
    graph_.flow(value, graph_.contentsOf(block(variable, instance)));
  else if (carriesPointers(*variable.type))
    write(addressOf(variable, instance), *variable.type, value);
}

/// Copies the pointers of `part` at `from` to where that part, or `field`, lies in `whole` at `to`.
void Builder::copy(Node to, const Layout& whole, const ir::Field* field, Node from, const Layout& part) {
  graph_.accessData(from, part, Mode::Read);
  for (const ir::Field* inner : part.pointerFields) {
    const Node held = graph_.load(graph_.select(from, part, inner));
    graph_.store(graph_.select(to, whole, inner ? inner : field), held);
  }
}

void Builder::escapeValue(Node value, const ir::Type& type) {
  type.isPointer() ? graph_.escape(value) : expose(value, type);
}

/// The bytes of a `type` at `address` go where we do not follow them.
void Builder::expose(Node address, const ir::Type& type) {
  const Layout& layout = graph_.layouts.of(type);
  graph_.accessData(address, layout, Mode::Read);
  for (const ir::Field* field : layout.pointerFields)
    graph_.escape(graph_.load(graph_.select(address, layout, field)));
}

/// The bytes of a `type` at `address` come from where we do not follow them.
void Builder::overwrite(Node address, const ir::Type& type) {
  const Layout& layout = graph_.layouts.of(type);
  graph_.accessData(address, layout, Mode::Write);
  for (const ir::Field* field : layout.pointerFields)
    graph_.store(graph_.select(address, layout, field), Node::Unknown);
}

} // namespace heddle::analysis::pointers

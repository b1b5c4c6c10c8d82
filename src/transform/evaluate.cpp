#include "transform/evaluate.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {

using analysis::Atom;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Cond;
using analysis::Poly;
using ir::Op;

namespace {

/// Values on entry are computed after the loop's own declaration, which may hide what its first value used.
const ir::Variable& unhidden(const ir::Variable* variable, const ir::Stmt& loop) {
  if (!loop.init()) return *variable;
  for (const ir::Variable* own : loop.init()->variables)
    if (own != variable && own->name == variable->name)
      cannotMove(fmt::format("its header uses two variables named '{}'", variable->name), own->location,
                 "rename one of them");
  return *variable;
}

} // namespace

const ir::Expr* lengthThrough(const ir::Builder& build, const ir::Variable& variable,
                              const ir::Expr& length) {
  const ir::Expr* array = build.ref(variable);
  for (; array->type->isArray() || array->type->isPointer(); array = build.index(array, build.integer(0))) {
    if (array->type->length != &length) continue;
    const ir::Expr* element = build.sizeOf(build.index(array, build.integer(0)));
    const ir::Expr* count = build.binary(Op::Divide, build.sizeOf(array), element);
    return array->type->element->size ? count : build.conditional(element, count, build.integer(1));
  }
  return nullptr;
}

Evaluator Evaluator::with(Atoms atoms) const {
  Evaluator inside = *this;
  inside.atoms_ = std::move(atoms);
  return inside;
}

const ir::Expr* Evaluator::widened(const ir::Expr* expr) const {
  return expr->type == wide_ ? expr : build_.cast(wide_, expr);
}

const ir::Expr* Evaluator::product(const analysis::Monomial& atoms, std::int64_t coefficient, bool wide) {
  if (atoms.empty()) return build_.integer(coefficient);
  ir::Builder::Exprs factors;
  for (const AtomId id : atoms) factors.push_back(atom(id));
  if (coefficient != 1) factors.push_back(build_.integer(coefficient));
  if (wide || factors.size() > 1) factors[0] = widened(factors[0]);
  return build_.chain(Op::Multiply, factors);
}

const ir::Expr* Evaluator::number(const Poly& poly) {
  std::vector<Poly::Term> terms = poly.terms();
  std::ranges::stable_sort(terms, {},
                           [](const Poly::Term& t) { return std::pair(t.atoms.empty(), t.coefficient < 0); });
  const ir::Expr* sum = nullptr;
  for (const Poly::Term& term : terms) {
    const bool startsNegative = !sum && term.coefficient < 0;
    const ir::Expr* part =
        product(term.atoms, std::abs(term.coefficient), startsNegative || (!sum && terms.size() > 1));
    if (!sum)
      sum = startsNegative ? build_.unary(Op::Negate, part) : part;
    else
      sum = build_.binary(term.coefficient < 0 ? Op::Subtract : Op::Add, sum, part);
  }
  return sum ? sum : build_.integer(0);
}

const ir::Expr* Evaluator::test(const Cond& original) {
  const Cond cond = loop_.symbols.simplify(original);
  if (!cond.isLiteral()) {
    ir::Builder::Exprs parts;
    for (const Cond& part : cond.parts) parts.push_back(test(part));
    if (parts.empty()) return build_.integer(cond.isTrue() ? 1 : 0);
    return build_.chain(cond.kind == Cond::Kind::All ? Op::And : Op::Or, parts);
  }
  // `a - b - 1 >= 0` reads better as `a > b`.
  const bool isStrict = cond.kind == Cond::Kind::NonNegative && cond.poly.constantTerm() == -1;
  const Poly whole = isStrict ? cond.poly + 1 : cond.poly;
  Poly left;
  for (const Poly::Term& term : whole.terms())
    if (term.coefficient > 0 && !term.atoms.empty()) left = left + Poly(term.atoms, term.coefficient);
  const bool flips = left.isZero();
  const Op ordering =
      flips ? (isStrict ? Op::Less : Op::LessEqual) : (isStrict ? Op::Greater : Op::GreaterEqual);
  const Op op = cond.kind == Cond::Kind::NonNegative ? ordering
                : cond.kind == Cond::Kind::Zero      ? Op::Equal
                                                     : Op::NotEqual;
  if (flips) return build_.binary(op, number(whole.constantTerm() - whole), number(whole.constantTerm()));
  return build_.binary(op, number(left), number(left - whole));
}

const ir::Expr* Evaluator::atom(AtomId id) {
  const Atom& atom = loop_.symbols[id];
  if (const ir::Expr* given = atoms_ ? atoms_(id) : nullptr) return given;
  if (atom.depth > 0 && (!atoms_ || atom.kind < AtomKind::Factor))
    cannotMove("a test on entry would need a value that changes in the loop");
  if (atom.kind == AtomKind::Address || (atom.type && atom.type->isPointer()))
    return build_.cast(wide_, build_.cast(build_.types.sizeType, pointer(id)));
  if (atom.kind == AtomKind::Length) return widened(length(*atom.length));
  const ir::Expr* value = atom.kind == AtomKind::Entry ? build_.ref(unhidden(atom.variable, *loop_.loop.stmt))
                          : atom.kind == AtomKind::Load ? load(atom)
                                                        : function(atom);
  if (!atom.type || atom.type->isSigned) return value;
  if (atom.type->bits == 64) unsignedWide_.insert(id);
  return widened(value);
}

const ir::Expr* Evaluator::function(const Atom& atom) {
  const ir::Expr* a = number(atom.a);
  switch (atom.kind) {
  case AtomKind::Factor: return a;
  case AtomKind::Wrap: return build_.cast(build_.portable(atom.type), a);
  case AtomKind::Select: return build_.conditional(test(atom.condition), a, number(atom.b));
  case AtomKind::Floor: {
    const ir::Expr* quotient = build_.binary(Op::Divide, widened(a), number(atom.b));
    if (loop_.symbols.range(atom.a).isNonNegative()) return quotient;
    return build_.conditional(
        test(atLeast(atom.a, 0)), quotient,
        build_.binary(Op::Divide, widened(number(atom.a - atom.b + 1)), number(atom.b)));
  }
  case AtomKind::Quotient:
  case AtomKind::Remainder: {
    // The loop may never have got as far as dividing by zero.
    const ir::Expr* result = build_.binary(atom.kind == AtomKind::Quotient ? Op::Divide : Op::Remainder,
                                           widened(a), number(atom.b));
    const Cond divides = loop_.symbols.simplify(!equal(atom.b, 0));
    return divides.isTrue()    ? result
           : divides.isFalse() ? build_.integer(0)
                               : build_.conditional(test(divides), result, build_.integer(0));
  }
  default: break;
  }
  if (atom.op != Op::ShiftLeft && atom.op != Op::ShiftRight)
    return build_.binary(atom.op, widened(a), number(atom.b));
  const ir::Expr* count = build_.binary(Op::BitAnd, number(atom.b), build_.integer(63));
  if (atom.op == Op::ShiftRight) return build_.binary(atom.op, widened(a), count);
  const ir::Expr* shifted = build_.binary(atom.op, build_.cast(build_.types.sizeType, a), count);
  return build_.cast(build_.portable(atom.type), atom.type->size > build_.types.sizeType->size
                                                     ? build_.binary(atom.op, widened(a), count)
                                                     : shifted);
}

const ir::Expr* Evaluator::pointer(AtomId base) {
  const Atom& atom = loop_.symbols[base];
  if (atom.kind == AtomKind::Address) return reach_.addressOf(*atom.variable);
  return atom.kind == AtomKind::Entry ? build_.ref(unhidden(atom.variable, *loop_.loop.stmt)) : load(atom);
}

const ir::Expr* Evaluator::pointer(AtomId base, const Poly& bytes) {
  if (bytes.isZero()) return pointer(base);
  return build_.binary(Op::Add,
                       build_.cast(build_.pointerTo(build_.asConst(build_.types.charType)), pointer(base)),
                       number(bytes));
}

/// The member or element of `lvalue` that is a `wanted` at `offset`, or null.
const ir::Expr* Evaluator::part(const ir::Expr* lvalue, std::int64_t offset, const ir::Type& wanted) const {
  const ir::Type& type = *lvalue->type;
  if (!type.size || offset < 0 || offset >= *type.size) return nullptr;
  if (type.isArray())
    return part(build_.index(lvalue, build_.integer(offset / *type.element->size)),
                offset % *type.element->size, wanted);
  if (!type.isRecord())
    return offset == 0 && type.kind == wanted.kind && type.size == wanted.size &&
                   type.isSigned == wanted.isSigned
               ? lvalue
               : nullptr;
  for (const ir::Field& field : type.record->fields)
    if (!field.name.empty() && !field.isBitField)
      if (const ir::Expr* found = part(build_.member(lvalue, field.name), offset - field.offset, wanted))
        return found;
  return nullptr;
}

const ir::Expr* Evaluator::load(const Atom& atom) {
  const ir::Expr* base = pointer(atom.base);
  // Deeper in, a struct might be one that only another unit has the members of.
  const bool isTyped = loop_.symbols[atom.base].kind != AtomKind::Load || facts_.program.units.size() == 1;
  if (const auto offset = atom.a.constant(); offset && isTyped) {
    const ir::Expr* whole = base->kind == ir::ExprKind::AddressOf ? base->operands[0] : build_.deref(base);
    if (const ir::Expr* named = part(whole, *offset, *atom.type)) return named;
  }
  return build_.deref(
      build_.cast(build_.pointerTo(build_.asConst(build_.portable(atom.type))), pointer(atom.base, atom.a)));
}

const ir::Expr* Evaluator::length(const ir::Expr& length) const {
  for (const ir::Variable* variable : facts_.syntax(*loop_.loop.stmt).named)
    if (reach_.isVisible(*variable))
      if (const ir::Expr* count = lengthThrough(build_, *variable, length)) return count;
  cannotMove("the length of a variable-length array cannot be named before the loop", length.location);
}

std::vector<const ir::Expr*> Evaluator::signChecks() {
  std::vector<const ir::Expr*> checks;
  for (const AtomId id : std::set(unsignedWide_))
    checks.push_back(build_.binary(Op::GreaterEqual, atom(id), build_.integer(0)));
  return checks;
}

} // namespace heddle::transform

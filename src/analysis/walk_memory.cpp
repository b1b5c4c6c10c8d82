// The walker's variables, addresses, loads and stores.
#include "analysis/walker.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;

constexpr std::size_t maxMembers = 12;
constexpr std::int64_t maxSlots = 4;

bool sameShape(const ir::Type& a, const ir::Type& b) {
  return a.kind == b.kind && a.size == b.size && a.isSigned == b.isSigned;
}

bool holdsPointers(const ir::Type& type) {
  const ir::Type& element = type.innermost();
  if (!element.isRecord()) return element.isPointer() || element.kind == ir::TypeKind::Other;
  return std::ranges::any_of(element.record->fields,
                             [](const ir::Field& f) { return holdsPointers(*f.type); });
}

} // namespace

bool Value::sameAs(const Value& other) const {
  return number == other.number && base == other.base && windows == other.windows && members.empty() &&
         other.members.empty();
}

/// Without `targets` a pointer gets no base; `value` then gives it those of its expression.
Value Walker::unknown(const ir::Type& type, const Targets* targets) {
  if (type.isPointer() && targets) return {.base = symbols_.fresh({.depth = depth(), .targets = *targets})};
  if (!isFollowed(type) || type.isPointer()) return {};
  return {symbols_.fresh({.type = &type, .depth = depth(), .range = Interval::of(type)})};
}

Value Walker::unknownFor(const ir::Expr& expr) {
  return unknown(*expr.type, expr.type->isPointer() ? &facts_.pointsTo.ofValue(expr) : nullptr);
}

Value Walker::unknownFor(const ir::Variable& variable) {
  return unknown(*variable.type,
                 variable.type->isPointer() ? &facts_.pointsTo.ofVariable(variable) : nullptr);
}

Cond Walker::unknownCondition() { return atLeast(symbols_.fresh({.depth = depth()}), 0); }

bool Walker::livesOneIteration(const ir::Variable& variable) const {
  return variable.isLocal() && !(region_ && region_->hoisted.contains(&variable)) &&
         (variable.function != loop_.function || facts_.syntax(*loop_.stmt).declared.contains(&variable));
}

bool Walker::isPlain(const ir::Variable& variable) const {
  return variable.isLocal() ? facts_.isPlain(variable) : trace.plain.contains(&variable);
}

Value Walker::read(const ir::Variable& variable) {
  if (const auto constant = facts_.constant(variable)) return {*constant};
  if (frames_.back().untracked.contains(&variable)) return unknownFor(variable);
  if (const auto found = state_.variables.find(&variable); found != state_.variables.end())
    return found->second;
  if (livesOneIteration(variable) || !isFollowed(*variable.type)) return unknownFor(variable);
  Atom entry{.kind = AtomKind::Entry, .variable = &variable, .type = variable.type};
  if (variable.type->isInteger()) {
    entry.range = Interval::of(*variable.type);
    return {symbols_.intern(std::move(entry))};
  }
  entry.targets = facts_.pointsTo.ofVariable(variable);
  return {.base = symbols_.intern(std::move(entry))};
}

Value Walker::addressOf(const ir::Variable& variable) {
  const bool isLocal = livesOneIteration(variable);
  return {.base = symbols_.intern({.kind = AtomKind::Address,
                                   .variable = &variable,
                                   .depth = isLocal ? 1 : 0,
                                   .targets = {ObjectSet(facts_.pointsTo.object(variable))},
                                   .isLocal = isLocal})};
}

Poly Walker::sizeOf(const ir::Type& type) {
  if (type.size) return *type.size;
  if (type.kind == ir::TypeKind::Void || type.kind == ir::TypeKind::Function) return 1;
  if (!type.isArray() || (!type.length && !type.count))
    return unknown(*facts_.program.builtins.sizeType).number;
  return symbols_.multiply(type.count ? Poly(*type.count) : lengthOf(*type.length), sizeOf(*type.element));
}

/// A length from before the loop is its expression, if that would still give the same value here.
Poly Walker::lengthOf(const ir::Expr& length) {
  if (const auto found = lengths_.find(&length); found != lengths_.end()) return found->second;
  if (frames_.size() > 1) return unknown(*facts_.program.builtins.sizeType).number;
  const VariableSet& locals = facts_.syntax(*loop_.function->body).declared;
  bool isStable = !ir::hasSideEffects(length);
  ir::forEachExpr(length, [&](const ir::Expr& part) {
    const ir::Variable* variable = ir::loadedVariable(part);
    const auto hides = [&](const ir::Variable* other) {
      return other != variable && other->name == variable->name;
    };
    if (part.kind == ExprKind::Load)
      isStable &= variable && variable->isLocal() && facts_.isSetOnce(*variable) &&
                  std::ranges::none_of(locals, hides);
  });
  if (isStable) {
    const Poly evaluated = value(length).number;
    if (symbols_.depth(evaluated) == 0) return lengths_[&length] = evaluated;
  }
  return lengths_[&length] = symbols_.intern({.kind = AtomKind::Length, .length = &length, .range = {1, {}}});
}

Walker::Place Walker::pointee(const ir::Expr& lvalue, Value pointer) {
  if (pointer.base == AtomId::None)
    pointer = {.base = symbols_.fresh({.depth = depth(), .targets = {facts_.pointsTo.ofLvalue(lvalue)}})};
  return {&lvalue, nullptr, std::move(pointer)};
}

Walker::Place Walker::place(const ir::Expr& lvalue) {
  switch (lvalue.kind) {
  case ExprKind::Variable: {
    if (isPlain(*lvalue.variable)) return {&lvalue, lvalue.variable};
    const Value address = addressOf(*lvalue.variable);
    trace.sources[address.base][&lvalue] = frames_.back().function;
    return {&lvalue, nullptr, address};
  }
  case ExprKind::Deref: return pointee(lvalue, value(lvalue.operand(0)));
  case ExprKind::Index: {
    const std::vector<Value> parts = operands(lvalue);
    if (region_) indices_[&lvalue] = {parts[1].number, advance({}, *lvalue.operand(0).type, 1).number};
    return pointee(lvalue, advance(parts[0], *lvalue.operand(0).type, parts[1].number));
  }
  case ExprKind::Member: {
    Place member = place(lvalue.operand(0));
    member.expr = &lvalue;
    member.address.number = member.address.number + lvalue.field->offset;
    if (lvalue.field->isBitField) member.partOf = lvalue.field->size;
    return member;
  }
  case ExprKind::CompoundLiteral:
    initialize(*lvalue.variable, value(lvalue.operand(0)));
    return {&lvalue, nullptr, addressOf(*lvalue.variable)};
  default: break;
  }
  if (lvalue.kind == ExprKind::Opaque && lvalue.isLvalue && !lvalue.operands.empty()) {
    Place part = place(lvalue.operand(0));
    for (std::size_t i = 1; i < lvalue.operands.size(); ++i) value(lvalue.operand(i));
    part.partOf = part.partOf.value_or(lvalue.operand(0).type->size.value_or(1));
    return part;
  }
  // A literal, a function or a temporary: memory that nobody else writes.
  if (!lvalue.isLvalue && (lvalue.body || !lvalue.operands.empty())) leak(value(lvalue));
  return {&lvalue, nullptr, {.base = symbols_.fresh({.depth = depth(), .isLocal = true})}};
}

/// Only with the Load node `rvalue` is the value in memory looked for.
Value Walker::load(const Place& place, const ir::Expr* rvalue) {
  const ir::Expr& where = *place.expr;
  if (place.variable) return place.partOf ? Value() : read(*place.variable);
  if (where.kind == ExprKind::Variable)
    if (const auto constant = facts_.constant(*where.variable)) return {*constant};
  work_->operations += chance_;
  record(where, place.address, place.partOf ? Poly(*place.partOf) : sizeOf(*where.type), false, true);
  if (place.partOf || !rvalue) return unknown(*where.type);
  Value loaded;
  if (where.type->isRecord())
    recallMembers(*rvalue, place.address, *where.type, 0, loaded);
  else if (isFollowed(*where.type))
    loaded = recall(*rvalue, place.address);
  leak({.members = loaded.members});
  return loaded;
}

/// When control gets here. Most of the path is as it was the last time.
const Cond& Walker::pathHere() {
  static const Cond always;
  const auto [step, stale] =
      std::ranges::mismatch(state_.path, conjoined_, {}, {}, &std::pair<Cond, Cond>::first);
  conjoined_.erase(stale, conjoined_.end());
  for (auto next = step; next != state_.path.end(); ++next) {
    conjoined_.emplace_back(*next, conjoined_.empty() ? *next : conjoined_.back().second & *next);
    spend(conjoined_.back().second.parts.size());
  }
  return conjoined_.empty() ? always : conjoined_.back().second;
}

/// The side of a Select that the conditions on the way here have settled.
Poly Walker::onThisPath(const Poly& value) {
  const Atom& atom = symbols_[value.asAtom()];
  if (atom.kind != AtomKind::Select) return value;
  const Cond path = pathHere();
  if ((path & atom.condition) == path) return onThisPath(atom.a);
  return (path & !atom.condition) == path ? onThisPath(atom.b) : value;
}

/// All the pointers in the small array member from which a row is loaded.
std::vector<AtomId> Walker::slotsOf(const Value& address, const Atom& row) {
  if (address.windows.empty() || address.windows.back().isRow) return {};
  const std::optional<std::int64_t> begin = address.windows.back().begin.constant(),
                                    size = address.windows.back().size.constant();
  std::vector<AtomId> slots;
  if (!begin || !size || *size > maxSlots * *row.type->size) return slots;
  for (std::int64_t at = 0; at < *size; at += *row.type->size) {
    Atom slot = row;
    slot.a = *begin + at;
    slots.push_back(symbols_.intern(std::move(slot)));
  }
  return slots;
}

/// The value that a Load finds in memory, or that of one `member` of it.
Value Walker::recall(const ir::Expr& rvalue, const Value& address, const ir::Field* member) {
  const ir::Type& type = member ? *member->type : *rvalue.type;
  const auto otherwise = [&] { return unknown(type); };
  if (const auto offset = address.number.constant()) {
    const auto cell = state_.cells.find({address.base, *offset});
    if (cell != state_.cells.end()) {
      Value held = sameShape(*cell->second.type, type) ? cell->second.value : otherwise();
      held.number = onThisPath(held.number);
      return held;
    }
  }
  const bool varies = symbols_.depth(address.number) > 0;
  const auto isSimple = [&](const Poly::Term& term) {
    return term.atoms.size() < 2 || symbols_.depth(Poly(term.atoms, 1)) == 0;
  };
  const bool picksRow = type.isPointer() && !isRehearsal_ && !symbols_.hasUnknown(address.number) &&
                        std::ranges::all_of(address.number.terms(), isSimple);
  if (symbols_[address.base].depth > 0 || (varies && !picksRow)) return otherwise();

  Atom atom{.kind = AtomKind::Load, .base = address.base, .a = address.number, .type = &type};
  if (type.isPointer())
    atom.targets = member ? facts_.pointsTo.ofMember(rvalue, *member) : facts_.pointsTo.ofValue(rvalue);
  else
    atom.range = Interval::of(type);
  if (varies) atom.choices = slotsOf(address, atom);
  const AtomId loaded = symbols_.intern(std::move(atom));
  const AtomId key = varies ? address.base : loaded;
  // A loaded pointer can be both a key of its own and the base of a table, which only makes this cautious.
  if (corrections_.loads.contains(key)) return otherwise();
  assumed.insert({key, address.base, address.number, *type.size});
  if (!type.isPointer()) return {loaded};
  trace.sources[loaded][&rvalue] = frames_.back().function;
  return {.base = loaded};
}

void Walker::recallMembers(const ir::Expr& rvalue, Value address, const ir::Type& type, std::int64_t at,
                           Value& into) {
  if (type.record->isUnion) return;
  const Poly start = address.number;
  for (const ir::Field& field : type.record->fields) {
    if (into.members.size() == maxMembers || field.isBitField) continue;
    address.number = start + field.offset;
    if (field.type->isRecord()) recallMembers(rvalue, address, *field.type, at + field.offset, into);
    if (!isFollowed(*field.type)) continue;
    const Value member = recall(rvalue, address, &field);
    if (member.base != AtomId::None || !field.type->isPointer())
      into.members.push_back({at + field.offset, field.type, member});
  }
}

void Walker::store(const Place& place, const Value& value) {
  if (place.variable) {
    state_.variables[place.variable] = place.partOf ? Value() : value;
    return;
  }
  const ir::Type& type = *place.expr->type;
  const Poly size = place.partOf ? Poly(*place.partOf) : sizeOf(type);
  work_->operations += chance_;
  leak(value);
  trace.leaksAny |= !type.isPointer() && holdsPointers(type) && !symbols_[place.address.base].isLocal;
  record(*place.expr, place.address, size, true, !place.partOf);
  forget(place.address, size);
  if (!place.partOf) remember(place.address, type, value);
}

void Walker::initialize(const ir::Variable& variable, const Value& value) {
  if (isPlain(variable)) {
    state_.variables[&variable] = value;
    return;
  }
  leak(value);
  const Value address = addressOf(variable);
  forgetIf([owner = address.base](const auto& cell) { return cell.first.first == owner; });
  remember(address, *variable.type, value);
}

void Walker::remember(const Value& address, const ir::Type& type, const Value& value) {
  const auto offset = address.number.constant();
  if (tangled_ > 0 || !offset || symbols_[address.base].kind != AtomKind::Address) return;
  if (isFollowed(type)) state_.cells[{address.base, *offset}] = {&type, value};
  for (const Value::Member& member : value.members)
    state_.cells[{address.base, *offset + member.offset}] = {member.type, member.value};
}

void Walker::forgetIf(Change change) {
  spend(state_.cells.size());
  std::erase_if(state_.cells, change);
  if (!isRehearsal_) changes_.push_back(std::move(change));
}

void Walker::forget(const Value& address, const Poly& size) {
  const Atom& base = symbols_[address.base];
  if (base.kind != AtomKind::Address) return forget(base.targets.objects);
  forgetIf([this, address, size](const auto& cell) {
    const std::int64_t at = cell.first.second;
    const auto misses = [&](const Poly& begin, const Poly& length) {
      return symbols_.simplify(atLeast(begin, at + *cell.second.type->size) | atLeast(at, begin + length))
          .isTrue();
    };
    const auto shields = [&](const Value::Window& window) {
      return !window.isRow && misses(window.begin, window.size);
    };
    return cell.first.first == address.base && !misses(address.number, size) &&
           ((address.number.constant() && size.constant()) || std::ranges::none_of(address.windows, shields));
  });
}

void Walker::forget(const ObjectSet& objects) {
  forgetIf([this, objects](const auto& cell) {
    return symbols_[cell.first.first].targets.objects.mayOverlap(objects);
  });
}

Access Walker::describe(const ir::Expr& where, const Value& address, const Poly& size) {
  const Atom& base = symbols_[address.base];
  Access access{&where,
                via_,
                frames_.back().function,
                base.variable ? base.variable->name : nameFor(where),
                address.base,
                address.number,
                size};
  access.counters = counters_;
  access.part = part_;
  access.domain = pathHere();
  const auto isUntamed = [&](AtomId id) {
    const AtomKind kind = symbols_[id].kind;
    return kind == AtomKind::Unknown || unbounded_.contains(id);
  };
  // Affine subscripts are taken as they are, even out of bounds. Others are trusted to stay in their array.
  for (const Value::Window& window : address.windows) {
    const Poly inside = address.number - window.begin;
    (window.isRow ? access.row : access.member).emplace(window.begin, window.size);
    if (symbols_.any(inside + size, isUntamed))
      access.domain = access.domain & atLeast(inside, 0) & atLeast(window.size, inside + size);
  }
  const std::optional<std::int64_t> whole =
      base.kind == AtomKind::Address ? base.variable->type->size : std::nullopt;
  if (whole && !base.variable->isUnusual && !base.variable->type->isRecord() &&
      symbols_.any(address.number + size, isUntamed))
    access.domain = access.domain & atLeast(address.number, 0) & atLeast(*whole, address.number + size);
  return access;
}

void Walker::record(const ir::Expr& where, const Value& address, const Poly& size, bool isWrite,
                    bool isSure) {
  const Atom& base = symbols_[address.base];
  if (isRehearsal_ || base.isLocal || !state_.isReached) return;
  const auto isShortLived = [&](const Object* object) {
    const ir::Variable* variable = object->variable;
    if (!variable || object->escapes || !livesOneIteration(*variable)) return false;
    const bool mayBeActive =
        facts_.effects.isRecursive(*loop_.function) && facts_.effects.isRecursive(*variable->function);
    return !mayBeActive && (variable->function == loop_.function || isEntered(*variable->function));
  };
  if (base.depth > 0 && std::ranges::all_of(base.targets.objects, isShortLived)) return;
  Access access = describe(where, address, size);
  access.isWrite = isWrite;
  access.isSure = isSure && tangled_ == 0;
  trace.accesses.push_back(std::move(access));
  if (region_) noteIndices(where);
}

void Walker::recordAnyPart(const ir::Expr& where, Value pointer, bool isWrite) {
  if (pointer.base == AtomId::None) return;
  std::erase_if(pointer.windows, [](const Value::Window& window) { return window.isRow; });
  pointer.number = pointer.number + symbols_.fresh({.depth = depth()});
  record(where, pointer, 1, isWrite, false);
  if (isWrite) forget(pointer, 1);
}

void Walker::leak(const Value& value) {
  if (value.base != AtomId::None) trace.leaked.insert(value.base);
  for (const Value::Member& member : value.members) leak(member.value);
}

} // namespace heddle::analysis

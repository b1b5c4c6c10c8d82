#include "strategy/irregular/keys.h"

#include "ir/printable.h"
#include "ir/walk.h"
#include "transform/reach.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace heddle::strategy::irregular {
namespace {

using ir::ExprKind;

constexpr std::int64_t maskBits = 32;
constexpr std::int64_t copyAlignment = 64;

class KeyFinder {
public:
  KeyFinder(const analysis::Facts& facts, const Study& study)
      : study_(study), loop_(*study.loop), syntax_(facts.syntax(*loop_.loop.stmt)) {}

  Keys run() {
    for (const Contested& each : study_.contested)
      if (!add(*each.where, true))
        transform::cannotMove(fmt::format("it reaches '{}' other than by a subscript", each.name),
                              each.where->location);
    checkOneNameEach();
    findIndirect();
    ir::forEachExpr(loop_.loop.stmt->body(), [&](const ir::Expr& expr) {
      if (expr.kind == ExprKind::Load && study_.unwritten.contains(expr.operands[0]))
        add(expr.operand(0), false);
    });
    dealBits();
    return keys_;
  }

private:
  bool isFixed(const ir::Expr& pointer) const {
    if (pointer.kind == ExprKind::Decay) return isFixedPlace(pointer.operand(0));
    if (pointer.kind != ExprKind::Load) return false;
    const ir::Expr& lvalue = pointer.operand(0);
    if (lvalue.variable && loop_.trace.plain.contains(lvalue.variable))
      return !syntax_.assigned.contains(lvalue.variable);
    return study_.unwritten.contains(&lvalue) && isFixedPlace(lvalue);
  }

  bool isFixedPlace(const ir::Expr& lvalue) const {
    switch (lvalue.kind) {
    case ExprKind::Variable: return !syntax_.declared.contains(lvalue.variable);
    case ExprKind::Member: return isFixedPlace(lvalue.operand(0));
    case ExprKind::Deref: return isFixed(lvalue.operand(0));
    default: return false;
    }
  }

  std::optional<KeyedAccess> parse(const ir::Expr& lvalue) const {
    KeyedAccess access;
    for (const ir::Expr* part = &lvalue; part->type->size > 0;) {
      if (part->kind == ExprKind::Member && !part->field->isBitField) {
        access.offset += part->field->offset;
        part = part->operands[0];
        continue;
      }
      if (part->kind != ExprKind::Index) break;
      if (isFixed(part->operand(0))) {
        access.row = part;
        return access;
      }
      if (part->operand(0).kind != ExprKind::Decay) break;
      access.subscripts.emplace_back(part->operands[1], *part->type->size);
      part = part->operand(0).operands[0];
    }
    return std::nullopt;
  }

  bool isIndirect(const ir::Expr& value) const {
    bool found = false;
    ir::forEachExpr(value, [&](const ir::Expr& part) {
      found |= part.variable && indirect_.contains(part.variable);
      found |= part.kind == ExprKind::Load && !isFixedPlace(part.operand(0)) && !part.operand(0).variable;
    });
    return found;
  }

  /// The counter of an inner loop is left out even if its bounds come from memory: it reads a row in order.
  void findIndirect() {
    analysis::VariableSet stepped;
    const ir::Stmt& body = loop_.loop.stmt->body();
    ir::forEachExpr(body, [&](const ir::Expr& expr) {
      if (const ir::Variable* target = ir::assignedVariable(expr); target && expr.op != ir::Op::None)
        stepped.insert(target);
    });
    const auto note = [&](const ir::Variable* target, const ir::Expr* value) {
      if (target && value && !stepped.contains(target) && isIndirect(*value)) indirect_.insert(target);
    };
    ir::forEachStmt(body, [&](const ir::Stmt& stmt) {
      for (std::size_t i = 0; i < stmt.exprs.size(); ++i)
        if (i < stmt.variables.size())
          note(stmt.variables[i], stmt.exprs[i]);
        else if (stmt.exprs[i])
          note(ir::assignedVariable(*stmt.exprs[i]), stmt.exprs[i]);
    });
  }

  bool add(const ir::Expr& lvalue, bool isUpdated) {
    std::optional<KeyedAccess> access = parse(lvalue);
    if (!access || !lvalue.type->isScalar() || (!isUpdated && !isIndirect(access->key()))) return false;
    const ir::Expr& pointer = access->row->operand(0);
    auto array = std::ranges::find_if(keys_.arrays, [&](const KeyedArray& each) {
      return each.isUpdated == isUpdated && ir::sameExpr(*each.pointer, pointer);
    });
    const std::int64_t rowBytes = *access->row->type->size;
    if (array == keys_.arrays.end())
      array =
          keys_.arrays.insert(array, {&pointer, analysis::nameFor(lvalue), isUpdated, rowBytes, rowBytes});
    array->pieceBytes = std::gcd(array->pieceBytes, std::gcd(*lvalue.type->size, access->offset));
    for (const auto& [subscript, stride] : access->subscripts)
      array->pieceBytes = std::gcd(array->pieceBytes, stride);
    access->array = array - keys_.arrays.begin();

    auto key = std::ranges::find_if(spellings_,
                                    [&](const ir::Expr* each) { return ir::sameExpr(*each, access->key()); });
    if (key == spellings_.end()) key = spellings_.insert(key, &access->key());
    access->keyNumber = key - spellings_.begin();
    keys_.keyCount = spellings_.size();
    keys_.accesses[&lvalue] = *access;
    return true;
  }

  /// Guards keep different bases apart. Within one, only equal pointers make equal keys of equal addresses.
  void checkOneNameEach() const {
    std::map<analysis::AtomId, std::size_t> arrayOf;
    for (const analysis::Access& access : loop_.trace.accesses) {
      const auto keyed = keys_.accesses.find(access.where);
      if (keyed == keys_.accesses.end() && access.isWrite)
        transform::cannotMove(fmt::format("it also writes '{}'", access.name), access.where->location);
      if (keyed != keys_.accesses.end() &&
          arrayOf.emplace(access.base, keyed->second.array).first->second != keyed->second.array)
        transform::cannotMove(fmt::format("it reaches '{}' under two names", access.name),
                              access.where->location);
    }
  }

  void dealBits() {
    std::int64_t used = 0;
    for (KeyedArray& array : keys_.arrays) {
      const ir::Type& row = *array.pointer->type->element;
      const std::int64_t pieces = array.rowBytes / array.pieceBytes;
      if (used + pieces > maskBits || row.alignment > copyAlignment || array.rowBytes % row.alignment != 0 ||
          !transform::isFileScope(row) || !ir::isPrintable(row))
        continue;
      array.firstBit = int(used);
      used += pieces;
    }
    std::erase_if(keys_.accesses, [&](const auto& entry) {
      const KeyedArray& array = keys_.arrays[entry.second.array];
      return !array.isUpdated && !array.firstBit;
    });
  }

  const Study& study_;
  const analysis::LoopFacts& loop_;
  const analysis::Syntax& syntax_;
  analysis::VariableSet indirect_;
  std::vector<const ir::Expr*> spellings_;
  Keys keys_;
};

} // namespace

Keys keysOf(const analysis::Facts& facts, const Study& study) { return KeyFinder(facts, study).run(); }

std::string collectorName(std::size_t keyNumber) { return fmt::format("heddle_key_{}", keyNumber); }

const ir::Stmt* reportKey(const ir::Builder& build, const Keys& keys, const ir::Expr& lvalue) {
  const KeyedAccess& access = keys.accesses.at(&lvalue);
  const KeyedArray& array = keys.arrays[access.array];
  ir::Builder::Exprs terms;
  for (const auto& [subscript, stride] : access.subscripts)
    terms.push_back(stride == array.pieceBytes
                        ? build.cast(build.types.wideType, subscript)
                        : build.binary(ir::Op::Multiply, build.cast(build.types.wideType, subscript),
                                       build.integer(stride / array.pieceBytes)));
  if (terms.empty() || access.offset > 0) terms.push_back(build.integer(access.offset / array.pieceBytes));
  const std::int64_t covered = *lvalue.type->size / array.pieceBytes;
  const std::int64_t bits = array.firstBit ? ((std::int64_t(1) << covered) - 1) << *array.firstBit : 0;
  return build.evaluate(build.call(
      "heddle_keyed",
      {build.named("heddle_seen"), build.addressOf(build.named(collectorName(access.keyNumber))),
       build.cast(build.types.wideType, &access.key()),
       build.named(array.isUpdated ? "HEDDLE_KEY_UPDATED" : "HEDDLE_KEY_READ"), build.integer(bits),
       build.chain(ir::Op::Add, terms), build.integer(array.rowBytes / array.pieceBytes - covered)}));
}

void keepForeseen(Keys& keys, const Slice& slice) {
  std::erase_if(keys.accesses, [&](const auto& entry) {
    return !keys.arrays[entry.second.array].isUpdated && !slice.foreseen.contains(entry.first);
  });
  std::set<std::size_t> copied;
  for (const auto& [lvalue, access] : keys.accesses) copied.insert(access.array);
  for (const auto& [lvalue, access] : keys.accesses)
    if (!slice.foreseen.contains(lvalue)) copied.erase(access.array);
  for (std::size_t i = 0; i < keys.arrays.size(); ++i)
    if (!copied.contains(i)) keys.arrays[i].firstBit.reset();
}

} // namespace heddle::strategy::irregular

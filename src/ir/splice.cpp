#include "ir/splice.h"

#include "ir/macro_arguments.h"

#include <algorithm>
#include <tuple>

namespace heddle::ir {
namespace {

using Edits = std::vector<Edit>;

bool isAnonymousMember(const Expr& expr) { return expr.kind == ExprKind::Member && expr.field->name.empty(); }

/// The spelling of an implicit node is that of its operand, and does not mean the node.
Spelling ownText(const Expr& expr) {
  return expr.isImplicit || isTransparent(expr) || isAnonymousMember(expr) ? Spelling{} : expr.spelling;
}
Spelling ownText(const Stmt& stmt) { return stmt.spelling; }

/// Whether a copy differs from its origin in its children alone. A copy without children was made to differ.
bool keepsShape(const Expr& copy) {
  const auto shape = [](const Expr& e) {
    const Type* written = e.kind == ExprKind::Cast ? e.type : e.otherType;
    return std::tuple(e.kind, e.op, e.variable, e.field, written, e.isPostfix, e.isImplicit,
                      e.operands.size());
  };
  return shape(copy) == shape(*copy.origin) && (!copy.operands.empty() || copy.body);
}

bool keepsShape(const Stmt& copy) {
  const auto shape = [](const Stmt& s) {
    return std::tuple(s.kind, s.variables, s.text, s.exprs.size(), s.stmts.size());
  };
  return shape(copy) == shape(*copy.origin);
}

bool mayBeDropped(const Slot& slot, bool isStatement) {
  if (!slot.stmt) return false;
  return slot.stmt->kind == StmtKind::Block ||
         (slot.stmt->kind == StmtKind::For && (!isStatement || slot.index == 1));
}

Spelling textToReplace(const Expr& expr) { return expr.spelling ? ownText(expr) : wordInArgument(expr); }

std::optional<Edit> replacement(const Expr& old, const Expr* now, const Slot& slot) {
  const Spelling range = textToReplace(visiblePart(old));
  if (!range || (!now && !mayBeDropped(slot, false))) return std::nullopt;
  return Edit{.range = range, .slot = slot, .oldExpr = &old, .newExpr = now};
}

std::optional<Edit> replacement(const Stmt& old, const Stmt* now, const Slot& slot) {
  if (!old.spelling || (!now && !mayBeDropped(slot, true))) return std::nullopt;
  return Edit{.range = old.spelling, .slot = slot, .oldStmt = &old, .newStmt = now};
}

bool hasComment(const Expr&) { return false; }
bool hasComment(const Stmt& stmt) { return !stmt.comment.empty(); }

template <class T> std::optional<Edits> editsWithin(const T& copy, const Slot& slot);

/// Prefers edits inside the child to an edit of the whole child.
template <class T> bool addEdits(const T* old, const T* now, const Slot& slot, Edits& edits) {
  if (old == now) return true;
  if (!old) return false;
  if (now && now->origin == old && !hasComment(*now)) {
    if (const std::optional<Edits> inner = editsWithin(*now, slot)) {
      edits.insert(edits.end(), inner->begin(), inner->end());
      return true;
    }
  }
  const std::optional<Edit> whole = replacement(*old, now, slot);
  if (whole) edits.push_back(*whole);
  return whole.has_value();
}

bool addChildEdits(const Expr& copy, const Slot& slot, Edits& edits) {
  const Expr& origin = *copy.origin;
  for (std::size_t i = 0; i < copy.operands.size(); ++i) {
    const Slot inner = isTransparent(origin) ? slot : Slot{.expr = &origin, .index = i};
    if (!addEdits(origin.operands[i], copy.operands[i], inner, edits)) return false;
  }
  return addEdits(origin.body, copy.body, {}, edits);
}

bool addChildEdits(const Stmt& copy, const Slot&, Edits& edits) {
  const Stmt& origin = *copy.origin;
  for (std::size_t i = 0; i < copy.exprs.size(); ++i)
    if (!addEdits(origin.exprs[i], copy.exprs[i], {.stmt = &origin, .index = i}, edits)) return false;
  for (std::size_t i = 0; i < copy.stmts.size(); ++i)
    if (!addEdits(origin.stmts[i], copy.stmts[i], {.stmt = &origin, .index = i}, edits)) return false;
  return true;
}

bool liesIn(const Spelling& part, const Spelling& whole) {
  return part.file == whole.file && part.begin >= whole.begin && part.end <= whole.end &&
         part.argumentDepth >= whole.argumentDepth;
}

/// Whether `edits` can all be made in the text of `origin`. Sorts them, and brings them to its depth.
/// Edits of the same bytes stay, because each macro further out must know every node that was replaced.
template <class T> bool settle(const T& origin, Edits& edits) {
  const Spelling& text = origin.spelling;
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.range.begin; });
  for (auto first = edits.begin(); first != edits.end();) {
    const Spelling range = first->range;
    const auto last =
        std::find_if(first, edits.end(), [&](const Edit& e) { return e.range.begin >= range.end; });
    const std::span<Edit> same(first, last);
    if (same.empty() || !liesIn(range, text) || !areAlike(same)) return false;
    if (range.argumentDepth > text.argumentDepth) {
      if (!canEditArgument(origin, same)) return false;
      for (Edit& edit : same) {
        edit.range.argumentDepth = text.argumentDepth;
        edit.isInArgument = true;
      }
    }
    first = last;
  }
  return true;
}

/// The edits that turn the origin into `copy`. Those under a node without text are left for an ancestor to
/// settle.
template <class T> std::optional<Edits> editsWithin(const T& copy, const Slot& slot) {
  Edits edits;
  if (!keepsShape(copy) || !addChildEdits(copy, slot, edits)) return std::nullopt;
  if (ownText(*copy.origin) && !settle(*copy.origin, edits)) return std::nullopt;
  return edits;
}

template <class T> std::optional<Splice> spliceOfNode(const T& node) {
  const Spelling text = ownText(node.source());
  if (!text) return std::nullopt;
  if (!node.origin) return Splice{text, {}};
  std::optional<Edits> edits = editsWithin(node, {});
  if (!edits) return std::nullopt;
  const auto repeats = std::ranges::unique(*edits, {}, [](const Edit& edit) { return edit.range.begin; });
  edits->erase(repeats.begin(), repeats.end());
  return Splice{text, std::move(*edits)};
}

} // namespace

std::optional<Splice> spliceOf(const Expr& expr) { return spliceOfNode(expr); }
std::optional<Splice> spliceOf(const Stmt& stmt) { return spliceOfNode(stmt); }

bool isTransparent(const Expr& expr) {
  return expr.kind == ExprKind::Load || expr.kind == ExprKind::Decay ||
         (expr.kind == ExprKind::Cast && expr.isImplicit);
}

const Expr& visiblePart(const Expr& expr) {
  return isTransparent(expr) ? visiblePart(expr.operand(0)) : expr;
}

const Expr& objectOf(const Expr& member) {
  const Expr& object = visiblePart(member.operand(0));
  return isAnonymousMember(object) ? objectOf(object) : object;
}

const Expr* initializerOf(const Stmt& declare, std::size_t index) {
  const Expr* given = declare.exprs.at(index);
  return given ? given : declare.variables.at(index)->initializer;
}

Type elementOf(const Type& type) {
  Type element = *type.element;
  if (type.isArray()) {
    element.isConst |= type.isConst;
    element.isVolatile |= type.isVolatile;
    element.isRestrict |= type.isRestrict;
    element.isAtomic |= type.isAtomic;
  }
  return element;
}

Type specifierOf(const Type& type) {
  const bool isDerived = type.isPointer() || type.isArray() || type.kind == TypeKind::Function;
  return type.name.empty() && isDerived ? specifierOf(elementOf(type)) : type;
}

} // namespace heddle::ir

#include "ir/macro_arguments.h"

#include "ir/lexing.h"
#include "ir/program.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::ir {
namespace {

auto placeOf(const Spelling& text) { return std::tie(text.file, text.begin, text.end); }

bool printAlike(const Expr* a, const Expr* b);

bool sameType(const Type* a, const Type* b) {
  if (a == b || !a || !b) return a == b;
  const auto key = [](const Type& t) {
    return std::tie(t.kind, t.name, t.isConst, t.isVolatile, t.isRestrict, t.isAtomic, t.count, t.isVariadic);
  };
  return key(*a) == key(*b) && printAlike(a->length, b->length) && sameType(a->element, b->element) &&
         std::ranges::equal(a->parameters, b->parameters, sameType);
}

std::string_view nameIn(const Expr& expr) {
  if (expr.kind == ExprKind::Variable) return expr.variable->name;
  if (expr.kind == ExprKind::Function) return expr.function->name;
  if (expr.kind == ExprKind::Member) return expr.field->name;
  return expr.kind == ExprKind::Constant ? std::string_view(expr.text) : std::string_view();
}

bool printAlike(const Expr* a, const Expr* b) {
  if (a == b || !a || !b) return a == b;
  const auto key = [](const Expr& e) {
    return std::tuple(e.kind, e.op, nameIn(e), e.text, e.body, e.isImplicit, e.isPostfix,
                      placeOf(e.spelling));
  };
  const Expr& x = visiblePart(*a);
  const Expr& y = visiblePart(*b);
  return key(x) == key(y) && (x.kind != ExprKind::Cast || sameType(x.type, y.type)) &&
         (x.kind != ExprKind::SizeOf || sameType(x.otherType, y.otherType)) &&
         std::ranges::equal(x.operands, y.operands, printAlike);
}

/// Line breaks could change `__LINE__` in the macro, and braces do not hide commas from it.
bool fitsInArgument(const Edit& edit) {
  if (!edit.newExpr || edit.range.text().find('\n') != std::string_view::npos) return false;
  bool fits = true;
  forEachExpr(*edit.newExpr, [&](const Expr& part) {
    fits &= part.kind != ExprKind::InitList && !part.body &&
            (!part.spelling || directivesIn(part.spelling).empty());
  });
  return fits;
}

/// Searches for a use of the edited bytes that no edit replaces.
class OtherUses {
public:
  explicit OtherUses(std::span<const Edit> edits) : edits_(edits), range_(edits.front().range) {}

  bool foundIn(const Expr& expr) const {
    if (isElsewhere(expr.spelling) || isElsewhere(wordInArgument(expr)) ||
        std::ranges::count(edits_, &expr, &Edit::oldExpr) != 0)
      return false;
    if (!expr.isImplicit && (isFromRange(expr) || (isFromMacro(expr) && mayUseRange(expr)))) return true;
    return foundInAny(expr.operands) || foundInAny(lengthsWrittenIn(expr)) ||
           (expr.body && foundIn(*expr.body));
  }

  bool foundIn(const Stmt& stmt) const {
    if (isElsewhere(stmt.spelling)) return false;
    if (isFromMacro(stmt) && mayUseRange(stmt)) return true;
    return foundInAny(stmt.exprs) || foundInAny(stmt.stmts) || foundInAny(lengthsWrittenIn(stmt));
  }

private:
  template <class T> bool foundInAny(const std::vector<const T*>& nodes) const {
    return std::ranges::any_of(nodes, [&](const T* node) { return node && foundIn(*node); });
  }

  bool isElsewhere(const Spelling& text) const {
    return text && (text.file != range_.file || text.end <= range_.begin || text.begin >= range_.end);
  }

  bool isFromRange(const Expr& expr) const {
    if (expr.spelling) return expr.spelling.begin >= range_.begin && expr.spelling.end <= range_.end;
    return expr.operands.empty() && expr.location.file == range_.file &&
           expr.location.offset >= range_.begin && expr.location.offset < range_.end;
  }

  bool isFromMacro(const Node& node) const {
    return !node.spelling || node.spelling.argumentDepth < range_.argumentDepth;
  }

  bool mayUseRange(const Expr& expr) const {
    return expr.kind == ExprKind::String || mayHoldRange(nameIn(expr));
  }

  bool mayUseRange(const Stmt& stmt) const {
    const auto declares = [&](const Variable* v) { return v->initializer || mayHoldRange(v->name); };
    return stmt.kind == StmtKind::DeclareOther || mayHoldRange(stmt.text) ||
           std::ranges::any_of(stmt.variables, declares);
  }

  /// Whether `name` could be the first or last word of the range, or be pasted from it. Names that belong to
  /// the implementation, such as `__builtin_isnan`, are not made from a user's.
  bool mayHoldRange(std::string_view name) const {
    const std::string_view text = range_.text();
    const std::string_view last(std::find_if_not(text.rbegin(), text.rend(), isWordByte).base(), text.end());
    const auto holds = [&](std::string_view word) {
      return !word.empty() &&
             (name == word || (!name.starts_with("__") && name.find(word) != std::string_view::npos));
    };
    return holds(firstWord(text)) || holds(last);
  }

  std::span<const Edit> edits_;
  Spelling range_;
};

} // namespace

Spelling wordInArgument(const Expr& expr) {
  if (expr.spelling || !expr.location || !expr.operands.empty() || expr.needsSpelling) return {};
  const auto [file, offset] = std::tie(expr.location.file, expr.location.offset);
  const std::string_view word = firstWord(std::string_view(file->text).substr(offset));
  if (word.empty() || word != nameIn(expr)) return {};
  return {file, offset, offset + static_cast<std::uint32_t>(word.size()), UINT16_MAX};
}

bool areAlike(std::span<const Edit> edits) {
  const Edit& first = edits.front();
  return std::ranges::all_of(edits, [&](const Edit& edit) {
    return placeOf(edit.range) == placeOf(first.range) && edit.newStmt == first.newStmt &&
           printAlike(edit.newExpr, first.newExpr);
  });
}

bool canEditArgument(const Expr& root, std::span<const Edit> edits) {
  return fitsInArgument(edits.front()) && !OtherUses(edits).foundIn(root);
}

bool canEditArgument(const Stmt& root, std::span<const Edit> edits) {
  return fitsInArgument(edits.front()) && !OtherUses(edits).foundIn(root);
}

} // namespace heddle::ir

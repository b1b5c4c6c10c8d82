#include "ir/printable.h"

#include "ir/lexing.h"
#include "ir/splice.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::ir {
namespace {

using ir::firstUnprintable;
const Node* firstUnprintable(const Expr& expr);

template <class T> const Node* firstUnprintable(const std::vector<const T*>& nodes) {
  for (const T* node : nodes)
    if (const Node* found = node ? firstUnprintable(*node) : nullptr) return found;
  return nullptr;
}

bool covers(const Spelling& text, const File* file, std::uint32_t offset) {
  return text.file == file && text.begin <= offset && offset < text.end;
}

void forEachNode(const Expr& root, const std::function<void(const Node&)>& visit) {
  forEachExpr(root, visit);
}

void forEachNode(const Stmt& root, const std::function<void(const Node&)>& visit) {
  forEachStmt(root, visit);
  forEachExpr(root, visit);
}

/// Whether writing `root` in place of `range` would lose a directive. One is kept if it lies in the text of a
/// node under `root`, other than `fromTree`; that node is then judged in its turn.
template <class T> bool dropsDirective(const Spelling& range, const T* root, const Node* fromTree = nullptr) {
  if (!range) return false;
  std::vector<std::uint32_t> offsets = directivesIn(range);
  if (root && !offsets.empty())
    forEachNode(*root, [&](const Node& node) {
      if (&node != fromTree)
        std::erase_if(offsets, [&](std::uint32_t at) { return covers(node.spelling, range.file, at); });
    });
  return !offsets.empty();
}

const Node* firstUnprintable(const Splice& splice) {
  for (const Edit& edit : splice.edits) {
    if (edit.oldExpr && dropsDirective(edit.range, edit.newExpr)) return edit.oldExpr;
    if (edit.oldStmt && dropsDirective(edit.range, edit.newStmt)) return edit.oldStmt;
    if (const Node* found = edit.newExpr ? firstUnprintable(*edit.newExpr) : nullptr) return found;
    if (const Node* found = edit.newStmt ? firstUnprintable(*edit.newStmt) : nullptr) return found;
  }
  return nullptr;
}

/// Whether all that the user's text for this node says is in the tree.
template <class T> bool survivesWithoutText(const T& node) {
  return !node.needsSpelling && std::ranges::count(node.mentions.declarations, nullptr) == 0 &&
         !dropsDirective(node.source().spelling, &node, &node);
}

/// Writing a type evaluates its lengths. The user's code must not do that again for those of a typedef.
template <class T> bool writesLengths(const T& node, std::size_t lengths) {
  return !node.location || lengthsWrittenIn(node).size() == lengths;
}

bool canWriteType(const Expr& expr, const Type& type) {
  return isPrintable(type) && writesLengths(expr, lengthsOf(type).size());
}

bool canWriteFromTree(const Expr& expr) {
  if (!survivesWithoutText(expr)) return false;
  switch (expr.kind) {
  case ExprKind::CompoundLiteral:
  case ExprKind::InitList:
  case ExprKind::Opaque: return false;
  case ExprKind::Member: return !expr.field->name.empty();
  case ExprKind::Constant:
  case ExprKind::String:
  case ExprKind::FunctionName: return !expr.text.empty();
  case ExprKind::Cast: return canWriteType(expr, *expr.type);
  case ExprKind::SizeOf: return !expr.operands.empty() || canWriteType(expr, *expr.otherType);
  default: return true;
  }
}

const Node* firstUnprintable(const Expr& expr) {
  if (isTransparent(expr)) return firstUnprintable(expr.operand(0));
  if (const std::optional<Splice> splice = spliceOf(expr)) return firstUnprintable(*splice);
  if (!canWriteFromTree(expr)) return &expr;
  if (expr.kind == ExprKind::Member) return firstUnprintable(objectOf(expr));
  return expr.body ? firstUnprintable(*expr.body) : firstUnprintable(expr.operands);
}

/// The variables are written as one declaration, which must not be what declares their type.
bool canWriteDeclaration(const Stmt& declare) {
  const auto specifiers = [](const Variable& variable) {
    const Type type = specifierOf(*variable.type);
    return std::tuple(type.name, type.isConst, type.isVolatile, type.isRestrict, type.isAtomic,
                      variable.storage, variable.isRegister, variable.isExported);
  };
  std::size_t lengths = 0;
  for (const Variable* variable : declare.variables) {
    if (variable->isUnusual || !isPrintable(*variable->type) ||
        specifierOf(*variable->type).declaration == &declare.source() ||
        specifiers(*variable) != specifiers(*declare.variables.front()))
      return false;
    lengths += lengthsOf(*variable->type).size();
  }
  return !declare.variables.empty() && writesLengths(declare, lengths);
}

bool canWriteRecord(const Record& record) {
  return std::ranges::all_of(record.fields, [](const Field& field) {
    return !field.isBitField && !field.name.empty() && isPrintable(*field.type);
  });
}

bool canWriteSignature(const Function& function) {
  return isPrintable(*function.type->element) &&
         std::ranges::all_of(function.parameters, [](const Variable* v) { return isPrintable(*v->type); });
}

bool fitsOnOneLine(const Expr* operand) {
  bool fits = true;
  forEachExpr(*operand,
              [&](const Expr& part) { fits &= !part.spelling || directivesIn(part.spelling).empty(); });
  return fits;
}

bool canWriteFromTree(const Stmt& stmt) {
  if (!survivesWithoutText(stmt)) return false;
  switch (stmt.kind) {
  case StmtKind::DeclareOther: return false;
  case StmtKind::Declare: return canWriteDeclaration(stmt);
  case StmtKind::DefineRecord: return canWriteRecord(*stmt.record);
  case StmtKind::DefineFunction: return canWriteSignature(*stmt.function);
  case StmtKind::Pragma: return std::ranges::all_of(stmt.exprs, fitsOnOneLine);
  default: return true;
  }
}

/// The bytes of a statement, or those that its parts come from if a macro made it.
Spelling extentOf(const Stmt& stmt) {
  if (stmt.spelling) return stmt.spelling;
  Spelling extent{stmt.location.file, stmt.location.offset, stmt.location.offset};
  forEachNode(stmt, [&](const Node& node) {
    if (node.location.file == extent.file) extent.end = std::max(extent.end, node.location.offset + 1);
    if (node.spelling.file == extent.file) extent.end = std::max(extent.end, node.spelling.end);
  });
  return extent;
}

bool attachesTo(const Directive& pragma, const Function& function, const Stmt& stmt) {
  const std::uint32_t at = pragma.spelling.begin;
  bool isNext = at <= stmt.location.offset;
  forEachStmt(*function.body, [&](const Stmt& other) {
    if (other.isLoop() && at <= other.location.offset && other.location.offset < stmt.location.offset)
      isNext = false;
  });
  return isNext && stmt.isLoop();
}

bool hasWholeConditionals(const Function& function, const Spelling& extent) {
  int depth = 0;
  for (const Directive& directive : function.directives) {
    if (!covers(extent, directive.spelling.file, directive.spelling.begin)) continue;
    const bool continues =
        directive.kind == Directive::Kind::Else || directive.kind == Directive::Kind::Endif;
    if (continues && depth == 0) return false;
    if (directive.kind == Directive::Kind::If) ++depth;
    if (directive.kind == Directive::Kind::Endif) --depth;
  }
  return depth == 0;
}

bool liesInHeader(const Spelling& text, const Stmt& stmt, const Spelling& extent) {
  return stmt.isLoop() && covers(extent, text.file, text.begin) &&
         !covers(stmt.body().spelling, text.file, text.begin);
}

} // namespace

const Node* firstUnprintable(const Stmt& stmt) {
  if (const std::optional<Splice> splice = spliceOf(stmt)) return firstUnprintable(*splice);
  if (!canWriteFromTree(stmt)) return &stmt;
  std::vector<const Expr*> exprs = stmt.exprs;
  for (std::size_t i = 0; i < stmt.variables.size(); ++i) exprs.at(i) = initializerOf(stmt, i);
  const Node* found = firstUnprintable(exprs);
  return found ? found : firstUnprintable(stmt.stmts);
}

bool isPrintable(const Type& type) {
  if (!type.name.empty()) return true;
  // A length in a prototype may name another parameter, and a type does not keep those names.
  const auto isPlain = [](const Type* part) { return isPrintable(*part) && !part->isVariablyModified(); };
  switch (type.kind) {
  case TypeKind::Pointer: return isPrintable(*type.element);
  case TypeKind::Array: return isPrintable(*type.element) && !(type.length && firstUnprintable(*type.length));
  case TypeKind::Function: return isPrintable(*type.element) && std::ranges::all_of(type.parameters, isPlain);
  default: return false;
  }
}

bool namesLooseDeclaration(const Stmt& code) {
  bool found = false;
  const auto look = [&](const Node& node) {
    found |= std::ranges::count(node.mentions.declarations, nullptr) > 0;
  };
  forEachStmt(code, look);
  forEachExpr(code, look);
  return found;
}

std::string whyTextCannotMove(const Function& function, const Stmt& stmt) {
  const Stmt& source = stmt.source();
  const Spelling extent = extentOf(source);
  for (const Directive& directive : function.directives) {
    const Spelling& text = directive.spelling;
    if (text.file != extent.file || text.begin >= extent.end || directive.kind == Directive::Kind::Inert)
      continue;
    const std::string quoted = "`" + onOneLine(text.text()) + "`";
    if (directive.kind == Directive::Kind::LoopPragma) {
      if (attachesTo(directive, function, source)) return "must stay next to " + quoted;
    } else if (directive.kind == Directive::Kind::Other) {
      return (text.begin < extent.begin ? "comes after " : "contains ") + quoted;
    } else if (liesInHeader(text, source, extent)) {
      return "has " + quoted + " in its header";
    }
  }
  return hasWholeConditionals(function, extent) ? "" : "holds only a part of an `#if`";
}

} // namespace heddle::ir

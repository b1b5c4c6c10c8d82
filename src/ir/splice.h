// How a node is written: as the user's text, as that text with parts replaced, or from the tree.
// The emitter and printable.h both ask here, so that they agree.
//
// With `total` replaced by `*p`:
//
//     total += a[i];        *p += a[i];                    a splice
//     MAX(total, v)         MAX((*p), v)                   a splice in an argument: every use changed alike
//     SHOW(total)           printf("%s %d", "total", *p)   from the tree: the macro also quotes its argument
//
// Macro definitions are not known, so what a macro does with an argument is read off the nodes that it made.
#pragma once

#include "ir/tree.h"

namespace heddle::ir {

/// Where a child stands: at `index` among the operands of `expr`, or among the `exprs` or `stmts` of `stmt`.
/// Implicit conversions are passed over. Both are null for a function's body and that of a `Statements`.
struct Slot {
  const Expr* expr = nullptr;
  const Stmt* stmt = nullptr;
  std::size_t index = 0;
};

/// Text that gives way to a node. Either both `…Expr` or both `…Stmt` are meant; the new one is null if
/// dropped.
struct Edit {
  Spelling range;
  Slot slot;
  const Expr* oldExpr = nullptr;
  const Expr* newExpr = nullptr;
  const Stmt* oldStmt = nullptr;
  const Stmt* newStmt = nullptr;
  bool isInArgument = false; ///< The text is in a macro's argument, and may stand in several slots.
};

/// The text of a node, and the edits to make in it: in order, disjoint, and none for an unchanged node.
struct Splice {
  Spelling text;
  std::vector<Edit> edits;
};

/// Absent when the node must be written from the tree.
std::optional<Splice> spliceOf(const Expr& expr);
std::optional<Splice> spliceOf(const Stmt& stmt);

/// Whether it is a conversion that is written as its operand.
bool isTransparent(const Expr& expr);
/// `expr` without the transparent nodes around it.
const Expr& visiblePart(const Expr& expr);
/// The operand of a Member, past anonymous structs and unions. An implicit Deref there stands for `->`.
const Expr& objectOf(const Expr& member);
/// What follows `=` for one variable of a Declare, or null.
const Expr* initializerOf(const Stmt& declare, std::size_t index);

/// The pointee, element or result of `type`. An element has the qualifiers of its array.
Type elementOf(const Type& type);
/// The part of `type` that is written before any declarator. It has no name if it cannot be written.
Type specifierOf(const Type& type);

} // namespace heddle::ir

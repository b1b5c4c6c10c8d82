// Expressions and statements.
//
// Nodes are immutable and owned by their Program. A pass changes code by making new nodes (see rewrite.h).
// A node from the user's source prints as its `spelling` for as long as it is unchanged; a changed copy
// points to it as its `origin`, and prints as that text with the changed children spliced in.
#pragma once

#include "ir/source.h"
#include "ir/type.h"

namespace heddle::ir {

struct Function;
struct Unit;

enum class Storage : std::uint8_t {
  Automatic,
  Parameter,
  Static,      ///< Globals and static locals.
  ThreadLocal, ///< At any scope.
};

/// A variable with external linkage is one Variable in the whole program.
struct Variable {
  std::string name;           ///< Empty for the storage of a compound literal.
  const Type* type = nullptr; ///< As defined. An array parameter is a pointer.
  Storage storage = Storage::Automatic;
  Location location;
  const Function* function =
      nullptr;                ///< In which it is declared; null at file scope and for a local `extern`.
  const Unit* unit = nullptr; ///< Which defines it; null if none does.
  const Expr* initializer = nullptr; ///< Of static and thread-local variables only.
  bool isExported = false;           ///< It has external linkage.
  bool isRegister = false;
  /// It has an attribute that ties it to something unseen: alias, weak, section, used, cleanup, an asm label.
  bool isUnusual = false;
  std::int64_t alignment = 0; ///< From `_Alignas` or an attribute on the variable; else 0.

  bool isLocal() const { return storage == Storage::Automatic || storage == Storage::Parameter; }
};

// clang-format off
enum class Op : std::uint8_t {
  None,
  Plus, Negate, Not, Complement,
  Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, BitAnd, BitOr, BitXor,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  And, Or, Comma,
};
// clang-format on

/// Every conversion is a node, so the operands of an operator have the types in which it computes.
/// Parentheses, `__extension__`, `_Generic` and `__builtin_choose_expr` leave only their spelling.
enum class ExprKind : std::uint8_t {
  // Lvalues.
  Variable,        ///< `variable`.
  Deref,           ///< `*0`. The one under `p->f` is implicit.
  Index,           ///< `0[1]`, where 0 is the pointer however it was written. Vector subscripts are Opaque.
  Member,          ///< `0.field`. An rvalue when 0 is one.
  String,          ///< A string literal, written as `text`.
  FunctionName,    ///< `__func__` and its kin; `text` is the equal string literal.
  CompoundLiteral, ///< The unnamed `variable`, set to 0 each time this is evaluated.
  Function,        ///< `function`.
  // Rvalues.
  Constant,    ///< A number, character, enumerator or `offsetof`, written as `text`.
  Load,        ///< The value of the lvalue 0. Implicit.
  Decay,       ///< The array or function 0 as a pointer. Implicit.
  AddressOf,   ///< `&0`.
  Cast,        ///< 0 as `type`. A null pointer constant is a Cast of an integer whose `constant` is 0.
  Unary,       ///< `op 0`.
  Binary,      ///< `0 op 1`. Pointer arithmetic keeps the order in which it was written.
  Assign,      ///< `0 = 1`, or `0 op= 1` computed in `otherType`.
  Increment,   ///< `++` (op Add) or `--` (op Subtract) of the lvalue 0; see `isPostfix`.
  Conditional, ///< `0 ? 1 : 2`.
  Call,        ///< `0(1, 2, …)`, where 0 is a pointer: the Decay of a Function in a direct call.
  SizeOf,      ///< Of `otherType`; 0, if present, is the operand as written, and is not evaluated.
  InitList,    ///< The values given, in no particular order; see `offsets`. The rest of the object is zero.
  Statements,  ///< GNU `({ body })`. Its value is that of its last statement. No jump enters or leaves it.
  /// Not modelled, and named by `text`. It may evaluate each operand, and read and write those that are
  /// lvalues (unless `onlyReads`). Its value may be any pointer that it was given. Unless `isPure`, it may
  /// also do whatever an unknown function could do with its operands.
  Opaque,
};

/// Names in a node's own text that the tree does not show, because they are part of a type or a constant.
/// Only declarations inside a function are listed.
struct Mentions {
  std::vector<const Variable*> variables; ///< As in `typeof(x)` or `char copy[sizeof x]`.
  /// Statements that declare the typedefs, tags, enumerators, functions and `extern` variables named.
  /// A null entry stands for a declaration that has no statement, such as a tag first seen in a cast.
  std::vector<const Stmt*> declarations;
};

/// What expressions and statements have in common.
struct Node {
  Location location;
  Spelling spelling; ///< With an expression's outermost parentheses, and with a statement's `;`.
  Mentions mentions;
  /// It cannot be written from the tree, only as the spelling of itself or of an ancestor: it comes from a
  /// system header's macro, say, which another compiler would expand differently.
  bool needsSpelling = false;
};

struct Expr : Node {
  ExprKind kind = ExprKind::Opaque;
  Op op = Op::None;
  const Type* type = nullptr;
  std::vector<const Expr*> operands;

  const Variable* variable = nullptr;
  const Function* function = nullptr;
  const Field* field = nullptr;
  const Type* otherType = nullptr;
  const Stmt* body = nullptr;
  std::string text;
  std::vector<std::int64_t> offsets; ///< Of an InitList: each operand's first byte, or -1 for a bit-field.
  /// The value of an integer constant expression, wrapped to 64 bits. Not set by reading a `const` variable.
  std::optional<std::int64_t> constant;

  bool isImplicit = false; ///< It has no text of its own.
  bool isLvalue = false;
  bool isPostfix = false;
  bool isPure = false;
  bool onlyReads = false;

  const Expr* origin = nullptr; ///< The source node of which this is a changed copy.

  const Expr& operand(std::size_t index) const { return *operands.at(index); }
  const Expr& source() const { return origin ? *origin : *this; }
};

/// Each kind's children are given as `exprs; stmts`. One marked `?` may be null.
enum class StmtKind : std::uint8_t {
  Block,      ///< ; statements…
  Expression, ///< value;
  /// initializer?…; one for each of `variables`. Lengths in their types are evaluated here.
  /// A static variable's initializer runs before the program does, so it is in the Variable instead.
  Declare,
  /// A typedef, tag, enumeration, prototype, `extern` or `_Static_assert` with no variable of its own.
  /// lengths…; which a typedef of a variable-length array evaluates.
  DeclareOther,
  If,       ///< condition; then, else?
  For,      ///< condition?, step?; body, init?
  While,    ///< condition; body
  DoWhile,  ///< condition; body
  Switch,   ///< value; body
  Case,     ///< value?, last of a GNU range?; body. Without a value it is `default`.
  Label,    ///< ; body. The name is `text`.
  Goto,     ///< To `text`; or target; when computed, to any label of the function.
  Break,    ///<
  Continue, ///<
  Return,   ///< value?;
  Empty,    ///<
  // Only heddle makes the rest.
  Pragma,         ///< operands…; body. `text` is what follows `#pragma`, with `{}` for each operand.
  DefineRecord,   ///< `record`.
  DefineFunction, ///< ; body? of `function`, with attributes in `text`. A prototype when there is no body.
};

struct Stmt : Node {
  StmtKind kind = StmtKind::Empty;
  std::vector<const Expr*> exprs;
  std::vector<const Stmt*> stmts;

  std::vector<const Variable*> variables;
  std::string text;
  std::string comment; ///< Printed above a generated statement.
  const Record* record = nullptr;
  const Function* function = nullptr;

  const Stmt* origin = nullptr; ///< The source node of which this is a changed copy.

  const Stmt& source() const { return origin ? *origin : *this; }
  bool isLoop() const {
    return kind == StmtKind::For || kind == StmtKind::While || kind == StmtKind::DoWhile;
  }
  const Expr* condition() const { return exprs.at(0); }
  const Stmt& body() const { return *stmts.at(0); }
  const Stmt* otherwise() const { return stmts.at(1); }
  const Expr* step() const { return kind == StmtKind::For ? exprs.at(1) : nullptr; }
  const Stmt* init() const { return kind == StmtKind::For ? stmts.at(1) : nullptr; }
};

} // namespace heddle::ir

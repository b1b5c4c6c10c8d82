// Whether a program reads errno, and whether its input can depend on its output.
#include "analysis/effects_scan.h"

#include "analysis/points_to_world.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {
namespace {

using ir::ExprKind;
using Names = std::set<std::string_view>;

const Names errnoReporters{"perror", "strerror", "strerror_r", "strerror_l", "err",           "verr",
                           "warn",   "vwarn",    "error",      "syslog",     "error_at_line", "vsyslog"};
const Names customStreamMakers{"fmemopen", "open_memstream", "open_wmemstream", "fopencookie", "funopen"};
const Names fileWriters{"freopen",    "freopen64", "fdopen", "tmpfile", "tmpfile64", "popen",
                        "open",       "open64",    "openat", "creat",   "mkstemp",   "pipe",
                        "socketpair", "dup2",      "pipe2",  "socket"};

bool isErrnoAddress(const ir::Function& function) {
  return function.name == "__errno_location" || function.name == "__errno" || function.name == "__error";
}

bool setsErrno(const ir::Expr& expr) {
  if (expr.kind != ExprKind::Assign || expr.op != ir::Op::None || expr.operand(0).kind != ExprKind::Deref)
    return false;
  const ir::Expr& pointer = expr.operand(0).operand(0);
  const ir::Function* callee = pointer.kind == ExprKind::Call ? ir::directCallee(pointer) : nullptr;
  return callee && isErrnoAddress(*callee);
}

bool takesFormat(const ir::Function& function) { return function.name.find("printf") != std::string::npos; }
bool opensFile(const ir::Function& function) {
  return function.name == "fopen" || function.name == "fopen64";
}

/// The format is the last named argument, or the one before the `va_list`.
const ir::Expr* formatOf(const ir::Function& function, const ir::Expr& call) {
  const std::size_t position = function.type->parameters.size() - (function.type->isVariadic ? 0 : 1);
  return position > 0 && position < call.operands.size() ? call.operands[position] : nullptr;
}

bool opensOnlyToRead(const ir::Expr& call) {
  const ir::Expr* mode = call.operands.size() == 3 ? stringLiteral(call.operand(2)) : nullptr;
  return mode && mode->text.find_first_not_of("\" rbt") == std::string::npos;
}

/// Looks at every expression of the program, parents first.
struct Census {
  const Library& library;
  const PointsTo& pointsTo;
  LibraryUse& use;
  int errnoUses = 0; ///< Other than assignments to it.
  bool hasErrnoFormat = false;
  bool hasIndirectFormat = false;
  const ir::Expr* calledName = nullptr;

  void visit(const ir::Expr& expr) {
    if (setsErrno(expr)) --errnoUses;
    if (expr.kind == ExprKind::String) hasErrnoFormat |= mayPrintErrno(expr);
    if (expr.kind == ExprKind::Function && !expr.function->body) named(*expr.function, &expr == calledName);
    if (expr.kind != ExprKind::Call) return;
    if (ir::directCallee(expr)) calledName = &expr.operand(0).operand(0);
    for (const ir::Function* callee : pointsTo.callees(expr))
      if (callee && !callee->body) called(*callee, expr);
  }

  static bool mayPrintErrno(const ir::Expr& literal) {
    return formatConversions(literal).find_first_of("m?") != std::string::npos &&
           literal.text.find('m') != std::string::npos;
  }

  void named(const ir::Function& function, bool isCalled) {
    const std::string_view name = libraryName(function);
    errnoUses += isErrnoAddress(function) ? 1 : 0;
    use.readsErrno |= errnoReporters.contains(name) || (!isCalled && takesFormat(function));
    use.hasCustomStreams |= customStreamMakers.contains(name);
    use.writesFiles |= fileWriters.contains(name) || (!isCalled && opensFile(function));
  }

  void called(const ir::Function& function, const ir::Expr& call) {
    if (library.declares(function)) {
      const LibraryFunction* known = library.find(function, call);
      use.readsErrno |= !known || std::ranges::count(known->readsHidden, Hidden::Errno) > 0;
      use.writesFiles |= !known || std::ranges::count(known->writesHidden, Hidden::Output) > 0;
    }
    if (!function.isSystem) return;
    use.calls.emplace(libraryName(function), &call);
    use.writesFiles |= opensFile(function) && !opensOnlyToRead(call);
    if (takesFormat(function)) printed(formatOf(function, call));
  }

  void printed(const ir::Expr* format) {
    if (const ir::Expr* literal = format ? stringLiteral(*format) : nullptr) {
      use.readsErrno |= mayPrintErrno(*literal);
      return;
    }
    const auto isConstant = [](const Object* object) { return object->kind == Object::Kind::Constant; };
    hasIndirectFormat = true;
    use.readsErrno |= !format || !std::ranges::all_of(pointsTo.ofValue(*format).objects, isConstant);
  }
};

} // namespace

LibraryUse::LibraryUse(const ir::Program& program, const Library& library, const PointsTo& pointsTo) {
  readsErrno = writesFiles = !isClosed(program, library);
  Census census{library, pointsTo, *this};
  const ir::ExprVisitor visit = [&](const ir::Expr& expr) { census.visit(expr); };
  for (const ir::Unit* unit : program.units)
    for (const ir::Function* function : unit->functions)
      if (function->body) ir::forEachExpr(*function->body, visit);
  for (const ir::Variable* variable : program.statics) {
    if (variable->initializer) ir::forEachExpr(*variable->initializer, visit);
    readsErrno |= variable->name == "errno";
  }
  readsErrno |= census.errnoUses > 0 || (census.hasIndirectFormat && census.hasErrnoFormat);
}

} // namespace heddle::analysis

// What code does to whole objects, callees included, and who calls whom.
//
// These summaries are cheap and cover every function. Where they are too coarse for a loop, walker.h looks
// into the callees in that loop's context.
#pragma once

#include "analysis/points_to.h"

#include <functional>
#include <set>

namespace heddle::analysis {

/// Something that no reordering survives.
struct Hazard {
  enum class Kind : std::uint8_t {
    UnknownCall, ///< A function that has no body and is not in the library; `longjmp` is one.
    Opaque,      ///< `asm`, an atomic operation or another impure Opaque node.
    Volatile,    ///< An access to a volatile or `_Atomic` object.
    Exit,        ///< A call that ends the program.
  };
  Kind kind = Kind::UnknownCall;
  const ir::Expr* where = nullptr;
  std::string culprit; ///< The function's or variable's name, or what the node is.
};

struct Effects {
  /// Local variables whose address is never taken do not appear. A function's summary also leaves out the
  /// locals of itself and its callees that only it can reach. An UnknownCall or Opaque hazard reads and
  /// writes Unknown and every Hidden object, and has the effects of every function with unknown callers but
  /// `main`.
  ObjectSet reads;
  ObjectSet writes;
  std::vector<Hazard> hazards; ///< The first of each kind.
  ObjectSet namedStatics;      ///< Static and thread-local variables that it names.
};

struct CallSite {
  const ir::Function* caller = nullptr;
  const ir::Expr* call = nullptr;
};

class EffectTable {
public:
  EffectTable(const ir::Program& program, const Library& library, const PointsTo& pointsTo);
  ~EffectTable();

  /// Of a function with a body.
  const Effects& of(const ir::Function& function) const;
  /// Of one statement or expression of the source. Results for statements are cached.
  const Effects& of(const ir::Stmt& stmt) const;
  Effects of(const ir::Expr& expr) const;

  /// What a library function does apart from using its arguments: its hidden state as this program sees it,
  /// globals and Unknown. Prefer it to LibraryFunction's own lists, which know nothing of the program.
  Effects besidesArguments(const LibraryFunction& function) const;

  /// The calls, direct or not, that may run `function`, in source order.
  const std::vector<CallSite>& callers(const ir::Function& function) const;
  /// The functions with bodies that running `stmt` may enter through calls that we see.
  std::set<const ir::Function*> reachedFrom(const ir::Stmt& stmt) const;
  /// Whether `test` holds for one of those. It looks no further than it must.
  bool reaches(const ir::Stmt& stmt, const std::function<bool(const ir::Function&)>& test) const;
  /// The static and thread-local variables that those functions name.
  ObjectSet namedByCallees(const ir::Stmt& stmt) const;
  /// Whether `function` may be entered again while it runs.
  bool isRecursive(const ir::Function& function) const;
  /// Whether any code but `stmt`, and the functions that only it leads to, may read `object`.
  /// True of everything that escapes.
  bool isReadOutside(const Object& object, const ir::Stmt& stmt) const;

  /// Whether the program may read `errno`, `perror` and `%m` included. An open program may. If it does not,
  /// Hidden::Errno appears in no effects.
  bool readsErrno() const;
  /// A call of this library function, if the program has one.
  const ir::Expr* findLibraryCall(std::string_view name) const;

private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

} // namespace heddle::analysis

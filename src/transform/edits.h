// Changes to a program, collected from several regions and applied in one pass.
#pragma once

#include "analysis/refusal.h"
#include "ir/builder.h"
#include "ir/patch.h"

#include <functional>
#include <set>

namespace heddle::transform {

/// Thrown by a rewrite that finds it cannot be done. Nothing has changed by then.
struct Declined {
  analysis::Refusal refusal;
};

[[noreturn]] void cannotMove(std::string why, ir::Location where = {}, std::string remedy = {});

using ExprEdit = std::function<const ir::Expr*(const ir::Expr&)>;

struct FunctionEdits {
  /// Statics that become file-scope variables, so that other code can take their addresses.
  std::map<const ir::Variable*, const ir::Variable*> hoisted;
  std::vector<const ir::Stmt*> before;
  std::map<const ir::Stmt*, const ir::Stmt*> statements;
  /// By source node. They also apply inside `before` and `statements`.
  std::map<const ir::Expr*, ExprEdit> expressions;
  bool findsCopies = false; ///< It asks the runtime for the running thread's copy of some memory.
};

class Edits {
public:
  std::map<const ir::Function*, FunctionEdits> functions;
  /// Constants that hold the addresses of variables which a region cannot name. The flag is for other units.
  std::map<std::pair<const ir::Variable*, bool>, const ir::Variable*> addresses;
  std::set<std::string> names;

  /// `stem`, or `stem` with a number, whichever no generated code has used.
  std::string freshName(const std::string& stem);
  /// Throws Declined if heddle must leave that function's text alone.
  FunctionEdits& of(const ir::Function& function);

  /// Runs `change`, and throws Declined unless its result can be written as C. Whatever is thrown, nothing
  /// has changed then. `change` must reach the functions through `of`, and makes no attempt of its own.
  void attempt(const ir::Builder& build, const std::function<void()>& change);

private:
  /// What the running attempt has touched, as it was before.
  struct Undo {
    std::map<const ir::Function*, std::optional<FunctionEdits>> functions;
    std::vector<std::string> names;
  };

  std::optional<Undo> undo_;
};

ir::FunctionPatch apply(const ir::Builder& build, const ir::Function& function, const FunctionEdits& edits);
ir::Patch apply(const ir::Builder& build, const Edits& edits);

/// Throws Declined unless the functions that `now` changes more than `before` did can still be written as C.
void checkPrintable(const ir::Builder& build, const Edits& now, const Edits& before);

} // namespace heddle::transform

// Between the program's nodes and the names that plans have for them.
#pragma once

#include "plan/plan.h"
#include "support/error.h"

#include <memory>

namespace heddle::plan {

/// A mistake in a plan. The user sees it as a compiler's diagnostic, with the line and a caret.
class PlanError : public InputError {
public:
  PlanError(const ir::Location& written, const std::string& message);

  /// It stays valid when the plan's file has gone.
  const ir::Location& location() const { return location_; }

private:
  std::shared_ptr<const ir::File> file_;
  ir::Location location_;
};

/// Throws PlanError.
[[noreturn]] void fail(const ir::Location& written, const std::string& message);

/// A loop is named as one, and any other statement by its position.
Place placeOf(const ir::Function& function, const ir::Stmt& stmt);
Place placeOf(const ir::Function& function, const ir::Expr& call);

struct Found {
  const ir::Function* function = nullptr;
  const ir::Stmt* stmt = nullptr; ///< For a call, the innermost statement that holds it.
  const ir::Expr* call = nullptr; ///< Null unless the place is a call.
};

/// Fails if the place names nothing, or several things. Its file stands for the unit with the same path, or
/// else for those whose paths end in the most of its components.
Found find(const ir::Program& program, const Place& place);

/// Likewise, for the place's function alone. It has a body.
const ir::Function& findFunction(const ir::Program& program, const Place& place);

/// Whether the program defines the place's function, in the place's file if it has one.
bool definesFunction(const ir::Program& program, const Place& place);

/// A hash of the function's tree and names. Layout, comments and the values of constants do not count.
std::uint32_t fingerprintOf(const ir::Function& function);
/// Of all the functions that the section names. It fails only for an unknown function, so it can be compared
/// before positions are looked up.
std::uint32_t fingerprintOf(const ir::Program& program, const Section& section);

} // namespace heddle::plan

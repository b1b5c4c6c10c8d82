// Turns f2c's C into the C that a person would have written, with the same behaviour.
//
//     static integer i__;                      integer i__;
//     --x;                                     const integer n_value = *n;
//     i__1 = *n;                        =>     for (i__ = 1; i__ <= n_value; ++i__) {
//     for (i__ = 1; i__ <= i__1; ++i__) {          x[i__ - 1] = 0.;
//         x[i__] = 0.;
//
// The result is the source that every later stage reads and prints, so these steps edit text. They rely on
// the shapes that f2c writes, but not on Fortran's rules against aliased arguments and unsaved state.
#pragma once

#include "analysis/facts.h"

namespace heddle::transform {

/// Changes to disjoint parts of one file.
class TextEdits {
public:
  void replace(std::uint32_t begin, std::uint32_t end, std::string text);
  void replace(const ir::Node& node, std::string text);
  void insert(std::uint32_t at, const std::string& text) { edits_[{at, at}] += text; }
  /// Takes the statement's line with it, if it has one to itself.
  void remove(const ir::Stmt& stmt);

  std::string appliedTo(std::string_view text) const;

private:
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> edits_;
};

using FortranStep = void (*)(const analysis::Facts&, const ir::Function&, TextEdits&);

/// In their order. Each needs the result of the one before it to be parsed.
std::vector<FortranStep> fortranSteps();

/// The unit's text after one step.
std::string tidyFortran(const analysis::Facts& facts, const ir::Unit& unit, FortranStep step);

/// Whether it is one of f2c's own scalars, such as `i__1`, whose values last for one Fortran statement.
bool isFortranTemporary(const ir::Variable* variable);

/// The expressions in `root` that name `variable`.
std::size_t countMentions(const ir::Stmt& root, const ir::Variable& variable);

/// Makes static scalars automatic where no value lasts from one call to the next, and passes copies for
/// arguments that are only read, so that their addresses are not taken.
void freeScalars(const analysis::Facts& facts, const ir::Function& function, TextEdits& edits);

/// Keeps scalar arguments in variables, where nothing else reaches their memory meanwhile.
void holdArguments(const analysis::Facts& facts, const ir::Function& function, TextEdits& edits);

/// Removes the automatic scalars that are never read, such as those that earlier steps have replaced.
void dropUnused(const analysis::Facts& facts, const ir::Function& function, TextEdits& edits);

} // namespace heddle::transform

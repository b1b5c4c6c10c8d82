// Between symbolic values and isl. Every atom is an isl parameter, and so is every product of atoms.
#pragma once

#include "analysis/symbols.h"

#include <isl/cpp.h>
#include <memory>

namespace heddle::analysis {

class Affine {
public:
  explicit Affine(Symbols& symbols);
  ~Affine();

  isl::ctx context() const { return context_.get(); }
  /// Starts a new question with a full allowance of operations, unless the loop has had its share of time.
  void renewBudget();

  /// For a question that used up its allowance.
  static TooComplex exhausted();

  /// A parameter that stands for no atom.
  isl::id name(const std::string& name) const { return isl::id(context(), name); }
  isl::id idOf(const Monomial& atoms);
  isl::pw_aff parameter(const isl::id& id) const;
  isl::pw_aff constant(std::int64_t value) const;
  isl::set universe() const;

  isl::pw_aff value(const Poly& poly);
  isl::set holds(const Cond& cond);
  /// Adds what intervals say of the parameters in `set`.
  isl::set withRanges(isl::set set);

  std::vector<isl::id> parameters(const isl::set& set) const;
  /// What a parameter stands for, or null for a mere name.
  const Monomial* meaning(const isl::id& id) const;
  int depthOf(const isl::id& id) const;
  /// Projects out the parameters that vary at `depth` or deeper.
  isl::set forgetFrom(int depth, isl::set set) const;

  /// These are right wherever `known` holds.
  Cond toCond(const isl::set& set, const isl::set& known);
  Poly toPoly(const isl::pw_aff& value, const isl::set& known);

private:
  struct Free {
    void operator()(isl_ctx* context) const { isl_ctx_free(context); }
  };
  std::size_t operationsUsed();
  isl::pw_aff convert(const Poly& poly);
  isl::set convert(const Cond& cond);
  std::optional<isl::pw_aff> definition(const Atom& atom);
  Poly toPoly(const isl::ast_expr& expr);
  Cond toCond(const isl::ast_expr& expr);

  std::unique_ptr<isl_ctx, Free> context_;
  Symbols& symbols_;
  std::map<std::string, Monomial> meanings_;
  std::map<Poly, isl::pw_aff> values_;
  std::map<Cond, isl::set> conditions_;
  int questions_ = 0;
  std::size_t operations_ = 0; ///< Of the questions before this one.
};

} // namespace heddle::analysis

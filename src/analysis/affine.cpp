#include "analysis/affine.h"

#include "support/error.h"

#include <algorithm>
#include <fmt/format.h>
#include <isl/options.h>

namespace heddle::analysis {
namespace {

constexpr unsigned long operationsPerQuestion = 600'000;
constexpr std::size_t operationsPerLoop = 12'000'000;
constexpr int maxQuestions = 1500;
/// Bounds beyond this come from a type's width, and say nothing that helps.
constexpr std::int64_t largestUsefulBound = std::int64_t{1} << 24;
/// Taller atoms would split a set into too many pieces.
constexpr int tallestPiecewise = 3;

std::int64_t toInteger(const isl::val& value) {
  if (!value.is_int() || value.abs().gt(INT64_MAX)) throw TooComplex();
  return value.num_si();
}

} // namespace

Affine::Affine(Symbols& symbols) : context_(isl_ctx_alloc()), symbols_(symbols) {
  isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(context_.get(), operationsPerQuestion);
}

Affine::~Affine() = default;

/// Since the last renewal, to within a factor of two. isl tells only whether its count has reached a maximum.
std::size_t Affine::operationsUsed() {
  const unsigned long allowance = isl_ctx_get_max_operations(context_.get());
  unsigned long used = 1024;
  for (;; used *= 2) {
    isl_ctx_set_max_operations(context_.get(), used);
    isl_val* probe = isl_val_zero(context_.get());
    const bool isBelow = probe != nullptr;
    isl_val_free(probe);
    if (isBelow || used > allowance) break;
  }
  isl_ctx_set_max_operations(context_.get(), allowance);
  return used;
}

TooComplex Affine::exhausted() { return {operationsPerQuestion, "operations of isl for one question"}; }

void Affine::renewBudget() {
  if (++questions_ > maxQuestions) throw TooComplex(maxQuestions, "questions to isl");
  operations_ += operationsUsed();
  if (operations_ > operationsPerLoop) throw TooComplex(operationsPerLoop, "operations of isl");
  isl_ctx_reset_error(context_.get());
  isl_ctx_reset_operations(context_.get());
}

isl::id Affine::idOf(const Monomial& atoms) {
  std::string text = "a";
  for (const AtomId atom : atoms) text += fmt::format("_{}", static_cast<std::uint32_t>(atom));
  meanings_[text] = atoms;
  return name(text);
}

isl::set Affine::universe() const { return isl::set::universe(isl::space::unit(context())); }

isl::pw_aff Affine::parameter(const isl::id& id) const {
  return isl::manage(isl_pw_aff_param_on_domain_id(universe().release(), id.copy()));
}

isl::pw_aff Affine::constant(std::int64_t value) const {
  return isl::manage(isl_pw_aff_val_on_domain(universe().release(), isl::val(context(), value).release()));
}

/// An atom as an affine function of others, if it is one.
std::optional<isl::pw_aff> Affine::definition(const Atom& atom) {
  if (atom.kind == AtomKind::Factor) return value(atom.a);
  const std::int64_t divisor = atom.b.constant().value_or(0);
  if (atom.kind == AtomKind::Floor) return value(atom.a).scale_down(divisor).floor();
  if (atom.height > tallestPiecewise) return std::nullopt;
  // `n - 4` in an unsigned type can wrap only once, and downwards.
  const Poly minuend = atom.a - atom.a.constantTerm();
  const ir::Type* own = symbols_[minuend.asAtom()].type;
  if (atom.kind == AtomKind::Wrap && !atom.type->isSigned && atom.type->bits >= 32 &&
      atom.a.constantTerm() < 0 && own && own->bits <= atom.type->bits &&
      symbols_.range(minuend).isNonNegative()) {
    const isl::pw_aff exact = value(atom.a);
    const isl::set fits = exact.ge_set(constant(0));
    return exact.intersect_params(fits).union_add(
        exact.add_constant(isl::val(context(), atom.type->bits).pow2()).intersect_params(fits.complement()));
  }
  if (atom.kind == AtomKind::Quotient && divisor > 0) return value(atom.a).tdiv_q(constant(divisor));
  if (atom.kind == AtomKind::Remainder && divisor > 0) {
    const isl::pw_aff dividend = value(atom.a);
    return atom.range.isNonNegative() ? dividend.mod(divisor) : dividend.tdiv_r(constant(divisor));
  }
  if (atom.kind != AtomKind::Select) return std::nullopt;
  const isl::set test = holds(atom.condition);
  return value(atom.a)
      .intersect_params(test)
      .union_add(value(atom.b).intersect_params(test.complement()))
      .coalesce();
}

isl::pw_aff Affine::value(const Poly& poly) {
  const auto known = values_.find(poly);
  return known != values_.end() ? known->second : values_.emplace(poly, convert(poly)).first->second;
}

isl::set Affine::holds(const Cond& cond) {
  const auto known = conditions_.find(cond);
  return known != conditions_.end() ? known->second : conditions_.emplace(cond, convert(cond)).first->second;
}

isl::pw_aff Affine::convert(const Poly& poly) {
  isl::pw_aff sum = constant(poly.constantTerm());
  for (const Poly::Term& term : poly.terms()) {
    if (term.atoms.empty()) continue;
    std::optional<isl::pw_aff> part =
        term.atoms.size() == 1 ? definition(symbols_[term.atoms[0]]) : std::nullopt;
    sum = sum.add((part ? *part : parameter(idOf(term.atoms))).scale(term.coefficient));
  }
  return sum;
}

isl::set Affine::convert(const Cond& cond) {
  switch (cond.kind) {
  case Cond::Kind::NonNegative: return value(cond.poly).ge_set(constant(0));
  case Cond::Kind::Zero: return value(cond.poly).eq_set(constant(0));
  case Cond::Kind::NonZero: return value(cond.poly).ne_set(constant(0));
  default: break;
  }
  const bool isAll = cond.kind == Cond::Kind::All;
  isl::set result = isAll ? universe() : isl::set::empty(universe().space());
  for (const Cond& part : cond.parts)
    result = isAll ? result.intersect(holds(part)) : result.unite(holds(part));
  return result.n_basic_set() > 1 ? result.coalesce() : result;
}

std::vector<isl::id> Affine::parameters(const isl::set& set) const {
  std::vector<isl::id> ids;
  const int count = isl_set_dim(set.get(), isl_dim_param);
  ids.reserve(std::max(count, 0));
  for (int i = 0; i < count; ++i) ids.push_back(isl::manage(isl_set_get_dim_id(set.get(), isl_dim_param, i)));
  return ids;
}

const Monomial* Affine::meaning(const isl::id& id) const {
  const auto found = meanings_.find(id.name());
  return found == meanings_.end() ? nullptr : &found->second;
}

int Affine::depthOf(const isl::id& id) const {
  return meaning(id) ? symbols_.depth(Poly(*meaning(id), 1)) : 0;
}

isl::set Affine::withRanges(isl::set set) {
  for (const isl::id& id : parameters(set)) {
    if (!meaning(id)) continue;
    const Poly stands(*meaning(id), 1);
    const bool mayStepBack = std::ranges::any_of(*meaning(id), [&](AtomId part) {
      // In an address, a huge `size_t` is a step backwards.
      const Atom& factor = symbols_[part];
      return factor.type && factor.type->bits == 64 && !factor.range.high;
    });
    const Interval range = mayStepBack ? Interval() : symbols_.range(stands);
    if (range.low && std::abs(*range.low) < largestUsefulBound)
      set = set.intersect_params(parameter(id).ge_set(constant(*range.low)));
    if (range.high && std::abs(*range.high) < largestUsefulBound)
      set = set.intersect_params(parameter(id).le_set(constant(*range.high)));
    // `x % n` is less than n, whatever x is.
    const Atom& atom = symbols_[stands.asAtom()];
    if (atom.kind == AtomKind::Remainder && symbols_.depth(atom.b) == 0 && !atom.b.constant()) {
      const isl::pw_aff size = value(atom.b).max(value(-atom.b));
      set = set.intersect_params(parameter(id).lt_set(size).intersect(parameter(id).gt_set(size.neg())));
    }
  }
  return set;
}

isl::set Affine::forgetFrom(int depth, isl::set set) const {
  for (const isl::id& id : parameters(set))
    if (depthOf(id) >= depth) set = set.project_out_param(id);
  return set;
}

Cond Affine::toCond(const isl::set& set, const isl::set& known) {
  const isl::set simple = set.gist(known).coalesce();
  if (simple.is_empty()) return Cond::of(false);
  const isl::set everything = isl::set::universe(simple.space());
  return toCond(
      isl::ast_build::from_context(everything).expr_from(isl::manage(isl_set_compute_divs(simple.copy()))));
}

Poly Affine::toPoly(const isl::pw_aff& value, const isl::set& known) {
  const isl::set where = known.intersect(value.domain());
  const isl::pw_aff simple = value.intersect_params(known).coalesce().gist(where);
  return toPoly(isl::ast_build::from_context(isl::set::universe(where.space())).expr_from(simple));
}

Poly Affine::toPoly(const isl::ast_expr& expr) {
  if (expr.isa<isl::ast_expr_int>()) return toInteger(expr.as<isl::ast_expr_int>().val());
  if (expr.isa<isl::ast_expr_id>()) {
    const Monomial* atoms = meaning(expr.as<isl::ast_expr_id>().id());
    ensure(atoms != nullptr, "a subscript is left in a guard");
    return {*atoms, 1};
  }
  const auto op = expr.as<isl::ast_expr_op>();
  const auto arg = [&](int i) { return toPoly(op.arg(i)); };
  const auto fold = [&](auto combine) {
    Poly result = arg(0);
    for (int i = 1; i < int(op.n_arg()); ++i) result = (symbols_.*combine)(result, arg(i));
    return result;
  };
  switch (isl_ast_expr_op_get_type(op.get())) {
  case isl_ast_expr_op_minus: return -arg(0);
  case isl_ast_expr_op_add: return arg(0) + arg(1);
  case isl_ast_expr_op_sub: return arg(0) - arg(1);
  case isl_ast_expr_op_mul: return arg(0) * arg(1);
  case isl_ast_expr_op_min: return fold(&Symbols::min);
  case isl_ast_expr_op_max: return fold(&Symbols::max);
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
  case isl_ast_expr_op_fdiv_q: return symbols_.floor(arg(0), arg(1).constantTerm());
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r: return symbols_.remainder(arg(0), arg(1));
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select: return symbols_.select(toCond(op.arg(0)), arg(1), arg(2));
  default: return symbols_.select(toCond(expr), 1, 0);
  }
}

Cond Affine::toCond(const isl::ast_expr& expr) {
  if (!expr.isa<isl::ast_expr_op>()) return !equal(toPoly(expr), 0);
  const auto op = expr.as<isl::ast_expr_op>();
  const auto arg = [&](int i) { return toPoly(op.arg(i)); };
  switch (isl_ast_expr_op_get_type(op.get())) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then: return toCond(op.arg(0)) & toCond(op.arg(1));
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else: return toCond(op.arg(0)) | toCond(op.arg(1));
  case isl_ast_expr_op_eq: return equal(arg(0), arg(1));
  case isl_ast_expr_op_le: return atLeast(arg(1), arg(0));
  case isl_ast_expr_op_lt: return below(arg(0), arg(1));
  case isl_ast_expr_op_ge: return atLeast(arg(0), arg(1));
  case isl_ast_expr_op_gt: return below(arg(1), arg(0));
  default: throw TooComplex();
  }
}

} // namespace heddle::analysis

#include "strategy/affine/code.h"

#include "support/error.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using ir::Op;

constexpr unsigned long operationsPerQuestion = 4'000'000;
constexpr int maxCopies = 400;
constexpr int maxNodes = 12'000;
/// The limit of heddle_fits.
constexpr std::int64_t largestInput = std::int64_t{1} << 40;

/// What follows heddle_ in the names that a nest's code needs for itself or from heddle.h.
constexpr std::array reserved{"allocation", "apart",   "offset",  "bytes",   "column",    "distinct", "done",
                              "extent",     "first",   "fits",    "floor",   "guarded",   "in",       "int",
                              "lacks",      "last",    "max",     "memory",  "min",       "mine",     "nest",
                              "own",        "nothing", "panel",   "private", "own_bytes", "row",      "rows",
                              "running",    "shared",  "stretch", "tiles",   "tables",    "reserve",  "wave",
                              "work",       "worth"};

std::string numbered(const std::string& stem, int copy) {
  const std::string name = stem.starts_with("heddle_") ? stem : "heddle_" + stem;
  return copy == 1 ? name : fmt::format("{}_{}", name, copy);
}

/// `text` with only what an identifier may hold.
std::string identifier(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  // The outliner's own names start like this.
  const bool isClaimed = text.starts_with("length") || text.starts_with("the") || text.starts_with("untyped");
  if (isClaimed) return "value_" + text;
  return text.empty() ? "value" : text;
}

std::string stemOf(const analysis::Symbols& symbols, analysis::AtomId id) {
  const analysis::Atom& atom = symbols[id];
  if (atom.variable) return atom.variable->name;
  return atom.kind == analysis::AtomKind::Load ? "in_" + stemOf(symbols, atom.base) : "value";
}

std::optional<Op> operatorOf(isl_ast_expr_op_type type) {
  switch (type) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then: return Op::And;
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else: return Op::Or;
  case isl_ast_expr_op_add: return Op::Add;
  case isl_ast_expr_op_sub: return Op::Subtract;
  case isl_ast_expr_op_mul: return Op::Multiply;
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q: return Op::Divide;
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r: return Op::Remainder;
  case isl_ast_expr_op_eq: return Op::Equal;
  case isl_ast_expr_op_le: return Op::LessEqual;
  case isl_ast_expr_op_lt: return Op::Less;
  case isl_ast_expr_op_ge: return Op::GreaterEqual;
  case isl_ast_expr_op_gt: return Op::Greater;
  default: return std::nullopt;
  }
}

isl::set aligned(const isl::set& set, const isl::space& model) {
  return isl::manage(isl_set_align_params(set.copy(), model.copy()));
}

} // namespace

void overBudget(std::string why) {
  throw transform::Declined{{.reason = analysis::Reason::OverBudget, .message = std::move(why)}};
}

void renewAllowance(isl::ctx context) {
  isl_ctx_reset_error(context.get());
  isl_ctx_reset_operations(context.get());
  if (isl_ctx_get_max_operations(context.get()) < operationsPerQuestion)
    isl_ctx_set_max_operations(context.get(), operationsPerQuestion);
}

isl::ast_expr astOf(const isl::pw_aff& value, const isl::set& context) {
  const isl::set where = aligned(context.params(), value.space());
  isl::pw_aff simple = value.intersect_params(where).coalesce();
  if (isl_pw_aff_is_empty(simple.get()) == isl_bool_true)
    return isl::manage(isl_ast_expr_from_val(isl::val::zero(value.ctx()).release()));
  simple = isl::manage(isl_pw_aff_gist_params(simple.release(), where.copy()));
  return isl::ast_build::from_context(isl::set::universe(simple.space().params())).expr_from(simple);
}

Code::Code(const Nest& nest, const ir::Builder& build, transform::Evaluator& onEntry)
    : nest(nest), build(build), onEntry(onEntry) {
  for (const char* name : reserved) taken_.insert(numbered(name, 1));
}

// ---- Names ----

const ir::Variable& Code::make(std::string name, const ir::Type* type) {
  return **generated_.insert(&build.variable(std::move(name), type)).first;
}

const ir::Variable& Code::fresh(const std::string& stem, const ir::Type* type) {
  for (int copy = 1;; ++copy)
    if (const std::string name = numbered(identifier(stem), copy); taken_.insert(name).second)
      return make(name, type);
}

const ir::Expr* Code::openCounter(const std::string& stem) {
  for (int copy = 1;; ++copy) {
    const std::string name = numbered(identifier(stem), copy);
    if (taken_.insert(name).second) counters_[name] = &make(name, build.types.wideType);
    if (counters_.contains(name) && open_.insert(counters_[name]).second) return build.ref(*counters_[name]);
  }
}

void Code::closeCounter(const ir::Expr* counter) { open_.erase(counter->variable); }

const ir::Expr* Code::addInput(const std::string& stem, const ir::Type* type, const ir::Expr* value,
                               bool isRestrict) {
  inputs_.push_back({.variable = &fresh(stem, type), .value = value, .isRestrict = isRestrict});
  return build.ref(*inputs_.back().variable);
}

const ir::Expr* Code::input(const analysis::Monomial& atoms) {
  if (!products_.contains(atoms)) {
    std::string stem;
    for (const analysis::AtomId atom : atoms)
      stem += (stem.empty() ? "" : "_") + stemOf(nest.facts->symbols, atom);
    addInput(stem, build.types.wideType, onEntry.number(analysis::Poly(atoms, 1)));
    products_[atoms] = inputs_.size() - 1;
  }
  return build.ref(*inputs_[products_[atoms]].variable);
}

const ir::Expr* Code::startOf(const Cut& cut) {
  const ir::Expr*& start = bound_[cut.first.name()];
  if (!start) start = build.ref(fresh(cut.first.name(), build.types.wideType));
  return start;
}

const ir::Expr* Code::named(const isl::id& id) {
  if (const auto found = bound_.find(id.name()); found != bound_.end()) return found->second;
  const analysis::Monomial* atoms = nest.affine->meaning(id);
  ensure(atoms != nullptr, "the parameter " + id.name() + " is used outside its step");
  const ir::Expr* result = input(*atoms);
  const analysis::Interval range = nest.facts->symbols.range(analysis::Poly(*atoms, 1));
  const ir::Type* type = nest.facts->symbols[atoms->front()].type;
  const bool isNarrow = atoms->size() == 1 && type && type->isInteger() && type->bits <= 32;
  const bool isBounded = range.low && range.high && *range.low > -largestInput && *range.high < largestInput;
  inputs_[products_[*atoms]].mayBeHuge = !isNarrow && !isBounded;
  return result;
}

const ir::Type* Code::writable(const ir::Type* type, const std::string& name) const {
  type = build.unqualified(type);
  if (!type->builtinName.empty()) return build.portable(type);
  if (!transform::isFileScope(*type))
    transform::cannotMove(fmt::format("the type of '{}' is not known outside this function", name), {},
                          "declare the type at file scope");
  return type;
}

// ---- Expressions ----

const ir::Expr* Code::expr(const isl::ast_expr& from) {
  if (from.isa<isl::ast_expr_id>()) return named(from.as<isl::ast_expr_id>().id());
  if (from.isa<isl::ast_expr_op>()) return operation(from.as<isl::ast_expr_op>());
  const isl::val number = from.as<isl::ast_expr_int>().val();
  if (number.abs().gt(INT64_MAX / 4)) overBudget("a bound of its new loops is too large");
  return build.integer(number.num_si());
}

const ir::Expr* Code::operation(const isl::ast_expr_op& op) {
  if (++nodes_ > maxNodes) overBudget("the bounds of its new loops would be too long");
  Exprs operands;
  for (int i = 0; i < int(op.n_arg()); ++i) operands.push_back(expr(op.arg(i)));
  const auto fold = [&](const char* function) {
    const ir::Expr* result = operands.front();
    for (std::size_t i = 1; i < operands.size(); ++i)
      result = build.call(function, {result, operands[i]}, build.types.wideType);
    return result;
  };
  const isl_ast_expr_op_type type = isl_ast_expr_op_get_type(op.get());
  if (const std::optional<Op> simple = operatorOf(type)) return build.chain(*simple, operands);
  switch (type) {
  case isl_ast_expr_op_minus: return build.unary(Op::Negate, operands[0]);
  case isl_ast_expr_op_min: return fold("heddle_min");
  case isl_ast_expr_op_max: return fold("heddle_max");
  case isl_ast_expr_op_fdiv_q: return fold("heddle_floor");
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select: return build.conditional(operands[0], operands[1], operands[2]);
  default: bug("isl made an expression that is not arithmetic");
  }
}

const ir::Expr* Code::plus(const ir::Expr* a, const ir::Expr* b) const {
  if (a->constant && b->constant) return build.integer(*a->constant + *b->constant);
  return a->constant == 0 ? b : b->constant == 0 ? a : build.binary(Op::Add, a, b);
}

const ir::Expr* Code::minus(const ir::Expr* a, const ir::Expr* b) const {
  if (a->constant && b->constant) return build.integer(*a->constant - *b->constant);
  if (b->kind == ir::ExprKind::Unary && b->op == Op::Negate) return plus(a, b->operands[0]);
  return b->constant == 0 ? a : build.binary(Op::Subtract, a, b);
}

const ir::Expr* Code::times(const ir::Expr* a, const ir::Expr* b) const {
  if (a->constant && b->constant) return build.integer(*a->constant * *b->constant);
  return a->constant == 0 || b->constant == 1 ? a : a->constant == 1 ? b : build.binary(Op::Multiply, a, b);
}

// ---- Statements ----

const ir::Stmt* Code::onlyIf(const isl::set& holds, const isl::set& context, const ir::Stmt* body) {
  if (context.is_subset(holds)) return body;
  const isl::set test =
      isl::manage(isl_set_compute_divs(holds.coalesce().gist(context).coalesce().release()));
  return build.ifThen(expr(isl::ast_build::from_context(isl::set::universe(test.space())).expr_from(test)),
                      body);
}

const ir::Stmt* Code::loop(const ir::Expr* counter, const ir::Expr* first, Op test, const ir::Expr* bound,
                           std::int64_t step, const ir::Stmt* body, const std::string& hint) {
  const ir::Expr* start = build.assign(counter, first);
  const auto isLeaf = [](const ir::Expr* part) { return part->operands.empty(); };
  if (!std::ranges::all_of(bound->operands, isLeaf) || bound->kind == ir::ExprKind::Conditional) {
    const ir::Variable*& end = ends_[counter->variable];
    if (!end) end = &fresh(counter->variable->name + "_end", build.types.wideType);
    start = build.binary(Op::Comma, start, build.assign(build.ref(*end), bound));
    bound = build.ref(*end);
  }
  const ir::Stmt* result = build.forLoop(
      build.evaluate(start), build.binary(test, counter, bound),
      step == 1 ? build.increment(counter) : build.assign(counter, build.integer(step), Op::Add), body);
  return hint.empty() ? result : build.pragma(hint, {}, result);
}

void Code::countCopy() {
  if (++copies_ > maxCopies) overBudget("its new loops would hold too many copies of its statements");
}

} // namespace heddle::strategy::affine

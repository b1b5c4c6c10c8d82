#include "strategy/affine/code_loops.h"

#include "ir/walk.h"
#include "strategy/affine/strides.h"
#include "support/error.h"

#include <algorithm>

namespace heddle::strategy::affine {
namespace {

using ir::Op;

constexpr const char* independentHint = "HEDDLE_INDEPENDENT";
constexpr int lineBytes = 64;
/// A loop that reads this many rows is limited by loads, and more so if each vector straddles two cache
/// lines.
constexpr int manyRows = 6;

/// Visits the calls that stand for instances.
void forEachCall(const isl::ast_node& node, const std::function<void(const isl::ast_expr_op&)>& visit) {
  if (node.isa<isl::ast_node_user>()) {
    visit(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>());
  } else if (node.isa<isl::ast_node_for>()) {
    forEachCall(node.as<isl::ast_node_for>().body(), visit);
  } else if (node.isa<isl::ast_node_mark>()) {
    forEachCall(node.as<isl::ast_node_mark>().node(), visit);
  } else if (node.isa<isl::ast_node_block>()) {
    node.as<isl::ast_node_block>().children().foreach (
        [&](const isl::ast_node& child) { forEachCall(child, visit); });
  } else {
    const auto branch = node.as<isl::ast_node_if>();
    forEachCall(branch.then_node(), visit);
    if (branch.has_else_node()) forEachCall(branch.else_node(), visit);
  }
}

std::size_t calleeOf(const isl::ast_expr_op& call) {
  return indexOf(call.arg(0).as<isl::ast_expr_id>().id().name());
}

bool mentions(const isl::ast_expr& expr, const std::string& name) {
  if (expr.isa<isl::ast_expr_id>()) return expr.as<isl::ast_expr_id>().id().name() == name;
  if (!expr.isa<isl::ast_expr_op>()) return false;
  const auto op = expr.as<isl::ast_expr_op>();
  for (int i = 0; i < int(op.n_arg()); ++i)
    if (mentions(op.arg(i), name)) return true;
  return false;
}

bool isLocalAggregate(const ir::Variable* variable) {
  return variable->isLocal() && !variable->type->isScalar();
}

/// Whether `code`, or a callee that is not yet `seen`, keeps anything on the stack.
bool usesStack(const ir::Stmt& code, std::set<const ir::Function*>& seen) {
  bool found = false;
  ir::forEachStmt(
      code, [&](const ir::Stmt& stmt) { found |= std::ranges::any_of(stmt.variables, isLocalAggregate); });
  ir::forEachExpr(code, [&](const ir::Expr& expr) {
    const ir::Variable* addressed = expr.kind == ir::ExprKind::AddressOf ? expr.operand(0).variable : nullptr;
    found |= expr.kind == ir::ExprKind::CompoundLiteral || (addressed && addressed->isLocal());
    if (found || expr.kind != ir::ExprKind::Call) return;
    const ir::Function* callee = ir::directCallee(expr);
    found = !callee || expr.type->isRecord() || std::ranges::any_of(callee->parameters, isLocalAggregate) ||
            (callee->body && seen.insert(callee).second && usesStack(*callee->body, seen));
  });
  return found;
}

/// A C compiler that is told that iterations are independent would let them share such memory.
bool hasMemoryOfItsOwn(const Statement& statement) {
  std::set<const ir::Function*> seen;
  return !statement.isStraight ||
         std::ranges::any_of(statement.text, [&](const ir::Stmt* stmt) { return usesStack(*stmt, seen); });
}

/// The reference by which the loop's vectors should be aligned, if that would pay.
std::optional<std::size_t> leadingReference(const Nest& nest, const isl::ast_node_for& node,
                                            const std::string& iterator) {
  if (nest.region.function->unit->vectorBytes < lineBytes || !node.body().isa<isl::ast_node_user>() ||
      !node.inc().as<isl::ast_expr_int>().val().is_one())
    return std::nullopt;
  const auto call = node.body().as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
  const int last = int(call.n_arg()) - 1;
  const std::vector<Reference>& references = nest.statements[calleeOf(call)].references;
  const auto isRow = [&](const Reference& reference) {
    return reference.isExact && reference.isSure && !reference.where.empty() &&
           reference.where.front()->kind == ir::ExprKind::Index &&
           strideOf(reference, last - 1) == Stride::Unit;
  };
  const auto written = std::ranges::find_if(references, &Reference::writes);
  if (!mentions(call.arg(last), iterator) || written == references.end() || !isRow(*written) ||
      std::ranges::count_if(references, isRow) <= manyRows)
    return std::nullopt;
  return written - references.begin();
}

class LoopWriter {
public:
  LoopWriter(Code& code, Instances& instances) : code_(code), instances_(instances), build_(code.build) {}

  const ir::Stmt* write(const isl::ast_node& node, const std::string& mark) {
    if (node.isa<isl::ast_node_for>()) return loop(node.as<isl::ast_node_for>(), mark);
    if (node.isa<isl::ast_node_user>()) return instances_.run(instanceAt(node));
    if (node.isa<isl::ast_node_mark>())
      return write(node.as<isl::ast_node_mark>().node(), node.as<isl::ast_node_mark>().id().name());
    if (node.isa<isl::ast_node_if>()) {
      const auto branch = node.as<isl::ast_node_if>();
      const ir::Expr* test = code_.expr(branch.cond());
      const ir::Stmt* then = write(branch.then_node(), mark);
      return build_.ifThen(test, then, branch.has_else_node() ? write(branch.else_node(), mark) : nullptr);
    }
    const isl::ast_node_list children = node.as<isl::ast_node_block>().children();
    Stmts statements;
    for (int i = 0; i < int(children.size()); ++i) statements.push_back(write(children.at(i), mark));
    return build_.block(statements);
  }

private:
  Instance instanceAt(const isl::ast_node& node) {
    const auto call = node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
    Instance made{.statement = calleeOf(call)};
    for (int i = 1; i < int(call.n_arg()); ++i) made.coordinates.push_back(code_.expr(call.arg(i)));
    return made;
  }

  /// After the outermost of the user's counters that follows it.
  std::string nameFor(const isl::ast_node_for& node, const std::string& iterator) const {
    std::string name;
    forEachCall(node, [&](const isl::ast_expr_op& call) {
      const Statement& statement = code_.nest.statements[calleeOf(call)];
      for (int i = 1; name.empty() && i < int(call.n_arg()); ++i)
        if (mentions(call.arg(i), iterator)) name = code_.nest.loops[statement.loops[i - 1]].name;
    });
    return name.empty() ? "trip" : name;
  }

  std::string hintFor(const isl::ast_node_for& node, const std::string& mark) const {
    if (node.is_degenerate()) return {};
    if (mark == unrolledMark) return "HEDDLE_UNROLLED";
    bool isIndependent = mark == independentMark;
    forEachCall(node, [&](const isl::ast_expr_op& call) {
      isIndependent = isIndependent && !hasMemoryOfItsOwn(code_.nest.statements[calleeOf(call)]);
    });
    return isIndependent ? independentHint : "";
  }

  const ir::Stmt* loop(const isl::ast_node_for& node, const std::string& mark) {
    const std::string iterator = node.iterator().as<isl::ast_expr_id>().id().name();
    const ir::Expr* counter = code_.openCounter(nameFor(node, iterator));
    code_.bind(iterator, counter);
    const ir::Expr* first = code_.expr(node.init());
    const ir::Expr* test = code_.expr(node.cond());
    ensure((test->op == Op::Less || test->op == Op::LessEqual) && test->operands[0] == counter,
           "isl made a loop without a plain upper bound");
    const ir::Stmt* body = write(node.body(), mark);
    const std::string hint = hintFor(node, mark);
    const ir::Expr* bound = test->operands[1];
    const std::optional<std::size_t> leading =
        hint == independentHint ? leadingReference(code_.nest, node, iterator) : std::nullopt;
    code_.closeCounter(counter);
    if (!leading)
      return code_.loop(counter, first, test->op, bound, node.inc().as<isl::ast_expr_int>().val().num_si(),
                        body, hint);
    const ir::Expr* last = test->op == Op::Less ? code_.minus(bound, build_.integer(1)) : bound;
    return alignedLoop(counter, first, last, body, instanceAt(node.body()), *leading);
  }

  /// Runs the loop in two stretches, of which the second starts on a cache line.
  const ir::Stmt* alignedLoop(const ir::Expr* counter, const ir::Expr* first, const ir::Expr* last,
                              const ir::Stmt* body, const Instance& instance, std::size_t leading) {
    const ir::Expr* stop = code_.openCounter("stop");
    code_.closeCounter(stop);
    const ir::Stmt* measure = instances_.use(instance, leading, [&](const ir::Expr* element) {
      const ir::Expr* size = build_.integer(std::max<std::int64_t>(element->type->size.value_or(1), 1));
      return build_.assign(stop,
                           build_.call("heddle_stretch", {build_.addressOf(element), size, counter, last}));
    });
    const ir::Stmt* stretch =
        build_.forLoop(nullptr, build_.binary(Op::LessEqual, counter, stop), build_.increment(counter), body);
    return build_.forLoop(build_.set(counter, first), build_.binary(Op::LessEqual, counter, last), nullptr,
                          build_.block({measure, build_.pragma(independentHint, {}, stretch)}));
  }

  Code& code_;
  Instances& instances_;
  const ir::Builder& build_;
};

} // namespace

const ir::Stmt* loopsCode(Code& code, Instances& instances, const Step& step) {
  if (step.instances.intersect_params(step.context).is_empty()) return nullptr;
  const isl::schedule order =
      isl::manage(isl_schedule_intersect_domain(step.order.copy(), step.instances.copy()));
  return LoopWriter(code, instances).write(isl::ast_build::from_context(step.context).node_from(order), {});
}

} // namespace heddle::strategy::affine

#include "strategy/affine/kernel_code.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using ir::Op;

constexpr int mostVectors = 4; ///< In a row of a box.

class KernelWriter {
public:
  KernelWriter(Code& code, Memory& memory, Instances& instances, const Step& step, const Kernel& kernel)
      : code_(code), memory_(memory), instances_(instances), build_(code.build), step_(step), kernel_(kernel),
        statement_(code.nest.statements[kernel.statement]), exists_(kernel.corner.at(0).domain().params()) {}

  const ir::Stmt* write(PanelScope* scope) {
    locate();
    const ir::Type* rowType = build_.arrayOf(typeOf(kernel_.result), kernel_.columns);
    const ir::Variable& sums = code_.fresh("box", build_.arrayOf(rowType, kernel_.rows));
    block_.push_back(build_.declare(sums));
    const ir::Expr* sum = build_.index(build_.index(build_.ref(sums), row_), column_);

    Instance inside = at(row_, depth_);
    inside.standIns[kernel_.result] = sum;
    if (scope && !kernel_.packed.empty()) block_.push_back(pack(*scope, inside));
    const Instance outside = at(row_, corner_[kernel_.depth]);
    block_.push_back(overBox(instances_.load(outside, kernel_.result, sum)));
    block_.push_back(code_.loop(depth_, corner_[kernel_.depth], Op::LessEqual, lastDepth_, 1,
                                overBox(instances_.run(inside)), "HEDDLE_BOX_DEPTH"));
    block_.push_back(overBox(instances_.store(outside, kernel_.result, sum)));
    for (const ir::Expr* counter : {row_, column_, depth_}) code_.closeCounter(counter);
    return code_.onlyIf(exists_, step_.context, build_.block(block_, "A box of results stays in registers."));
  }

private:
  const std::string& nameOf(int dimension) const {
    return code_.nest.loops[statement_.loops[dimension]].name;
  }

  const ir::Expr* hoisted(const isl::pw_aff& value, const std::string& stem) {
    const ir::Expr* expr = code_.value(value, step_.context.intersect(exists_));
    if (expr->operands.empty()) return expr;
    const ir::Variable& variable = code_.fresh(stem, build_.asConst(build_.types.wideType));
    block_.push_back(build_.declare(variable, expr));
    return build_.ref(variable);
  }

  void locate() {
    for (int dimension = 0; dimension < int(statement_.loops.size()); ++dimension) {
      const isl::pw_aff first = kernel_.corner.at(dimension);
      const bool varies =
          dimension == kernel_.row || dimension == kernel_.column || dimension == kernel_.depth;
      corner_.push_back(varies ? hoisted(first, nameOf(dimension) + "_first")
                               : code_.value(first, step_.context.intersect(exists_)));
    }
    lastDepth_ = hoisted(kernel_.lastDepth, nameOf(kernel_.depth) + "_last");
  }

  Instance at(const ir::Expr* row, const ir::Expr* depth) const {
    Instance instance{.statement = kernel_.statement, .coordinates = corner_};
    instance.coordinates[kernel_.row] = code_.plus(corner_[kernel_.row], row);
    instance.coordinates[kernel_.column] = code_.plus(corner_[kernel_.column], column_);
    instance.coordinates[kernel_.depth] = depth;
    return instance;
  }

  const ir::Type* typeOf(std::size_t reference) const {
    const Reference& own = statement_.references[reference];
    const Array& array = code_.nest.arrays[own.array];
    return code_.writable(own.where.empty() ? array.element : own.where.front()->type, array.name);
  }

  const ir::Stmt* overColumns(const ir::Stmt* body, bool isInnermost = true) {
    const int vectors = std::clamp(kernel_.columns / 2, 1, mostVectors);
    const std::string hint = isInnermost ? fmt::format("HEDDLE_BOX_COLUMNS({})", vectors) : "";
    return code_.loop(column_, build_.integer(0), Op::Less, build_.integer(kernel_.columns), 1, body, hint);
  }

  const ir::Stmt* overBox(const ir::Stmt* body) {
    return code_.loop(row_, build_.integer(0), Op::Less, build_.integer(kernel_.rows), 1, overColumns(body),
                      "HEDDLE_BOX_ROWS");
  }

  // ---- Panels ----

  bool isSame(std::size_t a, std::size_t b) const {
    const Reference &one = statement_.references[a], &other = statement_.references[b];
    return one.array == other.array && code_.nest.arrays[one.array].element &&
           one.elements.is_equal(other.elements);
  }

  /// Whether the next column is further away in memory than the next depth.
  bool isTransposed(const Reference& reference) const {
    if (reference.elements.range_tuple_dim() == 0) return false;
    const isl::pw_aff last =
        reference.elements.as_pw_multi_aff().at(int(reference.elements.range_tuple_dim()) - 1);
    const isl::pw_aff bare = last.gist(last.domain());
    return isl_pw_aff_involves_dims(bare.get(), isl_dim_in, kernel_.column, 1) == isl_bool_false;
  }

  /// Copies what the panels lack, and makes `inside` read them.
  const ir::Stmt* pack(PanelScope& scope, Instance& inside) {
    const isl::set depths =
        onlyDimension(step_.instances.as_set().intersect_params(step_.context), kernel_.depth)
            .project_out_param(scope.serial->cuts.front().first);
    const Axis depthAxis = axisAround(code_.nest, depths.coalesce());
    const ir::Variable& held = code_.fresh("held", build_.namedType("heddle_panel"));
    scope.declarations.push_back(build_.declare(held, build_.named("HEDDLE_EMPTY_PANEL")));
    Stmts copies;
    for (const std::size_t reference : kernel_.packed) {
      const std::size_t first = *std::ranges::find_if(
          kernel_.packed, [&](auto other) { return other == reference || isSame(other, reference); });
      if (first != reference) {
        inside.standIns[reference] = inside.standIns.at(first);
        continue;
      }
      const Memory::Store& panel =
          memory_.add({.name = code_.nest.arrays[statement_.references[reference].array].name + "_panel",
                       .element = typeOf(reference),
                       .home = scope.serial,
                       .place = scope.place,
                       .axes = {depthAxis, {.count = kernel_.columns}}});
      inside.standIns[reference] = memory_.element(panel, {depth_, column_});
      copies.push_back(copy(reference, inside.standIns[reference], held));
    }
    const ir::Expr* lacks =
        build_.call("heddle_lacks", {build_.addressOf(build_.ref(held)), corner_[kernel_.depth], lastDepth_});
    ir::Stmt repeat{.kind = ir::StmtKind::While, .exprs = {lacks}, .stmts = {build_.block(copies)}};
    return &build_.program.make(std::move(repeat));
  }

  const ir::Stmt* copy(std::size_t reference, const ir::Expr* slot, const ir::Variable& held) {
    const auto overDepths = [&](const ir::Stmt* body) {
      return code_.loop(depth_, build_.named(held.name + ".heddle_from"), Op::Less,
                        build_.named(held.name + ".heddle_to"), 1, body);
    };
    const ir::Stmt* one = instances_.load(at(build_.integer(0), depth_), reference, slot);
    return isTransposed(statement_.references[reference]) ? overColumns(overDepths(one), false)
                                                          : overDepths(overColumns(one));
  }

  Code& code_;
  Memory& memory_;
  Instances& instances_;
  const ir::Builder& build_;
  const Step& step_;
  const Kernel& kernel_;
  const Statement& statement_;
  const isl::set exists_;
  const ir::Expr* row_ = code_.openCounter("r");
  const ir::Expr* column_ = code_.openCounter("c");
  const ir::Expr* depth_ = code_.openCounter(nameOf(kernel_.depth));
  Exprs corner_;
  const ir::Expr* lastDepth_ = nullptr;
  Stmts block_;
};

} // namespace

const ir::Stmt* kernelCode(Code& code, Memory& memory, Instances& instances, const Step& step,
                           PanelScope* scope) {
  if (!step.kernel || step.instances.intersect_params(step.context).is_empty()) return nullptr;
  return KernelWriter(code, memory, instances, step, *step.kernel).write(scope);
}

} // namespace heddle::strategy::affine

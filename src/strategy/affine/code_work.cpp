#include "strategy/affine/code_work.h"

#include "strategy/affine/sets.h"
#include "strategy/affine/storage.h"

#include <algorithm>

namespace heddle::strategy::affine {

using ir::Op;

const ir::Expr* workOf(Code& code, const isl::union_set& instances, const isl::set& context) {
  const ir::Builder& build = code.build;
  std::map<std::string, const ir::Expr*> extents;
  std::map<std::multiset<std::string>, double> terms;
  for (const isl::set& set : statementsIn(instances.intersect_params(context))) {
    renewAllowance(set.ctx());
    double operations = code.nest.statements[statementOf(set)].operations;
    std::multiset<std::string> factors;
    for (int dimension = 0; dimension < int(set.tuple_dim()); ++dimension) {
      const isl::set values = onlyDimension(set, dimension);
      const isl::pw_aff extent = highest(values).sub(lowest(values)).add_constant(1);
      const isl::ast_expr ast = astOf(extent, extent.domain());
      if (ast.isa<isl::ast_expr_int>()) {
        operations *= isl_val_get_d(ast.as<isl::ast_expr_int>().val().get());
        continue;
      }
      const std::string& text = *factors.insert(ast.to_C_str());
      if (!extents.contains(text)) extents[text] = build.call("heddle_extent", {code.expr(ast)});
    }
    terms[factors] += operations;
  }
  Exprs products;
  for (const auto& [factors, operations] : terms) {
    Exprs parts{build.real(operations)};
    for (const std::string& factor : factors) parts.push_back(extents.at(factor));
    products.push_back(build.chain(Op::Multiply, parts));
  }
  return products.empty() ? build.real(0) : build.chain(Op::Add, products);
}

bool isEven(const Step& step) {
  return std::ranges::all_of(statementsIn(step.instances), [](const isl::set& set) {
    return isl_set_is_box(set.gist_params(set.params()).coalesce().get()) == isl_bool_true;
  });
}

} // namespace heddle::strategy::affine

// Where in the program a function runs: how deep in loops, and whether only inside parallel ones.
#pragma once

#include "analysis/facts.h"

namespace heddle::search {

class CallContext {
public:
  explicit CallContext(const analysis::Facts& facts);

  /// The functions with bodies, each before those that it calls, as far as recursion allows.
  const std::vector<const ir::Function*>& callersFirst() const { return order_; }

  bool isReachable(const ir::Function& function) const { return depths_.contains(&function); }
  /// The fewest loops that are running whenever it is.
  int loopDepth(const ir::Function& function) const { return depths_.at(&function); }

  /// The calls in `code` are made by the threads of `region`.
  void markParallel(const ir::Stmt& code, const ir::Stmt& region);
  /// A parallel loop that leads to it, if every call does come from one.
  const ir::Stmt* parallelCaller(const ir::Function& function);

private:
  void visit(const ir::Function& function, std::set<const ir::Function*>& seen);
  void measure(const ir::Stmt& stmt, int depth, const ir::Function& function);

  const analysis::Facts& facts_;
  std::vector<const ir::Function*> order_;
  std::map<const ir::Function*, std::vector<std::pair<const ir::Function*, int>>>
      calls_; ///< With their depths.
  std::map<const ir::Function*, int> depths_;
  std::map<const ir::Expr*, const ir::Stmt*> parallelCalls_;
  std::map<const ir::Function*, const ir::Stmt*> parallelCallers_;
};

} // namespace heddle::search

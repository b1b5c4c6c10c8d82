// A tree of steps as C functions.
//
// The steps that have threads inside them make one function, which holds none of the user's text. Each
// Parallel or Wave step, and each largest step without threads, is a function of its own. Only those have
// `restrict` pointers, so none lives across a call that lets other code touch the same memory.
#pragma once

#include "plan/plan.h"
#include "strategy/affine/kernel_code.h"
#include "transform/outline.h"

namespace heddle::strategy::affine {

class StepLowering {
public:
  StepLowering(const analysis::Facts& facts, Code& code, const Step& root, const plan::Section& section,
               std::string name);

  /// All that goes above the user's function.
  const Stmts& definitions() const { return definitions_; }
  const ir::Expr* site() const { return site_; }
  const Memory& memory() const { return memory_; }
  /// Its record is what the functions share, and it can fill in the user's variables.
  const transform::Outliner& outliner() const { return shared_; }
  /// It takes the address of that record, and the running nest.
  const ir::Function& entry() const { return *entry_; }

private:
  struct Piece;

  const ir::Stmt* sequential(const Step& step, Room::Place place, PanelScope* scope);
  const ir::Stmt* overTiles(const Step& step, const std::function<const ir::Stmt*()>& body);
  const ir::Stmt* drive(const Step& step);
  const ir::Stmt* launch(const Step& step);
  const ir::Stmt* tileCode(const Step& step, const ir::Expr* first, const ir::Expr* second);

  Piece outline(const ir::Stmt* body, const std::string& comment, const ir::Expr* own,
                const std::vector<const ir::Variable*>& parameters);
  void receive(transform::Outliner& outliner, const ir::Variable& variable, const ir::Expr* own,
               Stmts& handOver);
  Stmts declareCounters(const analysis::Syntax& syntax) const;
  const ir::Expr* defineSite(const std::string& name, const std::string& schedule);
  void defineEntry(const Step& root);

  const analysis::Facts& facts_;
  Code& code_;
  const Nest& nest_;
  const ir::Builder& build_;
  const plan::Section& section_;
  const std::string name_;
  const analysis::Loop place_;
  Memory memory_;
  Instances instances_;
  transform::Outliner shared_;
  const ir::Variable& running_;
  Stmts definitions_;
  const ir::Expr* site_ = nullptr;
  const ir::Function* entry_ = nullptr;
  int pieces_ = 0;
};

} // namespace heddle::strategy::affine

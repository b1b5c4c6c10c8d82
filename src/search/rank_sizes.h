// Recovers a program's sizes from a profile, which has only trip counts:
//
//     for (i = 1; i < n - 1; i++)      178 trips, so `n` is 180, here and in the caller that passes it on
//
// Each value is a mean over the executions in one context.
#pragma once

#include "analysis/loop_facts.h"
#include "model/measured.h"

namespace heddle::search {

/// The variables that keep their values, as far as trip counts give them away.
class ProgramSizes {
public:
  /// Where a value comes from, past all parameters that merely hand it on.
  struct Source {
    const ir::Variable* variable = nullptr;
    const ir::Expr* argument = nullptr; ///< Set if `variable` is a parameter that is given more than a name.
    std::size_t context = 0;            ///< In which `argument` is evaluated.
  };

  ProgramSizes(const analysis::Facts& facts, const model::Measured& measured)
      : facts(facts), measured(measured) {}

  Source sourceOf(const ir::Variable& variable, std::size_t context) const;
  std::optional<double> valueOf(const ir::Variable& variable, std::size_t context, int depth = 0) const;
  std::optional<double> valueOf(const ir::Expr& expr, std::size_t context, int depth = 0) const;
  /// The profile's node of the nearest loop around the context that assigns it, or null.
  const model::Profile::Node* loopChanging(const ir::Variable& variable, std::size_t context) const;
  void learn(const ir::Variable& variable, std::size_t context, double value);

  const analysis::Facts& facts;
  const model::Measured& measured;

private:
  std::map<const ir::Variable*, double> values_;
};

/// The inputs of one loop in one context.
class LoopSizes {
public:
  /// Tells `program` what exact trip counts show.
  LoopSizes(ProgramSizes& program, const analysis::LoopFacts& loop, std::size_t context);

  /// Finds the other inputs, once all loops have told the program theirs.
  void complete();
  /// An input that is still open is guessed, and listed in assumed().
  double valueOf(const analysis::Poly& poly);
  /// The mean for a run of the loop with this counter, or of this inner loop.
  double tripsOf(analysis::AtomId counter) const;
  double tripsOf(const ir::Stmt& inner) const;
  /// Such as "'lda' is 500".
  const std::vector<std::string>& assumed() const { return assumed_; }

private:
  struct Equation {
    analysis::Poly trips;
    double value = 0;
    bool isExact = false; ///< It was counted in this context alone, and no counter changes it.
  };

  void addEquations(const analysis::Work& work);
  std::pair<std::optional<double>, bool> countedTrips(const ir::Stmt& inner) const;
  std::vector<analysis::AtomId> openIn(const analysis::Poly& poly) const;
  void solveAll(bool onlyExact);
  void solve(const Equation& equation, analysis::AtomId input);
  void assume(analysis::AtomId input, double otherwise);
  double evaluate(const analysis::Poly& poly) const;
  double evaluate(analysis::AtomId id) const;
  bool holds(const analysis::Cond& cond) const;

  ProgramSizes& program_;
  const analysis::LoopFacts& loop_;
  std::size_t context_;
  std::vector<Equation> equations_;
  std::map<analysis::AtomId, double> trips_; ///< By counter.
  std::map<analysis::AtomId, double> values_;
  std::vector<std::string> assumed_;
};

} // namespace heddle::search

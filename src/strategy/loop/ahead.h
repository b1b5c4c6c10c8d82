// What the calling thread may do while sweeps of joined loops are still under way, and what it then touches.
#pragma once

#include "analysis/loop_facts.h"
#include "strategy/loop/launch.h"

namespace heddle::strategy::loop {

/// Unlike Effects, it has all local variables too.
struct Uses {
  analysis::ObjectSet reads;
  analysis::ObjectSet writes;

  void add(const Uses& other) { reads.insert(other.reads), writes.insert(other.writes); }
  bool conflictsWith(const Uses& other) const {
    return writes.mayOverlap(other.writes) || writes.mayOverlap(other.reads) ||
           reads.mayOverlap(other.writes);
  }
};

/// Whether it is short, has no effect but on memory, and neither begins nor ends the life of anything that a
/// sweep could reach. It may hold a `break`, but no other way out.
bool isCheap(const analysis::Facts& facts, const ir::Stmt& stmt);
bool isCheap(const analysis::Facts& facts, const ir::Expr& expr);

/// Whether it, or a function that it reaches, takes or frees memory.
bool allocates(const analysis::Facts& facts, const ir::Stmt& stmt);

/// Of cheap code.
Uses usesOf(const analysis::Facts& facts, const ir::Stmt& stmt);
Uses usesOf(const analysis::Facts& facts, const ir::Expr& expr);
/// Of the code that tests a loop's guards and hands it to the team.
Uses usesOfLaunch(const analysis::Facts& facts, const analysis::LoopFacts& loop, const Launch& launch);
/// Of the loop's outlined iterations, which get plain variables by value.
Uses usesOfIterations(const analysis::LoopFacts& loop);

} // namespace heddle::strategy::loop

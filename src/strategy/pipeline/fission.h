// Splits an inner loop into loops that run one after the other.
#pragma once

#include "analysis/facts.h"
#include "ir/builder.h"

namespace heddle::strategy::pipeline {

/// The body's statements in runs, each of which can do all its iterations before the next starts. One run or
/// none if the loop cannot be split.
std::vector<ir::Builder::Stmts> fission(const analysis::Facts& facts, const analysis::Loop& loop);

/// `loop` with only `kept` in its body.
const ir::Stmt* withOnly(const ir::Builder& build, const ir::Stmt& loop, const ir::Builder::Stmts& kept);

} // namespace heddle::strategy::pipeline

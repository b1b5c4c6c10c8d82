// The alignment that a program may count on, and that a copy must therefore keep.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::strategy::pipeline {

/// The most that the runtime keeps for a thread's copy, and for a copy that goes with a token.
constexpr std::int64_t pageAlignment = 4096, lineAlignment = 64;

std::int64_t alignmentOf(const ir::Variable& variable);

/// Throws transform::Declined if the memory that `copy` stands for may be aligned to more than `kept` bytes.
void checkAlignment(const analysis::LoopFacts& loop, const analysis::Copy& copy, std::int64_t kept);

} // namespace heddle::strategy::pipeline

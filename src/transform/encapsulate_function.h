// Writes a slice as a function and its call.
#pragma once

#include "transform/encapsulate_slices.h"

namespace heddle::transform::encapsulation {

struct Capsule {
  const ir::Stmt* definition = nullptr;
  const ir::Expr* call = nullptr;
};

Capsule capsuleOf(const ir::Builder& build, const std::vector<Step>& steps, const Slice& slice,
                  const std::string& name);

/// A word for what a step sets: `dist`, or `bits` for `enc->bits[i]`.
std::string wordFor(const Step& step);

/// The names that `expr` is written with, other than those of variables.
void addOtherNames(const ir::Expr& expr, std::set<std::string>& names);

} // namespace heddle::transform::encapsulation

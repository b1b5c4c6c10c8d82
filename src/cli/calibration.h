// From the results of experiments/experiments.c to a platform's figures.
#pragma once

#include "cli/runtime_files.h"
#include "model/platform.h"

#include <functional>
#include <optional>

namespace heddle::cli {

struct Finding {
  double median = 0;
  std::optional<double> watts; ///< Of all processors while the experiment ran, if that can be read.
};

/// Runs the experiment with that name for about that many seconds.
using Experimenter = std::function<Finding(std::string_view name, double seconds)>;

/// Replaces the figures of `host`, which has one class, as far as they can be measured. Its `source` says
/// which were.
model::Platform calibrated(model::Platform host, const Experimenter& run);

/// Those in experiments/, which the build puts into the program.
std::span<const RuntimeFile> experimentFiles();

} // namespace heddle::cli

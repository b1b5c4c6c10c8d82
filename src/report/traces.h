// A simulation as files and as text. docs/simulation.md describes them.
#pragma once

#include "model/simulate.h"

namespace heddle::report {

/// A value change dump, for GTKWave.
std::string toVcd(const model::Simulation& simulation);

/// Chrome's trace format, for Perfetto.
std::string toPerfetto(const model::Simulation& simulation);

std::string toSummaryJson(const model::Simulation& simulation, const model::Platform& platform);

/// For the terminal.
std::string describe(const model::Simulation& simulation, const model::Platform& platform);

/// A stretch of time that an abridged simulation only added up.
struct Gap {
  double start = 0;
  double end = 0;
};

/// In order. They are where the main thread, which is never idle, has no span.
std::vector<Gap> gapsOf(const model::Simulation& simulation);

} // namespace heddle::report

// A timeline in about four bytes a span. page/spans.js reads it.
#pragma once

#include "model/simulate.h"

namespace heddle::report {

/// The unit of time for `packSpans`: fine enough for most of the spans, and no finer.
double tickOf(const model::Simulation& simulation);

/// Base64 of LEB128 numbers, two for each span: a code, and its length in ticks. The code is 0 for a gap, and
/// else 1 + activity + activityCount * (kernel + 1). Spans that round to nothing are left out.
std::string packSpans(const std::vector<model::Simulation::Span>& spans, double tick);

} // namespace heddle::report

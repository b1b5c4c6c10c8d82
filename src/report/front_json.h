// The parts of front.json, which the page's data extend. docs/report.md lists the fields.
#pragma once

#include "report/exploration.h"
#include "report/json_parts.h"

namespace heddle::report {

Json encodeSolution(const Exploration::Point& point, const Exploration& exploration);
Json encodeFront(const Exploration& exploration);

} // namespace heddle::report

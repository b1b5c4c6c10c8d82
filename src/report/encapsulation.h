// What `heddle encapsulate` prints.
#pragma once

#include "report/diagnostic.h"
#include "report/json.h"
#include "transform/encapsulate.h"

namespace heddle::report {

std::string listNotes(const transform::Encapsulation& result, const Diagnostics& diagnostics);

std::string toJson(const transform::Encapsulation& result, const std::vector<Untouched>& untouched,
                   const Written& written);

} // namespace heddle::report

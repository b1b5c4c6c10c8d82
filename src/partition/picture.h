// A partition as a picture.
#pragma once

#include "partition/divide.h"

#include <string>

namespace heddle::partition {

/// With coordinates, the graph in the colours of its parts. Without, the parts on a ring, joined by their
/// borders. `name` may be any bytes.
std::string toSvg(const Graph& graph, const Partition& partition, std::string_view name);

} // namespace heddle::partition

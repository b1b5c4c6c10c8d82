// Finds the rows and planes in flattened offsets: `8*(i*n*m + j*m + k)` is element (i, j, k) of an array of
// 8-byte units whose inner dimensions are n and m long. Any split is sound, since regions check that inner
// subscripts stay within a stride; a poor one only makes that check fail.
#pragma once

#include "analysis/symbols.h"

namespace heddle::analysis {

struct Layout {
  std::int64_t unit = 1;     ///< Bytes. It divides every offset and size.
  std::vector<Poly> strides; ///< In units. The first is 1, and each is one term that divides the next.

  /// `sizes` only constrain the unit. Strides that multiply `counter` are preferred.
  static Layout of(const Symbols& symbols, const std::vector<Poly>& offsets, const std::vector<Poly>& sizes,
                   AtomId counter);

  /// Innermost first.
  std::vector<Poly> subscripts(const Poly& offset) const;
  /// How many values subscript `dimension` can take before it reaches the next stride.
  Poly length(std::size_t dimension) const;
};

} // namespace heddle::analysis

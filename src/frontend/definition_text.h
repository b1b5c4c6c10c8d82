// The text around and inside a function definition that is not part of its tree.
#pragma once

#include "frontend/flags.h"
#include "frontend/source_map.h"

namespace heddle::frontend {

/// Reads the unit's own file once, and then answers for each of its functions.
class DefinitionText {
public:
  DefinitionText(SourceMap& map, const Flags& flags);

  /// Sets `spelling` and `directives`, and `whyFixed` if the text is the reason. `tokens` are those of the
  /// whole definition, and `body` those of its braces.
  void describe(ir::Function& function, Tokens tokens, Tokens body) const;

  bool hasOpenMpPragmas() const;

private:
  void addDirective(const RawDirective& raw);
  std::uint32_t startOfText(std::uint32_t begin, std::uint32_t limit) const;

  SourceMap& map_;
  const ir::File* file_;
  const Layout& layout_;
  std::vector<ir::Directive> directives_;             ///< In order.
  std::map<std::uint32_t, std::uint32_t> macroCalls_; ///< From the end of each to its beginning.
  std::vector<std::uint32_t> openMpDeclarations_;     ///< Where honoured `#pragma omp declare` lines are.
  bool setsLineNumbers_ = false;
};

} // namespace heddle::frontend

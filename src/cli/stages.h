// From C files to parallel C, and what the user is told on the way.
#pragma once

#include "frontend/frontend.h"
#include "report/json.h"

#include <functional>
#include <memory>

namespace heddle::cli {

/// Sources that are analysed together.
struct Job {
  /// Which text to make of the changed sources.
  enum class Text : std::uint8_t {
    None,
    Located, ///< With `#line`.
    Plain,   ///< Without, unless the source could tell.
  };
  std::vector<frontend::Source> sources;
  bool isPartial = false;
  search::Options options;
  Text text = Text::Located;
  /// The plan also serves other objects, so its sections for functions that are not here are dropped.
  bool sharesPlan = false;
  bool runsOnBoard = false; ///< Then the runtime takes next to nothing from the C library.
  std::function<search::Outcome(ir::Program&)> rewrite; ///< In place of parallelizing, if it is set.
};

struct Rewritten {
  std::vector<std::optional<std::string>> texts; ///< For each source, its new text if it changed.
  bool usesRuntime = false;
  bool usesOpenMp = false;
  bool usesMpi = false;       ///< Then it uses the runtime even if nothing has changed.
  std::string topology;       ///< Of the cluster that it is meant for, or empty.
  bool maySpreadData = false; ///< No static variable depends on where its neighbours lie.

  static Rewritten unchanged(std::size_t sources) { return {.texts = decltype(texts)(sources)}; }
  bool changesAnything() const;
  /// Follows `emit=mpi`, if the options have that.
  void linkAs(const search::Options& options);
};

struct Translation {
  std::unique_ptr<ir::Program> program = std::make_unique<ir::Program>();
  std::vector<report::Untouched> untouched;
  search::Outcome outcome;
  Rewritten rewritten;
};

/// Runs every stage.
Translation translate(const Job& job);

/// Whether the text of a C file may depend on its own name and line numbers.
bool mayUsePosition(std::string_view text);

} // namespace heddle::cli

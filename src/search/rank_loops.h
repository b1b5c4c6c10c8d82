// Describes distributed loops to the model: their areas become numbers, and their objects arrays.
#pragma once

#include "distribute/region.h"
#include "model/rank_program.h"
#include "search/rank_sizes.h"

namespace heddle::search {

class RankLoops {
public:
  /// Adds the regions, their arrays, and a loop for each context in which the profile has one, to `program`.
  RankLoops(const analysis::Facts& facts, const model::Measured& measured,
            const std::vector<distribute::Region>& regions, model::RankProgram& program);

  /// The index of the loop that runs in this context.
  std::optional<std::size_t> loopAt(std::size_t context) const;
  /// Those of the objects that distributed loops use.
  std::vector<std::size_t> arraysOf(const analysis::ObjectSet& objects) const;

private:
  struct Site {
    const distribute::Region* region = nullptr;
    std::size_t index = 0; ///< Of the region.
    std::size_t context = 0;
    LoopSizes sizes;
  };

  void measureRows(Site& site);
  void addLoop(Site& site);
  void addFootprint(Site& site, const distribute::Area& area, model::SpreadLoop& loop);
  void flattenRows(Site& site, const distribute::Slots& slots, model::Footprint& footprint) const;
  void addOpenFootprints(Site& site, model::SpreadLoop& loop);
  void addFill(std::size_t context);
  std::vector<std::size_t> arraysAt(const ir::Variable* pointer, const analysis::ObjectSet& objects,
                                    const std::string& name, std::size_t context);
  std::optional<double> bytesOf(const std::vector<std::size_t>& arrays, std::size_t context) const;
  bool changesBetweenRuns(const Site& site, const analysis::Poly& poly) const;
  void assume(const Site& site, const std::string& what);

  const analysis::Facts& facts_;
  const model::Measured& measured_;
  model::RankProgram& program_;
  ProgramSizes sizes_;
  std::vector<const analysis::Object*> objects_; ///< Beside the arrays, like the next two.
  std::vector<double> extents_;                  ///< How far the loops reach.
  std::vector<double> rowBytes_;                 ///< How far they reach in one row of a table of pointers.
  /// The names of the pointers that may lead into each set of arrays.
  std::map<std::vector<std::size_t>, std::vector<std::string>> pointers_;
  std::map<std::size_t, std::size_t> loops_; ///< By context.
};

/// The C library's name for what this context calls, or nothing.
std::string_view libraryCallAt(const model::Measured& measured, std::size_t context);

} // namespace heddle::search

// From a program to its default plan, a verdict on every loop, and the patch that carries the plan out.
#pragma once

#include "analysis/refusal.h"
#include "ir/patch.h"
#include "model/profile.h"
#include "plan/picture.h"

#include <filesystem>
#include <memory>

namespace heddle::model {
struct Platform;
}

namespace heddle::search {

enum class Backend : std::uint8_t { Threads, OpenMp, Mpi };

/// `FILE:LINE` from the command line. FILE matches a path that it equals or ends, after a `/`.
struct LineRef {
  std::string file;
  std::uint32_t line = 0;
};

struct Options {
  Backend backend = Backend::Threads;
  std::optional<plan::Strategy> force;
  std::optional<plan::Mapping> mapping;
  std::optional<plan::Plan> plan; ///< Carried out in place of the default plan.
  std::shared_ptr<const model::Profile> profile;
  std::string profileFile;                         ///< Which it came from, for errors.
  std::shared_ptr<const model::Platform> platform; ///< Null unless the user named one.
  std::vector<LineRef> only;
  std::vector<LineRef> skip;
  bool reassociateAll = false;
  std::vector<LineRef> reassociate;
  std::vector<std::filesystem::path> effectsFiles;
  /// Whether loops that are too small to pay are analysed all the same, so that their verdicts say more.
  bool explainAll = false;
};

/// What becomes of one loop.
struct Verdict {
  ir::Location location;
  std::string function;
  std::optional<plan::Section> section;    ///< Set if it runs in parallel.
  std::vector<analysis::Refusal> refusals; ///< Else why not, the main reason first.
  // How it runs in parallel, each entry a short phrase.
  std::vector<std::string> privates;
  std::vector<std::string> reductions;
  std::vector<std::string> guards;
  std::vector<std::string> stages;   ///< Of a pipeline, or the tasks.
  std::vector<std::string> mappings; ///< Of an affine region: its schedule, a line for each step.
  std::vector<std::string>
      fallbacks;               ///< Why it got a simpler schedule, or the loop strategy in place of one.
  plan::Picture picture;       ///< Of a pipeline or of tasks.
  std::optional<double> share; ///< Of the time, from 0 to 1, if a profile has timed it.
};

struct Warning {
  ir::Location location;
  std::string message;
};

struct Outcome {
  plan::Plan plan;
  std::vector<Verdict> verdicts; ///< One for each loop outside system headers, by unit and then position.
  std::vector<Warning> warnings;
  std::vector<LineRef> unmatched; ///< Those in the options whose file is here but has no loop on that line.
  ir::Patch patch;
  bool movedFloatingPoint = false; ///< Code that moved multiplies floating-point numbers.
};

/// Throws InputError for a bad `effects` file.
Outcome parallelize(ir::Program& program, const Options& options);

} // namespace heddle::search

// What a program's statements cost in training runs. It guides choices and proves nothing.
#pragma once

#include "plan/plan.h"

namespace heddle::model {

/// Times are in seconds, without the probes' own cost. Counts and times are totals over all training runs.
/// Under a loop with short iterations they are scaled up from those that were timed.
struct Profile {
  /// One sampled iteration of a loop.
  struct Iteration {
    std::uint64_t run = 0;    ///< Which of the loop's runs, from 0.
    std::uint64_t number = 0; ///< Within that run, from 0.
    std::uint64_t outer = 0;  ///< The `number` of the iteration of the next loop outside it.
  };

  /// Evenly spaced windows of consecutive iterations, in order; all of them if they are few.
  struct Samples {
    std::vector<std::size_t> columns; ///< The loop's own node, then those under it down to the next loops.
    std::vector<Iteration> rows;
    /// For each row, what each column took in that iteration with all under it; 0 where it did not run.
    std::vector<float> seconds;
  };

  /// A statement or a call, as reached along one chain of calls. What has no node counts with its parent.
  struct Node {
    plan::Place place; ///< As plan::placeOf() gives it. The root, which is the whole run, has none.
    std::size_t parent = 0;
    std::vector<std::size_t> children; ///< In the order in which they first ran.
    std::uint64_t runs = 0;
    std::uint64_t iterations = 0; ///< Of a loop.
    double seconds = 0;           ///< With all under it. Never less than its children's sum.
    Samples samples;              ///< Of a loop, unless it was timed as a whole.
  };

  /// A loop in all its contexts, also inside a kernel. Loops with constant trip counts may be left out.
  struct Trips {
    plan::Place loop;
    std::uint64_t runs = 0;
    std::uint64_t iterations = 0;
  };

  /// What a function was like, by plan::fingerprintOf().
  struct Function {
    std::string file;
    std::string name;
    std::uint32_t fingerprint = 0;
  };

  std::uint32_t fingerprint = 0; ///< Of the sources.
  std::vector<Function> functions;
  std::uint64_t trainingRuns = 0;
  std::vector<Node> nodes; ///< The root first, and parents before their children.
  std::vector<Trips> trips;
};

/// The bytes of a profile file. docs/profiles.md describes them.
std::string toBytes(const Profile& profile);
/// `origin` names the file in errors. Throws InputError.
Profile readProfile(std::string_view bytes, const std::string& origin);
/// Throws InputError if the profile was made from other sources. Of a partial program, only the functions
/// that both have count.
void checkProfileFits(const Profile& profile, const ir::Program& program, const std::string& origin);
/// A profile of no runs, with the fingerprints of `program`.
Profile blankProfile(const ir::Program& program);
/// Adds the runs of `more`, which was made from the same sources.
void merge(Profile& profile, const Profile& more);

/// A loop that was timed, in all its contexts.
struct LoopCost {
  const ir::Function* function = nullptr;
  const ir::Stmt* loop = nullptr;
  double share = 0; ///< Of the whole time, from 0 to 1.
  std::uint64_t runs = 0;
  std::uint64_t iterations = 0;
};
/// Those that `program` has, the most costly first. The profile must fit it.
std::vector<LoopCost> loopCosts(const Profile& profile, const ir::Program& program);

} // namespace heddle::model

// What a drawing of one section shows: its threads, its shared variables, and the data that pass between
// them.
#pragma once

#include "plan/plan.h"

namespace heddle::plan {

struct Picture {
  struct Box {
    enum class Kind : std::uint8_t { Thread, Shared };
    Kind kind = Kind::Thread;
    std::string name;
    std::vector<std::string> notes; ///< A line each: ranges, replicas, what it does.
    std::vector<std::string> in;    ///< The variables that a thread is given when the section starts.
    std::vector<std::string> out;   ///< Those that it hands back when the section ends.
  };

  struct Edge {
    enum class Kind : std::uint8_t {
      Fifo,      ///< Values that pass within an iteration.
      Carried,   ///< Values that pass to a later iteration, also of the same thread.
      Reduction, ///< Partial results.
      Access,    ///< From a writer to a shared variable, or from that to a reader.
    };
    Kind kind = Kind::Fifo;
    std::size_t from = 0; ///< Indices into `boxes`.
    std::size_t to = 0;
    std::vector<std::string> variables;
  };

  std::vector<Box> boxes;
  std::vector<Edge> edges;

  /// Adds `variable` to the edge of this kind between two boxes, which is made if there is none.
  void connect(Edge::Kind kind, std::size_t from, std::size_t to, const std::string& variable);
};

/// A box for each of the section's threads, in order, with its name, ranges, replicas and core.
Picture pictureOfThreads(const Section& section);

} // namespace heddle::plan

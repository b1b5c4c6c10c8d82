// Runs builds of a program against the sequential one, on this machine.
#pragma once

#include "cli/executable.h"
#include "cli/trial.h"

#include <deque>

namespace heddle::cli {

class Contest {
public:
  /// Builds the sequential program, and runs the request's commands twice. Throws InputError if they fail,
  /// hang or differ from themselves.
  Contest(const Request& request, const Project& project);

  struct Entrant {
    std::string name;
    plan::Plan plan;
  };

  /// Each one's speedup, from interleaved rounds. Throws InputError if one changes the results.
  std::vector<double> race(const std::vector<Entrant>& entrants);

  /// What the sequential program takes.
  double seconds() const;
  void leaveSequentialOutput() const;

private:
  /// Runs every command. `failure` starts the message if a result is not the first run's.
  double time(const Executable& program, const std::string& failure);

  const Timeout timeout_;
  const Project& project_;
  const Comparison comparison_;
  const Executable sequential_;
  std::deque<Trial> trials_;
  std::vector<RunResult> references_;
};

/// The job that carries out `plan`.
Job following(Job job, const plan::Plan& plan);

} // namespace heddle::cli

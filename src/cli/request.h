// heddle's own command line.
#pragma once

#include "partition/divide.h"
#include "search/front.h"
#include "search/parallelize.h"
#include "search/pick.h"
#include "support/files.h"
#include "support/text.h"

#include <memory>

namespace heddle::cli {

/// What `verify` leaves out of a comparison.
struct Leeway {
  Words ignore;                    ///< Extended regular expressions for lines to drop.
  std::optional<double> tolerance; ///< For numbers that are not integers.
};

/// What `profile` does.
struct Training {
  Words commands;
  Words imports; ///< Files of raw output.
  std::optional<double> timeout;
  fs::path port;
  fs::path output;
  bool merges = false;
  bool buildsOnly = false;
};

/// What `partition` does.
struct Division {
  std::string graph;
  int parts = 0;
  std::optional<std::string> coordinates;
  std::optional<partition::Method> method;
  fs::path directory = ".";
};

struct Request {
  enum class Command : std::uint8_t {
    Cc,
    Explain,
    Parallelize,
    Verify,
    Profile,
    Calibrate,
    Simulate,
    Explore,
    Encapsulate,
    Partition
  };
  Command command = Command::Cc;
  Words sources;
  Words compilerArguments; ///< Those after `--`; for `cc`, all but heddle's own.
  Words ownOptions;        ///< For `cc`: the others, as they were spelled.
  fs::path buildDirectory; ///< Where `compile_commands.json` is; empty without `-p`.
  search::Options options;
  std::shared_ptr<ir::File> planFile; ///< Which `options.plan` points into.
  bool report = false;
  bool json = false;

  bool dot = false; ///< For `explain`.
  int ranks = 0;    ///< For `simulate` with `emit=mpi`.

  fs::path outputDirectory; ///< For `parallelize`, `simulate`, `explore` and `encapsulate`.
  fs::path outputFile;
  std::optional<fs::path> board; ///< For `parallelize`.

  Training training; ///< For `profile` and `explore`.

  Division division; ///< For `partition`.

  // For `explore`.
  search::Settings settings;
  search::Wish wish;

  // For `verify`; `outputs` and `leeway` for `explore` too.
  std::string run;
  Words outputs;
  Leeway leeway;
  bool races = false;
};

/// Returns nothing after printing the help or the version. Throws UsageError, and InputError for a bad plan.
std::optional<Request> readRequest(const Words& arguments);

} // namespace heddle::cli

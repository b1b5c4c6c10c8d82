#include "cli/request.h"

#include "cli/compiler_line.h"
#include "cli/explore_options.h"
#include "cli/platforms.h"
#include "cli/status.h"
#include "model/rank_run.h"
#include "plan/place.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace heddle::cli {
namespace {

constexpr std::string_view ccPrefix = "--heddle-";

search::LineRef readLineRef(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  search::LineRef ref{.file = text.substr(0, colon)};
  const char* end = text.data() + text.size();
  if (colon == 0 || colon == std::string::npos ||
      std::from_chars(text.data() + colon + 1, end, ref.line).ptr != end || ref.line == 0)
    throw UsageError(fmt::format("expected FILE:LINE, not '{}'", text));
  return ref;
}

/// An option that takes one value and may be repeated.
CLI::Option* addEach(CLI::App& app, const std::string& name, const std::string& value,
                     const std::string& help, const std::function<void(std::string)>& take) {
  return app.add_option(name, CLI::callback_t(), help)->type_name(value)->take_all()->each(take);
}

[[noreturn]] void unavailable(const std::string& option, const std::string& value,
                              std::string_view available) {
  throw UsageError(fmt::format("{} cannot be '{}'; available: {}", option, value, available));
}

/// An option whose value is the name of one of `choices`.
template <class Enum>
void addChoice(CLI::App& app, const std::string& name, const std::vector<Enum>& choices,
               const std::string& help, std::optional<Enum>& chosen) {
  Words names;
  for (const Enum choice : choices) names.emplace_back(nameOf(choice));
  addEach(app, name, fmt::format("{}", fmt::join(names, "|")), help, [=, &chosen](const std::string& value) {
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) unavailable(name, value, fmt::format("{}", fmt::join(names, ", ")));
    chosen = choices[found - names.begin()];
  });
}

void addSelection(CLI::App& app, const std::string& prefix, search::Options& options,
                  const std::string& onlyHelp, const std::string& skipHelp) {
  addEach(app, prefix + "only", "FILE:LINE", onlyHelp,
          [&](const std::string& text) { options.only.push_back(readLineRef(text)); });
  addEach(app, prefix + "skip", "FILE:LINE", skipHelp,
          [&](const std::string& text) { options.skip.push_back(readLineRef(text)); });
}

/// The options of every command that parallelizes. `prefix` is `--` or `--heddle-`.
void addSearchOptions(CLI::App& app, const std::string& prefix, Request& request) {
  search::Options& options = request.options;
  addSelection(app, prefix, options, "Parallelize no loops but these", "Keep this loop sequential");
  app.add_flag(prefix + "reassociate")
      ->description("Let floating-point sums be regrouped; with =FILE:LINE, in that loop only")
      ->take_all()
      ->each([&](const std::string& text) {
        if (text == "true")
          options.reassociateAll = true;
        else
          options.reassociate.push_back(readLineRef(text));
      });
  addEach(app, prefix + "effects", "FILE", "What outside functions read and write",
          [&](const std::string& path) { options.effectsFiles.emplace_back(path); });
  addEach(app, prefix + "emit", "threads|openmp|mpi",
          "Call heddle's runtime (the default), add OpenMP pragmas, or make a program for mpiexec",
          [&, prefix](const std::string& name) {
            using enum search::Backend;
            if (name != "threads" && name != "openmp" && name != "mpi")
              unavailable(prefix + "emit", name, "threads, openmp, mpi");
            options.backend = name == "openmp" ? OpenMp : name == "mpi" ? Mpi : Threads;
          });
  addEach(app, prefix + "plan", "FILE", "Carry out this ParSpec in place of the default plan",
          [&](const std::string& path) { request.planFile = std::make_shared<ir::File>(ir::File{path}); });
  addEach(app, prefix + "platform", "FILE|NAME",
          "Plan for this machine: a file, host, arm4, biglittle, cluster or many64",
          [&](const std::string& name) {
            options.platform = std::make_shared<model::Platform>(loadPlatform(name));
          });
  addEach(app, prefix + "profile", "FILE", "What the statements cost, from heddle profile",
          [&](const std::string& path) {
            options.profile = std::make_shared<model::Profile>(model::readProfile(readFile(path), path));
            options.profileFile = path;
          });
  addChoice(app, prefix + "mapping", {plan::Mapping::Staged, plan::Mapping::Dealt},
            "Give each stage of a pipeline a thread, or each thread a batch of iterations", options.mapping);
  addChoice(app, prefix + "force",
            {plan::Strategy::Loop, plan::Strategy::Pipeline, plan::Strategy::Tasks, plan::Strategy::Affine,
             plan::Strategy::Irregular},
            "For testing: use this strategy wherever it is legal, paying or not", options.force);
  app.add_flag(prefix + "report", request.report, "Print a line for each parallel region on stderr");
}

void checkSearchOptions(const Request& request, const std::string& prefix) {
  const search::Options& options = request.options;
  for (const auto& [name, isGiven] : {std::pair{"force", options.force.has_value()},
                                      {"only", !options.only.empty()},
                                      {"skip", !options.skip.empty()}})
    if (request.planFile && isGiven)
      throw UsageError(fmt::format("{0}plan cannot be used with {0}{1}: the plan says what runs in parallel",
                                   prefix, name));
  if (options.backend == search::Backend::OpenMp && options.force && options.force != plan::Strategy::Loop)
    throw UsageError(fmt::format("{0}force={1} needs {0}emit=threads", prefix, nameOf(*options.force)));
}

void loadPlan(Request& request) {
  if (!request.planFile) return;
  search::Options& options = request.options;
  request.planFile->text = readFile(request.planFile->path);
  options.plan = plan::readParSpec(*request.planFile);
  for (plan::Section& section : options.plan->sections) {
    if (options.backend == search::Backend::OpenMp && section.strategy != plan::Strategy::Loop)
      plan::fail(section.written,
                 fmt::format("strategy '{}' needs emit=threads, not emit=openmp", nameOf(section.strategy)));
    if (options.mapping && section.strategy == plan::Strategy::Pipeline) section.mapping = *options.mapping;
  }
}

CLI::App& addCommand(CLI::App& app, Request& request, Request::Command command, const std::string& name,
                     const std::string& help) {
  CLI::App& added = *app.add_subcommand(name, help);
  added.callback([&request, command] { request.command = command; });
  added.add_option("sources", request.sources, "The program's C files")->type_name("FILE");
  added.add_option("-p", request.buildDirectory, "Take sources and flags from compile_commands.json there")
      ->type_name("BUILD_DIR");
  added.add_flag("--json", request.json, "Print the results as JSON");
  if (command == Request::Command::Encapsulate)
    addSelection(added, "--", request.options, "Change no loops but these", "Leave this loop as written");
  else
    addSearchOptions(added, "--", request);
  added.footer("Flags for the C compiler and the linker go last, after --.");
  return added;
}

CLI::App& addOutputDirectory(CLI::App& command, Request& request) {
  command.add_option("-o", request.outputDirectory, "Where to write the results")
      ->type_name("DIR")
      ->required();
  return command;
}

void addComparisonOptions(CLI::App& command, Request& request) {
  addEach(command, "--output", "FILE", "Compare this file, which the command writes, too",
          [&](const std::string& path) { request.outputs.push_back(path); });
  addEach(command, "--ignore", "REGEX", "Drop the lines that match, as for grep -E",
          [&](const std::string& pattern) { request.leeway.ignore.push_back(pattern); });
  command
      .add_option("--tolerance", request.leeway.tolerance,
                  "Let real numbers differ by X, or by X times their size")
      ->type_name("X");
}

void addVerifyOptions(CLI::App& verify, Request& request) {
  verify.add_option("--run", request.run, "A shell command in which {} stands for the built program")
      ->type_name("CMD")
      ->required();
  addComparisonOptions(verify, request);
  verify.add_flag("--races", request.races, "Also run the parallel program under ThreadSanitizer");
}

void addRanks(CLI::App& simulate, Request& request) {
  addEach(simulate, "--ranks", "N", "With --emit mpi: predict this many ranks, one on each node",
          [&](const std::string& text) {
            const char* end = text.data() + text.size();
            const auto [rest, error] = std::from_chars(text.data(), end, request.ranks);
            if (rest != end || error != std::errc() || request.ranks < 1 || request.ranks > model::mostRanks)
              throw UsageError(
                  fmt::format("--ranks needs a whole number from 1 to {}, not '{}'", model::mostRanks, text));
          });
}

void addCalibrate(CLI::App& app, Request& request) {
  CLI::App& added = *app.add_subcommand("calibrate", "Measure this machine into a platform file");
  added.callback([&request] { request.command = Request::Command::Calibrate; });
  added.add_option("-o", request.outputFile, "Where to write it")->type_name("FILE")->required();
  added.add_flag("--json", request.json, "Print the results as JSON");
}

int readParts(const std::string& text) {
  constexpr int most = 1'000'000;
  int parts = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, parts).ptr != end || parts < 1 || parts > most)
    throw UsageError(fmt::format("PARTS must be a whole number from 1 to {}, not '{}'", most, text));
  return parts;
}

void addPartition(CLI::App& app, Request& request) {
  using enum partition::Method;
  Division& division = request.division;
  CLI::App& added = *app.add_subcommand("partition", "Cut a mesh into parts of equal weight");
  added.callback([&request] { request.command = Request::Command::Partition; });
  added.add_option("GRAPH", division.graph, "A graph in METIS's format")->type_name("FILE")->required();
  addEach(added, "PARTS", "N", "How many parts", [&](const std::string& text) {
    division.parts = readParts(text);
  })->required();
  added.add_option("--coords", division.coordinates, "A line of coordinates for each vertex")
      ->type_name("FILE");
  addChoice(added, "--method", {Metis, Rcb, Gde},
            "METIS, coordinate bisection, or bisection and then dimension exchange", division.method);
  added.add_option("-o", division.directory, "Where to write the parts and their picture (default: here)")
      ->type_name("DIR");
  added.add_flag("--json", request.json, "Print the results as JSON");
}

void checkPartition(const Request& request) {
  if (request.division.directory.empty()) throw UsageError("-o needs the name of a directory");
  if (!request.compilerArguments.empty()) throw UsageError("partition takes nothing after --");
}

/// Returns `--run`.
CLI::Option* addTrainingOptions(CLI::App& command, Training& training) {
  command.add_option("--timeout", training.timeout, "End a command that runs longer, and fail")
      ->type_name("SECONDS");
  return addEach(command, "--run", "CMD", "A shell command in which {} stands for the built program",
                 [&](const std::string& run) { training.commands.push_back(run); });
}

void addExploreOptions(CLI::App& explore, Request& request) {
  addTrainingOptions(explore, request.training);
  addComparisonOptions(explore, request);
  for (const ExploreOption& option : exploreOptions())
    addEach(explore, option.name, option.value, option.help,
            [&](const std::string& text) { option.take(option, text, request); });
  explore.add_flag_callback(
      "--fixed-cores", [&] { request.settings.choosesCores = false; },
      "Do not search core classes and frequency levels");
}

void addProfileOptions(CLI::App& profile, Training& training) {
  CLI::Option* run = addTrainingOptions(profile, training);
  profile.add_option("-o", training.output, "Where to write the profile")->type_name("FILE")->required();
  CLI::Option* merge = profile.add_flag("--merge", training.merges, "Add to the profile that is there");
  profile.add_option("--port", training.port, "A C file with the probes' clock and output")
      ->type_name("FILE");
  CLI::Option* import = addEach(profile, "--import", "FILE", "Take the raw output of a run made elsewhere",
                                [&](const std::string& path) { training.imports.push_back(path); });
  profile
      .add_flag("--build-only", training.buildsOnly, "Write the instrumented program in place of a profile")
      ->excludes(run, merge, import);
}

void check(const Training& training) {
  if (!std::ranges::all_of(training.commands, [](const std::string& run) { return contains(run, "{}"); }))
    throw UsageError("the command after --run needs {} in the place of the program");
  if (training.timeout && !(*training.timeout > 0)) throw UsageError("--timeout needs a number above 0");
}

/// False if it printed the help or the version instead.
bool parse(CLI::App& app, const Words& arguments) {
  try {
    app.parse(Words(arguments.rbegin(), arguments.rend()));
    return true;
  } catch (const CLI::Success& success) {
    app.exit(success);
    return false;
  } catch (const CLI::ExtrasError& error) {
    const auto commands = app.get_subcommands();
    const bool compiles = !commands.empty() && commands.front()->get_option_no_throw("sources") != nullptr;
    throw UsageError(
        fmt::format("{} ({})", error.what(),
                    compiles ? "the compiler's flags go after --" : "see " + app.get_help_ptr()->get_name()));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
}

std::optional<Request> readCcRequest(const Words& arguments) {
  const auto isOurs = [](const std::string& word) { return word.starts_with(ccPrefix); };
  Request request;
  Words& ours = request.ownOptions;
  for (const std::string& argument : arguments) {
    const Words expanded = expandResponseFiles({argument});
    for (const std::string& word : std::ranges::any_of(expanded, isOurs) ? expanded : Words{argument})
      (isOurs(word) ? ours : request.compilerArguments).push_back(word);
  }
  // For the compiler, `-p` stands alone and a directory is no input.
  Words& rest = request.compilerArguments;
  if (const auto p = std::ranges::find(rest, "-p"); rest.end() - p > 1 && fs::is_directory(p[1])) {
    request.buildDirectory = p[1];
    rest.erase(p, p + 2);
  }
  CLI::App app(
      "Parallelizes C sources and builds them. All other arguments are for $HEDDLE_CC (default: cc).",
      "heddle cc");
  app.set_help_flag("--heddle-help", "Print this help");
  addSearchOptions(app, std::string(ccPrefix), request);
  if (!parse(app, ours)) return std::nullopt;
  checkSearchOptions(request, std::string(ccPrefix));
  loadPlan(request);
  return request;
}

void checkInputs(const Request& request) {
  using enum Request::Command;
  const Training& training = request.training;
  if (request.command == Profile && training.commands.empty() && training.imports.empty() &&
      !training.buildsOnly)
    throw UsageError("profile needs --run, --import or --build-only");
  if (request.command == Profile && training.output.empty()) throw UsageError("-o needs the name of a file");
  if (request.command == Simulate && !request.options.profile)
    throw UsageError("simulate needs --profile, with a file from heddle profile");
  if (request.command == Explore && request.options.backend == search::Backend::Mpi)
    throw UsageError("explore searches plans for threads, not for --emit mpi; simulate --emit mpi predicts "
                     "a run on a cluster");
  if (request.command == Explore && training.commands.empty() && !request.options.profile)
    throw UsageError("explore needs --run, or --profile");
  if (request.command == Explore && (request.planFile || request.options.force))
    throw UsageError("explore makes its own plans: use --strategies in place of --plan or --force");
  const bool writesDirectory = request.command == Parallelize || request.command == Simulate ||
                               request.command == Explore || request.command == Encapsulate;
  if (writesDirectory && request.outputDirectory.empty())
    throw UsageError("-o needs the name of a directory");
}

/// Fills in the platform and the ranks of a simulation with `emit=mpi`.
void chooseRanks(Request& request) {
  search::Options& options = request.options;
  if (options.backend != search::Backend::Mpi) {
    if (request.ranks > 0) throw UsageError("--ranks needs --emit mpi");
    return;
  }
  if (!options.platform) options.platform = std::make_shared<model::Platform>(loadPlatform("cluster"));
  const model::Platform& platform = *options.platform;
  if (!platform.cluster)
    throw UsageError(fmt::format("simulate --emit mpi needs a platform with a [cluster] table, and '{}' has "
                                 "none; try --platform cluster",
                                 toPrintable(platform.name)));
  const int nodes = platform.cluster->nodes;
  if (request.ranks > nodes)
    throw UsageError(fmt::format("--ranks cannot be {}: each rank needs a node, and '{}' has {}",
                                 request.ranks, toPrintable(platform.name), nodes));
  if (request.ranks == 0) request.ranks = std::min(nodes, model::mostRanks);
}

void check(const Request& request) {
  checkSearchOptions(request, "--");
  checkInputs(request);
  check(request.training);
  if (request.dot && request.json) throw UsageError("--dot cannot be used with --json");
  if (request.sources.empty() && request.buildDirectory.empty())
    throw UsageError("name the program's C files, or a build directory with -p");
  if (request.command == Request::Command::Verify && !contains(request.run, "{}"))
    throw UsageError("the command after --run needs {} in the place of the program");
  if (const auto tolerance = request.leeway.tolerance;
      tolerance && (std::isnan(*tolerance) || *tolerance < 0))
    throw UsageError("--tolerance needs a number that is not negative");
}

} // namespace

std::optional<Request> readRequest(const Words& arguments) {
  if (!arguments.empty() && arguments.front() == "cc")
    return readCcRequest({arguments.begin() + 1, arguments.end()});

  using enum Request::Command;
  Request request;
  CLI::App app("heddle turns a sequential C program into a parallel one that prints the same bytes.",
               "heddle");
  app.set_version_flag("--version", "heddle " HEDDLE_VERSION, "Print the version");
  app.set_help_flag("-h,--help", "Print this help");
  app.require_subcommand(0, 1);
  app.add_subcommand("cc", "Build as cc does, in parallel; --heddle-help lists its options");
  addCommand(app, request, Explain, "explain", "Say what becomes of each loop, and why")
      .add_flag("--dot", request.dot, "Print a picture of the plan, for Graphviz");
  addOutputDirectory(
      addCommand(app, request, Parallelize, "parallelize", "Write the parallel sources, with a Makefile"),
      request)
      .add_option("--board", request.board, "Build for cores without an operating system, with these hooks")
      ->type_name("FILE");
  addVerifyOptions(
      addCommand(app, request, Verify, "verify", "Build both versions, and compare results and times"),
      request);
  addProfileOptions(addCommand(app, request, Profile, "profile", "Record what the statements cost"),
                    request.training);
  addCalibrate(app, request);
  addRanks(addOutputDirectory(addCommand(app, request, Simulate, "simulate",
                                         "Predict a plan's run from a profile, with traces"),
                              request),
           request);
  addExploreOptions(addOutputDirectory(addCommand(app, request, Explore, "explore",
                                                  "Find the trade-offs of time, energy and communication"),
                                       request),
                    request);
  addOutputDirectory(
      addCommand(app, request, Encapsulate, "encapsulate", "Separate loop nests from their arithmetic"),
      request);
  addPartition(app, request);
  app.footer("Examples:\n"
             "  heddle cc -O3 *.c -lm -o app\n"
             "  heddle explain *.c -- -Iinclude\n"
             "  heddle verify *.c --run '{} < input' -- -O3\n"
             "  heddle explore *.c --run '{} < input' -o out -- -O3\n\n"
             "HEDDLE_CC names the C compiler. Built programs read HEDDLE_THREADS and HEDDLE_STATS.");

  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) request.compilerArguments.assign(dashes + 1, arguments.end());
  if (!parse(app, {arguments.begin(), dashes})) return std::nullopt;
  if (request.command == Cc)
    throw UsageError("name a command: cc, explain, parallelize, verify, profile, calibrate, simulate, "
                     "explore, encapsulate or partition (see --help)");
  if (request.command == Partition) checkPartition(request);
  if (request.command == Calibrate || request.command == Partition) return request;
  check(request);
  if (request.command == Simulate) chooseRanks(request);
  loadPlan(request);
  return request;
}

} // namespace heddle::cli

// `heddle cc`: the plain build, whose products are then replaced by parallel ones.
//
// The user's command runs exactly as given, so its diagnostics, status, dependency files and output names are
// the compiler's own. Meanwhile a child process rewrites the sources, and we build those in a temporary
// directory. Whatever goes wrong on that side, a crash included, leaves the plain build standing.
#include "cli/build.h"
#include "cli/commands.h"
#include "cli/compiler.h"
#include "cli/f2c.h"
#include "cli/fortran.h"
#include "cli/remarks.h"
#include "cli/status.h"
#include "support/error.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using Goal = CompilerLine::Goal;
using Role = Argument::Role;

/// The parallel build cannot be made, for a reason that is not the user's mistake.
struct GiveUp : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Why these options cannot work with rewritten sources; empty if they can.
std::string_view obstacle(const CompilerLine& line, const Rewritten& rewritten) {
  if (line.goal() == Goal::Assembly || line.has({"-emit-llvm"})) return "-S and -emit-llvm make no object";
  if (line.goal() == Goal::Objects && rewritten.usesRuntime && line.has({"-flto", "-flto=*"}))
    return "an object made with -flto cannot hold the runtime";
  if (line.has({"-ffreestanding", "-nostdlib", "-nodefaultlibs", "-nolibc"}) && !line.has({"-r"}))
    return "threads need the C library";
  if (line.has({"--coverage", "-coverage", "-ftest-coverage", "-fprofile-arcs", "-fprofile-generate*",
                "-fprofile-use*", "-fprofile-instr-*", "-gsplit-dwarf*"}))
    return "coverage, profile and split debug files would not match the parallel code";
  return "";
}

bool linksForRanks(const Request& request, const CompilerLine& line) {
  return request.options.backend == search::Backend::Mpi && line.goal() == Goal::Link && !line.has({"-r"});
}

/// The line of a failed step's messages that says most.
std::string gistOf(std::string_view messages) {
  const std::vector<std::string_view> lines = splitLines(messages);
  const auto found = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "error") || contains(line, "undefined"); });
  const std::string_view line = found != lines.end() ? *found : messages;
  const std::size_t start = line.starts_with("heddle: ") ? line.find(' ') + 1 : 0;
  return std::string(line.substr(start, line.find('\n') - start));
}

class DropIn {
public:
  DropIn(const Request& request, const CompilerLine& line) : request_(request), line_(line) {
    for (const Argument& argument : line.arguments())
      if (argument.role == Role::CSource) sources_.push_back(line.sourceOf(argument));
  }

  int run(const Words& plainCommand) {
    auto unfinished = llvm::make_scope_exit([&] { removeOutputs(); });
    Process plain({.words = plainCommand});
    std::string remarks;
    std::optional<std::string> setback = attempt([&] { remarks = compileParallel(); });
    const int status = plain.wait();
    if (status == 0) {
      if (isInputBad_) throw CompilerError(remarks);
      if (!setback) setback = attempt([&] { replaceOutputs(); });
      if (setback && linksForRanks(request_, line_)) {
        linkForOneRank();
        *setback += "; the program will run on one rank";
      }
      std::cerr << (setback ? diagnostics_.line({}, report::note, "built without changes: " + *setback)
                            : remarks);
    }
    unfinished.release();
    return status;
  }

private:
  /// Runs one step of the parallel build, and says why it failed if it did.
  static std::optional<std::string> attempt(const std::function<void()>& step) {
    try {
      step();
      return std::nullopt;
    } catch (const CompilerError& error) {
      return "the parallel code does not build: " + gistOf(error.what());
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  /// The plain build would run once on every rank.
  void linkForOneRank() {
    Rewritten rewritten = collectTexts();
    std::ranges::fill(rewritten.texts, std::nullopt);
    build_.emplace(line_, compiled_, rewritten);
    replaceOutputs();
  }

  /// With `-c` each object must stay right when the others are rebuilt, so each source is a job of its own.
  std::vector<Job> jobs() const {
    if (line_.goal() == Goal::Link)
      return {{.sources = sources_,
               .isPartial = line_.isPartial(),
               .options = request_.options,
               .sharesPlan = line_.has(Role::Object)}};
    std::vector<Job> jobs;
    jobs.reserve(sources_.size());
    for (const frontend::Source& source : sources_)
      jobs.push_back(
          {.sources = {source}, .isPartial = true, .options = request_.options, .sharesPlan = true});
    return jobs;
  }

  fs::path textFile(std::size_t source) const { return exchange_ / fmt::format("{}.c", source); }

  /// The child's work. It leaves its results in `exchange_`.
  int rewrite() const {
    setenv("TMPDIR", exchange_.path().c_str(), 1); // Then not even a crash leaves a file behind.
    std::string remarks;
    std::string rounding;
    std::size_t source = 0;
    for (const Job& job : jobs()) {
      const Translation translation = translate(job);
      if (line_.goal() == Goal::Link && !line_.has(Role::Object)) checkNamedFiles(job, translation);
      remarks += remarksOn(translation, request_, diagnostics_);
      for (const search::LineRef& ref : translation.outcome.unmatched)
        remarks += diagnostics_.line({}, report::warning, noLoopAt(ref));
      if (rounding.empty()) rounding = remarkOnRounding(job, translation, diagnostics_);
      if (translation.rewritten.usesRuntime) writeFile(exchange_ / "uses-runtime", "");
      if (translation.rewritten.maySpreadData) writeFile(exchange_ / "may-spread-data", "");
      // Other objects and libraries would be served by this copy of the runtime too.
      if (job.isPartial || std::ranges::count(translation.outcome.plan.sections, plan::Strategy::Pipeline,
                                              &plan::Section::strategy) > 0)
        writeFile(exchange_ / "may-run-pipelines", "");
      for (const auto& text : translation.rewritten.texts) {
        if (text) writeFile(textFile(source), *text);
        ++source;
      }
    }
    writeFile(exchange_ / "remarks", remarks + rounding);
    return status::done;
  }

  /// Tells the parent when the error that the child prints is the user's to mend.
  int rewriteOrBlameInput() const {
    try {
      return rewrite();
    } catch (const InputError&) {
      writeFile(exchange_ / "bad-input", "");
      throw;
    }
  }

  /// Rewrites the sources and compiles what the outputs need. Returns what to tell the user.
  std::string compileParallel() {
    const int status =
        Process([&] { return statusOf([&] { return rewriteOrBlameInput(); }); }, exchange_ / "errors").wait();
    std::string errors = readFile(exchange_ / "errors");
    isInputBad_ = status == status::failed && fs::exists(exchange_ / "bad-input");
    if (isInputBad_) return errors;
    if (status != status::done)
      throw GiveUp(errors.empty() ? fmt::format("the analysis ended with status {}", status)
                                  : gistOf(errors));
    const Rewritten rewritten = collectTexts();
    if (rewritten.changesAnything() || rewritten.usesMpi) {
      if (const std::string_view why = obstacle(line_, rewritten); !why.empty())
        throw GiveUp(std::string(why));
      build_.emplace(line_, compiled_, rewritten, fs::exists(exchange_ / "may-run-pipelines"));
    }
    return readFile(exchange_ / "remarks");
  }

  /// Chooses the sources to compile again: all for a link, and the changed ones otherwise.
  Rewritten collectTexts() {
    Rewritten rewritten{.usesRuntime = fs::exists(exchange_ / "uses-runtime"),
                        .usesOpenMp = request_.options.backend == search::Backend::OpenMp,
                        .maySpreadData = fs::exists(exchange_ / "may-spread-data")};
    if (linksForRanks(request_, line_)) rewritten.linkAs(request_.options);
    compiled_.clear();
    std::size_t source = 0;
    for (const Argument& argument : line_.arguments()) {
      std::optional<std::string> text;
      if (argument.role == Role::CSource)
        if (const fs::path file = textFile(source++); fs::exists(file)) text = readFile(file);
      if (!text && (!argument.isSource() || line_.goal() != Goal::Link)) continue;
      compiled_.push_back(line_.sourceOf(argument));
      rewritten.texts.push_back(text);
    }
    return rewritten;
  }

  void replaceOutputs() const {
    if (!build_) return;
    std::vector<std::pair<fs::path, fs::path>> products;
    if (line_.goal() == Goal::Link)
      products.emplace_back(build_->link(), line_.outputFor());
    else
      for (std::size_t i = 0; i < compiled_.size(); ++i)
        if (isLastToWrite(compiled_[i]))
          products.emplace_back(build_->selfContainedObject(i), line_.outputFor(compiled_[i].path));
    for (const auto& [product, output] : products)
      if (fs::is_regular_file(output)) replaceFile(product, output);
  }

  /// `cc -c a/x.c b/x.c` writes `x.o` twice.
  bool isLastToWrite(const frontend::Source& source) const {
    std::string last;
    for (const Argument& argument : line_.arguments())
      if (argument.isSource() && line_.outputFor(argument.words[0]) == line_.outputFor(source.path))
        last = argument.words[0];
    return last == source.path;
  }

  /// Else `make` would take a sequential product of a broken-off run to be up to date.
  void removeOutputs() const {
    std::error_code ignored;
    for (const frontend::Source& source : sources_)
      if (const fs::path output = line_.outputFor(source.path);
          fs::is_regular_file(fs::symlink_status(output, ignored)))
        fs::remove(output, ignored);
  }

  const Request& request_;
  const CompilerLine& line_;
  const report::Diagnostics diagnostics_{report::wantsColour(stderr)};
  const TempDirectory exchange_;
  std::vector<frontend::Source> sources_;  ///< The C sources.
  std::vector<frontend::Source> compiled_; ///< Those in `build_`, in any language.
  std::optional<Build> build_;
  bool isInputBad_ = false; ///< An option names something that is not there, or the plan is wrong.
};

/// A source that is missing is for the compiler to report, and one that is a pipe can be read only once.
bool hasWork(const CompilerLine& line) {
  const auto isUnreadable = [](const Argument& argument) {
    std::error_code ignored;
    const std::string& path = argument.words[0];
    return argument.isSource() &&
           (path == "-" || path.starts_with("/dev/std") || !fs::is_regular_file(path, ignored));
  };
  return line.goal() != Goal::NoCode && line.has(Role::CSource) &&
         std::ranges::none_of(line.arguments(), isUnreadable);
}

void protectInputs(const CompilerLine& line) {
  std::error_code ignored;
  for (const Argument& argument : line.arguments())
    if (const std::string& path = argument.words[0]; (argument.isSource() || argument.role == Role::Object) &&
                                                     fs::equivalent(path, line.outputFor(path), ignored))
      throw InputError(fmt::format("the output would overwrite the input '{}'", path));
}

/// Objects from earlier runs may need OpenMP, but `-fopenmp` would also wake the pragmas in the plain
/// sources.
Words librariesForObjects(const Request& request, const CompilerLine& line) {
  if (request.options.backend != search::Backend::OpenMp || line.goal() != Goal::Link || line.has({"-r"}))
    return {};
  if (!line.has(Role::CSource) && !line.has(Role::OtherSource))
    return line.has(Role::Object) ? Words{"-fopenmp"} : Words{};
  return line.isPartial() ? openMpLibrary() : Words{};
}

/// Builds with C files in the places of the Fortran ones. The plain build gets f2c's own C.
int buildFortran(const Request& request, const CompilerLine& line) {
  std::vector<frontend::Source> sources;
  Words others;
  for (const Argument& argument : line.arguments())
    if (isFortranSource(argument) || argument.role == Role::CSource)
      sources.push_back(line.sourceOf(argument));
    else
      others += argument.words;
  FortranSources fortran;
  if (line.goal() == Goal::Link) {
    fortran.translate(sources, CompilerLine(others).isPartial());
  } else {
    for (frontend::Source& source : sources) {
      std::vector alone{source};
      if (hasFortranSuffix(source.path)) fortran.translate(alone, true);
      source = alone.front();
    }
  }
  Words tidied;
  Words plain;
  auto source = sources.begin();
  for (const Argument& argument : line.arguments()) {
    const bool isFortran = isFortranSource(argument);
    tidied += isFortran ? Words{source->path} : argument.words;
    plain += isFortran ? Words{untidiedFileOf(*source).value_or(source->path)} : argument.words;
    if (isFortran || argument.role == Role::CSource) ++source;
  }
  const CompilerLine translated(tidied);
  return hasWork(translated) ? DropIn(request, translated).run(compilerCommand() + plain)
                             : run({.words = compilerCommand() + plain});
}

Words librariesForFortran(const CompilerLine& line) {
  const bool needsThem = line.goal() == Goal::Link && !line.has({"-r"}) &&
                         (std::ranges::any_of(line.arguments(), isFortranSource) ||
                          std::ranges::any_of(line.arguments(), isFortranObject));
  return needsThem ? fortranLibraries() : Words{};
}

} // namespace

int cc(const Request& request) {
  const CompilerLine given(request.compilerArguments);
  const Words arguments =
      request.compilerArguments + librariesForObjects(request, given) + librariesForFortran(given);
  const CompilerLine line(arguments);
  if (std::ranges::any_of(line.arguments(), isFortranSource)) {
    protectInputs(line);
    return buildFortran(request, line);
  }
  if (linksForRanks(request, line) && !line.has(Role::CSource) && line.has(Role::Object)) {
    std::cerr << report::Diagnostics(report::wantsColour(stderr))
                     .line({}, report::warning,
                           "the program will run on one rank: heddle sees none of its sources");
    return DropIn(request, line).run(compilerCommand() + arguments);
  }
  if (!hasWork(line)) become(compilerCommand() + arguments);
  protectInputs(line);
  return DropIn(request, line).run(compilerCommand() + arguments);
}

} // namespace heddle::cli

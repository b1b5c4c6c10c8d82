// `heddle cc` on objects with records: their sources are analysed as one program, and those whose text comes
// out differently than it did alone are compiled again. The user's objects and archives are never written to.
#include "cli/build.h"
#include "cli/compiler.h"
#include "cli/drop_in.h"
#include "cli/f2c.h"
#include "cli/findings.h"
#include "cli/fortran.h"
#include "cli/link_inputs.h"
#include "cli/recorded_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace heddle::cli {
namespace {

using frontend::Source;

/// Linking an object must not let it choose programs or plugins to run.
bool areSafeFlags(const Source& source, const CompilerLine& link) {
  const Words words = source.flags + Words{source.path};
  const CompilerLine line(words);
  const auto isSafe = [&](const Argument& argument) {
    if (argument.role != Argument::Role::Flag)
      return &argument == &line.arguments().back() || argument.valueOf("-x").has_value();
    return !argument.choosesTools() ||
           std::ranges::count(link.arguments(), argument.words, &Argument::words) > 0;
  };
  return line.words() == words && !source.path.starts_with('-') &&
         std::ranges::all_of(line.arguments(), isSafe);
}

/// The linked objects whose sources can stand for them.
struct Choice {
  std::vector<std::size_t> objects;
  std::vector<ObjectRecord> records;
  std::string remarks; ///< On the others.
  Watch watch;

  void add(std::size_t object, const ObjectRecord& record) {
    objects.push_back(object);
    records.push_back(record);
  }
};

Choice choose(const LinkInputs& inputs, const CompilerLine& line,
              const std::function<bool(const ObjectRecord&)>& hasItsOptions) {
  Choice candidates;
  Choice chosen;
  const auto leave = [&](std::size_t object, std::string_view why) {
    chosen.remarks +=
        remark(report::note, fmt::format("'{}' is linked as it is: {}", inputs.objects()[object].name, why));
  };
  for (std::size_t i = 0; i < inputs.objects().size(); ++i) {
    const auto& [name, record, isMember, isLinked] = inputs.objects()[i];
    if (!isLinked || !record) continue;
    if (record->compiler != compilerCommand())
      leave(i, "it was made with another HEDDLE_CC");
    else if (!areSafeFlags(record->source, line))
      leave(i, "its flags choose tools or plugins that the link's do not");
    else if (!hasItsOptions(*record))
      leave(i, "it was made with options that the link does not have");
    else
      candidates.add(i, *record);
  }
  const std::vector<bool> isCurrent = areCurrent(candidates.records, chosen.watch);
  for (std::size_t k = 0; k < isCurrent.size(); ++k)
    if (isCurrent[k])
      chosen.add(candidates.objects[k], candidates.records[k]);
    else
      leave(candidates.objects[k], "its source or a header has changed or gone");
  return chosen;
}

/// The objects that are compiled again.
class Recompiled {
public:
  /// `sources` and `rewritten` have an entry for each chosen object.
  Recompiled(const CompilerLine& line, const Choice& choice, const std::vector<Source>& sources,
             const Rewritten& rewritten) {
    std::vector<Source> changed;
    Rewritten ofChanged = rewritten;
    ofChanged.texts.clear();
    BuildHints hints{.checkInputs = [&] {
      if (choice.watch.isDisturbed()) throw GiveUp("a source changed during the link");
    }};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const ObjectRecord& record = choice.records[i];
      // What was analysed of Fortran is C that was tidied for this whole program.
      const bool isFortran = hasFortranSuffix(record.source.path);
      if (textDigestOf(rewritten.texts[i]) == record.textDigest &&
          !(isFortran && rewritten.changesAnything()))
        continue;
      objects_.push_back(choice.objects[i]);
      changed.push_back(sources[i]);
      ofChanged.texts.push_back(rewritten.texts[i]);
      hints.inputDigests.push_back(isFortran || record.isDated() ? "" : record.inputDigest);
    }
    if (!changed.empty() || rewritten.usesMpi) build_.emplace(line, changed, ofChanged, hints);
  }

  /// Null if the plain link is right as it is.
  const Build* build() const { return build_ ? &*build_ : nullptr; }

  CompilerLine lineFor(const LinkInputs& inputs) const {
    LinkInputs::Replacements replacements;
    for (std::size_t i = 0; build_ && i < objects_.size(); ++i) replacements[objects_[i]] = build_->object(i);
    return inputs.lineWith(replacements, copies_.path());
  }

private:
  std::vector<std::size_t> objects_;
  std::optional<Build> build_;
  TempDirectory copies_;
};

std::vector<Source> sourcesOf(const Choice& choice, const CompilerLine& line) {
  std::vector<Source> sources;
  for (const ObjectRecord& record : choice.records) line.noteInterposing(sources.emplace_back(record.source));
  return sources;
}

/// `line` names no source.
std::string relink(const Request& request, const CompilerLine& line, const fs::path& output) {
  LinkInputs inputs(line);
  inputs.askLinker();
  const Choice choice =
      choose(inputs, line, [&](const auto& record) { return hasOptionsOf(request, record); });
  Job job{.sources = sourcesOf(choice, line),
          .isPartial = inputs.isPartial({choice.objects.begin(), choice.objects.end()}),
          .options = request.options};
  job.sharesPlan = job.isPartial;
  FortranSources fortran;
  if (std::ranges::any_of(job.sources, hasFortranSuffix, &Source::path))
    fortran.translate(job.sources, job.isPartial);
  Findings findings = findApart([&] {
    Findings found;
    if (!job.sources.empty()) found.add(job, translate(job), request);
    return found;
  });
  if (linksForRanks(request, line)) {
    if (job.sources.empty()) throw GiveUp("heddle sees none of its sources");
    findings.rewritten.linkAs(request.options);
  }
  if (const Recompiled recompiled(line, choice, job.sources, findings.rewritten); recompiled.build()) {
    const fs::path program = recompiled.build()->link(recompiled.lineFor(inputs).wordsOfLink());
    replaceOutput(program, output);
  }
  return (request.report ? choice.remarks : "") + findings.remarks + findings.rounding;
}

/// The command's own sources, as plain objects with records.
class OwnObjects {
public:
  explicit OwnObjects(const CompilerLine& line)
      : line_(line), records_(describeSources(line.sources(Argument::Role::CSource))) {}

  void compile() {
    const std::vector<Source> sources = line_.sources();
    const Build& build = build_.emplace(line_, sources, Rewritten::unchanged(sources.size()));
    auto record = records_.begin();
    std::size_t source = 0;
    for (const Argument& argument : line_.arguments()) {
      if (argument.role == Argument::Role::CSource)
        if (const std::optional<ObjectRecord>& own = *record++) attachRecord(build.object(source), *own);
      if (argument.isSource()) ++source;
    }
    arguments_ = build.argumentsWithObjects();
  }

  CompilerLine line() const { return CompilerLine(arguments_); }

private:
  const CompilerLine& line_;
  std::vector<std::optional<ObjectRecord>> records_;
  std::optional<Build> build_;
  Words arguments_;
};

/// Links the sequential code of objects that were parallelized before anything spoke against it.
int linkSequential(const CompilerLine& line, const Words& plainArguments, std::string_view why) {
  const CompilerLine plain(plainArguments);
  const LinkInputs inputs(plain);
  const Choice choice = choose(inputs, line, [](const auto&) { return true; });
  std::vector<Source> sources = sourcesOf(choice, line);
  FortranSources fortran;
  if (std::ranges::any_of(sources, hasFortranSuffix, &Source::path)) fortran.translate(sources, true);
  const Recompiled recompiled(line, choice, sources, Rewritten::unchanged(sources.size()));
  if (!recompiled.build()) return run({.words = compilerCommand() + plainArguments});
  std::cerr << builtWithoutChanges(why);
  return run({.words = compilerCommand() + recompiled.lineFor(inputs).words()});
}

} // namespace

int linkRecorded(const Request& request, const CompilerLine& line, const Words& plainArguments) {
  const std::string why = obstacle(line);
  if (!why.empty() && !linksForRanks(request, line)) return linkSequential(line, plainArguments, why);
  OwnObjects own(line);
  const auto finish = [&] {
    if (!why.empty()) throw GiveUp(why);
    return relink(request, own.line(), line.outputFor());
  };
  return dropIn(request, line, plainArguments, {[&] { own.compile(); }, finish});
}

} // namespace heddle::cli

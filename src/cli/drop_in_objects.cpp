// `heddle cc -c`. Each object must stay right when the others are rebuilt, and under any linker, so it gets
// what its own file proves. Its record lets `heddle cc` do better when it links.
#include "cli/build.h"
#include "cli/drop_in.h"
#include "cli/findings.h"
#include "cli/object_record.h"
#include "cli/recorded_options.h"
#include "plan/place.h"

#include <fmt/format.h>

namespace heddle::cli {
namespace {

using frontend::Source;

/// A section that the file alone does not allow may be fine in the whole program.
void analyseAlone(const Source& source, const Request& request, Findings& findings) {
  Job job{.sources = {source}, .isPartial = true, .options = request.options, .sharesPlan = true};
  try {
    findings.add(job, translate(job), request);
  } catch (const plan::PlanError& error) {
    job.options.plan = plan::Plan();
    findings.add(job, translate(job), request);
    if (request.report)
      findings.remarks += remark(
          report::note, fmt::format("the plan for '{}' is left to the link: {}", source.path, error.what()));
  }
}

class Objects {
public:
  /// The records are taken before the compiler starts, so an edit in between makes them out of date.
  Objects(const Request& request, const CompilerLine& line, const std::vector<Source>& originals)
      : request_(request), line_(line), sources_(line.sources(Argument::Role::CSource)),
        obstacle_(obstacle(line)),
        records_(obstacle_.empty() ? describeSources(originals) : decltype(records_)(originals.size())) {}

  void prepare() {
    findings_ = findApart([&] {
      Findings findings;
      for (const Source& source : sources_) analyseAlone(source, request_, findings);
      return findings;
    });
    Rewritten& rewritten = findings_.rewritten;
    if (!rewritten.changesAnything()) return;
    if (!obstacle_.empty()) throw GiveUp(obstacle_);
    isLeftToLink_ = rewritten.usesRuntime && line_.has({"-flto", "-flto=*"});
    if (isLeftToLink_) {
      rewritten = Rewritten::unchanged(sources_.size());
      return;
    }
    std::vector<Source> changed;
    for (std::size_t i = 0; i < sources_.size(); ++i)
      if (rewritten.texts[i]) changed.push_back(sources_[i]);
    Rewritten ofChanged = rewritten;
    std::erase(ofChanged.texts, std::nullopt);
    build_.emplace(line_, changed, ofChanged);
  }

  std::string finish() {
    std::map<fs::path, std::pair<std::size_t, fs::path>> products; // `cc -c a/x.c b/x.c` writes `x.o` twice.
    std::size_t source = 0;
    std::size_t compiled = 0;
    for (const Argument& argument : line_.arguments()) {
      const fs::path output = line_.outputFor(argument.words[0]);
      if (argument.role == Argument::Role::OtherSource) products.erase(output);
      if (argument.role != Argument::Role::CSource) continue;
      const bool isChanged = build_ && findings_.rewritten.texts[source];
      products[output] = {source++, isChanged ? build_->selfContainedObject(compiled++) : fs::path()};
    }
    for (const auto& [output, product] : products) {
      if (!product.second.empty()) replaceOutput(product.second, output);
      if (!record(product.first, output) && isLeftToLink_)
        throw GiveUp("an object made with -flto cannot hold the runtime");
    }
    return findings_.remarks + findings_.rounding;
  }

private:
  bool record(std::size_t source, const fs::path& object) const {
    std::optional<ObjectRecord> record = records_[source];
    if (!record || !findings_.isRead[source]) return false;
    record->source.isAgreed = true;
    record->options = optionsToRecord(request_);
    record->textDigest = textDigestOf(findings_.rewritten.texts[source]);
    return attachRecord(object, *record);
  }

  const Request& request_;
  const CompilerLine& line_;
  std::vector<Source> sources_;
  std::string obstacle_;
  std::vector<std::optional<ObjectRecord>> records_;
  Findings findings_;
  std::optional<Build> build_;
  bool isLeftToLink_ = false;
};

} // namespace

int compileObjects(const Request& request, const CompilerLine& line, const Words& plainArguments,
                   const std::vector<Source>& originals) {
  Objects objects(request, line, originals);
  return dropIn(request, line, plainArguments,
                {[&] { objects.prepare(); }, [&] { return objects.finish(); }});
}

} // namespace heddle::cli

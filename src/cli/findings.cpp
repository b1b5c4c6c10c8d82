#include "cli/findings.h"

#include "cli/remarks.h"
#include "cli/status.h"
#include "support/process.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::cli {
namespace {

/// Calls `visit` with a name and a reference for each field that is not about one source.
template <class AnyFindings, class Visit> void forEachField(AnyFindings& findings, const Visit& visit) {
  visit("uses-runtime", findings.rewritten.usesRuntime);
  visit("uses-openmp", findings.rewritten.usesOpenMp);
  visit("may-spread-data", findings.rewritten.maySpreadData);
  visit("may-run-pipelines", findings.mayRunPipelines);
  visit("remarks", findings.remarks);
  visit("rounding", findings.rounding);
}

void store(const fs::path& file, const std::string& text) { writeFile(file, text); }
void store(const fs::path& file, bool holds) { writeFile(file, holds ? "1" : ""); }
void load(const fs::path& file, std::string& text) { text = readFile(file); }
void load(const fs::path& file, bool& holds) { holds = !readFile(file).empty(); }

void storeAll(const Findings& findings, const fs::path& directory) {
  forEachField(findings, [&](const char* name, const auto& field) { store(directory / name, field); });
  std::string isRead;
  for (const std::optional<std::string>& text : findings.rewritten.texts) {
    if (text) writeFile(directory / std::to_string(isRead.size()), *text);
    isRead += findings.isRead[isRead.size()] ? '1' : '0';
  }
  writeFile(directory / "is-read", isRead);
}

Findings loadAll(const fs::path& directory) {
  Findings findings;
  forEachField(findings, [&](const char* name, auto& field) { load(directory / name, field); });
  for (const char isRead : readFile(directory / "is-read")) {
    const fs::path text = directory / std::to_string(findings.isRead.size());
    findings.rewritten.texts.push_back(fs::exists(text) ? std::optional(readFile(text)) : std::nullopt);
    findings.isRead.push_back(isRead == '1');
  }
  return findings;
}

report::Diagnostics diagnostics() { return report::Diagnostics(report::wantsColour(stderr)); }

} // namespace

void Findings::add(const Job& job, const Translation& translation, const Request& request) {
  remarks += remarksOn(translation, request, diagnostics());
  for (const search::LineRef& ref : translation.outcome.unmatched)
    remarks += remark(report::warning, noLoopAt(ref));
  if (rounding.empty()) rounding = remarkOnRounding(job, translation, diagnostics());
  std::ranges::copy(translation.rewritten.texts, std::back_inserter(rewritten.texts));
  for (const frontend::Source& source : job.sources)
    isRead.push_back(std::ranges::count(translation.untouched, source.path, &report::Untouched::file) == 0);
  rewritten.usesRuntime |= translation.rewritten.usesRuntime;
  rewritten.usesOpenMp |= translation.rewritten.usesOpenMp;
  rewritten.maySpreadData |= translation.rewritten.maySpreadData;
  // Other objects and libraries would be served by this copy of the runtime too.
  mayRunPipelines |=
      job.isPartial || std::ranges::count(translation.outcome.plan.sections, plan::Strategy::Pipeline,
                                          &plan::Section::strategy) > 0;
}

Findings findApart(const std::function<Findings()>& work) {
  const TempDirectory exchange;
  const auto child = [&] {
    setenv("TMPDIR", exchange.path().c_str(), 1); // Then not even a crash leaves a file behind.
    try {
      storeAll(work(), exchange.path());
      return status::done;
    } catch (const InputError&) {
      writeFile(exchange / "bad-option", "");
      throw;
    }
  };
  const int status = Process([&] { return statusOf(child); }, exchange / "errors").wait();
  const std::string errors = readFile(exchange / "errors");
  if (status == status::failed && fs::exists(exchange / "bad-option")) throw BadOption(errors);
  if (status != status::done)
    throw GiveUp(errors.empty() ? fmt::format("the analysis ended with status {}", status) : gistOf(errors));
  return loadAll(exchange.path());
}

std::string gistOf(std::string_view messages) {
  const std::vector<std::string_view> lines = splitLines(messages);
  const auto found = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "error") || contains(line, "undefined"); });
  const std::string_view line = found != lines.end() ? *found : messages;
  const std::size_t start = line.starts_with("heddle: ") ? line.find(' ') + 1 : 0;
  return std::string(line.substr(start, line.find('\n') - start));
}

std::string remark(const report::Label& label, std::string_view message) {
  return diagnostics().line({}, label, message);
}

} // namespace heddle::cli

#include "report/json.h"

#include "report/json_parts.h"

namespace heddle::report {
namespace {

/// Goes up when a field changes its meaning or goes away.
constexpr int formatVersion = 1;

using report::encode;
Json encode(const search::Verdict& verdict);
Json encode(const search::Warning& warning);
Json encode(const Untouched& untouched);
Json encode(const RegionRuns& region);
Json encode(const Difference& difference);

template <class T> Json encode(const std::vector<T>& items) {
  return arrayOf(items, [](const T& item) { return encode(item); });
}

template <class T> Json encode(const std::optional<T>& item) { return item ? encode(*item) : Json(); }

Json encode(const search::Verdict& verdict) {
  const auto& section = verdict.section;
  const bool isScheduled = section && section->strategy == plan::Strategy::Loop;
  const bool isPipeline = section && section->strategy == plan::Strategy::Pipeline;
  return placed(verdict.location, {{"function", encode(verdict.function)},
                                   {"parallel", section.has_value()},
                                   {"strategy", section ? Json(nameOf(section->strategy)) : Json()},
                                   {"schedule", isScheduled ? Json(nameOf(section->schedule)) : Json()},
                                   {"mapping", isPipeline ? Json(nameOf(section->mapping)) : Json()},
                                   {"reassociate", section && section->reassociate},
                                   {"forced", section && section->forced},
                                   {"share", verdict.share ? Json(*verdict.share) : Json()},
                                   {"stages", encode(verdict.stages)},
                                   {"mappings", encode(verdict.mappings)},
                                   {"privates", encode(verdict.privates)},
                                   {"reductions", encode(verdict.reductions)},
                                   {"guards", encode(verdict.guards)},
                                   {"fallbacks", encode(verdict.fallbacks)},
                                   {"refusals", encode(verdict.refusals)}});
}

Json encode(const search::Warning& warning) {
  return placed(warning.location, {{"message", encode(warning.message)}});
}

Json encode(const Untouched& untouched) {
  return {{"file", encode(untouched.file)}, {"problem", encode(untouched.problem)}};
}

Json encode(const RegionRuns& region) {
  return {{"site", encode(region.site)},
          {"strategy", encode(region.strategy)},
          {"parallel", region.parallel},
          {"sequential", region.sequential}};
}

Json encode(const Difference& difference) {
  return {{"where", encode(difference.where)},
          {"line", difference.line > 0 ? Json(difference.line) : Json()},
          {"expected", encode(difference.expected)},
          {"actual", encode(difference.actual)}};
}

Json encode(const Verification& verification) {
  constexpr std::array results{"same", "different", "unrepeatable", "race"};
  return {{"result", results[static_cast<std::size_t>(verification.result)]},
          {"difference", encode(verification.difference)},
          {"status", verification.status},
          {"regions", encode(verification.regions)},
          {"sequential_seconds", verification.sequentialSeconds},
          {"parallel_seconds", verification.parallelSeconds},
          {"speedup", verification.speedup},
          {"races", encode(verification.races)}};
}

} // namespace

std::string toJson(const Results& results) {
  Json object = {{"version", formatVersion},
                 {"loops", encode(results.outcome.verdicts)},
                 {"warnings", encode(results.outcome.warnings)},
                 {"untouched", encode(results.untouched)}};
  if (const Written* written = results.written)
    object["written"] = {{"directory", encode(written->directory)}, {"files", encode(written->files)}};
  if (results.verification != nullptr) object["verification"] = encode(*results.verification);
  return object.dump(2) + '\n';
}

} // namespace heddle::report

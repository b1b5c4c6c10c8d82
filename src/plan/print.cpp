// From a Plan to its ParSpec.
#include "plan/blocking.h"
#include "plan/plan.h"
#include "plan/words.h"

#include <fmt/format.h>

namespace heddle::plan {
namespace {

std::string countOrAuto(std::optional<int> count) { return count ? std::to_string(*count) : "auto"; }

/// A place in the function of the section's block has the block's file unless it says otherwise.
std::string placeIn(const Section& section, Place place) {
  if (place.function == section.block.function && place.file == section.block.file) place.file.clear();
  return toText(place);
}

/// The `class` and `level` lines of a plan, a section or a thread.
template <class Owner> std::string platformText(const Owner& owner, std::string_view indent) {
  std::string text;
  if (!owner.coreClass.empty()) text += fmt::format("{}class {}\n", indent, asWord(owner.coreClass));
  if (owner.level) text += fmt::format("{}level {}\n", indent, *owner.level);
  return text;
}

std::string threadText(const Section& section, const Thread& thread) {
  std::string text = fmt::format("  thread {}:\n", asWord(thread.name));
  if (section.strategy == Strategy::Pipeline) {
    if (thread.replicas != 1) text += fmt::format("    replicas {}\n", countOrAuto(thread.replicas));
    for (const Range& range : thread.ranges)
      text += fmt::format("    looprange iterator {}\n", toText(range));
  }
  if (thread.core) text += fmt::format("    core {}\n", *thread.core);
  text += platformText(thread, "    ");
  for (const Place& place : thread.includes) text += fmt::format("    include {}\n", placeIn(section, place));
  return text;
}

std::string pipelineText(const Section& section) {
  std::string text =
      fmt::format("  mapping {}\n  batch {}\n", nameOf(section.mapping), countOrAuto(section.batch));
  if (section.depth || section.mapping == Mapping::Staged)
    text += fmt::format("  fifo depth {}\n", countOrAuto(section.depth));
  for (const LoopSync& sync : section.syncs)
    text += fmt::format("  loopsync {} {} from {} to {}\n", asWord(sync.ahead), asWord(sync.behind),
                        sync.least, sync.most);
  return text;
}

std::string affineText(const Section& section) {
  std::string text;
  if (section.through) text += fmt::format("  through {}\n", placeIn(section, *section.through));
  for (const BlockingField& field : blockingFields)
    if (const std::optional<int> value = section.blocking.*field.value)
      text += fmt::format("  {} {}\n", field.keyword, *value);
  return text;
}

std::string sectionText(const Section& section) {
  const bool isThreaded = hasThreads(section.strategy);
  std::string text =
      fmt::format("parsection {}:\n  parsecblock {}\n", asWord(section.name), toText(section.block));
  if (section.fingerprint) text += fmt::format("  fingerprint {:08x}\n", *section.fingerprint);
  text += fmt::format("  strategy {}\n", nameOf(section.strategy));
  if (section.strategy == Strategy::Affine)
    text += affineText(section);
  else if (section.strategy == Strategy::Irregular)
    text += fmt::format("  executor {}\n", nameOf(section.executor));
  else if (!isThreaded)
    text += fmt::format("  schedule {}\n", nameOf(section.schedule));
  if (section.strategy == Strategy::Pipeline) text += pipelineText(section);
  if (section.cores && !isStaged(section)) text += fmt::format("  cores {}\n", *section.cores);
  text += platformText(section, "  ");
  if (section.reassociate) text += "  reassociate\n";
  if (section.forced) text += "  forced\n";
  if (!section.forced && isThreaded && !section.fingerprint) text += "  forced no\n";
  for (const Assertion& each : section.privates) text += fmt::format("  private {}\n", asWord(each.variable));
  for (const Assertion& each : section.shared) text += fmt::format("  shared {}\n", asWord(each.variable));
  for (const Place& place : section.kernels) text += fmt::format("  kernel {}\n", placeIn(section, place));
  if (isThreaded)
    for (const Thread& thread : section.threads) text += threadText(section, thread);
  return text;
}

} // namespace

std::string toText(const Place& place) {
  return fmt::format("{} {}::{}{}", nameOf(place.kind), asWord(place.function),
                     place.kind == Place::Kind::Label ? asWord(place.label) : std::to_string(place.position),
                     place.file.empty() ? "" : " in " + inQuotes(place.file));
}

std::string toText(const Range& range) {
  return fmt::format("{} from {} to {}{}", asWord(range.iterator), range.from, range.to,
                     range.step == 1 ? "" : fmt::format(" step {}", range.step));
}

std::string toParSpec(const Plan& plan) {
  std::string text = fmt::format("version {}\n", parSpecVersion) + platformText(plan, "");
  const Plan named = withNames(plan);
  for (const Section& section : named.sections) text += '\n' + sectionText(section);
  return text;
}

} // namespace heddle::plan

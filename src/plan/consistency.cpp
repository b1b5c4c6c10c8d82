#include "plan/consistency.h"

#include "plan/place.h"
#include "plan/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace heddle::plan {
namespace {

/// The least value that is in both ranges.
std::optional<std::int64_t> firstInBoth(const Range& a, const Range& b) {
  if ((a.from - b.from) % std::gcd(a.step, b.step) != 0) return std::nullopt;
  const std::int64_t skipped = (std::max(a.from, b.from) - a.from + a.step - 1) / a.step;
  // The remainders repeat, so this takes at most `b.step` trips.
  for (std::int64_t value = a.from + skipped * a.step; value < std::min(a.to, b.to); value += a.step)
    if ((value - b.from) % b.step == 0) return value;
  return std::nullopt;
}

/// An iteration that both threads take, such as "v = 8, h = 0". A counter without a range takes every value.
std::optional<std::string> commonIteration(const Thread& a, const Thread& b) {
  std::map<std::string, std::int64_t> values;
  for (const Range& range : b.ranges) values[range.iterator] = range.from;
  for (const Range& range : a.ranges) {
    const auto other = std::ranges::find(b.ranges, range.iterator, &Range::iterator);
    const auto value = other == b.ranges.end() ? range.from : firstInBoth(range, *other);
    if (!value) return std::nullopt;
    values[range.iterator] = *value;
  }
  std::string text;
  for (const auto& [iterator, value] : values)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", asWord(iterator), value);
  return text;
}

/// Fails if a place is there twice.
std::set<std::string> distinct(const std::vector<Place>& places) {
  std::set<std::string> texts;
  for (const Place& place : places)
    if (!texts.insert(toText(place)).second)
      fail(place.written, fmt::format("{} is named twice", shown(toText(place))));
  return texts;
}

void checkOverlap(const Thread& earlier, const Thread& later) {
  if (earlier.ranges.empty() || later.ranges.empty()) return;
  const std::set<std::string> taken = distinct(earlier.includes);
  const auto both =
      std::ranges::find_if(later.includes, [&](const Place& place) { return taken.contains(toText(place)); });
  if (both == later.includes.end()) return;
  if (const auto iteration = commonIteration(earlier, later))
    fail(later.ranges.front().written,
         fmt::format("the ranges of {} and {} overlap: both would do {} for {}", shown(earlier.name),
                     shown(later.name), shown(toText(*both)), *iteration));
}

void checkVariables(const Section& section) {
  std::map<std::string, ir::Location> privates;
  for (const auto& [variable, written] : section.privates) privates[variable] = written;
  for (const auto& [variable, written] : section.shared)
    if (const auto other = privates.find(variable); other != privates.end())
      fail(written.line > other->second.line ? written : other->second,
           fmt::format("{} cannot be both private and shared", shown(variable)));
}

void checkSync(const Section& section, const LoopSync& sync) {
  for (const std::string* name : {&sync.ahead, &sync.behind})
    if (std::ranges::count(section.threads, *name, &Thread::name) == 0)
      fail(sync.written, fmt::format("this section has no thread {}", shown(*name)));
  if (sync.ahead == sync.behind) fail(sync.written, "a loopsync needs two different threads");
}

} // namespace

void checkConsistency(const Section& section) {
  distinct(section.kernels);
  checkVariables(section);
  for (const LoopSync& sync : section.syncs) checkSync(section, sync);
  for (auto thread = section.threads.begin(); thread != section.threads.end(); ++thread) {
    if (distinct(thread->includes).empty())
      fail(thread->written, fmt::format("thread {} has no 'include' line", shown(thread->name)));
    for (auto earlier = section.threads.begin(); earlier != thread; ++earlier)
      checkOverlap(*earlier, *thread);
  }
}

} // namespace heddle::plan

#include "cli/explore_options.h"

#include "cli/status.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace heddle::cli {
namespace {

using search::Goal;
using search::Objective;
template <class Enum> using Names = std::initializer_list<std::pair<std::string_view, Enum>>;

[[noreturn]] void refuse(const ExploreOption& option, std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("{} cannot be '{}'; {}", option.name, toPrintable(text), wanted));
}

template <class Enum> Enum oneOf(const ExploreOption& option, std::string_view text, Names<Enum> names) {
  std::string all;
  for (const auto& [name, value] : names) {
    if (name == text) return value;
    all += fmt::format("{}{}", all.empty() ? "" : ", ", name);
  }
  refuse(option, text, "available: " + all);
}

template <class Enum>
std::set<Enum> someOf(const ExploreOption& option, std::string_view text, Names<Enum> names) {
  std::set<Enum> chosen;
  for (const std::string& word : splitWords(replaceAll(text, ",", " ")))
    chosen.insert(oneOf(option, word, names));
  return chosen.empty() ? std::set{oneOf(option, text, names)} : chosen;
}

template <class Number> Number atLeast(Number least, const ExploreOption& option, std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !(number >= least) || std::isinf(number))
    refuse(option, text,
           fmt::format("it needs a {}number from {}", std::is_integral_v<Number> ? "whole " : "", least));
  return number;
}

/// `1.9`, `1.9x` and `190%` are the same.
double ratio(const ExploreOption& option, std::string_view text) {
  const double unit = text.ends_with('%') ? 0.01 : 1;
  if (text.ends_with('%') || text.ends_with('x')) text.remove_suffix(1);
  return unit * atLeast(0.0, option, text);
}

constexpr std::array options{
    ExploreOption{"--strategies", "LIST", "Use only these of loop, pipeline, tasks, affine and irregular",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    using enum plan::Strategy;
                    request.settings.strategies = someOf<plan::Strategy>(option, text,
                                                                         {{"loop", Loop},
                                                                          {"pipeline", Pipeline},
                                                                          {"tasks", Tasks},
                                                                          {"affine", Affine},
                                                                          {"irregular", Irregular}});
                  }},
    ExploreOption{
        "--objectives", "LIST",
        "Of time, energy, communication, cores, buffers and code-size; the default is the first three",
        [](const ExploreOption& option, std::string_view text, Request& request) {
          request.settings.objectives = someOf<Objective>(option, text,
                                                          {{"time", Objective::Time},
                                                           {"energy", Objective::Energy},
                                                           {"communication", Objective::Communication},
                                                           {"cores", Objective::Cores},
                                                           {"buffers", Objective::Buffers},
                                                           {"code-size", Objective::CodeSize}});
        }},
    ExploreOption{"--seed", "N", "For the search's random numbers",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.settings.seed = atLeast<std::uint64_t>(0, option, text);
                  }},
    ExploreOption{"--pick", "fastest|least-energy|knee", "Which plan's sources to write",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.wish.goal = oneOf<Goal>(option, text,
                                                    {{"fastest", Goal::Fastest},
                                                     {"least-energy", Goal::LeastEnergy},
                                                     {"knee", Goal::Knee}});
                  }},
    ExploreOption{"--min-speedup", "X", "Pick no slower plan",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.wish.leastSpeedup = ratio(option, text);
                  }},
    ExploreOption{"--max-energy", "X%", "Of the sequential program's",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.wish.mostEnergy = ratio(option, text);
                  }},
    ExploreOption{"--max-cores", "N", "Use no more cores at a time",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.wish.mostCores = atLeast(1, option, text);
                  }},
    ExploreOption{"--max-latency", "N", "Have no more iterations of a pipeline in flight",
                  [](const ExploreOption& option, std::string_view text, Request& request) {
                    request.wish.mostLatency = atLeast(1, option, text);
                  }},
};

} // namespace

std::span<const ExploreOption> exploreOptions() { return options; }

} // namespace heddle::cli

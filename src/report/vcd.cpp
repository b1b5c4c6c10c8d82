// Text signals use the `string` type, an extension of VCD that GTKWave shows as it is.
#include "report/traces.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <set>

namespace heddle::report {
namespace {

using model::Activity;
using model::Simulation;

constexpr double ticksPerSecond = 1e9;
constexpr std::size_t longestName = 200;
constexpr std::string_view nothing = "-";

/// One word that a viewer takes for neither a keyword, a bit range nor a path.
std::string wordOf(std::string_view name) {
  std::string word;
  for (const char c : toUtf8(replaceAll(name.substr(0, longestName), "->", "to"))) {
    const bool isKept = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
    if (isKept || (!word.empty() && word.back() != '_')) word += isKept ? c : '_';
  }
  if (word.ends_with('_') && !name.ends_with('_')) word.pop_back();
  return word.empty() ? "unnamed" : word;
}

class Dump {
public:
  using Signal = std::size_t;

  void open(std::string_view name) {
    fmt::format_to(std::back_inserter(header_), "$scope module {} $end\n", unique(name));
    scopes_.emplace_back();
  }

  void close() {
    header_ += "$upscope $end\n";
    scopes_.pop_back();
  }

  Signal declare(std::string_view typeAndWidth, std::string_view name) {
    const Signal signal = codes_.size();
    fmt::format_to(std::back_inserter(header_), "$var {} {} {} $end\n", typeAndWidth,
                   codes_.emplace_back(fmt::format("n{}", signal)), unique(name));
    changes_.emplace_back();
    return signal;
  }

  /// A signal's changes must come in order. Of those in one tick, the last counts.
  void set(Signal signal, double time, std::string_view value) {
    std::vector<Change>& changes = changes_[signal];
    const std::int64_t tick = std::llround(time * ticksPerSecond);
    while (!changes.empty() && changes.back().tick >= tick) changes.pop_back();
    if (changes.empty() || changes.back().value != value) changes.push_back({tick, signal, value});
  }

  /// Returns a view that lasts as long as the dump.
  std::string_view keep(std::string value) { return *values_.insert(std::move(value)).first; }
  std::string_view text(std::string_view word) { return keep(fmt::format("s{} ", word)); }
  std::string_view number(std::int64_t value) { return keep(fmt::format("b{:b} ", std::uint64_t(value))); }

  std::string finish(double end) const {
    std::vector<Change> all;
    for (const std::vector<Change>& changes : changes_) all.insert(all.end(), changes.begin(), changes.end());
    std::ranges::stable_sort(all, {}, &Change::tick);
    std::string out =
        "$version heddle simulate $end\n$timescale 1ns $end\n" + header_ + "$enddefinitions $end\n";
    std::int64_t now = -1;
    const auto advance = [&](std::int64_t tick) {
      if (tick > now) fmt::format_to(std::back_inserter(out), "#{}\n", now = tick);
    };
    for (const Change& change : all) {
      advance(change.tick);
      out.append(change.value).append(codes_[change.signal]) += '\n';
    }
    advance(std::llround(end * ticksPerSecond));
    return out;
  }

private:
  struct Change {
    std::int64_t tick = 0;
    Signal signal = 0;
    std::string_view value; ///< As it goes before the signal's code.
  };

  std::string unique(std::string_view name) {
    const std::string word = wordOf(name);
    std::string candidate = word;
    for (int i = 2; !scopes_.back().insert(candidate).second; ++i) candidate = fmt::format("{}_{}", word, i);
    return candidate;
  }

  std::string header_;
  std::vector<std::set<std::string>> scopes_{1}; ///< The names in each that is open.
  std::vector<std::string> codes_;
  std::vector<std::vector<Change>> changes_;
  std::set<std::string> values_;
};

class Writer {
public:
  explicit Writer(const Simulation& simulation) : simulation_(simulation), gaps_(gapsOf(simulation)) {
    for (std::size_t i = 0; i < model::activityCount; ++i)
      activities_[i] = dump_.text(wordOf(nameOf(Activity(i))));
    for (const std::string& kernel : simulation.kernels) kernels_.push_back(dump_.text(wordOf(kernel)));
  }

  std::string write() {
    dump_.open("threads");
    for (const Simulation::Thread& thread : simulation_.threads) addThread(thread);
    dump_.close();
    addCounters("fifos", simulation_.fifos, &Simulation::Fifo::fill);
    addCounters("loopsyncs", simulation_.skews, &Simulation::Skew::values);
    return dump_.finish(simulation_.cost.seconds);
  }

private:
  struct Signals {
    Dump::Signal working;
    Dump::Signal activity;
    Dump::Signal kernel;
  };

  void set(const Signals& signals, double time, std::string_view working, std::string_view activity,
           std::string_view kernel) {
    dump_.set(signals.working, time, working);
    dump_.set(signals.activity, time, activity);
    dump_.set(signals.kernel, time, kernel);
  }

  void addThread(const Simulation::Thread& thread) {
    dump_.open(thread.name);
    const Signals signals{dump_.declare("wire 1", "working"), dump_.declare("string 1", "activity"),
                          dump_.declare("string 1", "kernel")};
    dump_.close();
    double covered = 0;
    for (const Simulation::Span& span : thread.spans) {
      if (span.start > covered) addHole(signals, covered, span.start);
      set(signals, span.start, span.activity == Activity::Working ? "1" : "0",
          activities_[std::size_t(span.activity)], span.kernel < 0 ? noKernel_ : kernels_[span.kernel]);
      covered = span.end;
    }
    addHole(signals, covered, std::max(covered, simulation_.cost.seconds));
  }

  /// A thread without a span is idle, except in a gap.
  void addHole(const Signals& signals, double start, double end) {
    const std::string_view idle = activities_[std::size_t(Activity::Idle)];
    set(signals, start, "0", idle, noKernel_);
    for (auto gap = std::ranges::upper_bound(gaps_, start, {}, &Gap::end);
         gap != gaps_.end() && gap->start < end; ++gap) {
      set(signals, std::max(gap->start, start), "x", notShown_, noKernel_);
      if (gap->end < end) set(signals, gap->end, "0", idle, noKernel_);
    }
  }

  template <class Counter>
  void addCounters(std::string_view scope, const std::vector<Counter>& counters,
                   std::vector<Simulation::Change> Counter::* changes) {
    if (counters.empty()) return;
    dump_.open(scope);
    for (const Counter& counter : counters) {
      const Dump::Signal signal = dump_.declare("integer 64", counter.name);
      dump_.set(signal, 0, dump_.number(0));
      for (const Simulation::Change& change : counter.*changes)
        dump_.set(signal, change.time, dump_.number(change.value));
    }
    dump_.close();
  }

  const Simulation& simulation_;
  std::vector<Gap> gaps_;
  Dump dump_;
  std::array<std::string_view, model::activityCount> activities_;
  std::vector<std::string_view> kernels_;
  std::string_view noKernel_ = dump_.text(nothing);
  std::string_view notShown_ = dump_.text("not_shown");
};

} // namespace

std::string toVcd(const Simulation& simulation) { return Writer(simulation).write(); }

} // namespace heddle::report

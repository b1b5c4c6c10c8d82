#include "model/rank_clocks.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace heddle::model {
namespace {

constexpr int tracedRanks = 16;
/// A shorter share stays on one thread.
constexpr double leastThreadedSeconds = 20e-6;

double secondsIn(const RankClocks::Ledger& ledger) {
  double sum = 0;
  for (const RankRun::Line& line : ledger.lines) sum += line.seconds;
  return sum;
}

} // namespace

RankClocks::RankClocks(const Platform& platform, int ranks, std::size_t lines, std::size_t mostSpans)
    : platform_(platform), cluster_(*platform.cluster), hops_(cluster_.topology, ranks), line_(lines - 1),
      arrivals_(ranks), spansLeft_(mostSpans) {
  for (std::size_t kind = 0; kind < platform.classes.size(); ++kind)
    cores_.insert(cores_.end(), platform.classes[kind].count, Core{std::uint8_t(kind)});
  ledger_.now = ledger_.working = ledger_.sending = std::vector<double>(ranks);
  ledger_.lines.resize(lines);
  for (int rank = 0; rank < std::min(ranks, tracedRanks); ++rank)
    trace_.threads.push_back({.name = fmt::format("rank {}", rank)});
}

RankRun::Line& RankClocks::charge(std::size_t line) {
  ledger_.lines[line_].seconds += std::max(std::ranges::max(ledger_.now) - secondsIn(ledger_), 0.0);
  return ledger_.lines[line_ = line];
}

void RankClocks::advance(int rank, double until, Activity activity) {
  const double start = ledger_.now[rank];
  if (until <= start) return;
  ledger_.now[rank] = until;
  if (rank >= tracedRanks) return;
  trace_.isAbridged |= spansLeft_ == 0;
  if (spansLeft_ == 0) return;
  std::vector<Simulation::Span>& spans = trace_.threads[rank].spans;
  const int kernel = activity == Activity::Working ? int(line_) : -1;
  if (!spans.empty() && spans.back().end == start && spans.back().activity == activity &&
      spans.back().kernel == kernel) {
    spans.back().end = until;
    return;
  }
  spans.push_back({start, until, activity, kernel});
  --spansLeft_;
}

void RankClocks::work(int rank, double seconds, double iterations) {
  const auto extraWatts = [&](Core core) { return platform_.activeWatts(core) - platform_.idleWatts(core); };
  double time = seconds / platform_.speed({}), joules = time * extraWatts({});
  const double threads = platform_.isCoherent ? std::min(iterations, double(cores_.size())) : 1;
  if (threads > 1 && time >= leastThreadedSeconds) {
    double speed = 0, watts = 0;
    for (std::size_t i = 0; i < std::size_t(threads); ++i) {
      speed += platform_.speed(cores_[i]);
      watts += extraWatts(cores_[i]);
    }
    const double even = seconds / speed * platform_.slowdown(threads);
    const double longest = even * std::ceil(iterations / threads) * threads / iterations;
    if (const double together = longest + (threads - 1) * platform_.task.seconds; together < time) {
      time = together;
      joules = even * watts + (threads - 1) * platform_.task.joules;
    }
  }
  ledger_.working[rank] += time;
  ledger_.joules += joules;
  advance(rank, ledger_.now[rank] + time, Activity::Working);
}

void RankClocks::send(int from, int to, double bytes, Purpose purpose, double originals) {
  if (from == to) return;
  const double start = ledger_.now[from], length = cluster_.overhead + bytes / cluster_.bytesPerSecond;
  const int hops = hops_.between(from, to);
  advance(from, start + length, purpose == Purpose::Order ? Activity::Starting : Activity::Transfer);
  ledger_.sending[from] += length;
  double& arrival = arrivals_[to];
  if (arrival == 0) receivers_.push_back(to);
  arrival = std::max(arrival, start + hops * cluster_.latency) + length;
  ledger_.joules += bytes * hops * cluster_.joulesPerByte;
  Traffic &own = ledger_.traffic[std::size_t(purpose)],
          &first = ledger_.traffic[std::size_t(Purpose::Distribution)];
  own.bytes += bytes - originals;
  first.bytes += originals;
  ++(originals > bytes / 2 ? first : own).messages;
  ledger_.lines[line_].traffic.bytes += bytes;
  ++ledger_.lines[line_].traffic.messages;
}

void RankClocks::finishStep() {
  for (const int rank : receivers_) advance(rank, std::exchange(arrivals_[rank], 0), Activity::WaitsInput);
  receivers_.clear();
}

RankClocks::Ledger RankClocks::mark() {
  charge(line_);
  return ledger_;
}

void RankClocks::addSince(const Ledger& earlier, double times) {
  const auto add = [&](double& value, double before) { value += (value - before) * times; };
  const auto addTraffic = [&](Traffic& traffic, const Traffic& before) {
    add(traffic.bytes, before.bytes);
    add(traffic.messages, before.messages);
  };
  for (std::size_t rank = 0; rank < ledger_.now.size(); ++rank) {
    add(ledger_.working[rank], earlier.working[rank]);
    add(ledger_.sending[rank], earlier.sending[rank]);
  }
  add(ledger_.joules, earlier.joules);
  for (std::size_t i = 0; i < purposeCount; ++i) addTraffic(ledger_.traffic[i], earlier.traffic[i]);
  for (std::size_t i = 0; i < ledger_.lines.size(); ++i) {
    using Line = RankRun::Line;
    for (const auto field : {&Line::seconds, &Line::sequentialSeconds, &Line::executions, &Line::distributed})
      add(ledger_.lines[i].*field, earlier.lines[i].*field);
    addTraffic(ledger_.lines[i].traffic, earlier.lines[i].traffic);
  }
  trace_.isAbridged = true;
}

/// A rank that is still catching up with a late one is no measure of the pace. The last rank to finish is,
/// and so is the busiest.
void RankClocks::repeatSince(const Ledger& earlier, double times) {
  charge(line_);
  double period = secondsIn(ledger_) - secondsIn(earlier);
  for (std::size_t rank = 0; rank < ledger_.now.size(); ++rank)
    period = std::max(period, ledger_.working[rank] - earlier.working[rank] + ledger_.sending[rank] -
                                  earlier.sending[rank]);
  for (std::size_t rank = 0; rank < ledger_.now.size(); ++rank)
    if (ledger_.now[rank] > earlier.now[rank]) ledger_.now[rank] += period * times;
  addSince(earlier, times);
}

void RankClocks::runPartly(double share, const std::function<void()>& code) {
  const Ledger earlier = mark();
  const std::size_t spansLeft = std::exchange(spansLeft_, 0);
  code();
  spansLeft_ = spansLeft;
  charge(line_);
  for (std::size_t rank = 0; rank < ledger_.now.size(); ++rank)
    ledger_.now[rank] = std::lerp(earlier.now[rank], ledger_.now[rank], share);
  addSince(earlier, share - 1);
}

RankRun RankClocks::finish() {
  charge(line_);
  RankRun run{.ranks = int(ledger_.now.size()),
              .seconds = secondsIn(ledger_),
              .joules = ledger_.joules,
              .lines = ledger_.lines,
              .traffic = ledger_.traffic,
              .working = ledger_.working,
              .trace = std::move(trace_)};
  for (const Core core : cores_) run.joules += run.ranks * run.seconds * platform_.idleWatts(core);
  for (const RankRun::Line& line : run.lines) run.sequentialSeconds += line.sequentialSeconds;
  run.sequentialJoules = run.sequentialSeconds * platform_.activeWatts({});
  run.trace.cost.seconds = run.seconds;
  return run;
}

} // namespace heddle::model

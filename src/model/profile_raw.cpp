// The probes leave much untimed, to stay cheap. A node's total is measured all the same, and its children get
// the shares of it that they had while they were timed.
#include "model/profile_raw.h"

#include "model/profile_bytes.h"
#include "model/profile_shape.h"
#include "support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace heddle::model {
namespace {

constexpr ByteFormat format{"heddle raw profile\n", 1, "raw profile"};

/// What a node has beside its part of the Profile. Times are in seconds, and may be a little negative.
struct Measured {
  std::uint64_t skipped = 0;  ///< Runs whose time lies in the parent's `own`.
  std::uint64_t detailed = 0; ///< Iterations in which its children were timed.
  double own = 0;
  double blind = 0; ///< Of a loop: the time of its other iterations.
  double total = 0;
  double ownPieces = 0; ///< How many stretches between two probes `own` is made of.
  double pieces = 0;    ///< Likewise for `total`.
};

class RawReader {
public:
  RawReader(std::string_view bytes, const Legend& legend, const std::string& origin)
      : in_(format, bytes, origin), legend_(legend), profile_(legend.blank) {
    if (in_.number() != legend.stamp())
      throw InputError(fmt::format("the raw profile '{}' was made from other sources", origin));
    ticksPerSecond_ = double(in_.number());
    in_.require(ticksPerSecond_ > 0);
    probeCost_ = std::max(seconds(), 0.0);
  }

  Profile read() {
    const std::size_t count = in_.count();
    in_.require(count > 0);
    profile_.nodes.clear();
    for (std::size_t i = 0; i < count; ++i) readNode(i, count);
    readTrips();
    in_.finish();
    addUp();
    shareOut();
    scaleCounts();
    profile_.trainingRuns = 1;
    in_.require(isWellShaped(profile_));
    return std::move(profile_);
  }

private:
  double seconds() {
    const std::uint64_t coded = in_.number();
    return double(coded >> 1) / (coded % 2 == 0 ? ticksPerSecond_ : -ticksPerSecond_);
  }

  float sample() { return float(std::max(seconds(), 0.0)); }

  void readNode(std::size_t index, std::size_t count) {
    Profile::Node& node = profile_.nodes.emplace_back();
    Measured& measured = measured_.emplace_back();
    node.parent = in_.below(std::max<std::size_t>(index, 1));
    const std::size_t site = in_.below(index == 0 ? 1 : legend_.sites.size());
    if (index > 0) {
      node.place = legend_.sites[site].place;
      profile_.nodes[node.parent].children.push_back(index);
    }
    node.runs = in_.number();
    measured.skipped = in_.below(node.runs);
    node.iterations = in_.number();
    measured.detailed = in_.number();
    measured.own = seconds();
    measured.blind = seconds();
    node.samples = readSamples(index, count);
  }

  Profile::Samples readSamples(std::size_t loop, std::size_t nodeCount) {
    Profile::Samples samples;
    samples.rows.resize(in_.count());
    if (samples.rows.empty()) return samples;
    std::map<std::size_t, std::vector<float>> columns;
    for (Profile::Iteration& row : samples.rows) {
      row = {in_.number(), in_.number(), in_.number()};
      columns[loop].push_back(sample());
    }
    while (const std::size_t column = in_.below(nodeCount)) {
      in_.require(column > loop && !columns.contains(column));
      std::generate_n(std::back_inserter(columns[column]), samples.rows.size(), [&] { return sample(); });
    }
    for (const auto& [column, cells] : columns) samples.columns.push_back(column);
    for (std::size_t row = 0; row < samples.rows.size(); ++row)
      for (const auto& [column, cells] : columns) samples.seconds.push_back(cells[row]);
    return samples;
  }

  void readTrips() {
    const std::size_t count = in_.below(legend_.sites.size() + 1);
    for (std::size_t site = 0; site < count; ++site) {
      const Profile::Trips trips{legend_.sites[site].place, in_.number(), in_.number()};
      if (trips.runs > 0 && legend_.sites[site].countsAllTrips) profile_.trips.push_back(trips);
    }
  }

  double runsPerTimedRun(std::size_t index) const {
    return double(profile_.nodes[index].runs) / double(profile_.nodes[index].runs - measured_[index].skipped);
  }

  void addUp() {
    for (std::size_t i = measured_.size(); i-- > 0;) {
      Measured& node = measured_[i];
      node.total += node.own + node.blind;
      const auto timedRuns = double(profile_.nodes[i].runs - node.skipped);
      node.ownPieces += timedRuns + double(node.detailed);
      node.pieces += node.ownPieces;
      if (i == 0) break;
      Measured& parent = measured_[profile_.nodes[i].parent];
      parent.ownPieces += timedRuns;
      parent.pieces += node.pieces;
      parent.own -= node.total * (runsPerTimedRun(i) - 1);
      node.total *= runsPerTimedRun(i);
      parent.total += node.total;
    }
  }

  /// In real code a probe costs more than its calibration shows, as it breaks the processor's stride. A loop
  /// with enough untimed iterations tells by how much.
  std::optional<double> excessPerPiece(std::size_t index) const {
    const Measured& loop = measured_[index];
    const double untimed = double(profile_.nodes[index].iterations) - double(loop.detailed);
    if (loop.detailed == 0 || untimed < double(loop.detailed)) return std::nullopt;
    const double expected = loop.blind / untimed * double(loop.detailed);
    return std::clamp((loop.total - loop.blind - expected) / loop.pieces, 0.0, probeCost_);
  }

  void shareOut() {
    profile_.nodes[0].seconds = std::max(measured_[0].total, 0.0);
    std::vector<double> excess(measured_.size(), 0);
    for (std::size_t i = 0; i < measured_.size(); ++i) {
      excess[i] = excessPerPiece(i).value_or(excess[profile_.nodes[i].parent]);
      shareOut(i, excess[i]);
    }
  }

  void shareOut(std::size_t index, double excess) {
    const Profile::Node& node = profile_.nodes[index];
    const auto seenIn = [&](std::size_t child) {
      return std::max(measured_[child].total - excess * measured_[child].pieces, 0.0);
    };
    double seen = std::max(measured_[index].own - excess * measured_[index].ownPieces, 0.0);
    for (const std::size_t child : node.children) seen += seenIn(child);
    // A hair less, so that rounding cannot take the children's sum past the whole.
    const double scale = seen > 0 ? node.seconds / seen * (1 - 1e-12) : 0;
    for (const std::size_t child : node.children) profile_.nodes[child].seconds = seenIn(child) * scale;
  }

  void scaleCounts() {
    std::vector<double> scaleUnder(measured_.size(), 1);
    for (std::size_t i = 1; i < measured_.size(); ++i) {
      Profile::Node& node = profile_.nodes[i];
      const double scale = scaleUnder[node.parent];
      const double perRun = scale * runsPerTimedRun(i);
      const auto detailed = double(measured_[i].detailed);
      scaleUnder[i] = detailed > 0 ? perRun * double(node.iterations) / detailed : perRun;
      node.runs = std::llround(double(node.runs) * scale);
      node.iterations = std::llround(double(node.iterations) * perRun);
    }
  }

  ByteReader in_;
  const Legend& legend_;
  double ticksPerSecond_ = 0;
  double probeCost_ = 0;
  Profile profile_;
  std::vector<Measured> measured_;
};

} // namespace

std::uint32_t Legend::stamp() const {
  std::string text = std::to_string(blank.fingerprint);
  for (const Site& site : sites)
    text += fmt::format(" {} {} {}", site.place.function, nameOf(site.place.kind), site.place.position);
  return checksumOf(text);
}

Profile readRawProfile(std::string_view bytes, const Legend& legend, const std::string& origin) {
  return RawReader(bytes, legend, origin).read();
}

} // namespace heddle::model

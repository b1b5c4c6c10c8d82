// Adding one profile to another, within a bound on the size of the samples.
#include "model/profile.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace heddle::model {
namespace {

using Samples = Profile::Samples;

constexpr std::size_t window = 64;
constexpr std::size_t mostRows = 64 * window;
constexpr std::size_t mostSampleBytes = 1'500'000;

/// The file's last component is enough, and stays the same when the sources are named from elsewhere.
auto keyOf(const plan::Place& place) {
  return std::tuple(place.kind, place.position, place.function,
                    std::filesystem::path(place.file).filename().string());
}

/// Gives each node of `more` its like in `profile`, which gains those that it lacks.
std::vector<std::size_t> matchNodes(Profile& profile, const Profile& more) {
  const std::size_t known = profile.nodes.size();
  std::vector<std::size_t> likes(more.nodes.size(), 0);
  for (std::size_t i = 1; i < more.nodes.size(); ++i) {
    const Profile::Node& node = more.nodes[i];
    const std::size_t parent = likes[node.parent];
    std::vector<std::size_t>& siblings = profile.nodes[parent].children;
    const auto like = std::ranges::find_if(siblings, [&](std::size_t sibling) {
      const plan::Place& place = profile.nodes[sibling].place;
      return sibling < known && place.position == node.place.position && keyOf(place) == keyOf(node.place);
    });
    likes[i] = like == siblings.end() ? profile.nodes.size() : *like;
    if (likes[i] < profile.nodes.size()) continue;
    siblings.push_back(likes[i]);
    profile.nodes.push_back({.place = node.place, .parent = parent});
  }
  return likes;
}

/// Appends the rows of `from`. `to` has all of its columns.
void appendRows(Samples& to, const Samples& from, std::uint64_t earlierRuns) {
  std::vector<std::size_t> offsets;
  offsets.reserve(from.columns.size());
  for (const std::size_t column : from.columns)
    offsets.push_back(std::ranges::find(to.columns, column) - to.columns.begin());
  for (std::size_t row = 0; row < from.rows.size(); ++row) {
    const std::size_t start = to.seconds.size();
    to.rows.push_back(from.rows[row]);
    to.rows.back().run += earlierRuns;
    to.seconds.resize(start + to.columns.size());
    for (std::size_t i = 0; i < offsets.size(); ++i)
      to.seconds[start + offsets[i]] = from.seconds[row * offsets.size() + i];
  }
}

bool follows(const Profile::Iteration& row, const Profile::Iteration& before) {
  return row.run == before.run ? row.number == before.number + 1 : row.number == 0;
}

/// Keeps every other window.
void halve(Samples& samples) {
  Samples kept{.columns = samples.columns};
  const auto width = std::ssize(samples.columns);
  std::size_t start = 0;
  bool keeps = true;
  for (std::size_t row = 0; row < samples.rows.size(); ++row) {
    if (row > 0 && (row - start == window || !follows(samples.rows[row], samples.rows[row - 1]))) {
      start = row;
      keeps = !keeps;
    }
    if (!keeps) continue;
    kept.rows.push_back(samples.rows[row]);
    std::copy_n(samples.seconds.begin() + std::ptrdiff_t(row) * width, width,
                std::back_inserter(kept.seconds));
  }
  samples = std::move(kept);
}

/// Thins the denser of the two first, so that rows stay about evenly spaced over all iterations.
void addSamples(Profile::Node& node, Samples more, std::uint64_t moreIterations) {
  Samples& own = node.samples;
  while (own.rows.size() + more.rows.size() > mostRows) {
    const bool ownIsDenser =
        double(own.rows.size()) * double(moreIterations) > double(more.rows.size()) * double(node.iterations);
    halve((ownIsDenser && own.rows.size() > window) || more.rows.size() <= window ? own : more);
  }
  Samples joined{.columns = own.columns};
  for (const std::size_t column : more.columns)
    if (std::ranges::count(joined.columns, column) == 0) joined.columns.push_back(column);
  appendRows(joined, own, 0);
  appendRows(joined, more, node.runs);
  own = std::move(joined);
}

std::size_t bytesOf(const Samples& samples) {
  return (samples.seconds.size() + samples.rows.size()) * sizeof(float);
}

/// The loops that have the most bytes for their time give way first, down to one window and then to none.
void limitSamples(Profile& profile) {
  std::size_t bytes = 0;
  std::multimap<double, Profile::Node*> byWorth;
  const auto offer = [&](Profile::Node& node) {
    bytes += bytesOf(node.samples);
    if (!node.samples.rows.empty()) byWorth.emplace(node.seconds / double(bytesOf(node.samples)), &node);
  };
  std::ranges::for_each(profile.nodes, offer);
  while (bytes > mostSampleBytes) {
    Profile::Node& node = *byWorth.extract(byWorth.begin()).mapped();
    bytes -= bytesOf(node.samples);
    if (node.samples.rows.size() > window)
      halve(node.samples);
    else
      node.samples = {};
    offer(node);
  }
}

void addTrips(std::vector<Profile::Trips>& all, const std::vector<Profile::Trips>& more) {
  std::map<decltype(keyOf({})), std::size_t> indices;
  for (std::size_t i = 0; i < all.size(); ++i) indices.emplace(keyOf(all[i].loop), i);
  for (const Profile::Trips& trips : more) {
    const auto found = indices.find(keyOf(trips.loop));
    Profile::Trips& sum = found == indices.end() ? all.emplace_back(trips.loop) : all[found->second];
    sum.runs += trips.runs;
    sum.iterations += trips.iterations;
  }
}

} // namespace

void merge(Profile& profile, const Profile& more) {
  const std::vector<std::size_t> likes = matchNodes(profile, more);
  for (std::size_t i = 0; i < more.nodes.size(); ++i) {
    const Profile::Node& added = more.nodes[i];
    Profile::Node& node = profile.nodes[likes[i]];
    Samples samples = added.samples;
    for (std::size_t& column : samples.columns) column = likes[column];
    addSamples(node, std::move(samples), added.iterations);
    node.runs += added.runs;
    node.iterations += added.iterations;
    node.seconds += added.seconds;
  }
  addTrips(profile.trips, more.trips);
  profile.trainingRuns += more.trainingRuns;
  limitSamples(profile);
}

} // namespace heddle::model

// The profile file. docs/profiles.md describes it.
#include "model/profile.h"
#include "model/profile_bytes.h"
#include "model/profile_shape.h"

#include <climits>

namespace heddle::model {
namespace {

constexpr ByteFormat format{"heddle profile\n", 1, "profile"};

void write(ByteWriter& out, const plan::Place& place) {
  out.number(static_cast<std::uint64_t>(place.kind));
  out.text(place.file);
  out.text(place.function);
  out.number(place.position);
}

plan::Place readPlace(ByteReader& in) {
  return {.kind = static_cast<plan::Place::Kind>(in.below(static_cast<int>(plan::Place::Kind::Call) + 1)),
          .file = in.text(),
          .function = in.text(),
          .position = static_cast<int>(in.below(INT_MAX))};
}

void write(ByteWriter& out, const Profile::Samples& samples) {
  out.number(samples.columns.size());
  for (const std::size_t column : samples.columns) out.number(column);
  out.number(samples.rows.size());
  for (const Profile::Iteration& row : samples.rows)
    for (const std::uint64_t value : {row.run, row.number, row.outer}) out.number(value);
  for (const float seconds : samples.seconds) out.shortReal(seconds);
}

Profile::Samples readSamples(ByteReader& in, std::size_t nodeCount) {
  Profile::Samples samples;
  samples.columns.resize(in.count());
  for (std::size_t& column : samples.columns) column = in.below(nodeCount);
  samples.rows.resize(in.count(3 + samples.columns.size() * sizeof(float)));
  for (Profile::Iteration& row : samples.rows) row = {in.number(), in.number(), in.number()};
  samples.seconds.resize(samples.rows.size() * samples.columns.size());
  for (float& seconds : samples.seconds) seconds = in.shortReal();
  return samples;
}

void write(ByteWriter& out, const Profile::Node& node) {
  write(out, node.place);
  out.number(node.parent);
  out.number(node.runs);
  out.number(node.iterations);
  out.real(node.seconds);
  write(out, node.samples);
}

std::vector<Profile::Node> readNodes(ByteReader& in) {
  std::vector<Profile::Node> nodes;
  const std::size_t count = in.count();
  in.require(count > 0);
  for (std::size_t i = 0; i < count; ++i) {
    nodes.push_back({.place = readPlace(in),
                     .parent = in.below(std::max<std::size_t>(i, 1)),
                     .runs = in.number(),
                     .iterations = in.number(),
                     .seconds = in.real(),
                     .samples = readSamples(in, count)});
    if (i > 0) nodes[nodes.back().parent].children.push_back(i);
  }
  return nodes;
}

} // namespace

std::string toBytes(const Profile& profile) {
  ByteWriter out(format);
  out.number(profile.fingerprint);
  out.number(profile.trainingRuns);
  out.number(profile.functions.size());
  for (const Profile::Function& function : profile.functions) {
    out.text(function.file);
    out.text(function.name);
    out.number(function.fingerprint);
  }
  out.number(profile.nodes.size());
  for (const Profile::Node& node : profile.nodes) write(out, node);
  out.number(profile.trips.size());
  for (const Profile::Trips& trips : profile.trips) {
    write(out, trips.loop);
    out.number(trips.runs);
    out.number(trips.iterations);
  }
  return out.finish();
}

Profile readProfile(std::string_view bytes, const std::string& origin) {
  ByteReader in(format, bytes, origin);
  Profile profile{.fingerprint = static_cast<std::uint32_t>(in.number()), .trainingRuns = in.number()};
  for (std::size_t left = in.count(); left > 0; --left)
    profile.functions.push_back({in.text(), in.text(), static_cast<std::uint32_t>(in.number())});
  profile.nodes = readNodes(in);
  for (std::size_t left = in.count(); left > 0; --left)
    profile.trips.push_back({readPlace(in), in.number(), in.number()});
  in.finish();
  in.require(isWellShaped(profile));
  return profile;
}

} // namespace heddle::model

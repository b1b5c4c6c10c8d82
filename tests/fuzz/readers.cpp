#include "readers.h"

#include "analysis/library.h"
#include "model/platform.h"
#include "model/profile_bytes.h"
#include "model/profile_raw.h"
#include "partition/divide.h"
#include "partition/read.h"
#include "plan/place.h"
#include "support/files.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>

namespace heddle::fuzz {
namespace {

/// What heddle writes it must read again, to the same value.
template <class Read, class Write> void checkRoundTrip(const std::string& bytes, Read read, Write write) {
  const std::string written = write(read(bytes));
  try {
    ensure(write(read(written)) == written, "a second round trip changes the file");
  } catch (const InputError& error) {
    bug(fmt::format("heddle's own output is refused: {}", error.what()));
  }
}

/// A diagnostic finds its excerpt by the offset and the column.
void checkLocation(const ir::Location& at) {
  ensure(!at || (at.offset <= at.file->text.size() && at.line >= 1 && at.column - 1 <= at.offset),
         "an error points outside its file");
}

void parSpec(const std::string& bytes) {
  try {
    checkRoundTrip(
        bytes, [](const std::string& text) { return plan::readParSpec({"input", text}); }, plan::toParSpec);
  } catch (const plan::PlanError& error) {
    checkLocation(error.location());
    throw;
  }
}

void platform(const std::string& bytes) {
  const auto read = [](const std::string& text) { return model::readPlatform(text, "input"); };
  checkRoundTrip(bytes, read, model::toToml);
  ensure(!model::toJson(read(bytes)).empty(), "a platform has no JSON");
}

/// Mutations would never keep a checksum right, so the corpus has profiles without one.
std::string withChecksum(std::string bytes) {
  std::uint32_t sum = model::checksumOf(bytes);
  for (; sum >= 0x80; sum >>= 7) bytes += static_cast<char>(sum | 0x80);
  return bytes + static_cast<char>(sum);
}

/// The model relies on all of this.
void checkSamples(const model::Profile& profile, std::size_t loop) {
  const auto& [columns, rows, seconds] = profile.nodes[loop].samples;
  ensure(seconds.size() == rows.size() * columns.size(), "samples lack cells");
  ensure(columns.empty() ? rows.empty() : columns.front() == loop, "samples do not start with their loop");
  for (std::size_t column : columns) {
    while (column > loop) column = profile.nodes[column].parent;
    ensure(column == loop, "a column is not under its loop");
  }
}

void checkProfile(const model::Profile& profile) {
  for (std::size_t node = 0; node < profile.nodes.size(); ++node) checkSamples(profile, node);
  model::Profile twice = profile;
  merge(twice, profile);
  for (const model::Profile::Node& node : twice.nodes)
    ensure(std::isfinite(node.seconds), "a time overflows");
  const auto read = [](const std::string& bytes) { return model::readProfile(bytes, "input"); };
  try {
    checkRoundTrip(toBytes(profile), read, model::toBytes);
  } catch (const InputError& error) {
    bug(fmt::format("an accepted profile cannot be saved: {}", error.what()));
  }
}

void profile(const std::string& bytes) { checkProfile(model::readProfile(withChecksum(bytes), "input")); }

void rawProfile(const std::string& bytes) {
  model::Legend legend{.blank = {.nodes = {{}}}};
  for (const auto kind : {plan::Place::Kind::Loop, plan::Place::Kind::Statement, plan::Place::Kind::Call})
    for (const int position : {1, 2})
      legend.sites.push_back({{.kind = kind, .function = "f", .position = position}, position == 1});
  checkProfile(readRawProfile(withChecksum(bytes), legend, "input"));
}

/// Reads a graph, and its coordinates if there are any, and cuts it.
void mesh(const ir::File& edges, const ir::File* points) {
  try {
    partition::Graph graph = partition::readGraph(edges);
    if (points) readCoordinates(*points, graph);
    const int parts = std::min(graph.vertices(), 3);
    for (const std::int32_t part : divide(graph, parts, partition::Method::Gde).part)
      ensure(part >= 0 && part < parts, "a vertex is in no part");
  } catch (const partition::FormatError& error) {
    checkLocation(error.location);
    throw;
  }
}

void graph(const std::string& bytes) { mesh({"input", bytes}, nullptr); }

void coordinates(const std::string& bytes) {
  const ir::File points{"input", bytes};
  mesh({"square", "4 4\n2 4\n1 3\n2 4\n1 3\n"}, &points);
}

/// For a program with `table`, `fir(void*, int)` and `say(void*, ...)`.
void effects(const std::string& bytes) {
  const ir::Type pointer{.kind = ir::TypeKind::Pointer}, integer{.kind = ir::TypeKind::Integer};
  const ir::Type fixed{.parameters = {&pointer, &integer}},
      variadic{.parameters = {&pointer}, .isVariadic = true};
  ir::Program program;
  program.functions = {&program.make(ir::Function{"fir", &fixed}),
                       &program.make(ir::Function{"say", &variadic})};
  program.statics = {&program.make(ir::Variable{.name = "table"})};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  const std::string path = fmt::format("/dev/fd/{}", fileno(file.get()));
  writeFile(path, bytes);
  analysis::Library().readEffectsFile(path, program);
}

constexpr Reader all[] = {{"parspec", parSpec}, {"profile", profile},   {"raw-profile", rawProfile},
                          {"graph", graph},     {"platform", platform}, {"coordinates", coordinates},
                          {"effects", effects}};

} // namespace

bool Reader::accepts(const std::string& bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const InputError& error) {
    ensure(toPrintable(error.what()) == error.what(), "a message is not printable");
    return false;
  }
}

std::span<const Reader> readers() { return all; }

} // namespace heddle::fuzz

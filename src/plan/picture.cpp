#include "plan/picture.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::plan {

void Picture::connect(Edge::Kind kind, std::size_t from, std::size_t to, const std::string& variable) {
  auto edge = std::ranges::find_if(
      edges, [&](const Edge& each) { return each.kind == kind && each.from == from && each.to == to; });
  if (edge == edges.end()) edge = edges.insert(edge, {kind, from, to});
  if (std::ranges::count(edge->variables, variable) == 0) edge->variables.push_back(variable);
}

Picture pictureOfThreads(const Section& section) {
  Picture picture;
  const Section named = withThreadNames(section);
  for (const Thread& thread : named.threads) {
    Picture::Box box{.name = thread.name};
    for (const Range& range : thread.ranges) box.notes.push_back(toText(range));
    if (thread.replicas != 1)
      box.notes.push_back(thread.replicas ? fmt::format("{} replicas", *thread.replicas) : "replicated");
    if (thread.core) box.notes.push_back(fmt::format("on core {}", *thread.core));
    picture.boxes.push_back(std::move(box));
  }
  return picture;
}

} // namespace heddle::plan

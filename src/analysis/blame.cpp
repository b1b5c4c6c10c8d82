#include "analysis/blame.h"

#include <filesystem>
#include <fmt/format.h>

namespace heddle::analysis {
namespace {

using Kind = Dependence::Kind;

void point(Refusal& refusal, const Dependence::End& end, std::string message) {
  refusal.evidence.push_back({end.location, std::move(message)});
  if (end.call && (end.call.file != end.location.file || end.call.offset != end.location.offset))
    refusal.evidence.push_back({end.call, "which the loop reaches through this call"});
}

std::string laterIteration(const Dependence& edge) {
  if (!edge.distance) return "a later iteration";
  return *edge.distance == 1 ? "the next iteration" : fmt::format("the iteration {} later", *edge.distance);
}

std::string remedyFor(const Dependence& edge) {
  const std::string& name = edge.from.name;
  switch (edge.kind) {
  case Kind::Flow:
    return fmt::format(
        "compute '{}' without its value from other iterations, or move that part to a loop of its own", name);
  case Kind::Anti: return fmt::format("read from a copy of '{}' that the loop does not write", name);
  default:
    return fmt::format("give each iteration its own part of '{}', at an offset that follows the counter",
                       name);
  }
}

} // namespace

Refusal blame(Reason reason, const Dependence& edge, const Loop& loop) {
  const std::string &name = edge.from.name, &other = edge.to.name;
  const char* first = edge.kind == Kind::Anti ? "reads" : "writes";
  const char* second = edge.kind == Kind::Flow ? "read" : "write";
  Refusal refusal{.reason = reason, .culprit = name};
  switch (reason) {
  case Reason::MayAlias:
    refusal.message =
        fmt::format("'{}' and '{}' may overlap, and no test on entry can rule that out", name, other);
    refusal.remedy =
        "pass all of the program's sources in one command, or make these pointers 'restrict' parameters";
    break;
  case Reason::FloatReduction: {
    const ir::Location& at = loop.stmt->location;
    refusal.message =
        fmt::format("'{}' accumulates floating-point values, whose rounding depends on their order", name);
    refusal.remedy = fmt::format("if the last bits may change, allow it with 'reassociate={}:{}'",
                                 std::filesystem::path(at.file->path).filename().string(), at.line);
    break;
  }
  case Reason::LiveScratch:
    refusal.message =
        fmt::format("several iterations write '{}', and what they leave there may be read afterwards", name);
    refusal.remedy = fmt::format("if '{}' is scratch space, declare it inside the loop", name);
    break;
  default:
    refusal.message =
        fmt::format("one iteration {} '{}' and {} may {} it", first, name, laterIteration(edge), second);
    refusal.remedy = remedyFor(edge);
  }
  point(refusal, edge.from, fmt::format("one iteration {} '{}' here", first, name));
  point(refusal, edge.to, fmt::format("{} may {} '{}' here", laterIteration(edge), second, other));
  return refusal;
}

Refusal overBudget(const TooComplex& cause) {
  return {.reason = Reason::OverBudget,
          .message = cause.what(),
          .remedy = "split the loop, or simplify its subscripts and conditions"};
}

} // namespace heddle::analysis

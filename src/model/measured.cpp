#include "model/measured.h"

#include "ir/walk.h"
#include "plan/place.h"

#include <algorithm>
#include <set>

namespace heddle::model {
namespace {

Measured::Code codeAt(const ir::Program& program, const plan::Place& place) {
  if (place.function.empty() || !plan::definesFunction(program, place)) return {};
  const plan::Found found = plan::find(program, place);
  if (found.call) return {found.function, found.call, nullptr, found.call};
  return {found.function, found.stmt, found.stmt, nullptr};
}

} // namespace

Measured::Measured(const Profile& profile, const ir::Program& program) : profile_(profile) {
  for (const Profile::Node& node : profile.nodes) {
    code_.push_back(codeAt(program, node.place));
    if (code_.back().node) contexts_.emplace(code_.back().node, code_.size() - 1);
  }
  for (const Profile::Trips& each : profile.trips)
    if (const ir::Stmt* loop = codeAt(program, each.loop).stmt; loop && each.runs > 0)
      trips_[loop] = double(each.iterations) / double(each.runs);
}

double Measured::ownSeconds(std::size_t context) const {
  double seconds = (*this)[context].seconds;
  for (const std::size_t child : (*this)[context].children) seconds -= (*this)[child].seconds;
  return std::max(seconds, 0.0);
}

double Measured::seconds(const ir::Stmt& stmt) const {
  std::set<std::size_t> inside;
  for (const ir::Node* node : nodesIn(stmt))
    for (auto [entry, end] = contexts_.equal_range(node); entry != end; ++entry) inside.insert(entry->second);
  double seconds = 0;
  for (const std::size_t context : inside)
    seconds += inside.contains((*this)[context].parent) ? 0 : (*this)[context].seconds;
  return seconds;
}

std::optional<double> Measured::trips(const ir::Stmt& loop) const {
  const auto found = trips_.find(&loop);
  return found == trips_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<const ir::Node*> nodesIn(const ir::Stmt& root) {
  std::vector<const ir::Node*> nodes;
  ir::forEachStmt(root, [&](const ir::Stmt& stmt) { nodes.push_back(&stmt); });
  ir::forEachExpr(root, [&](const ir::Expr& expr) { nodes.push_back(&expr); });
  return nodes;
}

} // namespace heddle::model

// A profile beside the program that it is for.
#include "model/profile.h"

#include "plan/place.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

namespace heddle::model {
namespace {

/// A function by its file's last component and its name, since a build may run in another directory.
using Names = std::pair<std::string, std::string>;

Names namesOf(const std::string& file, const std::string& function) {
  return {std::filesystem::path(file).filename(), function};
}

std::vector<const ir::Function*> definitionsIn(const ir::Program& program) {
  std::vector<const ir::Function*> functions;
  for (const ir::Unit* unit : program.units)
    for (const ir::Function* function : unit->functions)
      if (function->body && function->unit == unit) functions.push_back(function);
  return functions;
}

[[noreturn]] void stale(const std::string& origin, const Names& names, std::string_view what) {
  throw InputError(
      fmt::format("the profile '{}' is stale: the function '{}' of '{}' {}; run heddle profile again", origin,
                  toPrintable(names.second), toPrintable(names.first), what));
}

bool isSame(const plan::Place& a, const plan::Place& b) {
  return std::tie(a.kind, a.position, a.function, a.file) == std::tie(b.kind, b.position, b.function, b.file);
}

/// As in recursion. The node further out has its time already.
bool liesInItself(const Profile& profile, const Profile::Node& node) {
  for (std::size_t above = node.parent; above != 0; above = profile.nodes[above].parent)
    if (isSame(profile.nodes[above].place, node.place)) return true;
  return false;
}

} // namespace

Profile blankProfile(const ir::Program& program) {
  Profile profile{.nodes = {{}}};
  for (const ir::Function* function : definitionsIn(program)) {
    profile.functions.push_back({function->unit->file->path, function->name, plan::fingerprintOf(*function)});
    profile.fingerprint += profile.functions.back().fingerprint;
  }
  return profile;
}

void checkProfileFits(const Profile& profile, const ir::Program& program, const std::string& origin) {
  std::map<Names, std::set<std::uint32_t>> known;
  for (const Profile::Function& function : profile.functions)
    known[namesOf(function.file, function.name)].insert(function.fingerprint);
  std::set<Names> present;
  for (const Profile::Function& function : blankProfile(program).functions) {
    const Names names = *present.insert(namesOf(function.file, function.name)).first;
    const auto found = known.find(names);
    if (found == known.end() && !program.isPartial) stale(origin, names, "is new");
    if (found != known.end() && !found->second.contains(function.fingerprint))
      stale(origin, names, "has changed");
  }
  for (const auto& [names, fingerprints] : known)
    if (!program.isPartial && !present.contains(names)) stale(origin, names, "is not among the sources");
}

std::vector<LoopCost> loopCosts(const Profile& profile, const ir::Program& program) {
  std::vector<LoopCost> costs;
  std::map<const ir::Stmt*, std::size_t> indices;
  const double whole = profile.nodes.front().seconds;
  for (const Profile::Node& node : profile.nodes | std::views::drop(1)) {
    if (node.place.kind != plan::Place::Kind::Loop || !definesFunction(program, node.place)) continue;
    const plan::Found found = find(program, node.place);
    const auto [entry, isNew] = indices.try_emplace(found.stmt, costs.size());
    if (isNew) costs.push_back({found.function, found.stmt});
    LoopCost& cost = costs[entry->second];
    cost.share += whole > 0 && !liesInItself(profile, node) ? node.seconds / whole : 0;
    cost.runs += node.runs;
    cost.iterations += node.iterations;
  }
  for (const Profile::Trips& trips : profile.trips) {
    if (!definesFunction(program, trips.loop)) continue;
    if (const auto entry = indices.find(find(program, trips.loop).stmt); entry != indices.end())
      std::tie(costs[entry->second].runs, costs[entry->second].iterations) =
          std::pair(trips.runs, trips.iterations);
  }
  std::ranges::stable_sort(costs, std::greater{}, &LoopCost::share);
  return costs;
}

} // namespace heddle::model

#include "search/rank_loops.h"

#include "ir/walk.h"
#include "strategy/irregular/keys.h"
#include "strategy/irregular/scatter.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace heddle::search {
namespace {

using analysis::Atom;
using analysis::AtomId;
using analysis::AtomKind;
using analysis::Object;
using distribute::Area;
using distribute::Kind;
using model::Footprint;
using model::Spread;
using model::SpreadLoop;

/// What the runtime counts as an operation of `memcpy`.
constexpr double bytesPerOperation = 8;
constexpr double slotBytes = sizeof(void*);
constexpr std::size_t mostWeights = 32;

Spread spreadOf(const distribute::Region& region) {
  switch (region.kind) {
  case Kind::Scatter: return Spread::Scatter;
  case Kind::Wavefront: return Spread::Wavefront;
  case Kind::Relay: return Spread::Relay;
  default: return region.schedule == plan::Schedule::Cyclic ? Spread::Cycles : Spread::Blocks;
  }
}

std::string nameOf(const ir::Location& location) {
  return fmt::format("{}:{}", location.file->path, location.line);
}

double meanSeconds(const model::Profile::Node& node) {
  return node.seconds / std::max(double(node.runs), 1.0);
}

/// The mean time of the sampled iterations in each stretch. One without samples is like the one before it.
std::vector<double> weightsOf(const model::Profile::Samples& samples, double trips) {
  if (samples.rows.empty() || trips < 2) return {};
  const auto count = std::size_t(std::min(trips, double(mostWeights)));
  std::vector<double> weights(count), rows(count);
  for (std::size_t row = 0; row < samples.rows.size(); ++row) {
    const auto at =
        std::size_t(std::min(double(samples.rows[row].number) / trips * double(count), double(count - 1)));
    weights[at] += samples.seconds[row * samples.columns.size()];
    ++rows[at];
  }
  for (std::size_t i = 0; i < count; ++i)
    weights[i] = rows[i] > 0 ? weights[i] / rows[i] : i > 0 ? weights[i - 1] : 0;
  return weights;
}

/// How often `stmt` adds to an ordered sum, if every branch is taken.
double termsIn(const ir::Stmt& stmt, const strategy::irregular::Scatter& scatter, const LoopSizes& sizes) {
  if (const auto update = scatter.updates.find(&stmt); update != scatter.updates.end()) {
    const ir::Variable* target = update->second.target->variable;
    return target && scatter.sums.contains(target) ? 1 : 0;
  }
  double terms = 0;
  for (const ir::Stmt* child : stmt.stmts) terms += child ? termsIn(*child, scatter, sizes) : 0;
  return stmt.isLoop() && terms > 0 ? terms * sizes.tripsOf(stmt) : terms;
}

bool leavesResult(const analysis::Scalar& scalar) {
  using enum analysis::Scalar::Role;
  return scalar.role != Input && scalar.role != Induction && scalar.role != Private;
}

/// The size of the others is that of their arrays, which other loops may tell.
bool isBounded(const Area& area) { return !area.isWhole && !area.keyedRows; }

} // namespace

RankLoops::RankLoops(const analysis::Facts& facts, const model::Measured& measured,
                     const std::vector<distribute::Region>& regions, model::RankProgram& program)
    : facts_(facts), measured_(measured), program_(program), sizes_(facts, measured) {
  std::vector<Site> sites;
  for (const distribute::Region& region : regions) {
    const std::size_t before = sites.size();
    for (std::size_t context = 0; context < measured.size(); ++context)
      if (measured.code(context).stmt == region.loop().stmt)
        sites.push_back({&region, program.regions.size(), context, {sizes_, region.facts(), context}});
    program.regions.push_back({nameOf(region.loop().stmt->location), spreadOf(region)});
    if (sites.size() == before)
      program.assumptions.push_back(program.regions.back().name +
                                    ": the profile has no time for it, so it is left out");
    for (const Area& area : region.areas)
      for (const Object* object : region.objectsOf(area))
        if (std::ranges::count(objects_, object) == 0) objects_.push_back(object);
  }
  for (const Object* object : objects_)
    program.arrays.push_back({.isOnStack = object->variable && object->variable->isLocal()});
  extents_ = rowBytes_ = std::vector<double>(objects_.size());
  for (Site& site : sites) site.sizes.complete();
  for (Site& site : sites) measureRows(site);
  for (Site& site : sites) addLoop(site);
  for (Site& site : sites) {
    addOpenFootprints(site, program.loops[loops_.at(site.context)]);
    for (const std::string& what : site.sizes.assumed()) assume(site, what);
  }
  for (std::size_t context = 0; context < measured.size(); ++context) addFill(context);
}

std::optional<std::size_t> RankLoops::loopAt(std::size_t context) const {
  const auto found = loops_.find(context);
  return found == loops_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::size_t> RankLoops::arraysOf(const analysis::ObjectSet& objects) const {
  std::vector<std::size_t> arrays;
  for (std::size_t i = 0; i < objects_.size(); ++i)
    if (objects.contains(*objects_[i])) arrays.push_back(i);
  return arrays;
}

void RankLoops::assume(const Site& site, const std::string& what) {
  const std::string text = fmt::format("{}: {}", program_.regions[site.index].name, what);
  if (std::ranges::count(program_.assumptions, text) == 0) program_.assumptions.push_back(text);
}

void RankLoops::measureRows(Site& site) {
  const double last = site.sizes.tripsOf(site.region->facts().trace.counter) - 1;
  for (const Area& area : site.region->areas) {
    if (!area.slots) continue;
    const double reach = site.sizes.valueOf(area.end) + std::max(site.sizes.valueOf(area.stride) * last, 0.0);
    for (const std::size_t array : arraysOf(site.region->objectsOf(area)))
      rowBytes_[array] = std::max(rowBytes_[array], std::round(reach));
  }
}

/// The rows of a table are taken to lie one after the other.
void RankLoops::flattenRows(Site& site, const distribute::Slots& slots, Footprint& footprint) const {
  double pitch = 0;
  for (const std::size_t array : footprint.arrays) pitch = std::max(pitch, rowBytes_[array]);
  footprint.begin += site.sizes.valueOf(slots.begin) / slotBytes * pitch;
  footprint.end += (site.sizes.valueOf(slots.end) / slotBytes - 1) * pitch;
  footprint.stride += site.sizes.valueOf(slots.stride) / slotBytes * pitch;
}

void RankLoops::addLoop(Site& site) {
  const distribute::Region& region = *site.region;
  const strategy::irregular::Study& study = *region.study;
  const model::Profile::Node& node = measured_[site.context];
  SpreadLoop loop{.region = site.index,
                  .spread = spreadOf(region),
                  .trips = std::round(site.sizes.tripsOf(region.facts().trace.counter)),
                  .seconds = meanSeconds(node),
                  .hasResults = std::ranges::any_of(region.facts().scalars, leavesResult),
                  .joinsKeys = study.keys && study.keys->keyCount > 1,
                  .hasScratch = std::ranges::any_of(region.areas, &Area::isScratch)};
  // Where iterations are alike, their samples differ only by noise.
  if (study.estimate.isSloped || study.estimate.isGuess) loop.weights = weightsOf(node.samples, loop.trips);
  if (study.scatter) loop.termsEach = termsIn(region.loop().stmt->body(), *study.scatter, site.sizes);
  double operations = 0;
  for (const model::Estimate::Term& term : study.estimate.perIteration) {
    double product = term.operations;
    for (const analysis::Poly& factor : term.factors) product *= site.sizes.valueOf(factor);
    operations += product;
  }
  loop.operations = operations * loop.trips;
  for (const Area& area : region.areas)
    if (isBounded(area)) addFootprint(site, area, loop);
  loops_[site.context] = program_.loops.size();
  program_.loops.push_back(std::move(loop));
}

/// A parameter leads where its argument does. Pointers that may lead into the same arrays each start at
/// another.
std::vector<std::size_t> RankLoops::arraysAt(const ir::Variable* pointer, const analysis::ObjectSet& objects,
                                             const std::string& name, std::size_t context) {
  std::vector<std::size_t> arrays = arraysOf(objects);
  const ProgramSizes::Source source = pointer ? sizes_.sourceOf(*pointer, context) : ProgramSizes::Source();
  if (source.argument ? source.argument->type->isPointer()
                      : source.variable != pointer && source.variable->type->isPointer()) {
    const analysis::Targets& targets = source.argument ? facts_.pointsTo.ofValue(*source.argument)
                                                       : facts_.pointsTo.ofVariable(*source.variable);
    if (std::vector<std::size_t> fewer = arraysOf(targets.objects); !fewer.empty()) arrays = std::move(fewer);
  }
  if (arrays.size() < 2) return arrays;
  std::vector<std::string>& names = pointers_[arrays];
  const std::string& own = source.variable ? source.variable->name : name;
  if (std::ranges::count(names, own) == 0) names.push_back(own);
  const std::ptrdiff_t place = std::ranges::find(names, own) - names.begin();
  std::ranges::rotate(arrays, arrays.begin() + place % std::ssize(arrays));
  return arrays;
}

bool RankLoops::changesBetweenRuns(const Site& site, const analysis::Poly& poly) const {
  const analysis::Symbols& symbols = site.region->facts().symbols;
  return symbols.any(poly, [&](AtomId id) {
    return symbols[id].kind == AtomKind::Entry && sizes_.loopChanging(*symbols[id].variable, site.context);
  });
}

void RankLoops::addFootprint(Site& site, const Area& area, SpreadLoop& loop) {
  const analysis::Symbols& symbols = site.region->facts().symbols;
  const Atom& base = symbols[area.base];
  const ir::Variable* table = area.slots ? symbols[area.slots->table].variable : nullptr;
  const std::string& name = table ? sizes_.sourceOf(*table, site.context).variable->name : area.name;
  Footprint footprint{.arrays = arraysAt(base.kind == AtomKind::Entry ? base.variable : nullptr,
                                         base.targets.objects, name, site.context),
                      .begin = site.sizes.valueOf(area.begin),
                      .end = site.sizes.valueOf(area.end),
                      .stride = site.sizes.valueOf(area.stride),
                      .isWritten = area.isWritten,
                      .isKeyed = area.keyedRows != nullptr};
  if (isBounded(area) && footprint.begin >= footprint.end) return;
  if (area.slots) flattenRows(site, *area.slots, footprint);
  footprint.wanders = !area.isWritten && !area.moves() &&
                      changesBetweenRuns(site, area.slots ? area.slots->begin : area.begin);
  if (footprint.arrays.size() > 1)
    assume(site,
           fmt::format("'{}' leads into each of {} arrays in turn", area.name, footprint.arrays.size()));
  if (isBounded(area))
    for (const std::size_t array : footprint.arrays)
      extents_[array] =
          std::max(extents_[array], footprint.end + std::max(footprint.stride * (loop.trips - 1), 0.0));
  loop.footprints.push_back(std::move(footprint));
}

/// As far as other loops reach, or else as declared or allocated.
std::optional<double> RankLoops::bytesOf(const std::vector<std::size_t>& arrays, std::size_t context) const {
  double largest = 0;
  for (const std::size_t array : arrays) {
    const Object& object = *objects_[array];
    double bytes = extents_[array];
    if (bytes <= 0 && object.variable) bytes = double(object.variable->type->size.value_or(0));
    const ir::Function* allocator = object.allocation ? ir::directCallee(*object.allocation) : nullptr;
    if (bytes <= 0 && allocator) {
      const auto argument = [&](std::size_t i) {
        return i < object.allocation->operands.size()
                   ? sizes_.valueOf(object.allocation->operand(i), context).value_or(0)
                   : 0;
      };
      bytes = argument(object.allocation->operands.size() - 1) *
              (analysis::libraryName(*allocator) == "calloc" ? argument(1) : 1);
    }
    largest = std::max(largest, bytes);
  }
  return largest > 0 ? std::optional(largest) : std::nullopt;
}

void RankLoops::addOpenFootprints(Site& site, SpreadLoop& loop) {
  for (const Area& area : site.region->areas) {
    if (isBounded(area) || area.isScratch) continue;
    addFootprint(site, area, loop);
    Footprint& footprint = loop.footprints.back();
    const std::optional<double> bytes = bytesOf(footprint.arrays, site.context);
    if (footprint.isKeyed && bytes && footprint.stride > 0) {
      const double rows = std::ceil(*bytes / footprint.stride);
      loop.keys = loop.keys > 0 ? std::min(loop.keys, rows) : rows;
    }
    if (footprint.isKeyed) continue;
    footprint.end = bytes.value_or(0);
    if (bytes) continue;
    for (const analysis::Access& access : site.region->facts().trace.accesses) {
      if (access.base != area.base) continue;
      auto touched = double(area.element->size.value_or(1));
      for (const AtomId counter : access.counters) touched *= site.sizes.tripsOf(counter);
      footprint.end = std::max(footprint.end, std::round(touched));
    }
    assume(site, fmt::format("'{}' has {:.0f} bytes, an element for each access", area.name, footprint.end));
  }
  if (loop.spread != Spread::Scatter) return;
  if (loop.keys == 0) {
    loop.keys = loop.trips;
    assume(site, "it has as many keys as iterations");
  }
  assume(site, fmt::format("its {:.0f} keys {}, and are inspected once", loop.keys,
                           loop.joinsKeys ? "form an even mesh in two dimensions" : "are equally busy"));
}

/// The runtime spreads `memcpy` and `memset` over the ranks. One of unknown length counts as sequential code.
void RankLoops::addFill(std::size_t context) {
  const std::string_view name = libraryCallAt(measured_, context);
  const ir::Expr* call = measured_.code(context).call;
  if ((name != "memcpy" && name != "memset") || call->operands.size() != 4) return;
  const std::optional<double> bytes = sizes_.valueOf(call->operand(3), context);
  if (!bytes) return;
  SpreadLoop loop{
      .trips = *bytes, .seconds = meanSeconds(measured_[context]), .operations = *bytes / bytesPerOperation};
  for (std::size_t i = 1; i <= (name == "memcpy" ? 2 : 1); ++i) {
    const ir::Expr& pointer = call->operand(i);
    if (!pointer.type->isPointer()) return;
    const analysis::ObjectSet& objects = facts_.pointsTo.ofValue(pointer).objects;
    if (arraysOf(objects).size() != objects.size()) return;
    const ir::Variable* variable = ir::loadedVariable(ir::withoutImplicitCasts(pointer));
    loop.footprints.push_back({.arrays = arraysAt(variable, objects, std::to_string(i), context),
                               .end = 1,
                               .stride = 1,
                               .isWritten = i == 1,
                               .isFilled = i == 1});
  }
  const std::string title = fmt::format("{} {}", nameOf(call->location), name);
  std::vector<model::RankProgram::Region>& regions = program_.regions;
  loop.region = std::ranges::find(regions, title, &model::RankProgram::Region::name) - regions.begin();
  if (loop.region == regions.size()) regions.push_back({title});
  loops_[context] = program_.loops.size();
  program_.loops.push_back(std::move(loop));
}

std::string_view libraryCallAt(const model::Measured& measured, std::size_t context) {
  const ir::Expr* call = measured.code(context).call;
  const ir::Function* callee = call ? ir::directCallee(*call) : nullptr;
  return callee && !callee->body ? analysis::libraryName(*callee) : "";
}

} // namespace heddle::search

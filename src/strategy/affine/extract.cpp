// From a region's text to its Nest. The region is walked once, as a loop of one trip, and each stage below
// adds one aspect of the model.
#include "analysis/blame.h"
#include "analysis/obstacles.h"
#include "ir/walk.h"
#include "strategy/affine/extraction.h"
#include "transform/edits.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

constexpr std::size_t maxStatements = 64;
constexpr std::size_t maxAccesses = 1000;

const ir::Stmt* asLoop(const ir::Builder& build, const Region& region) {
  ir::Stmt loop;
  loop.kind = ir::StmtKind::For;
  loop.location = region.statements.front()->location;
  loop.exprs = {nullptr, nullptr};
  loop.stmts = {build.block(region.statements), nullptr};
  return &build.program.make(std::move(loop));
}

/// What it declares must be its own, and must bear being declared in several places.
void checkDeclarations(const Facts& facts, const Region& region, const Syntax& syntax) {
  if (!syntax.labels.empty()) notAffine("it has a label");
  for (const ir::Variable* variable : syntax.declared)
    if (!variable->isLocal() && !variable->type->isConst)
      notAffine(fmt::format("it declares the static '{}'", variable->name), variable->location,
                variable->name);
  for (const ir::Stmt* stmt : region.statements)
    if (stmt->kind == ir::StmtKind::DeclareOther)
      notAffine("it declares a type between its loops", stmt->location);
  if (std::ranges::all_of(region.statements, [](const ir::Stmt* stmt) { return stmt->variables.empty(); }))
    return;
  ir::forEachStmt(*region.function->body, [&](const ir::Stmt& block) {
    const auto last = std::ranges::find(block.stmts, region.statements.back());
    if (last == block.stmts.end()) return;
    for (const ir::Variable* variable : syntaxOfAll({last + 1, block.stmts.end()}).named)
      if (syntax.declared.contains(variable))
        notAffine(fmt::format("it declares '{}', which is used after it", variable->name), variable->location,
                  variable->name);
  });
  for (const ir::Stmt* stmt : region.statements)
    for (const ir::Variable* variable : stmt->variables)
      if (!facts.isPlain(*variable) || variable->type->declaration == stmt)
        notAffine(fmt::format("it declares '{}' between its loops", variable->name), variable->location,
                  variable->name);
}

RegionTrace walk(const Facts& facts, const Region& region, LoopFacts& loop, const VariableSet& hoisted) {
  if (const std::vector<Refusal> obstacles = findObstacles(facts, loop.loop); !obstacles.empty())
    throw transform::Declined{obstacles.front()};
  const Syntax& syntax = facts.syntax(loop.loop.stmt->body());
  if (syntax.continues) notAffine("it may leave by 'continue'", syntax.continues->location);
  checkDeclarations(facts, region, syntax);
  loop.setsErrno = facts.effects.of(*loop.loop.stmt).writes.contains(facts.pointsTo.object(Hidden::Errno));
  checkLibraryCalls(facts, loop);
  RegionTrace walked{.hoisted = hoisted};
  loop.trace = traceRegion(facts, loop.loop, loop.symbols, walked);
  if (loop.trace.accesses.size() > maxAccesses) throw TooComplex(maxAccesses, "accesses");
  loop.trips = 1;
  for (const ir::Variable* variable : loop.trace.plain)
    if (!syntax.assigned.contains(variable)) loop.scalars.push_back({variable});
  return walked;
}

void ruleOutWraps(Extraction& region) {
  Inputs& inputs = region.inputs;
  for (const RegionTrace::Obligation& each : region.walked.obligations) {
    const Cond path = inputs.straighten(each.path);
    if (!inputs.ensure(inputs.straighten(each.holds, path), path)) notAffine("one of its counters may wrap");
  }
  for (Access& access : region.trace.accesses) {
    region.nest.affine->renewBudget();
    const Access before = access;
    access.domain = inputs.straighten(access.domain);
    access.offset = inputs.straighten(access.offset, access.domain);
    access.size = inputs.straighten(access.size, access.domain);
    if (access.domain != before.domain || access.offset != before.offset) region.mayWrap.insert(&access);
  }
}

void addStatements(Extraction& region) {
  Nest& nest = region.nest;
  for (Piece& piece : region.pieces) {
    Cond path = inCoordinates(region.symbols, piece.scope(), piece.parts.front()->path);
    for (const auto& [counter, trips] : piece.scope().counters) path = path & atLeast(trips, 0);
    piece.instances = nest.affine->holds(path).coalesce();
    if (!region.inputs.isAffine(piece.instances, coordinatesOf(nest, piece.scope())))
      notAffine("whether a statement runs depends on data", piece.parts.front()->visit->stmt->location);
    Statement& statement = nest.statements.emplace_back(Statement{.domain = piece.instances,
                                                                  .loops = piece.scope().loops,
                                                                  .positions = piece.positions,
                                                                  .text = piece.text()});
    statement.domain = piece.instances.unbind_params(instanceTuple(nest, nest.statements.size() - 1));
    weigh(region.facts, piece, statement);
  }
}

/// Puts the statements in the order of the text, and drops those that never run and the arrays without uses.
void renumber(Nest& nest) {
  std::erase_if(nest.statements, [](const Statement& statement) { return statement.domain.is_empty(); });
  std::ranges::sort(nest.statements, {}, &Statement::positions);
  std::vector<Array> arrays;
  std::map<std::size_t, std::size_t> numbers;
  for (std::size_t index = 0; index < nest.statements.size(); ++index) {
    Statement& statement = nest.statements[index];
    const std::string name = fmt::format("S{}", index);
    statement.domain = isl::manage(isl_set_set_tuple_name(statement.domain.copy(), name.c_str()));
    for (Reference& reference : statement.references) {
      const auto [entry, isNew] = numbers.try_emplace(reference.array, arrays.size());
      if (isNew) arrays.push_back(nest.arrays[reference.array]);
      reference.array = entry->second;
      reference.elements =
          reference.elements.set_domain_tuple(name).set_range_tuple(fmt::format("A{}", reference.array));
    }
  }
  nest.arrays = std::move(arrays);
}

/// Gives all sets the same parameters, and makes sure that those can be evaluated.
void alignParameters(Extraction& region) {
  Nest& nest = region.nest;
  const auto forEachSet = [&](const auto& onSet, const auto& onMap) {
    nest.known = isl::manage(onSet(nest.known.copy()));
    for (Statement& statement : nest.statements) {
      statement.domain = isl::manage(onSet(statement.domain.copy()));
      for (Reference& reference : statement.references)
        reference.elements = isl::manage(onMap(reference.elements.copy()));
    }
  };
  nest.known = region.inputs.known().coalesce();
  forEachSet(isl_set_drop_unused_params, isl_map_drop_unused_params);
  isl::space all = nest.known.space();
  const auto gather = [&](isl_space* space) { all = isl::manage(isl_space_align_params(all.copy(), space)); };
  forEachSet([&](isl_set* set) { return gather(isl_set_get_space(set)), set; },
             [&](isl_map* map) { return gather(isl_map_get_space(map)), map; });
  forEachSet([&](isl_set* set) { return isl_set_align_params(set, all.copy()); },
             [&](isl_map* map) { return isl_map_align_params(map, all.copy()); });
  region.inputs.use(nest.known);
}

/// The new code will not declare them, so each use must have become one of a temporary.
void checkHoisted(const Extraction& region) {
  const Nest& nest = region.nest;
  for (const Statement& statement : nest.statements) {
    std::size_t uses = 0;
    const auto isHoisted = [&](const ir::Variable* variable) {
      return variable && region.walked.hoisted.contains(variable);
    };
    for (const ir::Stmt* stmt : statement.text)
      ir::forEachExpr(*stmt, [&](const ir::Expr& expr) { uses += isHoisted(expr.variable) ? 1 : 0; });
    for (const Reference& reference : statement.references)
      for (const ir::Expr* where : reference.where)
        uses -= nest.arrays[reference.array].isTemporary && isHoisted(rootVariable(*where)) ? 1 : 0;
    if (uses != 0) notAffine("a local array cannot become a temporary");
  }
}

void model(Extraction& region, Expansion expansion) {
  Nest& nest = region.nest;
  findParts(region);
  if (nest.loops.empty())
    notAffine("it has no loop with affine bounds and no other way out",
              nest.region.statements.front()->location);
  ruleOutWraps(region);
  chooseBoundScalars(region);
  if (region.pieces.size() > maxStatements) throw TooComplex(maxStatements, "statements");
  addStatements(region);
  addScalars(region);
  addArrays(region);
  for (Statement& statement : nest.statements) findFold(nest, statement);
  if (expansion == Expansion::Full) expand(region);
  nest.affine->renewBudget();
  renumber(nest);
  if (std::ranges::all_of(nest.statements,
                          [](const Statement& statement) { return statement.loops.empty(); }))
    notAffine("its loops compute nothing but counters", nest.region.statements.front()->location);
  checkHoisted(region);
  alignParameters(region);
  const Guards& guards = nest.facts->guards;
  if (region.symbols.simplify(guards.loadable & guards.inputs).isFalse() || nest.known.is_empty())
    notAffine("no sizes would pass the tests that it needs", nest.region.statements.front()->location);
  nest.affine->renewBudget();
}

/// Sets `gluing` to the local arrays that another attempt might hoist.
std::unique_ptr<Nest> attempt(const Facts& facts, const ir::Builder& build, const Region& region,
                              Expansion expansion, const VariableSet& hoisted, VariableSet& gluing) try {
  auto nest = std::make_unique<Nest>();
  nest->region = region;
  nest->facts = std::make_unique<LoopFacts>();
  nest->facts->loop = {region.function, asLoop(build, region)};
  RegionTrace walked = walk(facts, region, *nest->facts, hoisted);
  nest->affine = std::make_unique<Affine>(nest->facts->symbols);
  Extraction extraction(facts, build, *nest, std::move(walked));
  model(extraction, expansion);
  gluing = extraction.gluing;
  return nest;
} catch (const TooComplex& cause) {
  throw transform::Declined{overBudget(cause)};
} catch (const isl::exception&) {
  throw transform::Declined{overBudget()};
}

} // namespace

Extraction::Extraction(const Facts& facts, const ir::Builder& build, Nest& nest, RegionTrace walked)
    : facts(facts), build(build), nest(nest), symbols(nest.facts->symbols), trace(nest.facts->trace),
      walked(std::move(walked)), memory(facts, *nest.facts), inputs(*nest.facts, *nest.affine, memory) {
  const analysis::Loop& loop = nest.facts->loop;
  for (const ir::Variable* variable : facts.syntax(*loop.stmt).assigned) {
    const bool isOuter = trace.plain.contains(variable);
    if (isOuter || (variable->isLocal() && facts.isPlain(*variable))) changing.insert(variable);
    if (isOuter && (!variable->isLocal() || facts.liveAfter(loop).contains(variable)))
      liveAfter.insert(variable);
  }
}

void notAffine(std::string why, ir::Location where, std::string culprit) {
  Refusal refusal{.reason = Reason::NotAffine, .message = std::move(why), .culprit = std::move(culprit)};
  if (where) refusal.evidence.push_back({where, "here"});
  throw transform::Declined{std::move(refusal)};
}

isl::multi_id tupleOf(Affine& affine, const std::string& name, const std::vector<isl::id>& ids) {
  isl::id_list list(affine.context(), int(ids.size()));
  for (const isl::id& id : ids) list = list.add(id);
  return isl::multi_id(isl::space::unit(affine.context()).add_named_tuple(name, ids.size()), list);
}

isl::multi_id instanceTuple(const Nest& nest, std::size_t statement) {
  std::vector<isl::id> ids;
  for (const std::size_t loop : nest.statements[statement].loops)
    ids.push_back(nest.affine->idOf({nest.loops[loop].coordinate}));
  return tupleOf(*nest.affine, fmt::format("S{}", statement), ids);
}

isl::map toWhole(const Nest& nest, std::size_t statement, std::size_t array) {
  return isl::manage(isl_map_from_domain(nest.statements[statement].domain.copy()))
      .set_range_tuple(fmt::format("A{}", array));
}

std::unique_ptr<Nest> extractNest(const Facts& facts, const ir::Builder& build, const Region& region,
                                  Expansion expansion) {
  VariableSet gluing, ignored;
  std::unique_ptr<Nest> nest = attempt(facts, build, region, expansion, {}, gluing);
  if (expansion == Expansion::None || gluing.empty()) return nest;
  try {
    return attempt(facts, build, region, expansion, gluing, ignored);
  } catch (const transform::Declined&) {
    return nest;
  }
}

} // namespace heddle::strategy::affine

// The scalars that a region assigns. One is bound if its value is a known function of the coordinates
// wherever a statement reads it. Any other is kept in a temporary, as far as it is live between statements.
#include "strategy/affine/extraction.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

constexpr std::int64_t largestFactor = 1 << 16;
constexpr int tallestValue = 4;

/// Whether it is best left to the user's own text. A hash would also overflow signed arithmetic.
bool isIntricate(const Atom& atom) {
  const auto isLarge = [](const Poly::Term& term) {
    return term.atoms.size() > 3 ||
           std::abs(term.coefficient) > (term.atoms.empty() ? INT32_MAX : largestFactor);
  };
  if (atom.kind == AtomKind::Wrap && std::ranges::any_of(atom.a.terms(), isLarge)) return true;
  const bool divides = atom.kind == AtomKind::Quotient || atom.kind == AtomKind::Remainder;
  return atom.depth > 0 &&
         (atom.kind == AtomKind::Operation || (divides && !atom.b.constant()) || atom.height > tallestValue);
}

bool isComputable(Extraction& region, const Poly& value, const std::vector<AtomId>& coordinates) {
  for (const Poly::Term& term : value.terms())
    for (const AtomId id : term.atoms) {
      const Atom& atom = region.symbols[id];
      bool is = atom.depth == 0 ? region.inputs.isInput(id)
                                : isFunction(atom) || std::ranges::count(coordinates, id) > 0;
      if (isFunction(atom)) {
        is = is && !isIntricate(atom) && isComputable(region, atom.a, coordinates) &&
             isComputable(region, atom.b, coordinates);
        atom.condition.forEachPoly(
            [&](const Poly& part) { is = is && isComputable(region, part, coordinates); });
      }
      if (!is) return false;
    }
  return true;
}

/// What a variable holds when the piece first names it, if that is known.
std::optional<Binding> valueIn(Extraction& region, const Piece& piece, const ir::Variable& variable) {
  const Part& part = **std::ranges::find_if(
      piece.parts, [&](const Part* each) { return each->syntax.named.contains(&variable); });
  const auto found = part.visit->values.find(&variable);
  if (found == part.visit->values.end() || region.symbols.hasUnknown(found->second.number))
    return std::nullopt;
  const auto& [number, base] = found->second;
  if (variable.type->isPointer() &&
      (base == AtomId::None || whenLoadable(*region.nest.facts, base).isFalse()))
    return std::nullopt;
  const Poly value =
      inCoordinates(region.symbols, part.scope, region.inputs.straighten(number, part.path, false));
  if (!isComputable(region, value, coordinatesOf(region.nest, part.scope))) return std::nullopt;
  return Binding{&variable, value, base};
}

VariableSet among(const VariableSet& a, const VariableSet& b) {
  VariableSet both;
  std::ranges::set_intersection(a, b, std::inserter(both, both.end()), InSourceOrder());
  return both;
}

/// Takes the variables out of `bound` that cannot be, and says whether there were any.
bool unbind(Extraction& region) {
  VariableSet failed;
  for (const Piece& piece : region.pieces)
    for (const ir::Variable* variable : among(liveThrough(piece.text(), {}).before, region.bound))
      if (!valueIn(region, piece, *variable)) failed.insert(variable);
  for (const ir::Variable* variable : among(region.liveAfter, region.bound))
    if (!replayFor(region, {variable})) failed.insert(variable);
  for (const ir::Variable* variable : failed) region.bound.erase(variable);
  return !failed.empty();
}

/// A statement's variables all come to lie in one scope.
void checkNames(const Piece& piece) {
  VariableSet outermost;
  for (const ir::Variable* variable : piece.syntax.named)
    if (!piece.syntax.declared.contains(variable)) outermost.insert(variable);
  for (const Part* part : piece.parts)
    outermost.insert(part->text->variables.begin(), part->text->variables.end());
  std::set<std::string> names;
  for (const ir::Variable* variable : outermost)
    if (!names.insert(variable->name).second)
      notAffine(fmt::format("one of its statements uses two variables named '{}'", variable->name),
                variable->location, variable->name);
}

class ScalarKeeper {
public:
  explicit ScalarKeeper(Extraction& region)
      : region_(region), nest_(region.nest), live_(liveThrough(nest_.region.statements, region.liveAfter)) {}

  void add(std::size_t index) {
    const Piece& piece = region_.pieces[index];
    Statement& statement = nest_.statements[index];
    checkNames(piece);
    const VariableSet& after = live_.after.at(piece.parts.back()->visit->stmt);
    const VariableSet exposed = liveThrough(statement.text, {}).before;
    const VariableSet written = among(after, piece.syntax.assigned);
    const VariableSet read = liveThrough(statement.text, written).before;
    for (const ir::Variable* variable : region_.changing) {
      if (piece.syntax.named.contains(variable) && !piece.syntax.declared.contains(variable))
        statement.bindings.push_back(bind(piece, *variable, exposed.contains(variable)));
      if (region_.bound.contains(variable) || (!read.contains(variable) && !written.contains(variable)))
        continue;
      const std::size_t array = arrayFor(*variable);

      statement.references.push_back({.array = array,
                                      .elements = toWhole(nest_, index, array),
                                      .reads = read.contains(variable),
                                      .writes = written.contains(variable),
                                      .isExact = true,
                                      .isSure = true});
    }
  }

private:
  Binding bind(const Piece& piece, const ir::Variable& variable, bool isRead) {
    Binding binding{&variable};
    if (isRead && region_.bound.contains(&variable)) {
      binding = valueIn(region_, piece, variable).value();
      region_.inputs.use(*binding.value);
      if (binding.base != AtomId::None) region_.memory.require({}, whenLoadable(*nest_.facts, binding.base));
    }
    binding.isAssigned = piece.syntax.assigned.contains(&variable);
    return binding;
  }

  std::size_t arrayFor(const ir::Variable& variable) {
    const auto found = std::ranges::find(nest_.arrays, &variable, &Array::scalar);
    if (found != nest_.arrays.end()) return found - nest_.arrays.begin();
    nest_.arrays.push_back({.name = variable.name,
                            .isTemporary = true,
                            .element = region_.build.unqualified(variable.type),
                            .scalar = &variable,
                            .copiesIn = live_.before.contains(&variable),
                            .copiesOut = region_.liveAfter.contains(&variable)});
    return nest_.arrays.size() - 1;
  }

  Extraction& region_;
  Nest& nest_;
  const LiveThrough live_;
};

} // namespace

// Which statements there are depends on what is bound, and the other way round. So all that might be are
// bound at first.
void chooseBoundScalars(Extraction& region) {
  for (const ir::Variable* variable : region.changing)
    if (variable->type->isPointer() || (variable->type->isInteger() && variable->type->bits <= 64))
      region.bound.insert(variable);
  VariableSet setByHeaders;
  do {
    Grouping grouping = groupParts(region);
    region.pieces = std::move(grouping.pieces);
    setByHeaders = std::move(grouping.setByHeaders);
  } while (unbind(region));
  for (const ir::Variable* variable : setByHeaders)
    if (!region.bound.contains(variable))
      notAffine(fmt::format("a header sets '{}', whose value is not affine everywhere", variable->name),
                variable->location, variable->name);
  region.nest.replay = replayFor(region, among(region.liveAfter, region.bound)).value();
}

void addScalars(Extraction& region) {
  ScalarKeeper keeper(region);
  for (std::size_t index = 0; index < region.pieces.size(); ++index) keeper.add(index);
}

} // namespace heddle::strategy::affine

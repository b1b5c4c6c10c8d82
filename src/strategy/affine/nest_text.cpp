#include "strategy/affine/nest_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sstream>

namespace heddle::strategy::affine {

using namespace analysis;

namespace {

class Printer {
public:
  explicit Printer(const Nest& nest) : nest_(nest), symbols_(nest.facts->symbols) {}

  std::string print() const {
    std::string text;
    for (const Statement& statement : nest_.statements) text += print(statement);
    const Guards& guards = nest_.facts->guards;
    if (!guards.loadable.isTrue()) text += fmt::format("loadable {}\n", print(guards.loadable));
    if (!guards.inputs.isTrue()) text += fmt::format("guard {}\n", print(guards.inputs));
    for (const Guards::Apart& pair : guards.ranges)
      text += fmt::format("apart {} {}\n", pair.a.name, pair.b.name);
    for (const Span& rows : guards.rows) text += fmt::format("rows {}\n", rows.name);
    if (!nest_.replay.empty()) text += "replay\n";
    return text;
  }

private:
  std::string print(AtomId id) const {
    const Atom& atom = symbols_[id];
    for (const Loop& loop : nest_.loops)
      if (loop.coordinate == id) return loop.name;
    switch (atom.kind) {
    case AtomKind::Entry:
    case AtomKind::Address: return atom.variable->name;
    case AtomKind::Load: return fmt::format("load({} + {})", print(atom.base), print(atom.a));
    case AtomKind::Factor: return fmt::format("({})", print(atom.a));
    case AtomKind::Wrap: return fmt::format("wrap({})", print(atom.a));
    case AtomKind::Quotient:
    case AtomKind::Floor: return fmt::format("div({}, {})", print(atom.a), print(atom.b));
    case AtomKind::Remainder: return fmt::format("rem({}, {})", print(atom.a), print(atom.b));
    case AtomKind::Select:
      return fmt::format("({} ? {} : {})", print(atom.condition), print(atom.a), print(atom.b));
    default: return fmt::format("x{}", static_cast<std::uint32_t>(id));
    }
  }

  std::string print(const Poly& poly) const {
    std::vector<std::string> terms;
    for (const Poly::Term& term : poly.terms()) {
      std::vector<std::string> factors;
      if (term.coefficient != 1 || term.atoms.empty()) factors.push_back(std::to_string(term.coefficient));
      for (const AtomId id : term.atoms) factors.push_back(print(id));
      terms.push_back(fmt::format("{}", fmt::join(factors, "*")));
    }
    return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
  }

  std::string print(const Cond& cond) const {
    using Kind = Cond::Kind;
    if (cond.isLiteral())
      return print(cond.poly) + (cond.kind == Kind::NonNegative ? " >= 0"
                                 : cond.kind == Kind::Zero      ? " = 0"
                                                                : " != 0");
    std::vector<std::string> parts;
    parts.reserve(cond.parts.size());
    for (const Cond& part : cond.parts)
      parts.push_back(part.isLiteral() ? print(part) : "(" + print(part) + ")");
    return fmt::format("{}", fmt::join(parts, cond.kind == Kind::All ? " and " : " or "));
  }

  /// What is between the braces, with the names of the source.
  std::string print(const isl::map& original, const Statement& statement) const {
    isl_map* map = original.copy();
    int at = 0;
    for (const isl::id& id : nest_.affine->parameters(original.domain()))
      map =
          isl_map_set_dim_name(map, isl_dim_param, at++, print(Poly(*nest_.affine->meaning(id), 1)).c_str());
    for (std::size_t d = 0; d < statement.loops.size(); ++d)
      map = isl_map_set_dim_name(map, isl_dim_in, d, nest_.loops[statement.loops[d]].name.c_str());
    for (int d = 0; d < int(original.range_tuple_dim()); ++d)
      map = isl_map_set_dim_name(map, isl_dim_out, d, nullptr);
    std::ostringstream stream;
    stream << isl::manage(map);
    const std::string text = stream.str();
    const std::size_t begin = text.find("{ ") + 2;
    return text.substr(begin, text.size() - begin - 2);
  }

  std::string print(const Reference& reference, const Statement& statement) const {
    const Array& array = nest_.arrays[reference.array];

    const isl::map simple = reference.elements.gist_domain(statement.domain);
    std::string elements =
        print(isl::manage(isl_map_set_tuple_name(simple.copy(), isl_dim_out, array.name.c_str())), statement);
    elements.erase(0, elements.find("-> ") + 3);
    return fmt::format("  {}{} {}{}{}{}{}\n", reference.isSure ? "" : "maybe ",
                       !reference.writes ? "reads"
                       : reference.reads ? "updates"
                                         : "writes",
                       array.isTemporary ? "temporary " : "", elements, reference.isExact ? "" : " (inexact)",
                       array.copiesIn ? " (in)" : "", array.copiesOut ? " (out)" : "");
  }

  std::string print(const Statement& statement) const {
    std::string domain = print(isl::manage(isl_map_from_domain(statement.domain.copy())), statement);
    for (std::size_t at = domain.find(" -> []"); at != std::string::npos; at = domain.find(" -> []"))
      domain.erase(at, 6);
    const char* fold = statement.fold == ir::Op::None      ? ""
                       : statement.fold == ir::Op::Less    ? " (minimum)"
                       : statement.fold == ir::Op::Greater ? " (maximum)"
                                                           : " (fold)";
    std::string text =
        fmt::format("{} at {}{}{}{}\n", domain, fmt::join(statement.positions, " "), fold,
                    statement.text.empty() ? " (copy)" : "", statement.isStraight ? "" : " (heavy)");
    for (const Binding& binding : statement.bindings) {
      if (!binding.value) continue;
      const std::string value =
          (binding.base == AtomId::None ? "" : print(binding.base) + " + ") + print(*binding.value);
      if (value != binding.variable->name) text += fmt::format("  {} = {}\n", binding.variable->name, value);
    }
    for (const Reference& reference : statement.references) text += print(reference, statement);
    return text;
  }

  const Nest& nest_;
  const Symbols& symbols_;
};

} // namespace

std::string toText(const Nest& nest) { return Printer(nest).print(); }

} // namespace heddle::strategy::affine

#include "plan/place.h"

#include "ir/walk.h"
#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <set>

namespace heddle::plan {
namespace {

/// How many components two paths share at their ends. Equal paths beat all others.
std::size_t likeness(const std::string& left, const std::string& right) {
  const auto componentsOf = [](const std::string& text) {
    const std::filesystem::path path = std::filesystem::path(text).lexically_normal();
    return std::vector<std::string>(path.begin(), path.end());
  };
  const std::vector<std::string> a = componentsOf(left), b = componentsOf(right);
  if (a == b) return std::numeric_limits<std::size_t>::max();
  return std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
}

std::vector<const ir::Unit*> unitsFor(const ir::Program& program, const Place& place) {
  std::vector<const ir::Unit*> units = program.units;
  if (place.file.empty()) return units;
  const auto isNamed = [&](const ir::Unit* unit) { return unit->file->path == place.file; };
  if (std::ranges::count_if(units, isNamed) == 1) return {*std::ranges::find_if(units, isNamed)};
  std::size_t best = 1;
  for (const ir::Unit* unit : units) best = std::max(best, likeness(unit->file->path, place.file));
  std::erase_if(units, [&](const ir::Unit* unit) { return likeness(unit->file->path, place.file) < best; });
  return units;
}

struct Definition {
  const ir::Unit* unit;
  const ir::Function* function;
};

std::vector<Definition> definitionsFor(const ir::Program& program, const Place& place) {
  std::vector<Definition> found;
  for (const ir::Unit* unit : unitsFor(program, place))
    for (const ir::Function* function : unit->functions)
      if (function->name == place.function && std::ranges::count(found, function, &Definition::function) == 0)
        found.push_back({unit, function});
  return found;
}

std::vector<const ir::Stmt*> statementsOf(const ir::Function& function) {
  std::vector<const ir::Stmt*> all;
  ir::forEachStmt(*function.body, [&](const ir::Stmt& stmt) { all.push_back(&stmt); });
  return all;
}

const ir::Stmt& underLabel(const ir::Function& function, const Place& place) {
  std::vector<const ir::Stmt*> labels = statementsOf(function);
  std::erase_if(labels, [](const ir::Stmt* stmt) { return stmt->kind != ir::StmtKind::Label; });
  const auto count = std::ranges::count(labels, place.label, &ir::Stmt::text);
  if (count > 1)
    fail(place.written, fmt::format("'{}' has {} labels '{}'; name the statement by its position",
                                    function.name, count, place.label));
  if (count == 0) {
    std::string known;
    for (const ir::Stmt* label : labels) known += (known.empty() ? "; it has " : ", ") + label->text;
    fail(place.written,
         fmt::format("'{}' has no label '{}'{}", function.name, toPrintable(place.label), known));
  }
  const ir::Stmt* stmt = *std::ranges::find(labels, place.label, &ir::Stmt::text);
  while (stmt->kind == ir::StmtKind::Label) stmt = &stmt->body();
  return *stmt;
}

template <class Node>
const Node* atPosition(const std::vector<const Node*>& nodes, const Place& place, std::string_view noun) {
  if (place.position < 1 || static_cast<std::size_t>(place.position) > nodes.size())
    fail(place.written,
         fmt::format("there is no {0} {1} in '{2}', which has {3} {0}{4}", noun, place.position,
                     place.function, nodes.size(), nodes.size() == 1 ? "" : "s"));
  return nodes[place.position - 1];
}

Found findCall(const ir::Function& function, const Place& place) {
  std::vector<const ir::Expr*> calls;
  ir::forEachExpr(*function.body, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Call) calls.push_back(&expr);
  });
  Found found{.function = &function, .call = atPosition(calls, place, "call")};
  // Parents come first, so the last holder is the innermost.
  for (const ir::Stmt* stmt : statementsOf(function))
    ir::forEachExpr(*stmt, [&](const ir::Expr& expr) {
      if (&expr == found.call) found.stmt = stmt;
    });
  return found;
}

/// FNV-1a, over bytes that are the same on every host.
class Hash {
public:
  std::uint32_t value() const { return value_; }

  void add(std::string_view text) {
    for (const char byte : text) value_ = (value_ ^ static_cast<unsigned char>(byte)) * prime;
    value_ *= prime;
  }

  void add(const ir::Expr& written) {
    const ir::Expr& expr = ir::withoutImplicitCasts(written);
    if (isLiteral(expr)) return add("literal");
    add(fmt::format("e{} {} {} {}", int(expr.kind), int(expr.op), expr.isPostfix, expr.operands.size()));
    if (expr.variable) add(expr.variable->name);
    if (expr.function) add(expr.function->name);
    if (expr.field) add(expr.field->name);
    for (const ir::Expr* operand : expr.operands) add(*operand);
    if (expr.body) add(*expr.body);
  }

  void add(const ir::Stmt& stmt) {
    add(fmt::format("s{} {} {}", int(stmt.kind), stmt.exprs.size(), stmt.stmts.size()));
    if (stmt.kind == ir::StmtKind::Label || stmt.kind == ir::StmtKind::Goto) add(stmt.text);
    for (const ir::Variable* variable : stmt.variables) add(variable->name);
    for (const ir::Expr* expr : stmt.exprs) expr ? add(*expr) : add("none");
    for (const ir::Stmt* child : stmt.stmts) child ? add(*child) : add("none");
  }

private:
  /// `8`, `-1.0` and `(2 * 512)` are all values that a macro may have.
  static bool isLiteral(const ir::Expr& expr) {
    using enum ir::ExprKind;
    if (expr.constant || expr.kind == Constant || expr.kind == String) return true;
    return (expr.kind == Unary || expr.kind == Binary || expr.kind == Cast || expr.kind == Conditional) &&
           std::all_of(expr.operands.rbegin(), expr.operands.rend(),
                       [](const ir::Expr* operand) { return isLiteral(*operand); });
  }

  static constexpr std::uint32_t prime = 16'777'619;
  std::uint32_t value_ = 2'166'136'261;
};

} // namespace

PlanError::PlanError(const ir::Location& written, const std::string& message)
    : InputError(message), file_(written ? std::make_shared<const ir::File>(*written.file) : nullptr),
      location_(written) {
  location_.file = file_.get();
}

void fail(const ir::Location& written, const std::string& message) { throw PlanError(written, message); }

Place placeOf(const ir::Function& function, const ir::Stmt& stmt) {
  Place place{stmt.isLoop() ? Place::Kind::Loop : Place::Kind::Statement, function.unit->file->path,
              function.name};
  int count = 0;
  ir::forEachStmt(*function.body, [&](const ir::Stmt& other) {
    count += !stmt.isLoop() || other.isLoop() ? 1 : 0;
    if (&other == &stmt) place.position = count;
  });
  return place;
}

Place placeOf(const ir::Function& function, const ir::Expr& call) {
  Place place{Place::Kind::Call, function.unit->file->path, function.name};
  int count = 0;
  ir::forEachExpr(*function.body, [&](const ir::Expr& other) {
    count += other.kind == ir::ExprKind::Call ? 1 : 0;
    if (&other == &call) place.position = count;
  });
  return place;
}

const ir::Function& findFunction(const ir::Program& program, const Place& place) {
  const std::vector<Definition> found = definitionsFor(program, place);
  const std::string name = toPrintable(place.function), file = toPrintable(place.file);
  if (found.empty() && place.file.empty())
    fail(place.written, fmt::format("no source that heddle has read defines a function '{}'", name));
  if (found.empty())
    fail(place.written, unitsFor(program, place).empty()
                            ? fmt::format("'{}' is none of the sources that heddle has read", file)
                            : fmt::format("'{}' defines no function '{}'", file, name));
  if (found.size() > 1)
    fail(place.written, fmt::format("both '{}' and '{}' define a function '{}'; say which with: in \"FILE\"",
                                    found[0].unit->file->path, found[1].unit->file->path, name));
  if (!found.front().function->body)
    fail(place.written, fmt::format("heddle cannot analyse the definition of '{}'", name));
  return *found.front().function;
}

Found find(const ir::Program& program, const Place& place) {
  const ir::Function& function = findFunction(program, place);
  if (place.kind == Place::Kind::Label) return {&function, &underLabel(function, place)};
  if (place.kind == Place::Kind::Call) return findCall(function, place);
  const bool wantsLoop = place.kind == Place::Kind::Loop;
  std::vector<const ir::Stmt*> counted = statementsOf(function);
  std::erase_if(counted, [&](const ir::Stmt* stmt) { return wantsLoop && !stmt->isLoop(); });
  return {&function, atPosition(counted, place, wantsLoop ? "loop" : "statement")};
}

bool definesFunction(const ir::Program& program, const Place& place) {
  return !definitionsFor(program, place).empty();
}

std::uint32_t fingerprintOf(const ir::Function& function) {
  Hash hash;
  hash.add(function.name);
  for (const ir::Variable* parameter : function.parameters) hash.add(parameter->name);
  if (function.body) hash.add(*function.body);
  return hash.value();
}

std::uint32_t fingerprintOf(const ir::Program& program, const Section& section) {
  std::set<const ir::Function*> functions{&findFunction(program, section.block)};
  for (const Thread& thread : section.threads)
    for (const Place& place : thread.includes) functions.insert(&findFunction(program, place));
  for (const Place& place : section.kernels) functions.insert(&findFunction(program, place));
  std::uint32_t sum = 0;
  for (const ir::Function* function : functions) sum += fingerprintOf(*function);
  return sum;
}

} // namespace heddle::plan

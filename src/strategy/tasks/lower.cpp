// Runs a group as a loop with one trip for each task. The original statements stay, for when threads would
// not pay:
//
//     { if (heddle_worth(…)) { …; heddle_done = heddle_for(…); }
//       if (!heddle_done) { fill(a); fill(b); } }
//
// Braces would end the scope of a declaration, so a group that has one is guarded statement by statement:
//
//     int left = (heddle_done = heddle_worth(…) && (…, heddle_for(…))) ? heddle_tasks.….left : sum(a);
//     int right = heddle_done ? heddle_tasks.….right : sum(b);
#include "ir/fortran.h"
#include "ir/printable.h"
#include "ir/rewrite.h"
#include "strategy/tasks/barriers.h"
#include "strategy/tasks/cost.h"
#include "strategy/tasks/recursion.h"
#include "strategy/tasks/task.h"
#include "strategy/tasks/tasks.h"
#include "transform/nest.h"
#include "transform/site.h"

#include <algorithm>
#include <deque>
#include <fmt/ranges.h>

namespace heddle::strategy::tasks {
namespace {

using ir::Op;
using Stmts = ir::Builder::Stmts;

/// The runtime takes this much work to be long, so it tries threads on a guess before it has measured
/// anything.
constexpr double guessedWork = 1'000'000;
constexpr const char* note = "heddle: side by side if that pays, and otherwise as written.";

void append(Stmts& to, const Stmts& more) { to.insert(to.end(), more.begin(), more.end()); }

bool isExpression(const ir::Stmt* stmt) { return stmt->kind == ir::StmtKind::Expression; }

// ---- What was asked for ----

Position positionOf(const ir::Stmt& block, const ir::Stmt& stmt) {
  for (Position position = 0; position < block.stmts.size(); ++position)
    for (const ir::Stmt* own = block.stmts[position]; own;
         own = own->kind == ir::StmtKind::Label ? &own->body() : nullptr)
      if (own == &stmt) return position;
  transform::cannotMove("a task holds a statement that is not directly in its block", stmt.location);
}

Group groupOf(const ir::Stmt& block, const std::vector<Stmts>& tasks) {
  if (block.kind != ir::StmtKind::Block) transform::cannotMove("it is not a block", block.location);
  if (tasks.size() < 2 || std::ranges::any_of(tasks, &Stmts::empty))
    transform::cannotMove("it needs two tasks or more, and a statement in each", block.location);
  Group group;
  std::set<Position> taken;
  for (const Stmts& statements : tasks) {
    std::vector<Position>& task = group.tasks.emplace_back();
    for (const ir::Stmt* stmt : statements) {
      task.push_back(positionOf(block, *stmt));
      if (!taken.insert(task.back()).second)
        transform::cannotMove("a statement is named twice", stmt->location);
    }
    std::ranges::sort(task);
  }
  std::ranges::sort(group.tasks);
  group.first = *taken.begin();
  group.last = *taken.rbegin();
  for (Position position = group.first; position <= group.last; ++position)
    if (!taken.contains(position))
      transform::cannotMove("a statement between its tasks is in none of them",
                            block.stmts[position]->location);
  return group;
}

/// Such as "line 7" or "lines 12-14, 20".
std::string describe(const Graph& graph, const std::vector<Position>& task) {
  std::vector<std::string> stretches;
  for (auto start = task.begin(); start != task.end();) {
    auto end = start;
    while (end + 1 != task.end() && end[1] == *end + 1) ++end;
    const std::size_t from = graph.at(*start).location.line;
    const std::size_t to = ir::lastLineOf(graph.at(*end));
    stretches.push_back(from == to ? std::to_string(from) : fmt::format("{}-{}", from, to));
    start = end + 1;
  }
  const std::string lines = fmt::to_string(fmt::join(stretches, ", "));
  return (lines.find_first_of("-,") == std::string::npos ? "line " : "lines ") + lines;
}

// ---- The code ----

class Lowering {
public:
  Lowering(Graph& graph, const Group& group, transform::Edits& edits)
      : graph_(graph), group_(group), build_(graph.build), edits_(edits),
        location_(graph.at(group.first).location),
        name_(edits.freshName(fmt::format("heddle_{}_{}_tasks", graph.function.name, location_.line))),
        statements_(&graph.block.stmts[group.first], &graph.block.stmts[group.last] + 1) {}

  Lowered run(bool forced, std::optional<int> cores) {
    Lowered lowered{location_, statements_};
    Stmts items;
    for (const std::vector<Position>& task : group_.tasks) {
      const std::size_t index = tasks_.size();
      lowered.tasks.push_back(describe(graph_, task));
      const OutlinedTask& made = tasks_.emplace_back(
          graph_, group_, index, edits_.of(graph_.function), fmt::format("{}_{}", name_, index + 1),
          fmt::format("The task at {} of {}.", lowered.tasks.back(), location_.file->path));
      build_.addField(record_, memberFor(index), build_.recordType(made.record()));
      append(items, {build_.define(made.record()), made.definition()});
    }
    Cost::Formula work = forced ? Cost::Formula() : estimateWork();
    work.terms.push_back(build_.real(work.constant));
    work_ = build_.chain(Op::Add, work.terms);
    append(items, {build_.define(record_), defineSite(forced, work.isGuess, cores), defineRun()});

    transform::FunctionEdits& own = edits_.of(graph_.function);
    const auto earlier = own.statements.find(&graph_.block);
    const ir::Stmt* replacement = replace(earlier == own.statements.end() ? graph_.block : *earlier->second);
    recurseSequentially(build_, edits_, graph_.function);
    append(own.before, items);
    own.statements[&graph_.block] = replacement;
    return lowered;
  }

private:
  static std::string memberFor(std::size_t task) { return fmt::format("heddle_task_{}", task + 1); }

  Cost::Formula estimateWork() const {
    const analysis::VariableSet unsettled = wholeSyntaxOf(*build_.block(statements_)).assigned;
    Cost::Formula work;
    for (const ir::Stmt* stmt : statements_)
      Cost(graph_.facts, build_, graph_.function, *stmt).addTo(work, edits_, unsettled);
    if (work.isGuess) work.constant = std::max(work.constant, guessedWork);
    return work;
  }

  /// Tasks have no guards and no copies, so no outer region's copies can mislead them.
  const ir::Stmt* defineSite(bool forced, bool isGuess, std::optional<int> cores) {
    const ir::Expr* flags = transform::flagsOf(build_, {"HEDDLE_DYNAMIC", forced ? "HEDDLE_FORCED" : "",
                                                        isGuess ? "HEDDLE_GUESSED" : "", "HEDDLE_NESTS",
                                                        transform::coresFlag(cores)});
    site_.unit = graph_.function.unit;
    const std::string where = fmt::format("{}:{}", location_.file->path, location_.line);
    return build_.declare(site_,
                          build_.call("HEDDLE_SITE", {build_.string(where), build_.string("tasks"), flags}));
  }

  const ir::Stmt* defineRun() {
    const auto parameter = [&](const char* name, const ir::Type* type) {
      return &build_.variable(name, type, ir::Storage::Parameter);
    };
    const ir::Variable* in = parameter("heddle_in", build_.voidPointer());
    const ir::Variable* first = parameter("heddle_first", build_.types.wideType);
    const ir::Variable* last = parameter("heddle_last", build_.types.wideType);
    const ir::Variable* out = parameter("heddle_out", build_.voidPointer());
    const ir::Variable& all = build_.variable("heddle_tasks", build_.pointerTo(build_.recordType(record_)));
    const auto ignore = [&](const ir::Variable& variable) {
      return build_.evaluate(build_.cast(build_.types.voidType, build_.ref(variable)));
    };
    Stmts statements{build_.declare(all, build_.ref(*in)), ignore(all), ignore(*out)};
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      const ir::Expr* number = build_.integer(std::int64_t(index));
      statements.push_back(
          build_.ifThen(build_.binary(Op::And, build_.binary(Op::LessEqual, build_.ref(*first), number),
                                      build_.binary(Op::Less, number, build_.ref(*last))),
                        tasks_[index].run(build_.member(build_.ref(all), memberFor(index)))));
    }
    run_ = &build_.function(name_ + "_run", build_.types.voidType, {in, first, last, out});
    return build_.define(*run_, build_.block(statements));
  }

  // ---- Starting the tasks ----

  const ir::Expr* sharedBy(std::size_t task) const {
    return build_.member(build_.ref(shared_), memberFor(task));
  }
  const ir::Expr* done() const { return build_.ref(done_); }
  const ir::Stmt* unless(const ir::Expr* ran, const ir::Stmt* stmt) const {
    return build_.ifThen(build_.unary(Op::Not, ran), stmt);
  }

  const ir::Expr* callRuntime(const char* name, const ir::Builder::Exprs& more) const {
    ir::Builder::Exprs arguments{build_.addressOf(build_.ref(site_)),
                                 build_.integer(std::int64_t(tasks_.size())), work_};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return build_.call(name, arguments);
  }
  const ir::Expr* worth() const { return callRuntime("heddle_worth", {}); }
  const ir::Expr* start() const {
    const ir::Expr* none = build_.integer(0);
    return callRuntime("heddle_for",
                       {build_.ref(*run_), build_.addressOf(build_.ref(shared_)), none, none, none, none});
  }

  Stmts fromEach(Stmts (OutlinedTask::*part)(const ir::Expr*) const) const {
    Stmts statements;
    for (std::size_t index = 0; index < tasks_.size(); ++index)
      append(statements, (tasks_[index].*part)(sharedBy(index)));
    return statements;
  }

  const ir::Stmt* launchStatement() const {
    Stmts statements{build_.declare(shared_)};
    append(statements, fromEach(&OutlinedTask::fill));
    statements.push_back(build_.set(done(), start()));
    if (const Stmts restores = fromEach(&OutlinedTask::restore); !restores.empty())
      statements.push_back(build_.ifThen(done(), build_.block(restores)));
    return build_.ifThen(worth(), build_.block(statements));
  }

  const ir::Expr* launchExpression() const {
    const auto after = [&](const Stmts& assignments, const ir::Expr* value) {
      ir::Builder::Exprs parts;
      for (const ir::Stmt* assignment : assignments)
        if (isExpression(assignment)) parts.push_back(assignment->exprs.front());
      parts.push_back(value);
      return build_.chain(Op::Comma, parts);
    };
    ir::Builder::Exprs steps{worth(), after(fromEach(&OutlinedTask::fill), start())};
    if (const Stmts restores = fromEach(&OutlinedTask::restore); !restores.empty())
      steps.push_back(after(restores, build_.integer(1)));
    return build_.assign(done(), build_.chain(Op::And, steps));
  }

  /// An expression cannot hold the pragmas that stand around a task's inputs, so they go around its block.
  Stmts insidePragmas(const ir::Stmt* block) const {
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      Stmts pragmas = tasks_[index].fill(sharedBy(index));
      const auto place = std::ranges::find_if(pragmas, isExpression) - pragmas.begin();
      std::erase_if(pragmas, isExpression);
      if (pragmas.empty()) continue;
      pragmas.insert(pragmas.begin() + place, block);
      return pragmas;
    }
    return {block};
  }

  // ---- In the group's place ----

  /// `current` is the block with the groups that it already has, inside the braces that some of those added.
  const ir::Stmt* replace(const ir::Stmt& current) const {
    Stmts children = current.stmts;
    if (!current.location) {
      const ir::Stmt*& inner = *std::ranges::find(children, ir::StmtKind::Block, &ir::Stmt::kind);
      inner = replace(*inner);
      return build_.block(children);
    }
    const auto found = std::ranges::search(children, statements_);
    if (found.empty()) transform::cannotMove("its statements are already in another region", location_);
    const std::ptrdiff_t offset = found.begin() - children.begin();
    if (const ir::Stmt* stretch = asStretch()) return replaceStretch(current, offset, *stretch);
    for (Position position = group_.first; position <= group_.last; ++position)
      children[offset + position - group_.first] = guard(position);
    ir::Stmt& first = build_.program.make(*build_.declare(shared_));
    first.comment = note;
    Stmts statements{&first, build_.declare(done_)};
    append(statements, insidePragmas(ir::withChildren(build_.program, current, current.exprs, children)));
    return build_.block(statements);
  }

  /// The statements as one node, written as the text from the first to the last, or null if they cannot be.
  const ir::Stmt* asStretch() const {
    const ir::Spelling& whole = graph_.block.spelling;
    const auto fits = [&](const ir::Stmt* stmt) {
      return stmt->variables.empty() && stmt->spelling.file == whole.file &&
             stmt->spelling.argumentDepth == whole.argumentDepth;
    };
    if (!whole || whole.argumentDepth > 0 || !std::ranges::all_of(statements_, fits)) return nullptr;
    ir::Stmt& stretch = build_.program.make(*build_.block(statements_));
    stretch.location = location_;
    stretch.spelling = statements_.front()->spelling;
    stretch.spelling.end = statements_.back()->spelling.end;
    return ir::whyTextCannotMove(graph_.function, stretch).empty() ? &stretch : nullptr;
  }

  /// A copy keeps its origin's text only if it has as many children, so the origin is regrouped too.
  const ir::Stmt* replaceStretch(const ir::Stmt& current, std::ptrdiff_t offset,
                                 const ir::Stmt& stretch) const {
    const auto regrouped = [&](Stmts children, const ir::Stmt* one) {
      const auto first = children.begin() + offset;
      *first = one;
      children.erase(first + 1, first + std::ssize(statements_));
      return children;
    };
    ir::Stmt& origin = build_.program.make(current.source());
    origin.stmts = regrouped(origin.stmts, &stretch);
    const ir::Stmt* replacement = build_.block({build_.declare(done_, build_.integer(0)), launchStatement(),
                                                unless(done(), build_.block({&stretch}))},
                                               note);
    return ir::withChildren(build_.program, origin, origin.exprs, regrouped(current.stmts, replacement));
  }

  const ir::Stmt* guard(Position position) const {
    const ir::Stmt& stmt = graph_.at(position);
    const std::size_t task = group_.taskOf(position);
    const ir::Expr* ran = position == group_.first ? launchExpression() : done();
    if (stmt.variables.empty()) return unless(ran, &stmt);
    ir::Builder::Exprs values = stmt.exprs;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const ir::Variable& variable = *stmt.variables[i];
      const bool converts = values[i]->kind == ir::ExprKind::Cast && values[i]->isImplicit;
      values[i] = build_.conditional(i == 0 ? ran : done(), tasks_[task].result(sharedBy(task), variable),
                                     converts ? build_.cast(build_.unqualified(variable.type), values[i])
                                              : values[i]);
    }
    return ir::withChildren(build_.program, stmt, values, stmt.stmts);
  }

  Graph& graph_;
  const Group& group_;
  const ir::Builder& build_;
  transform::Edits& edits_;
  const ir::Location location_;
  const std::string name_;
  const Stmts statements_;
  std::deque<OutlinedTask> tasks_;

  ir::Record& record_ = build_.record(name_ + "_shared");
  ir::Variable& site_ =
      build_.variable(name_ + "_site", build_.namedType("heddle_site"), ir::Storage::Static);
  const ir::Variable& shared_ = build_.variable(
      edits_.freshName(fmt::format("heddle_tasks_{}", location_.line)), build_.recordType(record_));
  const ir::Variable& done_ =
      build_.variable(edits_.freshName(fmt::format("heddle_done_{}", location_.line)), build_.types.intType);
  const ir::Expr* work_ = nullptr;
  const ir::Function* run_ = nullptr;
};

} // namespace

Lowered lower(const analysis::Facts& facts, const ir::Builder& build, transform::Edits& edits,
              const ir::Function& function, const ir::Stmt& block, const std::vector<Stmts>& tasks,
              bool forced, std::optional<int> cores) {
  const Group group = groupOf(block, tasks);
  Graph graph(facts, build, function, block);
  if (std::optional<analysis::Refusal> refusal = graph.check(group)) throw transform::Declined{*refusal};
  for (Position later = group.last + 1; later < block.stmts.size(); ++later)
    if (ir::namesLooseDeclaration(*block.stmts[later]))
      transform::cannotMove("a later statement uses a name that is declared in an expression",
                            block.stmts[later]->location);
  if (edits.of(function).findsCopies)
    transform::cannotMove("its function works on the private memory of a parallel loop");
  return Lowering(graph, group, edits).run(forced, cores);
}

} // namespace heddle::strategy::tasks

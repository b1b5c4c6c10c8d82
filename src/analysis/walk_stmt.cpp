// The walker's statements and branches.
#include "analysis/walker.h"
#include "ir/walk.h"

#include <algorithm>

namespace heddle::analysis {

using ir::StmtKind;

constexpr std::size_t maxEffort = 4'000'000;

Walker::Walker(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts,
               Corrections& corrections)
    : facts_(facts), loop_(loop), symbols_(symbols), parts_(parts), corrections_(corrections),
      frames_{{loop.function}} {
  trace.plain = plainIn(facts, loop, parts);
}

void Walker::spend(std::size_t effort) {
  effort_ += effort;
  if (effort_ > maxEffort) throw TooComplex(maxEffort, "values carried along its branches");
}

/// The state, for a caller that will copy it and later join it.
const Walker::State& Walker::snapshot() {
  spend(state_.size());
  return state_;
}

bool Walker::isEntered(const ir::Function& function) {
  const auto [entry, isNew] = entered_.try_emplace(&function);
  if (isNew)
    entry->second =
        facts_.effects.reaches(*loop_.stmt, [&](const ir::Function& callee) { return &callee == &function; });
  return entry->second;
}

void Walker::run() {
  Work outside;
  work_ = &outside;
  if (loop_.stmt->init() && parts_.restarted.empty()) bindStart(*loop_.stmt->init());
  walkLoop(*loop_.stmt);
  trace.work = std::move(outside.loops.back().body);
}

/// Visits a node that starts one of the Parts, and says whether it is such a node.
bool Walker::asPart(const ir::Node& node, const std::function<void()>& visit) {
  const auto found = &node == partNode_ ? parts_.numbers.end() : parts_.numbers.find(&node);
  if (found == parts_.numbers.end()) return false;
  Work::Repeat piece{.trips = Poly(1), .part = found->second};
  {
    const Override work(work_, &piece.body);
    const Override part(part_, found->second);
    const Override inside(partNode_, &node);
    visit();
  }
  work_->loops.push_back(std::move(piece));
  return true;
}

void Walker::walk(const ir::Stmt& stmt) {
  spend(1);
  if (parts_.exits.contains(&stmt))
    state_.isReached = false;
  else if (isObserving() && state_.isReached)
    observe(stmt);
  else if (!asPart(stmt, [&] { walkKind(stmt); }))
    walkKind(stmt);
}

void Walker::walkKind(const ir::Stmt& stmt) {
  const bool mayResume =
      stmt.kind == StmtKind::Case || stmt.kind == StmtKind::Block || stmt.kind == StmtKind::Label;
  if (!state_.isReached && !mayResume) return;
  switch (stmt.kind) {
  case StmtKind::Expression: return discard(*stmt.exprs[0]);
  case StmtKind::Declare: return declare(stmt);
  case StmtKind::DeclareOther: return bindLengths(stmt.exprs);
  case StmtKind::If:
    return branch(
        condition(*stmt.condition()), [&] { walk(stmt.body()); },
        [&] {
          if (stmt.otherwise()) walk(*stmt.otherwise());
        });
  case StmtKind::For:
  case StmtKind::While:
  case StmtKind::DoWhile:
    if (const Syntax& body = facts_.syntax(stmt.body());
        stmt.kind == StmtKind::DoWhile && stmt.condition()->constant == 0 && !body.breaks && !body.continues)
      return walk(stmt.body());
    if (stmt.init()) walk(*stmt.init());
    return walkLoop(stmt);
  case StmtKind::Switch: return walkSwitch(stmt);
  case StmtKind::Case:
    state_ = *switchEntry_;
    spend(state_.size());
    state_.path.push_back(unknownCondition());
    return walk(stmt.body());
  case StmtKind::Return: {
    const Value result = stmt.exprs[0] ? value(*stmt.exprs[0]) : Value();
    Frame& frame = frames_.back();
    frame.returns.push_back({snapshot(), result, counters_.size() > frame.depth});
    state_.isReached = false;
    return;
  }
  case StmtKind::Continue:
    continues_->push_back(snapshot());
    state_.isReached = false;
    return;
  case StmtKind::Break: state_.isReached = false; return;
  case StmtKind::Goto: throw TooComplex();
  default:
    for (const ir::Stmt* child : stmt.stmts) walk(*child);
  }
}

/// Walks the body of a function or of the loop under study. These are the units that a `goto` can tangle.
void Walker::walkBody(const ir::Stmt& body) {
  if (facts_.syntax(body).isTangled)
    walkTangled(body);
  else
    walk(body);
}

/// With no order to rely on, each expression is walked once with nothing known of the variables that change.
void Walker::walkTangled(const ir::Stmt& stmt) {
  const Syntax& syntax = facts_.syntax(stmt);
  VariableSet untracked = frames_.back().untracked;
  untracked.insert(syntax.assigned.begin(), syntax.assigned.end());
  const Override variables(frames_.back().untracked, untracked);
  const Override tangled(tangled_, tangled_ + 1);
  clobber(stmt);
  work_->isGuess = true;
  const std::function<void(const ir::Stmt&)> visit = [&](const ir::Stmt& part) {
    for (const ir::Expr* length : ir::lengthsWrittenIn(part)) bindLengths({length});
    if (part.kind == StmtKind::DeclareOther) bindLengths(part.exprs);
    for (const ir::Expr* expr : part.exprs)
      if (expr) leak(value(*expr));
    for (const ir::Stmt* child : part.stmts)
      if (child) visit(*child);
  };
  visit(stmt);
  clobber(stmt);
  if (syntax.leaves) frames_.back().returns.push_back({state_, {}, true});
  if (syntax.continues && continues_) continues_->push_back(state_);
  if (syntax.leaves || syntax.continues) state_.path.push_back(unknownCondition());
}

void Walker::declare(const ir::Stmt& stmt) {
  const std::vector<const ir::Expr*> lengths = ir::lengthsWrittenIn(stmt);
  for (std::size_t i = 0; i < stmt.variables.size(); ++i) {
    const ir::Variable& variable = *stmt.variables[i];
    if (!variable.isLocal()) continue;
    for (const ir::Expr* length : ir::lengthsOf(*variable.type))
      if (std::ranges::count(lengths, length) > 0) bindLengths({length});
    initialize(variable, stmt.exprs[i] ? value(*stmt.exprs[i]) : unknownFor(variable));
  }
}

/// Every case starts afresh from what holds wherever the switch is entered or fallen through.
void Walker::walkSwitch(const ir::Stmt& stmt) {
  const ir::Stmt& body = stmt.body();
  const auto hidesCase = [&](const ir::Stmt* part) {
    while (part->kind == StmtKind::Case || part->kind == StmtKind::Label) part = &part->body();
    return facts_.syntax(*part).strayCase != nullptr;
  };
  if (body.kind != StmtKind::Block || std::ranges::any_of(body.stmts, hidesCase)) return walkTangled(stmt);

  value(*stmt.condition());
  clobber(stmt);
  const State entry = snapshot();
  {
    const Override cases(switchEntry_, &entry);
    const Override chance(chance_, chance_ / 2);
    state_.isReached = false;
    walk(body);
  }
  state_ = entry;
  clobber(stmt);
  if (facts_.syntax(stmt).leaves || facts_.syntax(stmt).continues) state_.path.push_back(unknownCondition());
}

void Walker::branch(const Cond& test, const std::function<void()>& then,
                    const std::function<void()>& otherwise) {
  if (test.isTrue()) return then();
  if (test.isFalse()) return otherwise();
  const Override chance(chance_, chance_ * 0.6);
  const std::size_t shared = state_.path.size();
  State other = snapshot();
  state_.path.push_back(test);
  then();
  std::swap(state_, other);
  state_.path.push_back(!test);
  otherwise();
  if (!other.isReached) return;
  if (!state_.isReached) {
    state_ = std::move(other);
    return;
  }
  // A longer path means that part of a branch jumped away.
  const bool lostSome = state_.path.size() > shared + 1 || other.path.size() > shared + 1;
  join(state_, other, !test);
  state_.path.resize(shared);
  if (lostSome) state_.path.push_back(unknownCondition());
}

/// Whether it depends on something that is not even a number here, such as a floating-point comparison.
bool Walker::isOpaque(const Cond& test) const {
  return symbols_.any(
      test, [&](AtomId id) { return symbols_[id].kind == AtomKind::Unknown && !symbols_[id].type; });
}

/// `test ? a : b`.
Value Walker::choose(const Cond& test, const Value& a, const Value& b, const ir::Type& type) {
  if (test.isTrue() || a.sameAs(b)) return a;
  if (test.isFalse()) return b;
  if (!isFollowed(type)) return {};
  if (a.base != b.base) {
    Atom either{.depth = depth(), .isLocal = true};
    bool isListed = true;
    for (const Value* side : {&a, &b}) {
      if (side->base == AtomId::None) continue;
      const Atom& base = symbols_[side->base];
      either.targets.objects.insert(base.targets.objects);
      either.isLocal &= base.isLocal;
      either.targets.mayBeShifted |= base.targets.mayBeShifted;
      const std::vector<AtomId> more = base.depth == 0 ? std::vector{side->base} : base.choices;
      isListed &= !more.empty();
      std::ranges::copy_if(more, std::back_inserter(either.choices),
                           [&](AtomId id) { return std::ranges::count(either.choices, id) == 0; });
      leak(*side);
    }
    if (!isListed) either.choices.clear();
    return {.base = symbols_.fresh(std::move(either))};
  }
  Value result{{}, a.base, a.windows == b.windows ? a.windows : std::vector<Value::Window>()};
  try {
    if (!isOpaque(test)) {
      result.number = symbols_.select(test, a.number, b.number);
      return result;
    }
  } catch (const TooComplex&) { // NOLINT(bugprone-empty-catch): the interval below stands in
  }
  const Interval x = symbols_.range(a.number), y = symbols_.range(b.number);
  Atom either{.depth = depth()};
  if (x.low && y.low) either.range.low = std::min(*x.low, *y.low);
  if (x.high && y.high) either.range.high = std::max(*x.high, *y.high);
  result.number = symbols_.fresh(std::move(either));
  return result;
}

/// Makes `into` hold for both ways of getting here. `test` is true on its own way and false on the other.
void Walker::join(State& into, const State& other, const Cond& test) {
  auto mine = into.variables.begin();
  const auto loseUpTo = [&](const ir::Variable* end) {
    for (; mine != into.variables.end() && (!end || InSourceOrder()(mine->first, end)); ++mine)
      mine->second = unknownFor(*mine->first);
  };
  for (const auto& [variable, value] : other.variables) {
    loseUpTo(variable);
    if (mine == into.variables.end() || mine->first != variable) {
      into.variables.emplace_hint(mine, variable, unknownFor(*variable));
      continue;
    }
    if (!mine->second.sameAs(value)) mine->second = choose(test, mine->second, value, *variable->type);
    ++mine;
  }
  loseUpTo(nullptr);
  // An integer that only one way has stored is still known on that way.
  Cells theirs = other.cells;
  for (const auto& [known, unknownTo] : {std::pair(&into.cells, &theirs), std::pair(&theirs, &into.cells)})
    for (const auto& [key, cell] : *known)
      if (cell.type->isInteger() && !unknownTo->contains(key) && !isOpaque(test))
        (*unknownTo)[key] = {cell.type, unknown(*cell.type)};
  std::erase_if(into.cells, [&](const auto& cell) { return !theirs.contains(cell.first); });
  std::erase_if(into.cells, [&](const auto& cell) {
    const ir::Type &a = *cell.second.type, &b = *theirs.at(cell.first).type;
    return a.size != b.size || a.kind != b.kind || a.isSigned != b.isSigned;
  });
  for (auto& [key, cell] : into.cells)
    cell.value = choose(test, cell.value, theirs.at(key).value, *cell.type);
}

/// Forgets whatever `stmt` may change.
void Walker::clobber(const ir::Stmt& stmt) {
  clobberNamed(stmt);
  forget(facts_.effects.of(stmt).writes);
}

/// Forgets what `stmt` assigns by name.
void Walker::clobberNamed(const ir::Stmt& stmt, const VariableSet& keepBase) {
  const Syntax& syntax = facts_.syntax(stmt);
  spend(syntax.assigned.size());
  for (const ir::Variable* variable : syntax.assigned) {
    if (!isPlain(*variable)) {
      const AtomId address = addressOf(*variable).base;
      forgetIf([address](const auto& cell) { return cell.first.first == address; });
    } else if (keepBase.contains(variable)) {
      Value moved = read(*variable);
      moved.number = moved.number + symbols_.fresh({.depth = depth()});
      std::erase_if(moved.windows, [](const Value::Window& window) { return window.isRow; });
      state_.variables[variable] = moved;
    } else {
      state_.variables[variable] = unknownFor(*variable);
    }
  }
}

} // namespace heddle::analysis

// The symbolic interpreter behind trace.h. Its parts are in walk_*.cpp, and nothing else includes this file.
#pragma once

#include "analysis/region_trace.h"

#include <utility>

namespace heddle::analysis {

/// An integer, a pointer as bytes from its base, or the known members of a struct. Nothing else is followed.
struct Value {
  /// An array, inside a larger object, that a pointer came from. A valid program stays within it.
  struct Window {
    Poly begin;
    Poly size;
    bool isRow = false;
    bool operator==(const Window&) const = default;
  };
  struct Member;

  Poly number;
  AtomId base = AtomId::None; ///< None for a null pointer.
  std::vector<Window> windows;
  std::vector<Member> members;

  bool sameAs(const Value& other) const;
};

struct Value::Member {
  std::int64_t offset = 0;
  const ir::Type* type = nullptr;
  Value value;
};

/// What earlier walks wrongly took to be constant.
struct Corrections {
  std::set<AtomId> loads;                                            ///< Load atoms, and the bases of rows.
  std::set<std::tuple<const ir::Stmt*, AtomId, std::int64_t>> cells; ///< Each within one loop.

  std::size_t size() const { return loads.size() + cells.size(); }
};

/// A load that a walk takes to be constant.
struct Assumption {
  AtomId key = AtomId::None; ///< For the corrections.
  AtomId base = AtomId::None;
  Poly offset;
  std::int64_t size = 0;

  std::strong_ordering operator<=>(const Assumption&) const = default;
};

class Walker {
public:
  Walker(const Facts& facts, const Loop& loop, Symbols& symbols, const Parts& parts,
         Corrections& corrections);

  void run();
  void runRegion(RegionTrace& region);

  Trace trace;
  std::set<Assumption> assumed;

private:
  /// Where an lvalue is: a plain variable, or memory.
  struct Place {
    const ir::Expr* expr = nullptr;
    const ir::Variable* variable = nullptr;
    Value address;
    std::optional<std::int64_t> partOf; ///< It is some bits of this many bytes.
  };

  struct Cell {
    const ir::Type* type = nullptr;
    Value value;
  };

  using Cells = std::map<std::pair<AtomId, std::int64_t>, Cell>;
  /// Whether some write may change a cell.
  using Change = std::function<bool(const Cells::value_type&)>;

  using Variables = std::map<const ir::Variable*, Value, InSourceOrder>;
  /// Pointers that change places in each iteration, each with the one whose value it takes.
  using Rotation = std::map<const ir::Variable*, const ir::Variable*, InSourceOrder>;

  struct State {
    Variables variables;
    Cells cells;            ///< Known parts of variables in memory.
    std::vector<Cond> path; ///< Together, exactly when control gets here.
    bool isReached = true;

    std::size_t size() const { return variables.size() + cells.size() + path.size(); }
  };

  struct Return {
    State state;
    Value value;
    bool isInLoop = false;
  };

  struct Frame {
    const ir::Function* function = nullptr;
    std::size_t depth = 0; ///< Of loops, at the call.
    Cells cellsAtCall;
    std::size_t firstChange = 0;
    std::vector<Return> returns;
    VariableSet untracked; ///< Assigned in the tangled code that is being walked.
  };

  /// What a loop does to the variables that it assigns.
  struct Recurrences {
    std::vector<Induction> inductions;
    VariableSet keepBase; ///< Pointers that move within one object.
    Rotation rotation;    ///< Only in a region.
  };

  /// What a loop's condition says about its iterations.
  struct Bounds {
    Cond holds;                ///< In each iteration that runs.
    std::optional<Poly> trips; ///< After which the condition has surely failed.
    bool isExact = false;      ///< And not before.
  };

  // walk_memory.cpp
  int depth() const { return std::max<int>(1, counters_.size()); }
  Value unknown(const ir::Type& type, const Targets* targets = nullptr);
  Value unknownFor(const ir::Expr& expr);
  Value unknownFor(const ir::Variable& variable);
  Cond unknownCondition();
  bool isPlain(const ir::Variable& variable) const;
  bool livesOneIteration(const ir::Variable& variable) const;
  Value read(const ir::Variable& variable);
  Value addressOf(const ir::Variable& variable);
  Poly sizeOf(const ir::Type& type);
  Poly lengthOf(const ir::Expr& length);
  Place place(const ir::Expr& lvalue);
  Place pointee(const ir::Expr& lvalue, Value pointer);
  Value load(const Place& place, const ir::Expr* rvalue = nullptr);
  Value recall(const ir::Expr& rvalue, const Value& address, const ir::Field* member = nullptr);
  void recallMembers(const ir::Expr& rvalue, Value address, const ir::Type& type, std::int64_t at,
                     Value& into);
  void store(const Place& place, const Value& value);
  void initialize(const ir::Variable& variable, const Value& value);
  void remember(const Value& address, const ir::Type& type, const Value& value);
  void forget(const Value& address, const Poly& size);
  void forget(const ObjectSet& objects);
  void forgetIf(Change change);
  std::vector<AtomId> slotsOf(const Value& address, const Atom& row);
  const Cond& pathHere();
  Poly onThisPath(const Poly& value);
  Access describe(const ir::Expr& where, const Value& address, const Poly& size);
  void record(const ir::Expr& where, const Value& address, const Poly& size, bool isWrite, bool isSure);
  void recordAnyPart(const ir::Expr& where, Value pointer, bool isWrite);
  void leak(const Value& value);

  // walk_expr.cpp
  Value value(const ir::Expr& expr);
  Value compute(const ir::Expr& expr);
  void discard(const ir::Expr& expr);
  Cond condition(const ir::Expr& expr);
  Cond compare(const ir::Expr& expr);
  Cond isSet(const Value& value, const ir::Type& type);
  std::optional<Poly> asNumber(const Value& pointer);
  void inAnyOrder(const ir::Expr& expr, const std::function<void(std::size_t)>& evaluate);
  std::vector<Value> operands(const ir::Expr& expr);
  Value decay(const ir::Expr& expr);
  Value convert(const Value& value, const ir::Type& from, const ir::Type& to);
  Value advance(Value pointer, const ir::Type& type, const Poly& count);
  Value arithmetic(ir::Op op, const Value& a, const Value& b, const ir::Type& type);
  Value binary(const ir::Expr& expr);
  Value assign(const ir::Expr& expr);
  Value opaque(const ir::Expr& expr);
  bool wraps(const ir::Type& type) const;
  void bindLengths(const std::vector<const ir::Expr*>& lengths);

  // walk_stmt.cpp
  void spend(std::size_t effort);
  const State& snapshot();
  bool isEntered(const ir::Function& function);
  void walk(const ir::Stmt& stmt);
  void walkKind(const ir::Stmt& stmt);
  bool asPart(const ir::Node& node, const std::function<void()>& visit);
  void walkBody(const ir::Stmt& body);
  void walkTangled(const ir::Stmt& stmt);
  void declare(const ir::Stmt& stmt);
  void walkSwitch(const ir::Stmt& stmt);
  void branch(const Cond& test, const std::function<void()>& then, const std::function<void()>& otherwise);
  Value choose(const Cond& test, const Value& a, const Value& b, const ir::Type& type);
  void join(State& into, const State& other, const Cond& test);
  void clobber(const ir::Stmt& stmt);
  void clobberNamed(const ir::Stmt& stmt, const VariableSet& keepBase = {});
  bool isOpaque(const Cond& test) const;

  // walk_loop.cpp
  void bindStart(const ir::Stmt& init);
  void walkLoop(const ir::Stmt& loop);
  void iterate(const ir::Stmt& loop, const std::function<void(const Cond&)>& onCondition);
  Recurrences findRecurrences(const ir::Stmt& loop);
  void clobberLoop(const ir::Stmt& loop, const VariableSet& keepBase);
  Value after(const Induction& induction, const Value& start, const Poly& iterations);
  Cond straighten(const Cond& literal, AtomId counter);
  Bounds solve(const Cond& condition, AtomId counter, bool mayLeave);

  // walk_call.cpp
  Value call(const ir::Expr& call);
  Value callOne(const ir::Expr& call, const ir::Function& callee, const std::vector<Value>& arguments);
  Value enter(const ir::Expr& call, const ir::Function& callee, const std::vector<Value>& arguments);
  Value collectReturns(const ir::Expr& call, Frame& frame, std::size_t pathSize);
  void touchWholeObjects(const ir::Expr& call, const Effects& effects);
  Value callLibrary(const ir::Expr& call, const ir::Function& callee, const std::vector<Value>& arguments);
  Value readItems(const ir::Expr& call, const std::vector<Value>& arguments);
  void useArgument(const ir::Expr& call, const ArgumentUse& use, const std::vector<Value>& arguments);

  // walk_region.cpp
  bool isObserving() const;
  void observe(const ir::Stmt& stmt);
  void noteIndices(const ir::Expr& lvalue);
  bool oblige(const Cond& holds);
  Rotation findRotation(const Variables& start, const VariableSet& assigned);
  void iterateInPhases(const ir::Stmt& loop, const Rotation& rotation, Variables before,
                       const std::function<void(const Cond&)>& onCondition);

  const Facts& facts_;
  const Loop loop_;
  Symbols& symbols_;
  const Parts& parts_;
  Corrections& corrections_;
  std::map<const ir::Function*, bool> entered_; ///< Whether the loop leads to it.

  State state_;
  /// The steps of the path as last asked for, each with the conjunction up to it.
  std::vector<std::pair<Cond, Cond>> conjoined_;
  std::deque<Frame> frames_;
  std::vector<AtomId> counters_;
  std::set<AtomId> unbounded_; ///< Counters of loops whose trips are not known.
  std::map<const ir::Expr*, Poly> lengths_;
  std::vector<State>* continues_ = nullptr;
  const State* switchEntry_ = nullptr;
  const ir::Expr* via_ = nullptr;
  Work* work_ = nullptr;
  double chance_ = 1;
  std::vector<Change> changes_; ///< Every write so far.
  int part_ = 0;
  const ir::Node* partNode_ = nullptr;
  int tangled_ = 0;
  bool isRehearsal_ = false; ///< Only variables matter: nothing is recorded and no callee is entered.
  std::size_t steps_ = 0;    ///< Expressions evaluated.
  std::size_t effort_ = 0;   ///< Values and conditions copied or compared.
  RegionTrace* region_ = nullptr;
  Visit* visit_ = nullptr;
  std::map<const ir::Expr*, RegionTrace::Index> indices_; ///< As last evaluated.
};

inline bool isFollowed(const ir::Type& type) {
  return type.isPointer() || (type.isInteger() && type.bits <= 64);
}

/// Replaces a member for the length of a scope.
template <class T> class Override {
public:
  Override(T& slot, std::type_identity_t<T> value)
      : slot_(slot), saved_(std::exchange(slot, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { slot_ = std::move(saved_); }

private:
  T& slot_;
  T saved_;
};

} // namespace heddle::analysis

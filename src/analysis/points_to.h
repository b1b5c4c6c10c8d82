// Which objects each pointer may lead into, in the whole program.
#pragma once

#include "analysis/library.h"

#include <memory>

namespace heddle::analysis {

/// A piece of the program's memory, or many that are not told apart.
struct Object {
  enum class Kind : std::uint8_t {
    Variable, ///< Every instance of `variable`.
    Heap,     ///< Every block from the call `allocation`, when reached by one chain of wrappers.
    Constant, ///< String literals.
    Function, ///< `function`.
    Hidden,   ///< `hidden`.
    Unknown,  ///< Memory that unseen code made, and every object that has escaped.
  };
  Kind kind = Kind::Unknown;
  std::uint32_t id = 0;
  const ir::Variable* variable = nullptr;
  const ir::Expr* allocation = nullptr;
  const ir::Function* function = nullptr; ///< For Heap, the one that holds `allocation`.
  Hidden hidden = Hidden::Other;
  bool escapes = false; ///< Unseen code, or a pointer made from an integer, may reach it.
};

/// Objects in the order of their ids. Copies share their elements until one of them grows.
class ObjectSet {
  using List = std::vector<const Object*>;

public:
  ObjectSet() = default;
  explicit ObjectSet(const Object& only) { insert(only); }

  /// Each returns whether the set grew.
  bool insert(const Object& object);
  bool insert(const ObjectSet& other);

  bool contains(const Object& object) const;
  /// Whether they can be the same memory: they share an object, or one has Unknown and the other an object
  /// that escapes. Constants are never written, so they overlap nothing.
  bool mayOverlap(const ObjectSet& other) const;

  bool empty() const { return !objects_; }
  std::size_t size() const { return list().size(); }
  List::const_iterator begin() const { return list().begin(); }
  List::const_iterator end() const { return list().end(); }

private:
  const List& list() const { return objects_ ? *objects_ : none; }
  bool includes(const ObjectSet& other) const;

  static inline const List none;
  std::shared_ptr<List> objects_;
};

struct Targets {
  ObjectSet objects; ///< Never empty: a pointer with no known source leads to Unknown.
  /// It may come from stepping backwards (`v - 1`), and so lie before the object that it is used to reach.
  bool mayBeShifted = false;
};

class PointsTo {
public:
  PointsTo(const ir::Program& program, const Library& library);
  ~PointsTo();

  /// Where the value of a pointer-typed rvalue in the source may lead.
  const Targets& ofValue(const ir::Expr& pointer) const;
  /// Where a pointer-typed variable may lead.
  const Targets& ofVariable(const ir::Variable& pointer) const;
  /// Where a pointer `member`, at any depth, of the struct that a Load yields may lead.
  Targets ofMember(const ir::Expr& loadedStruct, const ir::Field& member) const;
  /// The objects in which an lvalue in the source may lie.
  ObjectSet ofLvalue(const ir::Expr& lvalue) const;

  const Object& object(const ir::Variable& variable) const;
  const Object& object(Hidden hidden) const;
  const Object& unknown() const;

  /// The functions that a Call may run. A null entry stands for any function that is not known.
  const std::vector<const ir::Function*>& callees(const ir::Expr& call) const;
  /// Whether code that we do not see may call it: `main`, a callback, anything exported from an open program.
  bool hasUnknownCallers(const ir::Function& function) const;
  /// Whether `&`, or the decay of an array, is applied to it or a part of it anywhere, or it escapes.
  bool isAddressTaken(const ir::Variable& variable) const;

private:
  struct Solution;
  std::unique_ptr<Solution> solution_;
};

} // namespace heddle::analysis

// A whole C program: its units, functions and variables, and the memory of all their nodes.
#pragma once

#include "ir/tree.h"

#include <deque>
#include <tuple>

namespace heddle::ir {

/// A function with external linkage is one Function in the whole program.
struct Function {
  std::string name;
  const Type* type = nullptr;
  Location location;
  std::vector<const Variable*> parameters;
  /// Null when no unit defines it, and when the definition is not surely the one that runs: a weak one, an
  /// `extern inline` one, one in a system header, one that the user's compiler preprocesses differently.
  const Stmt* body = nullptr;
  const Unit* unit = nullptr; ///< Which holds the body.
  Spelling spelling;          ///< The whole definition, with its attributes and the comment above it.
  std::vector<Directive> directives;

  bool isExported = false;
  bool isNoReturn = false;
  /// It is a compiler builtin or is declared by a system header (or implicitly), and no unit defines it.
  bool isSystem = false;
  bool isDeclaredPure = false;  ///< `__attribute__((pure))`.
  bool isDeclaredConst = false; ///< `__attribute__((const))`.
  /// Something unseen calls it: it is a constructor, a destructor, a cleanup, `used` or an alias's target.
  bool hasUnseenCallers = false;
  bool isDeclaredEarlier = false; ///< Its unit declares it above the definition.
  /// Why heddle must not change its text or move any out of it; empty if it may. Completes "the function …".
  std::string whyFixed;
};

/// One C file as compiled, with what it includes.
struct Unit {
  const File* file = nullptr;
  std::vector<const Function*> functions; ///< Those it defines, in order.
  bool wrapsSigned = false;               ///< `-fwrapv` or `-fno-strict-overflow`.
  bool fastMath = false;                  ///< `-ffast-math` or `-fassociative-math`.
  bool hasOpenMpPragmas = false;          ///< Honoured or not.
  int vectorBytes = 16;                   ///< Of the target's widest SIMD registers.
  int vectorRegisters = 16;
  bool usesOpenMp = false; ///< `-fopenmp`.
};

/// The target's own types. The front end sets them.
struct Builtins {
  const Type* voidType = nullptr;
  const Type* charType = nullptr;
  const Type* intType = nullptr;
  const Type* doubleType = nullptr;
  const Type* sizeType = nullptr; ///< Named `__SIZE_TYPE__`.
  const Type* wideType = nullptr; ///< `long long`, named `heddle_int`.
  /// `unsigned char`, `unsigned short`, `unsigned int`, `unsigned long`, `unsigned long long`.
  std::vector<const Type*> unsignedTypes;
  std::int64_t pointerSize = 8;
};

class Program {
public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Gives `value` a home for as long as the program lives.
  template <class T> T& make(T value) {
    return std::get<std::deque<T>>(arenas_).emplace_back(std::move(value));
  }

  std::vector<const Unit*> units;
  std::vector<const Function*> functions; ///< All that the units define or name.
  std::vector<const Variable*> statics;   ///< All static and thread-local variables that they define or name.
  Builtins builtins;
  /// Some code of the program is not here: other objects, a unit that did not parse, a body that was dropped,
  /// file-scope `asm`. Exported names can then be used in ways that we do not see.
  bool isPartial = false;

private:
  std::tuple<std::deque<File>, std::deque<Type>, std::deque<Record>, std::deque<Variable>, std::deque<Expr>,
             std::deque<Stmt>, std::deque<Function>, std::deque<Unit>>
      arenas_;
};

} // namespace heddle::ir

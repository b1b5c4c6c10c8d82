// What functions without a body do: a table for the C library, and the user's `effects` file for the rest.
#pragma once

#include "ir/program.h"

#include <filesystem>
#include <map>

namespace heddle::analysis {

/// State that no C object holds. Accesses to one kind keep their order.
enum class Hidden : std::uint8_t {
  Output,      ///< All output streams and files.
  Input,       ///< All input streams.
  Random,      ///< `rand` and its kin.
  Tokenizer,   ///< `strtok`.
  Errno,       ///< Tracked only where the program reads it.
  Environment, ///< Locale, `getenv`, time zone, the floating-point environment.
  Clock,       ///< The time.
  Other,       ///< Any other state of the library or the system.
};
/// A phrase for messages, such as "the output streams".
std::string_view describe(Hidden hidden);

/// What a function does to the memory that one argument points to.
struct ArgumentUse {
  int argument = 0; ///< 0-based.
  bool reads = false;
  bool writes = false;
  /// If `sizeArgument` is set, it touches at most that argument's value in bytes, times that of
  /// `countArgument` if that is set too. Else, if `oneElement`, one object of the parameter's pointee type.
  /// Else any part of the object.
  std::optional<int> sizeArgument;
  std::optional<int> countArgument;
  bool oneElement = false;
  bool writesAll = false; ///< It surely writes every one of those bytes.
};

struct LibraryFunction {
  std::vector<ArgumentUse> uses;
  /// For variadic functions: what happens to any part of what the remaining pointer arguments point to.
  bool readsRest = false;
  bool writesRest = false;
  std::vector<Hidden> readsHidden;
  std::vector<Hidden> writesHidden;
  std::vector<const ir::Variable*> readsGlobals; ///< From an `effects` file.
  std::vector<const ir::Variable*> writesGlobals;
  bool readsUnknown = false; ///< It reads memory that has escaped or that the library owns.
  bool writesUnknown = false;

  bool allocates = false;             ///< It returns a new block.
  std::optional<int> allocatesInto;   ///< It stores a new block through this argument.
  std::optional<int> returnsArgument; ///< It returns a pointer into what this argument points to.
  bool copiesPointers = false;        ///< Argument 0's memory, or the new block, gets what the source held.
  bool exits = false;                 ///< It ends the program.
  double cost = 20;                   ///< In simple operations, besides the bytes that it touches.

  // What else may become of pointers. A pointer result that nothing here explains leads to Unknown.
  std::optional<int> storesEndInto;  ///< It stores a pointer into argument 0's memory through this argument.
  std::optional<int> formatArgument; ///< Its `printf` format.
  std::optional<int> escapesFrom;    ///< The arguments from this one on may be kept, or turned into numbers.
  bool returnsAnyArgument = false; ///< Its result may lead anywhere in any argument's object, or to Unknown.
  bool ignoresContents = false;    ///< No byte that it reads or writes can be part of a usable pointer.
};

class Library {
public:
  /// Adds the declarations of an `effects` file. Throws InputError, with the line and the cause.
  void readEffectsFile(const std::filesystem::path& path, const ir::Program& program);

  /// What this call of a function without a body does, or nothing if that is not known. The call matters
  /// because `printf` writes through its arguments if its format has `%n` or is not a literal.
  /// Every argument in `uses` exists in the call, and is a pointer or null: see isNullPointer.
  const LibraryFunction* find(const ir::Function& function, const ir::Expr& call) const;

  /// Whether an `effects` file declares it.
  bool declares(const ir::Function& function) const { return declared_.contains(function.name); }

private:
  std::map<std::string, LibraryFunction, std::less<>> declared_;
};

/// The name in the C library: `memcpy` for `__builtin_memcpy`.
std::string_view libraryName(const ir::Function& function);

/// Whether it is a null pointer constant, as in `time(NULL)`. Nothing is accessed through such an argument.
bool isNullPointer(const ir::Expr& expr);

/// The string literal that `expr` points to, or null.
const ir::Expr* stringLiteral(const ir::Expr& expr);

/// The conversion letters of a string literal read as a `printf` format, with `?` for what cannot be read.
std::string formatConversions(const ir::Expr& literal);

} // namespace heddle::analysis

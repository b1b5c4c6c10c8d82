// What units share: files, records, and the functions and variables with external linkage.
#pragma once

#include "ir/program.h"

#include <functional>
#include <map>

namespace heddle::frontend {

/// In order of precedence.
enum class Definition : std::uint8_t {
  Strong,
  Tentative, ///< `int x;`, which older compilers merge across units.
  Inline,    ///< A function's inline definition, which stands beside an external one.
  Weak,
};

/// A unit's changes take effect at once, and `abandon` takes them back if the unit then fails.
class Linker {
public:
  explicit Linker(ir::Program& program) : program(program) {}

  const ir::File& file(const std::string& realPath, std::string_view path, std::string_view text);
  /// The record with this signature, and whether it is new and so has yet to be filled in.
  std::pair<ir::Record&, bool> record(const std::string& signature);

  /// The one function or variable that the linker knows as `symbol`; `declared` if it is the first.
  /// Without a symbol it is always a new one.
  ir::Function& function(const std::string& symbol, ir::Function declared);
  ir::Variable& variable(const std::string& symbol, ir::Variable declared);

  /// Notes a definition, and throws Unsupported if it conflicts with an earlier one. All definitions of an
  /// inline function must have one `fingerprint`. Returns whether it takes precedence over the earlier ones.
  bool define(const std::string& symbol, Definition kind, const ir::Location& at,
              std::size_t fingerprint = 0);

  void commit() { undo_.clear(); }
  void abandon();

  ir::Program& program;

private:
  struct Symbol {
    ir::Function* function = nullptr;
    ir::Variable* variable = nullptr;
    std::optional<Definition> definition;
    std::optional<std::size_t> fingerprint;
  };

  template <class T> T& remember(T& value);
  template <class T> T& add(T value, std::vector<const T*>& list);

  std::map<std::pair<std::string, std::string>, const ir::File*> files_;
  std::map<std::string, ir::Record*> records_;
  std::map<std::string, Symbol> symbols_;
  std::vector<std::function<void()>> undo_;
};

} // namespace heddle::frontend

// Gives text that moved the macros that it had in place, when its function defines or undefines some.
//
// The state is how many of those directives have been applied. Going forward repeats them. Going back returns
// to the function's start with `#pragma pop_macro`, which needs `save` to have been called there.
#pragma once

#include "emit/writer.h"
#include "ir/program.h"

#include <set>

namespace heddle::emit {

class MacroReplay {
public:
  /// One that never writes anything.
  MacroReplay() = default;
  explicit MacroReplay(const ir::Function& function);

  bool hasDefinitions() const { return !definitions_.empty(); }
  /// Whether `save` was needed so far.
  bool wentBack() const { return wentBack_; }

  void save(Writer& out);
  /// Sets the macros to what they are where `text` starts.
  void reach(Writer& out, const ir::Spelling& text);
  /// Notes that `text` was written, with the directives in it.
  void pass(const ir::Spelling& text);
  /// Sets the macros to what they are at this offset in the function, and undoes `save`.
  void finish(Writer& out, std::uint32_t offset);

private:
  bool isInFunction(const ir::Spelling& text) const;
  std::size_t stateAt(std::uint32_t offset) const;
  void pragmaForEach(Writer& out, std::string_view pragma) const;
  void restore(Writer& out);
  void advance(Writer& out, std::size_t state);

  ir::Spelling function_;
  std::vector<ir::Spelling> definitions_;
  std::set<std::string> macros_;
  std::size_t applied_ = 0;
  bool isSaved_ = false;
  bool wentBack_ = false;
};

} // namespace heddle::emit

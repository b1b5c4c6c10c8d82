#include "emit/macro_replay.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::emit {

MacroReplay::MacroReplay(const ir::Function& function) : function_(function.spelling) {
  for (const ir::Directive& directive : function.directives) {
    if (directive.kind != ir::Directive::Kind::Define || !isInFunction(directive.spelling)) continue;
    definitions_.push_back(directive.spelling);
    macros_.insert(directive.macro);
  }
  std::ranges::sort(definitions_, {}, &ir::Spelling::begin);
}

bool MacroReplay::isInFunction(const ir::Spelling& text) const {
  return text.file == function_.file && text.begin >= function_.begin && text.end <= function_.end;
}

std::size_t MacroReplay::stateAt(std::uint32_t offset) const {
  return std::ranges::lower_bound(definitions_, offset, {}, &ir::Spelling::begin) - definitions_.begin();
}

void MacroReplay::pragmaForEach(Writer& out, std::string_view pragma) const {
  for (const std::string& macro : macros_) out.directive(fmt::format("#pragma {}(\"{}\")", pragma, macro));
}

void MacroReplay::save(Writer& out) {
  pragmaForEach(out, "push_macro");
  isSaved_ = true;
}

void MacroReplay::restore(Writer& out) {
  pragmaForEach(out, "pop_macro");
  isSaved_ = false;
  applied_ = 0;
}

void MacroReplay::advance(Writer& out, std::size_t state) {
  for (; applied_ < state; ++applied_) out.directive(definitions_[applied_].text());
}

void MacroReplay::reach(Writer& out, const ir::Spelling& text) {
  if (!isInFunction(text)) return;
  const std::size_t state = stateAt(text.begin);
  if (state < applied_) {
    wentBack_ = true;
    restore(out);
    save(out);
  }
  advance(out, state);
}

void MacroReplay::pass(const ir::Spelling& text) {
  if (isInFunction(text)) applied_ = stateAt(text.end);
}

void MacroReplay::finish(Writer& out, std::uint32_t offset) {
  const std::size_t state = stateAt(offset);
  wentBack_ |= state < applied_;
  if (isSaved_) restore(out);
  advance(out, state);
}

} // namespace heddle::emit

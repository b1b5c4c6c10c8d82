#include "frontend/definition_text.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace heddle::frontend {
namespace {

using Kind = ir::Directive::Kind;

std::pair<llvm::StringRef, llvm::StringRef> firstWords(llvm::StringRef text) {
  const auto isLetter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  return {text.take_while(isLetter), text.drop_while(isLetter).ltrim().take_while(isLetter)};
}

Kind kindOfPragma(llvm::StringRef text, bool honoursOpenMp) {
  const auto [first, second] = firstWords(text);
  const bool isLoopHint = second == "unroll" || second == "ivdep" || second == "novector" || second == "loop";
  return llvm::StringSwitch<Kind>(first)
      .Cases("GCC", "clang", isLoopHint ? Kind::LoopPragma : Kind::Other)
      .Cases("unroll", "nounroll", "unroll_and_jam", "nounroll_and_jam", Kind::LoopPragma)
      .Case("omp", honoursOpenMp ? Kind::Other : Kind::Inert)
      .Cases("", "STDC", "pack", "push_macro", "pop_macro", "weak", "redefine_extname", Kind::Other)
      .Cases("float_control", "fenv_access", "ms_struct", "options", "align", "unused", Kind::Other)
      .Default(Kind::Inert);
}

bool isBalanced(const std::vector<ir::Directive>& directives) {
  int depth = 0;
  for (const ir::Directive& directive : directives) {
    if ((directive.kind == Kind::Else || directive.kind == Kind::Endif) && depth == 0) return false;
    depth += static_cast<int>(directive.kind == Kind::If) - static_cast<int>(directive.kind == Kind::Endif);
  }
  return depth == 0;
}

bool isOwnFile(const clang::SourceManager& sources, clang::FileID file) {
  return sources.getFileEntryForID(file) == sources.getFileEntryForID(sources.getMainFileID());
}

/// Where the white space that ends at `offset` begins.
std::uint32_t beforeSpace(llvm::StringRef text, std::uint32_t offset) {
  return text.take_front(offset).rtrim().size();
}

bool startsLine(llvm::StringRef text, std::uint32_t offset) {
  const llvm::StringRef before = text.take_front(offset).rtrim(" \t");
  return before.empty() || before.ends_with("\n") || before == "\xEF\xBB\xBF";
}

} // namespace

DefinitionText::DefinitionText(SourceMap& map, const Flags& flags)
    : map_(map), file_(map.file(map.sources.getMainFileID())),
      layout_(map.layout(map.sources.getMainFileID())) {
  for (const RawDirective& raw : layout_.directives) addDirective(raw);
  const bool honoursOpenMp = flags.usesOpenMp || flags.honoursSimdPragmas;
  for (const Pragma& pragma : map.transcript.pragmas) {
    ir::Spelling spelling = map.extentOf(pragma.location);
    const auto raw =
        llvm::partition_point(layout_.directives, [&](auto& d) { return d.location < pragma.location; });
    if (raw != layout_.directives.end() && raw->location == pragma.location) spelling = raw->spelling;
    if (spelling.file != file_) continue;
    directives_.push_back({.kind = kindOfPragma(pragma.text, honoursOpenMp), .spelling = spelling});
    const auto [first, second] = firstWords(pragma.text);
    if (honoursOpenMp && first == "omp" && second == "declare") openMpDeclarations_.push_back(spelling.begin);
  }
  for (const clang::SourceLocation counter : map.transcript.counters)
    directives_.push_back({.kind = Kind::Other, .spelling = map.extentOf(counter)});
  std::erase_if(directives_,
                [&](const ir::Directive& directive) { return directive.spelling.file != file_; });
  std::ranges::stable_sort(directives_, {},
                           [](const ir::Directive& directive) { return directive.spelling.begin; });

  for (const clang::SourceRange& call : map.transcript.expansions) {
    if (!call.getBegin().isFileID() || !call.getEnd().isFileID()) continue;
    const ir::Spelling name = map.extentOf(call.getBegin());
    if (name.file == file_) macroCalls_[map.extentOf(call.getEnd()).end] = name.begin;
  }
}

void DefinitionText::addDirective(const RawDirective& raw) {
  ir::Directive directive{.spelling = raw.spelling};
  if (raw.isConditional()) {
    directive.kind = raw.opens() ? Kind::If : raw.closes() ? Kind::Endif : Kind::Else;
  } else if (raw.keyword.empty() || raw.keyword == "pragma" || map_.isSkipped(raw.location)) {
    return;
  } else if (raw.keyword == "define" || raw.keyword == "undef") {
    directive.kind = Kind::Define;
    directive.macro = raw.name;
  } else {
    setsLineNumbers_ |= raw.keyword == "line" || llvm::isDigit(raw.keyword.front());
  }
  directives_.push_back(std::move(directive));
}

/// Goes back from the first token over macros that expanded to nothing, and then over the comment above.
std::uint32_t DefinitionText::startOfText(std::uint32_t begin, std::uint32_t limit) const {
  const llvm::StringRef text = file_->text;
  const auto directive = llvm::partition_point(
      layout_.directives, [&](const RawDirective& raw) { return raw.spelling.begin < begin; });
  if (directive != layout_.directives.begin()) limit = std::max(limit, std::prev(directive)->spelling.end);
  // A `_Pragma` stays above what is inserted, as a `#pragma` does.
  const auto pragma =
      llvm::partition_point(directives_, [&](auto& other) { return other.spelling.begin < begin; });
  if (pragma != directives_.begin()) limit = std::max(limit, std::prev(pragma)->spelling.end);

  for (auto call = macroCalls_.find(beforeSpace(text, begin));
       call != macroCalls_.end() && call->second >= limit; call = macroCalls_.find(beforeSpace(text, begin)))
    begin = call->second;

  auto comment =
      llvm::partition_point(layout_.comments, [&](const ir::Spelling& c) { return c.begin < begin; });
  while (comment != layout_.comments.begin()) {
    --comment;
    const llvm::StringRef gap = text.slice(comment->end, begin);
    if (comment->begin < limit || !gap.trim().empty() || gap.count('\n') > 1 ||
        !startsLine(text, comment->begin))
      break;
    begin = comment->begin;
  }
  return begin;
}

void DefinitionText::describe(ir::Function& function, Tokens tokens, Tokens body) const {
  const ir::Spelling first = map_.extentOf(map_.token(tokens.first).location);
  const ir::Spelling last = map_.extentOf(map_.token(tokens.last).location);
  if (first.file != file_ || last.file != file_ || function.body->location.file != file_) {
    function.spelling = map_.spell(tokens);
    function.whyFixed = "is defined in a header";
    return;
  }
  const ir::Spelling before =
      tokens.first > 0 ? map_.extentOf(map_.token(tokens.first - 1).location) : ir::Spelling{};
  const std::uint32_t limit = before.file == file_ ? before.end : 0;
  function.spelling = {.file = file_, .begin = startOfText(first.begin, limit), .end = last.end};
  for (const ir::Directive& directive : directives_)
    if (directive.spelling.begin >= function.spelling.begin && directive.spelling.begin < last.end)
      function.directives.push_back(directive);

  if (limit > first.begin || map_.token(body.first).location.isMacroID() ||
      map_.token(body.last).location.isMacroID())
    function.whyFixed = "is defined by a macro";
  else if (!isBalanced(function.directives))
    function.whyFixed = "starts and ends in different branches of a preprocessor conditional";
  else if (llvm::count_if(map_.transcript.files,
                          [&](clang::FileID id) { return isOwnFile(map_.sources, id); }) > 1)
    function.whyFixed = "is in a file that includes itself";
  else if (setsLineNumbers_)
    function.whyFixed = "is in a file that sets its own line numbers";
  else if (llvm::any_of(openMpDeclarations_,
                        [&](std::uint32_t at) { return limit <= at && at < first.begin; }))
    function.whyFixed = "follows an OpenMP declaration";
}

bool DefinitionText::hasOpenMpPragmas() const {
  return llvm::any_of(map_.transcript.pragmas,
                      [](const Pragma& p) { return firstWords(p.text).first == "omp"; });
}

} // namespace heddle::frontend

#include "frontend/source_map.h"

#include "ir/fortran.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <set>

namespace heddle::frontend {

using clang::SourceLocation;

SourceMap::SourceMap(const clang::SourceManager& sources, const clang::LangOptions& language,
                     const Transcript& transcript, Linker& linker)
    : sources(sources), transcript(transcript), language_(language), linker_(linker) {
  indices_.reserve(transcript.tokens.size());
  int index = 0;
  for (const Token& token : transcript.tokens) indices_.try_emplace(token.location, index++);

  std::set<SourceLocation> closings;
  for (const clang::SourceRange& call : transcript.expansions) {
    const SourceLocation begin = sources.getFileLoc(call.getBegin());
    const SourceLocation end = sources.getFileLoc(call.getEnd());
    const bool isWrittenInFile = end == sources.getSpellingLoc(call.getEnd());
    if (begin < end && isWrittenInFile && closings.insert(end).second) callBegins_.push_back(begin);
  }
  llvm::sort(callBegins_);
  callEnds_.assign(closings.begin(), closings.end());
}

int SourceMap::indexOf(SourceLocation location) const {
  const auto found = indices_.find(location);
  return found == indices_.end() ? -1 : found->second;
}

bool SourceMap::is(int index, clang::tok::TokenKind kind) const {
  return index >= 0 && index < std::ssize(transcript.tokens) && token(index).kind == kind;
}

const ir::File* SourceMap::file(clang::FileID id) {
  const auto [known, isNew] = files_.try_emplace(id);
  if (!isNew) return known->second;
  if (const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(id))
    known->second = &linker_.file(entry->getFileEntry().tryGetRealPathName().str(),
                                  entry->getNameAsRequested(), sources.getBufferData(id));
  return known->second;
}

const Layout& SourceMap::layout(clang::FileID id) {
  const auto [known, isNew] = layouts_.try_emplace(id);
  Layout& layout = known->second;
  if (!isNew) return layout;

  clang::Lexer lexer(id, sources.getBufferOrFake(id), sources, language_);
  lexer.SetCommentRetentionState(true);
  int tokensOfDirective = 0;
  bool isFirstOfLine = false;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    const ir::Spelling spelling = bytes(token.getLocation(), token.getEndLoc());
    if (token.isAtStartOfLine()) tokensOfDirective = 0;
    isFirstOfLine |= token.isAtStartOfLine();
    if (token.is(clang::tok::comment)) {
      if (tokensOfDirective == 0) layout.comments.push_back(spelling);
      continue;
    }
    if (std::exchange(isFirstOfLine, false) && token.is(clang::tok::hash)) {
      layout.directives.push_back({.location = token.getLocation(), .spelling = spelling});
      tokensOfDirective = 1;
    } else if (tokensOfDirective > 0) {
      RawDirective& directive = layout.directives.back();
      directive.spelling.end = spelling.end;
      if (++tokensOfDirective <= 3)
        (tokensOfDirective == 2 ? directive.keyword : directive.name) =
            clang::Lexer::getSpelling(token, sources, language_);
    }
  }
  return layout;
}

ir::Location SourceMap::locate(SourceLocation location) {
  if (location.isInvalid()) return {};
  const auto [id, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
  const ir::File* in = file(id);
  if (!in) return {};
  if (const auto quoted = ir::quotationAt(*in, offset)) return {in, offset, quoted->line, quoted->column()};
  return {in, offset, sources.getLineNumber(id, offset), sources.getColumnNumber(id, offset)};
}

ir::Spelling SourceMap::bytes(SourceLocation begin, SourceLocation end) {
  const auto [id, offset] = sources.getDecomposedLoc(begin);
  return {.file = file(id), .begin = offset, .end = sources.getFileOffset(end)};
}

ir::Spelling SourceMap::extentOf(SourceLocation location) {
  const clang::CharSourceRange range = sources.getExpansionRange(location);
  const unsigned length = clang::Lexer::MeasureTokenLength(range.getEnd(), sources, language_);
  return bytes(range.getBegin(), range.getEnd().getLocWithOffset(static_cast<int>(length)));
}

bool SourceMap::sharesMacroCall(int index, int neighbour) const {
  return neighbour >= 0 && neighbour < std::ssize(transcript.tokens) &&
         sources.getExpansionLoc(token(index).location) == sources.getExpansionLoc(token(neighbour).location);
}

ir::Spelling SourceMap::spell(Tokens tokens) {
  if (!tokens) return {};
  const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(token(tokens.first).location, token(tokens.last).location),
      sources, language_);
  if (range.isInvalid()) return {};
  ir::Spelling spelling = bytes(range.getBegin(), range.getEnd());
  spelling.argumentDepth = argumentDepth(range.getBegin());
  const bool splitsCall =
      sharesMacroCall(tokens.first, tokens.first - 1) || sharesMacroCall(tokens.last, tokens.last + 1);
  return spelling.argumentDepth == 0 && splitsCall ? ir::Spelling{} : spelling;
}

bool SourceMap::isUser(SourceLocation location) const {
  return location.isValid() && isUserFile(sources, sources.getFileID(sources.getExpansionLoc(location)));
}

bool SourceMap::isSkipped(SourceLocation location) const {
  return llvm::any_of(transcript.skipped, [&](clang::SourceRange range) {
    return range.getBegin() < location && location < range.getEnd();
  });
}

bool SourceMap::isFromSystemMacro(SourceLocation location) const {
  if (!location.isMacroID()) return false;
  // A pasted or quoted token belongs to the macro that made it.
  while (location.isMacroID() && sources.isWrittenInScratchSpace(sources.getSpellingLoc(location)))
    location = sources.isMacroArgExpansion(location)
                   ? sources.getImmediateSpellingLoc(location)
                   : sources.getImmediateExpansionRange(location).getBegin();
  const SourceLocation written = sources.getSpellingLoc(location);
  return !isUser(written) && !sources.isWrittenInCommandLineFile(written);
}

bool SourceMap::isLineNumber(SourceLocation location) const {
  if (transcript.lines.empty()) return false;
  while (sources.isMacroArgExpansion(location)) location = sources.getImmediateSpellingLoc(location);
  return location.isMacroID() &&
         transcript.lines.contains(sources.getImmediateExpansionRange(location).getBegin());
}

int SourceMap::argumentDepth(SourceLocation location) const {
  const auto countBefore = [&](const std::vector<SourceLocation>& places) {
    return llvm::lower_bound(places, location) - places.begin();
  };
  return static_cast<int>(countBefore(callBegins_) - countBefore(callEnds_));
}

} // namespace heddle::frontend

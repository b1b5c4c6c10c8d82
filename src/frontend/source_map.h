// From Clang's locations to tokens, and from tokens to the bytes of the user's files.
#pragma once

#include "frontend/linker.h"
#include "frontend/transcript.h"

#include <llvm/ADT/DenseMap.h>

namespace clang {
class LangOptions;
}

namespace heddle::frontend {

/// A run of the parser's tokens, both ends included.
struct Tokens {
  int first = -1;
  int last = -1;

  explicit operator bool() const { return first >= 0 && last >= first; }
  bool contains(int token) const { return first <= token && token <= last; }
};

/// A directive as written, whether or not it took effect.
struct RawDirective {
  std::string keyword;
  std::string name; ///< The identifier after the keyword.
  clang::SourceLocation location;
  ir::Spelling spelling;

  bool opens() const { return keyword.starts_with("if"); }
  bool continues() const { return keyword.starts_with("el"); }
  bool closes() const { return keyword == "endif"; }
  bool isConditional() const { return opens() || continues() || closes(); }
};

/// What a file holds besides tokens.
struct Layout {
  std::vector<RawDirective> directives;
  std::vector<ir::Spelling> comments; ///< Outside directives.
};

class SourceMap {
public:
  SourceMap(const clang::SourceManager& sources, const clang::LangOptions& language,
            const Transcript& transcript, Linker& linker);

  /// -1 if no token is there.
  int indexOf(clang::SourceLocation location) const;
  Tokens tokensOf(clang::SourceRange range) const {
    return {indexOf(range.getBegin()), indexOf(range.getEnd())};
  }
  const Token& token(int index) const { return transcript.tokens.at(index); }
  /// False past either end of the unit.
  bool is(int index, clang::tok::TokenKind kind) const;

  const ir::File* file(clang::FileID id);
  const Layout& layout(clang::FileID id);
  ir::Location locate(clang::SourceLocation location);
  /// The outermost macro call that holds `location`, or else the token there.
  ir::Spelling extentOf(clang::SourceLocation location);
  ir::Spelling spell(Tokens tokens);

  bool isUser(clang::SourceLocation location) const;
  bool isSkipped(clang::SourceLocation location) const;
  /// Whether the token is from the body of a macro that the user did not write.
  bool isFromSystemMacro(clang::SourceLocation location) const;
  /// Whether the token is what `__LINE__` expanded to.
  bool isLineNumber(clang::SourceLocation location) const;
  /// How many macro calls enclose this place in a file.
  int argumentDepth(clang::SourceLocation location) const;

  const clang::SourceManager& sources;
  const Transcript& transcript;

private:
  ir::Spelling bytes(clang::SourceLocation begin, clang::SourceLocation end);
  bool sharesMacroCall(int token, int neighbour) const;

  const clang::LangOptions& language_;
  Linker& linker_;
  llvm::DenseMap<clang::SourceLocation, int> indices_;
  llvm::DenseMap<clang::FileID, const ir::File*> files_;
  std::map<clang::FileID, Layout> layouts_;
  std::vector<clang::SourceLocation> callBegins_; ///< Sorted.
  std::vector<clang::SourceLocation> callEnds_;   ///< Sorted.
};

} // namespace heddle::frontend

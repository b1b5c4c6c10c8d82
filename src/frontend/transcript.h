// What Clang's preprocessor did to one unit. The syntax tree does not keep it.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Basic/TokenKinds.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace heddle::frontend {

/// A token as the parser saw it.
struct Token {
  clang::SourceLocation location;
  clang::tok::TokenKind kind;
  bool namesMacro = false; ///< It was not expanded here, yet a macro has its name.
  llvm::StringRef text;    ///< Of an identifier, a keyword or a literal.
};

struct Pragma {
  clang::SourceLocation location; ///< Of its `#`, or one that expands from the whole `_Pragma(…)`.
  std::string text;               ///< The rest of its first line.
};

/// Apart from `tokens` and `skipped`, it covers the user's files only.
struct Transcript {
  std::vector<Token> tokens;
  std::vector<clang::FileID> files;
  std::vector<clang::SourceRange> skipped; ///< By a conditional directive.
  std::vector<clang::SourceRange>
      expansions; ///< Each from a macro's name to its closing parenthesis, if any.
  std::vector<Pragma> pragmas;
  std::vector<clang::SourceLocation> counters; ///< Uses of `__COUNTER__`.
  llvm::DenseSet<clang::SourceLocation> lines; ///< Uses of `__LINE__`.
  /// Uses of `__has_builtin` and its kin outside a directive.
  std::vector<clang::SourceLocation> queries;
  /// In order, the place of each token, `#define`, `#undef`, `#include` and pragma that `-E` would show.
  std::vector<clang::SourceLocation> output;
};

/// Fills `transcript` as `preprocessor` runs.
void record(clang::Preprocessor& preprocessor, Transcript& transcript);

/// Whether this is a real file that was not found as a system header.
bool isUserFile(const clang::SourceManager& sources, clang::FileID file);

/// Whether `-E` shows a pragma with this text the same way under every compiler, and it affects the program.
inline bool isLinkOrLayoutPragma(llvm::StringRef text) {
  return text.starts_with("pack") || text.starts_with("weak");
}

} // namespace heddle::frontend

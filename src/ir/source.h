// The user's files, and places in them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::ir {

struct File {
  std::string path; ///< As the compiler was given it or found it: what `__FILE__` says.
  std::string text; ///< Every byte, unconverted.
};

/// Where a diagnostic points. Inside a macro, that is the argument as written or else the macro's use.
struct Location {
  const File* file = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t line = 0; ///< Physical and 1-based, whatever `#line` says.
  std::uint32_t column = 0;

  explicit operator bool() const { return file != nullptr; }
};

/// Bytes that preprocess to exactly one node's tokens. Empty for generated nodes and for parts of a macro
/// body.
struct Spelling {
  const File* file = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// How many macro calls hold these bytes as an argument. A macro may repeat, paste or quote its
  /// arguments, so a child can be replaced in its parent's text only when their depths are equal.
  std::uint16_t argumentDepth = 0;

  explicit operator bool() const { return file != nullptr; }
  std::string_view text() const { return std::string_view(file->text).substr(begin, end - begin); }
};

/// A preprocessor directive inside a function definition.
struct Directive {
  enum class Kind : std::uint8_t {
    Define,     ///< `#define` or `#undef` that took effect.
    If,         ///< `#if`, `#ifdef`, `#ifndef`.
    Else,       ///< `#elif`, `#else`.
    Endif,      ///< `#endif`.
    LoopPragma, ///< A pragma that the compiler attaches to the next loop: `GCC unroll`, `clang loop`.
    Inert,      ///< A pragma that means nothing to this compilation: `scop`, or `omp` without `-fopenmp`.
    Other,      ///< `#include`, `#line`, `#pragma STDC`, a use of `__COUNTER__`: text near it cannot move.
  };
  Kind kind = Kind::Other;
  std::string macro; ///< For `Define`.
  Spelling spelling;
};

} // namespace heddle::ir

// The output text: keeps tokens apart, directives on lines of their own, and the user's text on its own line
// numbers.
#pragma once

#include "emit/line_map.h"

#include <map>

namespace heddle::emit {

/// In moved text, lines that start with `from` start with `to` instead.
struct Shift {
  std::string from;
  std::string to;
};

/// The blanks that start the line which holds `offset`.
std::string indentationAt(std::string_view text, std::size_t offset);

class Writer {
public:
  Writer(std::string lineBreak, bool lineDirectives)
      : lineBreak_(std::move(lineBreak)), lineDirectives_(lineDirectives) {}

  /// One that turns line breaks and comments into blanks.
  static Writer forOneLine() { return {" ", false}; }
  bool isOneLine() const { return lineBreak_ == " "; }

  /// Generated tokens.
  void write(std::string_view tokens);
  /// The user's text. With `keepsLine`, it gets the `__LINE__` and `__FILE__` that it had.
  void copy(const ir::Spelling& range, const Shift& shift = {}, bool keepsLine = true);
  /// A whole directive. Writing goes on below it, with the same indentation.
  void directive(std::string_view text);

  /// Goes to a new line, unless this one is still blank, and indents it.
  void startLine(const std::string& indentation);
  /// Leaves an empty line above the next text, unless there is one.
  void startParagraph();
  /// Gives the next token the line number of this place in the user's text.
  void moveTo(const ir::File& file, std::uint32_t offset);

  Position positionOf(const ir::File& file, std::uint32_t offset);
  std::size_t column() const { return text_.size() - lineStart(); }
  std::string indentation() const { return indentationAt(text_, text_.size()); }
  bool endsInWord() const;
  const std::string& text() const { return text_; }

private:
  std::size_t lineStart() const;
  void append(std::string_view bytes);
  void appendShifted(std::string_view source, const Shift& shift);

  std::string lineBreak_;
  bool lineDirectives_;
  std::string text_;
  Position position_; ///< Of the line being written.
  std::map<const ir::File*, LineMap> lineMaps_;
};

} // namespace heddle::emit

// Lines of numbers. Private to this folder.
#pragma once

#include "ir/source.h"

namespace heddle::partition {

/// Its failures throw FormatError.
class Scanner {
public:
  /// A line that starts with one of `commentMarks` is skipped.
  Scanner(const ir::File& file, std::string_view commentMarks);

  /// These return false at the end of the file.
  bool nextLine();
  bool nextFilledLine();

  bool hasWord() const { return at_ < lineEnd_; }
  /// Of the next word, or of the line's end.
  ir::Location location() const;

  /// These take the next word. `what` names it in a message.
  std::int32_t integer(std::string_view what, std::int32_t least, std::int32_t most);
  double real(std::string_view what);

  [[noreturn]] void fail(const std::string& message) const;
  /// Says that the next word is not `what`.
  [[noreturn]] void expected(std::string_view what) const;

private:
  std::string_view word() const;
  void skip(std::size_t bytes);

  const ir::File& file_;
  std::string_view commentMarks_;
  std::size_t lineStart_ = 0;
  std::size_t at_ = 0;
  std::size_t lineEnd_ = 0;
  std::size_t nextLine_ = 0;
  std::uint32_t line_ = 0;
};

} // namespace heddle::partition

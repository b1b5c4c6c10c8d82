// The words of a ParSpec: how a line is split into them, and how a name is written as one.
#pragma once

#include "ir/source.h"

#include <functional>
#include <vector>

namespace heddle::plan {

/// `text` in double quotes, with `\xHH` for control characters, quotes and backslashes.
std::string inQuotes(std::string_view text);
/// In quotes only if it needs them.
std::string asWord(std::string_view name);
/// For a message: in single quotes, printable and short.
std::string shown(std::string_view text);

/// A line's words, taken from left to right. Whatever finds something other than it wants throws PlanError.
class Line {
public:
  /// `text` lies in the file at `start`, and holds no line break.
  Line(const ir::Location& start, std::string_view text);

  bool atEnd() const { return next_ == words_.size(); }
  /// Of the next word, or else just after the last.
  const ir::Location& here() const { return atEnd() ? end_ : words_[next_].location; }

  /// Takes the next word if it is this keyword or mark.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  void expectEnd() const;

  /// In these, `what` completes "expected …".
  std::string name(std::string_view what);
  std::int64_t number(std::string_view what, std::int64_t least, std::int64_t most);
  std::uint32_t hexadecimal();
  [[noreturn]] void expected(std::string_view what) const;

private:
  struct Word {
    std::string text;
    bool isQuoted = false;
    ir::Location location;
  };

  /// The next word, or nothing if it is in quotes or the line has ended.
  std::string_view peek() const;

  std::vector<Word> words_;
  std::size_t next_ = 0;
  ir::Location end_;
};

/// The lines that hold more than a comment are passed to `take`, in order.
void forEachLine(const ir::File& file, const std::function<void(Line&)>& take);

} // namespace heddle::plan

// Messages in a compiler's form: the place, a label, the text, and the source line with a caret.
#pragma once

#include "ir/source.h"

#include <cstdio>

namespace heddle::report {

/// What a label means, which decides its colour.
enum class Tone : std::uint8_t { Good, Neutral, Warning, Error };

struct Label {
  std::string_view text;
  Tone tone = Tone::Neutral;
};

inline constexpr Label note{"note", Tone::Neutral};
inline constexpr Label warning{"warning", Tone::Warning};
inline constexpr Label error{"error", Tone::Error};

/// Whether `stream` is a terminal that wants colour.
bool wantsColour(std::FILE* stream);

/// Formats messages. Every result ends in a line feed.
class Diagnostics {
public:
  explicit Diagnostics(bool colour) : colour_(colour) {}

  /// `file:line:col: label: message`, or `heddle: label: message` without a location.
  std::string line(const ir::Location& location, Label label, std::string_view message) const;
  /// That, then the source line and a caret.
  std::string withExcerpt(const ir::Location& location, Label label, std::string_view message) const;
  /// An indented `label: message` that belongs to the message above it.
  std::string detail(Label label, std::string_view message) const;

private:
  std::string paint(std::string_view text, std::string_view style) const;
  std::string excerpt(const ir::Location& location) const;

  bool colour_;
};

} // namespace heddle::report

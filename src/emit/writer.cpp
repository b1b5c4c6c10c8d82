#include "emit/writer.h"

#include "ir/lexing.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::emit {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// Whether two tokens would be read as something else without a blank between them.
bool wouldJoin(char last, char next) {
  if (ir::isWordByte(last) && ir::isWordByte(next)) return true;
  return (last == next && (last == '+' || last == '-' || last == '&')) || (last == '/' && next == '*');
}

std::size_t lineStartAt(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

} // namespace

std::string indentationAt(std::string_view text, std::size_t offset) {
  const std::string_view line = text.substr(lineStartAt(text, offset));
  return std::string(line.substr(0, line.find_first_not_of(" \t")));
}

std::size_t Writer::lineStart() const { return lineStartAt(text_, text_.size()); }

bool Writer::endsInWord() const { return !text_.empty() && ir::isWordByte(text_.back()); }

void Writer::append(std::string_view bytes) {
  text_ += bytes;
  position_.line += std::ranges::count(bytes, '\n');
}

void Writer::write(std::string_view tokens) {
  if (!text_.empty() && !tokens.empty() && wouldJoin(text_.back(), tokens.front())) text_ += ' ';
  append(tokens);
}

/// Directives, empty lines and continued lines stay as they are.
void Writer::appendShifted(std::string_view source, const Shift& shift) {
  for (bool isFirst = true; !source.empty(); isFirst = false) {
    std::string_view line = source.substr(0, std::min(source.find('\n'), source.size() - 1) + 1);
    source.remove_prefix(line.size());
    const std::size_t first = line.find_first_not_of(ir::whiteSpace);
    const bool isCode = first == none ? !line.ends_with('\n') : line[first] != '#';
    if (!isFirst && isCode && line.starts_with(shift.from) && !ir::endsInContinuation(text_)) {
      append(shift.to);
      line.remove_prefix(shift.from.size());
    }
    isFirst ? write(line) : append(line);
  }
  if (text_.ends_with('\n') && shift.from.empty() && !ir::endsInContinuation(text_)) append(shift.to);
}

void Writer::copy(const ir::Spelling& range, const Shift& shift, bool keepsLine) {
  const std::string_view source = range.text();
  if (isOneLine()) {
    write(ir::onOneLine(source));
    return;
  }
  // Blanks and some punctuation may stay on any line, which saves `#line` from splitting one.
  const std::size_t lead = std::min(source.find_first_not_of(" \t\r\n{;)"), source.size());
  if (lead > 0) appendShifted(source.substr(0, lead), shift);
  if (lead == source.size()) return;
  if (source[lead] == '#' && column() > indentation().size()) startLine(indentation());
  if (keepsLine) moveTo(*range.file, range.begin + static_cast<std::uint32_t>(lead));
  appendShifted(source.substr(lead), shift);
  if (keepsLine) position_ = positionOf(*range.file, range.end);
}

void Writer::startLine(const std::string& indentation) {
  text_.erase(text_.find_last_not_of(" \t") + 1);
  if (!text_.empty() && !text_.ends_with('\n')) append(lineBreak_);
  if (ir::endsInContinuation(text_)) append(lineBreak_);
  if (!isOneLine()) append(indentation);
}

void Writer::startParagraph() {
  startLine("");
  if (!text_.empty() && !text_.ends_with("\n" + lineBreak_)) append(lineBreak_);
}

void Writer::directive(std::string_view text) {
  const std::string indent = indentation();
  startLine("");
  append(text);
  startLine(indent);
}

Position Writer::positionOf(const ir::File& file, std::uint32_t offset) {
  return lineMaps_.try_emplace(&file, file).first->second.at(offset);
}

void Writer::moveTo(const ir::File& file, std::uint32_t offset) {
  if (!lineDirectives_) return;
  const Position wanted = positionOf(file, offset);
  if (position_ == wanted) return;
  const std::string indent = indentation();
  startLine("");
  if (position_ == Position{wanted.path, wanted.line - 1}) append(lineBreak_);
  if (position_ != wanted) directive(fmt::format("#line {} {}", wanted.line, wanted.path));
  position_ = wanted;
  append(indent);
}

} // namespace heddle::emit

#include "support/text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>

namespace heddle {
namespace {

constexpr std::size_t tabWidth = 8;

/// Removes the first character from `bytes` and returns it as UTF-8.
std::string takeCharacter(std::string_view& bytes) {
  const auto* first = reinterpret_cast<const llvm::UTF8*>(bytes.data());
  const unsigned size = llvm::getUTF8SequenceSize(first, first + bytes.size());
  std::string character = size > 0 ? std::string(bytes.substr(0, size))
                                   : std::string{char(0xC0 | (*first >> 6)), char(0x80 | (*first & 0x3F))};
  bytes.remove_prefix(std::max(size, 1U));
  return character;
}

} // namespace

Words operator+(Words left, const Words& right) {
  left += right;
  return left;
}

Words& operator+=(Words& left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string toUtf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) text += takeCharacter(bytes);
  return text;
}

std::string toPrintable(std::string_view bytes) {
  std::string text;
  std::size_t column = 0;
  while (!bytes.empty()) {
    std::string character = takeCharacter(bytes);
    if (character == "\t") character.assign(tabWidth - column % tabWidth, ' ');
    if (llvm::sys::unicode::columnWidthUTF8(character) < 0) character = '?';
    column += columnsOf(character);
    text += character;
  }
  return text;
}

std::size_t columnsOf(std::string_view printable) { return llvm::sys::unicode::columnWidthUTF8(printable); }

std::vector<std::string_view> splitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return lines;
}

Words splitWords(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

std::string shellQuote(std::string_view word) {
  const auto isPlain = [](char c) { return llvm::isAlnum(c) || contains("%+,-./:=@_", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
  return '\'' + replaceAll(word, "'", "'\\''") + '\'';
}

std::string shellJoin(const Words& words) { return llvm::join(llvm::map_range(words, shellQuote), " "); }

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(text).split(parts, from);
  return llvm::join(parts, to);
}

} // namespace heddle

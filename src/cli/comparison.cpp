#include "cli/comparison.h"

#include "cli/status.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace heddle::cli {
namespace {

using report::Difference;

std::shared_ptr<regex_t> compile(const std::string& pattern) {
  auto regex = std::make_unique<regex_t>();
  if (const int error = regcomp(regex.get(), pattern.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 100> message{};
    regerror(error, regex.get(), message.data(), message.size());
    throw UsageError(fmt::format("bad regular expression '{}': {}", pattern, message.data()));
  }
  return {regex.release(), [](regex_t* compiled) {
            regfree(compiled);
            delete compiled;
          }};
}

/// A decimal number, or any one character but a blank.
struct Token {
  std::string_view text;
  std::optional<double> value;

  bool isInteger() const { return text.find_first_of(".eE") == std::string_view::npos; }
};

Token takeToken(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  double value = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value);
  const bool isNumber = error == std::errc() && std::isfinite(value);
  const Token token{line.substr(0, isNumber ? end - line.data() : 1),
                    isNumber ? std::optional(value) : std::nullopt};
  line.remove_prefix(token.text.size());
  return token;
}

/// Integers must be equal, since counts and checksums do not round.
bool areClose(const Token& a, const Token& b, double tolerance) {
  if (a.text == b.text) return true;
  if (!a.value || !b.value || (a.isInteger() && b.isInteger())) return false;
  return std::abs(*a.value - *b.value) <= tolerance * std::max({1.0, std::abs(*a.value), std::abs(*b.value)});
}

bool areClose(std::string_view a, std::string_view b, double tolerance) {
  while (!a.empty() || !b.empty())
    if (!areClose(takeToken(a), takeToken(b), tolerance)) return false;
  return true;
}

std::optional<std::string> presence(const std::optional<std::string>& file) {
  return file ? std::optional(fmt::format("{} bytes", file->size())) : std::nullopt;
}

} // namespace

Comparison::Comparison(const Leeway& leeway) : tolerance_(leeway.tolerance) {
  std::ranges::transform(leeway.ignore, std::back_inserter(ignored_), compile);
}

std::optional<Difference> Comparison::firstDifference(const RunResult& expected,
                                                      const RunResult& actual) const {
  if (expected.status != actual.status)
    return Difference{"exit status", 0, std::to_string(expected.status), std::to_string(actual.status)};
  if (auto difference = compareTexts("stdout", expected.output, actual.output)) return difference;
  if (auto difference = compareTexts("stderr", expected.errors, actual.errors)) return difference;
  for (const auto& [name, first] : expected.files) {
    const std::optional<std::string>& second = actual.files.at(name);
    if (first.has_value() != second.has_value())
      return Difference{name, 0, presence(first), presence(second)};
    if (auto difference = compareTexts(name, first.value_or(""), second.value_or(""))) return difference;
  }
  return std::nullopt;
}

std::optional<Difference> Comparison::compareTexts(const std::string& where, std::string_view expected,
                                                   std::string_view actual) const {
  if (expected == actual) return std::nullopt;
  const std::vector<std::string_view> left = splitLines(expected);
  const std::vector<std::string_view> right = splitLines(actual);
  const auto isKept = [&](std::string_view line) { return !isIgnored(line); };
  for (auto a = left.begin(), b = right.begin();; ++a, ++b) {
    a = std::find_if(a, left.end(), isKept);
    b = std::find_if(b, right.end(), isKept);
    const bool hasLeft = a != left.end();
    const bool hasRight = b != right.end();
    if (!hasLeft && !hasRight) return std::nullopt;
    if (hasLeft && hasRight && (*a == *b || (tolerance_ && areClose(*a, *b, *tolerance_)))) continue;
    return Difference{where, static_cast<std::size_t>(a - left.begin()) + 1,
                      hasLeft ? std::optional<std::string>(*a) : std::nullopt,
                      hasRight ? std::optional<std::string>(*b) : std::nullopt};
  }
}

bool Comparison::isIgnored(std::string_view line) const {
  const std::string text(line.substr(0, line.find('\n')));
  return std::ranges::any_of(
      ignored_, [&](const auto& regex) { return regexec(regex.get(), text.c_str(), 0, nullptr, 0) == 0; });
}

} // namespace heddle::cli

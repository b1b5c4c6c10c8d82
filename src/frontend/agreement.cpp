#include "frontend/agreement.h"

#include "frontend/unsupported.h"

#include <clang/Basic/SourceManager.h>
#include <filesystem>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace heddle::frontend {
namespace {

/// File names and lines are the presumed ones, after `#line`, since those are what `-E` shows.
struct Section {
  const std::string* file = nullptr;
  unsigned firstLine = 0;

  bool operator==(const Section&) const = default;
};

using Route = std::vector<Section>;

class Sections {
public:
  void addFile(llvm::StringRef name) { cuts_[normal(name)].insert(1); }
  void cut(const clang::PresumedLoc& at) { cuts_[normal(at.getFilename())].insert({1, at.getLine()}); }

  /// Extends `route` to a line, if that is in one of the user's files.
  void visit(Route& route, llvm::StringRef name, unsigned line) {
    if (name != lastName_) {
      lastName_ = name.str();
      const auto found = cuts_.find(normal(name));
      lastFile_ = found == cuts_.end() ? nullptr : &*found;
    }
    if (!lastFile_) return;
    const Section section{&lastFile_->first, *std::prev(lastFile_->second.upper_bound(std::max(line, 1U)))};
    if (route.empty() || route.back() != section) route.push_back(section);
  }

private:
  using Cuts = std::map<std::string, std::set<unsigned>>;

  static std::string normal(llvm::StringRef name) {
    return std::filesystem::path(name.str()).lexically_normal();
  }

  Cuts cuts_;
  std::string lastName_;
  const Cuts::value_type* lastFile_ = nullptr;
};

/// The file name in a line marker, from just after its opening quote.
std::string unquoted(llvm::StringRef text) {
  std::string name;
  while (!text.empty() && text.front() != '"') {
    unsigned code = 0;
    const bool isOctal = text.consume_front("\\") && !text.take_front(3).getAsInteger(8, code);
    if (text.empty()) break;
    name += isOctal ? static_cast<char>(code) : text.front();
    text = text.substr(isOctal ? 3 : 1);
  }
  return name;
}

bool countsAsOutput(llvm::StringRef line) {
  if (line.consume_front("#pragma ")) return isLinkOrLayoutPragma(line);
  return !line.empty() && !line.starts_with("#ident");
}

Route routeOfCompiler(llvm::StringRef preprocessed, Sections& sections) {
  Route route;
  std::string file;
  unsigned number = 0;
  for (const llvm::StringRef line : llvm::split(preprocessed, '\n')) {
    llvm::StringRef marker = line;
    if (marker.consume_front("# ") && !marker.consumeInteger(10, number) && marker.consume_front(" \"")) {
      file = unquoted(marker);
      continue;
    }
    if (countsAsOutput(line.trim())) sections.visit(route, file, number);
    ++number;
  }
  return route;
}

Route routeOfClang(const SourceMap& map, Sections& sections) {
  Route route;
  for (const clang::SourceLocation location : map.transcript.output) {
    const clang::PresumedLoc at = map.sources.getPresumedLoc(location);
    sections.visit(route, at.getFilename(), at.getLine());
  }
  return route;
}

/// Returns whether there is any conditional directive.
bool cutAtConditionals(SourceMap& map, Sections& sections) {
  bool isCut = false;
  for (const clang::FileID file : map.transcript.files) {
    sections.addFile(map.file(file)->path);
    for (const RawDirective& directive : map.layout(file).directives) {
      if (!directive.isConditional()) continue;
      // All that a macro call yields is shown on its first line, so a difference inside it would not show.
      if (map.argumentDepth(directive.location) > 0 &&
          llvm::StringRef(directive.spelling.text()).contains("__has_"))
        throw Unsupported("a macro argument depends on which compiler is used",
                          map.locate(directive.location));
      sections.cut(map.sources.getPresumedLoc(directive.location));
      isCut = true;
    }
  }
  return isCut;
}

} // namespace

void checkAgreement(SourceMap& map, const std::function<std::string()>& preprocess) {
  if (!map.transcript.queries.empty())
    throw Unsupported("this value depends on which compiler is used",
                      map.locate(map.transcript.queries.front()));
  Sections sections;
  if (!cutAtConditionals(map, sections)) return;

  const Route ours = routeOfClang(map, sections);
  const Route theirs = routeOfCompiler(preprocess(), sections);
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  if (our == ours.end() && their == theirs.end()) return;
  const bool isOursFirst = their == theirs.end() || (our != ours.end() && our->firstLine < their->firstLine);
  const Section& section = isOursFirst ? *our : *their;
  throw Unsupported("the C compiler and Clang take different branches here",
                    fmt::format("{}:{}:1", *section.file, section.firstLine));
}

} // namespace heddle::frontend

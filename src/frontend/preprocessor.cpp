// The observers of Clang's preprocessor: see transcript.h and identity.h.
#include "frontend/identity.h"
#include "frontend/transcript.h"

#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/Support/Path.h>

namespace heddle::frontend {
namespace {

using clang::SourceLocation;

constexpr std::size_t mostTokens = 3'000'000;
/// Bytes. Clang's parser takes less for code as deep as the importer accepts.
constexpr std::uintptr_t mostStack = 64U << 20U;

std::uintptr_t stackPosition() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

/// Some pragmas hand their names to the parser as ordinary tokens, which are no part of any declaration.
int operandsAfter(clang::tok::TokenKind annotation) {
  switch (annotation) {
  case clang::tok::annot_pragma_weak:
  case clang::tok::annot_pragma_unused: return 1;
  case clang::tok::annot_pragma_weakalias:
  case clang::tok::annot_pragma_redefine_extname: return 2;
  default: return 0;
  }
}

class Recorder : public clang::PPCallbacks {
public:
  Recorder(clang::Preprocessor& preprocessor, Transcript& transcript)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), transcript_(transcript) {}

  void onToken(const clang::Token& token) {
    if (isPastLimit(token)) return skipRestOfFile();
    if (token.isAnnotation()) operandsOfPragma_ = operandsAfter(token.getKind());
    if (token.isAnnotation() || token.is(clang::tok::eof)) return;
    if (operandsOfPragma_ > 0) {
      --operandsOfPragma_;
      return;
    }
    Token seen{.location = token.getLocation(), .kind = token.getKind()};
    if (token.isLiteral() && token.getLiteralData()) {
      seen.text = {token.getLiteralData(), token.getLength()};
    } else if (const clang::IdentifierInfo* identifier = token.getIdentifierInfo()) {
      seen.text = identifier->getName();
      seen.namesMacro = identifier->hasMacroDefinition();
    }
    transcript_.tokens.push_back(seen);
    noteOutput(seen.location);
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile && isUserFile(sources_, file))
      transcript_.files.push_back(file);
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange range, const clang::MacroArgs*) override {
    if (!isUser(name.getLocation()) || preprocessor_.isParsingIfOrElifDirective()) return;
    transcript_.expansions.push_back(range);
    if (!definition.getMacroInfo()->isBuiltinMacro()) return;
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (text == "__LINE__") transcript_.lines.insert(name.getLocation());
    if (text == "__COUNTER__") transcript_.counters.push_back(name.getLocation());
    if (text.starts_with("__has_")) transcript_.queries.push_back(name.getLocation());
  }

  void PragmaDirective(SourceLocation location, clang::PragmaIntroducerKind introducer) override {
    if (!isUser(location) || introducer == clang::PIK___pragma) return;
    const auto& lexer = *static_cast<clang::Lexer*>(preprocessor_.getCurrentLexer());
    if (introducer == clang::PIK__Pragma) location = lexer.getFileLoc();
    const char* rest = lexer.getBufferLocation();
    const llvm::StringRef text = llvm::StringRef(rest, std::strcspn(rest, "\r\n")).trim();
    transcript_.pragmas.push_back({location, text.str()});
    if (isLinkOrLayoutPragma(text)) noteOutput(location);
  }

  void SourceRangeSkipped(clang::SourceRange range, SourceLocation) override {
    transcript_.skipped.push_back(range);
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override {
    noteOutput(name.getLocation());
  }

  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&,
                      const clang::MacroDirective*) override {
    noteOutput(name.getLocation());
  }

  void InclusionDirective(SourceLocation hash, const clang::Token&, llvm::StringRef, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef, llvm::StringRef,
                          llvm::StringRef, const clang::Module*, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    noteOutput(hash);
  }

private:
  /// Reports the first time as an error.
  bool isPastLimit(const clang::Token& token) {
    const bool isLong = transcript_.tokens.size() == mostTokens;
    if (isCut_ || (!isLong && stackPosition() + mostStack > stackStart_)) return isCut_;
    clang::DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
    diagnostics.Report(token.getLocation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0"))
        << (isLong ? fmt::format("the file is past the limit of {} tokens", mostTokens)
                   : "code is nested too deep to parse");
    return isCut_ = true;
  }

  /// No exception may unwind through Clang, but its parser stops at the end of the input.
  void skipRestOfFile() {
    if (auto* lexer = static_cast<clang::Lexer*>(preprocessor_.getCurrentFileLexer()))
      lexer->seek(lexer->getBuffer().size(), true);
  }

  bool isUser(SourceLocation location) const {
    return isUserFile(sources_, sources_.getFileID(sources_.getExpansionLoc(location)));
  }

  void noteOutput(SourceLocation location) {
    if (isUser(location)) transcript_.output.push_back(sources_.getExpansionLoc(location));
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Transcript& transcript_;
  const std::uintptr_t stackStart_ = stackPosition();
  int operandsOfPragma_ = 0;
  bool isCut_ = false;
};

/// The user's compiler's macros are first defined under this prefix, so that Clang parses their bodies.
constexpr const char* realPrefix = "__real_";

/// Both compilers give these the same values, but GCC's spellings are casts of wider constants.
bool isFloatingLimit(llvm::StringRef name) {
  return name.starts_with("__FLT_") || name.starts_with("__DBL_") || name.starts_with("__LDBL_");
}

/// System headers build types such as `int_fast16_t` and `float_t` from these, so they get the real ones too.
bool choosesType(llvm::StringRef name) {
  return name.starts_with("__INT") || name.starts_with("__UINT") || name == "__FLT_EVAL_METHOD__";
}

/// Other macros that only Clang has stay visible, because the macros of its own headers expand to them.
bool revealsClang(llvm::StringRef name) {
  return name.starts_with("__clang") || name == "__llvm__" || name == "__NO_INLINE__";
}

void undefine(clang::Preprocessor& preprocessor, clang::IdentifierInfo* name, SourceLocation location) {
  auto* place = preprocessor.getPreprocessorAllocator().Allocate<clang::UndefMacroDirective>();
  preprocessor.appendMacroDirective(name, std::construct_at(place, location));
}

class Impersonator : public clang::PPCallbacks {
public:
  Impersonator(clang::Preprocessor& preprocessor, const Toolchain& toolchain)
      : preprocessor_(preprocessor), toolchain_(toolchain) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                        clang::FileID, SourceLocation location) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    // The main file is entered before any macro is predefined, and the predefines come on top of it.
    if (reason == LexedFileChangeReason::EnterFile && file == sources.getMainFileID()) return;
    if (file.isInvalid() || file == preprocessor_.getPredefinesFileID()) return;
    if (location.isInvalid()) location = sources.getLocForStartOfFile(file);
    if (!std::exchange(hasCompared_, true)) findDifferences(location);
    if (isUserFile(sources, file) == isInUserFile_) return;
    isInUserFile_ = !isInUserFile_;
    exchange(location);
  }

private:
  void findDifferences(SourceLocation location) {
    for (const auto& [name, macro] : toolchain_.macros) {
      clang::IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(name);
      clang::MacroInfo* real = preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(realPrefix + name));
      const clang::MacroInfo* own = preprocessor_.getMacroInfo(identifier);
      const bool isSame =
          real && own &&
          (isFloatingLimit(name) || own->isBuiltinMacro() || own->isIdenticalTo(*real, preprocessor_, true));
      if (real && choosesType(name))
        preprocessor_.appendDefMacroDirective(identifier, real, location);
      else if (!isSame)
        hidden_.emplace_back(identifier, real);
    }
    for (const std::string& name : toolchain_.missingOperators)
      if (!toolchain_.defines(name)) hidden_.emplace_back(preprocessor_.getIdentifierInfo(name), nullptr);
    for (const auto& macro : preprocessor_.macros()) {
      const llvm::StringRef name = macro.first->getName();
      if (revealsClang(name) && !toolchain_.defines(name.str()))
        hidden_.emplace_back(preprocessor_.getIdentifierInfo(name), nullptr);
    }
  }

  void exchange(SourceLocation location) {
    for (auto& [name, other] : hidden_) {
      clang::MacroInfo* current = preprocessor_.getMacroInfo(name);
      if (other)
        preprocessor_.appendDefMacroDirective(name, other, location);
      else if (current)
        undefine(preprocessor_, name, location);
      other = current;
    }
  }

  clang::Preprocessor& preprocessor_;
  const Toolchain& toolchain_;
  /// For each macro that differs, the definition that is not in force now; null where it is undefined.
  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> hidden_;
  bool hasCompared_ = false;
  bool isInUserFile_ = false;
};

/// Drops the macros with which a C library may cover its functions, since the analysis knows the functions.
/// newlib's `feof` reads a member of the FILE, and nothing says that `fread` writes there.
class Uncoverer : public clang::PPCallbacks {
public:
  explicit Uncoverer(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const SourceLocation at = name.getLocation();
    const llvm::StringRef header = headerOf(name.getIdentifierInfo()->getName());
    if (!header.empty() && sources.isInSystemHeader(at) &&
        llvm::sys::path::filename(sources.getFilename(at)) == header)
      undefine(preprocessor_, name.getIdentifierInfo(), at);
  }

private:
  static llvm::StringRef headerOf(llvm::StringRef name) {
    if (llvm::is_contained({"isblank", "tolower", "toupper"}, name)) return "ctype.h";
    name.consume_back("_unlocked");
    const auto ofStreams = {"clearerr", "feof", "ferror", "fileno", "getc", "getchar", "putc", "putchar"};
    return llvm::is_contained(ofStreams, name) ? "stdio.h" : "";
  }

  clang::Preprocessor& preprocessor_;
};

} // namespace

bool isUserFile(const clang::SourceManager& sources, clang::FileID file) {
  if (file.isInvalid()) return false;
  const clang::SrcMgr::FileInfo& info = sources.getSLocEntry(file).getFile();
  return info.getContentCache().OrigEntry && !clang::SrcMgr::isSystem(info.getFileCharacteristic());
}

void record(clang::Preprocessor& preprocessor, Transcript& transcript) {
  auto recorder = std::make_unique<Recorder>(preprocessor, transcript);
  preprocessor.setTokenWatcher([&watcher = *recorder](const clang::Token& token) { watcher.onToken(token); });
  preprocessor.addPPCallbacks(std::move(recorder));
}

void impersonate(clang::Preprocessor& preprocessor, const Toolchain& toolchain) {
  std::string definitions = "# 1 \"<built-in>\" 3\n";
  for (const auto& [name, macro] : toolchain.macros)
    definitions += fmt::format("#define {}{}{} {}\n", realPrefix, name, macro.parameters, macro.body);
  preprocessor.setPredefines(definitions + preprocessor.getPredefines());
  preprocessor.addPPCallbacks(std::make_unique<Impersonator>(preprocessor, toolchain));
  preprocessor.addPPCallbacks(std::make_unique<Uncoverer>(preprocessor));
}

} // namespace heddle::frontend

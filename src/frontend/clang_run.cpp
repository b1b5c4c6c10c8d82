#include "frontend/clang_run.h"

#include "frontend/identity.h"
#include "frontend/unsupported.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace heddle::frontend {
namespace {

constexpr const char* clangHeaders = HEDDLE_CLANG_RESOURCES "/include";

class FirstError : public clang::DiagnosticConsumer {
public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error || error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    error.emplace(message.str().str());
    if (!diagnostic.hasSourceManager() || diagnostic.getLocation().isInvalid()) return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const clang::PresumedLoc at = sources.getPresumedLoc(sources.getFileLoc(diagnostic.getLocation()), false);
    if (at.isValid()) error->place = fmt::format("{}:{}:{}", at.getFilename(), at.getLine(), at.getColumn());
  }

  void throwIfAny() const {
    if (error) throw Unsupported(*error);
  }

  std::optional<Unsupported> error;
};

/// Chooses between the headers that both Clang and the user's compiler provide. Clang's `stdatomic.h` and
/// others include the next header of their name, which must not be GCC's. Only `stdint.h` is the other
/// compiler's, because without a C library it is what decides the widths of types.
class HeaderFilter : public llvm::vfs::ProxyFileSystem {
public:
  explicit HeaderFilter(std::string ownDirectory)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem().release()),
        ownDirectory_(std::move(ownDirectory)) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    if (isHidden(path.str())) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  bool isHidden(llvm::StringRef path) {
    if (ownDirectory_.empty()) return false;
    if (path.consume_front(clangHeaders)) return path == "/stdint.h" && exists(ownDirectory_ + path);
    if (!path.consume_front(ownDirectory_)) return false;
    path.consume_front("-fixed");
    return path != "/stdint.h" && exists(clangHeaders + path);
  }

  std::string ownDirectory_;
};

bool isSameDirectory(const std::string& a, const std::string& b) { return llvm::sys::fs::equivalent(a, b); }

/// As the include path spells it; empty if it is not on the path, or is Clang's anyway.
std::string foreignHeaders(const Toolchain& toolchain) {
  for (const std::string& directory : toolchain.systemDirectories)
    if (isSameDirectory(directory, toolchain.ownDirectory) && !isSameDirectory(directory, clangHeaders))
      return directory;
  return {};
}

std::string standardOf(const Toolchain& toolchain) {
  const long version = std::strtol(toolchain.value("__STDC_VERSION__").c_str(), nullptr, 10);
  const char* year = version > 201710   ? "2x"
                     : version > 201112 ? "17"
                     : version > 199901 ? "11"
                     : version > 199409 ? "99"
                                        : "89";
  return fmt::format("-std={}{}", toolchain.defines("__STRICT_ANSI__") ? "c" : "gnu", year);
}

/// Without `-O`, glibc's headers declare plain functions and do not fortify or inline them.
Words languageArguments(const Toolchain& toolchain) {
  Words arguments = {"--target=" + toolchain.triple, standardOf(toolchain), "-D__NO_CTYPE",
                     toolchain.defines("__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char"};
  const auto addIf = [&](bool holds, const char* argument) {
    if (holds) arguments.emplace_back(argument);
  };
  addIf(toolchain.value("__SIZEOF_WCHAR_T__") == "2", "-fshort-wchar");
  addIf(toolchain.value("__ARM_SIZEOF_MINIMAL_ENUM") == "1", "-fshort-enums");
  addIf(toolchain.value("__STDC_HOSTED__") == "0", "-ffreestanding");
  addIf(toolchain.defines("__GNUC_GNU_INLINE__"), "-fgnu89-inline");
  addIf(toolchain.defines("__FAST_MATH__"), "-ffast-math");
  addIf(!toolchain.defines("__clang__"), "-D__PRETTY_FUNCTION__=__func__");
  arguments.emplace_back("-nostdinc");
  const std::string foreign = foreignHeaders(toolchain);
  for (const std::string& directory : toolchain.systemDirectories) {
    if (directory == foreign) arguments.insert(arguments.end(), {"-isystem", clangHeaders});
    arguments.insert(arguments.end(), {"-isystem", directory});
  }
  return arguments;
}

/// `-Wno-everything` also silences the warnings that Clang makes errors by default, as GCC 12 does not.
std::shared_ptr<clang::CompilerInvocation> invocationFor(const Words& arguments, const std::string& path,
                                                         FirstError& errors) {
  std::vector<const char*> words = {"clang",           "-fsyntax-only",       "-w",
                                    "-Wno-everything", "-fno-spell-checking", "-fbracket-depth=2000",
                                    "-resource-dir",   HEDDLE_CLANG_RESOURCES};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.insert(words.end(), {"-x", "c", "--", path.c_str()});
  const auto options = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(options.get(), &errors, false);
  std::shared_ptr<clang::CompilerInvocation> invocation =
      clang::createInvocation(words, {.Diags = diagnostics});
  if (!invocation) return nullptr;
  const llvm::IntrusiveRefCntPtr<clang::TargetInfo> target = clang::TargetInfo::CreateTargetInfo(
      *diagnostics, std::make_shared<clang::TargetOptions>(invocation->getTargetOpts()));
  return target && !errors.error ? invocation : nullptr;
}

/// A machine option that Clang does not know is left out: `checkSizes` notices if that matters.
Words argumentsFor(const Flags& flags, const Toolchain& toolchain) {
  if (toolchain.triple.empty()) return {};
  Words arguments = languageArguments(toolchain);
  for (const std::string& option : flags.machine) {
    arguments.push_back(option);
    if (FirstError errors; !invocationFor(arguments, "-", errors)) arguments.pop_back();
  }
  arguments.insert(arguments.end(), flags.parse.begin(), flags.parse.end());
  return arguments;
}

void checkSizes(const clang::TargetInfo& target, const Toolchain& toolchain) {
  const std::pair<const char*, std::uint64_t> widths[] = {
      {"__SIZEOF_SHORT__", target.getShortWidth()},
      {"__SIZEOF_INT__", target.getIntWidth()},
      {"__SIZEOF_LONG__", target.getLongWidth()},
      {"__SIZEOF_LONG_LONG__", target.getLongLongWidth()},
      {"__SIZEOF_FLOAT__", target.getFloatWidth()},
      {"__SIZEOF_DOUBLE__", target.getDoubleWidth()},
      {"__SIZEOF_LONG_DOUBLE__", target.getLongDoubleWidth()},
      {"__SIZEOF_WCHAR_T__", target.getWCharWidth()},
      {"__SIZEOF_SIZE_T__", target.getTypeWidth(target.getSizeType())},
      {"__SIZEOF_POINTER__", target.getPointerWidth(clang::LangAS::Default)}};
  for (const auto& [macro, bits] : widths)
    if (toolchain.defines(macro) && toolchain.value(macro) != std::to_string(bits / 8))
      throw Unsupported(fmt::format("{} is {} for the C compiler but {} for Clang", macro,
                                    toolchain.value(macro), bits / 8));
}

} // namespace

void runClang(const Source& source, const Flags& flags, const Toolchain& toolchain,
              const std::function<void(const Syntax&)>& use) {
  FirstError errors;
  Transcript transcript;
  const auto invocation = invocationFor(argumentsFor(flags, toolchain), source.path, errors);
  errors.throwIfAny();
  if (!invocation) throw Unsupported("Clang cannot be set up for these flags");
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getPreprocessorOpts().DisablePragmaDebugCrash = true;
  invocation->getLangOpts().SinglePrecisionConstants = flags.singlePrecisionConstants;

  const auto files = llvm::makeIntrusiveRefCnt<HeaderFilter>(foreignHeaders(toolchain));
  if (!source.directory.empty() && files->setCurrentWorkingDirectory(source.directory.string()))
    throw Unsupported("cannot enter " + source.directory.string());
  clang::CompilerInstance compiler;
  compiler.setInvocation(invocation);
  compiler.createDiagnostics(&errors, false);
  compiler.createFileManager(files);

  // The tree is used once the parser has returned, because exceptions must not unwind through Clang.
  clang::SyntaxOnlyAction action;
  if (!compiler.createTarget() ||
      !action.BeginSourceFile(compiler, invocation->getFrontendOpts().Inputs.front())) {
    errors.throwIfAny();
    throw Unsupported("Clang cannot open the file");
  }
  const auto end = llvm::make_scope_exit([&] { action.EndSourceFile(); });
  checkSizes(compiler.getTarget(), toolchain);
  record(compiler.getPreprocessor(), transcript);
  impersonate(compiler.getPreprocessor(), toolchain);
  if (llvm::Error error = action.Execute()) throw Unsupported(llvm::toString(std::move(error)));
  errors.throwIfAny();
  use({compiler.getASTContext(), compiler.getSourceManager(), compiler.getLangOpts(), transcript});
}

} // namespace heddle::frontend

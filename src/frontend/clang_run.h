// Runs Clang's parser on one file, set up to see it as the user's compiler would.
#pragma once

#include "frontend/frontend.h"
#include "frontend/toolchain.h"
#include "frontend/transcript.h"

#include <functional>

namespace clang {
class ASTContext;
class LangOptions;
} // namespace clang

namespace heddle::frontend {

/// Valid only during the call that receives it.
struct Syntax {
  clang::ASTContext& context;
  const clang::SourceManager& sources;
  const clang::LangOptions& language;
  const Transcript& transcript;
};

/// Calls `use` if the file parses without an error, and throws Unsupported if not. An empty `toolchain`
/// stands for Clang's defaults on this machine.
void runClang(const Source& source, const Flags& flags, const Toolchain& toolchain,
              const std::function<void(const Syntax&)>& use);

} // namespace heddle::frontend

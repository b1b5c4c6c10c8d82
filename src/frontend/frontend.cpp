#include "frontend/frontend.h"

#include "frontend/agreement.h"
#include "frontend/clang_run.h"
#include "frontend/import.h"
#include "frontend/unsupported.h"

#include <algorithm>

namespace heddle::frontend {
namespace {

void describeVectors(ir::Unit& unit, const Toolchain& toolchain) {
  if (toolchain.defines("__AVX__")) unit.vectorBytes = 32;
  if (toolchain.defines("__AVX512F__")) unit.vectorBytes = 64;
  if (toolchain.defines("__AVX512F__") || toolchain.defines("__aarch64__")) unit.vectorRegisters = 32;
}

bool isSameTarget(const ir::Builtins& a, const ir::Builtins& b) {
  return a.pointerSize == b.pointerSize &&
         std::ranges::equal(a.unsignedTypes, b.unsignedTypes, {}, &ir::Type::size, &ir::Type::size);
}

class Parser {
public:
  Parser(ir::Program& program, const Words& command)
      : program_(program), command_(command), linker_(program) {}

  std::vector<Parsed> parseAll(const std::vector<Source>& sources) {
    std::vector<Parsed> results;
    results.reserve(sources.size());
    for (const Source& source : sources) results.push_back(tryParse(source));
    if (!program_.builtins.intType) assumeHostTypes();
    return results;
  }

private:
  Parsed tryParse(const Source& source) {
    try {
      const ir::Unit* unit = parseUnit(source);
      linker_.commit();
      program_.units.push_back(unit);
      return {.unit = unit};
    } catch (const Unsupported& error) {
      linker_.abandon();
      program_.isPartial = true;
      return {.problem = fmt::format("{}: {}", error.place.empty() ? source.path + ":1:1" : error.place,
                                     error.what())};
    }
  }

  const ir::Unit* parseUnit(const Source& source) {
    // The command may hold options too, which it need not be given again.
    Flags flags = sortFlags(command_ + source.flags);
    const Flags own = sortFlags(source.flags);
    flags.preprocess = own.preprocess;
    flags.probe = own.probe;
    flags.allowsInterposing &= source.mayBeInterposed;
    if (!flags.unsupported.empty()) throw Unsupported(flags.unsupported + " is not supported");
    const Compiler compiler{command_, source.directory};
    const Toolchain& tools = toolchain(compiler, flags);
    ir::Unit* unit = nullptr;
    runClang(source, flags, tools, [&](const Syntax& syntax) {
      SourceMap map(syntax.sources, syntax.language, syntax.transcript, linker_);
      adopt(importBuiltins(syntax.context, map, linker_));
      if (!source.isAgreed)
        checkAgreement(map, [&] { return compiler.preprocess(source.path, flags.preprocess); });
      unit = &importUnit(syntax.context, map, linker_, flags);
    });
    describeVectors(*unit, tools);
    return unit;
  }

  const Toolchain& toolchain(const Compiler& compiler, const Flags& flags) {
    const std::pair key(compiler.directory, flags.probe);
    if (!toolchains_.contains(key)) toolchains_.emplace(key, compiler.describe(flags.probe));
    return toolchains_.at(key);
  }

  void adopt(const ir::Builtins& builtins) {
    if (program_.units.empty()) program_.builtins = builtins;
    if (!isSameTarget(program_.builtins, builtins))
      throw Unsupported("the other files are for a different target");
  }

  void assumeHostTypes() {
    runClang({.path = "/dev/null"}, {}, {}, [&](const Syntax& syntax) {
      SourceMap map(syntax.sources, syntax.language, syntax.transcript, linker_);
      adopt(importBuiltins(syntax.context, map, linker_));
    });
  }

  ir::Program& program_;
  const Words& command_;
  Linker linker_;
  std::map<std::pair<std::filesystem::path, Words>, Toolchain> toolchains_;
};

} // namespace

std::vector<Parsed> parse(ir::Program& program, const std::vector<Source>& sources,
                          const std::vector<std::string>& compiler) {
  return Parser(program, compiler).parseAll(sources);
}

} // namespace heddle::frontend

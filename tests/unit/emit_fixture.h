// One parsed C file, a patch for it, and ways to change it and to run the result.
#pragma once

#include "emit/emit.h"
#include "frontend/frontend.h"
#include "ir/builder.h"
#include "ir/printable.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "support/error.h"
#include "support/process.h"

#include <algorithm>
#include <gmock/gmock.h>

namespace heddle::test {

class Patched {
public:
  explicit Patched(std::string_view text, const std::string& name = "in.c") : path(directory / name) {
    writeFile(path, text);
    const frontend::Parsed parsed = frontend::parse(program, {{.path = path}}, {"cc"}).at(0);
    ensure(parsed.unit != nullptr, parsed.problem);
    unit = parsed.unit;
    patch.usesRuntime = false;
  }

  const ir::Function& function(std::string_view name = "f") const {
    const auto found = std::ranges::find(unit->functions, name, &ir::Function::name);
    ensure(found != unit->functions.end(), "no such function");
    return **found;
  }

  /// Counting from 0, outer loops first.
  const ir::Stmt& loop(std::size_t index = 0, std::string_view in = "f") const {
    std::vector<const ir::Stmt*> loops;
    ir::forEachStmt(*function(in).body, [&](const ir::Stmt& stmt) {
      if (stmt.isLoop()) loops.push_back(&stmt);
    });
    return *loops.at(index);
  }

  /// Rewrites the body of `function` as patched so far.
  const ir::Stmt& change(const ir::Function& function, const ir::Rewriter& rewriter) {
    const ir::Stmt*& body = patch.functions[&function].body;
    body = ir::rewrite(program, body ? *body : *function.body, rewriter);
    return *body;
  }

  const ir::Stmt& replace(const ir::Stmt& old, const ir::Stmt* now, std::string_view in = "f") {
    return change(function(in),
                  {.onStmt = [&](const ir::Stmt& stmt) { return &stmt == &old ? now : &stmt; }});
  }

  std::string text(bool lineDirectives = false) const {
    return emit::emitUnit(*unit, patch, {lineDirectives});
  }

  /// Builds the patched file with `flags`, and expects it to print and return what the original does.
  void expectSameBehaviour(const Words& flags = {"-Wall", "-Wextra", "-Werror"}) {
    if (originalResult_.empty()) originalResult_ = resultOf(path, {"-w"});
    writeFile(directory / "out.c", text(true));
    EXPECT_EQ(resultOf(directory / "out.c", flags), originalResult_) << text(true);
  }

  TempDirectory directory;
  fs::path path;
  ir::Program program;
  ir::Builder make{program};
  const ir::Unit* unit = nullptr;
  ir::Patch patch;

private:
  std::string resultOf(const fs::path& source, const Words& flags) const {
    const fs::path log = directory / "log";
    const fs::path built = directory / "program";
    Words words{"cc", source, "-o", built, "-lm", "-pthread"};
    words.insert(words.end(), flags.begin(), flags.end());
    if (run({.words = words, .errors = log}) != 0) bug(readFile(log) + readFile(source));
    const int status = run({.words = {built},
                            .directory = directory.path(),
                            .input = "/dev/null",
                            .output = log,
                            .errors = log});
    return readFile(log) + "status " + std::to_string(status);
  }

  std::string originalResult_;
};

} // namespace heddle::test

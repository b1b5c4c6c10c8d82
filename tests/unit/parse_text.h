// C text to an ir::Program, for tests.
//
//   test::ParsedText code("void f(int n, int* a) { for (int i = 0; i < n; i++) a[i] = i; }");
//   const ir::Stmt& loop = code.loop("f");
#pragma once

#include "frontend/frontend.h"
#include "ir/walk.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace heddle::test {

struct TextFile {
  std::string name; ///< Those ending in `.c` are parsed; the others are there to be included.
  std::string text;
};

/// A directory that lasts as long as this object.
class TemporaryDirectory {
public:
  TemporaryDirectory() {
    std::string name = (std::filesystem::temp_directory_path() / "heddle-test-XXXXXX").string();
    if (!mkdtemp(name.data())) throw std::runtime_error("cannot create " + name);
    path = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  void write(const TextFile& file) const {
    std::filesystem::create_directories((path / file.name).parent_path());
    std::ofstream(path / file.name, std::ios::binary) << file.text;
  }

  std::filesystem::path path;
};

/// The look-ups throw if there is no such thing.
class ParsedText {
public:
  /// One file, `test.c`. Throws if it does not parse.
  explicit ParsedText(const std::string& text, const std::vector<std::string>& flags = {})
      : ParsedText(std::vector<TextFile>{{"test.c", text}}, flags) {
    if (!results.front().unit) throw std::runtime_error(results.front().problem);
  }

  /// Several files. Those that do not parse say so in `results`.
  explicit ParsedText(const std::vector<TextFile>& files, const std::vector<std::string>& flags = {},
                      const std::string& compiler = "cc") {
    std::vector<frontend::Source> sources;
    for (const TextFile& file : files) {
      directory.write(file);
      if (file.name.ends_with(".c")) sources.push_back({file.name, flags, directory.path});
    }
    results = frontend::parse(program, sources, {compiler});
  }

  const ir::Unit& unit(std::size_t index = 0) const { return *program.units.at(index); }

  const ir::Function& function(const std::string& name) const {
    for (const ir::Function* each : program.functions)
      if (each->name == name) return *each;
    throw std::runtime_error("no function " + name);
  }

  /// A global or a static local.
  const ir::Variable& variable(const std::string& name) const {
    for (const ir::Variable* each : program.statics)
      if (each->name == name) return *each;
    throw std::runtime_error("no variable " + name);
  }

  /// The first parameter or local of that name in a function.
  const ir::Variable& variable(const std::string& functionName, const std::string& name) const {
    std::vector<const ir::Variable*> all = function(functionName).parameters;
    for (const ir::Stmt* each : statements(functionName))
      all.insert(all.end(), each->variables.begin(), each->variables.end());
    for (const ir::Variable* each : all)
      if (each->name == name) return *each;
    throw std::runtime_error("no variable " + name + " in " + functionName);
  }

  /// All statements of a function, parents first.
  std::vector<const ir::Stmt*> statements(const std::string& functionName) const {
    const ir::Stmt* body = function(functionName).body;
    if (!body) throw std::runtime_error(functionName + " has no body");
    std::vector<const ir::Stmt*> all;
    ir::forEachStmt(*body, [&](const ir::Stmt& each) { all.push_back(&each); });
    return all;
  }

  /// A function's loops are numbered from 0 in the order of their keywords.
  const ir::Stmt& loop(const std::string& functionName, std::size_t index = 0) const {
    std::vector<const ir::Stmt*> loops = statements(functionName);
    std::erase_if(loops, [](const ir::Stmt* each) { return !each->isLoop(); });
    return *loops.at(index);
  }

  TemporaryDirectory directory;
  ir::Program program;
  std::vector<frontend::Parsed> results;
};

} // namespace heddle::test

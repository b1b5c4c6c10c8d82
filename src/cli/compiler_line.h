// The command line of GCC and Clang, understood just far enough to tell files from flags.
//
// An option that is not known here is taken to be a flag for every step. If it has a value in a separate
// word, that word looks like an object, and so the program looks partial: the safe mistake.
#pragma once

#include "frontend/frontend.h"
#include "support/files.h"
#include "support/text.h"

namespace heddle::cli {

/// A file, or an option with its value.
struct Argument {
  enum class Role : std::uint8_t {
    Flag,        ///< For compiling, and for linking too.
    LinkFlag,    ///< For linking only.
    Driver,      ///< It says what to make and where to put it, side files included.
    CSource,     ///< A C file.
    OtherSource, ///< A file that is compiled to an object but is not C.
    Object,      ///< Any other file; it goes to the linker.
  };
  Role role = Role::Flag;
  Words words;
  std::string language; ///< Of a source, if `-x` gave it.

  bool isSource() const { return role == Role::CSource || role == Role::OtherSource; }
  bool isForPreprocessor() const;
  /// Whether it makes the compiler run a program or a plugin that it names.
  bool choosesTools() const;
  /// The value, if this is `option VALUE` or `optionVALUE`.
  std::optional<std::string> valueOf(std::string_view option) const;
  /// If this is `-l`, the file that a static link looks for.
  std::optional<std::string> archiveName() const;
};

class CompilerLine {
public:
  /// In the order in which the compiler stops at them.
  enum class Goal : std::uint8_t { NoCode, Assembly, Objects, Link };

  explicit CompilerLine(const Words& words);

  const std::vector<Argument>& arguments() const { return arguments_; }
  Goal goal() const { return goal_; }
  /// Whether an option matches one of `patterns`. A `*` at the end of a pattern stands for any text.
  bool has(std::initializer_list<std::string_view> patterns) const;
  bool has(Argument::Role role) const;
  /// Likewise for the words that `-Wl,`, `-Xlinker` and `-z` hand to the linker.
  bool tellsLinker(std::initializer_list<std::string_view> patterns) const;
  /// The value of the last such option.
  std::optional<std::string> valueOf(std::string_view option) const;

  Words words() const;
  Words wordsOf(Argument::Role role) const;
  /// Without those that name outputs.
  Words wordsOfLink() const;
  /// The same line, in which the files of `-Wl,--whole-archive,x.a` and the like are arguments of their own.
  CompilerLine withFilesApart() const;
  /// The flags that choose the target and its ABI, which all code in one program shares.
  Words targetFlags() const;
  frontend::Source sourceOf(const Argument& source) const;
  /// Those with one role, or all.
  std::vector<frontend::Source> sources(std::optional<Argument::Role> role = {}) const;
  /// The file that a link writes, or, given a source, the one that `-c` or `-S` writes for it.
  fs::path outputFor(const fs::path& source = {}) const;
  /// Whether code that is not among the C sources may use their names.
  bool isPartial() const;
  /// Tells `source` whether it may end in a shared library whose calls of its own functions can be
  /// redirected.
  void noteInterposing(frontend::Source& source) const;

private:
  std::vector<Argument> arguments_;
  Goal goal_ = Goal::Link;
};

/// Replaces each `@FILE` that can be read by the words in it.
Words expandResponseFiles(const Words& words);

} // namespace heddle::cli

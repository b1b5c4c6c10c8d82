// Writes nodes. ir/splice.h decides which are written as the user's text; the rest come from the tree.
#pragma once

#include "emit/macro_replay.h"
#include "ir/splice.h"

#include <functional>
#include <utility>

namespace heddle::emit {

class Printer {
public:
  Printer(Writer& out, MacroReplay& macros) : out_(out), macros_(macros) {}

  /// A declaration or definition, after an empty line.
  void fileScope(const ir::Stmt& stmt);
  /// The definition of `function` where it stands, with `body` for its own.
  void functionInPlace(const ir::Function& function, const ir::Stmt& body);

private:
  static constexpr std::size_t lineWidth = 100;
  using Print = std::function<void(Printer&)>;
  using PrintItem = std::function<void(Printer&, std::size_t)>;

  // user_text.cpp
  void userText(const ir::Splice& splice, const Shift& shift, bool keepsLine);
  void userText(const ir::Expr& expr, const ir::Splice& splice);
  void userText(const ir::Stmt& stmt, const ir::Splice& splice);
  void copy(const ir::Spelling& range, const Shift& shift, bool keepsLine);
  void replaceExpression(const ir::Edit& edit);
  void replaceStatement(const ir::Edit& edit);
  bool dependsOnLine(const ir::Expr& expr);
  void prepareFor(const ir::Stmt& stmt);

  // expressions.cpp
  void expression(const ir::Expr& expr);
  void expression(const ir::Expr& expr, const ir::Slot& slot);
  void parenthesized(const ir::Expr& expr, bool isNeeded = true);
  void operand(const ir::Expr& parent, std::size_t index);
  void fromTree(const ir::Expr& expr);
  void prefixed(std::string_view token, const ir::Expr& expr);
  void member(const ir::Expr& expr);
  void binary(const ir::Expr& expr);
  void chain(const ir::Expr& expr, const std::optional<std::string>& continuation);
  void call(const ir::Expr& expr);
  void sizeOf(const ir::Expr& expr);
  void list(std::size_t count, const PrintItem& item);
  bool fits(const Print& print) const;
  std::string continuation() const;
  static std::string onOneLine(const Print& print);

  // statements.cpp
  void statement(const ir::Stmt& stmt);
  void uncommented(const ir::Stmt& stmt);
  void fromTree(const ir::Stmt& stmt);
  void value(const ir::Stmt& parent, std::size_t index, std::string_view before = "");
  void braces(const std::vector<const ir::Stmt*>& statements, std::string_view note = "");
  void body(const ir::Stmt* stmt);
  void header(std::string_view keyword, const ir::Stmt& stmt);
  void ifStatement(const ir::Stmt& stmt);
  void forLoop(const ir::Stmt& stmt);
  void labelled(const ir::Stmt& stmt);
  void pragma(const ir::Stmt& stmt);
  void comment(std::string_view text);
  void newLine() { out_.startLine(indent_); }
  std::string innerIndent() const { return indent_ + "    "; }

  // declarations.cpp
  void declaration(const ir::Type& type, std::string_view name = "");
  void specifier(const ir::Type& type);
  void declarator(const ir::Type& type, std::string_view name);
  void beforeName(const ir::Type& type);
  void afterName(const ir::Type& type);
  void parameters(const ir::Type& function, const std::vector<const ir::Variable*>& named = {});
  void variables(const ir::Stmt& stmt, bool isAtFileScope);
  void record(const ir::Record& record);
  void function(const ir::Stmt& stmt);

  Writer& out_;
  MacroReplay& macros_;
  std::string indent_; ///< Of the statement being written.
  bool wraps_ = true;  ///< False inside the user's own lines.
};

/// Gives a variable another value until the end of the scope.
template <class T> class Scoped {
public:
  Scoped(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(saved_); }

private:
  T& variable_;
  T saved_;
};

} // namespace heddle::emit

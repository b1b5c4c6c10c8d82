// A C program with its library, points-to sets and effects, and ways to ask about them by name.
#pragma once

#include "analysis/effects.h"
#include "parse_text.h"
#include "support/error.h"

#include <algorithm>
#include <gmock/gmock.h>

namespace heddle::test {

using Names = std::set<std::string>;

class Analysed : public ParsedText {
public:
  /// `text` is given the common system headers.
  explicit Analysed(const std::string& text, const std::string& effectsFile = {})
      : ParsedText("#include <errno.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n"
                   "#include <stdlib.h>\n#include <string.h>\n" +
                   text) {
    analyse(effectsFile);
  }
  explicit Analysed(const std::vector<TextFile>& files) : ParsedText(files) { analyse({}); }

  /// The first expression that is written as `text` and passes `test`.
  const ir::Expr& expr(std::string_view text, const std::function<bool(const ir::Expr&)>& test) const {
    const ir::Expr* found = nullptr;
    forEachBody([&](const ir::Stmt& body) {
      ir::forEachExpr(body, [&](const ir::Expr& each) {
        if (!found && each.spelling && each.spelling.text() == text && test(each)) found = &each;
      });
    });
    ensure(found != nullptr, "no expression " + std::string(text));
    return *found;
  }

  const ir::Expr& call(std::string_view text) const {
    return expr(text, [](const ir::Expr& each) { return each.kind == ir::ExprKind::Call; });
  }

  const ir::Variable& variable(std::string_view name) const {
    return *expr(name, [](const ir::Expr& each) { return each.variable != nullptr; }).variable;
  }

  /// The statement with this label.
  const ir::Stmt& labelled(std::string_view label) const {
    const ir::Stmt* found = nullptr;
    forEachBody([&](const ir::Stmt& body) {
      ir::forEachStmt(body, [&](const ir::Stmt& each) {
        if (each.kind == ir::StmtKind::Label && each.text == label) found = &each.body();
      });
    });
    ensure(found != nullptr, "no such label");
    return *found;
  }

  const analysis::Targets& targets(std::string_view pointer) const {
    const auto isValue = [](const ir::Expr& each) { return !each.isLvalue && each.type->isPointer(); };
    return pointsTo->ofValue(expr(pointer, isValue));
  }
  Names leadsTo(std::string_view pointer) const { return namesOf(targets(pointer).objects); }
  bool mayAlias(std::string_view a, std::string_view b) const {
    return targets(a).objects.mayOverlap(targets(b).objects);
  }
  bool escapes(std::string_view name) const { return pointsTo->object(variable(name)).escapes; }

  static Names namesOf(const analysis::ObjectSet& objects) {
    Names names;
    for (const analysis::Object* object : objects) names.insert(nameOf(*object));
    return names;
  }

  analysis::Library library;
  std::optional<analysis::PointsTo> pointsTo;
  std::optional<analysis::EffectTable> effects;

private:
  static std::string nameOf(const analysis::Object& object) {
    using enum analysis::Object::Kind;
    constexpr std::array hidden{"output", "input",       "random", "tokenizer",
                                "errno",  "environment", "clock",  "other"};
    switch (object.kind) {
    case Variable: return object.variable->name;
    case Function: return object.function->name;
    case Hidden: return hidden.at(static_cast<std::size_t>(object.hidden));
    case Heap: return "heap";
    case Constant: return "constant";
    case Unknown: return "?";
    }
    bug("no such kind of object");
  }

  void forEachBody(const ir::StmtVisitor& visit) const {
    for (const ir::Unit* unit : program.units)
      for (const ir::Function* each : unit->functions)
        if (each->body) visit(*each->body);
  }

  void analyse(const std::string& effectsFile) {
    directory.write({"user.effects", effectsFile});
    library.readEffectsFile(directory.path / "user.effects", program);
    pointsTo.emplace(program, library);
    effects.emplace(program, library, *pointsTo);
  }
};

/// A closed program with these declarations and this body of `main`.
inline std::string withMain(const std::string& declarations, const std::string& body) {
  return declarations + "\nint main(int argc, char **argv) {\n" + body + "\nreturn 0;\n}\n";
}

} // namespace heddle::test

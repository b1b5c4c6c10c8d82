// Statements from the tree. Every body gets braces, so no `else` dangles and no indentation misleads.
#include "emit/printer.h"
#include "ir/lexing.h"
#include "support/error.h"

#include <sstream>

namespace heddle::emit {
namespace {

using ir::Stmt;
using ir::StmtKind;

/// Breaks up whatever would end a comment, draw a warning in one, or make a trigraph.
std::string commentText(std::string_view text) {
  std::string safe;
  for (const char byte : text) {
    const char last = safe.empty() ? ' ' : safe.back();
    if ((last == '*' && byte == '/') || (last == '/' && byte == '*') || (last == '?' && byte == '?'))
      safe += ' ';
    safe += static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
  }
  return safe;
}

const ir::Expr* exprAt(const Stmt& stmt, std::size_t index) {
  return index < stmt.exprs.size() ? stmt.exprs[index] : nullptr;
}

bool isDeclaration(const Stmt& stmt) {
  return stmt.kind == StmtKind::Declare || stmt.kind == StmtKind::DeclareOther;
}

} // namespace

void Printer::fileScope(const Stmt& stmt) {
  out_.startParagraph();
  comment(stmt.comment);
  if (stmt.kind == StmtKind::Declare && !ir::spliceOf(stmt)) {
    prepareFor(stmt);
    variables(stmt, true);
  } else {
    uncommented(stmt);
  }
  newLine();
}

void Printer::statement(const Stmt& stmt) {
  comment(stmt.comment);
  uncommented(stmt);
}

void Printer::uncommented(const Stmt& stmt) {
  if (const std::optional<ir::Splice> splice = ir::spliceOf(stmt)) {
    userText(stmt, *splice);
  } else {
    prepareFor(stmt);
    fromTree(stmt);
  }
}

void Printer::fromTree(const Stmt& stmt) {
  ensure(!stmt.needsSpelling, "a statement cannot be written without its text");
  switch (stmt.kind) {
  case StmtKind::Block: braces(stmt.stmts); return;
  case StmtKind::Declare: variables(stmt, false); return;
  case StmtKind::If: ifStatement(stmt); return;
  case StmtKind::For: forLoop(stmt); return;
  case StmtKind::Pragma: pragma(stmt); return;
  case StmtKind::DefineFunction: function(stmt); return;
  case StmtKind::Case:
  case StmtKind::Label: labelled(stmt); return;
  case StmtKind::While:
  case StmtKind::Switch:
    header(stmt.kind == StmtKind::While ? "while" : "switch", stmt);
    out_.write(" ");
    body(stmt.stmts.at(0));
    return;
  case StmtKind::DoWhile:
    out_.write("do ");
    body(stmt.stmts.at(0));
    header(" while", stmt);
    break;
  case StmtKind::Goto:
    out_.write("goto ");
    exprAt(stmt, 0) ? value(stmt, 0, "*") : out_.write(stmt.text);
    break;
  case StmtKind::Return:
    out_.write("return");
    value(stmt, 0, " ");
    break;
  case StmtKind::Expression: value(stmt, 0); break;
  case StmtKind::Break: out_.write("break"); break;
  case StmtKind::Continue: out_.write("continue"); break;
  case StmtKind::DefineRecord: record(*stmt.record); break;
  case StmtKind::Empty: break;
  case StmtKind::DeclareOther: bug("a declaration cannot be written from the tree");
  }
  out_.write(";");
}

/// Writes `before` and an expression of `parent`, if it has that one.
void Printer::value(const Stmt& parent, std::size_t index, std::string_view before) {
  if (const ir::Expr* expr = exprAt(parent, index)) {
    out_.write(before);
    expression(*expr, {.stmt = &parent, .index = index});
  }
}

void Printer::braces(const std::vector<const Stmt*>& statements, std::string_view note) {
  out_.write("{");
  {
    const Scoped indent(indent_, innerIndent());
    newLine();
    comment(note);
    for (const Stmt* stmt : statements) {
      newLine();
      if (stmt) statement(*stmt);
    }
  }
  newLine();
  out_.write("}");
}

void Printer::body(const Stmt* stmt) {
  if (!stmt || stmt->kind != StmtKind::Block)
    braces({stmt});
  else if (const std::optional<ir::Splice> splice = ir::spliceOf(*stmt))
    stmt->comment.empty() ? userText(*stmt, *splice) : braces({stmt});
  else
    braces(stmt->stmts, stmt->comment);
}

void Printer::header(std::string_view keyword, const Stmt& stmt) {
  out_.write(keyword);
  value(stmt, 0, " (");
  out_.write(")");
}

void Printer::ifStatement(const Stmt& stmt) {
  header("if", stmt);
  out_.write(" ");
  body(stmt.stmts.at(0));
  const Stmt* otherwise = stmt.otherwise();
  if (!otherwise) return;
  out_.write(" else ");
  const bool chains =
      otherwise->kind == StmtKind::If && otherwise->comment.empty() && !ir::spliceOf(*otherwise);
  chains ? ifStatement(*otherwise) : body(otherwise);
}

void Printer::forLoop(const Stmt& stmt) {
  const Stmt* init = stmt.init();
  if (const std::optional<ir::Splice> splice = init ? ir::spliceOf(*init) : std::nullopt) {
    macros_.reach(out_, splice->text);
    out_.moveTo(*splice->text.file, splice->text.begin);
  }
  out_.write("for (");
  init ? uncommented(*init) : out_.write(";");
  value(stmt, 0, " ");
  out_.write(";");
  value(stmt, 1, " ");
  out_.write(") ");
  body(stmt.stmts.at(0));
}

void Printer::labelled(const Stmt& stmt) {
  if (stmt.kind == StmtKind::Label) {
    out_.write(stmt.text);
  } else {
    exprAt(stmt, 0) ? value(stmt, 0, "case ") : out_.write("default");
    value(stmt, 1, " ... ");
  }
  const Stmt* next = stmt.stmts.at(0);
  out_.write(!next || isDeclaration(*next) ? ":;" : ":");
  newLine();
  if (next) statement(*next);
}

void Printer::pragma(const Stmt& stmt) {
  // A macro of heddle.h stands for a pragma that only some compilers take.
  std::string line = stmt.text.starts_with("HEDDLE_") ? "" : "#pragma ";
  std::string_view rest = stmt.text;
  for (std::size_t index = 0; index < stmt.exprs.size(); ++index) {
    const std::size_t hole = rest.find("{}");
    ensure(hole != std::string_view::npos, "a pragma has too many operands");
    line += rest.substr(0, hole);
    line += onOneLine([&](Printer& printer) { printer.value(stmt, index); });
    rest.remove_prefix(hole + 2);
  }
  newLine();
  out_.write(ir::onOneLine(line.append(rest)));
  newLine();
  if (stmt.stmts.at(0)) statement(stmt.body());
}

void Printer::comment(std::string_view text) {
  if (text.empty()) return;
  out_.write("/*");
  std::istringstream words(commentText(text));
  bool isFirst = true;
  for (std::string word; words >> word; isFirst = false) {
    if (!isFirst && out_.column() + word.size() >= lineWidth) out_.startLine(indent_ + "  ");
    out_.write(" " + word);
  }
  out_.write(" */");
  newLine();
}

} // namespace heddle::emit

// The state behind import.h. Its work is divided among
// import_{types,expressions,statements,declarations}.cpp.
#pragma once

#include "frontend/definition_text.h"
#include "frontend/local_names.h"
#include "frontend/unsupported.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

namespace heddle::frontend {

/// The tree cannot show what this function does. It becomes a function without a body.
struct UnsupportedBody : Unsupported {
  using Unsupported::Unsupported;
};

/// Whether it is `setjmp` or one of its kin.
bool returnsTwice(const clang::FunctionDecl& decl);

class Importer {
public:
  Importer(clang::ASTContext& context, SourceMap& map, Linker& linker)
      : context_(context), map_(map), linker_(linker), program_(linker.program) {}

  ir::Unit& unit(const Flags& flags);
  ir::Builtins builtins();

private:
  /// Whether the lengths of variable-length arrays belong to the function being imported. Those in a
  /// prototype do not, and such arrays become incomplete ones.
  enum class Lengths : std::uint8_t { Own, Foreign };

  /// Where a jump may go without leaving the innermost statement expression.
  struct Enclosure {
    Tokens statementExpression;
    bool hasLoop = false;
    bool hasSwitch = false;
  };

  /// What lasts as long as one function definition, or one initializer at file scope.
  struct Scope {
    explicit Scope(const SourceMap& map) : names(map) {}

    ir::Function* function = nullptr;
    const ir::File* file = nullptr; ///< Where it is; nodes from any other file have no spelling.
    LocalNames names;
    int blockEnd = 0; ///< The last token of the innermost block.
    Enclosure enclosure;
    int depth = 0;
    bool returnsTwice = false;
  };

  /// Counts one level of the tree, which every later pass walks by recursion.
  class Level {
  public:
    Level(Importer& importer, const clang::Stmt& node);
    Level(const Level&) = delete;
    ~Level() { --depth_; }

  private:
    int& depth_;
  };

  // Types.
  const ir::Type* type(clang::QualType source, Lengths lengths = Lengths::Own);
  void describeStructure(ir::Type& made, clang::QualType source, Lengths lengths);
  void describeArithmetic(ir::Type& made, clang::QualType source);
  void describeArray(ir::Type& made, const clang::ArrayType& array, Lengths lengths);
  void describeFunction(ir::Type& made, const clang::FunctionType& function);
  void describeName(ir::Type& made, clang::QualType source);
  void setName(ir::Type& made, const clang::NamedDecl& decl, std::string name);
  std::string keywords(clang::QualType source) const;
  std::string signature(clang::QualType source, bool isBehindPointer);
  const std::string& signature(const clang::RecordDecl& decl);
  const ir::Record* record(const clang::RecordDecl& decl);
  ir::Field placed(const clang::FieldDecl& decl) const;
  const ir::Field* field(const clang::FieldDecl& decl);

  // Expressions.
  ir::Expr* expr(const clang::Expr* source);
  ir::Expr* value(const clang::Expr* source);
  ir::Expr& bareExpr(const clang::Expr& source);
  ir::Expr& make(ir::ExprKind kind, const clang::Expr& source, std::vector<const ir::Expr*> operands = {});
  ir::Expr& wrap(ir::ExprKind kind, const ir::Type* type, const ir::Expr& operand);
  ir::Expr& pointee(const clang::Expr& pointer);
  ir::Expr& load(ir::Expr& lvalue, const ir::Type* type);
  ir::Expr& opaque(const clang::Expr& source, std::string text, std::vector<const ir::Expr*> operands);
  ir::Expr& pureOpaque(const clang::Expr& source, std::string text, std::vector<const ir::Expr*> operands);
  ir::Expr& unmodelled(const clang::Expr& source);
  ir::Expr& literal(const clang::Expr& source);
  ir::Expr& computedConstant(const clang::Expr& source);
  ir::Expr& reference(const clang::DeclRefExpr& source);
  ir::Expr& cast(const clang::CastExpr& source, Lengths lengths = Lengths::Own);
  ir::Expr& unary(const clang::UnaryOperator& source);
  ir::Expr& binary(const clang::BinaryOperator& source);
  ir::Expr& subscript(const clang::ArraySubscriptExpr& source);
  ir::Expr& member(const clang::MemberExpr& source);
  ir::Expr& call(const clang::CallExpr& source);
  ir::Expr& sizeOf(const clang::UnaryExprOrTypeTraitExpr& source);
  ir::Expr& compoundLiteral(const clang::CompoundLiteralExpr& source);
  void fold(ir::Expr& made, const clang::Expr& source) const;
  std::optional<std::int64_t> evaluate(const clang::Expr& source) const;
  ir::Spelling spell(Tokens tokens);
  void place(ir::Node& made, Tokens tokens);

  // Initializers.
  static constexpr std::int64_t unknownOffset = -2;
  struct Element {
    const clang::Expr* value;
    std::int64_t offset;
  };
  ir::Expr& initList(const clang::InitListExpr& source);
  void flatten(const clang::Expr* source, std::int64_t offset, std::vector<Element>& elements);

  // Statements, and the declarations among them.
  ir::Stmt* stmt(const clang::Stmt* source);
  void describeStmt(ir::Stmt& made, const clang::Stmt& source);
  void describeLoop(ir::Stmt& made, const clang::Stmt& source);
  void describeJump(ir::Stmt& made, const clang::Stmt& source);
  void describeCase(ir::Stmt& made, const clang::SwitchCase& source);
  void describeAssembly(ir::Stmt& made, const clang::GCCAsmStmt& source);
  void describeLabel(ir::Stmt& made, const clang::LabelDecl& label);
  void describeDeclaration(ir::Stmt& made, const clang::DeclStmt& source);
  const ir::Stmt* bodyOf(const clang::Stmt* source, bool Enclosure::* provides);
  ir::Expr& statementExpression(const clang::StmtExpr& source);
  void declareVariable(ir::Stmt& made, const clang::VarDecl& decl);
  void declareName(const clang::Decl& decl, const ir::Stmt* declaration);
  Tokens tokensOf(const clang::Stmt& source) const;
  ir::Location startOfWrittenType(clang::SourceLocation location, const ir::Type& type);

  // Declarations.
  ir::Function& function(const clang::FunctionDecl& decl);
  ir::Variable& variable(const clang::VarDecl& decl);
  ir::Variable& localVariable(const clang::VarDecl& decl);
  ir::Variable describeVariable(const clang::VarDecl& decl);
  const ir::Expr* withCleanup(const clang::VarDecl& decl, const ir::Expr* initializer);
  std::string symbolOf(const clang::NamedDecl& decl) const;
  bool isDeclaredBySystem(const clang::Decl& decl) const;
  void importTopLevel(const clang::Decl& decl, const DefinitionText& text);
  void defineVariable(const clang::VarDecl& decl);
  void defineAlias(const clang::ValueDecl& decl);
  void defineFunction(const clang::FunctionDecl& decl, const DefinitionText& text);
  ir::Function& homeOfBody(ir::Function& named, const clang::FunctionDecl& decl);
  bool defineBody(ir::Function& made, const clang::FunctionDecl& decl, const DefinitionText& text);
  bool importBody(ir::Function& made, const clang::FunctionDecl& decl);
  std::string whyFixed(const clang::FunctionDecl& decl) const;
  int startOfDeclaration(const clang::FunctionDecl& decl) const;
  bool hasOptimizeAttribute(const clang::FunctionDecl& decl) const;
  void exposeName(llvm::StringRef name);
  void exposeNamesIn(const clang::FunctionDecl& decl);
  bool namesInternalGlobal(Tokens tokens) const;
  void beginScope(clang::SourceLocation location);

  clang::ASTContext& context_;
  SourceMap& map_;
  Linker& linker_;
  ir::Program& program_;
  ir::Unit* unit_ = nullptr;
  bool allowsInterposing_ = false;
  std::vector<ir::Function*> defined_;
  std::optional<Scope> scope_;

  std::map<std::pair<void*, Lengths>, const ir::Type*> types_;
  llvm::DenseMap<const clang::Expr*, const ir::Expr*> lengths_;
  std::map<const clang::Decl*, std::string> signatures_;
  llvm::DenseMap<const clang::Decl*, const ir::Record*> records_;
  llvm::DenseMap<const clang::Decl*, ir::Function*> functions_;
  llvm::DenseMap<const clang::Decl*, ir::Variable*> variables_;
  llvm::DenseMap<const clang::Decl*, const ir::Stmt*> declarations_; ///< Of local typedefs and tags.
  llvm::StringMap<const clang::ValueDecl*> userGlobals_;
  std::vector<const clang::VarDecl*> undefinedVariables_; ///< Named, with a definition still to be imported.
};

} // namespace heddle::frontend

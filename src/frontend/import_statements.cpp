// Statements, with the declarations and initializers in them.
#include "frontend/importer.h"
#include "ir/walk.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

namespace heddle::frontend {
namespace {

namespace tok = clang::tok;
using ir::ExprKind;
using ir::StmtKind;
using llvm::dyn_cast;
using llvm::isa;

/// The statement with which `source` ends, if that is a different one.
const clang::Stmt* lastChild(const clang::Stmt& source) {
  if (const auto* s = dyn_cast<clang::IfStmt>(&source)) return s->getElse() ? s->getElse() : s->getThen();
  if (const auto* s = dyn_cast<clang::ForStmt>(&source)) return s->getBody();
  if (const auto* s = dyn_cast<clang::WhileStmt>(&source)) return s->getBody();
  if (const auto* s = dyn_cast<clang::SwitchStmt>(&source)) return s->getBody();
  if (const auto* s = dyn_cast<clang::SwitchCase>(&source)) return s->getSubStmt();
  if (const auto* s = dyn_cast<clang::LabelStmt>(&source)) return s->getSubStmt();
  if (const auto* s = dyn_cast<clang::AttributedStmt>(&source)) return s->getSubStmt();
  return nullptr;
}

/// Whether a `typeof` in this type evaluates an operand that has a side effect.
bool hidesSideEffect(clang::QualType type, const clang::ASTContext& context) {
  for (const clang::Type* part = type.getTypePtr(); part && part->isVariablyModifiedType();
       part = part->isArrayType() ? part->getAsArrayTypeUnsafe()->getElementType().getTypePtr()
                                  : part->getPointeeType().getTypePtrOrNull())
    for (clang::QualType step(part, 0), last; step != last; step = step.getSingleStepDesugaredType(context)) {
      const auto* of = dyn_cast<clang::TypeOfExprType>(last = step);
      if (of && of->getUnderlyingExpr()->HasSideEffects(context)) return true;
    }
  return false;
}

} // namespace

ir::Stmt* Importer::stmt(const clang::Stmt* source) {
  if (!source) return nullptr;
  const Level level(*this, *source);
  const Tokens tokens = tokensOf(*source);
  if (const auto* attributed = dyn_cast<clang::AttributedStmt>(source)) {
    ir::Stmt* made = stmt(attributed->getSubStmt());
    // A loop pragma is a Directive, and no part of the loop.
    if (!map_.is(tokens.first, tok::kw___attribute) && !map_.is(tokens.first, tok::l_square)) return made;
    place(*made, tokens);
    made->needsSpelling = true;
    return made;
  }
  ir::Stmt& made = program_.make(ir::Stmt{});
  made.location = map_.locate(source->getBeginLoc());
  describeStmt(made, *source);
  place(made, tokens);
  std::erase(made.mentions.declarations, &made);
  if (!isa<clang::Expr, clang::DeclStmt>(source))
    made.needsSpelling |= map_.isFromSystemMacro(source->getBeginLoc());
  return &made;
}

/// Clang's ranges leave out a leading `__extension__`, and the `;` of most statements.
Tokens Importer::tokensOf(const clang::Stmt& source) const {
  const clang::Stmt* last = &source;
  while (const clang::Stmt* child = lastChild(*last)) last = child;
  Tokens tokens{map_.indexOf(source.getBeginLoc()), map_.indexOf(last->getEndLoc())};
  if (!tokens) return {};
  while (map_.is(tokens.first - 1, tok::kw___extension__)) --tokens.first;
  // A label at the end of a block is given an empty statement at its colon.
  if (isa<clang::NullStmt>(source) && !map_.is(tokens.last, tok::semi)) return {};
  if (isa<clang::CompoundStmt, clang::NullStmt>(last) || map_.is(tokens.last, tok::semi)) return tokens;
  return map_.is(++tokens.last, tok::semi) ? tokens : Tokens{};
}

void Importer::describeStmt(ir::Stmt& made, const clang::Stmt& source) {
  const bool isScope = isa<clang::CompoundStmt, clang::ForStmt>(source) && tokensOf(source);
  const llvm::SaveAndRestore scope(scope_->blockEnd, isScope ? tokensOf(source).last : scope_->blockEnd);
  if (const auto* evaluated = dyn_cast<clang::Expr>(&source)) {
    made.kind = StmtKind::Expression;
    made.exprs = {value(evaluated)};
  } else if (const auto* block = dyn_cast<clang::CompoundStmt>(&source)) {
    made.kind = StmtKind::Block;
    for (const clang::Stmt* child : block->body()) made.stmts.push_back(stmt(child));
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(&source)) {
    made.kind = StmtKind::If;
    made.exprs = {value(branch->getCond())};
    made.stmts = {stmt(branch->getThen()), stmt(branch->getElse())};
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(&source)) {
    made.kind = StmtKind::Switch;
    made.exprs = {value(choice->getCond())};
    made.stmts = {bodyOf(choice->getBody(), &Enclosure::hasSwitch)};
  } else if (const auto* label = dyn_cast<clang::LabelStmt>(&source)) {
    made.kind = StmtKind::Label;
    describeLabel(made, *label->getDecl());
    made.stmts = {stmt(label->getSubStmt())};
  } else if (const auto* declaration = dyn_cast<clang::DeclStmt>(&source)) {
    describeDeclaration(made, *declaration);
  } else if (const auto* entry = dyn_cast<clang::SwitchCase>(&source)) {
    describeCase(made, *entry);
  } else if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(&source)) {
    describeAssembly(made, *assembly);
  } else if (isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(source)) {
    describeLoop(made, source);
  } else if (!isa<clang::NullStmt>(source)) {
    describeJump(made, source);
  }
}

const ir::Stmt* Importer::bodyOf(const clang::Stmt* source, bool Enclosure::* provides) {
  const llvm::SaveAndRestore inside(scope_->enclosure.*provides, true);
  return stmt(source);
}

void Importer::describeLoop(ir::Stmt& made, const clang::Stmt& source) {
  if (const auto* counted = dyn_cast<clang::ForStmt>(&source)) {
    made.kind = StmtKind::For;
    const ir::Stmt* init = stmt(counted->getInit());
    made.exprs = {value(counted->getCond()), value(counted->getInc())};
    made.stmts = {bodyOf(counted->getBody(), &Enclosure::hasLoop), init};
  } else if (const auto* tested = dyn_cast<clang::WhileStmt>(&source)) {
    made.kind = StmtKind::While;
    made.exprs = {value(tested->getCond())};
    made.stmts = {bodyOf(tested->getBody(), &Enclosure::hasLoop)};
  } else {
    const auto& repeated = llvm::cast<clang::DoStmt>(source);
    made.kind = StmtKind::DoWhile;
    made.stmts = {bodyOf(repeated.getBody(), &Enclosure::hasLoop)};
    made.exprs = {value(repeated.getCond())};
  }
}

void Importer::describeJump(ir::Stmt& made, const clang::Stmt& source) {
  const Enclosure enclosure = scope_->enclosure;
  bool staysInside = false;
  if (isa<clang::BreakStmt>(source)) {
    made.kind = StmtKind::Break;
    staysInside = enclosure.hasLoop || enclosure.hasSwitch;
  } else if (isa<clang::ContinueStmt>(source)) {
    made.kind = StmtKind::Continue;
    staysInside = enclosure.hasLoop;
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(&source)) {
    made.kind = StmtKind::Return;
    made.exprs = {value(exit->getRetValue())};
  } else if (const auto* jump = dyn_cast<clang::GotoStmt>(&source)) {
    made.kind = StmtKind::Goto;
    describeLabel(made, *jump->getLabel());
    staysInside =
        enclosure.statementExpression.contains(map_.indexOf(jump->getLabel()->getStmt()->getIdentLoc()));
  } else if (const auto* computed = dyn_cast<clang::IndirectGotoStmt>(&source)) {
    made.kind = StmtKind::Goto;
    made.exprs = {value(computed->getTarget())};
  } else {
    throw UnsupportedBody("this statement is not C", made.location);
  }
  if (enclosure.statementExpression && !staysInside)
    throw UnsupportedBody("a jump leaves a statement expression", made.location);
}

void Importer::describeCase(ir::Stmt& made, const clang::SwitchCase& source) {
  const auto label = [&](const clang::Expr* written) {
    ir::Expr* result = value(written);
    if (result) result->constant = evaluate(*written);
    return result;
  };
  const auto* valued = dyn_cast<clang::CaseStmt>(&source);
  made.kind = StmtKind::Case;
  made.exprs = {label(valued ? valued->getLHS() : nullptr), label(valued ? valued->getRHS() : nullptr)};
  made.stmts = {stmt(source.getSubStmt())};
}

/// Several `__label__` declarations may use one name, so those get a number that keeps them apart.
void Importer::describeLabel(ir::Stmt& made, const clang::LabelDecl& label) {
  made.text = label.getName().str();
  if (label.isGnuLocal()) made.text += fmt::format(".{}", map_.indexOf(label.getBeginLoc()));
  made.needsSpelling = label.isGnuLocal();
  const int token = map_.indexOf(label.getStmt()->getIdentLoc());
  scope_->names.ignore({token, token});
}

void Importer::describeAssembly(ir::Stmt& made, const clang::GCCAsmStmt& source) {
  const auto instruction = [&](clang::QualType result) -> ir::Expr& {
    ir::Expr& node = program_.make(ir::Expr{});
    node.type = type(result);
    node.text = "asm";
    node.location = made.location;
    node.needsSpelling = true;
    return node;
  };
  ir::Expr& assembly = instruction(source.isAsmGoto() ? context_.IntTy : context_.VoidTy);
  for (const clang::Expr* output : source.outputs()) assembly.operands.push_back(expr(output));
  for (const clang::Expr* input : source.inputs()) assembly.operands.push_back(expr(input));
  made.kind = StmtKind::Expression;
  made.exprs = {&assembly};
  made.needsSpelling = true;
  if (!source.isAsmGoto()) return;

  // `asm goto` is shown as `if (asm) goto *asm;`, which may reach any label.
  if (scope_->enclosure.statementExpression)
    throw UnsupportedBody("asm goto is in a statement expression", made.location);
  ir::Stmt& jump = program_.make(ir::Stmt{});
  jump.kind = StmtKind::Goto;
  jump.exprs = {&instruction(context_.VoidPtrTy)};
  jump.location = made.location;
  jump.needsSpelling = true;
  made.kind = StmtKind::If;
  made.stmts = {&jump, nullptr};
}

ir::Expr& Importer::statementExpression(const clang::StmtExpr& source) {
  const llvm::SaveAndRestore inside(scope_->enclosure,
                                    {.statementExpression = map_.tokensOf(source.getSourceRange())});
  const ir::Stmt* body = stmt(source.getSubStmt());
  ir::Expr& made = make(ExprKind::Statements, source);
  made.body = body;
  return made;
}

/// A macro may put its arguments in any order, so a node that holds lengths is placed before them all.
ir::Location Importer::startOfWrittenType(clang::SourceLocation location, const ir::Type& type) {
  return map_.locate(type.isVariablyModified() ? map_.sources.getExpansionLoc(location) : location);
}

void Importer::describeDeclaration(ir::Stmt& made, const clang::DeclStmt& source) {
  std::vector<const ir::Type*> aliases;
  for (const clang::Decl* decl : source.decls()) {
    const auto* object = dyn_cast<clang::VarDecl>(decl);
    const auto* alias = dyn_cast<clang::TypedefNameDecl>(decl);
    const clang::QualType written = object  ? object->getType()
                                    : alias ? alias->getUnderlyingType()
                                            : context_.IntTy;
    if (hidesSideEffect(written, context_)) throw UnsupportedBody("typeof has a side effect", made.location);
    const bool isVariable = object && !object->hasExternalStorage();
    if (isVariable)
      declareVariable(made, *object);
    else
      declareName(*decl, &made);
    if (alias && written->isVariablyModifiedType()) aliases.push_back(type(written));
    if (written->isVariablyModifiedType())
      made.location = startOfWrittenType(source.getBeginLoc(), *type(written));
    made.needsSpelling |= !isVariable || decl->hasAttrs();
  }
  made.kind = made.variables.empty() ? StmtKind::DeclareOther : StmtKind::Declare;
  for (const ir::Type* alias : aliases)
    for (const ir::Expr* length : ir::lengthsOf(*alias))
      if (length->location.offset >= made.location.offset && !llvm::is_contained(made.exprs, length))
        made.exprs.push_back(length);

  // The initializer of a static variable is no child of the statement, so what it names counts as mentioned.
  scope_->names.claim(tokensOf(source), made.mentions);
  for (const clang::Decl* decl : source.decls())
    if (const auto* object = dyn_cast<clang::VarDecl>(decl); object && object->isStaticLocal()) {
      const ir::Expr* initializer = expr(object->getInit());
      variable(*object).initializer = initializer;
    }
}

void Importer::declareVariable(ir::Stmt& made, const clang::VarDecl& decl) {
  made.variables.push_back(&localVariable(decl));
  made.exprs.push_back(decl.isStaticLocal() ? nullptr : withCleanup(decl, expr(decl.getInit())));
  const int token = map_.indexOf(decl.getLocation());
  made.needsSpelling |= map_.isFromSystemMacro(decl.getLocation()) ||
                        (token >= 0 && map_.token(token).namesMacro) ||
                        (decl.isStaticLocal() && decl.hasInit());
}

void Importer::declareName(const clang::Decl& decl, const ir::Stmt* declaration) {
  const auto* named = dyn_cast<clang::NamedDecl>(&decl);
  if (!named || isa<clang::LabelDecl, clang::IndirectFieldDecl>(decl)) return;
  const int token = map_.indexOf(decl.getLocation());
  if (named->getIdentifier())
    scope_->names.declare(named->getName(),
                          {.scope = {token, isa<clang::FieldDecl>(decl) ? token : scope_->blockEnd},
                           .isTag = isa<clang::TagDecl>(decl),
                           .declaration = declaration});
  if (declaration && isa<clang::TypeDecl>(decl)) declarations_[decl.getCanonicalDecl()] = declaration;
  if (const auto* tag = dyn_cast<clang::TagDecl>(&decl))
    for (const clang::Decl* inner : tag->decls()) declareName(*inner, declaration);
}

ir::Expr& Importer::initList(const clang::InitListExpr& source) {
  std::vector<Element> elements;
  flatten(&source, 0, elements);
  std::ranges::stable_sort(
      elements, {}, [&](const Element& element) { return map_.indexOf(element.value->getBeginLoc()); });
  ir::Expr& made = make(ExprKind::InitList, source);
  made.needsSpelling = true;
  made.isLvalue = false;
  bool isExact = true;
  const clang::Expr* previous = nullptr;
  for (const Element& element : elements) {
    // `[0 ... 9] = x` repeats its value, which is written and evaluated once.
    const clang::Expr* written = element.value->IgnoreImpCasts();
    const bool isRepeated = std::exchange(previous, written) == written;
    isExact = isExact && !isRepeated && element.offset != unknownOffset && !isa<clang::EmbedExpr>(written);
    if (isRepeated) continue;
    made.operands.push_back(expr(element.value));
    made.offsets.push_back(element.offset);
  }
  return isExact ? made : pureOpaque(source, "an initializer that sets some part twice", made.operands);
}

void Importer::flatten(const clang::Expr* source, std::int64_t offset, std::vector<Element>& elements) {
  if (!source || isa<clang::ImplicitValueInitExpr, clang::NoInitExpr>(source)) return;
  if (const auto* update = dyn_cast<clang::DesignatedInitUpdateExpr>(source)) {
    elements.push_back({update->getBase(), unknownOffset});
    return flatten(update->getUpdater(), offset, elements);
  }
  const auto* list = dyn_cast<clang::InitListExpr>(source);
  if (!list) return elements.push_back({source, offset});
  if (list->getNumInits() == 0) return;

  const clang::RecordDecl* layout = list->getType()->getAsRecordDecl();
  if (!layout || list->isTransparent()) {
    const ir::Type& whole = *type(list->getType());
    const std::int64_t stride = whole.element && !whole.isPointer() ? whole.element->size.value_or(0) : 0;
    for (unsigned i = 0; i < list->getNumInits(); ++i)
      flatten(list->getInit(i), offset + i * stride, elements);
    return;
  }
  unsigned next = 0;
  for (const clang::FieldDecl* member : layout->fields()) {
    if (member->isUnnamedBitField() || (layout->isUnion() && member != list->getInitializedFieldInUnion()))
      continue;
    if (next == list->getNumInits()) return;
    const auto start = static_cast<std::int64_t>(context_.getFieldOffset(member) / 8);
    flatten(list->getInit(next++), member->isBitField() ? -1 : offset + start, elements);
  }
}

} // namespace heddle::frontend

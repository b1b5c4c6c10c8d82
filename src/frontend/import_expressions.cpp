// Expressions.
#include "frontend/importer.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace heddle::frontend {
namespace {

using ir::ExprKind;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

Op operatorOf(clang::BinaryOperatorKind kind) {
  switch (kind) {
  case clang::BO_Add: return Op::Add;
  case clang::BO_Sub: return Op::Subtract;
  case clang::BO_Mul: return Op::Multiply;
  case clang::BO_Div: return Op::Divide;
  case clang::BO_Rem: return Op::Remainder;
  case clang::BO_Shl: return Op::ShiftLeft;
  case clang::BO_Shr: return Op::ShiftRight;
  case clang::BO_And: return Op::BitAnd;
  case clang::BO_Or: return Op::BitOr;
  case clang::BO_Xor: return Op::BitXor;
  case clang::BO_LT: return Op::Less;
  case clang::BO_LE: return Op::LessEqual;
  case clang::BO_GT: return Op::Greater;
  case clang::BO_GE: return Op::GreaterEqual;
  case clang::BO_EQ: return Op::Equal;
  case clang::BO_NE: return Op::NotEqual;
  case clang::BO_LAnd: return Op::And;
  case clang::BO_LOr: return Op::Or;
  case clang::BO_Comma: return Op::Comma;
  default: return Op::None;
  }
}

Op operatorOf(clang::UnaryOperatorKind kind) {
  switch (kind) {
  case clang::UO_Plus: return Op::Plus;
  case clang::UO_Minus: return Op::Negate;
  case clang::UO_LNot: return Op::Not;
  case clang::UO_Not: return Op::Complement;
  case clang::UO_PreInc:
  case clang::UO_PostInc: return Op::Add;
  case clang::UO_PreDec:
  case clang::UO_PostDec: return Op::Subtract;
  default: return Op::None;
  }
}

/// Without the wrappers that leave only their spelling.
const clang::Expr& unwrapped(const clang::Expr& source) {
  const clang::Expr* inner = source.IgnoreParens();
  if (const auto* full = dyn_cast<clang::FullExpr>(inner)) return unwrapped(*full->getSubExpr());
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(inner))
    return unwrapped(*temporary->getSubExpr());
  return *inner;
}

/// A token that belongs to the expression itself and to none of its operands.
clang::SourceLocation ownToken(const clang::Expr& source) {
  if (isa<clang::CallExpr, clang::ArraySubscriptExpr>(source)) return source.getEndLoc();
  if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(&source))
    return choice->getQuestionLoc();
  return source.getExprLoc();
}

/// Whether it is arithmetic on literals, which means the same whichever macro it came from.
bool isPlain(const ir::Expr& expr) {
  switch (expr.kind) {
  case ExprKind::Constant:
  case ExprKind::String:
  case ExprKind::FunctionName: return true;
  case ExprKind::Cast:
  case ExprKind::Unary:
  case ExprKind::Binary:
    return llvm::all_of(expr.operands, [](const ir::Expr* part) { return isPlain(*part); });
  default: return false;
  }
}

std::string quoted(const clang::StringLiteral& literal) {
  std::string raw;
  llvm::raw_string_ostream out(raw);
  literal.outputString(out);
  std::string text;
  for (const char c : raw)
    text += c == '?' && text.ends_with('?') ? "\\?" : std::string(1, c); // No trigraphs.
  return text;
}

std::string suffixOf(const ir::Type& type) {
  const llvm::StringRef name = type.builtinName;
  return (type.isSigned ? "" : "u") + std::string(name.count("long"), 'l');
}

} // namespace

Importer::Level::Level(Importer& importer, const clang::Stmt& node) : depth_(importer.scope_->depth) {
  constexpr int deepest = 2000;
  if (++depth_ > deepest)
    throw Unsupported(fmt::format("code is nested more than {} deep", deepest),
                      importer.map_.locate(node.getBeginLoc()));
}

ir::Spelling Importer::spell(Tokens tokens) {
  const ir::Spelling spelling = map_.spell(tokens);
  return spelling.file == scope_->file ? spelling : ir::Spelling{};
}

void Importer::place(ir::Node& made, Tokens tokens) {
  made.spelling = spell(tokens);
  scope_->names.claim(tokens, made.mentions);
}

ir::Expr* Importer::expr(const clang::Expr* source) {
  if (!source) return nullptr;
  const Level level(*this, *source);
  const clang::Expr& bare = unwrapped(*source);
  ir::Expr& made = bareExpr(bare);
  fold(made, bare);
  if (made.isImplicit) return &made;
  place(made, map_.tokensOf(source->getSourceRange()));
  // The parentheses that a macro puts round its argument cannot be spelled, but the argument can.
  for (const clang::Expr* inner = source; !made.spelling && isa<clang::ParenExpr>(inner);) {
    inner = llvm::cast<clang::ParenExpr>(inner)->getSubExpr();
    made.spelling = spell(map_.tokensOf(inner->getSourceRange()));
  }
  if (made.kind == ExprKind::Constant && map_.isLineNumber(bare.getBeginLoc())) made.spelling = {};
  made.needsSpelling |= map_.isFromSystemMacro(ownToken(bare)) && !isPlain(made);
  return &made;
}

/// Clang leaves some operands of its builtins unconverted.
ir::Expr* Importer::value(const clang::Expr* source) {
  ir::Expr* made = expr(source);
  if (!made || !made->isLvalue || source->getType()->isVoidType()) return made;
  if (made->type->isArray() || made->type->kind == ir::TypeKind::Function)
    return &wrap(ExprKind::Decay, type(context_.getAdjustedParameterType(source->getType())), *made);
  return &load(*made, type(source->getType().getAtomicUnqualifiedType()));
}

ir::Expr& Importer::bareExpr(const clang::Expr& source) {
  if (const auto* e = dyn_cast<clang::CastExpr>(&source)) return cast(*e);
  if (const auto* e = dyn_cast<clang::DeclRefExpr>(&source)) return reference(*e);
  if (const auto* e = dyn_cast<clang::BinaryOperator>(&source)) return binary(*e);
  if (const auto* e = dyn_cast<clang::UnaryOperator>(&source)) return unary(*e);
  if (const auto* e = dyn_cast<clang::ArraySubscriptExpr>(&source)) return subscript(*e);
  if (const auto* e = dyn_cast<clang::MemberExpr>(&source)) return member(*e);
  if (const auto* e = dyn_cast<clang::CallExpr>(&source)) return call(*e);
  if (const auto* e = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&source)) return sizeOf(*e);
  if (const auto* e = dyn_cast<clang::InitListExpr>(&source)) return initList(*e);
  if (const auto* e = dyn_cast<clang::CompoundLiteralExpr>(&source)) return compoundLiteral(*e);
  if (const auto* e = dyn_cast<clang::StmtExpr>(&source)) return statementExpression(*e);
  if (const auto* e = dyn_cast<clang::ConditionalOperator>(&source))
    return make(ExprKind::Conditional, source, {value(e->getCond()), value(e->getLHS()), value(e->getRHS())});
  if (isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral, clang::ImaginaryLiteral,
          clang::CXXBoolLiteralExpr, clang::StringLiteral, clang::PredefinedExpr>(source))
    return literal(source);
  if (isa<clang::OffsetOfExpr, clang::TypeTraitExpr>(source) && evaluate(source))
    return computedConstant(source);
  return unmodelled(source);
}

ir::Expr& Importer::make(ExprKind kind, const clang::Expr& source, std::vector<const ir::Expr*> operands) {
  ir::Expr& made = program_.make(ir::Expr{});
  made.kind = kind;
  made.operands = std::move(operands);
  made.type = type(source.getType());
  made.location = map_.locate(source.getBeginLoc());
  made.isLvalue = source.isLValue() || kind == ExprKind::Deref;
  return made;
}

ir::Expr& Importer::wrap(ExprKind kind, const ir::Type* type, const ir::Expr& operand) {
  ir::Expr& made = program_.make(ir::Expr{});
  made.kind = kind;
  made.type = type;
  made.operands = {&operand};
  made.location = operand.location;
  made.spelling = operand.spelling;
  made.isImplicit = true;
  made.isLvalue = kind == ExprKind::Deref;
  return made;
}

ir::Expr& Importer::pointee(const clang::Expr& pointer) {
  const ir::Expr& address = *value(&pointer);
  return wrap(ExprKind::Deref, address.type->element, address);
}

ir::Expr& Importer::load(ir::Expr& lvalue, const ir::Type* type) {
  if (lvalue.kind == ExprKind::Opaque && lvalue.isPure) lvalue.onlyReads = true;
  return wrap(ExprKind::Load, type, lvalue);
}

ir::Expr& Importer::opaque(const clang::Expr& source, std::string text,
                           std::vector<const ir::Expr*> operands) {
  ir::Expr& made = make(ExprKind::Opaque, source, std::move(operands));
  made.text = std::move(text);
  made.needsSpelling = true;
  return made;
}

ir::Expr& Importer::pureOpaque(const clang::Expr& source, std::string text,
                               std::vector<const ir::Expr*> operands) {
  ir::Expr& made = opaque(source, std::move(text), std::move(operands));
  made.isPure = true;
  made.onlyReads = !made.isLvalue;
  return made;
}

ir::Expr& Importer::unmodelled(const clang::Expr& source) {
  if (const auto* choice = dyn_cast<clang::BinaryConditionalOperator>(&source))
    return pureOpaque(source, "?:", {value(choice->getCommon()), value(choice->getFalseExpr())});
  if (const auto* lanes = dyn_cast<clang::ExtVectorElementExpr>(&source))
    return pureOpaque(source, "a vector element",
                      {lanes->isArrow() ? &pointee(*lanes->getBase()) : expr(lanes->getBase())});
  if (isa<clang::AddrLabelExpr>(source)) return pureOpaque(source, "the address of a label", {});

  std::vector<const ir::Expr*> operands;
  for (const clang::Stmt* child : source.children()) {
    const auto* operand = llvm::dyn_cast_or_null<clang::Expr>(child);
    if (!operand) throw UnsupportedBody("this expression is not C", map_.locate(source.getBeginLoc()));
    operands.push_back(expr(operand));
  }
  if (isa<clang::ShuffleVectorExpr, clang::ConvertVectorExpr>(source))
    return pureOpaque(source, "a vector builtin", std::move(operands));
  if (isa<clang::OffsetOfExpr>(source)) return pureOpaque(source, "offsetof", std::move(operands));
  const char* name = isa<clang::VAArgExpr>(source)    ? "va_arg"
                     : isa<clang::AtomicExpr>(source) ? "an atomic operation"
                                                      : "a compiler extension";
  return opaque(source, name, std::move(operands));
}

ir::Expr& Importer::literal(const clang::Expr& source) {
  const auto* name = dyn_cast<clang::PredefinedExpr>(&source);
  if (const auto* string = name ? name->getFunctionName() : dyn_cast<clang::StringLiteral>(&source)) {
    ir::Expr& made = make(name ? ExprKind::FunctionName : ExprKind::String, source);
    made.text = quoted(*string);
    return made;
  }
  const clang::SourceLocation location = source.getBeginLoc();
  if (map_.isLineNumber(location) && map_.extentOf(location).text().find('\n') != std::string_view::npos)
    return pureOpaque(source, "__LINE__ in a macro call of several lines",
                      {}); // Compilers differ on its value.
  const int token = map_.indexOf(location);
  if (token < 0) return evaluate(source) ? computedConstant(source) : unmodelled(source);
  ir::Expr& made = make(ExprKind::Constant, source);
  made.text = map_.token(token).text.str();
  return made;
}

ir::Expr& Importer::computedConstant(const clang::Expr& source) {
  ir::Expr& made = make(ExprKind::Constant, source);
  made.text = std::to_string(*evaluate(source)) + suffixOf(*made.type);
  return made;
}

ir::Expr& Importer::reference(const clang::DeclRefExpr& source) {
  const clang::ValueDecl& decl = *source.getDecl();
  const int token = map_.indexOf(source.getLocation());
  ir::Expr& made = make(ExprKind::Constant, source);
  made.needsSpelling = token >= 0 && map_.token(token).namesMacro;
  if (const auto* named = dyn_cast<clang::VarDecl>(&decl)) {
    made.kind = ExprKind::Variable;
    made.variable = &variable(*named);
    made.isLvalue = true;
    made.needsSpelling |= decl.getName() != made.variable->name;
    if (made.variable->function) scope_->names.ignore({token, token});
  } else if (const auto* callee = dyn_cast<clang::FunctionDecl>(&decl)) {
    made.kind = ExprKind::Function;
    made.function = &function(*callee);
    made.type = type(callee->getType());
    made.isLvalue = true;
    scope_->returnsTwice |= returnsTwice(*callee);
    // An `asm` label, or a builtin that Clang resolves to a variant, leads to a function of another name.
    made.needsSpelling |= token >= 0 && map_.token(token).text != made.function->name;
  } else {
    made.text = decl.getName().str();
  }
  return made;
}

ir::Expr& Importer::cast(const clang::CastExpr& source, Lengths lengths) {
  if (!isa<clang::ImplicitCastExpr>(source)) {
    const ir::Type& target = *type(source.getType());
    ir::Expr& made = make(ExprKind::Cast, source, {value(source.getSubExpr())});
    made.location = startOfWrittenType(source.getBeginLoc(), target);
    return made;
  }
  switch (source.getCastKind()) {
  case clang::CK_LValueToRValue: {
    ir::Expr& operand = *expr(source.getSubExpr());
    return operand.isLvalue ? load(operand, type(source.getType()))
                            : wrap(ExprKind::Cast, type(source.getType()), operand);
  }
  case clang::CK_ArrayToPointerDecay:
  case clang::CK_FunctionToPointerDecay:
  case clang::CK_BuiltinFnToFnPtr: {
    const ir::Expr& operand = *expr(source.getSubExpr());
    return wrap(ExprKind::Decay, type(source.getType()), operand);
  }
  default: {
    const ir::Expr& operand = *value(source.getSubExpr());
    return wrap(ExprKind::Cast, type(source.getType(), lengths), operand);
  }
  }
}

ir::Expr& Importer::unary(const clang::UnaryOperator& source) {
  const clang::Expr* operand = source.getSubExpr();
  switch (source.getOpcode()) {
  case clang::UO_AddrOf: return make(ExprKind::AddressOf, source, {expr(operand)});
  case clang::UO_Deref: return make(ExprKind::Deref, source, {value(operand)});
  case clang::UO_Real: return pureOpaque(source, "__real__", {expr(operand)});
  case clang::UO_Imag: return pureOpaque(source, "__imag__", {expr(operand)});
  default: break;
  }
  ir::Expr& made = source.isIncrementDecrementOp() ? make(ExprKind::Increment, source, {expr(operand)})
                                                   : make(ExprKind::Unary, source, {value(operand)});
  made.op = operatorOf(source.getOpcode());
  made.isPostfix = source.isPostfix();
  return made;
}

ir::Expr& Importer::binary(const clang::BinaryOperator& source) {
  ir::Expr& made = source.isAssignmentOp()
                       ? make(ExprKind::Assign, source, {expr(source.getLHS()), value(source.getRHS())})
                       : make(ExprKind::Binary, source, {value(source.getLHS()), value(source.getRHS())});
  made.op = operatorOf(source.getOpcode());
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&source)) {
    made.op = operatorOf(clang::BinaryOperator::getOpForCompoundAssignment(source.getOpcode()));
    made.otherType = type(compound->getComputationResultType());
  }
  return made;
}

ir::Expr& Importer::subscript(const clang::ArraySubscriptExpr& source) {
  if (source.getBase()->getType()->isPointerType())
    return make(ExprKind::Index, source, {value(source.getBase()), value(source.getIdx())});
  return pureOpaque(source, "a vector element", {expr(source.getBase()), value(source.getIdx())});
}

ir::Expr& Importer::member(const clang::MemberExpr& source) {
  const auto& decl = llvm::cast<clang::FieldDecl>(*source.getMemberDecl());
  const ir::Expr& object = source.isArrow() ? pointee(*source.getBase()) : *expr(source.getBase());
  ir::Expr& made = decl.isAnonymousStructOrUnion() ? wrap(ExprKind::Member, type(source.getType()), object)
                                                   : make(ExprKind::Member, source, {&object});
  made.field = field(decl);
  made.isLvalue = object.isLvalue;
  const int token = map_.indexOf(source.getMemberLoc());
  made.needsSpelling = !made.isImplicit && token >= 0 && map_.token(token).namesMacro;
  return made;
}

ir::Expr& Importer::call(const clang::CallExpr& source) {
  std::vector<const ir::Expr*> operands = {value(source.getCallee())};
  const clang::FunctionDecl* callee = source.getDirectCallee();
  for (unsigned i = 0; i < source.getNumArgs(); ++i) {
    const clang::Expr* argument = source.getArg(i);
    // On some targets `va_start` and its kin take their list by reference.
    if (callee && i < callee->getNumParams() && callee->getParamDecl(i)->getType()->isReferenceType())
      operands.push_back(
          &wrap(ExprKind::AddressOf, type(context_.getPointerType(argument->getType())), *expr(argument)));
    else if (const auto* converted = dyn_cast<clang::ImplicitCastExpr>(argument);
             converted && argument->getType()->isVariablyModifiedType())
      operands.push_back(&cast(*converted, Lengths::Foreign));
    else
      operands.push_back(value(argument));
  }
  return make(ExprKind::Call, source, std::move(operands));
}

ir::Expr& Importer::sizeOf(const clang::UnaryExprOrTypeTraitExpr& source) {
  if (source.getKind() != clang::UETT_SizeOf)
    return evaluate(source) ? computedConstant(source) : unmodelled(source);
  ir::Expr& made = make(ExprKind::SizeOf, source);
  if (!source.isArgumentType()) {
    const clang::Expr& operand = *source.getArgumentExpr();
    if (operand.getType()->isVariableArrayType() && operand.HasSideEffects(context_))
      return opaque(source, "sizeof with a side effect", {expr(&operand)});
    made.operands = {expr(&operand)};
  }
  made.otherType = type(source.getTypeOfArgument());
  made.location = startOfWrittenType(source.getBeginLoc(), *made.otherType);
  return made;
}

ir::Expr& Importer::compoundLiteral(const clang::CompoundLiteralExpr& source) {
  const clang::Expr* initializer = source.getInitializer();
  if (source.getLParenLoc().isInvalid()) // Clang's way to pass an argument as a transparent union.
    return wrap(ExprKind::Cast, type(source.getType()),
                *value(llvm::cast<clang::InitListExpr>(initializer)->getInit(0)));
  ir::Variable storage{.type = type(source.getType()), .function = scope_->function, .unit = unit_};
  ir::Expr& made = make(ExprKind::CompoundLiteral, source, {expr(initializer)});
  made.location = storage.location = startOfWrittenType(source.getBeginLoc(), *made.type);
  if (source.isFileScope()) storage.storage = ir::Storage::Static;
  made.variable =
      source.isFileScope() ? &linker_.variable({}, std::move(storage)) : &program_.make(std::move(storage));
  made.needsSpelling = true;
  return made;
}

/// Clang is asked only once the operands are known, so that it neither reads variables nor walks in vain.
void Importer::fold(ir::Expr& made, const clang::Expr& source) const {
  const auto isKnown = [&](const ir::Expr* operand) {
    return operand->constant || (made.kind == ExprKind::Cast && operand->kind == ExprKind::Constant);
  };
  const bool isOperator = made.kind == ExprKind::Cast || made.kind == ExprKind::Unary ||
                          made.kind == ExprKind::Conditional ||
                          (made.kind == ExprKind::Binary && made.op != Op::Comma);
  const bool isLeaf = made.kind == ExprKind::Constant || made.kind == ExprKind::SizeOf;
  if (made.type->isInteger() && (isLeaf || (isOperator && llvm::all_of(made.operands, isKnown))))
    made.constant = evaluate(source);
}

std::optional<std::int64_t> Importer::evaluate(const clang::Expr& source) const {
  clang::Expr::EvalResult result;
  if (!source.EvaluateAsInt(result, context_)) return std::nullopt;
  return static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue());
}

} // namespace heddle::frontend

// Functions and variables: their linkage, their attributes and their definitions.
#include "frontend/import.h"
#include "frontend/importer.h"
#include "ir/fortran.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

namespace heddle::frontend {
namespace {

namespace tok = clang::tok;
using llvm::dyn_cast;
using llvm::isa;

/// Whether any declaration of the same thing has one of these attributes.
template <class... Attributes> bool has(const clang::Decl& decl) {
  return llvm::any_of(decl.redecls(),
                      [](const clang::Decl* each) { return (each->hasAttr<Attributes>() || ...); });
}

/// Clang adds attributes of its own to the library functions that it knows.
template <class Attribute> bool hasWritten(const clang::Decl& decl) {
  return llvm::any_of(decl.redecls(), [](const clang::Decl* each) {
    return each->hasAttr<Attribute>() && !each->getAttr<Attribute>()->isImplicit();
  });
}

const clang::VarDecl* definitionOf(const clang::VarDecl& decl) {
  if (const clang::VarDecl* definition = decl.getDefinition()) return definition;
  for (const clang::VarDecl* each : decl.redecls())
    if (const clang::VarDecl* tentative = each->getActingDefinition()) return tentative;
  return nullptr;
}

Definition kindOfDefinition(const clang::FunctionDecl& decl) {
  if (!decl.hasExternalFormalLinkage()) return Definition::Strong;
  if (has<clang::WeakAttr>(decl)) return Definition::Weak;
  return decl.isInlined() && !decl.isInlineDefinitionExternallyVisible() ? Definition::Inline
                                                                         : Definition::Strong;
}

/// Strings are left out, since `__FILE__` depends on how a header was found.
std::size_t fingerprint(const SourceMap& map, Tokens tokens) {
  llvm::hash_code hash = 0;
  for (int i = tokens.first; i <= tokens.last; ++i)
    hash =
        llvm::hash_combine(hash, map.token(i).kind, map.is(i, tok::string_literal) ? "" : map.token(i).text);
  return hash;
}

bool hasLengthWithSideEffect(const clang::ParmVarDecl& parameter) {
  const clang::ASTContext& context = parameter.getASTContext();
  for (clang::QualType part = parameter.getOriginalType();
       !part.isNull() && part->isVariablyModifiedType();) {
    const clang::VariableArrayType* variable = context.getAsVariableArrayType(part);
    if (variable && variable->getSizeExpr() && variable->getSizeExpr()->HasSideEffects(context)) return true;
    part = part->isArrayType() ? context.getAsArrayType(part)->getElementType() : part->getPointeeType();
  }
  return false;
}

/// The user may define these for the runtime's sake, and generated code has no such names.
bool isRuntimeSetting(llvm::StringRef name) {
  const auto families = {"ARENA_", "BOARD_", "FIFO_", "NO_", "PAGE_", "STATE_"};
  return name.consume_front("HEDDLE_") &&
         llvm::any_of(families, [&](const char* family) { return name.starts_with(family); });
}

bool usesOurPrefix(const clang::IdentifierTable& identifiers) {
  return llvm::any_of(identifiers, [](const auto& entry) {
    const llvm::StringRef name = entry.getKey();
    return (name.starts_with("heddle_") || name.starts_with("HEDDLE_")) && !isRuntimeSetting(name);
  });
}

} // namespace

bool returnsTwice(const clang::FunctionDecl& decl) {
  const llvm::StringRef name = decl.getName().ltrim('_');
  return has<clang::ReturnsTwiceAttr>(decl) || name.ends_with("setjmp") || name == "vfork" ||
         name == "getcontext" || name == "swapcontext";
}

ir::Unit& Importer::unit(const Flags& flags) {
  // Clang would ignore it, and so get the layout of records wrong.
  if (context_.Idents.find("scalar_storage_order") != context_.Idents.end() ||
      context_.Idents.find("__scalar_storage_order__") != context_.Idents.end())
    throw Unsupported("scalar_storage_order is not supported");
  const DefinitionText text(map_, flags);
  allowsInterposing_ = flags.allowsInterposing;
  unit_ = &program_.make(ir::Unit{.file = map_.file(map_.sources.getMainFileID()),
                                  .wrapsSigned = flags.wrapsSigned,
                                  .fastMath = flags.fastMath,
                                  .hasOpenMpPragmas = text.hasOpenMpPragmas(),
                                  .usesOpenMp = flags.usesOpenMp});
  const auto decls = context_.getTranslationUnitDecl()->decls();
  for (const clang::Decl* decl : decls)
    if (isa<clang::FunctionDecl, clang::VarDecl>(decl) && !decl->isImplicit() &&
        map_.isUser(decl->getLocation()))
      userGlobals_[llvm::cast<clang::ValueDecl>(decl)->getName()] = llvm::cast<clang::ValueDecl>(decl);
  for (const clang::Decl* decl : decls) importTopLevel(*decl, text);
  while (!undefinedVariables_.empty()) {
    const clang::VarDecl& next = *undefinedVariables_.back();
    undefinedVariables_.pop_back();
    defineVariable(next);
  }
  if (usesOurPrefix(context_.Idents))
    for (ir::Function* made : defined_)
      made->whyFixed = "is in a file that already uses names starting with heddle_";
  return *unit_;
}

void Importer::importTopLevel(const clang::Decl& decl, const DefinitionText& text) {
  const auto* routine = dyn_cast<clang::FunctionDecl>(&decl);
  const auto* object = dyn_cast<clang::VarDecl>(&decl);
  if (isa<clang::FileScopeAsmDecl>(decl)) {
    program_.isPartial = true;
  } else if (decl.hasAttr<clang::AliasAttr>() || decl.hasAttr<clang::IFuncAttr>()) {
    defineAlias(llvm::cast<clang::ValueDecl>(decl));
  } else if (routine && routine->doesThisDeclarationHaveABody()) {
    if (map_.isUser(decl.getLocation()))
      defineFunction(*routine, text);
    else if (routine->isReferenced() || (routine->hasExternalFormalLinkage() && !routine->isInlined()))
      exposeNamesIn(*routine);
  } else if (object && object == definitionOf(*object) &&
             (map_.isUser(decl.getLocation()) || object->hasExternalFormalLinkage())) {
    variable(*object);
  }
}

void Importer::beginScope(clang::SourceLocation location) {
  scope_.emplace(map_);
  scope_->file = map_.extentOf(location).file;
}

/// Empty without external linkage. A system header's `asm` labels only choose among a library's variants.
std::string Importer::symbolOf(const clang::NamedDecl& decl) const {
  if (!decl.hasExternalFormalLinkage()) return {};
  const auto* label = decl.getMostRecentDecl()->getAttr<clang::AsmLabelAttr>();
  return (label && !isDeclaredBySystem(decl) ? label->getLabel() : decl.getName()).str();
}

bool Importer::isDeclaredBySystem(const clang::Decl& decl) const {
  return llvm::any_of(decl.redecls(), [&](const clang::Decl* each) {
    return !each->isImplicit() && !map_.isUser(each->getLocation());
  });
}

ir::Function& Importer::function(const clang::FunctionDecl& decl) {
  if (ir::Function* known = functions_.lookup(decl.getCanonicalDecl())) return *known;
  const clang::FunctionDecl& latest = *decl.getMostRecentDecl();
  const bool isImplicit =
      llvm::all_of(decl.redecls(), [](const clang::Decl* each) { return each->isImplicit(); });
  const bool isFromF2c = ir::isFortran(unit_->file) && ir::isInFortranLibrary(decl.getName());
  ir::Function& made = linker_.function(
      symbolOf(decl),
      {.name = decl.getName().str(),
       .type = type(latest.getType(), Lengths::Foreign),
       .location = map_.locate(latest.getLocation()),
       .isExported = decl.hasExternalFormalLinkage(),
       .isNoReturn = latest.isNoReturn(),
       .isSystem = !has<clang::AliasAttr, clang::IFuncAttr>(decl) &&
                   (isImplicit || isFromF2c || latest.getBuiltinID() != 0 || isDeclaredBySystem(decl)),
       .isDeclaredPure = hasWritten<clang::PureAttr>(decl),
       .isDeclaredConst = hasWritten<clang::ConstAttr>(decl),
       .hasUnseenCallers =
           has<clang::ConstructorAttr, clang::DestructorAttr, clang::UsedAttr, clang::RetainAttr>(decl)});
  functions_[decl.getCanonicalDecl()] = &made;
  return made;
}

ir::Variable Importer::describeVariable(const clang::VarDecl& decl) {
  const ir::Storage storage = isa<clang::ParmVarDecl>(decl)                   ? ir::Storage::Parameter
                              : decl.getTLSKind() != clang::VarDecl::TLS_None ? ir::Storage::ThreadLocal
                              : decl.hasGlobalStorage()                       ? ir::Storage::Static
                                                                              : ir::Storage::Automatic;
  return {.name = decl.getName().str(),
          .type = type(decl.getType()),
          .storage = storage,
          .location = map_.locate(decl.getLocation()),
          .isExported = decl.hasExternalFormalLinkage(),
          .isRegister = decl.getStorageClass() == clang::SC_Register,
          .isUnusual = has<clang::AliasAttr, clang::WeakAttr, clang::WeakRefAttr, clang::SectionAttr,
                           clang::UsedAttr, clang::CleanupAttr, clang::AsmLabelAttr>(decl),
          .alignment = decl.getMostRecentDecl()->getMaxAlignment() / 8};
}

ir::Variable& Importer::variable(const clang::VarDecl& decl) {
  if (ir::Variable* known = variables_.lookup(decl.getCanonicalDecl())) return *known;
  if (decl.isLocalVarDeclOrParm() && !decl.hasExternalStorage())
    throw UnsupportedBody("a variable is named before its declaration", map_.locate(decl.getLocation()));
  const clang::VarDecl* definition = definitionOf(decl);
  ir::Variable& made = linker_.variable(
      symbolOf(decl), describeVariable(definition ? *definition : *decl.getMostRecentDecl()));
  variables_[decl.getCanonicalDecl()] = &made;
  if (definition) undefinedVariables_.push_back(definition);
  return made;
}

ir::Variable& Importer::localVariable(const clang::VarDecl& decl) {
  ir::Variable described = describeVariable(decl);
  described.function = scope_->function;
  described.unit = unit_;
  ir::Variable& made =
      described.isLocal() ? program_.make(std::move(described)) : linker_.variable({}, std::move(described));
  variables_[decl.getCanonicalDecl()] = &made;
  scope_->names.declare(decl.getName(),
                        {.scope = {map_.indexOf(decl.getLocation()), scope_->blockEnd}, .variable = &made});
  return made;
}

/// The call at the end of the variable's scope has no node, so its effects are shown at the declaration.
const ir::Expr* Importer::withCleanup(const clang::VarDecl& decl, const ir::Expr* initializer) {
  const auto* attribute = decl.getAttr<clang::CleanupAttr>();
  if (!attribute) return initializer;
  const auto node = [&](ir::ExprKind kind, clang::QualType of) -> ir::Expr& {
    ir::Expr& made = program_.make(ir::Expr{});
    made.kind = kind;
    made.type = type(of);
    made.location = map_.locate(decl.getLocation());
    made.isLvalue = kind != ir::ExprKind::Opaque;
    made.needsSpelling = true;
    return made;
  };
  const auto address = [&](ir::ExprKind kind, const ir::Expr& lvalue, clang::QualType of) {
    return &wrap(kind, type(context_.getPointerType(of)), lvalue);
  };
  const clang::FunctionDecl& cleanup = *attribute->getFunctionDecl();
  function(cleanup).hasUnseenCallers = true;
  ir::Expr& callee = node(ir::ExprKind::Function, cleanup.getType());
  callee.function = &function(cleanup);
  ir::Expr& object = node(ir::ExprKind::Variable, decl.getType());
  object.variable = &variable(decl);
  ir::Expr& made = node(ir::ExprKind::Opaque, decl.getType());
  made.text = "a cleanup function";
  made.operands = {address(ir::ExprKind::AddressOf, object, decl.getType()),
                   address(ir::ExprKind::Decay, callee, cleanup.getType())};
  if (initializer) made.operands.push_back(initializer);
  return &made;
}

void Importer::defineVariable(const clang::VarDecl& decl) {
  ir::Variable& made = variable(decl);
  const ir::Location location = map_.locate(decl.getLocation());
  const Definition kind = has<clang::WeakAttr>(decl) ? Definition::Weak
                          : decl.hasInit()           ? Definition::Strong
                                                     : Definition::Tentative;
  // A library may use a variable that its header leaves to the program to define.
  made.isUnusual |= made.isExported && isDeclaredBySystem(decl);
  if (!linker_.define(symbolOf(decl), kind, location)) return;
  beginScope(decl.getLocation());
  made.type = type(decl.getType());
  made.location = location;
  made.unit = unit_;
  made.initializer = expr(decl.getInit());
}

void Importer::defineAlias(const clang::ValueDecl& decl) {
  const auto* alias = decl.getAttr<clang::AliasAttr>();
  const llvm::StringRef target =
      alias ? alias->getAliasee() : decl.getAttr<clang::IFuncAttr>()->getResolver();
  exposeName(target);
  // The target may be in another unit, or go by an `asm` label.
  if (!userGlobals_.contains(target)) program_.isPartial = true;
  if (const auto* routine = dyn_cast<clang::FunctionDecl>(&decl)) {
    function(*routine).isSystem = false;
    linker_.define(symbolOf(decl), Definition::Weak, map_.locate(decl.getLocation()));
  } else {
    variable(llvm::cast<clang::VarDecl>(decl));
  }
}

/// Marks the user's function or variable of this name as used by code that the tree does not show.
void Importer::exposeName(llvm::StringRef name) {
  const clang::ValueDecl* decl = userGlobals_.lookup(name);
  if (const auto* routine = llvm::dyn_cast_or_null<clang::FunctionDecl>(decl))
    function(*routine).hasUnseenCallers = true;
  if (const auto* object = llvm::dyn_cast_or_null<clang::VarDecl>(decl)) variable(*object).isUnusual = true;
}

void Importer::exposeNamesIn(const clang::FunctionDecl& decl) {
  const Tokens tokens = {map_.indexOf(decl.getLocation()) + 1, map_.indexOf(decl.getEndLoc())};
  for (int i = tokens.first; i <= tokens.last; ++i)
    if (map_.is(i, tok::identifier)) exposeName(map_.token(i).text);
}

bool Importer::namesInternalGlobal(Tokens tokens) const {
  for (int i = tokens.first; i <= tokens.last; ++i)
    if (const auto* decl = userGlobals_.lookup(map_.token(i).text); decl && !decl->hasExternalFormalLinkage())
      return true;
  return false;
}

void Importer::defineFunction(const clang::FunctionDecl& decl, const DefinitionText& text) {
  ir::Function& made = function(decl);
  const Definition kind = kindOfDefinition(decl);
  const Tokens body = map_.tokensOf(decl.getBody()->getSourceRange());
  const ir::Location location = map_.locate(decl.getLocation());
  if (!body) throw Unsupported("the body of this function has no tokens", location);
  const bool takesPrecedence = linker_.define(symbolOf(decl), kind, location, fingerprint(map_, body));
  made.isSystem = false;
  // A library calls the program's own `malloc`, and the callbacks that its headers declare.
  made.hasUnseenCallers |= made.isExported && (isDeclaredBySystem(decl) || decl.getBuiltinID() != 0);
  if (made.body && kind != Definition::Weak && namesInternalGlobal(body))
    throw Unsupported("an inline function that other files share uses a static name", location);
  if (made.body) return;
  if (takesPrecedence) {
    made.type = type(decl.getType(), Lengths::Foreign);
    made.location = location;
  }
  const bool isExternInline =
      kind == Definition::Inline && (context_.getLangOpts().GNUInline || has<clang::GNUInlineAttr>(decl));
  if (kind == Definition::Weak || isExternInline || !defineBody(homeOfBody(made, decl), decl, text)) {
    program_.isPartial = true;
    exposeNamesIn(decl);
  }
}

/// A program may replace what a shared library exports, even for the library's own calls. So the body goes to
/// a function that only unseen code calls, and the one that calls name stays without.
ir::Function& Importer::homeOfBody(ir::Function& named, const clang::FunctionDecl& decl) {
  if (!allowsInterposing_ || !named.isExported || decl.isInlined() || decl.isMain() ||
      decl.getVisibility() != clang::DefaultVisibility)
    return named;
  ir::Function& apart = linker_.function("", named);
  apart.hasUnseenCallers = true;
  return apart;
}

bool Importer::defineBody(ir::Function& made, const clang::FunctionDecl& decl, const DefinitionText& text) {
  if (!importBody(made, decl)) return false;
  const Tokens body = map_.tokensOf(decl.getBody()->getSourceRange());
  made.unit = unit_;
  unit_->functions.push_back(&made);
  defined_.push_back(&made);
  for (const clang::FunctionDecl* earlier = decl.getPreviousDecl(); earlier;
       earlier = earlier->getPreviousDecl())
    made.isDeclaredEarlier |= !earlier->isImplicit() && !earlier->isLocalExternDecl();
  made.whyFixed = whyFixed(decl);
  text.describe(made, {startOfDeclaration(decl), body.last}, body);
  return true;
}

bool Importer::importBody(ir::Function& made, const clang::FunctionDecl& decl) {
  if (llvm::any_of(decl.parameters(),
                   [](const clang::ParmVarDecl* each) { return hasLengthWithSideEffect(*each); }))
    return false;
  beginScope(decl.getBody()->getBeginLoc());
  scope_->function = &made;
  scope_->blockEnd = map_.indexOf(decl.getEndLoc());
  for (const clang::Decl* inner : decl.decls())
    if (isa<clang::TagDecl>(inner)) declareName(*inner, nullptr);
  // An old-style definition may declare its parameters in any order.
  std::vector<const clang::ParmVarDecl*> written(decl.param_begin(), decl.param_end());
  std::ranges::stable_sort(written, {},
                           [&](const clang::Decl* each) { return map_.indexOf(each->getLocation()); });
  try {
    for (const clang::ParmVarDecl* parameter : written) localVariable(*parameter);
    made.body = stmt(decl.getBody());
  } catch (const UnsupportedBody&) {
    return false;
  }
  for (const clang::ParmVarDecl* parameter : decl.parameters())
    made.parameters.push_back(&variable(*parameter));
  return true;
}

/// Clang's range leaves out some attributes and `__extension__`, so this goes back to the previous
/// declaration.
int Importer::startOfDeclaration(const clang::FunctionDecl& decl) const {
  int first = map_.indexOf(decl.getBeginLoc());
  if (first < 0) first = map_.indexOf(decl.getLocation());
  while (first > 0 && !map_.is(first - 1, tok::semi) && !map_.is(first - 1, tok::r_brace) &&
         map_.token(first - 1).kind != tok::l_brace)
    --first;
  return std::max(first, 0);
}

/// Clang drops GCC's `optimize` attribute, so it is looked for among the tokens.
bool Importer::hasOptimizeAttribute(const clang::FunctionDecl& decl) const {
  for (const clang::FunctionDecl* each : decl.redecls()) {
    if (each->isImplicit()) continue;
    const int name = map_.indexOf(each->getLocation());
    for (int i = startOfDeclaration(*each); i < name || !(map_.is(i, tok::semi) || map_.is(i, tok::l_brace));
         ++i)
      if (i != name && map_.token(i).text.trim('_') == "optimize" && map_.is(i + 1, tok::l_paren))
        return true;
  }
  return false;
}

std::string Importer::whyFixed(const clang::FunctionDecl& decl) const {
  if (decl.isInlined() && decl.hasExternalFormalLinkage()) return "is inline but not static";
  if (scope_->returnsTwice) return "calls setjmp or another function that returns twice";
  if (has<clang::TargetAttr, clang::TargetClonesAttr, clang::TargetVersionAttr, clang::NakedAttr,
          clang::SectionAttr, clang::NoSanitizeAttr, clang::OptimizeNoneAttr, clang::AnyX86InterruptAttr,
          clang::ARMInterruptAttr, clang::RISCVInterruptAttr, clang::MipsInterruptAttr>(decl) ||
      hasOptimizeAttribute(decl))
    return "has an attribute that sets how it is compiled";
  const int body = map_.indexOf(decl.getBody()->getBeginLoc());
  for (int i = startOfDeclaration(decl); i < body; ++i)
    if (map_.is(i, tok::l_brace)) return "defines a type in its result or parameters";
  return {};
}

ir::Unit& importUnit(clang::ASTContext& context, SourceMap& map, Linker& linker, const Flags& flags) {
  return Importer(context, map, linker).unit(flags);
}

} // namespace heddle::frontend

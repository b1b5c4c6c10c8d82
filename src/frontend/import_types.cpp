// Types, and the records that units share.
#include "frontend/import.h"
#include "frontend/importer.h"

#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA1.h>

namespace heddle::frontend {
namespace {

using ir::TypeKind;

bool hasSize(clang::QualType type) {
  return !type->isIncompleteType() && !type->isFunctionType() && !type->isPlaceholderType() &&
         !type->isSizelessType() && type->isConstantSizeType();
}

/// The outermost typedef, looking through `typeof`, parentheses and attributes.
const clang::TypedefNameDecl* typedefOf(clang::QualType type) {
  const auto* named = type->getAs<clang::TypedefType>();
  return named ? named->getDecl() : nullptr;
}

bool isInBitFieldRun(const clang::FieldDecl* field) {
  return field->isBitField() && !field->isZeroLengthBitField(field->getASTContext());
}

} // namespace

const ir::Type* Importer::type(clang::QualType source, Lengths lengths) {
  if (!source->isVariablyModifiedType()) lengths = Lengths::Own;
  const std::pair key(source.getAsOpaquePtr(), lengths);
  if (const auto known = types_.find(key); known != types_.end()) return known->second;

  ir::Type& made = program_.make(ir::Type{});
  types_[key] = &made;
  const clang::QualType innermost = context_.getBaseElementType(source);
  made.isConst = innermost.isConstQualified();
  made.isVolatile = innermost.isVolatileQualified();
  made.isRestrict = innermost.isRestrictQualified();
  made.isAtomic = innermost->isAtomicType();
  if (hasSize(source)) made.size = context_.getTypeSizeInChars(source).getQuantity();
  if (hasSize(innermost))
    made.alignment = context_.getTypeAlignInChars(made.size ? source : innermost).getQuantity();

  const auto* atomic = source->getAs<clang::AtomicType>();
  describeStructure(made, atomic ? atomic->getValueType() : source, lengths);
  describeName(made, atomic && !typedefOf(source) ? atomic->getValueType() : source);
  return &made;
}

void Importer::describeStructure(ir::Type& made, clang::QualType source, Lengths lengths) {
  if (source->isVoidType()) {
    made.kind = TypeKind::Void;
  } else if (source->isPointerType()) {
    made.kind = TypeKind::Pointer;
    made.element = type(source->getPointeeType(), lengths);
  } else if (const clang::ArrayType* array = context_.getAsArrayType(source)) {
    describeArray(made, *array, lengths);
  } else if (const auto* function = source->getAs<clang::FunctionType>()) {
    describeFunction(made, *function);
  } else if (const clang::RecordDecl* decl = source->getAsRecordDecl()) {
    made.kind = TypeKind::Record;
    made.record = record(*decl);
  } else if (const auto* vector = source->getAs<clang::VectorType>()) {
    made.kind = TypeKind::Vector;
    made.element = type(vector->getElementType());
    made.count = vector->getNumElements();
  } else {
    describeArithmetic(made, source);
  }
}

void Importer::describeArithmetic(ir::Type& made, clang::QualType source) {
  if (const auto* complex = source->getAs<clang::ComplexType>()) {
    made.kind = TypeKind::Complex;
    made.element = type(complex->getElementType());
  } else if (source->isRealFloatingType()) {
    made.kind = TypeKind::Float;
    made.isSigned = true;
  } else if (source->isIntegerType()) {
    made.kind = source->isBooleanType() ? TypeKind::Bool : TypeKind::Integer;
    made.isSigned = source->isSignedIntegerOrEnumerationType();
    made.bits = static_cast<int>(context_.getIntWidth(source));
  } else {
    return;
  }
  made.builtinName = keywords(source);
}

void Importer::describeArray(ir::Type& made, const clang::ArrayType& array, Lengths lengths) {
  made.kind = TypeKind::Array;
  if (const auto* fixed = llvm::dyn_cast<clang::ConstantArrayType>(&array)) made.count = fixed->getSExtSize();
  const auto* variable = llvm::dyn_cast<clang::VariableArrayType>(&array);
  if (variable && variable->getSizeExpr() && lengths == Lengths::Own) {
    const clang::Expr* written = variable->getSizeExpr();
    made.length = lengths_.lookup(written);
    if (!made.length) made.length = value(written);
    lengths_[written] = made.length;
  }
  made.element = type(array.getElementType(), lengths);
}

void Importer::describeFunction(ir::Type& made, const clang::FunctionType& function) {
  if (function.getReturnType()->isVariablyModifiedType())
    throw UnsupportedBody("a function type has a result of variable length");
  made.kind = TypeKind::Function;
  made.element = type(function.getReturnType());
  const auto* prototype = llvm::dyn_cast<clang::FunctionProtoType>(&function);
  made.hasPrototype = prototype != nullptr;
  if (!prototype) return;
  made.isVariadic = prototype->isVariadic();
  for (const clang::QualType parameter : prototype->param_types())
    made.parameters.push_back(type(parameter, Lengths::Foreign));
}

std::string Importer::keywords(clang::QualType source) const {
  if (const auto* enumeration = source->getAs<clang::EnumType>())
    source = enumeration->getDecl()->getIntegerType();
  if (source->isBooleanType()) return "_Bool";
  return source.getCanonicalType().getUnqualifiedType().getAsString(context_.getPrintingPolicy());
}

void Importer::describeName(ir::Type& made, clang::QualType source) {
  made.name = made.kind == TypeKind::Void ? "void" : made.builtinName;
  const clang::TypedefNameDecl* alias = typedefOf(source);
  const clang::TagDecl* tag = source->getAsTagDecl();
  if (alias && !source->isVariablyModifiedType())
    setName(made, *alias, alias->getName().str());
  else if (tag && tag->getIdentifier() && tag->getLocation().isValid())
    setName(made, *tag, (tag->getKindName() + " " + tag->getName()).str());
}

/// A name from inside a function or a prototype is of use only if a statement declares it.
void Importer::setName(ir::Type& made, const clang::NamedDecl& decl, std::string name) {
  made.declaration = declarations_.lookup(decl.getCanonicalDecl());
  if (made.declaration || !decl.getParentFunctionOrMethod()) made.name = std::move(name);
}

/// Text that is equal for two types when they are laid out and used alike. A record behind a pointer counts
/// by its tag alone, since one unit may leave it incomplete.
std::string Importer::signature(clang::QualType source, bool isBehindPointer) {
  source = source.getCanonicalType();
  if (const clang::ArrayType* array = context_.getAsArrayType(source))
    return fmt::format("[{}]{}", hasSize(source) ? context_.getTypeSize(source) : 0,
                       signature(array->getElementType(), isBehindPointer));
  const std::string qualifiers = source.getQualifiers().getAsString() + " ";
  if (source->isPointerType()) return qualifiers + "*" + signature(source->getPointeeType(), true);
  if (source->isAtomicType())
    return qualifiers + "_Atomic" + signature(source.getAtomicUnqualifiedType(), isBehindPointer);
  if (source->isFunctionType()) return "()";
  if (const clang::RecordDecl* decl = source->getAsRecordDecl())
    return qualifiers + (isBehindPointer ? decl->getName().str() : signature(*decl));
  return qualifiers + (source->isIncompleteType() ? "?" : keywords(source));
}

/// A digest, so that its length does not grow with the nesting of records.
const std::string& Importer::signature(const clang::RecordDecl& decl) {
  std::string& digest = signatures_[decl.getCanonicalDecl()];
  if (!digest.empty()) return digest;
  std::string text = (decl.getKindName() + " " + decl.getName()).str();
  if (const clang::RecordDecl* definition = decl.getDefinition()) {
    text += fmt::format(" {}", context_.getASTRecordLayout(definition).getSize().getQuantity());
    for (const clang::FieldDecl* member : definition->fields())
      text += fmt::format(";{}@{}:{}={}", member->getName().str(), context_.getFieldOffset(member),
                          member->isBitField() ? member->getBitWidthValue(context_) : 0,
                          signature(member->getType(), false));
  }
  return digest = llvm::toHex(llvm::SHA1::hash(llvm::arrayRefFromStringRef(text)));
}

const ir::Record* Importer::record(const clang::RecordDecl& decl) {
  if (const ir::Record* known = records_.lookup(decl.getCanonicalDecl())) return known;
  auto [made, isNew] = linker_.record(signature(decl));
  records_[decl.getCanonicalDecl()] = &made;
  if (!isNew) return &made;
  made.tag = decl.getName().str();
  made.isUnion = decl.isUnion();
  const clang::RecordDecl* definition = decl.getDefinition();
  if (!definition) return &made;

  std::vector<ir::Field> fields;
  for (const clang::FieldDecl* member : definition->fields()) {
    if (member->isUnnamedBitField()) continue;
    fields.push_back(placed(*member));
    fields.back().type = type(member->getType());
    fields.back().parent = &made;
  }
  made.fields = std::move(fields);
  return &made;
}

ir::Field Importer::placed(const clang::FieldDecl& decl) const {
  std::uint64_t begin = context_.getFieldOffset(&decl);
  std::uint64_t end = begin;
  if (decl.isBitField()) {
    const llvm::SmallVector<const clang::FieldDecl*> all(decl.getParent()->fields());
    std::size_t index = decl.getFieldIndex();
    while (index > 0 && isInBitFieldRun(all[index - 1])) --index;
    begin = context_.getFieldOffset(all[index]);
    for (; index < all.size() && isInBitFieldRun(all[index]); ++index)
      end = std::max(end, context_.getFieldOffset(all[index]) + all[index]->getBitWidthValue(context_));
  } else if (hasSize(decl.getType())) {
    end += context_.getTypeSize(decl.getType());
  }
  const auto offset = static_cast<std::int64_t>(begin / 8);
  return {.name = decl.getName().str(),
          .offset = offset,
          .size = static_cast<std::int64_t>((end + 7) / 8) - offset,
          .isBitField = decl.isBitField()};
}

const ir::Field* Importer::field(const clang::FieldDecl& decl) {
  std::size_t index = 0;
  for (const clang::FieldDecl* member : decl.getParent()->fields()) {
    if (member == &decl) break;
    if (!member->isUnnamedBitField()) ++index;
  }
  return &record(*decl.getParent())->fields.at(index);
}

ir::Builtins Importer::builtins() {
  const auto renamed = [&](clang::QualType source, std::string name) {
    ir::Type& copy = program_.make(*type(source));
    copy.name = std::move(name);
    return &copy;
  };
  return {.voidType = type(context_.VoidTy),
          .charType = type(context_.CharTy),
          .intType = type(context_.IntTy),
          .doubleType = type(context_.DoubleTy),
          .sizeType = renamed(context_.getSizeType(), "__SIZE_TYPE__"),
          .wideType = renamed(context_.LongLongTy, "heddle_int"),
          .unsignedTypes = {type(context_.UnsignedCharTy), type(context_.UnsignedShortTy),
                            type(context_.UnsignedIntTy), type(context_.UnsignedLongTy),
                            type(context_.UnsignedLongLongTy)},
          .pointerSize = *type(context_.VoidPtrTy)->size};
}

ir::Builtins importBuiltins(clang::ASTContext& context, SourceMap& map, Linker& linker) {
  return Importer(context, map, linker).builtins();
}

} // namespace heddle::frontend

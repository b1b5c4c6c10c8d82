// C types, with the sizes of the target.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle::ir {

struct Expr;
struct Record;
struct Stmt;
struct Type;

enum class TypeKind : std::uint8_t {
  Void,
  Bool,
  Integer, ///< Characters and enumerations too.
  Float,
  Complex,
  Vector,
  Pointer,
  Array,
  Record,
  Function,
  Other, ///< Nothing is known but its size. It may hold pointers.
};

struct Field {
  std::string name; ///< Empty for an anonymous struct or union.
  const Type* type = nullptr;
  /// The bytes that an access may touch. A bit-field has those of its whole run of adjacent bit-fields.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  bool isBitField = false;
  const Record* parent = nullptr;
};

/// A struct or union. Definitions with the same tag and layout in different units are one Record.
struct Record {
  std::string tag;
  bool isUnion = false;
  std::vector<Field> fields; ///< Empty while incomplete.
};

struct Type {
  TypeKind kind = TypeKind::Other;
  /// An array has the qualifiers of its elements.
  bool isConst = false;
  bool isVolatile = false;
  bool isRestrict = false;
  bool isAtomic = false;
  bool isSigned = false;
  int bits = 0; ///< Of a Bool or an Integer.

  std::optional<std::int64_t> size; ///< Absent when incomplete or of variable length.
  std::int64_t alignment = 1;

  const Type* element = nullptr;     ///< Pointee, element or result.
  std::optional<std::int64_t> count; ///< Of an array of fixed length.
  /// Of a variable-length array. It was evaluated where the type was written, and all types that come from
  /// that one declarator share the node, so it also identifies the dimension.
  const Expr* length = nullptr;
  const Record* record = nullptr;
  std::vector<const Type*> parameters; ///< Of a function with a prototype.
  bool isVariadic = false;
  bool hasPrototype = true;

  /// How to write it without its qualifiers: `size_t`, `struct point`, `unsigned char`. Empty when it is
  /// written from its parts (pointers, arrays, functions) or cannot be written at all (a struct without a
  /// tag). A typedef of a variably modified type has no name here.
  std::string name;
  /// The keywords for an arithmetic type, which mean the same in every unit: `unsigned long` for `size_t`.
  std::string builtinName;
  /// The statement that declares `name`, when that is inside a function.
  const Stmt* declaration = nullptr;

  bool isInteger() const { return kind == TypeKind::Integer || kind == TypeKind::Bool; }
  bool isFloat() const { return kind == TypeKind::Float; }
  bool isPointer() const { return kind == TypeKind::Pointer; }
  bool isArray() const { return kind == TypeKind::Array; }
  bool isRecord() const { return kind == TypeKind::Record; }
  bool isArithmetic() const { return isInteger() || isFloat() || kind == TypeKind::Complex; }
  bool isScalar() const { return isArithmetic() || isPointer(); }

  /// Whether a variable length appears anywhere under its arrays and pointers.
  bool isVariablyModified() const {
    return length != nullptr || ((isArray() || isPointer()) && element->isVariablyModified());
  }
  /// What is left when all array dimensions are taken off.
  const Type& innermost() const { return isArray() ? element->innermost() : *this; }
};

} // namespace heddle::ir

// The rooms of storage.h as C: local variables, or pointers into the blocks that the runtime provides.
#pragma once

#include "strategy/affine/code.h"
#include "strategy/affine/storage.h"

#include <deque>

namespace heddle::strategy::affine {

class Memory {
public:
  struct Store {
    Room room;
    const ir::Variable* variable = nullptr;
    const ir::Variable* offset = nullptr; ///< In its block. Null if it is local.
    Exprs sizes;                          ///< Of each axis.
    std::vector<std::optional<isl::ast_expr>> lows;
  };

  Memory(Code& code, const Step& root);

  const Store& add(Room room);
  const std::deque<Store>& stores() const { return stores_; }
  /// Null unless it is a temporary that some instance touches.
  const Store* ofArray(std::size_t array) const;

  const ir::Expr* element(const Store& store, const Exprs& subscripts) const;
  /// Of the local ones that have this home.
  Stmts declarationsAt(const Step& home) const;
  /// As a double.
  const ir::Expr* bytes(const Store& store) const;

private:
  Code& code_;
  const ir::Builder& build_;
  std::deque<Store> stores_;
  std::map<std::size_t, const Store*> arrays_;
};

} // namespace heddle::strategy::affine

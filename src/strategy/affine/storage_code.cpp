#include "strategy/affine/storage_code.h"

namespace heddle::strategy::affine {

using ir::Op;

Memory::Memory(Code& code, const Step& root) : code_(code), build_(code.build) {
  for (const auto& [array, room] : roomsFor(code.nest, root)) arrays_[array] = &add(room);
}

const Memory::Store& Memory::add(Room room) {
  Store& store = stores_.emplace_back(Store{.room = std::move(room)});
  const Room& own = store.room;
  const ir::Type* element = code_.writable(own.element, own.name);
  const std::int64_t count = own.count().value_or(0);
  const bool isLocal = own.place == Room::Place::Local;
  store.variable = &code_.fresh(own.name, !isLocal     ? build_.pointerTo(element)
                                          : count == 1 ? element
                                                       : build_.arrayOf(element, count));
  if (!isLocal) store.offset = &code_.fresh(store.variable->name + "_at", build_.types.wideType);
  for (const Axis& axis : own.axes) {
    store.lows.push_back(axis.low ? std::optional(astOf(*axis.low, axis.low->domain())) : std::nullopt);
    if (!axis.size) {
      store.sizes.push_back(build_.integer(axis.count));
      continue;
    }
    // Where the size is not defined, nothing is touched and any will do.
    const ir::Expr* size = code_.value(*axis.size, axis.size->domain());
    store.sizes.push_back(code_.addInput(store.variable->name + "_size", build_.types.wideType,
                                         build_.call("heddle_max", {size, build_.integer(1)})));
  }
  return store;
}

const Memory::Store* Memory::ofArray(std::size_t array) const {
  const auto found = arrays_.find(array);
  return found == arrays_.end() ? nullptr : found->second;
}

const ir::Expr* Memory::element(const Store& store, const Exprs& subscripts) const {
  const ir::Expr* whole = build_.ref(*store.variable);
  if (store.room.place == Room::Place::Local && store.room.count() == 1) return whole;
  const ir::Expr* offset = build_.integer(0);
  for (std::size_t i = 0; i < store.room.axes.size(); ++i) {
    const Axis& axis = store.room.axes[i];
    if (axis.isSingle()) continue;
    const std::optional<isl::ast_expr>& low = store.lows[i];
    const ir::Expr* part = axis.wraps
                               ? build_.binary(Op::BitAnd, subscripts[i], build_.integer(axis.count - 1))
                           : low ? code_.minus(subscripts[i], code_.expr(*low))
                                 : subscripts[i];
    offset = code_.plus(code_.times(offset, store.sizes[i]), part);
  }
  return build_.index(whole, offset);
}

Stmts Memory::declarationsAt(const Step& home) const {
  Stmts declarations;
  // A C compiler cannot always see that each element is written first, and would warn.
  for (const Store& store : stores_)
    if (store.room.home == &home && store.room.place == Room::Place::Local)
      declarations.push_back(build_.declare(
          *store.variable, store.variable->type->isScalar() ? build_.integer(0) : build_.named("{0}")));
  return declarations;
}

const ir::Expr* Memory::bytes(const Store& store) const {
  const ir::Expr* product =
      build_.cast(build_.types.doubleType, build_.sizeOf(store.variable->type->element));
  for (const ir::Expr* size : store.sizes) product = code_.times(product, size);
  return product;
}

} // namespace heddle::strategy::affine

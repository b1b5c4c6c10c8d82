// The records in which a scatter's updates wait for their turn. Adjacent updates share one:
//
//     force[j][0] -= x;          record->heddle_at_0 = &force[j][0];  record->heddle_value_0 = x;
//     force[j][1] -= y;          record->heddle_value_1 = y;
//     energy += e;               record->heddle_value_2 = e;
#pragma once

#include "strategy/irregular/scatter.h"

namespace heddle::strategy::irregular {

class Log {
public:
  /// `cursor` is the `char *` at which the next record is written or read, and `log` the `heddle_log *`.
  Log(const ir::Builder& build, const Scatter& scatter, std::string stem, const ir::Expr* log,
      const ir::Expr* cursor)
      : build_(build), scatter_(scatter), stem_(std::move(stem)), log_(log), cursor_(cursor) {}

  /// `code` with its updates logged and not done.
  const ir::Stmt* deferred(const ir::Stmt& code);
  /// The structs of the records made so far.
  ir::Builder::Stmts definitions() const;
  /// Does the updates of the record at the cursor, and moves past it. Sums go by their own names.
  const ir::Stmt* replay() const;

private:
  struct Kind {
    const ir::Record* record = nullptr;
    const ir::Stmt* replay = nullptr;
  };

  bool mayShare(const ir::Stmt& stmt) const;
  const ir::Stmt* addKind(const ir::Builder::Stmts& updates);

  const ir::Builder& build_;
  const Scatter& scatter_;
  const std::string stem_;
  const ir::Expr* log_;
  const ir::Expr* cursor_;
  std::vector<Kind> kinds_;
};

} // namespace heddle::strategy::irregular

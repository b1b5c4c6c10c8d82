// The owners executor of a scatter. The runtime cuts the updated keys into parts. A part runs every iteration
// that updates one of its keys, in the loop's order, on working copies of the rows that those touch:
//
//     res[u[e]] += q[v[e]];        if (heddle_slots[u[e]] < heddle_owned)
//                                    heddle_res[heddle_slots[u[e]]] += heddle_q[heddle_slots[v[e]]];
#pragma once

#include "strategy/irregular/inspector.h"
#include "strategy/irregular/scatter.h"

namespace heddle::strategy::irregular {

/// `stmt`, which is `update` as it has moved, done only if `owns` holds. What computing its value does
/// besides is done in any case. `moved` moves a part of the original.
const ir::Stmt* updateIf(const ir::Builder& build, const ir::Expr* owns, const ir::Stmt& stmt,
                         const Update& update, const transform::ExprEdit& moved);

/// For a study with keys. Throws transform::Declined.
Inspector::Execution executionByOwners(const analysis::Facts& facts, const ir::Builder& build,
                                       const Study& study, Inspector& inspector);

} // namespace heddle::strategy::irregular

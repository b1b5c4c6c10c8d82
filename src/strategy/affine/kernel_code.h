// A Kernel step as C. The user's text stays, and only its memory changes:
//
//     load      acc[r][c] = C[i + r][j + c]
//     for k     for r, unrolled     for c, in vectors     acc[r][c] += A[i + r][k] * panel[k - start][c];
//     store     C[i + r][j + c] = acc[r][c]
//
// Once the C compiler has vectorized the columns and unrolled the rest, `acc` is a set of registers. The
// panel is a copy of B's columns. The first box that needs a depth copies it, and the boxes below reuse it.
#pragma once

#include "strategy/affine/instance.h"

namespace heddle::strategy::affine {

/// The Serial step during which panels are kept.
struct PanelScope {
  const Step* serial = nullptr;
  Room::Place place = Room::Place::Shared;
  Stmts declarations; ///< For the top of that step.
};

/// Without a `scope`, nothing is packed.
const ir::Stmt* kernelCode(Code& code, Memory& memory, Instances& instances, const Step& step,
                           PanelScope* scope);

} // namespace heddle::strategy::affine

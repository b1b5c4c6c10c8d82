// Has rank 0 fetch what its sequential code is about to use.
//
// A function is *open* if it may reach a distributed loop or a `free`. In an open function, each largest
// statement that reaches neither gets one fetch for all its effects, callees included:
//
//     heddle_fetch(0, 0x2u);  read_input(b);
//     solve(a, b);                                   open: it sees to itself
//     heddle_fetch_at(&a[7], 8, 0);  printf("%g", a[7]);
//
// Where a fetch has no place, as between the call and the load in `f() + a[0]`, it goes to the end of each
// loop that the call may reach.
#pragma once

#include "distribute/classes.h"
#include "distribute/region.h"

namespace heddle::distribute {

/// Those that must not move data: what the library may call back, what the C compiler takes to be pure, and
/// their callees.
std::set<const ir::Function*> closedFunctions(const analysis::Facts& facts);

/// Adds the fetches, and sends `memcpy` and `memset` to the runtime. Returns what must be fetched after each
/// region.
std::vector<Use> placeFetches(const analysis::Facts& facts, const ir::Builder& build,
                              const std::vector<Region>& regions, Classes& classes, transform::Edits& edits);

} // namespace heddle::distribute

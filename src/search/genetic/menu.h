// Making the menu of a piece of the program from those of smaller pieces.
//
// A menu holds a thinned front, and also the fastest option of each kind, so that the fastest of each kind
// for the whole program can be put together even if it is dominated. Its first option is the sequential one.
#pragma once

#include "search/genetic/pareto.h"

namespace heddle::search::genetic {

/// The options that are worth keeping.
Menu trimmed(Menu menu, const Axes& axes, Grain grain);

/// For one piece after another.
Menu inSequence(const Menu& first, const Menu& second, const Axes& axes, Grain grain);

} // namespace heddle::search::genetic

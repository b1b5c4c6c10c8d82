// Blocks that one iteration allocates and a later one reaches.
//
//     struct node* new = malloc(sizeof *new);  new->next = head;  head = new;
//     new->value = work(i) + new->next->value;
//
// A trace leaves out what an iteration does through the result of its own allocation. That is safe in a
// parallel loop, which cannot carry the pointer. A pipeline can, in an ordered stage.
#pragma once

#include "analysis/loop_facts.h"

namespace heddle::strategy::pipeline {

/// The heap objects that the loop allocates and that it also reaches by a pointer which may come from an
/// earlier iteration. `state` has the variables that outlast an iteration. The copies must be settled.
analysis::ObjectSet blocksHandedOn(const analysis::Facts& facts, analysis::LoopFacts& loop,
                                   const analysis::VariableSet& state);

} // namespace heddle::strategy::pipeline

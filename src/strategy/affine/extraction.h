// What the stages of extractNest share. They are listed in extract.cpp.
#pragma once

#include "analysis/region_trace.h"
#include "strategy/affine/extract_inputs.h"

namespace heddle::strategy::affine {

using Stmts = std::vector<const ir::Stmt*>;

/// The modelled loops around some text.
struct Scope {
  std::vector<std::size_t> loops;
  std::map<analysis::AtomId, analysis::Poly> counters; ///< The walker's, in terms of the coordinates.
};

/// A statement of the region, opened as far as its control is affine.
struct Part {
  enum class Kind : std::uint8_t {
    Text,   ///< Not opened.
    Block,  ///< Its children are consecutive statements.
    Choice, ///< The branches of an `if`; or the `init` of a loop, and the loop.
    Loop,   ///< Its body, once for each phase.
  };
  Kind kind = Kind::Text;
  const analysis::Visit* visit = nullptr;
  const ir::Stmt* text = nullptr;
  Scope scope;
  analysis::Cond path; ///< In the walker's counters, without Wraps.
  std::vector<Part> children;
  bool hasLoops = false; ///< Modelled ones.
  bool isGlued = false;  ///< To the part before it, as they share a local array or type.

  analysis::Syntax syntax;
  analysis::VariableSet exposed; ///< It may read the values that these had before it.
  analysis::VariableSet killed;  ///< It surely sets these.
};

/// The parts that make one Statement.
struct Piece {
  std::vector<const Part*> parts;
  std::vector<int> positions;
  analysis::Syntax syntax;
  isl::set instances; ///< With the coordinates as parameters.

  const Scope& scope() const { return parts.front()->scope; }
  Stmts text() const;
};

struct Extraction {
  Extraction(const analysis::Facts& facts, const ir::Builder& build, Nest& nest,
             analysis::RegionTrace walked);

  const analysis::Facts& facts;
  const ir::Builder& build;
  Nest& nest;
  analysis::Symbols& symbols;
  analysis::Trace& trace;
  const analysis::RegionTrace walked;
  analysis::MemoryGroups memory;
  Inputs inputs;

  analysis::VariableSet changing;  ///< The plain scalars that the region assigns.
  analysis::VariableSet liveAfter; ///< Of those.
  analysis::VariableSet bound;     ///< Those whose values are known wherever they are read.
  Part root;
  analysis::VariableSet
      gluing;                ///< Local arrays that keep long loops from being opened, and could be hoisted.
  std::vector<Piece> pieces; ///< One for each statement, until the expansion adds some.

  /// For each array, the group that it is all of, if the statements make all that group's accesses.
  std::map<std::size_t, const analysis::Group*> wholeGroups;
  /// By statement, the lvalues whose own subscripts are always those of their element.
  std::set<std::pair<std::size_t, const ir::Expr*>> spelledOut;
  /// Sets of inputs for which a subscript surely leaves its row, as in no valid program.
  std::vector<isl::set> invalid;
  /// The accesses that may differ from their model when the guards fail, as some value then wraps.
  std::set<const analysis::Access*> mayWrap;
};

[[noreturn]] void notAffine(std::string why, ir::Location where = {}, std::string culprit = {});

/// With each loop's `init`, and with the variables that only types mention.
analysis::Syntax syntaxOfAll(const Stmts& statements);
analysis::Poly inCoordinates(analysis::Symbols& symbols, const Scope& scope, const analysis::Poly& poly);
analysis::Cond inCoordinates(analysis::Symbols& symbols, const Scope& scope, const analysis::Cond& cond);
std::vector<analysis::AtomId> coordinatesOf(const Nest& nest, const Scope& scope);
/// Turns parameters into the dimensions of a tuple.
isl::multi_id tupleOf(analysis::Affine& affine, const std::string& name, const std::vector<isl::id>& ids);
isl::multi_id instanceTuple(const Nest& nest, std::size_t statement);
/// From a statement's instances to the one element of an array of rank 0.
isl::map toWhole(const Nest& nest, std::size_t statement, std::size_t array);

/// Sets `root`, and the nest's loops.
void findParts(Extraction& region);

struct Grouping {
  std::vector<Piece> pieces;
  analysis::VariableSet setByHeaders; ///< Of the loops and `if`s that were opened.
};
/// The statements that the parts make, given which scalars are `bound`.
Grouping groupParts(const Extraction& region);

/// Sets `bound` and `pieces`, and the nest's replay.
void chooseBoundScalars(Extraction& region);
/// Gives the statements their bindings, and their references to the scalars that are kept in temporaries.
void addScalars(Extraction& region);
/// Code that leaves in `variables` what the region would. Absent if it would need more than bound scalars and
/// values that stay the same.
std::optional<Stmts> replayFor(const Extraction& region, analysis::VariableSet variables);

/// Gives the statements their references to memory, and guards that the arrays are apart.
void addArrays(Extraction& region);
void findFold(const Nest& nest, Statement& statement);
void weigh(const analysis::Facts& facts, const Piece& piece, Statement& statement);
/// Throws Declined if what the region leaves in errno may depend on the order.
void checkLibraryCalls(const analysis::Facts& facts, const analysis::LoopFacts& loop);
void expand(Extraction& region);

} // namespace heddle::strategy::affine

// Inclusion constraints between sets of pointer targets, and their solution (Andersen's analysis).
//
// A Block is a piece of memory. A target is a block and the innermost field pointed to, so after
//
//     struct { char *in, *out; } s;   s.in = a;   s.out = b;
//
// the cell (s, in) holds `a` and the cell (s, out) holds `b`. Array elements share one cell. Fields can be
// told apart only while every use of a target agrees with its declared Layout; a heap block takes the layout
// of its first use. Any other use *collapses* the block to one cell. Numbers carry no targets, so a collapsed
// block that is read as data lets its contents escape, and one that is written as data holds Unknown.
//
// A set that outgrows `limit` becomes Unknown, and its members escape. That bounds the work on each
// constraint.
#pragma once

#include "analysis/points_to.h"

#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace heddle::analysis::pointers {

/// Where a type keeps pointers, with array dimensions left out. All types without pointers share one layout.
struct Layout {
  std::vector<const ir::Field*> pointerFields; ///< At any depth. A pointer itself has one null entry.
  bool hasData = false;
  bool hasUnion = false; ///< A union overlays one of its pointers.
};

class Layouts {
public:
  const Layout& of(const ir::Type& type);
  const Layout& data() const { return data_; }
  const Layout& pointer() const { return pointer_; }

private:
  Layout compute(const ir::Record& record);

  Layout data_{.hasData = true};
  Layout pointer_{.pointerFields = {nullptr}};
  std::unordered_map<const ir::Record*, Layout> records_;
};

/// A set of targets. `None` is always empty: it stands for numbers and null pointers.
enum class Node : std::uint32_t { None, Unknown, Escaped };
enum class Block : std::uint32_t { Unknown };
enum class Mode : std::uint8_t { Read, Write };

class Graph {
public:
  /// Facts that call for more constraints. The caller takes them out.
  struct Events {
    /// A watched call, and an object that it may call. A pair can come more than once.
    std::vector<std::pair<std::uint32_t, const Object*>> callees;
    std::vector<const ir::Function*> escapedFunctions;
  };

  Graph(Object& unknown, std::size_t limit);

  Layouts layouts;
  Events events;

  Node newNode();
  /// `layout` is null for a block without a declared type. Several blocks may stand for one object.
  Block newBlock(Object& object, const Layout* layout);
  Node addressOf(Block block);
  /// What a block that is a pointer holds.
  Node contentsOf(Block block);

  void flow(Node from, Node to);
  void escape(Node pointer) { flow(pointer, Node::Escaped); }
  Node load(Node address);
  void store(Node address, Node value);
  /// The address of `field`, at any depth of `layout`; `address` itself if that is null.
  Node select(Node address, const Layout& layout, const ir::Field* field);
  Node shift(Node pointer);
  /// Reads or writes the parts of `layout` that are not pointers.
  void accessData(Node address, const Layout& layout, Mode mode);
  /// Steps over elements of `layout`, by at most `bytes` if that is known.
  void span(Node address, const Layout& layout, std::optional<std::int64_t> bytes);
  void collapse(Node address);
  void watchCall(Node callee, std::uint32_t call);

  void solve();
  void addTargets(Node node, Targets& targets) const;

private:
  /// Twice the index of a Place, plus one if it is shifted.
  using Target = std::uint32_t;

  struct Constraint {
    enum class Kind : std::uint8_t { Load, Store, Select, Shift, ReadData, WriteData, Span, Collapse, Call };
    Kind kind = Kind::Load;
    Node subject = Node::None;
    const Layout* layout = nullptr;
    const ir::Field* field = nullptr;
    std::int64_t operand = 0; ///< A Store's value, a Call's number, or a Span's bytes (-1 if unknown).

    bool operator==(const Constraint&) const = default;
  };
  struct ConstraintHash {
    std::size_t operator()(const Constraint& constraint) const;
  };
  using Rule = std::pair<const Constraint, Node>; ///< With the node that takes its result.

  struct Set {
    std::vector<Target> all;   ///< Sorted.
    std::vector<Target> fresh; ///< Not yet passed on.
    std::vector<Node> successors;
    std::vector<const Rule*> rules;
    bool isSaturated = false;
  };
  struct Place {
    Block block = Block::Unknown;
    const ir::Field* field = nullptr;
    const Layout* layout = nullptr;
    Node cell = Node::None;
  };
  struct BlockState {
    Object* object = nullptr;
    std::vector<std::uint32_t> places; ///< The first is the block as a whole.
    Node address = Node::None;
    bool isReadAsData = false;
    bool isWrittenAsData = false;
    bool isCollapsed = false;
    bool escapes = false;
  };

  Set& set(Node node) { return sets_[static_cast<std::size_t>(node)]; }
  BlockState& state(Block block) { return blocks_[static_cast<std::size_t>(block)]; }
  Place& place(Target target) { return places_[target / 2]; }

  Node add(const Constraint& constraint, bool hasResult = false);
  void apply(const Rule& rule, Target target);
  void insert(Node node, Target target);
  void saturate(Node node);
  Node cell(Target target);
  Target member(Target target, const ir::Field& field);
  void check(Target target, const Layout& layout);
  void markData(Block block, Mode mode);
  void collapseBlock(Block block);
  void leak(Block block);
  void escapeBlock(Block block);

  std::size_t limit_;
  std::deque<Set> sets_;
  std::deque<Place> places_;
  std::deque<BlockState> blocks_;
  std::unordered_map<Constraint, Node, ConstraintHash> rules_;
  std::unordered_set<std::uint64_t> edges_;
  std::deque<Node> changed_;
  std::vector<Block> escaping_;
};

} // namespace heddle::analysis::pointers

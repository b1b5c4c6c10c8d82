#include "analysis/points_to_graph.h"

#include <algorithm>
#include <utility>

namespace heddle::analysis::pointers {
namespace {

constexpr std::uint32_t unknownTarget = 0;

/// Whether `bytes` from the start of a field, or a step of unknown length (-1), may reach the next field.
bool mayOverrun(const ir::Field& field, std::int64_t bytes) {
  if (!field.type->isArray()) return bytes < 0 || bytes > field.size;
  return bytes > field.size && &field != &field.parent->fields.back();
}

} // namespace

const Layout& Layouts::of(const ir::Type& type) {
  const ir::Type& element = type.innermost();
  if (element.isPointer()) return pointer_;
  if (!element.isRecord()) return data_;
  auto found = records_.find(element.record);
  if (found == records_.end()) found = records_.emplace(element.record, compute(*element.record)).first;
  return found->second.pointerFields.empty() ? data_ : found->second;
}

Layout Layouts::compute(const ir::Record& record) {
  Layout layout;
  for (const ir::Field& field : record.fields) {
    const Layout& part = of(*field.type);
    layout.hasData |= part.hasData;
    layout.hasUnion |= part.hasUnion || (record.isUnion && &part != &data_);
    for (const ir::Field* inner : part.pointerFields)
      if (!inner || std::ranges::count(layout.pointerFields, inner) == 0)
        layout.pointerFields.push_back(inner ? inner : &field);
  }
  return layout;
}

std::size_t Graph::ConstraintHash::operator()(const Constraint& constraint) const {
  std::size_t hash =
      static_cast<std::size_t>(constraint.subject) * 16 + static_cast<std::size_t>(constraint.kind);
  for (const std::size_t part :
       {std::hash<const void*>()(constraint.layout), std::hash<const void*>()(constraint.field),
        static_cast<std::size_t>(constraint.operand)})
    hash = hash * 1000003 + part;
  return hash;
}

Graph::Graph(Object& unknown, std::size_t limit) : limit_(limit), sets_(3) {
  BlockState& block = state(newBlock(unknown, nullptr));
  block.address = Node::Unknown;
  block.isCollapsed = block.escapes = true;
  insert(Node::Unknown, unknownTarget);
}

Node Graph::newNode() {
  sets_.emplace_back();
  return static_cast<Node>(sets_.size() - 1);
}

Block Graph::newBlock(Object& object, const Layout* layout) {
  const auto block = static_cast<Block>(blocks_.size());
  // Accesses to a variable without pointers that go by its name make no constraints, so assume them.
  const bool isData = layout == &layouts.data();
  blocks_.push_back({&object, {static_cast<std::uint32_t>(places_.size())}, Node::None, isData, isData});
  places_.push_back({.block = block, .layout = layout});
  return block;
}

Node Graph::addressOf(Block block) {
  BlockState& owner = state(block);
  if (owner.address == Node::None) {
    owner.address = newNode();
    insert(owner.address, owner.places.front() * 2);
  }
  return owner.address;
}

Node Graph::contentsOf(Block block) { return cell(state(block).places.front() * 2); }

void Graph::flow(Node from, Node to) {
  if (from == Node::None || to == Node::None || from == to) return;
  if (!edges_.insert(static_cast<std::uint64_t>(from) << 32 | static_cast<std::uint64_t>(to)).second) return;
  set(from).successors.push_back(to);
  for (const Target target : set(from).all) insert(to, target);
}

Node Graph::load(Node address) { return add({Constraint::Kind::Load, address, &layouts.pointer()}, true); }

void Graph::store(Node address, Node value) {
  add({Constraint::Kind::Store, address, &layouts.pointer(), nullptr, static_cast<std::int64_t>(value)});
}

Node Graph::select(Node address, const Layout& layout, const ir::Field* field) {
  return field ? add({Constraint::Kind::Select, address, &layout, field}, true) : address;
}

Node Graph::shift(Node pointer) { return add({Constraint::Kind::Shift, pointer}, true); }

void Graph::accessData(Node address, const Layout& layout, Mode mode) {
  if (layout.hasUnion) collapse(address);
  if (layout.hasData)
    add({mode == Mode::Read ? Constraint::Kind::ReadData : Constraint::Kind::WriteData, address, &layout});
}

void Graph::span(Node address, const Layout& layout, std::optional<std::int64_t> bytes) {
  add({Constraint::Kind::Span, address, &layout, nullptr, bytes.value_or(-1)});
}

void Graph::collapse(Node address) { add({Constraint::Kind::Collapse, address}); }

void Graph::watchCall(Node callee, std::uint32_t call) {
  add({Constraint::Kind::Call, callee, nullptr, nullptr, call});
}

void Graph::solve() {
  while (!changed_.empty() || !escaping_.empty()) {
    if (!escaping_.empty()) {
      for (const Block block : std::exchange(escaping_, {})) escapeBlock(block);
      continue;
    }
    Set& source = set(changed_.front());
    changed_.pop_front();
    const std::vector<Target> fresh = std::exchange(source.fresh, {});
    for (const Rule* rule : source.rules)
      for (const Target target : fresh) apply(*rule, target);
    for (const Node successor : source.successors)
      for (const Target target : fresh) insert(successor, target);
  }
}

void Graph::addTargets(Node node, Targets& targets) const {
  for (const Target target : sets_[static_cast<std::size_t>(node)].all) {
    targets.objects.insert(*blocks_[static_cast<std::size_t>(places_[target / 2].block)].object);
    targets.mayBeShifted |= target % 2 == 1 || target == unknownTarget;
  }
}

Node Graph::add(const Constraint& constraint, bool hasResult) {
  if (constraint.subject == Node::None) return Node::None;
  const auto [rule, isNew] = rules_.emplace(constraint, Node::None);
  if (!isNew) return rule->second;
  if (hasResult) rule->second = newNode();
  Set& subject = set(constraint.subject);
  subject.rules.push_back(&*rule);
  if (subject.fresh.size() != subject.all.size())
    for (const Target target : std::vector(subject.all)) apply(*rule, target);
  return rule->second;
}

void Graph::apply(const Rule& rule, Target target) {
  const auto& [constraint, result] = rule;
  const Block block = place(target).block;
  const bool escapes = state(block).escapes;
  if (constraint.layout) check(target, *constraint.layout);
  switch (constraint.kind) {
  case Constraint::Kind::Load: return escapes ? insert(result, unknownTarget) : flow(cell(target), result);
  case Constraint::Kind::Store:
    return flow(static_cast<Node>(constraint.operand), escapes ? Node::Escaped : cell(target));
  case Constraint::Kind::Select: return insert(result, member(target, *constraint.field));
  case Constraint::Kind::Shift: return insert(result, target == unknownTarget ? target : target | 1);
  case Constraint::Kind::ReadData: return markData(block, Mode::Read);
  case Constraint::Kind::WriteData: return markData(block, Mode::Write);
  case Constraint::Kind::Span:
    if (place(target).field && mayOverrun(*place(target).field, constraint.operand)) collapseBlock(block);
    return;
  case Constraint::Kind::Collapse: return collapseBlock(block);
  case Constraint::Kind::Call: events.callees.emplace_back(constraint.operand, state(block).object); return;
  }
}

void Graph::insert(Node node, Target target) {
  Set& into = set(node);
  if (node == Node::Escaped || into.isSaturated) {
    if (!state(place(target).block).escapes) escaping_.push_back(place(target).block);
    return;
  }
  const auto position = std::ranges::lower_bound(into.all, target);
  if (position != into.all.end() && *position == target) return;
  into.all.insert(position, target);
  if (into.fresh.empty()) changed_.push_back(node);
  into.fresh.push_back(target);
  if (into.all.size() > limit_) saturate(node);
}

void Graph::saturate(Node node) {
  Set& full = set(node);
  for (const Target target : full.all) escaping_.push_back(place(target).block);
  full.all = full.fresh = std::vector{unknownTarget};
  full.isSaturated = true;
}

Node Graph::cell(Target target) {
  const BlockState& owner = state(place(target).block);
  Place& holder = owner.isCollapsed ? places_[owner.places.front()] : place(target);
  if (holder.cell == Node::None) holder.cell = newNode();
  return holder.cell;
}

Graph::Target Graph::member(Target target, const ir::Field& field) {
  const Block block = place(target).block;
  BlockState& owner = state(block);
  const std::uint32_t whole = owner.places.front();
  const Target shifted = target % 2;
  if (owner.isCollapsed || places_[whole].layout == &layouts.data()) return whole * 2 + shifted;
  for (const std::uint32_t index : owner.places)
    if (places_[index].field == &field) return index * 2 + shifted;
  owner.places.push_back(places_.size());
  places_.push_back({block, &field, &layouts.of(*field.type)});
  return owner.places.back() * 2 + shifted;
}

void Graph::check(Target target, const Layout& layout) {
  Place& used = place(target);
  if (!used.layout) used.layout = &layout;
  if (used.layout != &layout) collapseBlock(used.block);
}

void Graph::markData(Block block, Mode mode) {
  BlockState& owner = state(block);
  if (!std::exchange(mode == Mode::Read ? owner.isReadAsData : owner.isWrittenAsData, true)) leak(block);
}

void Graph::collapseBlock(Block block) {
  if (std::exchange(state(block).isCollapsed, true)) return;
  const Node whole = contentsOf(block);
  for (const std::uint32_t index : state(block).places) {
    flow(places_[index].cell, whole);
    flow(whole, places_[index].cell);
  }
  leak(block);
}

void Graph::leak(Block block) {
  const BlockState& owner = state(block);
  if (!owner.isCollapsed) return;
  if (owner.isReadAsData) escape(contentsOf(block));
  if (owner.isWrittenAsData) insert(contentsOf(block), unknownTarget);
}

void Graph::escapeBlock(Block block) {
  BlockState& owner = state(block);
  if (std::exchange(owner.escapes, true)) return;
  owner.object->escapes = true;
  if (owner.object->kind == Object::Kind::Function) events.escapedFunctions.push_back(owner.object->function);
  markData(block, Mode::Read);
  markData(block, Mode::Write);
  collapseBlock(block);
}

} // namespace heddle::analysis::pointers

#include "model/traffic.h"

#include <algorithm>

namespace heddle::model {
namespace {

using analysis::Access;
using analysis::AtomId;
using analysis::Poly;

constexpr double guessedTrips = 8;
constexpr double guessedBytes = 64;
constexpr double smallTable = 32 << 10;

/// What one part does to the memory at one base in an iteration.
struct Touch {
  double read = 0;
  double written = 0;
};

struct Memory {
  std::string name;
  bool moves = false; ///< Each iteration uses other bytes.
  std::map<std::size_t, Touch> byPart;
};

class Footprints {
public:
  Footprints(const analysis::LoopFacts& loop, const Measured& measured) : loop_(loop), measured_(measured) {
    countTrips(loop.trace.work);
  }

  /// Subscripts that depend on data soon come back to the same bytes of a small table, and not of other
  /// memory.
  bool moves(const Access& access) const {
    const Poly address = access.offset + access.base;
    return dependsOn(address, loop_.trace.counter) ||
           (loop_.symbols.hasUnknown(address) && !access.member &&
            sizeOf(access.base).value_or(smallTable + 1) > smallTable);
  }

  /// Neighbouring members and elements add up. The loops over an array mostly cover the same bytes.
  double bytesOf(const analysis::Accesses& accesses) const {
    std::map<Poly, double> singles;
    double largest = 0, sum = 0;
    for (const Access* access : accesses) {
      const double count = elementsOf(*access);
      const double size = access->size.constant() ? double(*access->size.constant()) : guessedLength(*access);
      largest = std::max(largest, count * size);
      if (count == 1) singles[access->offset] = size;
    }
    for (const auto& entry : singles) sum += entry.second;
    return accesses.empty() ? 0
                            : std::min(std::max(largest, sum), sizeOf(accesses.front()->base).value_or(1e18));
  }

private:
  void countTrips(const analysis::Work& work) {
    for (const analysis::Work::Repeat& repeat : work.loops) {
      const auto constant = repeat.trips ? repeat.trips->constant() : std::nullopt;
      const auto counted = repeat.loop ? measured_.trips(*repeat.loop) : std::nullopt;
      trips_[repeat.counter] = std::max(constant ? double(*constant) : counted.value_or(guessedTrips), 1.0);
      countTrips(repeat.body);
    }
  }

  bool dependsOn(const Poly& poly, AtomId counter) const {
    return loop_.symbols.any(poly, [&](AtomId id) { return id == counter; });
  }

  /// What multiplies `counter`, or the terms that hold it where it is clamped or divided.
  Poly strideOf(const Poly& address, AtomId counter) const {
    if (address.has(counter)) return address.slope(counter);
    Poly terms;
    for (const Poly::Term& term : address.terms())
      if (dependsOn(Poly(term.atoms, 1), counter)) terms = terms + Poly(term.atoms, 1);
    return terms.isZero() ? Poly(counter) : terms;
  }

  /// Counters with one stride slide over the same elements, as in `a[i + k]`.
  double elementsOf(const Access& access) const {
    const Poly address = access.offset + access.base, ownStride = strideOf(address, loop_.trace.counter);
    const bool isOpen = loop_.symbols.any(address, [&](AtomId id) {
      return loop_.symbols[id].kind == analysis::AtomKind::Unknown && loop_.symbols[id].depth > 1;
    });
    std::map<Poly, double> byStride;
    for (const AtomId counter : access.counters) {
      if (counter == loop_.trace.counter || !trips_.contains(counter)) continue;
      if (!isOpen && !dependsOn(address, counter)) continue;
      if (const Poly stride = strideOf(address, counter); stride != ownStride)
        byStride[stride] += trips_.at(counter) - 1;
    }
    double count = 1;
    for (const auto& entry : byStride) count *= entry.second + 1;
    return count;
  }

  std::optional<double> sizeOf(AtomId base) const {
    double largest = 0;
    for (const analysis::Object* object : loop_.symbols[base].targets.objects) {
      if (!object->variable || !object->variable->type->size) return std::nullopt;
      largest = std::max(largest, double(*object->variable->type->size));
    }
    return largest > 0 ? std::optional(largest) : std::nullopt;
  }

  /// A call such as `fread` or `memcpy` mostly covers a buffer that is the same in every iteration.
  double guessedLength(const Access& access) const {
    double length = moves(access) ? guessedBytes : sizeOf(access.base).value_or(guessedBytes);
    for (const Access& other : loop_.trace.accesses)
      if (other.base == access.base && other.size.constant())
        length = std::max(length, elementsOf(other) * double(*other.size.constant()));
    return length;
  }

  const analysis::LoopFacts& loop_;
  const Measured& measured_;
  std::map<AtomId, double> trips_;
};

std::map<AtomId, Memory> memoryOf(const analysis::LoopFacts& loop, const Measured& measured,
                                  const std::function<std::size_t(int)>& partOf) {
  const Footprints footprints(loop, measured);
  std::map<std::tuple<AtomId, std::size_t, bool>, analysis::Accesses> groups;
  std::map<AtomId, Memory> all;
  for (const Access& access : loop.trace.accesses) {
    groups[{access.base, partOf(access.part), access.isWrite}].push_back(&access);
    all.try_emplace(access.base, access.name).first->second.moves |= footprints.moves(access);
  }
  for (const auto& [key, accesses] : groups) {
    const auto [base, part, isWrite] = key;
    Touch& touch = all[base].byPart[part];
    (isWrite ? touch.written : touch.read) = footprints.bytesOf(accesses);
  }
  return all;
}

/// A flow comes from the part that last had the data, so that two readers on one thread fetch it once.
void addMemory(Region& region, const Memory& memory, const analysis::Copy* copy) {
  std::optional<std::size_t> writer;
  std::size_t holder = 0;
  double largest = 0;
  for (const auto& [index, touch] : memory.byPart) {
    Part& part = region.parts[index];
    const bool receives = writer && touch.read > 0;
    if (receives)
      region.flows.push_back(
          {holder, index, std::min(touch.read, memory.byPart.at(*writer).written), memory.name, !copy});
    const bool isOriginal = !copy || (copy->snapshotAfter && touch.written > 0);
    if (isOriginal && memory.moves)
      part.sharedBytes += std::max(touch.written, receives ? 0 : touch.read);
    else if (isOriginal && touch.written > 0)
      part.stateBytes += std::max(touch.written, touch.read);
    else if (isOriginal && !receives)
      part.inputBytes += touch.read;
    part.writesInPlace |= !copy && touch.written > 0 && (memory.moves || !part.isOrdered);
    if (touch.written > 0) writer = index;
    holder = index;
    largest = std::max({largest, touch.read, touch.written});
  }
  if (copy) (memory.byPart.size() > 1 ? region.tokenBytes : region.privateBytes) += largest;
}

} // namespace

void addTraffic(Region& region, const analysis::LoopFacts& loop, const Measured& measured,
                const std::function<std::size_t(int)>& partOf) {
  for (const auto& [base, memory] : memoryOf(loop, measured, partOf)) {
    const auto copy = std::ranges::find(loop.copies, base, &analysis::Copy::base);
    addMemory(region, memory, copy == loop.copies.end() || copy->isReplica ? nullptr : &*copy);
  }
}

} // namespace heddle::model

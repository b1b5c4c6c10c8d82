#include "strategy/affine/storage.h"

#include "strategy/affine/code.h"
#include "strategy/affine/sets.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <isl/ilp.h>

namespace heddle::strategy::affine {
namespace {

constexpr std::int64_t largestLocal = 512; ///< In bytes.
constexpr std::int64_t largestWindow = 64;
/// A larger constant bound probably comes from a type, and the inputs give a better one.
constexpr std::int64_t largestFixedAxis = 1 << 14;
constexpr std::int64_t largestCount = std::int64_t{1} << 40;

bool isThreaded(const Step& step) {
  return step.kind == Step::Kind::Parallel || step.kind == Step::Kind::Wave;
}

/// What `set` holds for some value of each cut's parameter.
isl::set overAllTiles(const Nest& nest, isl::set set) {
  for (const isl::id& id : nest.affine->parameters(set))
    if (!nest.affine->meaning(id)) set = set.project_out_param(id);
  return set.coalesce();
}

/// Each of `values` less `low`.
isl::set above(const isl::set& values, const isl::pw_aff& low) {
  const isl::set all = isl::set::universe(values.space());
  const isl::pw_aff itself = isl::multi_aff::identity_on_domain(all.space()).at(0);
  const isl::pw_aff lifted = low.insert_domain(all.space());
  return values.apply(itself.sub(lifted).as_map());
}

class RoomFinder {
public:
  RoomFinder(const Nest& nest, std::size_t array)
      : nest_(nest), array_(nest.arrays[array]), touches_(isl::union_map::empty(nest.known.ctx())) {
    for (const Statement& statement : nest.statements)
      for (const Reference& reference : statement.references)
        if (reference.array == array) touches_ = touches_.unite(reference.elements);
  }

  std::optional<Room> find(const Step& root) const {
    if (!isTouchedIn(root)) return std::nullopt;
    if (!array_.element) transform::cannotMove(fmt::format("'{}' is used as several types", array_.name));
    Room room{.name = array_.name, .element = array_.element, .home = &root};
    if (array_.copiesIn || array_.copiesOut) return room;
    while (const Step* inner = narrower(*room.home)) {
      if (isThreaded(*room.home)) room.place = Room::Place::Own;
      room.home = inner;
    }
    const isl::set elements = touchesIn(*room.home).range().as_set().coalesce();
    for (int dimension = 0; dimension < int(elements.tuple_dim()); ++dimension)
      room.axes.push_back(axisAround(nest_, onlyDimension(elements, dimension)));
    if (room.home->kind == Step::Kind::Serial && room.home->cuts.front().size == 1) fold(room);
    const std::optional<std::int64_t> count = room.count();
    if (count &&
        *count <= std::max<std::int64_t>(1, largestLocal / room.element->size.value_or(largestLocal)) &&
        !usesThreads(*room.home))
      room.place = Room::Place::Local;
    return room;
  }

private:
  isl::union_map touchesIn(const Step& step) const {
    return touches_.intersect_domain(step.instances).intersect_params(step.context);
  }
  bool isTouchedIn(const Step& step) const { return !touchesIn(step).is_empty(); }
  /// From elements to the positions at which they are touched.
  isl::union_map positions(const Step& step, const Cut& cut) const {
    return touchesIn(step).reverse().apply_range(cut.position);
  }

  /// The child in one run of which each element lives and dies, or null.
  const Step* narrower(const Step& step) const {
    renewAllowance(nest_.known.ctx());
    const auto isTouched = [&](const Step& child) { return isTouchedIn(child); };
    const auto separates = [&](const Cut& cut) { return positions(step, cut).is_single_valued(); };
    if (std::ranges::count_if(step.children, isTouched) != 1 || !std::ranges::all_of(step.cuts, separates))
      return nullptr;
    return &*std::ranges::find_if(step.children, isTouched);
  }

  /// Two elements are live together if neither is done with before the other's first position.
  void fold(Room& room) const {
    const isl::union_map at = positions(*room.home, room.home->cuts.front());
    const isl::union_map noLater = isl::manage(isl_union_map_lex_le_union_map(at.copy(), at.copy()));
    const isl::set distances = noLater.intersect(noLater.reverse()).deltas().as_set();
    for (std::size_t dimension = 0; dimension < room.axes.size(); ++dimension) {
      const isl::val furthest = distances.dim_max_val(int(dimension));
      if (!furthest.is_int() || furthest.ge(largestWindow)) continue;
      const auto window = std::int64_t(std::bit_ceil(std::uint64_t(furthest.num_si()) + 1));
      Axis& axis = room.axes[dimension];
      if (axis.size || window < axis.count) axis = {.count = window, .wraps = window > 1};
    }
  }

  const Nest& nest_;
  const Array& array_;
  isl::union_map touches_;
};

/// The most dimensions that the user's own data has. A flat array has at least those of its subscripts'
/// loops.
std::ptrdiff_t highestRank(const Nest& nest) {
  std::ptrdiff_t rank = 1;
  for (const Statement& statement : nest.statements)
    for (const Reference& reference : statement.references) {
      const Array& array = nest.arrays[reference.array];
      if (!array.isTemporary) rank = std::max<std::ptrdiff_t>(rank, reference.elements.range_tuple_dim());
    }
  return rank;
}

std::string describe(const Room& room) {
  std::vector<std::string> sizes;
  for (const Axis& axis : room.axes) {
    if (axis.wraps)
      return fmt::format("a window of {} {}", axis.count, &axis == &room.axes.back() ? "values" : "rows");
    if (!axis.isSingle()) sizes.push_back(axis.size ? "n" : std::to_string(axis.count));
  }
  if (sizes.empty()) return "one value";
  if (room.count()) return fmt::format("{}{}", fmt::join(sizes, " x "), sizes.size() == 1 ? " values" : "");
  return sizes.size() == 1 ? "a row" : fmt::format("an array of {} dimensions", sizes.size());
}

} // namespace

std::optional<std::int64_t> Room::count() const {
  std::int64_t product = 1;
  for (const Axis& axis : axes) {
    if (axis.size || axis.count > largestCount / product) return std::nullopt;
    product *= axis.count;
  }
  return product;
}

bool usesThreads(const Step& step) {
  return isThreaded(step) || std::ranges::any_of(step.children, usesThreads);
}

isl::set onlyDimension(const isl::set& set, int dimension) {
  isl_set* rest =
      isl_set_project_out(set.copy(), isl_dim_set, dimension + 1, set.tuple_dim() - dimension - 1);
  return isl::manage(isl_set_reset_tuple_id(isl_set_project_out(rest, isl_dim_set, 0, dimension))).coalesce();
}

Axis axisAround(const Nest& nest, const isl::set& values) {
  renewAllowance(values.ctx());
  if (values.is_singleton()) return {};
  if (const isl::fixed_box box = values.simple_fixed_box_hull();
      box.is_valid() && box.size().at(0).le(largestFixedAxis))
    return {.low = isl::pw_aff(box.offset().at(0)), .count = box.size().at(0).num_si()};
  isl::pw_aff low = lowest(values);
  if (isl_pw_aff_n_piece(low.get()) != 1) low = lowest(overAllTiles(nest, values));
  const isl::set offsets = overAllTiles(nest, above(values, low));
  const isl::val furthest = offsets.dim_max_val(0);
  if (furthest.is_int() && furthest.lt(largestFixedAxis)) return {.low = low, .count = furthest.num_si() + 1};
  return {.low = low, .size = highest(offsets).add_constant(1)};
}

std::map<std::size_t, Room> roomsFor(const Nest& nest, const Step& root) {
  std::map<std::size_t, Room> rooms;
  for (std::size_t array = 0; array < nest.arrays.size(); ++array) {
    if (!nest.arrays[array].isTemporary) continue;
    renewAllowance(nest.known.ctx());
    const std::optional<Room> room = RoomFinder(nest, array).find(root);
    if (!room) continue;
    // Sizes that are known count too, unless they are those of a tile.
    constexpr std::int64_t largestTile = 512;
    const auto isLong = [](const Axis& axis) { return axis.size || axis.count > largestTile; };
    if (std::ranges::count_if(room->axes, isLong) > highestRank(nest))
      overBudget(fmt::format("the copies of '{}' would take more memory than its arrays", room->name));
    rooms.emplace(array, *room);
  }
  return rooms;
}

std::vector<std::string> describeStorage(const Nest& nest, const Step& root) try {
  std::vector<std::string> phrases;
  for (const auto& [array, room] : roomsFor(nest, root)) {
    if (room.axes.empty() && room.place != Room::Place::Own) continue;
    const std::string phrase = fmt::format("{} ({}{})", room.name, describe(room),
                                           room.place == Room::Place::Own ? " for each thread" : "");
    if (std::ranges::count(phrases, phrase) == 0) phrases.push_back(phrase);
  }
  return phrases;
} catch (const isl::exception&) {
  overBudget("finding room for its temporaries takes too long");
}

} // namespace heddle::strategy::affine

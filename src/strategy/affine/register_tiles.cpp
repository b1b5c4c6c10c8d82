// A tile of a few rows and columns is split three ways. The depths at which a product fills the whole tile
// are its kernel; what that depends on goes before it; the rest goes after. In an LU factorisation:
//
//     a[i][j] -= a[i][k] * a[k][j]      kernel: k left of the tile      after: k inside it, and the divisions
//
// The split follows from the sets alone, so triangles, edges and updates in place need no rules of their own.
#include "strategy/affine/register_tiles.h"

#include "strategy/affine/check.h"
#include "strategy/affine/loop_order.h"
#include "strategy/affine/positions.h"
#include "strategy/affine/sets.h"
#include "strategy/affine/sizes.h"
#include "strategy/affine/strides.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

constexpr int vectorsPerRow = 2;
constexpr std::int64_t leastDepth = 8;
constexpr std::int64_t mostBlockRows = 96;
constexpr std::int64_t blockRowBytes = 1024;
/// A chain of instances that must precede a kernel is followed this far.
constexpr int longestChain = 3;

std::int64_t roundUp(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

/// A size near `most`, and a multiple of `unit`, that divides the position's values into an even number of
/// like tiles.
std::int64_t evenSize(const Subnest& subnest, const isl::union_map& position, std::int64_t most,
                      std::int64_t unit) {
  const std::int64_t extent = extentOf(subnest, position);
  const std::int64_t tiles = roundUp((extent + most - 1) / most, 2);
  return extent == typicalExtent(subnest) ? roundUp(most, unit) : roundUp((extent + tiles - 1) / tiles, unit);
}

bool isCutAlong(const Subnest& subnest, const isl::set& statement, int dimension) {
  return std::ranges::any_of(subnest.cuts,
                             [&](const Cut& cut) { return follows(cut.position, statement, dimension); });
}

/// Whether a copy of what the read saw in one tile of `panel` is still good in a later one.
bool staysFresh(const Subnest& panel, const isl::set& statement, const Reference& read) {
  const Dependences& dependences = panel.problem->dependences;
  return !leads(dependences.overwrites(statementOf(statement), read), statement, panel.instances) ||
         !leads(dependences.sources(statementOf(statement), read), panel.instances, statement);
}

/// Whether the depth and the column are all that chooses the read's element. Another coordinate may have one
/// value for each row, and yet not the same for all.
bool fitsOnePanel(const isl::set& statement, const Reference& read, const Kernel& kernel) {
  isl::map elements = read.elements.intersect_domain(statement);
  for (int dimension = 0; dimension < dimensionsOf(statement); ++dimension)
    if (dimension != kernel.depth && dimension != kernel.column)
      elements = isl::manage(isl_map_eliminate(elements.release(), isl_dim_in, dimension, 1));
  return elements.is_single_valued();
}

/// Whether the product is tied to other work as heavy as its own, which would leave no depths to a kernel.
bool isEntangled(const Subnest& subnest, const Product& product) {
  const double work = workOf(subnest, product.statement);
  return std::ranges::any_of(statementsIn(subnest.instances),
                             [&](const isl::set& other) {
                               if (statementOf(other) == product.kernel.statement ||
                                   workOf(subnest, other) < work / 4)
                                 return false;
                               const std::optional<Product> second = asProduct(subnest, other);
                               return !second || second->kernel.row != product.kernel.row ||
                                      second->kernel.column != product.kernel.column;
                             }) &&
         subnest.components().size() == 1;
}

class RegisterTile {
public:
  /// `panel` has all the rows of the tile's columns.
  RegisterTile(const Subnest& panel, const Subnest& tile, const Product& product)
      : panel_(panel), tile_(tile), product_(product) {}

  Step schedule() const {
    std::vector<Step> kernels;
    isl::union_set boxes = isl::union_set::empty(tile_.instances.ctx());
    for (const isl::set& statement : statementsIn(tile_.instances))
      if (std::optional<Step> kernel = kernelOf(statement)) {
        boxes = boxes.unite(kernel->instances);
        kernels.push_back(std::move(*kernel));
      }
    const isl::union_map ordered = among(tile_.problem->dependences.ordered, tile_.instances);
    const isl::union_set rest = tile_.instances.subtract(boxes).coalesce();
    isl::union_set before = isl::union_set::empty(rest.ctx());
    for (int link = 0; link < longestChain; ++link) {
      const isl::union_set more = ordered.intersect_range(boxes.unite(before)).domain().intersect(rest);
      if (more.is_subset(before)) break;
      before = before.unite(more).coalesce();
    }
    const isl::union_set after = rest.subtract(before).coalesce();
    if (kernels.empty() || leads(ordered, boxes.unite(after), before) || leads(ordered, after, boxes))
      return orderLoops(tile_);
    kernels.insert(kernels.begin(), remainder(before));
    kernels.push_back(remainder(after));
    return sequence(tile_, std::move(kernels));
  }

private:
  Step remainder(const isl::union_set& instances) const {
    Step step = orderLoops(tile_.only(instances));
    step.note.clear();
    return step;
  }

  /// The instances at the depths where they fill the tile.
  isl::set fullDepths(const isl::set& statement, const Kernel& kernel) const {
    const auto span = [&](int dimension, const Cut& cut) {
      const isl::pw_aff at = coordinate(statement, dimension), first = parameterOn(statement, cut.first);
      return at.ge_set(first).intersect(at.lt_set(first.add_constant(cut.size)));
    };
    const auto anywhere = [&](const isl::set& set) { return freed(freed(set, kernel.row), kernel.column); };
    const isl::set whole = anywhere(statement)
                               .intersect(span(kernel.row, tile_.cuts.back()))
                               .intersect(span(kernel.column, panel_.cuts.back()));
    return whole.subtract(anywhere(whole.subtract(statement))).coalesce();
  }

  std::optional<Step> kernelOf(const isl::set& statement) const {
    const isl::set everywhere = tile_.statement(statement).domain;
    const std::optional<Product> product = asProduct(tile_, everywhere);
    if (!product || product->elementBytes != product_.elementBytes ||
        !positionOf(statement, product->kernel.row).is_subset(product_.rows) ||
        !positionOf(statement, product->kernel.column).is_subset(product_.columns))
      return std::nullopt;
    Kernel kernel = product->kernel;
    const isl::set box = fullDepths(statement, kernel);
    if (box.is_empty()) return std::nullopt;
    kernel.corner = isl::multi_pw_aff(box.lexmin_pw_multi_aff().coalesce());
    kernel.lastDepth = highest(box, kernel.depth);
    const isl::set inPanel = panel_.instances.extract_set(statement.space());
    const Statement& text = tile_.statement(statement);
    std::erase_if(kernel.packed, [&](std::size_t read) {
      const Reference& reference = text.references[read];
      return !fitsOnePanel(inPanel, reference, kernel) || !staysFresh(panel_, inPanel, reference);
    });

    Step step = tile_.only(box).step(Step::Kind::Kernel);
    step.note =
        fmt::format("line {} keeps {} x {} results in registers along {}", text.text.front()->location.line,
                    kernel.rows, kernel.columns, tile_.nest().loops[text.loops[kernel.depth]].name);
    std::set<std::string> copied;
    for (const std::size_t read : kernel.packed)
      copied.insert(tile_.nest().arrays[text.references[read].array].name);
    for (const std::string& name : copied) step.note += fmt::format(", with a packed copy of '{}'", name);
    step.kernel = std::move(kernel);
    step.gains = true;
    return isSoundKernel(tile_.nest(), tile_.problem->dependences, step) ? std::optional(step) : std::nullopt;
  }

  const Subnest& panel_;
  const Subnest& tile_;
  const Product& product_;
};

Step tileRegisters(const Subnest& subnest, const Product& product) {
  const Cut columns = subnest.cut(product.columns, product.kernel.columns);
  return cutStep(subnest, Step::Kind::Serial, {columns}, {}, [&](const Subnest& panel) {
    return cutStep(panel, Step::Kind::Serial, {panel.cut(product.rows, product.kernel.rows)}, {},
                   [&](const Subnest& tile) { return RegisterTile(panel, tile, product).schedule(); });
  });
}

/// Cuts the depth so that the rows of a block stay in the cache from one panel to the next.
Step tileDepth(const Subnest& subnest, const Product& product) {
  const isl::set statement = subnest.instances.extract_set(product.statement.space());
  const std::optional<isl::union_map> depth = forwardAlong(subnest, statement, product.kernel.depth);
  const std::int64_t lanes = extentOf(subnest, product.rows) + product.kernel.columns;
  const std::int64_t most =
      std::max(leastDepth, subnest.aims().cacheBytes / 2 / lanes / product.elementBytes);
  subnest.problem->used.cacheKiB = int(subnest.aims().cacheBytes / 1024);
  if (!depth || statementsIn(subnest.instances).size() > 1 || extentOf(subnest, *depth) <= most)
    return tileRegisters(subnest, product);
  const std::int64_t size = evenSize(subnest, *depth, most, leastDepth);
  return cutStep(subnest, Step::Kind::Serial, {subnest.cut(*depth, size)},
                 fmt::format("tiles of {} along {}", size, describe(subnest, *depth)),
                 [&](const Subnest& tile) { return tileRegisters(tile, product); });
}

} // namespace

std::optional<Product> asProduct(const Subnest& subnest, const isl::set& set) {
  const Statement& statement = subnest.statement(set);
  const std::vector<Reference>& references = statement.references;
  const auto result = std::ranges::find_if(references, &Reference::writes);
  if (subnest.aims().simplicity > 0 || !statement.isStraight || statement.text.empty() ||
      dimensionsOf(set) < 3 || std::ranges::count_if(references, &Reference::writes) != 1 ||
      !result->isExact || !result->isSure || !result->reads)
    return std::nullopt;
  const ir::Type* element = subnest.nest().arrays[result->array].element;
  if (!element || !(element->isFloat() || element->isInteger()) || element->size > 8) return std::nullopt;

  Kernel kernel{.statement = statementOf(set),
                .result = std::size_t(result - references.begin()),
                .row = -1,
                .column = -1,
                .depth = -1};
  for (const int dimension : freeDimensions(subnest, set)) {
    const Stride stride = strideOf(*result, dimension);
    (stride == Stride::None ? kernel.depth : stride == Stride::Long ? kernel.row : kernel.column) = dimension;
  }
  if (kernel.row < 0 || kernel.column < 0 || kernel.depth < 0) return std::nullopt;
  for (std::size_t index = 0; index < references.size(); ++index) {
    const Reference& read = references[index];
    const Stride across = strideOf(read, kernel.column);
    if (index == kernel.result || across == Stride::None) continue;
    if (read.isExact && read.isSure && subnest.nest().arrays[read.array].element &&
        strideOf(read, kernel.row) == Stride::None && strideOf(read, kernel.depth) != Stride::None)
      kernel.packed.push_back(index);
    else if (across != Stride::Unit)
      return std::nullopt;
  }
  const Aims& aims = subnest.aims();
  kernel.columns = aims.registerColumns.value_or(vectorsPerRow * aims.vectorBytes /
                                                 int(std::max<std::int64_t>(*element->size, 4)));
  kernel.rows = aims.registerRows.value_or(aims.vectorRegisters / 2 / vectorsPerRow);
  return Product{.statement = set, .kernel = kernel, .elementBytes = *element->size};
}

std::optional<Product> productIn(const Subnest& subnest) {
  std::optional<Product> product = asProduct(subnest, heaviest(subnest));
  if (!product) return std::nullopt;
  const Kernel& kernel = product->kernel;
  const auto extent = [&](int dimension) {
    return extentOf(subnest.only(product->statement), positionOf(product->statement, dimension));
  };
  if (extent(kernel.row) < kernel.rows || extent(kernel.column) < kernel.columns ||
      extent(kernel.depth) < leastDepth)
    return std::nullopt;
  const std::optional<isl::union_map> rows = forwardAlong(subnest, product->statement, kernel.row);
  const std::optional<isl::union_map> columns = forwardAlong(subnest, product->statement, kernel.column);
  if (!rows || !columns || isEntangled(subnest, *product)) return std::nullopt;
  product->rows = *rows;
  product->columns = *columns;
  return product;
}

std::int64_t rowsPerBlock(const Subnest& subnest, const Product& product) {
  const int unit = product.kernel.rows;
  return subnest.aims().isForced ? 2 * std::int64_t{unit}
                                 : evenSize(subnest, product.rows, mostBlockRows, unit);
}

std::int64_t columnsPerBlock(const Subnest& subnest, const Product& product) {
  const int unit = product.kernel.columns;
  return subnest.aims().isForced
             ? 2 * std::int64_t{unit}
             : evenSize(subnest, product.columns, blockRowBytes / product.elementBytes, unit);
}

Step tileProduct(const Subnest& subnest, const Product& product) {
  const Kernel& kernel = product.kernel;
  subnest.problem->used.registerRows = kernel.rows;
  subnest.problem->used.registerColumns = kernel.columns;
  const isl::set statement = subnest.instances.extract_set(product.statement.space());
  const auto again = [&](const Subnest& tile) { return tileProduct(tile, product); };
  for (const int dimension : freeDimensions(subnest, statement)) {
    if (dimension == kernel.row || dimension == kernel.column || dimension == kernel.depth) continue;
    const std::optional<isl::union_map> other = forwardAlong(subnest, statement, dimension);
    return other ? cutStep(subnest, Step::Kind::Serial, {subnest.cut(*other, 1)}, {}, again)
                 : orderLoops(subnest);
  }
  if (isCutAlong(subnest, statement, kernel.row) || extentOf(subnest, product.rows) <= 2 * mostBlockRows)
    return tileDepth(subnest, product);
  const std::int64_t size = rowsPerBlock(subnest, product);
  return cutStep(subnest, Step::Kind::Serial, {subnest.cut(product.rows, size)},
                 fmt::format("tiles of {} along {}", size, describe(subnest, product.rows)), again);
}

} // namespace heddle::strategy::affine

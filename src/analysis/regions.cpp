#include "analysis/regions.h"

#include "analysis/affine.h"
#include "analysis/layout.h"

#include <algorithm>
#include <ranges>

namespace heddle::analysis {
namespace {

/// A guard that fails once every loop makes this many trips is not worth having.
constexpr std::int64_t typicalTrips = 4;

/// An access with the Wraps taken out that a guard can rule out.
struct Shape {
  const Access* access = nullptr;
  Poly offset;
  Poly size;
  Poly row; ///< Where its base lies in a table.
};

struct Shapes {
  std::vector<Shape> all;
  Layout layout;
  Cond valid; ///< Nothing wraps.
};

isl::set moveToDimensions(const isl::set& set, const std::vector<isl::id>& ids) {
  isl::id_list list(set.ctx(), int(ids.size()));
  for (const isl::id& id : ids) list = list.add(id);
  return set.unbind_params(isl::multi_id(isl::space::unit(set.ctx()).add_unnamed_tuple(ids.size()), list));
}

isl::set fixed(const isl::set& set, int dimension, int value) {
  return isl::manage(isl_set_fix_si(set.copy(), isl_dim_set, dimension, value));
}

isl::set positive(const isl::set& set, int dimension) {
  return isl::manage(isl_set_lower_bound_si(set.copy(), isl_dim_set, dimension, 1));
}

isl::set onlyDimension(const isl::set& set, int dimension) {
  isl_set* leading =
      isl_set_project_out(set.copy(), isl_dim_set, dimension + 1, set.tuple_dim() - dimension - 1);
  return isl::manage(isl_set_project_out(leading, isl_dim_set, 0, dimension));
}

/// The differences between a point of `to` and one of `from`.
isl::set differences(const isl::set& from, const isl::set& to) {
  return isl::manage(isl_map_from_domain_and_range(from.copy(), to.copy())).deltas();
}

} // namespace

/// A region's dimensions are the iteration, the row in a table, and the subscripts from the innermost out.
class Regions::Impl {
public:
  static constexpr int firstSubscript = 2;

  Impl(Symbols& symbols, const Trace& trace) : symbols(symbols), trace(trace), affine(symbols) {}

  Symbols& symbols;
  const Trace& trace;
  Affine affine;

  template <class Question> auto ask(const Question& question) {
    try {
      affine.renewBudget();
      return question();
    } catch (const isl::exception&) {
      throw Affine::exhausted();
    }
  }

  /// What holds of the inputs whenever the loop is run in parallel.
  isl::set known() {
    if (known_) return *known_;
    const Atom& trips = symbols[trace.trips.value_or(0).asAtom()];
    const bool isClamped = trips.kind == AtomKind::Select && trips.b.isZero();
    const Cond several = !trace.trips ? Cond()
                         : isClamped  ? trips.condition & atLeast(trips.a, 2)
                                      : atLeast(*trace.trips, 2);
    return known_.emplace(affine.withRanges(affine.holds(several & trace.assumptions)));
  }

  isl::set typical() {
    if (typical_) return *typical_;
    isl::set busy = known();
    for (std::set<Poly> seen; const Poly& trips : trace.innerTrips) {
      if (!seen.insert(trips).second) continue;
      const isl::set busier = busy.intersect(affine.holds(atLeast(trips, typicalTrips)));
      if (!busier.is_empty()) busy = busier.coalesce();
    }
    return typical_.emplace(busy);
  }

  Shapes shapes(const Accesses& accesses, bool mayGuard = true) {
    Shapes result;
    std::vector<Poly> offsets, sizes;
    for (const Access* access : accesses) {
      const Atom& base = symbols[access->base];
      Shape shape{access, access->offset, access->size, base.kind == AtomKind::Load ? base.a : Poly()};
      if (mayGuard)
        for (Poly* part : {&shape.offset, &shape.row}) *part = unwrap(*part, *access, result.valid);
      offsets.push_back(shape.offset);
      sizes.push_back(shape.size);
      result.all.push_back(std::move(shape));
    }
    const auto usesRows = [&](const Access* access) { return isRow(symbols[access->base]); };
    if (std::ranges::none_of(accesses, usesRows))
      for (Shape& shape : result.all) shape.row = 0;
    result.layout = Layout::of(symbols, offsets, sizes, trace.counter);
    return result;
  }

  /// When the access happens, less the tests of data that its address does not depend on.
  Cond mayHappen(const Shape& shape) const {
    std::set<AtomId> used;
    for (const Poly* part : {&shape.offset, &shape.size})
      symbols.any(*part, [&](AtomId id) { return used.insert(id), false; });
    const auto isUnknown = [&](AtomId id) { return symbols[id].kind == AtomKind::Unknown; };
    return shape.access->domain.map([&](const Cond& literal) {
      const bool matters =
          symbols.any(literal, [&](AtomId id) { return isUnknown(id) && used.contains(id); });
      return symbols.hasUnknown(literal) && !matters ? Cond() : literal;
    });
  }

  /// Instances of an access and the element that each touches, all as parameters.
  isl::set instances(const Shape& shape, const Layout& layout, const Cond& domain) {
    isl::set set =
        affine.holds(domain).intersect(affine.parameter(dimension(1)).eq_set(affine.value(shape.row)));
    const std::vector<Poly> subscripts = layout.subscripts(shape.offset);
    for (std::size_t d = 0; d < subscripts.size(); ++d) {
      const isl::pw_aff at = affine.parameter(dimension(firstSubscript + d)),
                        first = affine.value(subscripts[d]);
      const isl::pw_aff count = affine.value(d == 0 ? shape.size.over(layout.unit) : Poly(1));
      set = set.intersect(at.ge_set(first)).intersect(at.lt_set(first.add(count)));
    }
    for (const AtomId counter : shape.access->counters)
      set = set.intersect(affine.holds(atLeast(counter, 0)));
    return affine.withRanges(set);
  }

  isl::set region(const isl::set& instances, const Layout& layout) {
    const isl::set iteration = affine.parameter(dimension(0)).eq_set(affine.value(trace.counter));
    return moveToDimensions(affine.forgetFrom(1, instances.intersect(iteration)), dimensions(layout));
  }

  isl::set touchedBy(const Shape& shape, const Layout& layout, const Cond& domain) {
    Footprint key{shape.offset,           shape.size,  shape.row,     domain,
                  shape.access->counters, layout.unit, layout.strides};
    if (const auto found = footprints_.find(key); found != footprints_.end()) return found->second;
    return footprints_.emplace(std::move(key), region(instances(shape, layout, domain), layout))
        .first->second;
  }

  isl::set mayTouch(const Shapes& shapes, const Accesses& chosen) {
    std::optional<isl::set> all;
    std::set<std::tuple<Poly, Poly, Poly, Cond>> seen;
    const std::set<const Access*> wanted(chosen.begin(), chosen.end());
    for (const Shape& shape : shapes.all) {
      if (!wanted.contains(shape.access)) continue;
      const Cond domain = mayHappen(shape);
      if (!seen.emplace(shape.offset, shape.size, shape.row, domain).second) continue;
      const isl::set one = touchedBy(shape, shapes.layout, domain);
      all = all ? all->unite(one) : one;
    }
    return all->n_basic_set() > 1 ? all->coalesce() : *all;
  }

  /// Those of `deltas` that may be between equal addresses.
  isl::set coinciding(const isl::set& deltas, const Layout& layout) {
    const isl::set sameRow = fixed(deltas, 1, 0);
    isl::set equal = sameRow;
    for (std::size_t d = 0; d < layout.strides.size(); ++d) equal = fixed(equal, int(firstSubscript + d), 0);
    for (std::size_t d = 0; d + 1 < layout.strides.size(); ++d) {
      const isl::pw_aff delta = affine.parameter(dimension(firstSubscript + d)),
                        length = affine.value(layout.length(d));
      const isl::set spills = delta.ge_set(length).unite(delta.le_set(length.neg()));
      equal = equal.unite(sameRow.intersect(moveToDimensions(spills, dimensions(layout))));
    }
    return equal;
  }

  /// The inputs for which an access in `later` may meet one in `earlier` from an iteration before.
  isl::set meeting(const isl::set& earlier, const isl::set& later, const Layout& layout) {
    return coinciding(positive(differences(earlier, later), 0), layout).params();
  }

  /// In an address, a huge `size_t` is a step backwards. This hides from intervals those tests of `guard`
  /// that they would take for true because such a value is never negative.
  Cond despiteRanges(const Cond& guard) {
    const auto mayStepBack = [&](AtomId id) {
      const Atom& atom = symbols[id];
      return atom.type && !atom.type->isPointer() && atom.type->bits == 64 && !atom.range.high;
    };
    return guard.map([&](const Cond& literal) {
      if (!symbols.simplify(literal).isTrue() || !symbols.any(literal, mayStepBack)) return literal;
      return Cond::literal(literal.kind, symbols.fresh({.kind = AtomKind::Factor, .a = literal.poly}));
    });
  }

  /// A sure write that may provide for a read, under what is left of its domain once the read's is given.
  struct Provider {
    const Shape* write = nullptr;
    Cond domain;
    int shared = 0; ///< How many loops are around both.
  };

  /// The elements that a write has surely written in the current iteration of the loops around the read, or,
  /// with `level`, in an earlier iteration of the loop at that depth.
  std::optional<isl::set> surelyWritten(const Provider& provider, const Layout& layout, int level = 0) {
    const int freeFrom = level != 0 ? level : provider.shared + 1;
    // From that depth on, the write's instance is chosen freely. Only counters can be chosen.
    const auto isData = [&](AtomId id) {
      return symbols[id].kind == AtomKind::Unknown && symbols[id].depth >= freeFrom;
    };
    if (symbols.any(provider.domain, isData) ||
        symbols.any(provider.write->offset + provider.write->size, isData))
      return std::nullopt;
    const isl::set written = instances(*provider.write, layout, provider.domain);
    for (const isl::id& id : affine.parameters(written))
      if (affine.depthOf(id) >= freeFrom && !isCounter(id)) return std::nullopt;
    if (level == 0) return affine.forgetFrom(freeFrom, written);
    const isl::id earlier = affine.name("earlier");
    const isl::pw_aff now = affine.value(provider.write->access->counters[level - 1]),
                      then = affine.parameter(earlier);
    return affine.forgetFrom(level, written.intersect(then.eq_set(now)))
        .intersect(then.lt_set(now))
        .project_out_param(earlier);
  }

  std::vector<Provider> providersOf(const Shape& read, const Shapes& shapes) const {
    const std::vector<Cond> given = read.access->domain.conjuncts();
    std::vector<Provider> providers;
    for (const Shape& write : shapes.all) {
      const Access& access = *write.access;
      const Cond misses =
          atLeast(write.offset, read.offset + read.size) | atLeast(read.offset, write.offset + write.size);
      const bool isFixed = symbols.depth(write.offset + write.size) == 0;
      if (!access.isWrite || !access.isSure || access.update != ir::Op::None ||
          (isFixed && symbols.simplify(misses).isTrue()))
        continue;
      Provider provider{
          &write,
          {},
          int(std::ranges::mismatch(access.counters, read.access->counters).in1 - access.counters.begin())};
      for (const Cond& part : access.domain.conjuncts())
        if (symbols.depth(part) > 1 || std::ranges::count(given, part) == 0)
          provider.domain = provider.domain & part;
      providers.push_back(std::move(provider));
    }
    std::ranges::stable_sort(providers, {},
                             [](const Provider& provider) { return provider.domain.conjuncts().size(); });
    return providers;
  }

  /// The instances of a read that no earlier write of the same iteration provides for.
  isl::set exposed(const Shape& read, const Shapes& shapes) {
    isl::set rest = instances(read, shapes.layout, mayHappen(read));
    std::vector<Cond> unused = read.access->domain.conjuncts();
    const auto at = std::size_t(read.access - trace.accesses.data());
    const auto subtract = [&](const Provider& provider, int level) {
      const std::optional<isl::set> written = surelyWritten(provider, shapes.layout, level);
      if (!written) return false;
      // What the read's domain says of the data that the write depends on.
      std::set<AtomId> data;
      const auto note = [&](AtomId id) { return data.insert(id), false; };
      symbols.any(provider.domain, note);
      symbols.any(provider.write->offset + provider.write->size, note);
      const auto use = [&](const Cond& part) {
        if (!symbols.any(
                part, [&](AtomId id) { return symbols[id].kind == AtomKind::Unknown && data.contains(id); }))
          return false;
        symbols.any(part, note);
        rest = affine.withRanges(rest.intersect(affine.holds(part)));
        return true;
      };
      for (std::size_t found = 1; found > 0;) found = std::erase_if(unused, use);
      rest = rest.subtract(*written);
      return rest.is_empty();
    };
    const std::vector<Provider> providers = providersOf(read, shapes);
    for (const Provider& provider : providers) {
      const auto hides = [&](const auto& range) { return at >= range.first && at < range.second; };
      const Access& write = *provider.write->access;
      if (&write < read.access && std::ranges::none_of(write.unsequenced, hides) && subtract(provider, 0))
        return rest;
    }
    for (const Provider& provider : providers)
      for (int level = 2; level <= provider.shared; ++level)
        if (subtract(provider, level)) return rest;
    return rest;
  }

  std::optional<Extent> extent(const Shapes& shapes, bool tight) {
    const Layout& layout = shapes.layout;
    Extent result{.valid = shapes.valid, .isTight = tight};
    if (tight && layout.strides.size() > 1) return std::nullopt;
    std::vector<std::optional<isl::set>> taken(layout.strides.size());
    std::set<std::tuple<Poly, Poly, Cond>> seen;
    for (const Shape& shape : shapes.all) {
      const Cond domain = mayHappen(shape);
      if (!seen.emplace(shape.offset, shape.size, domain).second) continue;
      const isl::set touched = touchedBy(shape, layout, domain).intersect_params(known());
      if (touched.is_empty()) continue;
      if (tight && !isCertain(shape)) return std::nullopt;
      for (std::size_t d = 0; d < taken.size(); ++d) {
        const isl::set values = onlyDimension(touched, int(firstSubscript + d));
        if (isl_set_is_bounded(values.get()) != isl_bool_true) return std::nullopt;
        taken[d] = taken[d] ? taken[d]->unite(values).coalesce() : values;
      }
    }
    if (!taken[0]) return result;
    if (tight) result.valid = result.valid & affine.toCond(taken[0]->params(), known());
    result.end = layout.unit;
    for (std::size_t d = 0; d < taken.size(); ++d) {
      const auto [first, last] = ends(*taken[d], tight, result.valid);
      result.begin = result.begin + first * layout.strides[d] * layout.unit;
      result.end = result.end + last * layout.strides[d] * layout.unit;
      result.valid = result.valid & symbols.simplify(atLeast(layout.strides[d], 0));
    }
    return result;
  }

private:
  using Footprint = std::tuple<Poly, Poly, Poly, Cond, std::vector<AtomId>, std::int64_t, std::vector<Poly>>;

  /// The least and the greatest of `values`. Where loops of a trip or two make special cases, `valid` rules
  /// them out.
  std::pair<Poly, Poly> ends(const isl::set& values, bool tight, Cond& valid) {
    const auto bounds = [&](const isl::set& context) {
      const isl::set within = values.intersect_params(context);
      return std::pair(isl::manage(isl_set_dim_min(within.copy(), 0)).coalesce(),
                       isl::manage(isl_set_dim_max(within.copy(), 0)).coalesce());
    };
    isl::set context = known();
    auto [low, high] = bounds(context);
    if (!tight && (low.n_piece() > 2 || high.n_piece() > 2) &&
        !values.intersect_params(typical()).is_empty()) {
      valid = valid & affine.toCond(typical(), context);
      context = typical();
      std::tie(low, high) = bounds(context);
    }
    return {affine.toPoly(low, context), affine.toPoly(high, context)};
  }

  isl::id dimension(std::size_t index) const { return affine.name("d" + std::to_string(index)); }

  std::vector<isl::id> dimensions(const Layout& layout) const {
    std::vector<isl::id> ids;
    ids.reserve(firstSubscript + layout.strides.size());
    for (std::size_t d = 0; d < firstSubscript + layout.strides.size(); ++d) ids.push_back(dimension(d));
    return ids;
  }

  bool isCounter(const isl::id& id) const {
    const Monomial& atoms = *affine.meaning(id);
    return atoms.size() == 1 && symbols[atoms.front()].kind == AtomKind::Counter;
  }

  /// Whether the access's region is exactly what it touches.
  bool isCertain(const Shape& shape) {
    const isl::set all = instances(shape, Layout{1, {1}}, shape.access->domain);
    return shape.access->isSure && std::ranges::all_of(affine.parameters(all), [&](const isl::id& id) {
             return affine.depthOf(id) == 0 || isCounter(id);
           });
  }

  /// `poly` without the changing Wraps that, as `valid` then says, never wrap in this access.
  Poly unwrap(const Poly& poly, const Access& access, Cond& valid) {
    return symbols.substitute(poly, [&](AtomId id) -> Poly {
      const Atom& atom = symbols[id];
      if (atom.kind != AtomKind::Wrap || atom.depth == 0 || symbols.hasUnknown(atom.a)) return id;
      Cond fits;
      Poly bare = unwrap(atom.a, access, fits);
      Shapes values{{{&access, bare, 1, 0}}, Layout::of(symbols, {bare}, {1}, trace.counter)};
      const std::optional<Extent> taken = extent(values, false);
      if (!taken) return id;
      const Interval limits = Interval::of(*atom.type);
      fits = fits & taken->valid & (limits.low ? atLeast(taken->begin, *limits.low) : Cond()) &
             (limits.high ? atLeast(*limits.high, taken->end - 1) : Cond());
      fits = symbols.simplify(fits);
      if (affine.holds(fits).intersect(typical()).is_empty()) return id;
      valid = valid & fits;
      return bare;
    });
  }

  std::map<Footprint, isl::set> footprints_;
  std::optional<isl::set> known_;
  std::optional<isl::set> typical_;
};

Regions::Regions(Symbols& symbols, const Trace& trace) : impl_(std::make_unique<Impl>(symbols, trace)) {}
Regions::~Regions() = default;

Cond Regions::whenIndependent(const Accesses& writes, const Accesses& others) {
  if (writes.empty() || others.empty()) return {};
  return impl_->ask([&] {
    Accesses both = writes;
    both.insert(both.end(), others.begin(), others.end());
    const Shapes shapes = impl_->shapes(both);
    const isl::set written = impl_->mayTouch(shapes, writes), touched = impl_->mayTouch(shapes, others);
    const isl::set known = impl_->known();
    const isl::set clash = impl_->meeting(written, touched, shapes.layout)
                               .unite(impl_->meeting(touched, written, shapes.layout))
                               .intersect(known);
    if (clash.is_empty()) return shapes.valid;
    // Dropping the strides from the clash only makes the guard stricter, and much shorter.
    const isl::set safe = isl::manage(isl_set_remove_divs(clash.copy())).coalesce().complement();
    if (safe.intersect(impl_->typical()).is_empty()) return Cond::of(false);
    const Cond lean = impl_->affine.toCond(safe.intersect(impl_->typical()), impl_->typical());
    const bool suffices = impl_->affine.holds(lean).intersect(clash).is_empty();
    return shapes.valid & impl_->despiteRanges(suffices ? lean : impl_->affine.toCond(safe, known));
  });
}

std::optional<std::int64_t> Regions::distance(const Access& first, const Access& second) {
  return impl_->ask([&]() -> std::optional<std::int64_t> {
    const Shapes shapes = impl_->shapes({&first, &second});
    isl::set deltas =
        positive(differences(impl_->mayTouch(shapes, {&first}), impl_->mayTouch(shapes, {&second})), 0);
    for (int d = 1; d < int(deltas.tuple_dim()); ++d) deltas = fixed(deltas, d, 0);
    const isl::val least = deltas.dim_min_val(0), most = deltas.dim_max_val(0);
    return least.is_int() && least.eq(most) ? std::optional(least.num_si()) : std::nullopt;
  });
}

bool Regions::mayFollow(const Access& first, const Access& second) {
  return impl_->ask([&] {
    const Shapes shapes = impl_->shapes({&first, &second});
    const isl::set clash =
        impl_->meeting(impl_->mayTouch(shapes, {&first}), impl_->mayTouch(shapes, {&second}), shapes.layout);
    return impl_->typical().is_subset(isl::manage(isl_set_remove_divs(clash.copy())));
  });
}

std::optional<std::int64_t> Regions::nearest(const Accesses& earlier, const Accesses& later) {
  if (earlier.empty() || later.empty()) return std::nullopt;
  return impl_->ask([&]() -> std::optional<std::int64_t> {
    Accesses both = earlier;
    both.insert(both.end(), later.begin(), later.end());
    const Shapes shapes = impl_->shapes(both, false);
    const isl::set deltas = impl_->coinciding(
        positive(differences(impl_->mayTouch(shapes, earlier), impl_->mayTouch(shapes, later)), 0),
        shapes.layout);
    if (deltas.is_empty()) return std::nullopt;
    return std::max<std::int64_t>(1, deltas.project_out_all_params().dim_min_val(0).num_si());
  });
}

Accesses Regions::carriedReads(const Accesses& all, bool& needsOriginal, bool inAnyOrder) {
  const Shapes shapes = impl_->ask([&] { return impl_->shapes(all, false); });
  Accesses writes = all, carried;
  std::erase_if(writes, [](const Access* access) { return !access->isWrite; });
  std::set<std::tuple<Poly, Poly, Cond, std::vector<AtomId>>> provided;
  for (const Shape& shape : shapes.all) {
    const auto key = std::tuple(shape.offset, shape.size, shape.access->domain, shape.access->counters);
    const auto isUnsequenced = [](const Access* write) { return !write->unsequenced.empty(); };
    if (shape.access->isWrite || (provided.contains(key) && std::ranges::none_of(writes, isUnsequenced)))
      continue;
    impl_->ask([&] {
      const isl::set exposed = impl_->exposed(shape, shapes);
      if (exposed.is_empty()) return void(provided.insert(key));
      needsOriginal = true;
      const isl::set seen = impl_->region(exposed, shapes.layout);
      const isl::set written = impl_->mayTouch(shapes, writes);
      if (!impl_->meeting(written, seen, shapes.layout).is_empty() ||
          (inAnyOrder && !impl_->meeting(seen, written, shapes.layout).is_empty()))
        carried.push_back(shape.access);
    });
    if (!carried.empty()) break;
  }
  return carried;
}

bool Regions::lastOverwritesAll(const Accesses& writes) {
  return impl_->trace.trips && impl_->ask([&] {
    const Shapes shapes = impl_->shapes(writes, false);
    const AtomId counter = impl_->trace.counter;
    Affine& affine = impl_->affine;
    std::optional<isl::set> left, sure;
    for (const Shape& shape : shapes.all) {
      const isl::set may =
          affine.forgetFrom(1, impl_->instances(shape, shapes.layout, impl_->mayHappen(shape)));
      left = left ? left->unite(may) : may;
      const auto written = shape.access->isSure
                               ? impl_->surelyWritten({&shape, shape.access->domain, 1}, shapes.layout)
                               : std::nullopt;
      if (written) sure = sure ? sure->unite(*written) : *written;
    }
    if (!sure) return false;
    // What is left must be empty whatever the last iteration's data are, so those stay as parameters.
    const isl::set last = affine.holds(equal(counter, *impl_->trace.trips - 1));
    return affine.withRanges(left->intersect(last).intersect(impl_->known())).subtract(*sure).is_empty();
  });
}

std::optional<Extent> Regions::extent(const Accesses& accesses, bool tight) {
  return impl_->ask([&] { return impl_->extent(impl_->shapes(accesses), tight); });
}

std::optional<Extent> Regions::tableExtent(const Accesses& accesses) {
  return impl_->ask([&] {
    Shapes slots = impl_->shapes(accesses);
    std::vector<Poly> rows;
    for (Shape& shape : slots.all) {
      const Poly size = *impl_->symbols[shape.access->base].type->size;
      shape = {shape.access, shape.row, size, 0};
      rows.insert(rows.end(), {shape.offset, size});
    }
    slots.layout = Layout::of(impl_->symbols, {}, rows, AtomId::None);
    return impl_->extent(slots, false);
  });
}

} // namespace heddle::analysis

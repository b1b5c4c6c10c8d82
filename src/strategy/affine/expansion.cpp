// Gives scalars and scratch arrays a copy for each iteration of the loops that no value crosses in them.
//
//     for (i …) { w = a[i]; for (k …) w -= …; b[i] = w; }        w0[i]
//     for (i …) { w = b[i]; for (k …) w -= …; c[i] = w; }        w1[i]
//
// Statements between which values flow form a web, and each web gets a temporary of its own. If the original
// is read afterwards, the instances that write an element last also copy it there.
#include "strategy/affine/extraction.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace heddle::strategy::affine {
namespace {

struct Web {
  std::vector<std::size_t> statements;
  std::size_t depth = 0;  ///< Of the loops around all of them that no value crosses.
  bool isExposed = false; ///< It may read what was there before the region.
};

struct Use {
  std::size_t statement = 0;
  Reference* reference = nullptr;
};

isl::set whenAny(const isl::union_map& pairs) { return isl::manage(isl_union_map_params(pairs.copy())); }

isl::map equalAt(const isl::map& map, std::size_t dimension) {
  return isl::manage(isl_map_equate(map.copy(), isl_dim_in, int(dimension), isl_dim_out, int(dimension)));
}

/// From a statement's instances to their coordinates at `levels`.
isl::map coordinatesAt(const Statement& statement, const std::vector<std::size_t>& levels) {
  isl_map* map = isl_map_add_dims(isl_map_from_domain(isl_set_universe(statement.domain.space().release())),
                                  isl_dim_out, levels.size());
  for (std::size_t d = 0; d < levels.size(); ++d)
    map = isl_map_equate(map, isl_dim_in, int(levels[d]), isl_dim_out, int(d));
  return isl::manage(map);
}

/// From a statement's instances to their times in the original order, of which there are `length` parts.
isl::map timesOf(const Statement& statement, std::size_t length) {
  isl_map* map = isl_map_add_dims(isl_map_from_domain(isl_set_universe(statement.domain.space().release())),
                                  isl_dim_out, length);
  for (std::size_t d = 0; d < length; ++d)
    if (d % 2 == 1 && d / 2 < statement.loops.size())
      map = isl_map_equate(map, isl_dim_in, int(d / 2), isl_dim_out, int(d));
    else
      map = isl_map_fix_si(map, isl_dim_out, d,
                           d % 2 == 0 && d / 2 < statement.positions.size() ? statement.positions[d / 2] : 0);
  return isl::manage(map);
}

class Expander {
public:
  explicit Expander(Extraction& region)
      : region_(region), nest_(region.nest), none_(isl::union_map::empty(nest_.affine->context())) {}

  void run() {
    for (std::size_t array = 0; array < nest_.arrays.size(); ++array) {
      nest_.affine->renewBudget();
      if (nest_.arrays[array].scalar || mayBeScratch(array)) findWebs(array);
    }
    for (const auto& [array, webs] : webs_) {
      nest_.affine->renewBudget();
      if (nest_.arrays[array].scalar)
        expandScalar(array, webs);
      else
        expandScratch(array, webs);
    }
    for (auto& [after, copy] : copies_) insertAfter(after, std::move(copy));
  }

private:
  /// Whether the original loops, run because a guard failed, may make other trips than the model's: a counter
  /// wraps, or they overwrite a bound.
  bool mayRunOtherTrips() const {
    const analysis::Symbols& symbols = region_.symbols;
    const auto overwritesInput = [&](const analysis::Access& access) {
      return access.isWrite && std::ranges::any_of(region_.trace.trusted, [&](analysis::AtomId base) {
               return base != access.base &&
                      symbols[base].targets.objects.mayOverlap(symbols[access.base].targets.objects);
             });
    };
    return !symbols.simplify(region_.trace.assumptions).isTrue() ||
           std::ranges::any_of(region_.trace.accesses, overwritesInput);
  }

  std::vector<Use> usesOf(std::size_t array, const std::function<bool(std::size_t)>& isWanted = {}) {
    std::vector<Use> uses;
    for (std::size_t index = 0; index < nest_.statements.size(); ++index)
      for (Reference& reference : nest_.statements[index].references)
        if (reference.array == array && (!isWanted || isWanted(index))) uses.push_back({index, &reference});
    return uses;
  }

  std::vector<Use> usesOf(std::size_t array, const Web& web) {
    return usesOf(array, [&](std::size_t index) { return std::ranges::count(web.statements, index) > 0; });
  }

  isl::union_map touched(const std::vector<Use>& uses, bool Reference::* how) const {
    isl::union_map all = none_;
    for (const Use& use : uses)
      if (use.reference->*how) all = all.unite(use.reference->elements);
    return all;
  }

  isl::union_map times(const std::vector<Use>& uses) const {
    std::size_t depth = 0;
    for (const Use& use : uses) depth = std::max(depth, nest_.statements[use.statement].loops.size());
    isl::union_map all = none_;
    for (const Use& use : uses) all = all.unite(timesOf(nest_.statements[use.statement], 2 * depth + 1));
    return all;
  }

  bool mayBeScratch(std::size_t array) {
    const auto group = region_.wholeGroups.find(array);
    const ir::Type* element = nest_.arrays[array].element;
    if (group == region_.wholeGroups.end() || !element || !element->isArithmetic() ||
        !region_.memory.mayCopy(*group->second))
      return false;
    const std::vector<Use> uses = usesOf(array);
    const auto mayMove = [&](const Use& use) {
      const auto isSpelledOut = [&](const ir::Expr* where) {
        return region_.spelledOut.contains({use.statement, where});
      };
      const Reference& reference = *use.reference;
      if (reference.reads && use.statement == uses[0].statement) return false;
      return reference.writes ? reference.isSure
                              : reference.isExact || std::ranges::all_of(reference.where, isSpelledOut);
    };
    const auto isInCallee = [](const analysis::Access* access) { return access->via != nullptr; };
    if (std::ranges::any_of(group->second->all, isInCallee) || !std::ranges::all_of(uses, mayMove))
      return false;
    const isl::union_set read =
        touched(uses, &Reference::reads).range().intersect_params(region_.inputs.typical());
    return !read.is_empty() && read.is_subset(touched(uses, &Reference::writes).range());
  }

  /// Whether a guard keeps the inputs out of `when`. It may exclude only loops of very few trips.
  bool ruleOut(const isl::set& when) {
    if (when.is_empty()) return true;
    if (!when.intersect(region_.inputs.typical()).is_empty()) return false;
    const std::optional<analysis::Cond> guard = region_.inputs.excluding(when);
    if (guard) region_.inputs.require(*guard);
    return guard.has_value();
  }

  /// In a valid program, whether or not the guards hold.
  bool mayHappen(isl::set when) const {
    for (const isl::set& invalid : region_.invalid) when = when.subtract(invalid);
    return !when.is_empty();
  }

  void findWebs(std::size_t array) {
    const std::vector<Use> uses = usesOf(array);
    const isl::union_flow flow = isl::union_access_info(touched(uses, &Reference::reads))
                                     .set_must_source(touched(uses, &Reference::writes))
                                     .set_schedule_map(times(uses))
                                     .compute_flow();
    const isl::union_map exposed = flow.may_no_source().intersect_params(region_.inputs.known());
    if (!nest_.arrays[array].scalar && !ruleOut(whenAny(exposed))) return;
    if (!nest_.arrays[array].scalar && mayHappen(whenAny(flow.may_no_source()))) readAgain_.insert(array);
    std::map<std::size_t, Web> webs;
    std::map<std::size_t, std::size_t> webOf;
    for (const Use& use : uses) {
      webs[use.statement] = {{use.statement}, nest_.statements[use.statement].loops.size()};
      webOf[use.statement] = use.statement;
    }
    flow.may_dependence().foreach_map([&](const isl::map& edge) {
      const std::size_t from = indexOf(edge.domain_tuple_id().name()),
                        to = indexOf(edge.range_tuple_id().name());
      const std::size_t kept = std::min(webOf[from], webOf[to]), gone = std::max(webOf[from], webOf[to]);
      Web& web = webs[kept];
      web.depth = std::min({web.depth, webs[gone].depth, uncrossed(edge, from, to)});
      if (kept == gone) return;
      for (const std::size_t member : webs[gone].statements) {
        web.statements.push_back(member);
        webOf[member] = kept;
      }
      webs.erase(gone);
    });
    if (nest_.arrays[array].scalar)
      exposed.foreach_map([&](const isl::map& read) {
        webs[webOf[indexOf(read.domain_tuple_id().name())]].isExposed |= !read.is_empty();
      });
    for (auto& [first, web] : webs) webs_[array].push_back(std::move(web));
  }

  std::size_t uncrossed(const isl::map& edge, std::size_t from, std::size_t to) const {
    const std::vector<std::size_t>&a = nest_.statements[from].loops, &b = nest_.statements[to].loops;
    std::size_t depth = 0;
    while (depth < a.size() && depth < b.size() && a[depth] == b[depth] &&
           edge.is_subset(equalAt(edge, depth)))
      ++depth;
    return depth;
  }

  /// Whether two iterations of the loop at `level` touch one element, which one of them writes.
  bool carries(const std::vector<Use>& uses, std::size_t level) const {
    if (std::ranges::none_of(uses, [](const Use& use) { return use.reference->writes; })) return false;
    std::vector<std::size_t> levels(level + 1);
    std::iota(levels.begin(), levels.end(), 0);
    isl::union_map written = none_, all = none_;
    for (const Use& use : uses) {
      const isl::map touches =
          use.reference->elements.apply_domain(coordinatesAt(nest_.statements[use.statement], levels));
      all = all.unite(touches);
      if (use.reference->writes) written = written.unite(touches);
    }
    return !written.apply_range(all.reverse()).every_map([&](isl::map pairs) {
      for (std::size_t outer = 0; outer < level; ++outer) pairs = equalAt(pairs, outer);
      return pairs.is_subset(equalAt(pairs, level));
    });
  }

  /// Copies of an array are not worth their room in a loop that other arrays keep in order anyway.
  bool isInOrder(std::size_t loop, std::size_t level) {
    const auto isInside = [&](std::size_t index) {
      return std::ranges::count(nest_.statements[index].loops, loop) > 0;
    };
    for (std::size_t array = 0; array < nest_.arrays.size(); ++array)
      if (!webs_.contains(array) && !nest_.arrays[array].isTemporary &&
          carries(usesOf(array, isInside), level))
        return true;
    return false;
  }

  /// From the instances that write an element of the array last, to that element.
  isl::union_map lastWrites(std::size_t array) {
    const std::vector<Use> uses = usesOf(array);
    const isl::union_map writes = touched(uses, &Reference::writes), order = times(uses);
    return writes.reverse()
        .apply_range(order)
        .lexmax()
        .apply_range(order.reverse())
        .reverse()
        .intersect(writes);
  }

  std::size_t addTemporary(std::size_t original) {
    const Array array = nest_.arrays[original];
    nest_.arrays.push_back(
        {.name = array.name, .isTemporary = true, .element = array.element, .scalar = array.scalar});
    return nest_.arrays.size() - 1;
  }

  void move(const std::vector<Use>& uses, std::size_t temporary, const std::vector<std::size_t>& levels,
            const isl::union_map& last) {
    for (const Use& use : uses) {
      Reference& reference = *use.reference;
      const Reference original = reference;
      const isl::map coordinates = coordinatesAt(nest_.statements[use.statement], levels);
      reference.array = temporary;
      reference.elements =
          isl::manage(isl_map_flat_range_product(coordinates.copy(), original.elements.copy()))
              .set_range_tuple(fmt::format("A{}", temporary));
      if (!reference.writes) continue;
      const isl::set copying =
          last.extract_map(original.elements.space()).intersect(original.elements).domain().coalesce();
      if (!copying.is_empty()) addCopy(use.statement, copying, reference, original);
    }
  }

  void addCopy(std::size_t index, const isl::set& domain, const Reference& from, const Reference& to) {
    const Statement& writer = nest_.statements[index];
    Statement copy{.domain = domain, .loops = writer.loops};
    for (const Binding& binding : writer.bindings)
      if (binding.value && !binding.isAssigned && !to.where.empty()) copy.bindings.push_back(binding);
    copy.references = {{from.array, from.elements.intersect_domain(domain), {}, true, false, true, true},
                       {to.array, to.elements.intersect_domain(domain), to.where, false, true, true, true}};
    copies_.emplace_back(index, std::move(copy));
  }

  void expandScalar(std::size_t array, const std::vector<Web>& webs) {
    const bool isLive = nest_.arrays[array].copiesOut;
    const isl::union_map last = isLive ? lastWrites(array) : none_;
    // Copying in a variable that has no value yet would draw a warning, so a guard is better if one will do.
    const auto isSurelySet = [&] { return ruleOut(region_.inputs.known().subtract(whenAny(last))); };
    bool& copiesIn = nest_.arrays[array].copiesIn;
    copiesIn = copiesIn && (std::ranges::any_of(webs, &Web::isExposed) || (isLive && !isSurelySet()));
    for (const Web& web : webs) {
      if (web.isExposed || (isLive && web.depth == 0)) continue;
      std::vector<std::size_t> levels(web.depth);
      std::iota(levels.begin(), levels.end(), 0);
      move(usesOf(array, web), addTemporary(array), levels, last);
    }
  }

  void expandScratch(std::size_t array, const std::vector<Web>& webs) {
    const analysis::Group& group = *region_.wholeGroups.at(array);
    const ir::Variable* variable = region_.symbols[group.base].variable;
    const bool isFresh = variable && region_.walked.hoisted.contains(variable);
    const auto mayWrap = [&](const analysis::Access* access) { return region_.mayWrap.contains(access); };
    const bool isReadAgain =
        readAgain_.contains(array) || std::ranges::any_of(group.all, mayWrap) || mayRunOtherTrips();
    const bool isLive = region_.memory.isLive(group) || (isReadAgain && !isFresh);
    std::optional<isl::union_map> last;
    for (const Web& web : webs) {
      const std::vector<Use> uses = usesOf(array, web);
      std::vector<std::size_t> levels;
      for (std::size_t level = 0; level < web.depth; ++level)
        if (carries(uses, level) && !isInOrder(nest_.statements[web.statements[0]].loops[level], level))
          levels.push_back(level);
      if (levels.empty()) continue;
      if (!last) last = isLive ? lastWrites(array) : none_;
      move(uses, addTemporary(array), levels, *last);
    }
    if (!isLive) nest_.arrays[array].isTemporary = true;
  }

  void insertAfter(std::size_t index, Statement copy) {
    copy.positions = nest_.statements[index].positions;
    const std::size_t depth = copy.loops.size();
    for (Statement& other : nest_.statements)
      if (other.positions.size() > depth && other.positions[depth] > copy.positions[depth] &&
          std::equal(copy.positions.begin(), copy.positions.end() - 1, other.positions.begin()))
        ++other.positions[depth];
    ++copy.positions[depth];
    nest_.statements.push_back(std::move(copy));
  }

  Extraction& region_;
  Nest& nest_;
  const isl::union_map none_;
  std::map<std::size_t, std::vector<Web>> webs_;
  /// Arrays whose old values the original loops may read, in a later run for which the guards fail.
  std::set<std::size_t> readAgain_;
  std::vector<std::pair<std::size_t, Statement>> copies_; ///< Each with the statement that it follows.
};

} // namespace

void expand(Extraction& region) { Expander(region).run(); }

} // namespace heddle::strategy::affine

#include "search/genetic/trials.h"

#include <bit>
#include <utility>

namespace heddle::search::genetic {

Trials::Trials(Space& space, const Axes& axes, Grain grain, std::size_t budget)
    : space(space), axes(axes), archive(axes, grain), budget_(budget), seen_(std::bit_ceil(2 * budget)) {}

Trials::Verdict Trials::tryOut(Individual& individual) {
  Reader reader(individual.chromosome);
  return judge(individual, reader);
}

Trials::Verdict Trials::tryAny(Individual& individual, Random& random) {
  Reader reader(individual.chromosome, random);
  return judge(individual, reader);
}

void Trials::tryAll() {
  Individual individual{space.blank()};
  do {
    Reader reader(individual.chromosome);
    space.decode(reader);
    if (evaluate(individual)) archive.offer(individual);
  } while (advance(individual.chromosome));
}

Harvest Trials::harvest() {
  Menu front;
  for (Individual& individual : archive.takeAll()) {
    Reader reader(individual.chromosome);
    space.decode(reader);
    front.push_back(space.option(individual.outcome));
  }
  return {std::move(front), std::move(samples_), statistics};
}

Trials::Verdict Trials::judge(Individual& individual, Reader& reader) {
  space.decode(reader);
  if (spent_ >= budget_ || !isNew(individual.chromosome.hash())) {
    ++repeats_;
    return Verdict::Repeated;
  }
  ++spent_;
  return evaluate(individual) ? Verdict::Legal : Verdict::Illegal;
}

bool Trials::evaluate(Individual& individual) {
  ++statistics.individuals;
  const std::optional<Outcome> outcome = space.evaluate();
  if (!outcome) return false;
  individual.outcome = *outcome;
  individual.point = axes.pointOf(*outcome);
  archive.time(individual);
  if (statistics.individuals >> samples_.size() > 0) samples_.push_back(space.option(*outcome));
  return true;
}

bool Trials::isNew(std::uint64_t hash) {
  const std::size_t mask = seen_.size() - 1;
  std::size_t slot = hash & mask;
  const auto mark = static_cast<std::uint32_t>(hash >> 32);
  while (seen_[slot] != 0 && seen_[slot] != mark) slot = (slot + 1) & mask;
  return std::exchange(seen_[slot], mark) == 0;
}

} // namespace heddle::search::genetic

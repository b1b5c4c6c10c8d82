#include "search/genetic/chromosome.h"

#include <algorithm>
#include <bit>

namespace heddle::search::genetic {
namespace {

/// Each family is as likely as the next, so that a pipeline's many cuts do not crowd out its batch size.
int anyFamily(const Chromosome& chromosome, Random& random) {
  unsigned families = 0;
  for (const Choice& choice : chromosome.choices) families |= 1U << choice.family;
  for (std::size_t skipped = random.below(std::popcount(families)); skipped > 0; --skipped)
    families &= families - 1;
  return std::countr_zero(families);
}

const Choice& anyOf(int family, const Chromosome& chromosome, Random& random) {
  std::size_t members = 0;
  for (const Choice& choice : chromosome.choices) members += choice.family == family;
  std::size_t skipped = random.below(members);
  const Choice* choice = chromosome.choices.data();
  while (choice->family != family || skipped-- > 0) ++choice;
  return *choice;
}

/// It may leave the gene too large. The room may be there once another gene has given it up.
void add(Gene& gene, int step) { gene = std::max(gene + step, 0); }

void redraw(Gene& gene, int count, Random& random) { gene = (gene + 1 + random.below(count - 1)) % count; }

void nudge(Gene& gene, int count, Random& random) {
  const int step = 1 + static_cast<int>(random.below(1 + gene / 4));
  add(gene, gene == 0 || (gene + 1 < count && random.chance(0.5)) ? step : -step);
}

/// As when a core passes from one stage to another.
void trade(Gene& from, Gene& to) {
  add(from, -1);
  add(to, 1);
}

/// As when all threads slow down, which keeps them balanced.
void shiftFamily(int family, Chromosome& chromosome, int step) {
  for (const Choice& choice : chromosome.choices)
    if (choice.family == family) add(chromosome.genes[choice.index], step);
}

} // namespace

std::uint64_t Chromosome::hash() const {
  std::uint64_t bits = 1;
  for (const Choice& choice : choices)
    bits = (std::rotl(bits, 23) + genes[choice.index]) * 0x9e3779b97f4a7c15;
  return scramble(bits) | std::uint64_t{1} << 63;
}

Reader::Reader(Chromosome& chromosome, Random& random) : Reader(chromosome) {
  random_ = &random;
  density_ = std::min(0.1 + 1.3 * random.fraction(), 1.0);
}

Gene Reader::draw(int count) {
  const Gene gene = random_->chance(density_) ? random_->below(count) : 0;
  rarity_ /= density_ / count + (gene == 0 ? 1 - density_ : 0);
  return gene;
}

void mutateGenes(Chromosome& chromosome, Random& random) {
  if (chromosome.choices.empty()) return;
  const int family = anyFamily(chromosome, random);
  const Choice& choice = anyOf(family, chromosome, random);
  Gene& gene = chromosome.genes[choice.index];
  const double way = random.fraction();
  if (way < 0.1) return shiftFamily(family, chromosome, random.chance(0.5) ? 1 : -1);
  if (way < 0.3) {
    Gene& other = chromosome.genes[anyOf(family, chromosome, random).index];
    if (other != gene) return way < 0.2 ? trade(gene, other) : std::swap(gene, other);
  }
  way < 0.65 ? nudge(gene, choice.count, random) : redraw(gene, choice.count, random);
}

void crossOver(Chromosome& child, const Chromosome& other, Random& random) {
  if (other.choices.empty()) return;
  const std::size_t cut = other.choices[random.below(other.choices.size())].index;
  const bool takesRight = random.chance(0.5);
  const std::size_t from = takesRight ? cut : 0, to = takesRight ? other.genes.size() : cut + 1;
  std::copy(other.genes.data() + from, other.genes.data() + to, child.genes.data() + from);
}

bool advance(Chromosome& chromosome) {
  for (; !chromosome.choices.empty(); chromosome.choices.pop_back()) {
    const Choice& last = chromosome.choices.back();
    Gene& gene = chromosome.genes[last.index];
    if (++gene < last.count) return true;
    gene = 0;
  }
  return false;
}

} // namespace heddle::search::genetic

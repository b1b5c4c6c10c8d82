// Chromosomes, and the operators that need not know what their genes mean.
//
// A strategy decodes a chromosome by asking a Reader for one gene after another, each time saying how many
// values are legal after what it has read so far. That one function then serves four ends: a gene that is too
// large is lowered, which repairs an offspring; genes can be drawn as they are asked for; the questions lead
// from each legal chromosome to the next; and their product tells the size of the space.
#pragma once

#include "search/genetic/random.h"

#include <vector>

namespace heddle::search::genetic {

using Gene = std::uint16_t;
using Genes = std::vector<Gene>;

/// Where a gene lies. The genes of a family answer one question, each for another part, stage or task.
struct Locus {
  std::uint32_t index = 0;
  std::uint8_t family = 0;

  Locus operator+(std::size_t offset) const { return {static_cast<std::uint32_t>(index + offset), family}; }
};

/// A gene that had more than one legal value.
struct Choice {
  std::uint32_t index = 0;
  Gene count = 0;
  std::uint8_t family = 0;
};

struct Chromosome {
  Genes genes;
  std::vector<Choice> choices; ///< As last read. The other genes are dormant, and keep their values.

  /// The same for chromosomes that differ only in dormant genes. Its top bit is set.
  std::uint64_t hash() const;
};

class Reader {
public:
  explicit Reader(Chromosome& chromosome) : chromosome_(chromosome) { chromosome.choices.clear(); }
  /// Makes the genes up. A share of them, itself random, is 0, which is always the plainest value.
  Reader(Chromosome& chromosome, Random& random);

  /// A value below `count`.
  [[gnu::always_inline]] int read(Locus locus, int count) {
    Gene& gene = chromosome_.genes[locus.index];
    if (count <= 1) return gene = 0;
    if (random_) gene = draw(count);
    if (gene >= count) gene = count - 1;
    chromosome_.choices.push_back({locus.index, static_cast<Gene>(count), locus.family});
    return gene;
  }

  /// One over the probability of what was made up. Its mean is the number of legal chromosomes.
  double rarity() const { return rarity_; }

private:
  Gene draw(int count);

  Chromosome& chromosome_;
  Random* random_ = nullptr;
  double density_ = 1;
  double rarity_ = 1;
};

/// Changes one gene, or several of one family.
void mutateGenes(Chromosome& chromosome, Random& random);

/// Cuts both at one position, and gives `child` one side of `other`.
void crossOver(Chromosome& child, const Chromosome& other, Random& random);

/// Steps to the next legal chromosome after one that has been read. All zeros is the first. False at the end.
bool advance(Chromosome& chromosome);

} // namespace heddle::search::genetic

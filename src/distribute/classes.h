// The objects that distributed loops use, each with a bit by which generated code names it to the runtime.
#pragma once

#include "analysis/effects.h"
#include "ir/builder.h"

#include <map>

namespace heddle::distribute {

/// What some code does to the classes, as sets of bits.
struct Use {
  std::uint64_t read = 0;
  std::uint64_t written = 0;

  Use& operator|=(const Use& other) { return read |= other.read, written |= other.written, *this; }
  explicit operator bool() const { return (read | written) != 0; }
};

/// Objects share a bit when there are many. Those on the stack get none, since they are gathered after each
/// loop.
class Classes {
public:
  void add(const analysis::ObjectSet& objects, bool isWritten);

  std::uint64_t of(const analysis::ObjectSet& objects) const;
  /// Leaves out the reads of what no other rank writes.
  Use of(const analysis::ObjectSet& read, const analysis::ObjectSet& written) const;
  Use of(const analysis::Effects& effects) const { return of(effects.reads, effects.writes); }
  /// Whether some distributed loop writes one of them.
  bool mayBeAway(const analysis::ObjectSet& objects) const { return (of(objects) & written_) != 0; }

  const std::map<const analysis::Object*, std::uint64_t>& all() const { return bits_; }

private:
  std::map<const analysis::Object*, std::uint64_t> bits_;
  std::uint64_t written_ = 0;
};

/// `heddle_fetch(…)`.
const ir::Expr* fetchCall(const ir::Builder& build, const Use& use);
const ir::Expr* bitsOf(const ir::Builder& build, std::uint64_t bits);

} // namespace heddle::distribute

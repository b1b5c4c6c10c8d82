#include "distribute/classes.h"

#include <fmt/format.h>

namespace heddle::distribute {

using analysis::Object;

void Classes::add(const analysis::ObjectSet& objects, bool isWritten) {
  // The runtime keeps the last bit for itself.
  constexpr std::size_t usable = 63;
  for (const Object* object : objects)
    if (object->kind == Object::Kind::Heap || (object->variable && !object->variable->isLocal()))
      bits_.emplace(object, std::uint64_t(1) << bits_.size() % usable);
  if (isWritten) written_ |= of(objects);
}

std::uint64_t Classes::of(const analysis::ObjectSet& objects) const {
  std::uint64_t bits = 0;
  for (const Object* object : objects)
    if (const auto found = bits_.find(object); found != bits_.end()) bits |= found->second;
  return bits;
}

Use Classes::of(const analysis::ObjectSet& read, const analysis::ObjectSet& written) const {
  return {of(read) & written_ & ~of(written), of(written)};
}

const ir::Expr* bitsOf(const ir::Builder& build, std::uint64_t bits) {
  return bits == 0 ? build.integer(0) : build.named(fmt::format("{:#x}u", bits));
}

const ir::Expr* fetchCall(const ir::Builder& build, const Use& use) {
  return build.call("heddle_fetch", {bitsOf(build, use.read), bitsOf(build, use.written)});
}

} // namespace heddle::distribute

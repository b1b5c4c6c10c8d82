// libFuzzer's entry. HEDDLE_READER names the reader.
#include "readers.h"

#include "support/error.h"

#include <algorithm>
#include <cstdlib>

namespace heddle::fuzz {
namespace {

const Reader& chosenReader() {
  const char* name = std::getenv("HEDDLE_READER");
  const auto found = std::ranges::find(readers(), std::string_view(name ? name : ""), &Reader::name);
  if (found == readers().end()) throw InputError("HEDDLE_READER must name a folder of tests/fuzz/corpus");
  return *found;
}

} // namespace
} // namespace heddle::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const heddle::fuzz::Reader& reader = heddle::fuzz::chosenReader();
  reader.accepts({bytes, size});
  return 0;
}

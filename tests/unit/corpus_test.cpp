// Replays the fuzzer's seeds and reduced cases. Each is in the folder `accepted` or `refused`.
#include "../fuzz/readers.h"
#include "support/files.h"

#include <gmock/gmock.h>

namespace heddle {
namespace {

void replay(const std::string& folder, bool isAccepted) {
  for (const fuzz::Reader& reader : fuzz::readers())
    for (const fs::path& file :
         fs::directory_iterator(fs::path(HEDDLE_SOURCE_DIR) / "tests/fuzz/corpus" / reader.name / folder)) {
      SCOPED_TRACE(file.string());
      EXPECT_NO_THROW(EXPECT_EQ(reader.accepts(readFile(file)), isAccepted));
    }
}

TEST(Corpus, GoodFilesAreRead) { replay("accepted", true); }

TEST(Corpus, BadFilesGetAMessage) { replay("refused", false); }

} // namespace
} // namespace heddle

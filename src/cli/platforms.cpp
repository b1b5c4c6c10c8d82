#include "cli/platforms.h"

#include "support/error.h"
#include "support/files.h"

#include <fmt/format.h>

namespace heddle::cli {

model::Platform loadPlatform(const std::string& nameOrFile) {
  if (nameOrFile.empty() || nameOrFile == "host") return model::uncalibratedHost();
  std::string names = "host";
  for (const auto& [file, text] : platformFiles()) {
    const std::string name = fs::path(file).stem();
    if (name == nameOrFile) return model::readPlatform(text, std::string(file));
    names += ", " + name;
  }
  if (!fs::exists(nameOrFile))
    throw InputError(fmt::format("the platform '{}' is neither a file nor one of: {}", nameOrFile, names));
  return model::readPlatform(readFile(nameOrFile), nameOrFile);
}

} // namespace heddle::cli

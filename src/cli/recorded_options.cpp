#include "cli/recorded_options.h"

#include "cli/status.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace heddle::cli {
namespace {

bool holdsEverywhere(std::string_view option) {
  return option.starts_with("--heddle-skip=") || option.starts_with("--heddle-effects=") ||
         (option.starts_with("--heddle-reassociate=") && contains(option, ":"));
}

} // namespace

Words optionsToRecord(const Request& request) {
  static const Words namingFiles{"--heddle-plan", "--heddle-effects", "--heddle-profile",
                                 "--heddle-platform"};
  Words options;
  for (const std::string& option : request.ownOptions) {
    const auto [name, value] = llvm::StringRef(option).split('=');
    std::error_code ignored;
    if (llvm::is_contained(namingFiles, name) && fs::is_regular_file(value.str(), ignored))
      options.push_back(name.str() + '=' + fs::canonical(value.str()).string());
    else if (name != "--heddle-report")
      options.push_back(option);
  }
  return options;
}

Request withRecordedOptions(const Request& link, const LinkInputs& inputs) {
  const bool hasOnlyMembers = std::ranges::all_of(inputs.objects(), &LinkInputs::Object::isMember);
  const auto isShared = [&](const std::string& option) {
    return std::ranges::all_of(inputs.objects(), [&](const LinkInputs::Object& object) {
      return !object.record || (object.isMember && !hasOnlyMembers) ||
             llvm::is_contained(object.record->options, option);
    });
  };
  const Words own = optionsToRecord(link);
  Words added;
  for (const LinkInputs::Object& object : inputs.objects())
    for (const std::string& option : object.record ? object.record->options : Words())
      if (option.starts_with("--heddle-") && option != "--heddle-help" && !llvm::is_contained(own, option) &&
          !llvm::is_contained(added, option) && (holdsEverywhere(option) || isShared(option)))
        added.push_back(option);
  if (added.empty()) return link;
  try {
    return readRequest(Words{"cc"} + added + link.ownOptions + link.compilerArguments).value_or(link);
  } catch (const UsageError&) {
    return link;
  } catch (const InputError&) {
    return link;
  }
}

bool hasOptionsOf(const Request& link, const ObjectRecord& record) {
  const Words options = optionsToRecord(link);
  return std::ranges::all_of(record.options,
                             [&](const std::string& option) { return llvm::is_contained(options, option); });
}

} // namespace heddle::cli

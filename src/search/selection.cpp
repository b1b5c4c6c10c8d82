#include "search/selection.h"

#include <algorithm>

namespace heddle::search {
namespace {

bool namesFile(const LineRef& ref, const std::string& path) {
  const std::string wanted = std::filesystem::path(ref.file).lexically_normal().string();
  const std::string full = std::filesystem::absolute(path).lexically_normal().string();
  return ref.file == path || full == std::filesystem::absolute(wanted).lexically_normal() ||
         full.ends_with("/" + wanted);
}

} // namespace

bool matches(const std::vector<LineRef>& refs, const ir::Location& location) {
  return std::ranges::any_of(refs, [&](const LineRef& ref) {
    return ref.line == location.line && namesFile(ref, location.file->path);
  });
}

std::vector<LineRef> unmatchedRefs(const ir::Program& program, const Options& options,
                                   const std::vector<Verdict>& verdicts) {
  std::vector<LineRef> unmatched;
  for (const auto* refs : {&options.only, &options.skip, &options.reassociate})
    for (const LineRef& ref : *refs) {
      const bool isHere = std::ranges::any_of(
          program.units, [&](const ir::Unit* unit) { return namesFile(ref, unit->file->path); });
      if (isHere && std::ranges::none_of(
                        verdicts, [&](const Verdict& verdict) { return matches({ref}, verdict.location); }))
        unmatched.push_back(ref);
    }
  return unmatched;
}

} // namespace heddle::search

#include "report/encapsulation.h"

#include "report/json_parts.h"

namespace heddle::report {

std::string listNotes(const transform::Encapsulation& result, const Diagnostics& diagnostics) {
  std::string text;
  for (const auto& [location, message] : result.notes)
    text += diagnostics.withExcerpt(location, note, message);
  return text;
}

std::string toJson(const transform::Encapsulation& result, const std::vector<Untouched>& untouched,
                   const Written& written) {
  const auto list = [](const std::vector<transform::Encapsulation::Entry>& entries, const char* key) {
    return arrayOf(entries,
                   [&](const auto& entry) { return placed(entry.location, {{key, encode(entry.text)}}); });
  };
  Json object = Json::parse(toJson({search::Outcome(), untouched, &written}));
  object.erase("loops");
  object["functions"] = list(result.functions, "name");
  object["notes"] = list(result.notes, "message");
  return object.dump(2) + '\n';
}

} // namespace heddle::report

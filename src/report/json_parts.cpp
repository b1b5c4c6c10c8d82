#include "report/json_parts.h"

#include "support/text.h"

namespace heddle::report {

Json encode(const std::string& text) { return toUtf8(text); }

Json placed(const ir::Location& location, const Json& rest) {
  Json object = {{"file", location ? encode(location.file->path) : Json()},
                 {"line", location ? Json(location.line) : Json()},
                 {"column", location ? Json(location.column) : Json()}};
  object.update(rest);
  return object;
}

Json encode(const analysis::Refusal& refusal) {
  const auto encodeEvidence = [](const analysis::Evidence& evidence) {
    return placed(evidence.location, {{"message", encode(evidence.message)}});
  };
  return {{"reason", nameOf(refusal.reason)},
          {"message", encode(refusal.message)},
          {"culprit", encode(refusal.culprit)},
          {"evidence", arrayOf(refusal.evidence, encodeEvidence)},
          {"remedy", encode(refusal.remedy)}};
}

} // namespace heddle::report

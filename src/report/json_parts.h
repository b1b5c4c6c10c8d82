// What the JSON outputs have in common. Private to this folder.
#pragma once

#include "analysis/refusal.h"

#include <nlohmann/json.hpp>

namespace heddle::report {

using Json = nlohmann::ordered_json;

/// Text that is not UTF-8 is read as Latin-1.
Json encode(const std::string& text);
Json encode(const analysis::Refusal& refusal);

/// An object that starts with `file`, `line` and `column`, all null if there is no location.
Json placed(const ir::Location& location, const Json& rest);

template <class Items, class Encode> Json arrayOf(Items&& items, Encode encodeItem) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(encodeItem(item));
  return array;
}

/// The same for items that `encode` above takes.
template <class Items> Json arrayOf(const Items& items) {
  return arrayOf(items, [](const auto& item) { return encode(item); });
}

} // namespace heddle::report

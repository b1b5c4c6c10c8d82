#include "frontend/local_names.h"

#include <ranges>

namespace heddle::frontend {
namespace {

namespace tok = clang::tok;

template <class T> void addOnce(std::vector<const T*>& list, const T* item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

} // namespace

void LocalNames::declare(llvm::StringRef name, const LocalName& meaning) {
  if (!name.empty() && meaning.scope) names_[name][meaning.scope.first] = meaning;
}

void LocalNames::claim(Tokens tokens, ir::Mentions& mentions) {
  if (!tokens) return;
  for (int token = tokens.first; token <= tokens.last; ++token) {
    if (const auto child = claimed_.find(token); child != claimed_.end())
      token = child->second;
    else if (map_.is(token, tok::identifier))
      lookUp(token, mentions);
  }
  ignore(tokens);
}

void LocalNames::ignore(Tokens tokens) {
  if (tokens) claimed_[tokens.first] = tokens.last;
}

void LocalNames::lookUp(int token, ir::Mentions& mentions) const {
  const auto meanings = names_.find(map_.token(token).text);
  const auto follows = [&](auto... kinds) { return (map_.is(token - 1, kinds) || ...); };
  if (meanings == names_.end() || follows(tok::period, tok::arrow, tok::kw_goto)) return;
  const bool isTag = follows(tok::kw_struct, tok::kw_union, tok::kw_enum);
  for (const LocalName& name : meanings->second | std::views::values | std::views::reverse) {
    if (name.scope.first == token) return;
    if (name.isTag != isTag || !name.scope.contains(token)) continue;
    if (name.variable)
      addOnce(mentions.variables, name.variable);
    else
      addOnce(mentions.declarations, name.declaration);
    if (name.variable || name.declaration) return;
  }
}

} // namespace heddle::frontend

// Finds the `Mentions` of a function's nodes.
//
// A name can hide in many places that leave no node: `typeof`, array bounds, designators, attributes, the
// branches that `_Generic` drops. So this works on tokens. Children claim theirs before their parent, and
// each identifier that is left to a node is looked up among the declarations of the function. A parameter's
// name in a local prototype can be mistaken for a mention; no true mention is missed.
#pragma once

#include "frontend/source_map.h"

#include <llvm/ADT/StringMap.h>

namespace heddle::frontend {

struct LocalName {
  Tokens scope; ///< From the token that declares it.
  bool isTag = false;
  const ir::Variable* variable = nullptr;
  /// With neither this nor a variable, the scope is a guess, so the name does not hide any other.
  const ir::Stmt* declaration = nullptr;
};

class LocalNames {
public:
  explicit LocalNames(const SourceMap& map) : map_(map) {}

  void declare(llvm::StringRef name, const LocalName& meaning);
  /// Adds what the unclaimed ones among `tokens` name, and claims them all.
  void claim(Tokens tokens, ir::Mentions& mentions);
  /// Claims tokens that name nothing, or only what the tree shows.
  void ignore(Tokens tokens);

private:
  void lookUp(int token, ir::Mentions& mentions) const;

  const SourceMap& map_;
  llvm::StringMap<std::map<int, LocalName>> names_; ///< By the token that declares them.
  llvm::DenseMap<int, int> claimed_;                ///< From a first token to the last.
};

} // namespace heddle::frontend

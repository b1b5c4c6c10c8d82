// A profile, tied to the nodes of the program that it was made from.
#pragma once

#include "model/profile.h"

#include <map>

namespace heddle::model {

/// A context is an index into the profile's nodes.
class Measured {
public:
  /// All null for the root, and where the program lacks the function.
  struct Code {
    const ir::Function* function = nullptr;
    const ir::Node* node = nullptr;
    const ir::Stmt* stmt = nullptr; ///< One of these two is `node`.
    const ir::Expr* call = nullptr;
  };

  Measured(const Profile& profile, const ir::Program& program);

  const Profile::Node& operator[](std::size_t context) const { return profile_.nodes[context]; }
  std::size_t size() const { return code_.size(); }
  const Code& code(std::size_t context) const { return code_[context]; }
  /// What it took apart from its children.
  double ownSeconds(std::size_t context) const;

  double total() const { return profile_.nodes.front().seconds; }
  /// In all contexts, as far as it or code in it was timed.
  double seconds(const ir::Stmt& stmt) const;
  /// The mean for a run, if the loop was counted.
  std::optional<double> trips(const ir::Stmt& loop) const;

private:
  const Profile& profile_;
  std::vector<Code> code_;
  std::multimap<const ir::Node*, std::size_t> contexts_;
  std::map<const ir::Stmt*, double> trips_;
};

/// The statements and expressions of `root`, itself included.
std::vector<const ir::Node*> nodesIn(const ir::Stmt& root);

} // namespace heddle::model

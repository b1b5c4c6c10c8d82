// A progress bar on stderr, if that is a terminal.
#pragma once

#include <string_view>

namespace heddle::cli {

/// The bar is wiped when this goes.
class Progress {
public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// `share` is of the whole job.
  void show(std::string_view stage, double share) const;

private:
  bool isShown_;
};

} // namespace heddle::cli

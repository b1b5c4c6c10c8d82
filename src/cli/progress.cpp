#include "cli/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <unistd.h>

namespace heddle::cli {
namespace {

constexpr int barWidth = 30;
constexpr int stageWidth = 24;

} // namespace

Progress::Progress() : isShown_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (isShown_) std::cerr << fmt::format("{:{}}\r", "", barWidth + stageWidth + 3) << std::flush;
}

void Progress::show(std::string_view stage, double share) const {
  const std::string done(std::size_t(std::clamp(share, 0.0, 1.0) * barWidth), '#');
  if (isShown_) std::cerr << fmt::format("[{:{}}] {:{}}\r", done, barWidth, stage, stageWidth) << std::flush;
}

} // namespace heddle::cli

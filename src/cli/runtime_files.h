// The sources in runtime/, which the build puts into the program (cmake/Embed.cmake).
#pragma once

#include <span>
#include <string_view>

namespace heddle::cli {

struct RuntimeFile {
  std::string_view name;
  std::string_view text;
};

std::span<const RuntimeFile> runtimeFiles();
/// What `emit=mpi` builds with as well.
std::span<const RuntimeFile> mpiFiles();
/// What `--board` builds with as well.
std::span<const RuntimeFile> boardFiles();
/// What only `heddle profile` builds with.
std::span<const RuntimeFile> probeFiles();

/// The one file to compile, and the one that generated code includes.
inline constexpr std::string_view runtimeSource = "heddle.c";
inline constexpr std::string_view runtimeHeader = "heddle.h";

} // namespace heddle::cli

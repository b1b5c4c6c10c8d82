#include "cli/trial.h"

#include "support/process.h"

#include <fmt/format.h>

#include <chrono>
#include <utility>

namespace heddle::cli {
namespace {

std::optional<std::string> contentsOf(const fs::path& file) {
  return fs::exists(file) ? std::optional(readFile(file)) : std::nullopt;
}

} // namespace

Trial::Trial(const std::string& command, const Words& outputFiles)
    : command_(replaceAll(command, "{}", shellQuote((directory_ / "program").string()))) {
  for (const std::string& name : outputFiles) initial_[name] = contentsOf(name);
}

RunResult Trial::run(const fs::path& program, Timeout timeout) {
  restore(initial_);
  fs::remove(directory_ / "program");
  fs::create_hard_link(program, directory_ / "program");
  const auto start = std::chrono::steady_clock::now();
  const int status = heddle::run({.words = {"/bin/sh", "-c", command_},
                                  .input = "/dev/null",
                                  .output = directory_ / "stdout",
                                  .errors = directory_ / "stderr",
                                  .timeout = timeout});
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  RunResult result{
      status, readFile(directory_ / "stdout"), readFile(directory_ / "stderr"), {}, time.count()};
  for (const auto& [name, before] : initial_) result.files[name] = contentsOf(name);
  return result;
}

std::optional<std::string> Trial::listenTo(const fs::path& program, const Words& settings, Timeout timeout) {
  const fs::path script = directory_ / "listener";
  const fs::path heard = directory_ / "heard";
  fs::remove(heard);
  writeFile(script, fmt::format("#!/bin/sh\nexec env {} \"$@\" 2>>{}\n", shellJoin(settings + Words{program}),
                                shellQuote(heard.string())));
  fs::permissions(script, fs::perms::owner_all);
  run(script, timeout);
  if (fs::exists(heard)) return readFile(heard);

  // An emulator cannot start a script. The program's statistics then show that it ran.
  const std::string command =
      std::exchange(command_, fmt::format("export {}\n{}", shellJoin(settings), command_));
  const std::string errors = run(program, timeout).errors;
  command_ = command;
  return contains(errors, " parallel=") ? std::optional(errors) : std::nullopt;
}

void Trial::restore(const Snapshot& files) {
  for (const auto& [name, bytes] : files) {
    if (contentsOf(name) == bytes) continue;
    if (bytes)
      writeFile(name, *bytes);
    else
      fs::remove(name);
  }
}

} // namespace heddle::cli

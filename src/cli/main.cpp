#include "cli/commands.h"
#include "cli/status.h"
#include "support/error.h"

namespace heddle::cli {
namespace {

int dispatch(const Words& arguments) {
  const std::optional<Request> request = readRequest(arguments);
  if (!request) return status::done;
  switch (request->command) {
  case Request::Command::Calibrate: return calibrate(*request);
  case Request::Command::Cc: return cc(*request);
  case Request::Command::Encapsulate: return encapsulate(*request);
  case Request::Command::Explain: return explain(*request);
  case Request::Command::Explore: return explore(*request);
  case Request::Command::Parallelize: return parallelize(*request);
  case Request::Command::Partition: return partitionGraph(*request);
  case Request::Command::Profile: return profile(*request);
  case Request::Command::Simulate: return simulate(*request);
  case Request::Command::Verify: return verify(*request);
  }
  bug("a command that nothing runs");
}

/// `heddle-cc` is a link to this program, for places that take a compiler without arguments.
Words argumentsOf(int argc, char** argv) {
  const bool isCc = fs::path(argv[0]).filename() == "heddle-cc";
  return (isCc ? Words{"cc"} : Words{}) + Words(argv + 1, argv + argc);
}

} // namespace
} // namespace heddle::cli

int main(int argc, char** argv) {
  using namespace heddle::cli;
  return statusOf([&] { return dispatch(argumentsOf(argc, argv)); });
}

#include "cli/status.h"

#include "plan/place.h"
#include "report/diagnostic.h"
#include "support/error.h"
#include "support/files.h"

#include <iostream>
#include <unistd.h>

namespace heddle::cli {
namespace {

int fail(int status, std::string_view label, const std::exception& error) {
  const report::Diagnostics diagnostics(report::wantsColour(stderr));
  std::cerr << diagnostics.line({}, {label, report::Tone::Error}, error.what());
  return status;
}

} // namespace

int statusOf(const std::function<int()>& command) {
  try {
    const int result = command();
    if (!std::cout.flush()) throw InputError("cannot write to stdout");
    throwIfInterrupted();
    return result;
  } catch (const Interrupted& interrupted) {
    std::raise(interrupted.signal);
    return status::failed;
  } catch (const CompilerError& error) {
    std::cerr << error.what();
    return status::failed;
  } catch (const UsageError& error) {
    return fail(status::usage, "error", error);
  } catch (const plan::PlanError& error) {
    const report::Diagnostics diagnostics(report::wantsColour(stderr));
    std::cerr << diagnostics.withExcerpt(error.location(), report::error, error.what());
    return status::failed;
  } catch (const InputError& error) {
    return fail(status::failed, "error", error);
  } catch (const fs::filesystem_error& error) {
    return fail(status::failed, "error", error);
  } catch (const std::exception& error) {
    return fail(status::bug, "internal error", error);
  }
}

void reportCrash(int /*signal*/) {
  constexpr std::string_view message = "heddle: internal error: the analysis crashed\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(status::bug);
}

} // namespace heddle::cli

// Pieces of work that wait for each other, done on several threads.
#pragma once

#include <functional>
#include <vector>

namespace heddle::search::genetic {

using JobId = std::size_t;

struct Job {
  std::function<void()> work;
  std::vector<JobId> needs; ///< Earlier jobs.
  double weight = 1;        ///< Its part in the progress.
};

/// On up to `threads` threads, counting the caller. `onProgress`, if set, is told the share of the weight
/// that is done, by one thread at a time. If it or a job throws, no more jobs start, and the caller gets the
/// exception.
void runJobs(const std::vector<Job>& jobs, unsigned threads, const std::function<void(double)>& onProgress);

} // namespace heddle::search::genetic

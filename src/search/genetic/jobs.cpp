#include "search/genetic/jobs.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <queue>
#include <system_error>
#include <thread>

namespace heddle::search::genetic {
namespace {

class Crew {
public:
  Crew(const std::vector<Job>& jobs, const std::function<void(double)>& onProgress)
      : jobs_(jobs), onProgress_(onProgress), waitsFor_(jobs.size()), followers_(jobs.size()),
        left_(jobs.size()) {
    for (JobId id = 0; id < jobs.size(); ++id) {
      weight_ += jobs[id].weight;
      waitsFor_[id] = jobs[id].needs.size();
      for (const JobId need : jobs[id].needs) followers_[need].push_back(id);
      if (waitsFor_[id] == 0) ready_.push(id);
    }
  }

  void work() {
    try {
      while (const std::optional<JobId> id = take()) {
        jobs_[*id].work();
        finish(*id);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  void rethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  std::optional<JobId> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || left_ == 0 || !ready_.empty(); });
    if (failure_ || left_ == 0) return {};
    const JobId id = ready_.front();
    ready_.pop();
    return id;
  }

  void finish(JobId id) {
    const std::lock_guard lock(mutex_);
    for (const JobId follower : followers_[id])
      if (--waitsFor_[follower] == 0) ready_.push(follower);
    --left_;
    done_ += jobs_[id].weight;
    changed_.notify_all();
    if (onProgress_ && !failure_) onProgress_(left_ == 0 ? 1 : std::min(done_ / weight_, 1.0));
  }

  const std::vector<Job>& jobs_;
  const std::function<void(double)>& onProgress_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::size_t> waitsFor_;
  std::vector<std::vector<JobId>> followers_;
  std::queue<JobId> ready_;
  std::size_t left_;
  double weight_ = 0;
  double done_ = 0;
  std::exception_ptr failure_;
};

} // namespace

void runJobs(const std::vector<Job>& jobs, unsigned threads, const std::function<void(double)>& onProgress) {
  Crew crew(jobs, onProgress);
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min<std::size_t>(threads, jobs.size()))
      helpers.emplace_back([&] { crew.work(); });
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): fewer threads do the same work.
  }
  crew.work();
  helpers.clear();
  crew.rethrowFailure();
}

} // namespace heddle::search::genetic

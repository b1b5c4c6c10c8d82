// Tasks. The chromosome gives each part its task, says which task the caller does, and then gives each task
// its core and each part what runs inside it.
//
// Parts are read from the heaviest down, and each joins an earlier part's task or opens the next one. So no
// two chromosomes differ only in how they number the tasks, and moving a light part renumbers nothing.
#include "search/genetic/space.h"

#include <algorithm>
#include <numeric>

namespace heddle::search::genetic {
namespace {

class TasksSpace : public Space {
public:
  explicit TasksSpace(const Site& site) : Space(site), byWeight_(region_.parts.size()) {
    std::iota(byWeight_.begin(), byWeight_.end(), 0);
    std::ranges::stable_sort(byWeight_, std::greater{},
                             [&](std::size_t part) { return region_.parts[part].seconds; });
    const auto movable = std::ranges::stable_partition(byWeight_, [&](std::size_t part) {
      return !mayMove([&](std::size_t other) { return other == part; });
    });
    bound_ = byWeight_.size() - movable.size();
  }

  std::vector<Genes> seeds() const override {
    std::vector<Genes> seeds;
    for (const int tasks : threadLadder(mostTasks_)) seeds.push_back(balancedOver(tasks));
    return seeds;
  }

private:
  void read(Reader& reader) override {
    const int tasks = readTasks(reader);
    Allotment allotment(machine_, tasks);
    for (int task = 0; task < tasks; ++task) layout_.stages.push_back({.firstThread = task});
    const int caller = reader.read(caller_, bound_ > 0 ? 1 : tasks);
    const auto swapped = [&](int task) { return task == caller ? 0 : task == 0 ? caller : task; };
    for (int& task : layout_.stageOf) task = swapped(task);
    for (int thread = 0; thread < tasks; ++thread)
      layout_.threads.push_back(
          allotment.readCore(reader, class_ + swapped(thread), level_ + swapped(thread)));
    readNests(reader, nest_, allotment);
    usage_ = allotment.taken();
  }

  /// Gives how many there are, which is at least two.
  int readTasks(Reader& reader) {
    int tasks = 0;
    for (std::size_t rank = 0; rank < byWeight_.size(); ++rank) {
      const bool mustOpen = tasks == 1 && rank + 1 == byWeight_.size();
      const int open = rank < bound_ ? 1 : std::min(tasks + 1, mostTasks_);
      const int task = mustOpen ? 1 : reader.read(task_ + rank, open);
      layout_.stageOf[byWeight_[rank]] = task;
      tasks = std::max(tasks, task + 1);
    }
    return tasks;
  }

  /// Each part goes to the task that has the least so far.
  Genes balancedOver(int tasks) const {
    Genes genes = blank().genes;
    std::vector<double> loads(tasks);
    for (std::size_t rank = 0; rank < byWeight_.size(); ++rank) {
      const auto lightest = rank < bound_ ? loads.begin() : std::ranges::min_element(loads);
      *lightest += region_.parts[byWeight_[rank]].seconds;
      genes[(task_ + rank).index] = static_cast<Gene>(lightest - loads.begin());
    }
    return genes;
  }

  std::vector<std::size_t> byWeight_;
  std::size_t bound_ = 0; ///< So many parts, which come before the rest, must stay with the caller.
  const int mostTasks_ =
      std::min(machine_.mostCores, static_cast<int>(std::min(byWeight_.size(), plan::mostThreads)));
  Locus task_ = addFamily(byWeight_.size()), caller_ = addFamily(), nest_ = addFamily(byWeight_.size());
  Locus class_ = addFamily(mostTasks_), level_ = addFamily(mostTasks_);
};

} // namespace

std::unique_ptr<Space> tasksSpace(const Site& site) { return std::make_unique<TasksSpace>(site); }

} // namespace heddle::search::genetic

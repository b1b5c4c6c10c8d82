// Without coherent memory, threads share nothing but their arguments and their FIFOs.
#include "model/objectives.h"

namespace heddle::model {
namespace {

bool isOnOneThread(const Stage& a, const Stage& b) {
  return a.threadCount == 1 && b.threadCount == 1 && a.firstThread == b.firstThread;
}

const char* whyStagesNeedCoherence(const Region& region, const Layout& layout) {
  const auto stageOf = [&](std::size_t part) -> const Stage& { return layout.stages[layout.stageOf[part]]; };
  const Stage caller;
  for (std::size_t part = 0; part < region.parts.size(); ++part) {
    if (region.parts[part].writesInPlace && !isOnOneThread(stageOf(part), caller))
      return "a thread other than the caller writes the program's memory in place";
    if (stageOf(part).isOrdered && stageOf(part).threadCount > 1)
      return "several threads take turns in an ordered stage, and share its state";
  }
  for (const Flow& flow : region.flows)
    if (flow.isInPlace && layout.stageOf[flow.from] != layout.stageOf[flow.to] &&
        !isOnOneThread(stageOf(flow.from), stageOf(flow.to)))
      return "data passes between threads in the program's memory, not in a FIFO";
  for (const Sync& sync : layout.syncs)
    if (!isOnOneThread(layout.stages[sync.stage], layout.stages[sync.after]))
      return "a loopsync orders accesses to shared memory";
  return nullptr;
}

} // namespace

const char* whyNotAdmitted(const Region& region, const Layout& layout, const Platform& platform) {
  if (platform.isCoherent || layout.threads.size() < 2) return nullptr;
  if (region.strategy == plan::Strategy::Pipeline && layout.mapping == plan::Mapping::Dealt)
    return "the dealt mapping shares the state of its ordered stages between threads";
  if (hasThreads(region.strategy)) return whyStagesNeedCoherence(region, layout);
  return region.parts.front().writesInPlace ? "the loop writes the program's memory in place" : nullptr;
}

} // namespace heddle::model

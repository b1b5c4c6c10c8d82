// Events are formatted one by one, since a JSON value for each of 200,000 would take longer than the
// simulation.
#include "report/traces.h"

#include "support/text.h"

#include <fmt/format.h>
#include <map>
#include <nlohmann/json.hpp>

namespace heddle::report {
namespace {

using model::Activity;
using model::Simulation;

std::string literalOf(std::string_view text) { return nlohmann::json(toUtf8(text)).dump(); }

/// In microseconds, to a whole nanosecond, so that one slice ends just where the next starts.
double timestamp(double seconds) { return std::round(seconds * 1e9) / 1e3; }

class Events {
public:
  template <class... Args> void add(fmt::format_string<Args...> fields, Args&&... args) {
    text_ += text_.empty() ? "{\"pid\":1," : ",\n{\"pid\":1,";
    fmt::format_to(std::back_inserter(text_), fields, std::forward<Args>(args)...);
    text_ += '}';
  }

  void addSlice(std::size_t thread, double start, double end, std::string_view category,
                std::string_view name) {
    if (timestamp(end) <= timestamp(start)) return;
    add(R"("tid":{},"ph":"X","ts":{:.3f},"dur":{:.3f},"cat":"{}","name":{})", thread + 1, timestamp(start),
        timestamp(end) - timestamp(start), category, name);
  }

  /// Counters with one name would be drawn as one.
  void addCounter(const std::string& name, std::string_view unit,
                  const std::vector<Simulation::Change>& changes) {
    const int uses = ++counters_[name];
    const std::string literal = literalOf(uses == 1 ? name : fmt::format("{} ({})", name, uses));
    for (const Simulation::Change& change : changes)
      add(R"("ph":"C","ts":{:.3f},"name":{},"args":{{"{}":{}}})", timestamp(change.time), literal, unit,
          change.value);
  }

  std::string finish() const { return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + text_ + "\n]}\n"; }

private:
  std::string text_;
  std::map<std::string, int> counters_;
};

void addThreads(const Simulation& simulation, Events& events) {
  std::vector<std::string> kernels;
  std::array<std::string, model::activityCount> activities;
  std::ranges::transform(simulation.kernels, std::back_inserter(kernels), literalOf);
  for (std::size_t i = 0; i < model::activityCount; ++i) activities[i] = literalOf(nameOf(Activity(i)));
  for (std::size_t i = 0; i < simulation.threads.size(); ++i) {
    const Simulation::Thread& thread = simulation.threads[i];
    events.add(R"("tid":{},"ph":"M","name":"thread_name","args":{{"name":{}}})", i + 1,
               literalOf(thread.name));
    for (const Simulation::Span& span : thread.spans) {
      const bool isWait = span.activity >= Activity::WaitsInput;
      events.addSlice(i, span.start, span.end,
                      span.activity == Activity::Working ? "work"
                      : isWait                           ? "wait"
                                                         : "overhead",
                      span.kernel < 0 ? activities[std::size_t(span.activity)] : kernels[span.kernel]);
    }
  }
}

} // namespace

std::string toPerfetto(const Simulation& simulation) {
  Events events;
  events.add(R"("ph":"M","name":"process_name","args":{{"name":"predicted run"}})");
  addThreads(simulation, events);
  for (const Gap& gap : gapsOf(simulation)) events.addSlice(0, gap.start, gap.end, "gap", R"("not shown")");
  for (const Simulation::Fifo& fifo : simulation.fifos) events.addCounter(fifo.name, "fill", fifo.fill);
  for (const Simulation::Skew& skew : simulation.skews) events.addCounter(skew.name, "skew", skew.values);
  return events.finish();
}

} // namespace heddle::report

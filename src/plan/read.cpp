// From a ParSpec to its Plan. docs/parspec.md has the language.
//
// Every line starts with a keyword and belongs to the latest section or thread. The strategy may come after
// the lines that depend on it, so a section is judged when it ends.
#include "plan/blocking.h"
#include "plan/consistency.h"
#include "plan/place.h"
#include "plan/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

namespace heddle::plan {
namespace {

constexpr std::size_t mostBytes = std::size_t{4} << 20;
constexpr std::size_t mostSections = 10'000;
constexpr int mostCores = 1024;
constexpr int mostLevels = 1024;
constexpr int mostIterationsHeld = 1 << 20; ///< By a batch, a FIFO or a loopsync.
constexpr int longestStep = 1 << 16;
constexpr std::size_t mostRanges = 16;
/// The difference of two bounds, and a step more, fit in 64 bits.
constexpr std::int64_t largestBound = 1'000'000'000'000'000'000;

/// Reads the name of one of the values up to `last`.
template <class Enum> Enum readChoice(Line& line, Enum last) {
  std::string choices;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    const auto value = static_cast<Enum>(i);
    if (line.accept(nameOf(value))) return value;
    choices += fmt::format("{}'{}'", i == 0 ? "" : value == last ? " or " : ", ", nameOf(value));
  }
  line.expected(choices);
}

std::optional<int> readCountOrAuto(Line& line, int most) {
  if (line.accept("auto")) return std::nullopt;
  return static_cast<int>(line.number("'auto' or a count", 1, most));
}

std::string readClass(Line& line) { return line.name("the name of a class of cores"); }
int readLevel(Line& line) { return static_cast<int>(line.number("a level", 0, mostLevels - 1)); }

Place readPlace(Line& line, Place::Kind last = Place::Kind::Call) {
  Place place{.kind = readChoice(line, last), .written = line.here()};
  place.function = line.name("the name of a function");
  line.expect("::");
  if (place.kind == Place::Kind::Label)
    place.label = line.name("a label");
  else
    place.position = static_cast<int>(line.number("a position", 1, std::numeric_limits<int>::max()));
  if (line.accept("in")) place.file = line.name("the name of a file in quotes");
  return place;
}

/// The rest of `parsection NAME:` or `thread NAME:`.
std::string readHeading(Line& line) {
  if (line.accept(":")) return "";
  std::string name = line.name("a name");
  line.expect(":");
  return name;
}

/// Remembers what has been said, to refuse it the second time.
class Said {
public:
  void once(const std::string& what, const ir::Location& at) {
    if (const auto [first, isNew] = lines_.emplace(what, at.line); !isNew)
      fail(at, fmt::format("{} is already on line {}", what, first->second));
  }
  bool has(const std::string& what) const { return lines_.contains(what); }
  bool isEmpty() const { return lines_.empty(); }

private:
  std::map<std::string, std::uint32_t> lines_;
};

/// The strategies that a line suits.
enum class Suits : std::uint8_t { All, Loops, Threads, Pipeline, Affine, Irregular };

bool suits(Suits which, Strategy strategy) {
  switch (which) {
  case Suits::Loops: return strategy == Strategy::Loop;
  case Suits::Threads: return hasThreads(strategy);
  case Suits::Pipeline: return strategy == Strategy::Pipeline;
  case Suits::Affine: return strategy == Strategy::Affine;
  case Suits::Irregular: return strategy == Strategy::Irregular;
  default: return true;
  }
}

class SectionReader {
public:
  SectionReader(const std::string& name, const ir::Location& written)
      : section_{.name = name, .written = written} {}

  void read(Line& line) {
    at_ = line.here();
    for (const Keyword& keyword : keywords) {
      if (!line.accept(keyword.text)) continue;
      if (keyword.owner == Owner::Thread && section_.threads.empty())
        fail(at_, fmt::format("{} belongs under a 'thread NAME:' line", shown(keyword.text)));
      const bool isThreads = keyword.owner != Owner::Section && !section_.threads.empty();
      if (keyword.times == Times::Once) (isThreads ? inThread_ : inSection_).once(shown(keyword.text), at_);
      uses_.push_back({&keyword, at_});
      return keyword.read(*this, line);
    }
    std::string known = "parsection";
    for (const Keyword& keyword : keywords) known += fmt::format(", {}", keyword.text);
    line.expected(fmt::format("a keyword ({})", known));
  }

  Section finish() {
    if (!has("parsecblock")) fail(section_.written, "this section has no 'parsecblock' line");
    applyDefaults();
    for (const auto& [keyword, at] : uses_) {
      if (!suits(keyword->suits, section_.strategy))
        fail(at, fmt::format("{} does not suit this section's strategy, which is '{}'", shown(keyword->text),
                             nameOf(section_.strategy)));
      if (keyword->text == "cores" && isStaged(section_))
        fail(at, "'cores' needs 'mapping dealt': a staged pipeline has a thread for each stage and replica");
    }
    if (hasThreads(section_.strategy) && section_.threads.empty())
      fail(section_.written,
           fmt::format("a section with strategy '{}' needs a 'thread'", nameOf(section_.strategy)));
    checkConsistency(withThreadNames(section_));
    return std::move(section_);
  }

private:
  /// `Either` is the latest thread, or the section until it has one.
  enum class Owner : std::uint8_t { Section, Thread, Either };
  enum class Times : std::uint8_t { Once, Many };
  struct Keyword {
    std::string_view text;
    Owner owner;
    Times times;
    Suits suits;
    void (*read)(SectionReader&, Line&);
  };
  struct Use {
    const Keyword* keyword;
    ir::Location at;
  };
  static const std::vector<Keyword> keywords;

  bool has(std::string_view keyword) const { return inSection_.has(shown(keyword)); }
  Thread& thread() { return section_.threads.back(); }

  void applyDefaults() {
    const bool listsThreads = !section_.threads.empty();
    if (!has("strategy") && listsThreads) section_.strategy = Strategy::Pipeline;
    if (!has("mapping") && section_.strategy == Strategy::Pipeline) section_.mapping = Mapping::Staged;
    if (!has("forced")) section_.forced = listsThreads && !section_.fingerprint;
    const auto inheritFile = [&](Place& place) {
      if (place.file.empty() && place.function == section_.block.function) place.file = section_.block.file;
    };
    if (section_.through) inheritFile(*section_.through);
    std::ranges::for_each(section_.kernels, inheritFile);
    for (Thread& each : section_.threads) std::ranges::for_each(each.includes, inheritFile);
  }

  void readThread(Line& line) {
    if (section_.threads.size() == mostThreads)
      fail(at_, fmt::format("a section can have at most {} threads", mostThreads));
    section_.threads.push_back({.name = readHeading(line), .written = at_});
    if (!thread().name.empty()) inSection_.once("thread " + asWord(thread().name), at_);
    inThread_ = {};
  }

  void readRange(Line& line) {
    if (thread().ranges.size() == mostRanges)
      fail(at_, fmt::format("a thread can have at most {} ranges", mostRanges));
    line.expect("iterator");
    Range range{.iterator = line.name("the name of a loop's counter"), .written = at_};
    inThread_.once("a range for " + asWord(range.iterator), at_);
    line.expect("from");
    range.from = line.number("the first value", -largestBound, largestBound);
    line.expect("to");
    range.to = line.number("the end of the range", -largestBound, largestBound);
    if (line.accept("step")) range.step = line.number("a step", 1, longestStep);
    if (range.to <= range.from)
      fail(at_,
           fmt::format("this range is empty: it starts at {} and stops before {}", range.from, range.to));
    thread().ranges.push_back(range);
  }

  void readSync(Line& line) {
    LoopSync sync{.ahead = line.name("the thread that is ahead"),
                  .behind = line.name("the thread that is behind"),
                  .written = at_};
    inSection_.once(fmt::format("a loopsync of {} and {}", asWord(sync.ahead), asWord(sync.behind)), at_);
    line.expect("from");
    sync.least = line.number("the least skew", -mostIterationsHeld, mostIterationsHeld);
    line.expect("to");
    sync.most = line.number("the greatest skew", -mostIterationsHeld, mostIterationsHeld);
    if (sync.most < sync.least)
      fail(at_, fmt::format("the least skew, {}, is more than the greatest, {}", sync.least, sync.most));
    section_.syncs.push_back(sync);
  }

  template <std::size_t Index> static Keyword blockingKeyword() {
    return {blockingFields[Index].keyword, Owner::Section, Times::Once, Suits::Affine,
            [](SectionReader& r, Line& line) {
              const BlockingField& field = blockingFields[Index];
              if (!line.accept("auto"))
                r.section_.blocking.*field.value =
                    int(line.number("'auto' or a number", field.least, field.most));
            }};
  }

  Assertion readAssertion(Line& line, std::string_view kind) {
    const ir::Location written = line.here();
    Assertion assertion{line.name("the name of a variable"), written};
    inSection_.once(fmt::format("{} {}", kind, asWord(assertion.variable)), at_);
    return assertion;
  }

  Section section_;
  ir::Location at_; ///< Of the line that is being read.
  Said inSection_;
  Said inThread_;
  std::vector<Use> uses_;
};

const std::vector<SectionReader::Keyword> SectionReader::keywords{
    {"parsecblock", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.block = readPlace(line, Place::Kind::Statement); }},
    {"fingerprint", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.fingerprint = line.hexadecimal(); }},
    {"strategy", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.strategy = readChoice(line, Strategy::Irregular); }},
    {"schedule", Owner::Section, Times::Once, Suits::Loops,
     [](SectionReader& r, Line& line) { r.section_.schedule = readChoice(line, Schedule::Dynamic); }},
    {"mapping", Owner::Section, Times::Once, Suits::Pipeline,
     [](SectionReader& r, Line& line) { r.section_.mapping = readChoice(line, Mapping::Staged); }},
    {"batch", Owner::Section, Times::Once, Suits::Pipeline,
     [](SectionReader& r, Line& line) { r.section_.batch = readCountOrAuto(line, mostIterationsHeld); }},
    {"fifo", Owner::Section, Times::Once, Suits::Pipeline,
     [](SectionReader& r, Line& line) {
       line.expect("depth");
       r.section_.depth = readCountOrAuto(line, mostIterationsHeld);
     }},
    {"loopsync", Owner::Section, Times::Many, Suits::Pipeline,
     [](SectionReader& r, Line& line) { r.readSync(line); }},
    {"through", Owner::Section, Times::Once, Suits::Affine,
     [](SectionReader& r, Line& line) { r.section_.through = readPlace(line, Place::Kind::Statement); }},
    blockingKeyword<0>(),
    blockingKeyword<1>(),
    blockingKeyword<2>(),
    blockingKeyword<3>(),
    blockingKeyword<4>(),
    blockingKeyword<5>(),
    {"executor", Owner::Section, Times::Once, Suits::Irregular,
     [](SectionReader& r, Line& line) { r.section_.executor = readChoice(line, Executor::Gather); }},
    {"reassociate", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line&) { r.section_.reassociate = true; }},
    {"forced", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.forced = !line.accept("no"); }},
    {"cores", Owner::Section, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.cores = int(line.number("a count", 1, mostCores)); }},
    {"class", Owner::Either, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) {
       (r.section_.threads.empty() ? r.section_.coreClass : r.thread().coreClass) = readClass(line);
     }},
    {"level", Owner::Either, Times::Once, Suits::All,
     [](SectionReader& r, Line& line) {
       (r.section_.threads.empty() ? r.section_.level : r.thread().level) = readLevel(line);
     }},
    {"private", Owner::Section, Times::Many, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.privates.push_back(r.readAssertion(line, "private")); }},
    {"shared", Owner::Section, Times::Many, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.shared.push_back(r.readAssertion(line, "shared")); }},
    {"kernel", Owner::Section, Times::Many, Suits::All,
     [](SectionReader& r, Line& line) { r.section_.kernels.push_back(readPlace(line)); }},
    {"thread", Owner::Section, Times::Many, Suits::Threads,
     [](SectionReader& r, Line& line) { r.readThread(line); }},
    {"include", Owner::Thread, Times::Many, Suits::Threads,
     [](SectionReader& r, Line& line) { r.thread().includes.push_back(readPlace(line)); }},
    {"looprange", Owner::Thread, Times::Many, Suits::Pipeline,
     [](SectionReader& r, Line& line) { r.readRange(line); }},
    {"replicas", Owner::Thread, Times::Once, Suits::Pipeline,
     [](SectionReader& r, Line& line) { r.thread().replicas = readCountOrAuto(line, mostCores); }},
    {"core", Owner::Thread, Times::Once, Suits::Threads,
     [](SectionReader& r, Line& line) { r.thread().core = int(line.number("a core", 0, mostCores - 1)); }},
};

class PlanReader {
public:
  void read(Line& line) {
    const ir::Location at = line.here();
    if (line.accept("version"))
      readVersion(line, at);
    else if (line.accept("parsection"))
      startSection(line, at);
    else if (section_)
      section_->read(line);
    else
      readPlatformLine(line, at);
    line.expectEnd();
  }

  Plan finish(const ir::File& file) {
    if (!section_ && said_.isEmpty())
      fail({}, fmt::format("'{}' holds no plan; the line 'version 1' alone keeps a program sequential",
                           file.path));
    endSection();
    return std::move(plan_);
  }

private:
  void readVersion(Line& line, const ir::Location& at) {
    const std::int64_t version = line.number("a version", 1, std::numeric_limits<int>::max());
    if (version > parSpecVersion)
      fail(at, fmt::format("this ParSpec has version {}, and this heddle reads only up to version {}",
                           version, parSpecVersion));
    said_.once("'version'", at);
    if (section_) fail(at, "'version' belongs before the first section");
  }

  void readPlatformLine(Line& line, const ir::Location& at) {
    if (line.accept("class")) {
      said_.once("'class'", at);
      plan_.coreClass = readClass(line);
    } else if (line.accept("level")) {
      said_.once("'level'", at);
      plan_.level = readLevel(line);
    } else {
      line.expected("'parsection NAME:'");
    }
  }

  void startSection(Line& line, const ir::Location& at) {
    endSection();
    if (plan_.sections.size() == mostSections)
      fail(at, fmt::format("a plan can have at most {} sections", mostSections));
    const std::string name = readHeading(line);
    if (!name.empty()) said_.once("section " + asWord(name), at);
    section_.emplace(name, at);
  }

  void endSection() {
    if (!section_) return;
    const Section& section = plan_.sections.emplace_back(section_->finish());
    // A block may have several groups of tasks.
    if (section.strategy != Strategy::Tasks)
      said_.once("a section for " + toText(section.block), section.block.written);
  }

  Plan plan_;
  std::optional<SectionReader> section_;
  Said said_;
};

} // namespace

Plan readParSpec(const ir::File& file) {
  if (file.text.size() > mostBytes)
    fail({},
         fmt::format("'{}' is too large for a ParSpec, which can have {} MiB", file.path, mostBytes >> 20));
  PlanReader reader;
  forEachLine(file, [&](Line& line) { reader.read(line); });
  return reader.finish(file);
}

} // namespace heddle::plan

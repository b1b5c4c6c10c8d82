#include "strategy/pipeline/shape.h"

#include "ir/walk.h"
#include "model/estimate.h"
#include "model/traffic.h"
#include "plan/place.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace heddle::strategy::pipeline {
namespace {

std::span<const Step> stepsOf(const Stream& stream, const Stage& stage) {
  return std::span(stream.steps).subspan(stage.first, stage.last - stage.first + 1);
}

bool isAllGlue(std::span<const Step> steps) { return std::ranges::all_of(steps, &Step::isGlue); }

void joinLastTwo(std::vector<Stage>& parts) {
  const Stage last = parts.back();
  parts.pop_back();
  parts.back().last = last.last;
  parts.back().isOrdered |= last.isOrdered;
}

class Describer {
public:
  Describer(const ir::Builder& build, Study& study, const std::vector<Stage>& parts)
      : build_(build), study_(study), stream_(study.stream), parts_{parts} {}

  model::Shape run(const model::Measured& measured) {
    const ir::Spelling& text = stream_.whole().spelling;
    shape_.region = {.strategy = plan::Strategy::Pipeline, .codeSize = double(text.end - text.begin)};
    shape_.loop = stream_.loop.stmt;
    addPieces();
    for (const Stage& part : parts_.stages) addPart(part);
    assignSteps(*stream_.loop.stmt);
    for (const ir::Function* callee : stream_.parts.entered) assignSteps(*callee->body);
    addTraffic(shape_.region, *study_.order.loop, measured, [&](int step) { return parts_.stageOf(step); });
    addVariables();
    return std::move(shape_);
  }

private:
  void addPieces() {
    std::map<int, double> costs = model::partCosts(*study_.order.loop);
    costs[0] += costs[stream_.endingNumber()];
    for (int step = 0; step < stream_.endingNumber(); ++step) {
      model::Shape::Piece piece{std::size_t(parts_.stageOf(step)), costs[step]};
      for (const auto& name : stream_.steps[step].names) piece.around.push_back(name.second);
      piece.around.insert(piece.around.end(), {stream_.loop.stmt, &stream_.whole()});
      shape_.pieces.push_back(std::move(piece));
    }
  }

  /// It takes the name of its costliest step.
  void addPart(const Stage& part) {
    const auto first = shape_.pieces.begin();
    const Step& step = stream_.steps[std::ranges::max_element(first + part.first, first + part.last + 1, {},
                                                              &model::Shape::Piece::estimate) -
                                     first];
    const ir::Node& named = step.names.empty() ? *stream_.loop.stmt : *step.names.front().second;
    shape_.region.parts.push_back({.name = model::nameOfCode(*step.stmt, named.location),
                                   .isOrdered = part.isOrdered,
                                   .isTestOnly = part.first == 0 && isAllGlue(stepsOf(stream_, part))});
  }

  /// Outer nodes come first, so that the innermost number counts.
  void assignSteps(const ir::Stmt& root) {
    const auto pieceOf = [&](const ir::Node& node) -> std::optional<std::size_t> {
      const auto found = stream_.parts.numbers.find(&node);
      if (found == stream_.parts.numbers.end()) return std::nullopt;
      return found->second == stream_.endingNumber() ? 0 : found->second;
    };
    ir::forEachStmt(root, [&](const ir::Stmt& stmt) {
      if (const auto piece = pieceOf(stmt)) shape_.assign(stmt, *piece);
    });
    ir::forEachExpr(root, [&](const ir::Expr& expr) {
      if (const auto piece = pieceOf(expr))
        ir::forEachExpr(expr, [&](const ir::Expr& inner) { shape_.pieceOf[&inner] = *piece; });
    });
  }

  /// Scalars, and arrays that live for one iteration, which the trace leaves out.
  void addVariables() {
    model::Region& region = shape_.region;
    std::map<const ir::Variable*, std::size_t> heldBy;
    analysis::VariableSet declared, sent;
    for (const auto& [variable, step] : study_.order.state) {
      region.parts[parts_.stageOf(step)].stateBytes += double(variable->type->size.value_or(0));
      heldBy[variable] = parts_.stageOf(step);
    }
    for (std::size_t part = 0; part < parts_.stages.size(); ++part) {
      ir::Builder::Stmts code;
      for (const Step& step : stepsOf(stream_, parts_.stages[part])) code.push_back(step.stmt);
      analysis::Syntax syntax = syntaxOf(build_, code);
      for (const ir::Variable* variable : syntax.named) {
        const bool isArray = !variable->type->isScalar();
        const auto bytes = double(variable->type->size.value_or(0));
        const bool isDeclared = declared.contains(variable) || syntax.declared.contains(variable);
        if (isArray && !(isDeclared && variable->isLocal())) continue;
        if (heldBy.contains(variable) && heldBy[variable] < part &&
            (isArray || !syntax.assigned.contains(variable))) {
          region.flows.push_back({heldBy[variable], part, bytes, variable->name});
          region.tokenBytes += sent.insert(variable).second ? bytes : 0;
        }
        if (isArray || syntax.assigned.contains(variable) || sent.contains(variable)) heldBy[variable] = part;
      }
      declared.merge(syntax.declared);
    }
  }

  const ir::Builder& build_;
  Study& study_;
  const Stream& stream_;
  const Cut parts_;
  model::Shape shape_;
};

/// Steps [first, last] that are one statement again once `kernel` is left whole.
struct Whole {
  int first = 0;
  int last = 0;
  plan::Place kernel;
  plan::Place statement;
  const ir::Stmt* loop = nullptr;
};

std::vector<Whole> wholesIn(const Stream& stream, const Stage& stage) {
  std::vector<Whole> wholes;
  for (const Opened& call : stream.opened) {
    Whole whole{call.first, call.last, plan::placeOf(*call.function, *call.call),
                plan::placeOf(*call.function, *stream.steps[call.last].named)};
    while (whole.last > whole.first && stream.steps[whole.last].isGlue) --whole.last;
    wholes.push_back(std::move(whole));
  }
  for (int number = 0; number < stream.endingNumber(); ++number) {
    const Step& step = stream.steps[number];
    if (!step.splitLoop) continue;
    const plan::Place place = plan::placeOf(*step.function, *step.splitLoop);
    if (wholes.empty() || wholes.back().loop != step.splitLoop)
      wholes.push_back({number, number, place, place, step.splitLoop});
    wholes.back().last = number;
  }
  std::erase_if(wholes,
                [&](const Whole& each) { return each.first < stage.first || each.last > stage.last; });
  const std::vector<Whole> all = wholes;
  std::erase_if(wholes, [&](const Whole& inner) {
    return std::ranges::any_of(all, [&](const Whole& outer) {
      return outer.kernel.function != inner.kernel.function && outer.first <= inner.first &&
             inner.last <= outer.last && outer.last - outer.first > inner.last - inner.first;
    });
  });
  return wholes;
}

std::vector<plan::Place> includesOf(const Stream& stream, const Stage& stage,
                                    const std::vector<Whole>& wholes) {
  std::vector<plan::Place> includes;
  for (int number = stage.first; number <= stage.last; ++number) {
    const Step& step = stream.steps[number];
    const auto whole = std::ranges::find_if(
        wholes, [&](const Whole& each) { return each.first <= number && number <= each.last; });
    if (whole != wholes.end() && number == whole->last) includes.push_back(whole->statement);
    if (whole == wholes.end() && !step.isGlue)
      includes.push_back(step.call ? plan::placeOf(*step.function, *step.call)
                                   : plan::placeOf(*step.function, *step.named));
  }
  return includes;
}

} // namespace

std::vector<Stage> partsOf(const Study& study, const Cut& cut) {
  const Stream& stream = study.stream;
  const auto mustCut = [&](int step) { return std::ranges::count(cut.stages, step, &Stage::first) > 0; };
  std::vector<Stage> tied;
  for (int step = 0; step < stream.endingNumber(); ++step) {
    // Glue goes with the next statement, as it does in cutBy().
    const bool joins = step > 0 && (study.order.areTied(step - 1, step) ||
                                    isAllGlue(std::span(stream.steps).subspan(step)) ||
                                    (tied.size() > 1 && isAllGlue(stepsOf(stream, tied.back()))));
    tied.push_back({step, step, study.order.areTied(step, step)});
    if (joins && !mustCut(step)) joinLastTwo(tied);
  }
  std::vector<Stage> parts;
  for (const Stage& run : tied) {
    const bool isSlight =
        parts.size() > 1 && parts.back().isOrdered == run.isOrdered &&
        std::ranges::none_of(stepsOf(stream, run), [](const Step& step) { return holdsWork(*step.stmt); });
    parts.push_back(run);
    if (isSlight && !mustCut(run.first)) joinLastTwo(parts);
  }
  return parts;
}

model::Shape shapeOf(const ir::Builder& build, Study& study, const std::vector<Stage>& parts,
                     const model::Measured& measured) {
  return Describer(build, study, parts).run(measured);
}

void nameThreads(const Stream& stream, const std::vector<Stage>& stages, bool keepsWhole,
                 plan::Section& section) {
  for (const Stage& stage : stages) {
    const std::vector<Whole> wholes = keepsWhole ? wholesIn(stream, stage) : std::vector<Whole>();
    for (const Whole& whole : wholes) section.kernels.push_back(whole.kernel);
    plan::Thread thread{.name = fmt::format("stage{}", section.threads.size() + 1),
                        .includes = includesOf(stream, stage, wholes)};
    if (!thread.includes.empty()) section.threads.push_back(std::move(thread));
  }
}

} // namespace heddle::strategy::pipeline

#include "strategy/affine/lower_steps.h"

#include "ir/rewrite.h"
#include "strategy/affine/code_loops.h"
#include "strategy/affine/code_work.h"
#include "support/error.h"
#include "transform/bind.h"
#include "transform/nest.h"
#include "transform/site.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::strategy::affine {
namespace {

using ir::Op;

/// When the step has instances.
isl::set whenBusy(const Step& step) {
  return isl::manage(isl_union_set_params(step.instances.copy())).coalesce();
}

} // namespace

/// An outlined function.
struct StepLowering::Piece {
  std::string name;
  const ir::Expr* call = nullptr; ///< Where `heddle_shared` and its own parameters are in scope.
  Stmts handOver;                 ///< Puts the starts of the tiles around it into the shared record.
};

StepLowering::StepLowering(const analysis::Facts& facts, Code& code, const Step& root,
                           const plan::Section& section, std::string name)
    : facts_(facts), code_(code), nest_(code.nest), build_(code.build), section_(section),
      name_(std::move(name)), place_{nest_.region.function, nest_.region.statements.front()},
      memory_(code, root), instances_(code, memory_),
      shared_(facts, build_, place_, *build_.block({}), name_ + "_shared"),
      running_(build_.variable("heddle_running", build_.pointerTo(build_.namedType("heddle_nest")),
                               ir::Storage::Parameter)) {
  shared_.addMember("heddle_memory", build_.voidPointer(), nullptr);
  definitions_.push_back(build_.define(shared_.record));
  site_ = defineSite(name_, "");
  defineEntry(root);
}

// ---- Steps without threads ----

const ir::Stmt* StepLowering::sequential(const Step& step, Room::Place place, PanelScope* scope) {
  renewAllowance(step.context.ctx());
  Stmts statements = memory_.declarationsAt(step);
  if (step.kind == Step::Kind::Loops) {
    statements.push_back(loopsCode(code_, instances_, step));
  } else if (step.kind == Step::Kind::Kernel) {
    statements.push_back(kernelCode(code_, memory_, instances_, step, scope));
  } else if (step.kind == Step::Kind::Serial) {
    PanelScope inner{.serial = &step, .place = place};
    const ir::Stmt* tiles = overTiles(step, [&] { return sequential(step.children.front(), place, &inner); });
    append(statements, inner.declarations);
    statements.push_back(tiles);
  } else {
    ensure(step.kind == Step::Kind::Sequence, "a step uses threads inside another");
    for (const Step& child : step.children) statements.push_back(sequential(child, place, scope));
  }
  std::erase(statements, nullptr);
  return statements.empty()       ? nullptr
         : statements.size() == 1 ? statements.front()
                                  : build_.block(statements);
}

const ir::Stmt* StepLowering::overTiles(const Step& step, const std::function<const ir::Stmt*()>& body) {
  const Cut& cut = step.cuts.front();
  const ir::Expr* start = code_.startOf(cut);
  const ir::Stmt* inside = body();
  if (!inside) return nullptr;
  renewAllowance(step.context.ctx());
  const isl::set busy = whenBusy(step), context = step.context.intersect(busy);
  const ir::Expr* from = code_.value(cut.from, context);
  const ir::Expr* to = code_.value(cut.to, context);
  return code_.onlyIf(busy, step.context, code_.loop(start, from, Op::LessEqual, to, cut.size, inside));
}

// ---- Steps with threads ----

const ir::Stmt* StepLowering::drive(const Step& step) {
  if (step.kind == Step::Kind::Parallel || step.kind == Step::Kind::Wave) return launch(step);
  if (!usesThreads(step)) {
    const ir::Stmt* body = sequential(step, Room::Place::Shared, nullptr);
    if (!body) return nullptr;
    Piece piece = outline(body, "A part of the nest at {} that one thread does.", nullptr, {});
    piece.handOver.push_back(build_.evaluate(piece.call));
    return piece.handOver.size() == 1 ? piece.handOver.front() : build_.block(piece.handOver);
  }
  if (step.kind == Step::Kind::Serial) return overTiles(step, [&] { return drive(step.children.front()); });
  Stmts statements;
  for (const Step& child : step.children) statements.push_back(drive(child));
  return build_.block(statements);
}

/// The tiles that the runtime names by two numbers: a range of them, or a row and a column.
const ir::Stmt* StepLowering::tileCode(const Step& step, const ir::Expr* first, const ir::Expr* second) {
  for (const Cut& cut : step.cuts) code_.startOf(cut);
  const ir::Stmt* tile = sequential(step.children.front(), Room::Place::Own, nullptr);
  if (!tile) return nullptr;
  renewAllowance(step.context.ctx());
  const isl::set context = step.context.intersect(whenBusy(step));
  const auto startOf = [&](const Cut& cut, const ir::Expr* number) {
    return code_.plus(code_.value(cut.from, context), code_.times(number, build_.integer(cut.size)));
  };
  const Cut &outer = step.cuts.front(), &inner = step.cuts.back();
  if (step.kind == Step::Kind::Parallel)
    return code_.loop(code_.startOf(outer), startOf(outer, first), Op::Less, startOf(outer, second),
                      outer.size, tile);
  return build_.block({build_.set(code_.startOf(outer), startOf(outer, first)),
                       build_.set(code_.startOf(inner), startOf(inner, second)), tile});
}

const ir::Stmt* StepLowering::launch(const Step& step) {
  const bool isWave = step.kind == Step::Kind::Wave;
  const auto parameter = [&](const char* name, const ir::Type* type) {
    return &build_.variable(name, type, ir::Storage::Parameter);
  };
  const ir::Variable* in = parameter("heddle_in", build_.voidPointer());
  const ir::Variable* first = parameter(isWave ? "heddle_row" : "heddle_first", build_.types.wideType);
  const ir::Variable* second = parameter(isWave ? "heddle_column" : "heddle_last", build_.types.wideType);
  const ir::Variable* own = parameter("heddle_own", build_.voidPointer());
  const ir::Stmt* body = tileCode(step, build_.ref(*first), build_.ref(*second));
  if (!body) return nullptr;
  Piece piece = outline(body,
                        isWave ? "One tile of a wavefront in the nest at {}."
                               : "Some independent tiles of the nest at {}.",
                        build_.ref(*own), {first, second});

  const ir::Stmt* call = build_.evaluate(piece.call);
  Stmts receiving{build_.declare(shared_.receiver, build_.ref(*in))};
  for (const ir::Variable* variable : {&shared_.receiver, own})
    if (!analysis::syntaxOf(*call).named.contains(variable))
      receiving.push_back(build_.evaluate(build_.cast(build_.types.voidType, build_.ref(*variable))));
  receiving.push_back(call);
  const ir::Function& run =
      build_.function(piece.name + "_run", build_.types.voidType, {in, first, second, own});
  definitions_.push_back(build_.define(run, build_.block(receiving)));

  const isl::set busy = whenBusy(step), context = step.context.intersect(busy);
  Exprs arguments{defineSite(piece.name, isEven(step) ? "HEDDLE_BLOCK" : "HEDDLE_DYNAMIC"),
                  build_.ref(running_)};
  for (const Cut& cut : step.cuts) {
    const isl::pw_aff count = cut.to.sub(cut.from).scale_down(cut.size).floor().add_constant(1);
    arguments.push_back(code_.value(count, context));
  }
  arguments.insert(arguments.end(),
                   {workOf(code_, step.instances, context), build_.ref(run), build_.ref(shared_.receiver)});
  piece.handOver.push_back(build_.evaluate(build_.call(isWave ? "heddle_wave" : "heddle_tiles", arguments)));
  return code_.onlyIf(busy, step.context,
                      piece.handOver.size() == 1 ? piece.handOver.front() : build_.block(piece.handOver));
}

// ---- Functions ----

/// Of the generated variables that the code sets but does not declare.
Stmts StepLowering::declareCounters(const analysis::Syntax& syntax) const {
  constexpr std::size_t perLine = 5;
  Stmts declarations;
  ir::Stmt* line = nullptr;
  for (const ir::Variable* variable : syntax.assigned) {
    if (!code_.isGenerated(*variable) || syntax.declared.contains(variable)) continue;
    if (!line || line->variables.size() == perLine) {
      line = &build_.program.make(ir::Stmt{.kind = ir::StmtKind::Declare});
      declarations.push_back(line);
    }
    line->variables.push_back(variable);
    line->exprs.push_back(nullptr);
  }
  return declarations;
}

/// Makes a generated variable a parameter: an input, the start of an outer tile, or a pointer into a block.
void StepLowering::receive(transform::Outliner& outliner, const ir::Variable& variable, const ir::Expr* own,
                           Stmts& handOver) {
  const auto store = std::ranges::find(memory_.stores(), &variable, &Memory::Store::variable);
  if (store != memory_.stores().end()) {
    shared_.addMember(store->offset->name, build_.types.wideType, nullptr);
    const ir::Expr* block = store->room.place == Room::Place::Own ? own : shared_.received("heddle_memory");
    const ir::Expr* pointer = build_.call("heddle_offset", {block, shared_.received(store->offset->name)});
    outliner.addParameter(variable.name, build_.asRestrict(variable.type), [pointer] { return pointer; });
    return;
  }
  const auto input = std::ranges::find(code_.inputs(), &variable, &Code::Input::variable);
  const bool isInput = input != code_.inputs().end();
  shared_.addMember(variable.name, variable.type, nullptr);
  const ir::Expr* member = shared_.received(variable.name);
  if (!isInput) handOver.push_back(build_.set(member, build_.ref(variable)));
  outliner.addParameter(variable.name,
                        isInput && input->isRestrict ? build_.asRestrict(variable.type) : variable.type,
                        [member] { return member; });
}

StepLowering::Piece StepLowering::outline(const ir::Stmt* body, const std::string& comment,
                                          const ir::Expr* own,
                                          const std::vector<const ir::Variable*>& parameters) {
  const analysis::Syntax syntax = analysis::syntaxOf(*build_.block({body}));
  Stmts statements = declareCounters(syntax);
  for (const Code::Input& base : instances_.derived())
    if (syntax.named.contains(base.variable))
      statements.push_back(build_.declare(*base.variable, base.value));
  statements.push_back(body);
  const ir::Stmt* moved = build_.block(statements);

  Piece piece{.name = fmt::format("{}_part{}", name_, ++pieces_)};
  transform::Outliner outliner(facts_, build_, place_, *moved, shared_);
  transform::Binder binder(facts_, *nest_.facts, build_, outliner);
  const analysis::Syntax region = analysis::syntaxOf(*build_.block(nest_.region.statements));
  for (const ir::Variable* variable : outliner.outside()) {
    if (instances_.isBinding(*variable)) {
      outliner.declaresItself(*variable);
    } else if (region.declared.contains(variable)) {
      if (!variable->type->isConst || !outliner.tryRedeclare(*variable))
        transform::cannotMove(fmt::format("its statements share '{}', which it declares", variable->name),
                              variable->location, "declare it above the loops");
    } else if (!code_.isGenerated(*variable) && std::ranges::count(parameters, variable) == 0) {
      binder.bindInput(*variable, transform::Aliasing::Guarded);
    }
  }
  for (const ir::Variable* variable : outliner.outside())
    if (code_.isGenerated(*variable)) receive(outliner, *variable, own, piece.handOver);
  for (const ir::Variable* parameter : parameters)
    outliner.addParameter(parameter->name, parameter->type,
                          [&, parameter] { return build_.ref(*parameter); });

  moved = ir::rewrite(build_.program, *moved,
                      {.onExpr = [&](const ir::Expr& expr) { return outliner.rebind(expr); }});
  const ir::Location& where = place_.stmt->location;
  ir::Stmt definition = *outliner.define(
      piece.name, moved->stmts,
      fmt::format(fmt::runtime(comment), fmt::format("{}:{}", where.file->path, where.line)));
  definition.text += definition.text.empty() ? "HEDDLE_NEST_CODE" : " HEDDLE_NEST_CODE";
  definitions_.push_back(&build_.program.make(std::move(definition)));
  piece.call = outliner.call(*definitions_.back()->function);
  return piece;
}

const ir::Expr* StepLowering::defineSite(const std::string& name, const std::string& schedule) {
  definitions_.push_back(transform::defineSite(
      facts_, build_, name, place_, "affine",
      {schedule, section_.forced ? "HEDDLE_FORCED" : "", transform::coresFlag(section_.cores)}));
  return build_.addressOf(build_.ref(*definitions_.back()->variables.front()));
}

void StepLowering::defineEntry(const Step& root) {
  const ir::Stmt* steps = drive(root);
  const ir::Stmt* body = steps && steps->kind == ir::StmtKind::Block ? steps : build_.block({steps});
  const analysis::Syntax syntax = analysis::syntaxOf(*body);
  Stmts statements = declareCounters(syntax);
  for (const Code::Input& input : code_.inputs()) {
    if (!syntax.named.contains(input.variable)) continue;
    shared_.addMember(input.variable->name, input.variable->type, nullptr);
    statements.push_back(build_.declare(*input.variable, shared_.received(input.variable->name)));
  }
  for (const ir::Variable* parameter : {&shared_.receiver, &running_})
    if (!syntax.named.contains(parameter))
      statements.push_back(build_.evaluate(build_.cast(build_.types.voidType, build_.ref(*parameter))));
  append(statements, body->stmts);
  entry_ = &build_.function(name_, build_.types.voidType, {&shared_.receiver, &running_});
  definitions_.push_back(
      build_.define(*entry_, build_.block(statements), "The whole nest, in its new order."));
}

} // namespace heddle::strategy::affine

#include "transform/site.h"

#include "analysis/points_to_world.h"
#include "ir/printable.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::transform {
namespace {

/// Whether only heddle's threads will use the standard streams, as the C library sets them up.
bool isAlone(const analysis::Facts& facts) {
  const auto calls = [&](const char* name) { return facts.effects.findLibraryCall(name) != nullptr; };
  return analysis::isClosed(facts.program, facts.library) &&
         std::ranges::none_of(std::array{"pthread_create", "thrd_create", "timer_create", "dlopen", "setvbuf",
                                         "setbuf", "setlinebuf", "freopen"},
                              calls);
}

} // namespace

void checkMovable(const ir::Function& function, const ir::Stmt& stmt, Edits& edits) {
  if (edits.of(function).findsCopies)
    cannotMove("its function works on the private memory of another parallel loop");
  if (const std::string why = ir::whyTextCannotMove(function, stmt); !why.empty()) cannotMove("it " + why);
}

const ir::Stmt* prototypeFor(const ir::Builder& build, const ir::Function& function, const ir::Stmt& moved) {
  bool recurses = false;
  ir::forEachExpr(moved, [&](const ir::Expr& expr) {
    recurses |= expr.function && expr.function->name == function.name;
  });
  if (!recurses || function.isDeclaredEarlier) return nullptr;
  if (!function.type->hasPrototype) cannotMove("it calls its own function, which has no prototype");
  return build.define(function, nullptr);
}

const ir::Expr* flagsOf(const ir::Builder& build, const std::vector<std::string>& names) {
  ir::Builder::Exprs flags;
  for (const std::string& name : names)
    if (!name.empty()) flags.push_back(build.named(name));
  return flags.empty() ? build.integer(0) : build.chain(ir::Op::BitOr, flags);
}

const ir::Stmt* defineSite(const analysis::Facts& facts, const ir::Builder& build, const std::string& name,
                           const analysis::Loop& region, std::string_view strategy,
                           std::vector<std::string> flags) {
  if (isAlone(facts)) flags.emplace_back("HEDDLE_ALONE");
  ir::Variable& site = build.variable(name + "_site", build.namedType("heddle_site"), ir::Storage::Static);
  site.unit = region.function->unit;
  const std::string where =
      fmt::format("{}:{}", region.stmt->location.file->path, region.stmt->location.line);
  return build.declare(
      site, build.call("HEDDLE_SITE", {build.string(where), build.string(strategy), flagsOf(build, flags)}));
}

const ir::Stmt* describePrivate(const analysis::LoopFacts& loop, const ir::Builder& build,
                                Evaluator& evaluate, const ir::Expr* slot, const analysis::Copy& copy,
                                const std::string& mode, std::int64_t element) {
  const analysis::Atom& base = loop.symbols[copy.base];
  const ir::Expr* pointer = evaluate.pointer(copy.base);
  if (!copy.extent && base.kind != analysis::AtomKind::Address)
    return build.evaluate(
        build.call("heddle_private_allocation", {slot, pointer, build.named(mode), build.integer(element)}));
  const ir::Expr* end = copy.extent                 ? evaluate.number(copy.extent->end)
                        : base.variable->type->size ? build.integer(*base.variable->type->size)
                                                    : build.sizeOf(build.ref(*base.variable));
  return build.evaluate(build.call("heddle_private_range",
                                   {slot, pointer, evaluate.number(copy.extent ? copy.extent->begin : 0), end,
                                    build.named(mode), build.integer(element)}));
}

} // namespace heddle::transform

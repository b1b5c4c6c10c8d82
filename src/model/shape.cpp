#include "model/shape.h"

#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>

namespace heddle::model {
namespace {

/// By part.
using Shares = std::map<std::size_t, double>;

Shares normalized(Shares shares) {
  double sum = 0;
  for (const auto& entry : shares) sum += entry.second;
  for (auto& entry : shares) entry.second /= sum;
  return shares;
}

class Timer {
public:
  Timer(const Shape& shape, const Measured& measured) : shape_(shape), measured_(measured) {
    timed_.region = shape.region;
  }

  Timed run(const std::vector<std::size_t>& roots) {
    for (const std::size_t root : roots) place(root, 0);
    share();
    for (const std::size_t root : roots)
      for (const auto& [part, seconds] : secondsOf(root)) timed_.region.parts[part].seconds += seconds;
    for (const auto& placed : pieces_)
      for (const auto& entry : secondsOf(placed.first)) timed_.partsOf[placed.first].insert(entry.first);
    count(roots);
    return std::move(timed_);
  }

private:
  void place(std::size_t context, std::size_t piece) {
    const ir::Node* node = measured_.code(context).node;
    if (const auto own = shape_.pieceOf.find(node); own != shape_.pieceOf.end()) piece = own->second;
    pieces_[context] = piece;
    contexts_.emplace(node, context);
    for (const std::size_t child : measured_[context].children) place(child, piece);
  }

  void share() {
    std::set<std::size_t> timed;
    const auto addPiece = [&](std::size_t context, const Shape::Piece& piece) {
      shares_[context][piece.part] += std::max(piece.estimate, 1e-3);
    };
    for (const auto& [context, piece] : pieces_) {
      addPiece(context, shape_.pieces[piece]);
      timed.insert(piece);
    }
    for (std::size_t index = 0; index < shape_.pieces.size(); ++index) {
      const Shape::Piece& piece = shape_.pieces[index];
      const auto holder =
          std::ranges::find_if(piece.around, [&](const ir::Node* node) { return contexts_.contains(node); });
      if (!timed.contains(index) && holder != piece.around.end()) addPiece(contexts_.at(*holder), piece);
    }
    for (auto& entry : shares_) entry.second = normalized(entry.second);
  }

  /// The seconds of the context and of those under it that are not `apart`, by part.
  Shares secondsOf(std::size_t context, const std::vector<std::size_t>& apart = {}) const {
    Shares seconds;
    for (const auto& [part, share] : shares_.at(context))
      seconds[part] = share * (measured_.ownSeconds(context) + 1e-15);
    for (const std::size_t child : measured_[context].children)
      if (std::ranges::count(apart, child) == 0)
        for (const auto& [part, more] : secondsOf(child, apart)) seconds[part] += more;
    return seconds;
  }

  void count(const std::vector<std::size_t>& roots) {
    Region& region = timed_.region;
    region.runs = 1;
    for (const std::size_t root : roots) region.runs = std::max(region.runs, double(measured_[root].runs));
    region.iterations = region.runs;
    if (!shape_.loop) return;
    const auto loop = contexts_.find(shape_.loop);
    // The inner loop of a nest that was timed as a whole has only its trip count.
    region.iterations =
        std::max(1.0, loop != contexts_.end() ? double(measured_[loop->second].iterations)
                                              : double(measured_[roots.front()].iterations) *
                                                    measured_.trips(*shape_.loop).value_or(1));
    if (loop != contexts_.end()) sample(measured_[loop->second].samples);
  }

  void sample(const Profile::Samples& samples) {
    const std::size_t width = timed_.region.parts.size(), columns = samples.columns.size();
    std::vector<float>& seconds = timed_.region.samples;
    seconds.assign(samples.rows.size() * width, 0);
    timed_.rows = samples.rows;
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t context = samples.columns[column];
      // A column holds the time of those under it too, so each takes its own from its parent's parts.
      Shares change = normalized(secondsOf(context, samples.columns));
      if (column > 0)
        for (const auto& [part, share] : normalized(secondsOf(measured_[context].parent, samples.columns)))
          change[part] -= share;
      for (const auto& [part, share] : change)
        for (std::size_t row = 0; share != 0 && row < samples.rows.size(); ++row)
          seconds[row * width + part] += float(share) * samples.seconds[row * columns + column];
    }
    for (std::size_t part = 0; part < width; ++part) matchMean(part);
  }

  void matchMean(std::size_t part) {
    Region& region = timed_.region;
    const double mean = region.parts[part].seconds / region.iterations;
    double sum = 0;
    for (std::size_t at = part; at < region.samples.size(); at += region.parts.size())
      sum += region.samples[at] = std::max(region.samples[at], 0.0F);
    for (std::size_t at = part; at < region.samples.size(); at += region.parts.size())
      region.samples[at] =
          float(sum > 0 ? region.samples[at] * mean * double(timed_.rows.size()) / sum : mean);
  }

  const Shape& shape_;
  const Measured& measured_;
  std::map<std::size_t, std::size_t> pieces_;
  std::map<const ir::Node*, std::size_t> contexts_; ///< The first of each node.
  std::map<std::size_t, Shares> shares_;            ///< Of each context's own time.
  Timed timed_;
};

} // namespace

void Shape::assign(const ir::Stmt& code, std::size_t piece) {
  for (const ir::Node* node : nodesIn(code)) pieceOf[node] = piece;
}

Timed timeShape(const Shape& shape, const Measured& measured, const std::vector<std::size_t>& roots) {
  return Timer(shape, measured).run(roots);
}

std::string nameOfCode(const ir::Stmt& code, const ir::Location& location) {
  const ir::Function* named = nullptr;
  ir::forEachExpr(code, [&](const ir::Expr& expr) {
    const ir::Function* callee = expr.kind == ir::ExprKind::Call ? ir::directCallee(expr) : nullptr;
    if (callee && (!named || (!named->body && callee->body))) named = callee;
  });
  return named && (named->body || !code.isLoop()) ? named->name : fmt::format("line {}", location.line);
}

} // namespace heddle::model

#include "learn/ridge.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

// One solver, L-BFGS, serves every loss. A step costs two passes over the design, whether it is tall or wide, and each
// penalty starts from the weights of the one before.
namespace limno::learn {
namespace {

using Matrix = Eigen::ArrayXXd;  // a column for each output
using Vector = Eigen::ArrayXd;

double sum_of_products(const Matrix& a, const Matrix& b) { return (a * b).sum(); }

struct Problem {
  Eigen::Map<const Eigen::MatrixXf> design;
  std::size_t classes;
  Matrix targets;    // values, or 1 for a row's class
  Vector squares;    // the mean square of each column
  double curvature;  // of the loss, where every row gets the same prediction
  int most_steps;
  double tolerance;

  Matrix margins_of(const Matrix& weights) const {
    Matrix margins(design.rows(), weights.cols());
    for (Eigen::Index k = 0; k < weights.cols(); ++k) {
      const Eigen::VectorXf column = weights.col(k).cast<float>(), product = design * column;
      margins.col(k) = product.cast<double>();
    }
    return margins;
  }

  Matrix gradient_of(const Matrix& residuals) const {
    Matrix gradient(design.cols(), residuals.cols());
    for (Eigen::Index k = 0; k < residuals.cols(); ++k) {
      const Eigen::VectorXf column = residuals.col(k).cast<float>(), product = design.transpose() * column;
      gradient.col(k) = product.cast<double>();
    }
    return gradient;
  }

  Matrix predictions_of(const Matrix& margins) const {
    if (classes == 0) return margins;
    if (classes <= 2) return 1 / (1 + (-margins).exp());
    const Vector largest = margins.rowwise().maxCoeff();
    const Matrix odds = (margins.colwise() - largest).exp();
    const Vector sums = odds.rowwise().sum();
    return odds.colwise() / sums;
  }

  // For each row.
  Vector losses_of(const Matrix& predictions) const {
    if (classes == 0) return (predictions - targets).col(0).square();
    Vector chances = (predictions * targets).rowwise().sum();
    if (classes <= 2) chances += (1 - predictions.col(0)) * (1 - targets.col(0));
    return -chances.max(1e-12).log();
  }

  // The loss's second derivative in each row, as the margins move along `change`.
  Vector bends_of(const Matrix& predictions, const Matrix& change) const {
    if (classes == 0) return change.col(0).square();
    const Vector mean = (predictions * change).rowwise().sum(),
                 square = (predictions * change.square()).rowwise().sum();
    return square - mean.square();
  }
};

// The weights of the model that predicts the same for every row.
Matrix constant_weights(const Problem& problem, const Vector& shares) {
  Matrix weights = Matrix::Zero(problem.design.cols(), problem.targets.cols());
  for (Eigen::Index k = 0; k < weights.cols(); ++k) {
    const double mean = (problem.targets.col(k) * shares).sum(), chance = std::clamp(mean, 1e-6, 1 - 1e-6);
    weights(0, k) = problem.classes == 0 ? mean : std::log(problem.classes > 2 ? chance : chance / (1 - chance));
  }
  return weights;
}

class Solver {
 public:
  // `taught` is 1 for a row to learn from and 0 for one to hold out.
  Solver(const Problem& problem, const Vector& taught)
      : problem_(problem), held_out_(1 - taught), shares_(taught / taught.sum()) {
    start_at(constant_weights(problem, shares_));
  }

  void start_at(const Matrix& weights) {
    weights_ = weights;
    margins_ = problem_.margins_of(weights_);
    predictions_ = problem_.predictions_of(margins_);
  }

  void minimise(double penalty, const Context& context) {
    penalties_ = Vector::Constant(weights_.rows(), penalty);
    penalties_(0) = 0;
    scales_ = 1 / (problem_.curvature * problem_.squares + penalties_);
    std::deque<Move> moves;
    Matrix slope = gradient();
    for (int step = 0, slow = 0; step < problem_.most_steps && slow < 2; ++step) {
      context.check_cancelled();
      const Matrix direction = descent(slope, moves);
      const double rate = sum_of_products(slope, direction);
      if (!(rate < 0)) break;
      const double length = move_along(direction, rate);
      const Matrix next = gradient();
      Move move{.step = length * direction, .turn = next - slope};
      move.product = sum_of_products(move.step, move.turn);
      if (!(move.product > 0)) break;
      if (moves.size() == remembered_moves) moves.pop_front();
      moves.push_back(std::move(move));
      slope = next;
      slow = -rate * length < problem_.tolerance * objective() ? slow + 1 : 0;
    }
  }

  double held_out_loss() const { return (problem_.losses_of(predictions_) * held_out_).sum(); }
  const Matrix& weights() const { return weights_; }
  const Matrix& margins() const { return margins_; }

 private:
  static constexpr std::size_t remembered_moves = 12;

  struct Move {
    Matrix step, turn;  // of the weights, and of the gradient
    double product = 0;
  };

  Matrix residuals() const { return (predictions_ - problem_.targets).colwise() * shares_; }
  Matrix gradient() const { return problem_.gradient_of(residuals()) + weights_.colwise() * penalties_; }
  double objective() const {
    return (problem_.losses_of(predictions_) * shares_).sum() +
           sum_of_products(weights_.colwise() * penalties_, weights_);
  }

  Matrix descent(const Matrix& slope, const std::deque<Move>& moves) const {
    Matrix direction = -slope;
    std::vector<double> parts(moves.size());
    for (std::size_t i = moves.size(); i-- > 0;) {
      parts[i] = sum_of_products(moves[i].step, direction) / moves[i].product;
      direction -= parts[i] * moves[i].turn;
    }
    direction.colwise() *= scales_;
    if (!moves.empty())
      direction *= moves.back().product / sum_of_products(moves.back().turn.colwise() * scales_, moves.back().turn);
    for (std::size_t i = 0; i < moves.size(); ++i)
      direction += (parts[i] - sum_of_products(moves[i].turn, direction) / moves[i].product) * moves[i].step;
    return direction;
  }

  // Newton's method on the step's length, kept inside a bracket. For least squares its first try is exact.
  double move_along(const Matrix& direction, double first_rate) {
    const Matrix change = problem_.margins_of(direction), penalised = direction.colwise() * penalties_;
    const double penalty_rate = sum_of_products(penalised, weights_),
                 penalty_bend = sum_of_products(penalised, direction);
    double length = 0, rate = first_rate, low = 0, high = std::numeric_limits<double>::infinity();
    for (int tries = 0; tries < 20 && std::abs(rate) > -0.1 * first_rate; ++tries) {
      (rate < 0 ? low : high) = length;
      length -= rate / ((problem_.bends_of(predictions_, change) * shares_).sum() + penalty_bend);
      if (!(length > low && length < high)) length = std::isinf(high) ? 2 * low + 1 : (low + high) / 2;
      predictions_ = problem_.predictions_of(margins_ + length * change);
      rate = sum_of_products(residuals(), change) + penalty_rate + length * penalty_bend;
    }
    weights_ += length * direction;
    margins_ += length * change;
    return length;
  }

  const Problem& problem_;
  Vector held_out_, shares_, penalties_, scales_;
  Matrix weights_, margins_, predictions_;
};

double tolerance_for(const Lesson& lesson) {
  if (lesson.rough) return 1e-3;
  return lesson.in_blend ? 3e-4 : 3e-5;
}

Problem problem_of(std::span<const float> design, std::size_t columns, const Lesson& lesson) {
  const auto rows = static_cast<Eigen::Index>(lesson.rows.size());
  Problem problem{.design = {design.data(), rows, static_cast<Eigen::Index>(columns)},
                  .classes = lesson.link.classes,
                  .targets = Matrix::Zero(rows, static_cast<Eigen::Index>(lesson.link.width())),
                  .squares = Vector(columns),
                  .curvature = 1,
                  .most_steps = lesson.rough ? 15 : 100,
                  .tolerance = tolerance_for(lesson)};
  for (Eigen::Index i = 0; i < rows; ++i) {
    const float target = lesson.targets[static_cast<std::size_t>(i)];
    if (problem.classes > 2) {
      problem.targets(i, static_cast<Eigen::Index>(target)) = 1;
    } else {
      problem.targets(i, 0) = target;
    }
  }
  for (Eigen::Index j = 0; j < problem.design.cols(); ++j)
    problem.squares(j) = problem.design.col(j).squaredNorm() / static_cast<double>(rows);
  if (problem.classes != 0) {
    const Vector chances = problem.targets.colwise().mean().transpose();
    problem.curvature = (chances * (1 - chances)).mean();
  }
  return problem;
}

struct Choice {
  double penalty = 0;
  Matrix weights;        // the folds' mean
  Matrix first_margins;  // of the fit that held out the first fold
};

// From a penalty that leaves almost a constant, downwards until the held-out loss has stopped falling.
Choice choose_penalty(const Problem& problem, const Lesson& lesson, const Context& context) {
  const std::size_t enough_groups = lesson.in_blend ? 200 : 5000;  // to hold out, for a steady choice
  const std::size_t wanted = lesson.rough ? 1 : 1 + enough_groups * lesson.fold_count / (lesson.groups + 1);
  const Eigen::Map<const Eigen::Array<std::uint8_t, Eigen::Dynamic, 1>> folds(lesson.folds.data(),
                                                                              problem.design.rows());
  std::vector<Solver> solvers;
  for (std::size_t fold = 0; fold < std::min(wanted, lesson.fold_count); ++fold)
    solvers.emplace_back(problem, (folds != static_cast<std::uint8_t>(fold)).cast<double>());

  const double ratio = lesson.rough ? 8 : 4;
  double least = std::numeric_limits<double>::infinity(), relative = 256;
  Choice choice;
  for (int stalls = 0; relative > 1e-7 && (stalls < 2 || relative > 0.1);) {
    const double penalty = relative * problem.curvature;
    relative /= ratio;
    parallel_for(context, solvers.size(), [&](std::size_t i, unsigned) { solvers[i].minimise(penalty, context); });
    double loss = 0;
    for (const Solver& solver : solvers) loss += solver.held_out_loss();
    stalls = loss < least * (1 - 1e-3) ? 0 : stalls + 1;
    if (loss >= least) continue;
    least = loss;
    choice = {penalty, Matrix::Zero(problem.design.cols(), problem.targets.cols()), solvers.front().margins()};
    for (const Solver& solver : solvers) choice.weights += solver.weights() / static_cast<double>(solvers.size());
  }
  return choice;
}

}  // namespace

Ridge fit_ridge(std::span<const float> design, std::size_t columns, const Lesson& lesson, const Context& context) {
  if (lesson.rows.empty()) return {.weights = std::vector<double>(columns * lesson.link.width())};
  Ridge ridge;
  const Problem problem = problem_of(design, columns, lesson);
  Solver solver(problem, Vector::Ones(problem.design.rows()));
  if (columns > 1 && lesson.fold_count == 0) {
    solver.minimise(1 / static_cast<double>(lesson.rows.size()), context);
  } else if (columns > 1) {
    const Choice choice = choose_penalty(problem, lesson, context);
    for (Eigen::Index i = 0; i < choice.first_margins.rows(); ++i) {
      if (lesson.folds[static_cast<std::size_t>(i)] != 0) continue;
      for (const double margin : choice.first_margins.row(i)) ridge.held_out_margins.push_back(margin);
    }
    solver.start_at(choice.weights);
    solver.minimise(choice.penalty, context);
  }
  ridge.weights.assign(solver.weights().data(), solver.weights().data() + solver.weights().size());
  return ridge;
}

}  // namespace limno::learn

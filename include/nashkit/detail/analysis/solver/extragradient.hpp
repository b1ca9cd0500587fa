#pragma once

#include <algorithm>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>

namespace nashkit::detail {

struct ExtragradientParameters {
  double initial_rate = 0.5;
  double max_rate = 1e3;
  /// The rate grows by this factor after each step.
  double rate_growth = 1.2;
  /// The limit on the rate times the Lipschitz constant. Above it the rate halves.
  double max_contraction = 0.9;
  /// A shorter relative move does not measure that constant, because noise would dominate.
  double min_tested_move = 0;
};

/// Extragradient steps [Korpelevich1976] with Khobotov's rule for the rate t [Khobotov1987]:
/// z' = Prox[z - t W F(Prox[z - t W F(z)])].
class Extragradient {
 public:
  /// Evaluates the field at `target`, or as far toward it as is possible.
  using Move = std::function<Iterate(const Iterate& from, const Vector& target)>;

  Extragradient(const NaturalResidual& metric, const ExtragradientParameters& parameters)
      : metric_{metric}, parameters_{parameters}, rate_{parameters.initial_rate} {}

  /// The inner point of the last step.
  [[nodiscard]] const Iterate& predicted() const { return predicted_; }

  /// Returns the next iterate, or `at` if the rate was too large.
  [[nodiscard]] Iterate take_step(const Iterate& at, const Move& move) {
    predicted_ = move(at, metric_.take_step(at.z, rate_ * at.field));
    const Vector step = predicted_.z - at.z;
    const Vector change = metric_.weights().cwiseProduct(predicted_.field - at.field);
    if (metric_.measure(step) >= parameters_.min_tested_move &&
        rate_ * metric_.compute_norm(change) >
            parameters_.max_contraction * metric_.compute_norm(step)) {
      rate_ /= 2;
      return at;
    }
    const Vector target = metric_.take_step(at.z, rate_ * predicted_.field);
    rate_ = std::min(parameters_.rate_growth * rate_, parameters_.max_rate);
    return move(at, target);
  }

 private:
  const NaturalResidual& metric_;
  ExtragradientParameters parameters_;
  double rate_;
  Iterate predicted_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>

namespace nashkit::detail {

struct TerminationParameters {
  double correction_error = 1e-4;  ///< Below it, the bias of the differences is measured.
  double safety = 0.1;             ///< The fraction of the tolerance that is aimed for.
  double rounding_allowance =
      100;  ///< Where rounding forbids the tolerance, this multiple of it suffices.
  double max_amplification = 1e4;
  double amplification_decay = 0.9;
  Index max_visits_to_floor = 20;
};

/// The sizes at one iterate, relative to those of the coordinates.
struct StepSizes {
  double residual;
  double step;   ///< Proposed by the secant model.
  double floor;  ///< The error of the residual.
};

enum class Decision : std::uint8_t {
  proceed,
  correct,  ///< Measure the bias of the differences, and ask again.
  stop,     ///< Submit the iterate to the equilibrium check.
};

/// Decides when an iteration should stop. Only the equilibrium check decides whether it converged.
class Termination {
 public:
  explicit Termination(double tolerance, const TerminationParameters& parameters = {})
      : tolerance_{tolerance}, parameters_{parameters} {}

  /// The recent ratio of the error to the residual, which is large in an ill-conditioned game.
  [[nodiscard]] double amplification() const { return amplification_; }

  [[nodiscard]] Decision decide(const StepSizes& sizes, bool is_corrected, bool is_noisy) {
    amplification_ = std::clamp(sizes.residual > 0 ? sizes.step / sizes.residual : 1,
                                std::max(1.0, parameters_.amplification_decay * amplification_),
                                parameters_.max_amplification);
    const bool is_at_floor = sizes.residual <= sizes.floor + 8 * epsilon;
    const double error = std::max(sizes.step, amplification_ * sizes.residual);
    if (error > std::max(parameters_.correction_error, tolerance_) && !is_at_floor) {
      return Decision::proceed;
    }
    if (!is_corrected) {
      return Decision::correct;
    }
    const bool is_precise =
        error <= parameters_.safety * tolerance_ ||
        (is_at_floor && sizes.step <= parameters_.rounding_allowance * tolerance_);
    return is_precise || (is_at_floor &&
                          (is_noisy || ++floor_visit_count_ >= parameters_.max_visits_to_floor))
               ? Decision::stop
               : Decision::proceed;
  }

 private:
  double tolerance_;
  TerminationParameters parameters_;
  double amplification_ = 1;
  Index floor_visit_count_ = 0;
};

}  // namespace nashkit::detail

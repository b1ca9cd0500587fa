#pragma once

#include <algorithm>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>

namespace nashkit::detail {

struct TerminationParameters {
  /// Below this error, the bias of the differences is measured.
  double correction_error = 1e-4;
  /// The iteration aims for this fraction of the tolerance.
  double safety = 0.1;
  /// Where rounding forbids the tolerance, this multiple of it suffices.
  double rounding_allowance = 100;
  /// The ratio of the error to the residual has this limit, and falls by at most this factor.
  double max_amplification = 1e4;
  double amplification_decay = 0.9;
  /// It stops after so many iterates whose residuals are within their errors.
  Index max_unresolved_iterates = 20;
};

/// The sizes at one iterate, relative to those of the coordinates.
struct StepSizes {
  double residual;
  double step;  ///< The step that the secant model proposes.
  double residual_error;
};

enum class Decision : std::uint8_t {
  proceed,
  correct,  ///< Measure the bias of the differences, and decide again.
  stop,     ///< Submit the iterate to the equilibrium check.
};

/// Decides when an iteration should stop. Only the equilibrium check decides whether it converged.
class Termination {
 public:
  explicit Termination(double tolerance, const TerminationParameters& parameters = {})
      : tolerance_{tolerance}, parameters_{parameters} {}

  [[nodiscard]] Decision decide(const StepSizes& sizes, bool is_corrected, bool is_noisy) {
    amplification_ = std::clamp(sizes.residual > 0 ? sizes.step / sizes.residual : 1,
                                std::max(1.0, parameters_.amplification_decay * amplification_),
                                parameters_.max_amplification);
    const bool is_unresolved = sizes.residual <= sizes.residual_error + relative_rounding;
    const double error = std::max(sizes.step, amplification_ * sizes.residual);
    if (error > std::max(parameters_.correction_error, tolerance_) && !is_unresolved) {
      return Decision::proceed;
    }
    if (!is_corrected) {
      return Decision::correct;
    }
    const bool is_precise =
        error <= parameters_.safety * tolerance_ ||
        (is_unresolved && sizes.step <= parameters_.rounding_allowance * tolerance_);
    return is_precise || (is_unresolved &&
                          (is_noisy || ++unresolved_count_ >= parameters_.max_unresolved_iterates))
               ? Decision::stop
               : Decision::proceed;
  }

 private:
  double tolerance_;
  TerminationParameters parameters_;
  double amplification_ = 1;  // the recent ratio of the error to the residual
  Index unresolved_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/declarations.hpp>  // IWYU pragma: keep
#include <optional>

namespace nashkit {

/// What an acquisition function may read: the candidate points, and the posterior at them. Pending
/// trials enter with their predicted outputs. It is valid only during the call of `score`.
///
/// Matrices have a row for each candidate. Their columns are the objectives and then the
/// constraints, in the user's units. Lower is better in each: a maximised objective is negated, a
/// constraint is the excess over its limit, and in a calibration the objectives are the squared
/// errors.
class AcquisitionContext {
 public:
  /// \cond
  explicit AcquisitionContext(detail::AcquisitionState& state) : state_{&state} {}
  [[nodiscard]] detail::AcquisitionState& get_state() const { return *state_; }
  /// \endcond

  /// The candidates, one to a row, with those that matter most to the solution first.
  [[nodiscard]] const Matrix& get_points() const;
  /// The number of joint sample paths.
  [[nodiscard]] Index get_path_count() const;
  /// The outputs along one sample path.
  [[nodiscard]] Matrix get_sample_path(Index path) const;
  /// The row that solves one sample path, unless no row of it is feasible.
  [[nodiscard]] std::optional<Index> get_solution_row(Index path) const;
  /// The row of the best estimate of the solution.
  [[nodiscard]] Index get_incumbent_row() const;
  /// The mean of the outputs over the sample paths.
  [[nodiscard]] Matrix compute_means() const;
  /// The standard deviation of the outputs over the sample paths.
  [[nodiscard]] Matrix compute_deviations() const;
  /// A stream keyed by the seed and the trial's id, so that a resumed search draws the same
  /// numbers.
  [[nodiscard]] Random& get_random() const;

 private:
  detail::AcquisitionState* state_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/acquisition/context_impl.hpp>
#endif

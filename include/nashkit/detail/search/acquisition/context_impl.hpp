#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/posterior/solution_estimate.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/search/acquisition/context.hpp>  // IWYU pragma: keep
#include <optional>

namespace nashkit::detail {

/// The data behind an `AcquisitionContext`.
struct AcquisitionState {
  const SurrogateModel& surrogate;
  SolutionEstimate& estimate;
  const Rows& eligible_rows;  ///< The candidates that may be evaluated next.
  Random random;
  ThreadPool& threads;
};

}  // namespace nashkit::detail

namespace nashkit {

NASHKIT_INLINE const Matrix& AcquisitionContext::get_points() const {
  return state_->estimate.get_candidates().points;
}

NASHKIT_INLINE Index AcquisitionContext::get_path_count() const {
  return state_->estimate.get_posterior().samples.get_path_count();
}

NASHKIT_INLINE Matrix AcquisitionContext::get_sample_path(Index path) const {
  detail::check_range("path", path, 0, get_path_count() - 1);
  const detail::PosteriorSamples& samples = state_->estimate.get_posterior().samples;
  detail::CostTable table = samples.make_table();
  samples.fill_table(path, table);
  Matrix outputs(table.rows(), table.values.cols());
  for (Index k = 0; k < outputs.cols(); ++k) {
    for (Index row = 0; row < outputs.rows(); ++row) {
      outputs(row, k) = state_->surrogate.cost_to_objective(k, table.values(row, k));
    }
  }
  return outputs;
}

NASHKIT_INLINE std::optional<Index> AcquisitionContext::get_solution_row(Index path) const {
  detail::check_range("path", path, 0, get_path_count() - 1);
  const Index row = state_->estimate.get_posterior().solutions[path];
  return row >= 0 ? std::optional{row} : std::nullopt;
}

NASHKIT_INLINE Index AcquisitionContext::get_incumbent_row() const {
  const detail::SolutionPosterior& posterior = state_->estimate.get_posterior();
  return posterior.set.solution_candidate_rows[posterior.incumbent];
}

NASHKIT_INLINE Matrix AcquisitionContext::compute_means() const {
  Matrix sums = get_sample_path(0);
  for (Index path = 1; path < get_path_count(); ++path) {
    sums += get_sample_path(path);
  }
  return sums / static_cast<double>(get_path_count());
}

NASHKIT_INLINE Matrix AcquisitionContext::compute_deviations() const {
  const Matrix means = compute_means();
  Matrix squares = Matrix::Zero(means.rows(), means.cols());
  for (Index path = 0; path < get_path_count(); ++path) {
    squares += (get_sample_path(path) - means).cwiseAbs2();
  }
  return (squares / static_cast<double>(get_path_count())).cwiseSqrt();
}

NASHKIT_INLINE Random& AcquisitionContext::get_random() const { return state_->random; }

}  // namespace nashkit

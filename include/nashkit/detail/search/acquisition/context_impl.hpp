#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/acquisition/acquisition_state.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/search/acquisition/context.hpp>  // IWYU pragma: keep
#include <optional>

namespace nashkit {

NASHKIT_INLINE const Matrix& AcquisitionContext::get_points() const {
  return state_->estimate.get_candidates().points;
}

NASHKIT_INLINE Index AcquisitionContext::get_path_count() const {
  return state_->estimate.get_posterior().samples.paths();
}

NASHKIT_INLINE Matrix AcquisitionContext::get_sample_path(Index path) const {
  detail::check_range("path", path, 0, get_path_count() - 1);
  const detail::PosteriorSamples& samples = state_->estimate.get_posterior().samples;
  detail::CostTable table = samples.make_table();
  samples.fill(path, table);
  Matrix outputs(table.rows(), table.values.cols());
  for (Index k = 0; k < outputs.cols(); ++k) {
    for (Index row = 0; row < outputs.rows(); ++row) {
      outputs(row, k) =
          state_->surrogate.model(k).get_link().objective_of_cost(table.values(row, k));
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
  return posterior.set.contenders[posterior.incumbent];
}

NASHKIT_INLINE Matrix AcquisitionContext::compute_means() const {
  Matrix sums = get_sample_path(0);
  for (Index path = 1; path < get_path_count(); ++path) {
    detail::add_scaled(sums.data(), sums.size(), 1, get_sample_path(path).data());
  }
  for (Index k = 0; k < sums.size(); ++k) {
    sums(k) /= static_cast<double>(get_path_count());
  }
  return sums;
}

NASHKIT_INLINE Matrix AcquisitionContext::compute_deviations() const {
  const Matrix means = compute_means();
  Matrix squares = detail::make_zero_matrix(means.rows(), means.cols());
  for (Index path = 0; path < get_path_count(); ++path) {
    const Matrix outputs = get_sample_path(path);
    for (Index k = 0; k < squares.size(); ++k) {
      squares(k) += std::pow(outputs(k) - means(k), 2);
    }
  }
  for (Index k = 0; k < squares.size(); ++k) {
    squares(k) = std::sqrt(squares(k) / static_cast<double>(get_path_count()));
  }
  return squares;
}

NASHKIT_INLINE Random& AcquisitionContext::get_random() const { return state_->random; }

}  // namespace nashkit

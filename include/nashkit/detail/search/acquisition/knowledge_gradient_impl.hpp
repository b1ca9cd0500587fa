#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/search/acquisition/context_impl.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/acquisition/point_selection.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/knowledge_gradient.hpp>  // IWYU pragma: keep
#include <numbers>

namespace nashkit::detail {

/// The variance that an observation would remove at each candidate. In a finite space, an incumbent
/// that has not been evaluated scores highest.
inline Vector score_variance_reduction(const SurrogateModel& surrogate,
                                       const SolutionPosterior& posterior) {
  Vector scores = Vector::Zero(posterior.set.size());
  for (const OutputPaths& paths : posterior.samples.get_outputs()) {
    const Eigen::ArrayXd variances = paths.compute_variances().cast<double>();
    scores.array() += variances.square() / (variances + paths.noise_variances.cast<double>());
  }
  const Index row = posterior.set.solution_candidate_rows[posterior.incumbent];
  if (surrogate.get_space().is_finite() &&
      !surrogate.get_training_data().row_of.contains(compute_row_key(posterior.set.points, row))) {
    scores[row] = 2 * scores.maxCoeff();
  }
  return scores;
}

/// A challenger's lead D is the incumbent's loss less its own, on each path. Regressing D on the
/// paths' observations at x gives the variance s^2 = sum_k cov(D, y_k(x))^2 / (var y_k(x) +
/// noise_k) of the change that an observation would make to E[D]. One pass over the paths thus
/// scores every point, whatever the solution concept. The score is the sum over the challengers of
/// E[max(D, 0)] s / sd(D): the expected improvement, times the fraction of sd(D) that is resolved.
inline Vector score_challengers(const SolutionPosterior& posterior, Index max_challengers) {
  const Eigen::MatrixXf& losses = posterior.losses;
  const Index half = losses.cols() / 2;
  const auto path_count = static_cast<float>(losses.cols());
  Eigen::ArrayXf improvements = Eigen::ArrayXf::Zero(losses.rows());
  for (Index path = 0; path < losses.cols(); ++path) {
    improvements +=
        (losses(posterior.incumbent, path) - losses.col(path).array()).max(0) / path_count;
  }
  const Rows challengers = find_highest_indices(improvements, max_challengers);

  // The paths are antithetic, so only the odd part of D is correlated with an observation.
  Eigen::MatrixXf odd_parts(std::ssize(challengers), half);
  Vector weights(odd_parts.rows());
  for (Index k = 0; k < odd_parts.rows(); ++k) {
    const Eigen::ArrayXf leads = losses.row(posterior.incumbent) - losses.row(challengers[k]);
    odd_parts.row(k) = (leads.head(half) - leads.tail(half)) / path_count;
    weights[k] =
        improvements[challengers[k]] / std::sqrt((leads - leads.mean()).square().mean() + 1e-12);
  }

  Eigen::ArrayXXf explained = Eigen::ArrayXXf::Zero(posterior.set.size(), odd_parts.rows());
  for (const OutputPaths& paths : posterior.samples.get_outputs()) {
    Eigen::MatrixXf covariances = Eigen::MatrixXf::Zero(explained.rows(), explained.cols());
    add_product<float>(covariances, paths.departures, odd_parts, 1);
    const Eigen::ArrayXf variances =
        paths.departures.rowwise().squaredNorm() / static_cast<float>(half);
    explained += covariances.array().square().colwise() / (variances + paths.noise_variances);
  }
  return Matrix{explained.sqrt().cast<double>()} * weights;
}

inline Vector score_knowledge_gradient(const SurrogateModel& surrogate,
                                       const SolutionPosterior& posterior) {
  const CriterionParameters& parameters = surrogate.get_parameters().criterion;
  // A poor model favours the point at which it errs most, so every other time that is evaluated.
  const Index incumbent = posterior.set.solution_candidate_rows[posterior.incumbent];
  if (posterior.set.solver->uses_extremes() &&
      posterior.set.confidence.relative_deviations[incumbent] >
          parameters.max_incumbent_deviation &&
      is_scheduled(surrogate.get_training_data().size(), parameters.incumbent_share,
                   std::numbers::sqrt2)) {
    Vector scores = score_challengers(posterior, parameters.max_challengers);
    scores[incumbent] = 2 * scores.maxCoeff() + 1;
    return scores;
  }
  // A model that is nearly certain may still be wrong, so half of the observations then test it.
  const bool is_certain =
      TableSolver::convert_loss_to_gap(posterior.expected_loss[posterior.incumbent]) <
      (surrogate.get_space().is_enumerated() ? parameters.certain_enumerated_gap
                                             : parameters.certain_gap);
  if (!is_certain || !is_scheduled(surrogate.get_training_data().size(),
                                   parameters.exploration_share, std::numbers::sqrt2)) {
    if (Vector scores = score_challengers(posterior, parameters.max_challengers);
        scores.maxCoeff() > 0) {
      return scores;
    }
  }
  return score_variance_reduction(surrogate, posterior);
}

}  // namespace nashkit::detail

namespace nashkit {

NASHKIT_INLINE Vector KnowledgeGradient::score(const AcquisitionContext& context) {
  const detail::SurrogateModel& surrogate = context.get_state().surrogate;
  const detail::SolutionPosterior& posterior = context.get_state().estimate.get_posterior();
  return detail::score_knowledge_gradient(surrogate, posterior);
}

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/search/acquisition/context_impl.hpp>
#include <nashkit/detail/search/acquisition/knowledge_gradient_impl.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/sample_paths.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sur.hpp>
#include <vector>

namespace nashkit::detail {

/// The logarithm of the uncertainty measure
///
///     Gamma(Y) = det(cov(Psi(Y)) + tau I),
///
/// where `solutions` holds Psi(Y_m) in its columns. With fewer than two, cov is that of the
/// standardised outputs.
inline double compute_log_uncertainty(const Matrix& solutions, double tau) {
  if (solutions.cols() < 2) {
    return 0;
  }
  const Matrix centered = solutions.colwise() - Vector{solutions.rowwise().mean()};
  Matrix covariance = tau * Matrix::Identity(centered.rows(), centered.rows());
  add_gram(covariance, centered, 1 / static_cast<double>(centered.cols() - 1));
  return compute_log_determinant(factor_with_jitter(covariance, tau / 100));
}

/// Stepwise uncertainty reduction [Picheny2019], by two-layer Monte Carlo.
class SurScorer {
 public:
  /// All candidates get the same random numbers, so that sampling error cancels between them.
  SurScorer(const PosteriorSamples& samples, const TableSolver& solver, Index draw_count,
            double tau, Random& random)
      : samples_{&samples},
        solver_{&solver},
        tau_{tau},
        observation_normals_{
            draw_standard_normals(draw_count, std::ssize(samples.get_outputs()), random)},
        noise_normals_{
            draw_standard_normals(samples.get_path_count(), observation_normals_.cols(), random)} {}

  /// The logarithm of the criterion at the candidate x, for M paths Y_m and K observations y_k:
  ///
  ///     J(x) = 1/K sum_k Gamma(Y_1 | y_k, ..., Y_M | y_k).
  ///
  /// `warm_starts` holds the solver's state for each path, which changes little between candidates.
  [[nodiscard]] double compute_log_criterion(Index candidate,
                                             std::vector<TableResult>& warm_starts) const {
    const std::vector<Matrix> solutions = solve_conditioned_paths(candidate, warm_starts);
    Eigen::ArrayXd log_gammas(solutions.size());
    for (Index k = 0; k < log_gammas.size(); ++k) {
      log_gammas[k] = compute_log_uncertainty(solutions[k], tau_);
    }
    const double largest = log_gammas.maxCoeff();
    return largest + std::log((log_gammas - largest).exp().mean());
  }

 private:
  /// For each k, a matrix with the columns Psi(Y_m | y_k). Paths with no feasible row have none.
  [[nodiscard]] std::vector<Matrix> solve_conditioned_paths(
      Index candidate, std::vector<TableResult>& warm_starts) const {
    ConditionedSamples conditioned{*samples_, candidate, observation_normals_};
    const Index draw_count = observation_normals_.rows();
    std::vector<Matrix> solutions(
        draw_count, Matrix(conditioned.get_objective_count(), samples_->get_path_count()));
    Rows counts(draw_count);
    for (Index m = 0; m < samples_->get_path_count(); ++m) {
      conditioned.select_path(m, noise_normals_);
      TableResult& result = warm_starts[m % warm_starts.size()];
      for (Index k = 0; k < draw_count; ++k) {
        const CostTable& table = conditioned.compute_table(k);
        solver_->solve(table, result);
        if (result.row >= 0) {
          solutions[k].col(counts[k]++) =
              table.values.row(result.row).head(table.objective_count).cast<double>();
        }
      }
    }
    for (Index k = 0; k < draw_count; ++k) {
      solutions[k] = Matrix{solutions[k].leftCols(counts[k])};
    }
    return solutions;
  }

  const PosteriorSamples* samples_;
  const TableSolver* solver_;
  double tau_;
  Eigen::MatrixXf observation_normals_;  // by draw and output
  Eigen::MatrixXf noise_normals_;        // by path and output
};

}  // namespace nashkit::detail

namespace nashkit {

NASHKIT_INLINE Vector Sur::score(const AcquisitionContext& context) const {
  constexpr Index max_warm_starts = 64;
  detail::AcquisitionState& state = context.get_state();
  const detail::CriterionParameters& parameters = state.surrogate.get_parameters().criterion;
  const detail::CandidateSet& set = state.estimate.get_candidates();
  const detail::Rows& rows = state.eligible_rows;
  const detail::PosteriorSamples samples{state.surrogate, set, paths, state.random, state.threads};
  const detail::SurScorer scorer{samples, *set.solver, draws, parameters.sur_regularization,
                                 state.random};
  Vector log_criteria(std::min(std::ssize(rows), candidates));
  std::vector warm_starts(std::min(state.threads.size(), log_criteria.size()),
                          std::vector<detail::TableResult>(max_warm_starts));
  state.threads.for_each(log_criteria.size(), [&](Index k, Index thread) {
    log_criteria[k] = scorer.compute_log_criterion(rows[k], warm_starts[thread]);
  });
  const double largest = log_criteria.maxCoeff();
  if (log_criteria.size() > 1 &&
      largest - log_criteria.minCoeff() < parameters.least_sur_log_range) {
    return KnowledgeGradient::score(context);
  }
  Vector scores = Vector::Constant(set.size(), -infinity);
  for (Index k = 0; k < log_criteria.size(); ++k) {
    scores[rows[k]] = largest - log_criteria[k];
  }
  return scores;
}

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/acquisition/point_selection.hpp>
#include <nashkit/detail/search/acquisition/tie_test.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/predicted_front.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <optional>

namespace nashkit::detail {

/// Scores each candidate by how far the utopia and the nadir rest on a prediction there, and not on
/// an evaluation. On each path, a row that sets the utopia scores its lead over the best evaluated
/// row, and one that sets the nadir its distance from the nearest evaluated row. Both are shares of
/// the front's range, weighted by their effect on the benefit ratio of the path's solution.
class ExtremePointScorer {
 public:
  ExtremePointScorer(const SurrogateModel& surrogate, const SolutionPosterior& posterior)
      : parameters_{&surrogate.get_parameters().front_check},
        posterior_{&posterior},
        mean_{posterior.samples.make_table()},
        observations_{surrogate.find_observations(posterior.set.points)} {
    posterior.samples.fill_table(-1, mean_);
    evaluated_ = make_row_range(mean_.rows());
    erase_rows_if(evaluated_,
                  [this](Index row) { return observations_[row] < 0 || !mean_.is_feasible(row); });
  }

  [[nodiscard]] Vector compute_scores() const {
    const Eigen::MatrixXf& frames = posterior_->frames;
    const Index objectives = mean_.objective_count;
    const Index path_count = std::min(frames.cols(), parameters_->scored_path_count);
    Vector scores = Vector::Zero(mean_.rows());
    for (Index path = 0; path < path_count; ++path) {
      for (Index entry = 0; entry < frames.rows(); ++entry) {
        const Index row = posterior_->extremes[path * frames.rows() + entry];
        if (row < 0 || observations_[row] >= 0) {
          continue;
        }
        const Index k = entry % objectives;
        const float shortfall =
            std::clamp((posterior_->solution_costs(path, k) - frames(k, path)) / get_range(path, k),
                       parameters_->least_weight, 1.F);
        const float distance =
            entry < objectives ? compute_lead(path, k) : compute_separation(path, row, k);
        scores[row] += shortfall * std::clamp(distance, 0.F, 1.F) / static_cast<float>(path_count);
      }
    }
    return scores;
  }

 private:
  [[nodiscard]] float get_range(Index path, Index k) const {
    return std::max(
        posterior_->frames(mean_.objective_count + k, path) - posterior_->frames(k, path), 1e-6F);
  }

  [[nodiscard]] float compute_lead(Index path, Index k) const {
    float best = CostTable::large_cost;
    for (const Index row : evaluated_) {
      best = std::min(best, mean_.values(row, k));
    }
    return (best - posterior_->frames(k, path)) / get_range(path, k);
  }

  [[nodiscard]] float compute_separation(Index path, Index row, Index k) const {
    float nearest = 1;
    for (const Index other : evaluated_) {
      float distance =
          std::abs(posterior_->frames(mean_.objective_count + k, path) - mean_.values(other, k)) /
          get_range(path, k);
      for (Index j = 0; j < mean_.objective_count && distance < nearest; ++j) {
        distance = std::max(distance,
                            (mean_.values(other, j) - mean_.values(row, j)) / get_range(path, j));
      }
      nearest = std::min(nearest, distance);
    }
    return nearest;
  }

  const FrontCheckParameters* parameters_;
  const SolutionPosterior* posterior_;
  CostTable mean_;
  Rows observations_;
  Rows evaluated_;  // the feasible ones
};

/// Makes the utopia and the nadir rest on evaluations. It chooses the trials at the ends of the
/// front, and tells when none is left that could move the answer.
class FrontCheck {
 public:
  FrontCheck(const SurrogateModel& surrogate, const SolutionPosterior& posterior,
             const TrialHistory& history)
      : surrogate_{&surrogate},
        posterior_{&posterior},
        history_{&history},
        scores_{ExtremePointScorer{surrogate, posterior}.compute_scores()} {
    const SearchSpace& space = surrogate.get_space();
    const Matrix units = space.encode_rows(posterior.set.points);
    // A pending trial will stand for its neighbours.
    for (const Vector& pending : history.list_pending_points()) {
      const Eigen::ArrayXd distances = compute_distances(units, space.encode_point(pending));
      scores_ = (distances < get_parameters().pending_radius).select(0, scores_);
    }
    discrepancy_ = scores_.sum();
  }

  /// Whether evaluating the ends would change the gap by at most `tolerance`.
  [[nodiscard]] bool is_settled(double tolerance) const {
    return discrepancy_ <= tolerance && !find_tie_test();
  }

  /// A tie test, once the extreme points are roughly known. `tolerance` may be 0, here and below.
  [[nodiscard]] std::optional<Vector> choose_tie_test(double tolerance) const {
    return discrepancy_ <= std::max(get_parameters().max_tie_test_gap, tolerance) ? find_tie_test()
                                                                                  : std::nullopt;
  }

  /// The extreme point that depends most on a prediction.
  [[nodiscard]] std::optional<Vector> choose_extreme_point(double tolerance) const {
    if (discrepancy_ <= get_negligible_gap(tolerance)) {
      return std::nullopt;
    }
    const EligiblePoints eligible{posterior_->set.points, *surrogate_, *history_};
    return eligible.select_best(
        eligible.discount_failures((scores_.array() > 0).select(scores_, -infinity)));
  }

  /// If the answer is certain, the models may still be wrong. This tests them at the point of the
  /// predicted front that is furthest from all trials.
  [[nodiscard]] std::optional<Vector> choose_unexplored_point(double tolerance) const {
    if (posterior_->get_expected_gap(posterior_->incumbent) >= get_negligible_gap(tolerance)) {
      return std::nullopt;
    }
    const Matrix front = PredictedFront{*surrogate_, posterior_->set.points}.get_points();
    return EligiblePoints{front, *surrogate_, *history_}.select_best(
        compute_trial_distances(surrogate_->get_space(), front, *history_));
  }

 private:
  [[nodiscard]] const FrontCheckParameters& get_parameters() const {
    return surrogate_->get_parameters().front_check;
  }

  [[nodiscard]] double get_negligible_gap(double tolerance) const {
    const double negligible_gap = get_parameters().negligible_gap;
    return tolerance > 0 ? std::min(tolerance, negligible_gap) : negligible_gap;
  }

  [[nodiscard]] std::optional<Vector> find_tie_test() const {
    if (surrogate_->get_parameters().planner.tie_test_share == 0) {
      return std::nullopt;
    }
    return TieTest{*surrogate_, *posterior_}.find_point(*history_);
  }

  const SurrogateModel* surrogate_;
  const SolutionPosterior* posterior_;
  const TrialHistory* history_;
  Vector scores_;
  double discrepancy_;  // their sum
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/acquisition/extreme_point_scores.hpp>
#include <nashkit/detail/search/acquisition/point_selection.hpp>
#include <nashkit/detail/search/acquisition/tie_test.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/predicted_front.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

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
    const SearchSpace& space = surrogate.space();
    const Matrix units = space.encode_rows(posterior.set.points);
    // A pending trial will stand for its neighbours.
    for (const Vector& pending : history.list_pending_points()) {
      const Eigen::ArrayXd distances = compute_distances(units, space.encode_point(pending));
      transform_entries(
          scores_.data(), scores_.size(),
          [](auto score, auto distance) { return distance < neighbour_distance ? 0.0 : score; },
          scores_.data(), distances.data());
    }
    discrepancy_ = compute_sum(scores_.data(), scores_.size());
  }

  /// Whether evaluating the ends would change the gap by at most `tolerance`.
  [[nodiscard]] bool is_settled(double tolerance) const {
    return discrepancy_ <= tolerance && !find_tie_test();
  }

  /// A tie test once the ends are roughly known, else the end that rests most on a prediction. If
  /// the ends are settled and the answer is certain, the models may still be wrong, so it tests
  /// them at the point of their front that is furthest from all trials. `tolerance` may be 0.
  [[nodiscard]] std::optional<Vector> choose_point(double tolerance) const {
    const double negligible = tolerance > 0 ? std::min(tolerance, negligible_gap) : negligible_gap;
    std::optional<Vector> point =
        discrepancy_ <= std::max(rough_gap, tolerance) ? find_tie_test() : std::nullopt;
    if (!point && discrepancy_ > negligible) {
      const EligiblePoints eligible{posterior_->set.points, *surrogate_, *history_};
      point = eligible.select_best(eligible.discount_failures(
          map_entries(scores_, [](auto score) { return score > 0 ? score : -infinity; })));
    }
    if (!point && posterior_->get_expected_gap(posterior_->incumbent) < negligible) {
      const Matrix front = PredictedFront{*surrogate_, posterior_->set.points}.get_points();
      point = EligiblePoints{front, *surrogate_, *history_}.select_best(
          compute_trial_distances(surrogate_->space(), front, *history_));
    }
    return point;
  }

 private:
  static constexpr double negligible_gap = 2e-3;
  static constexpr double rough_gap = 0.1;
  static constexpr double neighbour_distance = 0.1;

  [[nodiscard]] std::optional<Vector> find_tie_test() const {
    return TieTest{*surrogate_, *posterior_}.find_point(*history_);
  }

  const SurrogateModel* surrogate_;
  const SolutionPosterior* posterior_;
  const TrialHistory* history_;
  Vector scores_;
  double discrepancy_;  // their sum
};

}  // namespace nashkit::detail

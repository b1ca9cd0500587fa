#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct LevelBundleParameters {
  /// The least distance of a cut from the best point, in spacings.
  double sample_distance = 300;
  /// The random offset, in spacings, that keeps differences off a kink.
  double jitter = 30;
  Index max_jitter_attempts = 4;
  /// The least target decrease, relative to the change of the cost over one length, and in
  /// resolutions of the cost.
  double min_relative_decrease = 1e-12;
  double min_resolved_decrease = 4;
  /// A target within this factor of the least is the last.
  double last_level_ratio = 1.5;
  /// The target decrease grows or shrinks by this factor.
  double level_factor = 4;
  /// A serious step achieves this fraction of the target decrease.
  double serious_step_fraction = 0.5;
  /// The longest step, in lengths.
  double max_step = 4;
  /// A step to an infinite cost is divided by `backtrack_factor`, down to this fraction.
  double min_step_fraction = 1e-6;
  double backtrack_factor = 4;
  /// The limits for each coordinate: null steps before the target shrinks, null steps at the last
  /// target, iterations, and cuts beyond `base_cuts`.
  Index null_steps = 3;
  Index last_null_steps = 20;
  Index iterations_per_coordinate = 150;
  Index cuts_per_coordinate = 12;
  Index base_cuts = 20;
  /// The error of a cut's slope, in resolutions of the cost for each spacing.
  double slope_error = 0.25;
};

/// A level bundle method [Lemarechal1995], for convex costs with kinks in any direction. It steps
/// to the nearest point at which all the cuts predict a target decrease. If there is no such point
/// for the smallest target, the best point is a minimum.
class LevelBundle {
 public:
  explicit LevelBundle(PlayerProblem& problem, const LevelBundleParameters& parameters = {})
      : problem_{problem}, parameters_{parameters} {}

  /// Returns false if it ran out of iterations, or ended at the sufficient distance.
  bool run() {
    const Index dimension = problem_.dimension();
    const double initial_cost = problem_.best().cost;
    add_cut(problem_.best().action);
    double decrease = 0;
    Index null_steps = 0;
    for (Index iteration = 0; iteration < parameters_.iterations_per_coordinate * (dimension + 2) &&
                              !problem_.has_moved_sufficiently();
         ++iteration) {
      if (cuts_.empty()) {
        return true;
      }
      const ActionSample center = problem_.best();
      const Vector lengths = problem_.compute_lengths();
      const double variation =
          std::max(initial_cost - center.cost, cuts_.back().normal.cwiseAbs().dot(lengths));
      const double min_decrease =
          std::max(parameters_.min_resolved_decrease * problem_.resolution(),
                   parameters_.min_relative_decrease * variation);
      decrease = std::max(decrease, min_decrease);
      const std::optional<Vector> target =
          problem_.region().project(center.action, lengths, make_level_set(decrease));
      const bool is_last_level = decrease <= parameters_.last_level_ratio * min_decrease;
      const bool is_unattainable =
          !target || compute_relative_norm(*target - center.action, lengths) > parameters_.max_step;
      if (is_unattainable ||
          null_steps > (is_last_level ? parameters_.last_null_steps : parameters_.null_steps) *
                           (dimension + 2)) {
        if (is_last_level) {
          return is_unattainable;
        }
        decrease /= parameters_.level_factor;
        null_steps = 0;
        continue;
      }
      const ActionSample trial =
          evaluate_toward(center.action, extend_step(center.action, *target, lengths));
      if (trial.cost == infinity && problem_.evaluate(center.action).cost == infinity) {
        return false;  // the cost has become infinite everywhere, as when `learn` pauses
      }
      problem_.update_best(trial);
      if (trial.cost <= center.cost - parameters_.serious_step_fraction * decrease) {
        decrease = parameters_.level_factor * std::max(decrease, center.cost - trial.cost);
        null_steps = 0;
      } else {
        add_cut(trial.action);
        ++null_steps;
      }
    }
    return false;
  }

 private:
  /// Lengthens a step to `sample_distance`, so that its cut lies clearly on one side of a kink.
  [[nodiscard]] Vector extend_step(const Vector& from, const Vector& to,
                                   const Vector& lengths) const {
    const Vector step = to - from;
    const double distance = compute_relative_norm(step, problem_.compute_spacing());
    if (distance == 0 || distance >= parameters_.sample_distance) {
      return to;
    }
    return problem_.region()
        .project(from + parameters_.sample_distance / distance * step, lengths)
        .value_or(to);
  }

  [[nodiscard]] ActionSample evaluate_toward(const Vector& from, const Vector& to) const {
    const Vector step = to - from;
    ActionSample sample = problem_.evaluate(to);
    for (double length = 1 / parameters_.backtrack_factor;
         sample.cost == infinity && length > parameters_.min_step_fraction;
         length /= parameters_.backtrack_factor) {
      sample = problem_.evaluate(from + length * step);
    }
    return sample;
  }

  void add_cut(const Vector& point) {
    const Vector jitter = parameters_.jitter * problem_.compute_spacing();
    for (Index attempt = 0; attempt < parameters_.max_jitter_attempts; ++attempt) {
      const bool is_last = attempt + 1 == parameters_.max_jitter_attempts;
      if (std::optional<HalfSpace> cut = problem_.linearize(
              problem_.region().set().perturb(point, jitter, problem_.random()), !is_last)) {
        cuts_.push_back(std::move(*cut));
        break;
      }
    }
    if (std::ssize(cuts_) >
        parameters_.cuts_per_coordinate * problem_.dimension() + parameters_.base_cuts) {
      cuts_.erase(cuts_.begin());
    }
  }

  /// A near cut counts as a subgradient at the best point, as in gradient sampling [Burke2005]. A
  /// distant one is lowered by the error of its differences.
  [[nodiscard]] std::vector<HalfSpace> make_level_set(double decrease) const {
    const ActionSample& center = problem_.best();
    const Vector spacing = problem_.compute_spacing();
    std::vector<HalfSpace> half_spaces;
    for (const HalfSpace& cut : cuts_) {
      const Vector offset = center.action - cut.point;
      const double distance = compute_relative_norm(offset, spacing);
      const double gap = std::abs(center.cost - cut.limit - cut.normal.dot(offset)) +
                         parameters_.slope_error * problem_.resolution() * distance;
      half_spaces.push_back(
          {.normal = cut.normal,
           .point = center.action,
           .limit = (distance > 2 * parameters_.sample_distance ? gap : 0) - decrease});
    }
    return half_spaces;
  }

  PlayerProblem& problem_;
  LevelBundleParameters parameters_;
  std::vector<HalfSpace> cuts_;  // each `limit` is the cost at `point`
};

}  // namespace nashkit::detail

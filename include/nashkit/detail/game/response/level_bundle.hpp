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
  double sample_distance = 300;  ///< The least distance of a cut from the best point, in spacings.
  double jitter = 30;  ///< A random offset, in spacings, that keeps differences off a kink.
  double min_decrease = 1e-12;  ///< Relative to the change of the cost over one length.
  double factor = 4;            ///< By which the target decrease grows or shrinks.
  double max_step = 4;          ///< In lengths.
  Index null_steps = 3;         ///< For each coordinate, before the target decrease shrinks.
  Index last_null_steps = 20;   ///< The same before the search gives up.
  Index max_jitter_attempts = 4;
  Index iterations_per_coordinate = 150;
};

/// A level bundle method [Lemarechal1995], for convex costs with kinks in any direction. It steps
/// to the nearest point at which all the cuts promise a target decrease. If there is no such point
/// for the smallest target, the best point is a minimum.
class LevelBundle {
 public:
  explicit LevelBundle(PlayerProblem& problem, const LevelBundleParameters& parameters = {})
      : problem_{problem}, parameters_{parameters} {}

  /// Returns false if it ran out of iterations.
  bool run() {
    const Index dimension = problem_.dimension();
    const double initial_cost = problem_.best().cost;
    add_cut(problem_.best().action);
    double decrease = 0;
    Index null_steps = 0;
    for (Index iteration = 0; iteration < parameters_.iterations_per_coordinate * (dimension + 2);
         ++iteration) {
      if (cuts_.empty()) {
        return true;
      }
      const ActionSample center = problem_.best();
      const Vector lengths = problem_.compute_lengths();
      const double variation =
          std::max(initial_cost - center.cost, cuts_.back().normal.cwiseAbs().dot(lengths));
      const double min_decrease =
          std::max(4 * problem_.resolution(), parameters_.min_decrease * variation);
      decrease = std::max(decrease, min_decrease);
      const std::optional<Vector> target =
          problem_.region().project(center.action, lengths, make_level_set(decrease));
      const bool is_last_level = decrease <= 1.5 * min_decrease;
      const bool is_out_of_reach =
          !target || compute_relative_norm(*target - center.action, lengths) > parameters_.max_step;
      if (is_out_of_reach ||
          null_steps > (is_last_level ? parameters_.last_null_steps : parameters_.null_steps) *
                           (dimension + 2)) {
        if (is_last_level) {
          return is_out_of_reach;
        }
        decrease /= parameters_.factor;
        null_steps = 0;
        continue;
      }
      const ActionSample trial =
          evaluate_toward(center.action, extend_step(center.action, *target, lengths));
      problem_.offer(trial);
      if (trial.cost <= center.cost - 0.5 * decrease) {
        decrease = parameters_.factor * std::max(decrease, center.cost - trial.cost);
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
    const double distance = compute_relative_norm(to - from, problem_.compute_spacing());
    if (distance == 0 || distance >= parameters_.sample_distance) {
      return to;
    }
    return problem_.region()
        .project(from + parameters_.sample_distance / distance * (to - from), lengths)
        .value_or(to);
  }

  [[nodiscard]] ActionSample evaluate_toward(const Vector& from, const Vector& to) const {
    ActionSample sample = problem_.evaluate(to);
    for (double length = 0.25; sample.cost == infinity && length > 1e-6; length /= 4) {
      sample = problem_.evaluate(from + length * (to - from));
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
    if (std::ssize(cuts_) > 12 * problem_.dimension() + 20) {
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
                         problem_.resolution() * distance / 4;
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

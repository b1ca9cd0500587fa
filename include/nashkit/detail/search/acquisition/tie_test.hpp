#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/posterior/trade_offs.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/model_checks.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Tests the variables that the models hold to be irrelevant at a point that sets the nadir. They
/// do so too easily: an effect far below their error may still move the end of the front, and a
/// variable looks inactive if only its two ends have been seen. Each test costs one evaluation.
class TieTest {
 public:
  TieTest(const SurrogateModel& surrogate, const SolutionPosterior& posterior)
      : surrogate_{&surrogate}, posterior_{&posterior} {}

  /// There is none if every test lies near a trial.
  std::optional<Vector> find_point(const TrialHistory& history) {
    const Rows paths = posterior_->find_solved_paths();
    const Index count = surrogate_->get_objective_count();
    if (paths.empty() || !surrogate_->get_space().is_box() || !surrogate_->is_exact() ||
        !posterior_->set.solver->uses_extremes()) {
      return std::nullopt;
    }
    Rows rows(count);
    ranges_.resize(count);
    for (Index k = 0; k < count; ++k) {
      const FrameEntry nadir = estimate_frame_entry(*surrogate_, *posterior_, paths, count + k);
      rows[k] = nadir.row;
      ranges_[k] = nadir.value - estimate_frame_entry(*surrogate_, *posterior_, paths, k).value;
    }
    for (Index k = 0; k < count; ++k) {
      if (std::optional<Vector> point =
              rows[k] < 0 ? std::nullopt
                          : move_along_edge(get_row(posterior_->set.points, rows[k]), k, history)) {
        return point;
      }
    }
    for (const auto move : {&TieTest::move_outward, &TieTest::move_inward}) {
      for (Index k = 0; k < count; ++k) {
        const Vector start = get_row(posterior_->set.points, std::max<Index>(rows[k], 0));
        Vector point = rows[k] < 0 ? start : (this->*move)(start, k);
        if (point != start && compute_trial_distances(surrogate_->get_space(), to_row_matrix(point),
                                                      history)[0] > least_distance) {
          return point;
        }
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr double irrelevant = 0.03;  // a change, as a share of an objective's range
  static constexpr double least_distance = 0.2;

  /// What the models expect of a move away from a point that sets the nadir of one objective.
  struct Prospect {
    double objective;  ///< That objective.
    bool is_close;  ///< The point is allowed, and no other objective gets more than a little worse.
    bool may_tie;   ///< Also, none need get worse at all.
    bool may_improve;  ///< Some other may well get better.
  };

  [[nodiscard]] Prospect compare(const Vector& start, const Vector& moved, Index k) const {
    const SearchPrediction predicted = predict_outputs(*surrogate_, to_row_matrix(moved));
    const Vector objectives = get_row(to_objectives(*surrogate_, predicted.means), 0);
    const bool is_close = is_allowed(moved);
    Prospect prospect{.objective = objectives[k],
                      .is_close = is_close,
                      .may_tie = is_close,
                      .may_improve = false};
    for (Index j = 0; j < start.size(); ++j) {
      const double lowest = objectives[j] - 3 * predicted.deviations(0, j);
      const double floor = surrogate_->get_traits(j).floor;
      prospect.is_close =
          prospect.is_close && (j == k || objectives[j] <= start[j] + irrelevant * ranges_[j]);
      prospect.may_tie = prospect.may_tie && prospect.is_close && (j == k || lowest <= start[j]);
      prospect.may_improve =
          prospect.may_improve || (j != k && lowest < start[j] && start[j] > floor);
    }
    return prospect;
  }

  [[nodiscard]] bool is_allowed(const Vector& point) const {
    const Matrix row = to_row_matrix(point);
    return surrogate_->get_space().is_feasible(point) && surrogate_->predict_usable(row)[0] &&
           surrogate_->meets_constraints(predict_means(*surrogate_, row), 0);
  }

  /// Does a corner tie with its neighbour? Only a move of one variable can tie exactly. Of the
  /// untested edges on which no other objective need get worse, this takes the one that gains most.
  [[nodiscard]] std::optional<Vector> move_along_edge(const Vector& corner, Index k,
                                                      const TrialHistory& history) const {
    const SearchSpace& space = surrogate_->get_space();
    if (!space.is_corner(corner) ||
        !surrogate_->get_training_data().row_of.contains(compute_point_key(corner))) {
      return std::nullopt;
    }
    const Vector start = predict_objectives(*surrogate_, corner);
    std::optional<Vector> best;
    double level = start[k] - irrelevant * ranges_[k];
    for (Index j = 0; j < corner.size(); ++j) {
      const auto is_on_edge = [&](const auto& trial) {
        const Vector& point = trial.second.point;
        return point[j] != corner[j] &&
               compute_point_key(point) - compute_coordinate_key(point[j], j) ==
                   compute_point_key(corner) - compute_coordinate_key(corner[j], j);
      };
      const bool is_tested = std::ranges::any_of(history.get_trials(), is_on_edge);
      for (const double unit : {0.0, 0.5, 1.0}) {
        Vector moved = corner;
        moved[j] = space.get_axes()[j].from_unit(unit);
        if (const Prospect prospect = compare(start, moved, k);
            !is_tested && prospect.may_tie && prospect.objective < level) {
          best = moved;
          level = prospect.objective;
        }
      }
    }
    return best;
  }

  /// Is the point efficient? Each variable takes the answer's value, if no objective then gets
  /// worse.
  [[nodiscard]] Vector move_inward(Vector point, Index /*objective*/) const {
    const Vector center = posterior_->get_point(posterior_->incumbent);
    const Vector limits = predict_objectives(*surrogate_, point) + irrelevant * ranges_;
    for (Index j = 0; j < point.size(); ++j) {
      Vector moved = point;
      moved[j] = center[j];
      if ((predict_objectives(*surrogate_, moved) - limits).maxCoeff() <= 0 && is_allowed(moved)) {
        point = std::move(moved);
      }
    }
    return point;
  }

  /// Does the front go on? Each variable moves to a bound, if this objective then gets clearly
  /// worse, while no other does and one may well improve.
  [[nodiscard]] Vector move_outward(Vector point, Index k) const {
    const Vector start = predict_objectives(*surrogate_, point);
    double level = start[k];
    for (Index step = 0; step < 2 * point.size(); ++step) {
      const Axis& axis = surrogate_->get_space().get_axes()[step / 2];
      Vector moved = point;
      moved[step / 2] = step % 2 == 0 ? axis.lower : axis.upper;
      if (const Prospect prospect = compare(start, moved, k);
          prospect.is_close && prospect.may_improve &&
          prospect.objective > level + irrelevant * ranges_[k]) {
        point = std::move(moved);
        level = prospect.objective;
      }
    }
    return point;
  }

  const SurrogateModel* surrogate_;
  const SolutionPosterior* posterior_;
  Vector ranges_;
};

}  // namespace nashkit::detail

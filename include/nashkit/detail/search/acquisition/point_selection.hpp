#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <optional>

namespace nashkit::detail {

/// Whether `step` belongs to a subset of the steps that has density `share`. The subset is
/// frac((step + 1) stride) < share, which for an irrational `stride` is spread evenly over every
/// range of steps and has no period that a batch size could match.
inline bool is_scheduled(Index step, double share, double stride) {
  return std::fmod(static_cast<double>(step + 1) * stride, 1) < share;
}

/// The rows of some points that may be evaluated next: those that are not pending, have not failed,
/// and are not already known exactly.
class EligiblePoints {
 public:
  EligiblePoints(const Matrix& points, const SurrogateModel& surrogate, const TrialHistory& history)
      : points_{&points}, surrogate_{&surrogate}, rows_{make_row_range(points.rows())} {
    IndexMap excluded;
    for (const auto& [id, entry] : history.get_trials()) {
      if (entry.event != TrialEvent::done || surrogate.is_exact()) {
        excluded.insert(compute_point_key(entry.point));
      }
    }
    erase_rows_if(rows_, [&](Index row) {
      const PointKey key = compute_row_key(points, row);
      return excluded.contains(key) || surrogate.has_failed_at(key);
    });
  }

  [[nodiscard]] const Rows& get_rows() const { return rows_; }

  /// The first with the highest score, unless no score is above -infinity.
  [[nodiscard]] std::optional<Vector> select_best(const Vector& scores) const {
    Index best_row = -1;
    double best_score = -infinity;
    for (const Index row : rows_) {
      if (scores[row] > best_score) {
        best_row = row;
        best_score = scores[row];
      }
    }
    return best_row >= 0 ? std::optional{get_row(*points_, best_row)} : std::nullopt;
  }

  /// Scales the lead of each score over the least, or over 0, by the squared probability of
  /// success.
  [[nodiscard]] Vector discount_failures(Vector scores) const {
    if (!surrogate_->has_failures()) {
      return scores;
    }
    double baseline = 0;
    for (const Index row : rows_) {
      baseline = scores[row] > -infinity ? std::min(baseline, scores[row]) : baseline;
    }
    const Vector success = surrogate_->predict_success(*points_);
    for (const Index row : rows_) {
      scores[row] = (scores[row] - baseline) * success[row] * success[row];
    }
    return scores;
  }

 private:
  const Matrix* points_;
  const SurrogateModel* surrogate_;
  Rows rows_;
};

}  // namespace nashkit::detail

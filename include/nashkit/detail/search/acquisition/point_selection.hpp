#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <optional>

namespace nashkit::detail {

/// The rows of some points that may be evaluated next: those that are not pending, have not failed,
/// and are not already known exactly.
class EligiblePoints {
 public:
  EligiblePoints(const Matrix& points, const SurrogateModel& surrogate, const TrialHistory& history)
      : points_{&points}, surrogate_{&surrogate}, rows_{make_row_range(points.rows())} {
    IndexMap excluded;
    for (const auto& [id, entry] : history.trials()) {
      if (entry.event != TrialEvent::done || surrogate.exact()) {
        excluded.insert(point_key(entry.point));
      }
    }
    erase_rows_if(rows_, [&](Index row) {
      const PointKey key = row_key(points, row);
      return excluded.contains(key) || surrogate.failed_at(key);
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
    if (!surrogate_->any_failed()) {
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

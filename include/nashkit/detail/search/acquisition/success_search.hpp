#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Chooses trials while the complete results are too few for a model. The points that are furthest
/// from all others would not do: they lie on the boundary, where simulators fail most. It refers to
/// its arguments.
class SuccessSearch {
 public:
  SuccessSearch(const SearchSpace& space, const TrialHistory& history) : space_{&space} {
    for (const auto& [id, entry] : history.get_trials()) {
      tried_.insert(compute_point_key(entry.point));
    }
  }

  [[nodiscard]] std::optional<Vector> choose_center() const {
    return accept(space_->snap(Vector::Constant(space_->get_dimension(), 0.5)));
  }

  /// The next point of the space's uniform sample. A listed space is in order, so there it starts
  /// at a random row.
  [[nodiscard]] std::optional<Vector> choose_uniform_point(Random random) const {
    const Matrix& sample = space_->get_sample();
    const Index first = space_->is_enumerated() ? random.below(sample.rows()) : 0;
    for (Index offset = 0; offset < sample.rows(); ++offset) {
      if (std::optional<Vector> point = accept(get_row(sample, (first + offset) % sample.rows()))) {
        return point;
      }
    }
    return std::nullopt;
  }

  /// A normal draw around the midpoint of a success and the mean of all. It needs a success and a
  /// failure.
  [[nodiscard]] std::optional<Vector> choose_point_near_successes(
      const TrainingData& data, const FailureParameters& parameters, Random random) const {
    constexpr Index max_attempts = 32;
    const Matrix successes = space_->to_unit_rows(data.points);
    const Vector center =
        (successes.row(random.below(successes.rows())) + successes.colwise().mean()) / 2;
    const double deviation =
        parameters.local_radius_ratio *
        compute_distances(space_->to_unit_rows(data.failed), center).minCoeff() /
        std::sqrt(static_cast<double>(center.size()));
    Vector normals(center.size());
    for (Index attempt = 0; attempt < max_attempts; ++attempt) {
      random.fill_normal(normals);
      if (std::optional<Vector> point = accept(space_->snap(center + deviation * normals))) {
        return point;
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Vector> accept(Vector point) const {
    return !tried_.contains(compute_point_key(point)) && space_->is_feasible(point)
               ? std::optional{std::move(point)}
               : std::nullopt;
  }

  const SearchSpace* space_;
  IndexMap tried_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/numerics/least_distance.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The distance, in lengths, to which an unbounded set is searched.
inline constexpr double unbounded_reach = 256;

/// All distances are in lengths.
struct CuttingPlaneParameters {
  Index max_rounds = 40;
  /// The oldest cut is dropped beyond `base_cuts + cuts_per_coordinate * dimension`.
  Index base_cuts = 20;
  Index cuts_per_coordinate = 4;
  /// The spacing of the differences of a curved constraint.
  double spacing = 1e-7;
  /// A point this close to a curved set, or to a curved constraint, is feasible.
  double set_tolerance = 1e-11;
  double constraint_tolerance = 1e-12;
};

/// {u : normal' (u - point) <= limit}.
struct HalfSpace {
  Vector normal;
  Vector point;
  double limit = 0;
};

/// The actions that one player may deviate to: its set, and optionally the shared constraints, with
/// the other players' actions fixed. Curved boundaries are approximated from outside by cuts.
class FeasibleRegion {
 public:
  /// The values that must not be positive.
  using Excess = std::function<Vector(const Vector&)>;

  explicit FeasibleRegion(const ActionSet& set) : set_{set}, polyhedron_{set.polyhedron} {}

  [[nodiscard]] const ActionSet& set() const { return set_; }

  void add_row(Polyhedron::Row row) {
    polyhedron_.add_row(std::move(row));
    has_shared_rows_ = true;
  }

  void set_excess(Excess excess) { excess_ = std::move(excess); }

  /// The largest t for which point + t direction is in the polyhedron. Equalities are assumed to
  /// hold.
  [[nodiscard]] double find_max_length(const Vector& point, const Vector& direction) const {
    double length = infinity;
    const auto limit_length = [&](double value, double change, double lower, double upper) {
      if (change != 0 && lower < upper) {
        length = std::min(length, ((change > 0 ? upper : lower) - value) / change);
      }
    };
    for (Index k = 0; k < point.size(); ++k) {
      limit_length(point[k], direction[k], polyhedron_.lower[k], polyhedron_.upper[k]);
    }
    for (const Polyhedron::Row& row : polyhedron_.rows) {
      limit_length(row.evaluate(point), row.evaluate(direction), row.lower, row.upper);
    }
    return std::max(length, 0.0);
  }

  /// Whether the curved constraints hold, to the tolerance of the last cuts. Between two feasible
  /// points that can fail only if they are not convex.
  [[nodiscard]] bool meets_curved_constraints(const Vector& action) const {
    if (!excess_) {
      return true;
    }
    const Vector excess = excess_(action);
    for (Index row = 0; row < excess.size(); ++row) {
      if (!(excess[row] <= (tolerances_.size() > 0 ? tolerances_[row] : 0))) {
        return false;
      }
    }
    return true;
  }

  /// A feasible point near `target` that is also in the half-spaces, or none if there is none.
  /// Distances are in units of `lengths`. It is the nearest point if the region is a polyhedron.
  [[nodiscard]] std::optional<Vector> project(Vector target, const Vector& lengths,
                                              const std::vector<HalfSpace>& half_spaces = {}) {
    const Vector metric = lengths.cwiseProduct(lengths);
    if (half_spaces.empty() && !has_shared_rows_ && !excess_) {
      set_.set.project(target, metric);
      return target;
    }
    for (Index round = 0;
         round < parameters.max_rounds && project_on_cuts(target, lengths, half_spaces); ++round) {
      Vector inside = target;
      set_.set.project(inside, metric);
      const bool is_outside =
          !polyhedron_.is_exact &&
          compute_relative_norm(target - inside, lengths) > parameters.set_tolerance;
      if (is_outside) {
        add_cut({.normal = (target - inside).cwiseQuotient(metric), .point = inside});
      }
      if (!meets_curved_constraints(inside)) {
        if (!add_curved_cuts(inside, lengths)) {
          break;
        }
      } else if (!is_outside || !has_shared_rows_) {
        return inside;
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr CuttingPlaneParameters parameters{};

  void add_cut(HalfSpace cut) {
    if (std::ssize(cuts_) >
        parameters.base_cuts + parameters.cuts_per_coordinate * cut.point.size()) {
      cuts_.erase(cuts_.begin());
    }
    cuts_.push_back(std::move(cut));
  }

  /// Linearises the violated curved constraints. Returns false if they are not finite.
  bool add_curved_cuts(const Vector& point, Vector lengths) {
    for (Index k = 0; k < lengths.size(); ++k) {
      lengths[k] = std::min(lengths[k], std::max(std::abs(point[k]), 1.0));
    }
    const Stencil stencil{set_, point, parameters.spacing * lengths};
    const Vector values = excess_(point);
    Vector pivot = point;
    stencil.write_pivot(1, pivot);
    const Vector pivot_values = excess_(pivot);
    const Matrix slopes = stencil.differentiate(values.size(), [&](const Vector& sample) -> Vector {
      return excess_(sample) - pivot_values;
    });
    tolerances_.resize(values.size());
    for (Index row = 0; row < values.size(); ++row) {
      Vector normal = slopes.col(row);
      tolerances_[row] = parameters.constraint_tolerance * normal.cwiseAbs().dot(lengths);
      if (values[row] > 0) {
        add_cut({.normal = std::move(normal), .point = point, .limit = -values[row]});
      }
    }
    return all_finite(slopes) && all_finite(values);
  }

  bool project_on_cuts(Vector& target, const Vector& lengths,
                       const std::vector<HalfSpace>& half_spaces) {
    const Index dimension = target.size();
    if (polyhedron_.rows.empty() && cuts_.empty() && half_spaces.empty()) {
      target = target.cwiseMax(polyhedron_.lower).cwiseMin(polyhedron_.upper);
      return true;
    }
    Index count = 0;
    solver_.reset(dimension, 2 * (dimension + std::ssize(polyhedron_.rows)) + std::ssize(cuts_) +
                                 std::ssize(half_spaces));
    const auto add_row = [&](std::span<const Polyhedron::Term> terms, double lower, double upper) {
      for (const auto& [sign, limit] : {std::pair{1.0, upper}, {-1.0, lower}}) {
        double value = 0;
        double magnitude = 0;
        solver_.normal(count).setZero();
        for (const auto [column, coefficient] : terms) {
          solver_.normal(count)[column] = sign * coefficient * lengths[column];
          value += coefficient * target[column];
          magnitude += std::abs(coefficient) * (std::abs(target[column]) + lengths[column]);
        }
        solver_.limit(count++, sign * (limit - value), 2 * relative_rounding * magnitude);
      }
    };
    for (Index k = 0; k < dimension; ++k) {
      add_row(std::array{Polyhedron::Term{.column = k, .value = 1}}, polyhedron_.lower[k],
              polyhedron_.upper[k]);
    }
    for (const Polyhedron::Row& row : polyhedron_.rows) {
      add_row(row.terms, row.lower, row.upper);
    }
    for (const std::vector<HalfSpace>* group : {&std::as_const(cuts_), &half_spaces}) {
      for (const HalfSpace& cut : *group) {
        solver_.normal(count) = cut.normal.cwiseProduct(lengths);
        solver_.limit(count++, cut.limit - cut.normal.dot(target - cut.point), 0);
      }
    }
    if (!solver_.solve()) {
      return false;
    }
    target += solver_.solution().cwiseProduct(lengths);
    return all_finite(target);
  }

  ActionSet set_;
  Polyhedron polyhedron_;
  bool has_shared_rows_ = false;
  Excess excess_;
  Vector tolerances_;
  std::vector<HalfSpace> cuts_;
  LeastDistance solver_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/detail/search/space/kd_tree.hpp>
#include <nashkit/detail/search/space/nearly_equal.hpp>
#include <nashkit/detail/search/space/variable_constraints.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The space and its known constraints. Points are kept in the user's units, so that they come back
/// bit for bit; distances and models use the unit cube.
class SearchSpace {
 public:
  SearchSpace(const Space& space, std::function<bool(VectorView)> feasible,
              const LinearConstraints& constraints)
      : product_{space}, feasible_{std::move(feasible)}, linear_{constraints, product_.axes} {
    for (const Factor& factor : get_factors()) {
      Matrix unit = factor.rows;
      for (Index j = 0; j < unit.cols(); ++j) {
        convert_to_unit(factor.columns[j], unit.col(j));
      }
      nearest_.emplace_back(unit);
      size_ *= factor.is_listed() ? static_cast<double>(unit.rows()) : infinity;
    }
  }

  SearchSpace(const SearchSpace&) = delete;
  SearchSpace& operator=(const SearchSpace&) = delete;

  [[nodiscard]] Index get_dimension() const { return std::ssize(product_.axes); }
  [[nodiscard]] const Factors& get_product() const { return product_; }
  [[nodiscard]] const std::vector<Axis>& get_axes() const { return product_.axes; }
  [[nodiscard]] const std::vector<Factor>& get_factors() const { return product_.factors; }
  [[nodiscard]] Index get_player_count() const {
    return product_.has_players ? std::ssize(get_factors()) : 0;
  }
  [[nodiscard]] bool is_box() const { return product_.is_box; }
  [[nodiscard]] bool is_finite() const { return size_ < infinity; }

  /// Whether `sample` is the whole space.
  [[nodiscard]] bool is_enumerated() const { return size_ <= 20'000; }

  /// Feasible points, spread uniformly.
  [[nodiscard]] const Matrix& get_sample() const { return sample_; }

  void set_sample(Matrix sample) { sample_ = std::move(sample); }

  /// The number of points, feasible or not; infinite for a continuous space.
  [[nodiscard]] double size() const { return size_; }

  [[nodiscard]] const VariableConstraints& get_linear_constraints() const { return linear_; }
  [[nodiscard]] bool has_test() const { return static_cast<bool>(feasible_); }
  [[nodiscard]] bool is_restricted() const { return has_test() || !linear_.get_rows().empty(); }

  [[nodiscard, gnu::noinline]] bool is_feasible(const Vector& point) const {
    return linear_.contains(point) && (!feasible_ || feasible_(point));
  }

  /// Whether every variable lies on a bound.
  [[nodiscard]] bool is_corner(const Vector& point) const {
    return std::ranges::all_of(make_row_range(get_dimension()), [&](Index j) {
      return point[j] == get_axes()[j].lower || point[j] == get_axes()[j].upper;
    });
  }

  /// Whether a point, perhaps told from elsewhere, may be an answer.
  [[nodiscard]] bool contains(const Vector& point) const {
    const Vector snapped = from_unit_point(to_unit_point(point));
    for (const Factor& factor : get_factors()) {
      for (const Index j : factor.columns) {
        if (factor.is_listed() ? snapped[j] != point[j] : !get_axes()[j].holds(point[j])) {
          return false;
        }
      }
    }
    return is_feasible(point);
  }

  /// Restores the coordinates of a point that a program has saved with fewer digits.
  [[nodiscard]] Vector undo_rounding(Vector point) const {
    const Vector nearest = from_unit_point(to_unit_point(point));
    for (const Factor& factor : get_factors()) {
      for (const Index j : factor.columns) {
        if ((factor.is_listed() || !get_axes()[j].holds(point[j])) &&
            is_rounded_from(point[j], nearest[j])) {
          point[j] = nearest[j];
        }
      }
    }
    return point;
  }

  /// Results from elsewhere may differ in a variable that is fixed here, and the models must tell
  /// them apart. Returns whether that changed the unit coordinates of earlier points.
  bool extend_fixed_axes(const Vector& point) {
    bool is_changed = false;
    for (Index j = 0; j < get_dimension(); ++j) {
      Axis& axis = product_.axes[j];
      if (axis.lower == axis.upper && std::abs(point[j] - axis.lower) > axis.told_extent) {
        axis.told_extent = std::abs(point[j] - axis.lower);
        is_changed = true;
      }
    }
    return is_changed;
  }

  /// Turns points that are uniform in the cube into unit coordinates that are uniform in the space.
  [[nodiscard, gnu::noinline]] Matrix convert_quantiles(Matrix quantiles) const {
    for (Index j = 0; j < get_dimension(); ++j) {
      for (Index row = 0; row < quantiles.rows(); ++row) {
        quantiles(row, j) = get_axes()[j].convert_quantile(quantiles(row, j));
      }
    }
    return quantiles;
  }

  /// The number of inputs of a model, which has one for each label of a categorical variable.
  [[nodiscard]] Index get_input_count() const { return encoder_.get_input_count(); }

  /// Coordinates in which distances are meaningful, for a point in each row.
  [[nodiscard]] Matrix encode_rows(Matrix points) const {
    return encoder_.encode(to_unit_rows(std::move(points)));
  }

  [[nodiscard]] Vector encode_point(const Vector& point) const {
    return encoder_.encode(to_unit_point(point));
  }

  [[nodiscard, gnu::noinline]] Matrix to_unit_rows(Matrix points) const {
    for (Index j = 0; j < get_dimension(); ++j) {
      convert_to_unit(j, points.col(j));
    }
    return points;
  }

  [[nodiscard, gnu::noinline]] Vector to_unit_point(Vector point) const {
    for (Index j = 0; j < get_dimension(); ++j) {
      point[j] = get_axes()[j].to_unit(point[j]);
    }
    return point;
  }

  /// The point of the product that is nearest to unit coordinates, whatever the constraints.
  [[nodiscard]] Vector from_unit_point(const Vector& unit) const {
    Vector point(get_dimension());
    for (Index factor = 0; factor < std::ssize(get_factors()); ++factor) {
      assign(factor, unit, point);
    }
    return point;
  }

  /// The same, projected onto the linear constraints of a box. It may still be infeasible.
  [[nodiscard]] Vector snap(const Vector& unit) const {
    Vector point = from_unit_point(unit);
    if (is_box() && !linear_.get_rows().empty()) {
      linear_.project(point, make_row_range(get_dimension()), get_axes());
    }
    return point;
  }

  /// The same for one factor's variables; the rest of `point` is left alone.
  void snap(Index factor, const Vector& unit, Vector& point) const {
    assign(factor, unit, point);
    project(factor, point);
  }

  /// Moves one factor's variables onto the linear constraints of a box.
  void project(Index factor, Vector& point) const {
    if (is_box() && !linear_.get_rows().empty()) {
      linear_.project(point, get_factors()[factor].columns, get_axes());
    }
  }

  /// Gives one factor's variables the values that are nearest to unit coordinates.
  void assign(Index factor, const Vector& unit, Vector& point) const {
    const std::vector<Index>& columns = get_factors()[factor].columns;
    if (!get_factors()[factor].is_listed()) {
      for (const Index j : columns) {
        point[j] = get_axes()[j].from_unit(unit[j]);
      }
      return;
    }
    choose(factor, nearest_[factor].find(take_rows(unit, columns)), point);
  }

  /// Gives a listed factor's variables the values of one of its rows.
  void choose(Index factor, Index row, Vector& point) const {
    const Factor& listed = get_factors()[factor];
    for (Index k = 0; k < listed.rows.cols(); ++k) {
      point[listed.columns[k]] = listed.rows(row, k);
    }
  }

 private:
  void convert_to_unit(Index axis, VectorRef values) const {
    for (double& value : values) {
      value = get_axes()[axis].to_unit(value);
    }
  }

  Factors product_;
  InputEncoder encoder_{product_.axes, false};

  std::function<bool(VectorView)> feasible_;
  VariableConstraints linear_;
  std::vector<KdTree> nearest_;
  double size_ = 1;

  Matrix sample_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/input_warp.hpp>
#include <numbers>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Maps points of the unit cube to a model's inputs: an `InputWarp`, and then a one-hot encoding of
/// each categorical variable with more than two labels, so that all labels are 1 apart. The first
/// label's indicator replaces the variable, and the others follow the last variable.
class InputEncoder {
 public:
  /// What a polynomial in the inputs must know of one.
  struct Input {
    Index axis;
    Index label;       ///< That it indicates, or -1.
    Index max_degree;  ///< Higher powers are combinations of other terms.
  };

  /// It refers to `axes`.
  InputEncoder(const std::vector<Axis>& axes, bool is_logarithmic)
      : axes_{&axes}, warp_{axes, is_logarithmic} {
    for (Index j = 0; j < std::ssize(axes); ++j) {
      const auto degree = static_cast<Index>(std::min(axes[j].count() - 1, 2.0));
      inputs_.push_back(axes[j].labels.size() > 2 ? Input{j, 0, 0} : Input{j, -1, degree});
    }
    for (Index j = 0; j < std::ssize(axes); ++j) {
      for (Index label = 1; inputs_[j].label == 0 && label < std::ssize(axes[j].labels); ++label) {
        inputs_.push_back({.axis = j, .label = label, .max_degree = 1});
      }
    }
  }

  [[nodiscard]] const std::vector<Input>& get_inputs() const { return inputs_; }
  [[nodiscard]] Index get_input_count() const { return std::ssize(inputs_); }

  /// For a matrix with a point in each row.
  [[nodiscard, gnu::noinline]] Matrix encode(Matrix units) const {
    units = warp_.apply(std::move(units));
    if (get_input_count() == units.cols()) {
      return units;
    }
    Matrix encoded(units.rows(), get_input_count());
    for (Index column = 0; column < encoded.cols(); ++column) {
      const Input& input = inputs_[column];
      for (Index row = 0; row < units.rows(); ++row) {
        const double unit = units(row, input.axis);
        const auto is_label = [&] {
          return (*axes_)[input.axis].from_unit(unit) == static_cast<double>(input.label);
        };
        encoded(row, column) =
            input.label < 0 ? unit : static_cast<double>(is_label()) / std::numbers::sqrt2;
      }
    }
    return encoded;
  }

  [[nodiscard]] Vector encode(const Vector& unit) const {
    return get_input_count() == unit.size() && warp_.is_identity()
               ? unit
               : get_row(encode(to_row_matrix(unit)), 0);
  }

  /// The derivative of an axis's own input along it, or 0 where a descent may not move.
  [[nodiscard]] double get_slope(Index axis, double unit) const {
    return (*axes_)[axis].has_slope() ? warp_.get_slope(axis, unit) : 0;
  }

 private:
  const std::vector<Axis>* axes_;
  InputWarp warp_;
  std::vector<Input> inputs_;
};

}  // namespace nashkit::detail

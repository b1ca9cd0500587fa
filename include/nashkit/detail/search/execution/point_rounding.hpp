#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/input_template.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/detail/search/space/nearly_equal.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Moves a point to the values that a `Command`'s fields write exactly, so that the journal holds
/// what the solver received.
class PointRounding {
 public:
  /// `formats` has those of each variable's fields. Throws `InvalidArgument` if one changes a value
  /// of a finite set, or is too coarse for a continuous range.
  PointRounding(const Factors& space, std::vector<std::vector<std::string>> formats)
      : axes_{space.axes}, formats_{std::move(formats)} {
    for (const Factor& factor : space.factors) {
      for (Index k = 0; k < std::ssize(factor.columns); ++k) {
        const Index j = factor.columns[k];
        if (axes_[j].is_categorical()) {
          formats_[j].clear();
        } else if (factor.is_listed() || axes_[j].count() < infinity) {
          check_exact(j, factor.is_listed() ? Vector{factor.rows.col(k)} : sample_values(axes_[j]));
          formats_[j].clear();
        } else {
          check_resolution(j);
        }
      }
    }
  }

  [[nodiscard]] bool is_identity() const {
    return std::ranges::all_of(formats_, &std::vector<std::string>::empty);
  }

  [[nodiscard]] Vector operator()(Vector point) const {
    for (Index j = 0; j < point.size(); ++j) {
      point[j] = round_within_bounds(j, point[j]).value_or(point[j]);
    }
    return point;
  }

 private:
  static double read_back(double value, const std::string& format) {
    return parse_number(trim(InputTemplate::format_number(value, format))).value_or(not_a_number);
  }

  /// The lowest and highest values, among which a format of too few digits merges neighbours.
  static Vector sample_values(const Axis& axis) {
    constexpr Index max_count = 2000;
    if (axis.kind == Axis::Kind::discrete) {
      return Vector::Map(axis.values.data(), std::ssize(axis.values));
    }
    Vector values(static_cast<Index>(std::min<double>(axis.count(), max_count)));
    for (Index k = 0; k < values.size(); ++k) {
      const Index offset = k / 2;
      values[k] = k % 2 == 0 ? axis.get_value(offset) : axis.upper - static_cast<double>(offset);
    }
    return values;
  }

  void check_exact(Index j, const Vector& values) const {
    for (const std::string& format : formats_[j]) {
      for (const double value : values) {
        const double sent = read_back(value, format);
        require(axes_[j].is_integral() ? sent == value : are_nearly_equal(sent, value),
                "the field {{{}{} writes the value {} as {}; give it more digits", axes_[j].name,
                format.substr(1), value, InputTemplate::format_number(value, format));
      }
    }
  }

  /// A format must move no value by more than about a twentieth of the range.
  void check_resolution(Index j) const {
    constexpr Index step_count = 256;
    constexpr double max_unit_error = 0.051;
    const Axis& axis = axes_[j];
    for (Index step = 0; step <= step_count && !formats_[j].empty(); ++step) {
      const double unit = static_cast<double>(step) / step_count;
      const double value = axis.from_unit(unit);
      const std::optional<double> sent = round_within_bounds(j, value);
      require(sent && std::abs(axis.to_unit(*sent) - unit) <= max_unit_error,
              "the field {{{}{} writes the value {} as {}, too coarsely for the range [{}, {}]; "
              "give it more digits",
              axis.name, formats_[j][0].substr(1), value,
              InputTemplate::format_number(value, formats_[j][0]), axis.lower, axis.upper);
    }
  }

  /// A value that rounds to beyond a bound moves inward by doubling steps.
  [[nodiscard]] std::optional<double> round_within_bounds(Index j, double value) const {
    const Axis& axis = axes_[j];
    for (int exponent = -54; exponent <= 0; ++exponent) {
      double sent =
          exponent == -54 ? value : std::lerp(value, axis.from_unit(0.5), std::ldexp(1, exponent));
      for (const std::string& format : formats_[j]) {
        sent = read_back(sent, format);
      }
      if (axis.holds(sent) && std::ranges::all_of(formats_[j], [sent](const std::string& format) {
            return read_back(sent, format) == sent;
          })) {
        return sent + 0.0;  // -0 + 0 is +0
      }
    }
    return std::nullopt;
  }

  std::vector<Axis> axes_;
  std::vector<std::vector<std::string>> formats_;  // empty for a variable that needs no rounding
};

}  // namespace nashkit::detail

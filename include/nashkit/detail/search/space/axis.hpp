#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace nashkit::detail {

/// One variable, and its map to [0, 1], on which the models work.
struct Axis {
  /// The numbers enter the journal's fingerprint.
  enum class Kind : std::uint8_t { real, integer, log, log_integer, discrete, categorical };

  Axis(std::string label, double least, double most, Kind scale = Kind::real)
      : name{std::move(label)}, lower{least}, upper{most}, kind{scale} {
    require(lower <= upper && upper - lower < infinity,
            "variable {} has bounds [{}, {}]; a search needs finite ones, with lower <= upper",
            name, lower, upper);
    require(!is_logarithmic() || lower > 0,
            "variable {} has the lower bound {}; on a log scale it must be positive", name, lower);
  }

  static Axis of(const Variable& variable) {
    return std::visit([](const auto& alternative) { return convert(alternative); }, variable);
  }

  [[nodiscard]] bool is_logarithmic() const {
    return kind == Kind::log || kind == Kind::log_integer;
  }

  [[nodiscard]] bool is_categorical() const { return kind == Kind::categorical; }

  [[nodiscard]] bool is_integral() const {
    return kind == Kind::integer || kind == Kind::log_integer || is_categorical();
  }

  /// Whether a descent on the models may move it.
  [[nodiscard]] bool has_slope() const { return lower < upper && !is_categorical(); }

  /// How many values it takes.
  [[nodiscard]] double count() const {
    if (kind == Kind::discrete) {
      return static_cast<double>(values.size());
    }
    return is_integral() || lower == upper ? upper - lower + 1 : infinity;
  }

  /// The values in ascending order, if they are finitely many.
  [[nodiscard]] double get_value(Index index) const {
    return kind == Kind::discrete ? values[index] : lower + static_cast<double>(index);
  }

  [[nodiscard]] bool holds(double value) const {
    if (kind == Kind::discrete) {
      return std::ranges::binary_search(values, value);
    }
    return lower <= value && value <= upper && (!is_integral() || value == std::round(value));
  }

  /// Whole numbers get cells of equal width on their scale, and lie in their middles.
  [[nodiscard]] double to_unit(double value) const {
    if (lower == upper) {
      return told_extent > 0 ? (value - lower) / told_extent : 0;
    }
    switch (kind) {
      case Kind::integer:
      case Kind::categorical: return (value - lower + 0.5) / count();
      case Kind::log:
      case Kind::log_integer: return std::log(value / get_log_origin()) / std::log(get_log_ratio());
      default: return (value - lower) / (upper - lower);
    }
  }

  /// Always a value of the variable, whatever the rounding.
  [[nodiscard]] double from_unit(double unit) const {
    if (unit >= 1) {
      return upper;
    }
    double value = lower + unit * (upper - lower);
    if (is_logarithmic()) {
      value = get_log_origin() * std::pow(get_log_ratio(), unit);
      value = is_integral() ? std::round(value) : value;
    } else if (is_integral()) {
      value = lower + std::floor(unit * count());
    } else if (kind == Kind::discrete && values.size() > 1) {
      const auto above = std::lower_bound(values.begin() + 1, values.end() - 1, value);
      value = *above - value < value - above[-1] ? *above : above[-1];
    }
    return std::clamp(value, lower, upper);
  }

  /// The unit coordinate at a quantile. The values of a list are equally likely, whatever their
  /// spacing.
  [[nodiscard]] double convert_quantile(double quantile) const {
    return kind == Kind::discrete
               ? to_unit(values[static_cast<Index>(std::min(quantile * count(), count() - 1))])
               : quantile;
  }

  /// The value at a unit coordinate before any rounding, and its derivative.
  [[nodiscard]] std::pair<double, double> relax(double unit) const {
    if (is_logarithmic()) {
      const double value = is_integral() && lower < upper
                               ? get_log_origin() * std::pow(get_log_ratio(), unit)
                               : from_unit(unit);
      return {value, lower < upper ? value * std::log(get_log_ratio()) : 0};
    }
    const double width = is_integral() && lower < upper ? count() : upper - lower;
    return {(lower + upper) / 2 + (unit - 0.5) * width, width};
  }

  std::string name;
  double lower;
  double upper;
  Kind kind;
  std::vector<double> values{};       ///< Of a discrete variable, in ascending order.
  std::vector<std::string> labels{};  ///< Of a categorical variable.
  /// For a fixed variable, the greatest distance from its value of any result that was told.
  double told_extent = 0;

 private:
  [[nodiscard]] double get_log_origin() const { return is_integral() ? lower - 0.5 : lower; }

  [[nodiscard]] double get_log_ratio() const {
    return (is_integral() ? upper + 0.5 : upper) / get_log_origin();
  }

  static Axis convert(const Real& real) { return {real.name, real.lower, real.upper}; }

  static Axis convert(const Log& log) { return {log.name, log.lower, log.upper, Kind::log}; }

  static Axis convert(const Integer& integer, Kind scale = Kind::integer) {
    return {integer.name, static_cast<double>(integer.lower), static_cast<double>(integer.upper),
            scale};
  }

  static Axis convert(const LogInteger& integer) {
    return convert(Integer{integer.name, integer.lower, integer.upper}, Kind::log_integer);
  }

  static Axis convert(const Discrete& discrete) {
    std::vector<double> sorted = discrete.values;
    require(!sorted.empty() &&
                std::ranges::all_of(sorted, [](double value) { return std::isfinite(value); }),
            "variable {} has {} values; it needs at least one, all finite", discrete.name,
            sorted.size());
    sort_values(sorted.data(), std::ssize(sorted));
    sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
    Axis axis{discrete.name, sorted.front(), sorted.back(), Kind::discrete};
    axis.values = std::move(sorted);
    return axis;
  }

  static Axis convert(const Categorical& categorical) {
    const std::vector<std::string>& all = categorical.labels;
    check_range("the number of labels of " + categorical.name, std::ssize(all), 1, max_labels);
    for (const std::string& label : all) {
      require(!trim(label).empty() && std::ranges::count(all, label) == 1,
              "variable {} has the label \"{}\"; labels must be distinct and not blank",
              categorical.name, label);
    }
    Axis axis{categorical.name, 0, static_cast<double>(all.size() - 1), Kind::categorical};
    axis.labels = all;
    return axis;
  }
};

}  // namespace nashkit::detail

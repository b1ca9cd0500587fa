#pragma once

#include <algorithm>
#include <concepts>
#include <limits>
#include <nashkit/core/types.hpp>
#include <tuple>

namespace nashkit::detail {

/// Finds the few low entries of an Eigen array or array expression, without evaluating it into
/// memory. Entry k belongs to lane k mod `lane_count`. One vectorised pass computes the minimum of
/// each lane, and a query visits only the lanes whose minimum is low enough. It must not outlive
/// the arrays that `values` refers to.
template <class Values>
class LaneMinima {
 public:
  using Scalar = Values::Scalar;

  [[gnu::flatten]] explicit LaneMinima(const Values& values) : values_{values} {
    const Index count = values.size();
    Minima minima = Minima::Constant(std::numeric_limits<Scalar>::infinity());
    for (Index first = 0; first + lane_count <= count; first += lane_count) {
      minima = minima.min(values.template segment<lane_count>(first));
    }
    minima_ = minima;
    for (Index k = count - count % lane_count; k < count; ++k) {
      minima_[k % lane_count] = std::min(minima_[k % lane_count], values[k]);
    }
  }

  /// The first index of the minimum.
  [[nodiscard]] Index find_argmin() const {
    Index first = values_.size() - 1;
    for_each_at_most(minima_.minCoeff(), [&](Index k) { first = std::min(first, k); });
    return first;
  }

  /// An index whose value is at most `level` and that satisfies `predicate`, or -1.
  template <std::predicate<Index> Predicate>
  [[nodiscard, gnu::flatten]] Index find_at_most(Scalar level, Predicate predicate) const {
    for (Index lane = 0; lane < lane_count; ++lane) {
      for (Index k = lane; minima_[lane] <= level && k < values_.size(); k += lane_count) {
        if (values_[k] <= level && predicate(k)) {
          return k;
        }
      }
    }
    return -1;
  }

  template <std::invocable<Index> Visitor>
  void for_each_at_most(Scalar level, Visitor visitor) const {
    std::ignore = find_at_most(level, [&](Index k) {
      visitor(k);
      return false;
    });
  }

 private:
  static constexpr int lane_count = 32;
  using Minima = Eigen::Array<Scalar, lane_count, 1>;

  Values::Nested values_;  // a reference to an array, or a copy of an expression
  Minima minima_;
};

}  // namespace nashkit::detail

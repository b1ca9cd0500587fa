#pragma once

#include <concepts>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>

namespace nashkit::detail {

/// Above every cost of a table.
template <std::floating_point Scalar>
inline constexpr Scalar huge_cost =
    std::same_as<Scalar, float> ? Scalar{1e30F} : std::numeric_limits<Scalar>::max();

/// For each row, the largest of (cost_k - origin_k) weight_k, or a huge number if its `penalty` is
/// `huge_cost` rather than 0. It is the Kalai-Smorodinsky criterion, and with unit weights the test
/// of dominance: at most 0 in the rows that are nowhere worse than the origin.
template <class Costs, class Array>
void compute_largest_excess(const Costs& costs, const Array& penalty, const Array& origin,
                            const Array& weight, Array& excess) {
  excess.resize(costs.rows());
  const auto start = [penalties = penalty.data()]<class Value>(Value& largest, Index top) {
    largest = Value::load(penalties + top) - huge_cost<typename Array::Scalar> / 2;
  };
  const auto step = [origins = origin.data(), weights = weight.data()](auto& largest,
                                                                       const auto& cost, Index k) {
    largest = take_max((cost - origins[k]) * weights[k], largest);
  };
  fold_rows<Arithmetic::unfused>(costs, start, step, excess.data());
}

}  // namespace nashkit::detail

#pragma once

#include <concepts>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/fold_rows.hpp>
#include <nashkit/detail/numerics/simd.hpp>

namespace nashkit::detail {

/// Above every cost of a table.
template <std::floating_point Scalar>
inline constexpr Scalar huge_cost =
    std::same_as<Scalar, float> ? Scalar{1e30F} : std::numeric_limits<Scalar>::max();

/// For `FoldRows`.
template <std::floating_point Scalar>
struct LargestExcess {
  template <class Values>
  [[gnu::always_inline]] void start(Values& most, Index top) const {
    most.load(penalty + top);
    most.lanes -= huge_cost<Scalar> / 2;
  }

  template <class Values>
  [[gnu::always_inline]] void step(Values& most, Values& costs, Index k) const {
    costs.lanes = (costs.lanes - origin[k]) * weight[k];
    most.lanes = most.lanes > costs.lanes ? most.lanes : costs.lanes;
  }

  const Scalar* penalty;
  const Scalar* origin;
  const Scalar* weight;
};

/// For each row, the largest of (cost_k - origin_k) weight_k, or a huge number if its `penalty` is
/// `huge_cost` rather than 0. It is the Kalai-Smorodinsky criterion, and with unit weights the test
/// of dominance: at most 0 in the rows that are nowhere worse than the origin.
template <class Costs, class Array>
void compute_largest_excess(const Costs& costs, const Array& penalty, const Array& origin,
                            const Array& weight, Array& excess) {
  excess.resize(costs.rows());
  const LargestExcess<typename Array::Scalar> fold{
      .penalty = penalty.data(), .origin = origin.data(), .weight = weight.data()};
  run_vectorized<FoldRows>(costs, fold, excess.data());
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iterator>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/table/solutions.hpp>
#include <type_traits>
#include <utility>

/// The Kalai-Smorodinsky frame, which is a utopia and a disagreement point, and the benefit ratios
/// that it defines.
namespace nashkit::detail {

/// `sign` is -1 if objective k is maximised, and else 1.
inline void require_better_utopia(const KalaiSmorodinsky& solution, Index k, double sign) {
  require(sign * solution.utopia[k] < sign * solution.disagreement[k],
          "utopia[{}] is {} and disagreement[{}] is {}; the utopia must be the better value", k,
          solution.utopia[k], k, solution.disagreement[k]);
}

/// Checks the values of the three lists, and returns their common size, or 0 if all are empty.
inline Index check_given_points(const KalaiSmorodinsky& solution) {
  for (Index k = 0; k < std::ssize(solution.preferences); ++k) {
    require(solution.preferences[k] > -infinity,
            "preferences[{}] is {}; it must be a number, or infinity for no cap", k,
            solution.preferences[k]);
  }
  for (const auto& [name, point] :
       {std::pair{"utopia", &solution.utopia}, {"disagreement", &solution.disagreement}}) {
    for (Index k = 0; k < std::ssize(*point); ++k) {
      require(std::isfinite((*point)[k]), "{}[{}] is {}; it must be finite", name, k, (*point)[k]);
    }
  }
  for (Index k = 0; k < std::min(std::ssize(solution.utopia), std::ssize(solution.disagreement));
       ++k) {
    require_better_utopia(solution, k, 1);
  }
  return std::max({std::ssize(solution.preferences), std::ssize(solution.utopia),
                   std::ssize(solution.disagreement)});
}

inline void check_given_sizes(const KalaiSmorodinsky& solution, Index objective_count) {
  for (const auto& [name, point] : {std::pair{"preferences", &solution.preferences},
                                    {"utopia", &solution.utopia},
                                    {"disagreement", &solution.disagreement}}) {
    require(point->empty() || std::ssize(*point) == objective_count,
            "{} has {} entries; it needs one for each of the {} objectives, or none", name,
            point->size(), objective_count);
  }
}

/// The scale of one objective's benefit ratio, (disagreement - cost) / range.
struct RatioScale {
  /// `best` and `nadir` are the objective's extremes on the Pareto front; `given` may replace or
  /// cap them. If `disagreement` <= `utopia`, `range` is that of the front.
  RatioScale(const KalaiSmorodinsky& given, Index objective, double best, double nadir)
      : utopia{given.utopia.empty() ? best : given.utopia[objective]},
        disagreement{given.disagreement.empty() ? nadir : given.disagreement[objective]} {
    disagreement = given.preferences.empty() ? disagreement
                                             : std::min(disagreement, given.preferences[objective]);
    range = disagreement > utopia ? disagreement - utopia : nadir - best;
  }

  double utopia;
  double disagreement;
  double range;
};

/// Exceeds every cost of a table.
template <std::floating_point Scalar>
inline constexpr Scalar huge_cost =
    std::same_as<Scalar, float> ? Scalar{1e30F} : std::numeric_limits<Scalar>::max();

/// For each row, the largest over k of (cost_k - origin_k) weight_k, or a huge number if its
/// `penalty` is `huge_cost` rather than 0. It is the Kalai-Smorodinsky criterion. With unit weights
/// it is at most 0 in the rows that are nowhere worse than `origin`.
template <class Scalar>
void compute_largest_excess(
    const Eigen::Ref<const Eigen::MatrixX<std::type_identity_t<Scalar>>>& costs,
    const Eigen::ArrayX<Scalar>& penalty, const Eigen::ArrayX<Scalar>& origin,
    const Eigen::ArrayX<Scalar>& weight, Eigen::ArrayX<Scalar>& excess) {
  const auto start = [penalties = penalty.data()]<class Value>(Value& largest, Index top) {
    largest = Value::load(penalties + top) - huge_cost<Scalar> / 2;
  };
  const auto step = [origins = origin.data(), weights = weight.data()]<class Value>(
                        Value& largest, const Value& cost, Index k) {
    const typename Value::Values excesses = (cost.values - origins[k]) * weights[k];
    largest.values = excesses < largest.values ? largest.values : excesses;
  };
  excess.resize(costs.rows());
  fold_rows<Arithmetic::unfused>(costs, start, step, excess.data());
}

/// For each row, the minimum over the objectives of (disagreement - cost) / range. An objective
/// whose range is not positive is ignored; if all are, the ratio is 1.
inline Vector compute_smallest_ratios(const MatrixView& costs, const Vector& disagreement,
                                      const Vector& range) {
  if (!(range.maxCoeff() > 0)) {
    return Vector::Ones(costs.rows());
  }
  Eigen::ArrayXd origin(range.size());
  Eigen::ArrayXd weight(range.size());
  for (Index k = 0; k < range.size(); ++k) {
    origin[k] = range[k] > 0 ? disagreement[k] : infinity;
    weight[k] = range[k] > 0 ? 1 / range[k] : 1;
  }
  Eigen::ArrayXd excess;
  compute_largest_excess<double>(costs, Eigen::ArrayXd::Zero(costs.rows()), origin, weight, excess);
  return 0 - excess;  // unlike -excess, it gives +0 for 0
}

}  // namespace nashkit::detail

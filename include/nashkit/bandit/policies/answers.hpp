#pragma once

#include <array>
#include <cstddef>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// Reports the current point, without averaging.
struct LastPoint {
  /// \cond
  using Batched = LastPoint;
  /// \endcond

  /// Does nothing.
  static void add(const Round& /*round*/, const LearnerState& /*state*/) {}
  /// Copies `state.point` to `strategy`.
  static void write(const LearnerState& state, VectorRef& strategy) { strategy = state.point; }
};

/// The mean of the points over roughly the last two thirds of the age. Its variance is close to
/// that of the mean of all points, and it has no bias from the starting point. With exact gradients
/// it reports the last point.
class TailAverage {
 public:
  /// \cond
  using Batched = TailAverage;
  /// \endcond

  /// Frees the partial sums.
  template <ConvexSet Set>
  void start(const Set& set, const LearnerState& /*state*/) {
    sums_.resize(set.dimension(), 0);
  }

  /// Adds `state.point`, weighted by the block length. Drops the sums if `round.clean()`.
  void add(const Round& round, const LearnerState& state) {
    if (round.clean()) {
      rounds_ = {};
      sums_.resize(sums_.rows(), 0);
      return;
    }
    if (sums_.cols() == 0) {
      sums_.setZero(sums_.rows(), spans);
    }
    // Each span is a quarter of the age when it closes, and then overwrites the oldest.
    if (3.5 * rounds_[newest_ % spans] >= round.age) {
      ++newest_;
      sums_.col(newest_ % spans).setZero();
      rounds_[newest_ % spans] = 0;
    }
    double* const sum = sums_.col(newest_ % spans).data();
    detail::for_each_lane(sums_.rows(), [&, weight = static_cast<double>(round.length)](auto at) {
      at.store(sum, at(sum) + weight * at(state.point));
    });
    rounds_[newest_ % spans] += static_cast<double>(round.length);
  }

  /// Writes the mean to `strategy`, or `state.point` if the sums are empty.
  void write(const LearnerState& state, VectorRef& strategy) const {
    double count = 0;
    strategy.setZero();
    for (Index span = 0; span < sums_.cols(); ++span) {
      strategy += sums_.col(span);
      count += rounds_[span];
    }
    if (count > 0) {
      strategy /= count;
    } else {
      strategy = state.point;
    }
  }

  /// Saves or loads the partial sums.
  void serialize(Archive& archive) {
    bool has_sums = sums_.cols() > 0 || archive.get_version() < 3;
    archive.since(3, has_sums);
    sums_.resize(sums_.rows(), has_sums ? spans : 0);
    archive(sums_, rounds_, newest_);
  }

 private:
  static constexpr std::size_t spans = 5;

  Matrix sums_;
  std::array<double, spans> rounds_{};
  std::size_t newest_ = 0;
};

}  // namespace nashkit

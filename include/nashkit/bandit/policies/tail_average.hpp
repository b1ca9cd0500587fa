#pragma once

#include <array>
#include <cstddef>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// The mean of the points over roughly the last two thirds of the age. Its variance is close to
/// that of the mean of all points, and it has no bias from the starting point. With exact gradients
/// it reports the last point.
class TailAverage {
 public:
  /// Frees the partial sums.
  template <ConvexSet Set>
  void start(const Set& set, const LearnerState& /*state*/) {
    sums_.resize(set.dimension(), 0);
  }

  /// Adds `state.point`, weighted by the block length. Drops the sums if gradients are exact.
  void add(const Round& round, const LearnerState& state) {
    if (round.has_exact_gradients()) {
      round_counts_ = {};
      sums_.resize(sums_.rows(), 0);
      return;
    }
    if (sums_.cols() == 0) {
      sums_.setZero(sums_.rows(), span_count);
    }
    // Each span is a quarter of the age when it closes, and then overwrites the oldest.
    if (age_ratio * round_counts_[newest_ % span_count] >= round.age) {
      ++newest_;
      sums_.col(newest_ % span_count).setZero();
      round_counts_[newest_ % span_count] = 0;
    }
    double* const sum = sums_.col(newest_ % span_count).data();
    detail::for_each_lane(sums_.rows(), [&, weight = static_cast<double>(round.length)](auto at) {
      at.store(sum, at(sum) + weight * at(state.point));
    });
    round_counts_[newest_ % span_count] += static_cast<double>(round.length);
  }

  /// Writes the mean to `strategy`, or `state.point` if the sums are empty.
  void write(const LearnerState& state, VectorRef& strategy) const {
    double count = 0;
    strategy.setZero();
    for (Index span = 0; span < sums_.cols(); ++span) {
      strategy += sums_.col(span);
      count += round_counts_[span];
    }
    if (count > 0) {
      strategy /= count;
    } else {
      strategy = state.point;
    }
  }

  /// Saves or loads the partial sums.
  void serialize(Archive& archive) {
    archive.record("TailAverage", [this](Archive& record) {
      bool has_sums = sums_.cols() > 0;
      record.field("has_sums", has_sums);
      sums_.resize(sums_.rows(), has_sums ? span_count : 0);
      record.field("sums", sums_);
      record.field("round_counts", round_counts_);
      record.field("newest", newest_);
    });
  }

 private:
  static constexpr std::size_t span_count = 5;
  static constexpr double age_ratio = 3.5;

  Matrix sums_;
  std::array<double, span_count> round_counts_{};
  std::size_t newest_ = 0;
};

}  // namespace nashkit

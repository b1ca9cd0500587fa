#pragma once

#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// Estimates how far an answer is from its limit from its recent movement. An error that
/// falls like 1 / sqrt(t) is about as large as the move since half the rounds ago.
class ErrorEstimator {
 public:
  explicit ErrorEstimator(Index dimension) : older_{Vector::Zero(dimension)}, newer_{older_} {}

  [[nodiscard]] bool is_due(Index round) const { return round >= next_round_; }

  /// Returns the vector that receives the answer of this round. An error that falls geometrically
  /// is compared sooner.
  Vector& record_answer(const Index round, bool is_geometric) {
    older_.swap(newer_);
    ++record_count_;
    next_round_ = round + 1 + (is_geometric ? round / 10 : round * 2 / 3);
    return newer_;
  }

  [[nodiscard]] double estimate(const Vector& answer) const {
    return record_count_ < 2 ? infinity : (answer - older_).norm();
  }

  void serialize(Archive& archive) {
    archive.field("older", older_);
    archive.field("newer", newer_);
    archive.field("record_count", record_count_);
    archive.field("next_round", next_round_);
  }

 private:
  Vector older_;
  Vector newer_;
  Index record_count_ = 0;
  Index next_round_ = 0;
};

}  // namespace nashkit::detail

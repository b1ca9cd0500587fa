#pragma once

#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// Estimates how far an answer is from its limit by how far it has moved of late. An error that
/// falls like 1 / sqrt(t) is about as large as the move since half the rounds ago.
class ErrorEstimator {
 public:
  explicit ErrorEstimator(Index dimension) : older_{Vector::Zero(dimension)}, newer_{older_} {}

  [[nodiscard]] bool is_due(Index round) const { return round >= next_; }

  /// Where to write the answer of this round. One that falls geometrically is compared sooner.
  Vector& record_answer(const Index round, bool geometric) {
    older_.swap(newer_);
    ++record_count_;
    next_ = round + 1 + (geometric ? round / 10 : round * 2 / 3);
    return newer_;
  }

  [[nodiscard]] double estimate(const Vector& answer) const {
    return record_count_ < 2 ? infinity : (answer - older_).norm();
  }

  void serialize(Archive& archive) { archive(older_, newer_, record_count_, next_); }

 private:
  Vector older_;
  Vector newer_;
  Index record_count_ = 0;
  Index next_ = 0;
};

}  // namespace nashkit::detail

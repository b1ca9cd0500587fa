#pragma once

#include <algorithm>
#include <nashkit/core/archive.hpp>

namespace nashkit::detail {

/// Rejects a block whose range exceeds `max_ratio` times the recent maximum, unless the block
/// before it was rejected too.
class OutlierFilter {
 public:
  /// `size` is any measure of the block's readings that is at least 0.
  bool accept(double size) {
    const double limit = typical_size_ > 0 ? max_ratio * typical_size_ : max_first_size;
    was_rejected_ = !was_rejected_ && size > limit;
    typical_size_ = was_rejected_ ? typical_size_ : std::max(size, decay * typical_size_);
    return !was_rejected_;
  }

  void serialize(Archive& archive) {
    archive.field("typical_size", typical_size_);
    archive.field("was_rejected", was_rejected_);
  }

 private:
  static constexpr double max_ratio = 30;
  static constexpr double max_first_size = 1e100;
  static constexpr double decay = 0.9;

  double typical_size_ = 0;
  bool was_rejected_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/archive.hpp>

namespace nashkit::detail {

/// A block far wilder than those before it holds a bad reading, unless the next is wild too.
class OutlierFilter {
 public:
  /// `size` is any measure of the block's readings that is at least 0.
  bool accept(double size) {
    rejected_last_ = !rejected_last_ && size > (typical_size_ > 0 ? 30 * typical_size_ : 1e100);
    typical_size_ = rejected_last_ ? typical_size_ : std::max(size, 0.9 * typical_size_);
    return !rejected_last_;
  }

  void serialize(Archive& archive) { archive(typical_size_, rejected_last_); }

 private:
  double typical_size_ = 0;
  bool rejected_last_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/concepts.hpp>
#include <vector>

namespace nashkit {

/// The offset and size of each part of a stacked vector, such as each player's action in a profile.
/// Indices are not checked.
class Layout {
 public:
  /// One part for each set, of that set's dimension.
  template <ConvexSet Set>
  explicit Layout(const std::vector<Set>& sets) {
    offsets_.reserve(sets.size() + 1);
    offsets_.push_back(0);
    for (const Set& set : sets) {
      offsets_.push_back(offsets_.back() + set.dimension());
    }
  }

  /// The number of parts.
  [[nodiscard]] Index parts() const { return std::ssize(offsets_) - 1; }
  /// The size of the stacked vector.
  [[nodiscard]] Index dimension() const { return offsets_.back(); }
  /// The index of the first coordinate of `part`.
  [[nodiscard]] Index offset(Index part) const { return offsets_[part]; }
  /// The number of coordinates of `part`.
  [[nodiscard]] Index size(Index part) const { return offsets_[part + 1] - offsets_[part]; }

  /// The index of the part that contains `coordinate`.
  [[nodiscard]] Index owner(Index coordinate) const {
    return std::ranges::upper_bound(offsets_, coordinate) - offsets_.begin() - 1;
  }

  /// A writable view of `part` within `whole`.
  [[nodiscard]] VectorRef slice(VectorRef whole, Index part) const {
    return whole.segment(offset(part), size(part));
  }

  /// A read-only view of `part`, valid while the data of `whole` is.
  [[nodiscard]] Eigen::Map<const Vector> view(const VectorView& whole, Index part) const {
    return {whole.data() + offset(part), size(part)};
  }

 private:
  std::vector<Index> offsets_;
};

}  // namespace nashkit

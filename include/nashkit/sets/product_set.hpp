#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The Cartesian product of sets, with their coordinates stacked in order.
class ProductSet {
 public:
  /// `factors` must not be empty.
  explicit ProductSet(std::vector<AnySet> factors)
      : factors_{std::move(factors)}, layout_{factors_} {
    detail::require(!factors_.empty(), "ProductSet has no factors; it needs at least 1");
  }

  /// From two or more sets of any types.
  template <ConvexSet... Rest>
  ProductSet(AnySet first, AnySet second, Rest... rest)
      : ProductSet(std::vector<AnySet>{std::move(first), std::move(second), std::move(rest)...}) {}

  /// The sum of the factors' dimensions.
  [[nodiscard]] Index dimension() const { return layout_.dimension(); }
  /// The coordinates of each factor.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The factor with the index `part`, which is not checked.
  [[nodiscard]] const AnySet& factor(Index part) const { return factors_[part]; }
  /// The factors' centres, stacked.
  [[nodiscard]] Vector center() const { return stack(&AnySet::center); }
  /// The factors' widths, stacked.
  [[nodiscard]] Vector widths() const { return stack(&AnySet::widths); }

  /// Replaces `x` by its Euclidean projection.
  void project(VectorRef x) const {
    detail::require_dimension(x.size(), dimension());
    for (Index part = 0; part < layout_.parts(); ++part) {
      factor(part).project(layout_.slice(x, part));
    }
  }

  /// Replaces `x` by the y in the set that minimises sum (y_k - x_k)^2 / scale_k.
  void project(VectorRef x, VectorView scale) const {
    for (Index part = 0; part < layout_.parts(); ++part) {
      factor(part).project(layout_.slice(x, part), layout_.view(scale, part));
    }
  }

  /// Applies each factor's `flatten` to its coordinates; see `ShapedSet`.
  void flatten(VectorRef direction, VectorView scale) const {
    for (Index part = 0; part < layout_.parts(); ++part) {
      factor(part).flatten(layout_.slice(direction, part), layout_.view(scale, part));
    }
  }

  /// Applies each factor's `inset` to its coordinates.
  void inset(VectorRef x, VectorRef probe) const {
    for (Index part = 0; part < layout_.parts(); ++part) {
      factor(part).inset(layout_.slice(x, part), layout_.slice(probe, part));
    }
  }

  /// Applies each factor's `equalize` to its coordinates.
  void equalize(VectorRef scale) const {
    for (Index part = 0; part < layout_.parts(); ++part) {
      factor(part).equalize(layout_.slice(scale, part));
    }
  }

  /// \cond
  [[nodiscard]] detail::Polyhedron to_polyhedron() const {
    detail::Polyhedron polyhedron{dimension()};
    for (Index part = 0; part < layout_.parts(); ++part) {
      polyhedron.insert(factor(part).to_polyhedron(), layout_.offset(part));
    }
    return polyhedron;
  }
  /// \endcond

 private:
  [[nodiscard]] Vector stack(Vector (AnySet::*property)() const) const {
    Vector whole(dimension());
    for (Index part = 0; part < layout_.parts(); ++part) {
      layout_.slice(whole, part) = (factor(part).*property)();
    }
    return whole;
  }

  std::vector<AnySet> factors_;
  Layout layout_;
};

}  // namespace nashkit

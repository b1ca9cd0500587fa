#pragma once

#include <concepts>
#include <memory>
#include <nashkit/core/error.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/sets/centered_adapter.hpp>
#include <nashkit/detail/sets/describe_set.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/concepts.hpp>
#include <type_traits>
#include <utility>

namespace nashkit {

/// A type-erased set, so that the players of one game can have sets of different types. Copies
/// share the set. If it is not a `ProbeableSet`, only `dimension`, `center` and the Euclidean
/// `project` work; the other members throw `InvalidArgument`.
class AnySet {
 public:
  /// Stores `set`, and adapts a `CenteredSet` to `ShapedSet`.
  template <class Set>
    requires(!std::same_as<Set, AnySet>) && ConvexSet<Set>
  AnySet(Set set)
      : set_{std::make_shared<const Model<detail::Shaped<Set>>>(std::in_place, std::move(set))} {}

  /// The same for a box, compiled once.
  AnySet(Box box);

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return set_->dimension(); }
  /// The default starting point.
  [[nodiscard]] Vector center() const { return set_->center(); }
  /// The extent along each axis: 0 for a fixed coordinate, and possibly infinite.
  [[nodiscard]] Vector widths() const { return set_->widths(); }
  /// Replaces `x` by its Euclidean projection.
  void project(VectorRef x) const { set_->project(x); }
  /// Replaces `x` by the y in the set that minimises sum (y_k - x_k)^2 / scale_k.
  void project(VectorRef x, VectorView scale) const { set_->project(x, scale); }
  /// Projects `direction` onto the directions of the affine hull; see `ShapedSet`.
  void flatten(VectorRef direction, VectorView scale) const { set_->flatten(direction, scale); }
  /// Moves `x` and shrinks `probe` until every probe is feasible; see `ShapedSet`.
  void inset(VectorRef x, VectorRef probe) const { set_->inset(x, probe); }
  /// Averages `scale` over the coordinates that must share one value.
  void equalize(VectorRef scale) const { set_->equalize(scale); }

  /// \cond
  [[nodiscard]] detail::Polyhedron to_polyhedron() const { return set_->to_polyhedron(); }

  // The set, which must have been stored with this type.
  template <ConvexSet Set>
  [[nodiscard]] const detail::Shaped<Set>& get_stored() const {
    if constexpr (std::same_as<Set, AnySet>) {
      return *this;
    } else {
      return static_cast<const Model<detail::Shaped<Set>>&>(*set_).set;
    }
  }
  /// \endcond

 private:
  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual Index dimension() const = 0;
    [[nodiscard]] virtual Vector center() const = 0;
    [[nodiscard]] virtual detail::Polyhedron to_polyhedron() const = 0;
    virtual void project(VectorRef& x) const = 0;

    [[nodiscard]] virtual Vector widths() const { throw_projection_only(); }
    virtual void project(VectorRef& /*x*/, const VectorView& /*scale*/) const {
      throw_projection_only();
    }
    virtual void flatten(VectorRef& /*direction*/, const VectorView& /*scale*/) const {
      throw_projection_only();
    }
    virtual void inset(VectorRef& /*x*/, VectorRef& /*probe*/) const { throw_projection_only(); }
    virtual void equalize(VectorRef& /*scale*/) const { throw_projection_only(); }

    [[noreturn]] static void throw_projection_only() {
      throw InvalidArgument{
          "a set has only a projection; give it center() and inner_radius(), or use OnePoint"};
    }
  };

  template <class Set>
  struct Projecting : Interface {
    template <class Source>
    Projecting(std::in_place_t /*tag*/, Source source) : set{std::move(source)} {}
    [[nodiscard]] Index dimension() const override { return set.dimension(); }
    [[nodiscard]] Vector center() const override { return detail::get_center(set); }
    [[nodiscard]] detail::Polyhedron to_polyhedron() const override {
      return detail::describe_set(set);
    }
    using Interface::project;
    void project(VectorRef& x) const override { set.project(x); }
    Set set;
  };

  template <class Set>
  struct Probing : Projecting<Set> {
    using Projecting<Set>::Projecting;
    using Projecting<Set>::project;
    using Projecting<Set>::set;
    [[nodiscard]] Vector widths() const override { return set.widths(); }
    void project(VectorRef& x, const VectorView& scale) const override { set.project(x, scale); }
    void flatten(VectorRef& direction, const VectorView& scale) const override {
      set.flatten(direction, scale);
    }
    void inset(VectorRef& x, VectorRef& probe) const override { set.inset(x, probe); }
    void equalize(VectorRef& scale) const override { set.equalize(scale); }
  };

  template <class Set>
  using Model = std::conditional_t<ShapedSet<Set>, Probing<Set>, Projecting<Set>>;

  std::shared_ptr<const Interface> set_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/sets/any_set_impl.hpp>
#endif

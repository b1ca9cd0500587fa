#pragma once

#include <concepts>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/vector_exp.hpp>
#include <numbers>
#include <utility>

namespace nashkit {

/// A correlation function c, with c(x, x) = 1, of points that are already divided by their length
/// scales. Each call covers one column of a correlation matrix: the rows of `points` against
/// `point`.
/// - `correlate` writes `out[a] = c(points[a], point)`.
/// - `add_gradient` adds `sum_a weights[a] d log c(points[a], point) / d log scale_j` to `out[j]`.
/// - `add_slope` does the same with the derivative by `point[j]`.
template <class K>
concept Kernel = requires(const K kernel, MatrixView points, VectorView point, VectorView weights,
                          VectorRef out) {
  kernel.correlate(points, point, out);
  kernel.add_gradient(points, point, weights, out);
  kernel.add_slope(points, point, weights, out);
};

/// A correlation in one variable, c(r) = polynomial(r) exp(-exponent(r)), with
/// decay(r) = -c'(r) / (r c(r)). Each function maps an array to an array.
template <class P>
concept Profile = requires(const Eigen::ArrayXd& r) {
  { P::polynomial(r) } -> std::convertible_to<Eigen::ArrayXd>;
  { P::exponent(r) } -> std::convertible_to<Eigen::ArrayXd>;
  { P::decay(r) } -> std::convertible_to<Eigen::ArrayXd>;
};

/// The Matern profile with smoothness 5/2, whose paths are twice differentiable [Rasmussen2006].
struct Matern52 {
  static constexpr double root5 = 2.23606797749978969641;  ///< sqrt(5).
  /// 1 + sqrt(5) r + 5 r^2 / 3.
  static Eigen::ArrayXd polynomial(const Eigen::ArrayXd& r) { return 1 + r * (root5 + 5. / 3 * r); }
  /// sqrt(5) r.
  static Eigen::ArrayXd exponent(const Eigen::ArrayXd& r) { return root5 * r; }
  /// -c'(r) / (r c(r)), which is 5/3 at 0.
  static Eigen::ArrayXd decay(const Eigen::ArrayXd& r) {
    return (5 + 5 * root5 * r) / (3 + r * (3 * root5 + 5 * r));
  }
};

/// The Matern profile with smoothness 3/2, whose paths are once differentiable [Rasmussen2006].
struct Matern32 {
  static constexpr double root3 = std::numbers::sqrt3;  ///< sqrt(3).
  /// 1 + sqrt(3) r.
  static Eigen::ArrayXd polynomial(const Eigen::ArrayXd& r) { return 1 + root3 * r; }
  /// sqrt(3) r.
  static Eigen::ArrayXd exponent(const Eigen::ArrayXd& r) { return root3 * r; }
  /// -c'(r) / (r c(r)), which is 3 at 0.
  static Eigen::ArrayXd decay(const Eigen::ArrayXd& r) { return 3 / (1 + root3 * r); }
};

/// The profile exp(-r^2 / 2), whose paths are analytic [Rasmussen2006].
struct SquaredExponential {
  /// The constant 1.
  static Eigen::ArrayXd polynomial(const Eigen::ArrayXd& r) {
    return Eigen::ArrayXd::Ones(r.size());
  }
  /// r^2 / 2.
  static Eigen::ArrayXd exponent(const Eigen::ArrayXd& r) { return 0.5 * r * r; }
  /// -c'(r) / (r c(r)), which is the constant 1.
  static Eigen::ArrayXd decay(const Eigen::ArrayXd& r) { return Eigen::ArrayXd::Ones(r.size()); }
};

/// c(x, x') = profile(|x - x'|).
template <Profile P>
struct Radial {
  /// As in `Kernel`.
  void correlate(const MatrixView& points, const VectorView& point, VectorRef out) const {
    const Eigen::ArrayXd r = detail::compute_distances(points, point);
    const Eigen::ArrayXd polynomial = P::polynomial(r);
    out = polynomial;
    detail::multiply_by_exp_of_minus(out, P::exponent(r));
  }

  /// As in `Kernel`.
  void add_gradient(const MatrixView& points, const VectorView& point, const VectorView& weights,
                    VectorRef out) const {
    detail::add_weighted_squares(points, point, weights,
                                 P::decay(detail::compute_distances(points, point)), out);
  }

  /// As in `Kernel`.
  void add_slope(const MatrixView& points, const VectorView& point, const VectorView& weights,
                 VectorRef out) const {
    detail::add_weighted_offsets(points, point, weights,
                                 P::decay(detail::compute_distances(points, point)), out);
  }
};

/// c(x, x') = prod_j profile(|x_j - x'_j|), as in DiceKriging.
template <Profile P>
struct Product {
  /// As in `Kernel`.
  void correlate(const MatrixView& points, const VectorView& point, VectorRef out) const {
    Eigen::ArrayXd exponent = Eigen::ArrayXd::Zero(points.rows());
    Eigen::ArrayXd r;
    out.setOnes();
    for (Index j = 0; j < points.cols(); ++j) {
      r = (points.col(j).array() - point[j]).abs();
      const Eigen::ArrayXd polynomial = P::polynomial(r);
      const Eigen::ArrayXd axis_exponent = P::exponent(r);
      out.array() *= polynomial;
      exponent += axis_exponent;
    }
    detail::multiply_by_exp_of_minus(out, std::move(exponent));
  }

  /// As in `Kernel`.
  void add_gradient(const MatrixView& points, const VectorView& point, const VectorView& weights,
                    VectorRef out) const {
    Eigen::ArrayXd r;
    for (Index j = 0; j < points.cols(); ++j) {
      r = (points.col(j).array() - point[j]).abs();
      const Eigen::ArrayXd decay = P::decay(r);
      out[j] += (weights.array() * decay * r.square()).sum();
    }
  }

  /// As in `Kernel`.
  void add_slope(const MatrixView& points, const VectorView& point, const VectorView& weights,
                 VectorRef out) const {
    Eigen::ArrayXd r;
    for (Index j = 0; j < points.cols(); ++j) {
      const auto offsets = points.col(j).array() - point[j];
      r = offsets.abs();
      const Eigen::ArrayXd decay = P::decay(r);
      out[j] += (weights.array() * decay * offsets).sum();
    }
  }
};

/// A type-erased kernel, so that the code that fits and predicts is compiled once.
class AnyKernel {
 public:
  /// Stores `kernel`. Copies share it.
  template <class K>
    requires(!std::same_as<K, AnyKernel> && Kernel<K>)
  AnyKernel(K kernel) : kernel_{std::make_shared<const Holder<K>>(std::move(kernel))} {}

  /// Fails to compile, with a message that says to wrap the profile in `Radial` or `Product`.
  template <Profile P>
  AnyKernel(P /*profile*/) {
    static_assert(!Profile<P>, "a profile is not yet a kernel: write Radial<P>{} or Product<P>{}");
  }

  /// As in `Kernel`.
  void correlate(const MatrixView& points, const VectorView& point, VectorRef out) const {
    kernel_->correlate(points, point, out);
  }

  /// As in `Kernel`.
  void add_gradient(const MatrixView& points, const VectorView& point, const VectorView& weights,
                    VectorRef out) const {
    kernel_->add_gradient(points, point, weights, out);
  }

  /// As in `Kernel`.
  void add_slope(const MatrixView& points, const VectorView& point, const VectorView& weights,
                 VectorRef out) const {
    kernel_->add_slope(points, point, weights, out);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void correlate(const MatrixView& points, const VectorView& point,
                           VectorRef out) const = 0;
    virtual void add_gradient(const MatrixView& points, const VectorView& point,
                              const VectorView& weights, VectorRef out) const = 0;
    virtual void add_slope(const MatrixView& points, const VectorView& point,
                           const VectorView& weights, VectorRef out) const = 0;
  };

  template <Kernel K>
  struct Holder final : Interface {
    explicit Holder(K held) : kernel{std::move(held)} {}
    void correlate(const MatrixView& points, const VectorView& point,
                   VectorRef out) const override {
      kernel.correlate(points, point, out);
    }
    void add_gradient(const MatrixView& points, const VectorView& point, const VectorView& weights,
                      VectorRef out) const override {
      kernel.add_gradient(points, point, weights, out);
    }
    void add_slope(const MatrixView& points, const VectorView& point, const VectorView& weights,
                   VectorRef out) const override {
      kernel.add_slope(points, point, weights, out);
    }
    K kernel;
  };

  std::shared_ptr<const Interface> kernel_;
};

}  // namespace nashkit

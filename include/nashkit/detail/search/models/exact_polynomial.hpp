#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// A polynomial of degree 1 or 2 that passes through all of an output's data within rounding error.
/// Masses, costs and response surfaces often are one, as are power laws on a log scale. A process
/// would find a slope only to five digits, whereas the nadir may hinge on the seventh.
class ExactPolynomial {
 public:
  /// The one of least degree, if there is one, and the data determine it with points to spare.
  static std::optional<ExactPolynomial> find(const Observations& data,
                                             const InputEncoder& encoder) {
    constexpr Index least_surplus = 4;
    const Index point_count = std::ssize(group_equal_rows(data.points));
    ExactPolynomial polynomial;
    for (const bool is_quadratic : {false, true}) {
      polynomial.add_terms(encoder.get_inputs(), is_quadratic);
      if (point_count < std::ssize(polynomial.terms_) + least_surplus || is_constant(data.values)) {
        break;
      }
      if (polynomial.fit(data)) {
        return polynomial;
      }
    }
    return std::nullopt;
  }

  /// Without the constant term.
  [[nodiscard]] Vector evaluate(const Matrix& points) const {
    return compute_features(points) * coefficients_;
  }

  [[nodiscard]] Tangent compute_tangent(const Vector& point) const {
    Tangent tangent{.value = 0, .gradient = Vector::Zero(point.size())};
    for (Index index = 0; index < coefficients_.size(); ++index) {
      const auto [first, second] = terms_[index];
      const double slope = coefficients_[index] * (second < 0 ? 1 : point[second]);
      tangent.value += slope * point[first];
      tangent.gradient[first] += slope;
      tangent.gradient[std::max<Index>(second, 0)] +=
          second < 0 ? 0 : coefficients_[index] * point[first];
    }
    return tangent;
  }

 private:
  /// The product of two variables, or one alone if `second` is -1.
  struct Term {
    Index first;
    Index second;
  };

  /// Those of degree 1, or of degree 2.
  void add_terms(const std::vector<InputEncoder::Input>& inputs, bool is_quadratic) {
    for (Index j = 0; j < std::ssize(inputs); ++j) {
      for (Index k = is_quadratic ? 0 : -1; k <= (is_quadratic ? j : -1); ++k) {
        const bool is_square = k >= 0 && inputs[k].axis == inputs[j].axis;
        if (inputs[j].max_degree > (is_square ? 1 : 0) && (k < 0 || inputs[k].max_degree > 0)) {
          terms_.push_back({.first = j, .second = k});
        }
      }
    }
  }

  [[nodiscard]] Matrix compute_features(const Matrix& points) const {
    Matrix features(points.rows(), std::ssize(terms_));
    for (Index index = 0; index < features.cols(); ++index) {
      const auto [first, second] = terms_[index];
      features.col(index) = points.col(first);
      if (second >= 0) {
        features.col(index).array() *= points.col(second).array();
      }
    }
    return features;
  }

  /// By the normal equations, with iterative refinement.
  bool fit(const Observations& data) {
    constexpr double precision = 1e-11;  // as a share of the values' spread
    constexpr double least_pivot = 1e-4;
    const Matrix features = compute_features(data.points);
    const Matrix centered = (features.rowwise() - features.colwise().mean()).transpose();
    Matrix factor = Matrix::Zero(features.cols(), features.cols());
    add_gram(factor, centered, 1);
    if (!factor_in_place<double>(factor) || factor.diagonal().minCoeff() < least_pivot) {
      return false;
    }
    coefficients_ = Vector::Zero(features.cols());
    Vector residuals = data.values;
    for (Index pass = 0; pass < 3; ++pass) {
      residuals.array() -= residuals.mean();
      coefficients_ += solve_lower_transposed(factor, solve_lower(factor, centered * residuals));
      residuals = data.values - Vector{features * coefficients_};
    }
    const double rounding = precision * compute_spread(data.values);
    for (double& coefficient : coefficients_) {
      coefficient = std::abs(coefficient) < rounding ? 0 : coefficient;
    }
    return residuals.maxCoeff() - residuals.minCoeff() <= rounding;
  }

  std::vector<Term> terms_;
  Vector coefficients_;
};

}  // namespace nashkit::detail

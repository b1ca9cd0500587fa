#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/least_squares.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A change of a function's argument, and the resulting change of its value.
struct Secant {
  Vector argument;
  Vector value;
};

/// The most recent secants of a function, and the step of Anderson acceleration
/// [Anderson1965, Walker2011] that they give.
class SecantHistory {
 public:
  /// `min_independence` is passed to `solve_least_squares`.
  explicit SecantHistory(Index capacity, double min_independence = default_min_independence)
      : capacity_{capacity}, min_independence_{min_independence} {}

  /// Newest first.
  [[nodiscard]] const std::vector<Secant>& secants() const { return secants_; }

  void clear() { secants_.clear(); }

  void add(Secant secant) {
    secants_.insert(secants_.begin(), std::move(secant));
    if (std::ssize(secants_) > std::min(capacity_, secants_.front().argument.size())) {
      secants_.pop_back();
    }
  }

  /// Returns sum_j c_j s_j for the c that minimises |residual + sum_j c_j r(s_j)|, and leaves that
  /// vector in `residual`. `compute_residual_change` is r. There must be at least one secant s_j.
  template <class Function>
  [[nodiscard]] Secant compute_step(Vector& residual, Function compute_residual_change) const {
    Matrix changes(residual.size(), std::ssize(secants_));
    for (Index j = 0; j < changes.cols(); ++j) {
      changes.col(j) = compute_residual_change(secants_[j]);
    }
    const Vector coefficients =
        solve_least_squares(std::move(changes), residual, min_independence_);
    Secant step{.argument = Vector::Zero(secants_.front().argument.size()),
                .value = Vector::Zero(secants_.front().value.size())};
    for (Index j = 0; j < coefficients.size(); ++j) {
      step.argument += coefficients[j] * secants_[j].argument;
      step.value += coefficients[j] * secants_[j].value;
    }
    return step;
  }

 private:
  Index capacity_;
  double min_independence_;
  std::vector<Secant> secants_;
};

}  // namespace nashkit::detail

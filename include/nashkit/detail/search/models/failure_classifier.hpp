#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Where the simulator fails: a process fitted to +1 at each success and -1 at each failure. Its
/// noise takes up failures that occur at random, and its signal those that belong to a region.
class FailureClassifier {
 public:
  FailureClassifier(const Matrix& successes, const Matrix& failures,
                    const FailureParameters& parameters) {
    if (failures.rows() == 0) {
      return;
    }
    const Index count = successes.rows() + failures.rows();
    Observations labels{
        .points = successes,
        .values = Vector::Constant(count, -1),
        .noise_variances = Vector::Constant(count, parameters.label_noise_variance)};
    extend_rows(labels.points, failures);
    labels.values.head(successes.rows()).setOnes();
    process_ = fit(labels, {.kernel = Radial<Matern32>{},
                            .widths = Vector::Ones(failures.cols()),
                            .shortest = parameters.least_length_scale,
                            .tolerance = 0.01});
  }

  /// The probability that an encoded point lies outside the failing regions.
  [[nodiscard]] Vector predict_success(const Matrix& points) const {
    if (!process_) {
      return Vector::Ones(points.rows());
    }
    Prediction label = process_->predict(points);
    for (Index row = 0; row < points.rows(); ++row) {
      label.mean[row] = std::erfc(-label.mean[row] / std::sqrt(2 * label.variance[row] + 1e-9)) / 2;
    }
    return std::move(label.mean);
  }

 private:
  std::optional<GaussianProcess> process_;
};

}  // namespace nashkit::detail

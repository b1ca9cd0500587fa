#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/observations.hpp>
#include <nashkit/gp/prediction.hpp>
#include <nashkit/gp/process.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Where the simulator fails: a process fitted to +1 at each success and -1 at each failure. Its
/// noise takes up failures that strike at random, and its signal those that belong to a region.
class FailureClassifier {
 public:
  FailureClassifier(const Matrix& successes, const Matrix& failures) {
    if (failures.rows() == 0) {
      return;
    }
    const Index count = successes.rows() + failures.rows();
    Observations labels{.points = successes,
                        .values = make_vector(count, -1),
                        .noise_variances = make_vector(count, 0.01)};
    append_matrix_rows(labels.points, failures);
    fill_entries(labels.values.data(), successes.rows(), 1);
    process_ = fit(labels, {.kernel = Radial<Matern32>{},
                            .widths = make_vector(failures.cols(), 1),
                            .shortest = 0.1,
                            .tolerance = 0.01});
  }

  /// The probability that an encoded point lies outside the failing regions.
  [[nodiscard]] Vector predict_success(const Matrix& points) const {
    if (!process_) {
      return make_vector(points.rows(), 1);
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

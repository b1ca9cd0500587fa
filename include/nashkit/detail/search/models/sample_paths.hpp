#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/joint_sampler.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <utility>

namespace nashkit::detail {

inline Eigen::MatrixXf draw_standard_normals(Index row_count, Index column_count, Random& random) {
  Eigen::MatrixXf normals(row_count, column_count);
  for (Index index = 0; index < normals.size(); ++index) {
    normals(index) = static_cast<float>(random.normal());
  }
  return normals;
}

/// Joint sample paths of one output, on the standard scale. They refer to the output's model.
struct OutputPaths {
  /// The posterior variance at each point.
  [[nodiscard]] Eigen::ArrayXf compute_variances() const {
    return sampler.get_deviations().square();
  }

  /// Each path less the mean, in the units of the output.
  [[nodiscard]] Matrix compute_output_errors() const {
    Matrix errors(departures.rows(), departures.cols());
    for (Index row = 0; row < errors.rows(); ++row) {
      const double center = link->standard_to_output(mean[row]);
      for (Index path = 0; path < errors.cols(); ++path) {
        errors(row, path) =
            link->standard_to_output(double{mean[row]} + departures(row, path)) - center;
      }
    }
    return errors;
  }

  const CostLink* link = nullptr;
  Eigen::ArrayXf mean;
  JointSampler<float> sampler;
  Eigen::MatrixXf departures;  ///< From the mean; a column for each path.
  Eigen::ArrayXf
      noise_variances;  ///< Of a new observation at each point; at least the rounding error.
};

/// The paths Y_m of one output, conditioned on simulated observations y_k at a point x
/// [Chevalier2014]:
///
///     Y_m | y_k = Y_m + gain (y_k - Y_m(x) - noise_m),  gain = cov(., x) / var(y).
///
/// That is the sum of a term for m and a term for k, and each term is computed once.
class ConditionedPaths {
 public:
  /// x is the point `row`, and y_k lies `normals[k]` deviations from its mean.
  ConditionedPaths(const OutputPaths& paths, Index row, const Eigen::ArrayXf& normals)
      : paths_{&paths},
        row_{row},
        gain_(paths.mean.size()),
        observation_terms_(gain_.size(), normals.size()) {
    paths.sampler.compute_gain(row, paths.noise_variances[row], gain_.data());
    const float deviation =
        std::sqrt(paths.sampler.get_observation_variance(row, paths.noise_variances[row]));
    for (Index draw = 0; draw < normals.size(); ++draw) {
      observation_terms_.col(draw) = deviation * normals[draw] * gain_;
      paths.link->convert_to_term(observation_terms_.col(draw));
    }
  }

  /// Sets m to `path`, with noise_m at `normal` deviations.
  void select_path(Index path, float normal) {
    const float observed =
        paths_->departures(row_, path) + std::sqrt(paths_->noise_variances[row_]) * normal;
    path_term_ = paths_->mean + paths_->departures.col(path).array() - observed * gain_;
    paths_->link->convert_to_term(path_term_);
  }

  /// Writes the costs of Y_m | y_k for k = `draw`.
  void write_costs(Index draw, CostsRef costs) {
    paths_->link->combine_terms(path_term_, observation_terms_.col(draw), costs);
  }

 private:
  const OutputPaths* paths_;
  Index row_;
  Eigen::ArrayXf gain_;
  Eigen::ArrayXXf observation_terms_;
  Eigen::ArrayXf path_term_;
};

}  // namespace nashkit::detail

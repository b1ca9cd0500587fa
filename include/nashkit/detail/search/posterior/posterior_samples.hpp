#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/gp/joint_sampler.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/gemm_kernels.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/gp/prediction.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

inline void fill_standard_normal(float* values, Index count, Random& random) {
  for (Index k = 0; k < count; ++k) {
    values[k] = static_cast<float>(random.normal());
  }
}

/// Joint sample paths of one output, on the standard scale.
struct OutputPaths {
  OutputPaths() = default;

  /// `observations` holds the training row of each of `unit_points`, or -1. The paths pass through
  /// exact readings.
  OutputPaths(const OutputModel& model, const Matrix& unit_points, const Rows& observations,
              const BlockView<float>& normals)
      : mean(unit_points.rows()), noise{static_cast<float>(model.get_reading_noise()) + 1e-12F} {
    JointPrediction latent = model.predict_jointly(unit_points);
    const CostLink& link = model.get_link();
    Flags is_read(unit_points.rows());
    for (Index row = 0; row < mean.size(); ++row) {
      const double reading = model.get_reading(observations[row]);
      is_read[row] = std::isnan(reading) ? 0 : 1;
      mean[row] = is_read[row] != 0 ? link.standardize_reading(reading)
                                    : link.to_standard(latent.mean[row]);
    }
    sampler = {std::move(latent.covariance), link.get_latent_unit(), is_read};
    departures = sampler.draw(normals);
  }

  Eigen::ArrayXf mean;
  JointSampler<float> sampler;
  Eigen::MatrixXf departures;  ///< From the mean; a column for each path.
  float noise = 0;             ///< The variance of a new observation's noise, or of rounding error.
};

/// Joint sample paths of every output on a candidate set, which must outlive it.
class PosteriorSamples {
 public:
  PosteriorSamples(const SurrogateModel& surrogate, const CandidateSet& set, Index paths,
                   Random& random, ThreadPool& threads)
      : surrogate_{&surrogate},
        set_{&set},
        outputs_(surrogate.outputs()),
        drawn_{paths},
        paths_{paths} {
    const Matrix& points = set.points;
    // Each output reads the same normals from another row on, so a path's outputs share none.
    Eigen::MatrixXf normals(drawn_ + surrogate.outputs(), points.rows());
    fill_standard_normal(normals.data(), normals.size(), random);
    const Matrix unit = surrogate.space().to_unit_rows(points);
    const Rows observations = surrogate.find_observations(points);
    threads.for_each(surrogate.outputs(), [&](Index output, Index) {
      outputs_[output] = {surrogate.model(output), unit, observations,
                          get_row_block(normals, output, drawn_)};
    });
  }

  /// Scales each path of each output by a log-normal factor, since real errors have heavier tails
  /// than a Gaussian process gives them. It then doubles the paths by adding their reflections in
  /// the mean, which costs nothing and cancels the odd part of any sampling error.
  [[nodiscard]] PosteriorSamples add_tails_and_reflections() && {
    constexpr double log_scale_deviation = 0.5;
    Random random{drawn_, 't'};
    for (OutputPaths& paths : outputs_) {
      for (Index path = 0; path < drawn_; ++path) {
        float* column = get_column_data(paths.departures, path);
        const auto scale = static_cast<float>(std::exp(log_scale_deviation * random.normal()));
        transform_entries(
            column, paths.departures.rows(), [scale](auto x) { return scale * x; }, column);
      }
    }
    paths_ = 2 * drawn_;
    return std::move(*this);
  }

  [[nodiscard]] const std::vector<OutputPaths>& outputs() const { return outputs_; }
  [[nodiscard]] Index paths() const { return paths_; }

  [[nodiscard]] CostTable make_table() const { return surrogate_->make_table(set_->confidence); }

  /// The costs along one path; path -1 is the mean.
  void fill(Index path, CostTable& table) const {
    for (Index output = 0; output < std::ssize(outputs_); ++output) {
      const OutputPaths& drawn = outputs_[output];
      std::copy_n(drawn.mean.data(), table.rows(), table.get_costs(output));
      if (path >= 0) {
        const float sign = path < drawn_ ? 1 : -1;
        add_scaled(table.get_costs(output), table.rows(), sign,
                   get_column_data(drawn.departures, path % drawn_));
      }
    }
    table.caution = ExtremePointFinder::get_caution(path < 0 ? path : path % drawn_);
    surrogate_->link(table);
  }

 private:
  const SurrogateModel* surrogate_;
  const CandidateSet* set_;
  std::vector<OutputPaths> outputs_;
  Index drawn_;
  Index paths_;
};

}  // namespace nashkit::detail

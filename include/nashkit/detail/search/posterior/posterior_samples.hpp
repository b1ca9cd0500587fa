#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/gp/joint_sampler.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/sample_paths.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Joint sample paths of every output on a candidate set, which must outlive it.
class PosteriorSamples {
 public:
  PosteriorSamples(const SurrogateModel& surrogate, const CandidateSet& set, Index paths,
                   Random& random, ThreadPool& threads)
      : surrogate_{&surrogate},
        set_{&set},
        outputs_(surrogate.get_output_count()),
        drawn_count_{paths},
        path_count_{paths} {
    const Matrix& points = set.points;
    // Each output reads the same normals from another row on, so a path's outputs share none.
    const Eigen::MatrixXf normals =
        draw_standard_normals(drawn_count_ + surrogate.get_output_count(), points.rows(), random);
    const QueryPoints query = surrogate.make_query(points);
    threads.for_each(surrogate.get_output_count(), [&](Index output, Index) {
      outputs_[output] = surrogate.sample(output, query, normals.middleRows(output, drawn_count_));
    });
  }

  /// Scales each path of each output by a log-normal factor, since real errors have heavier tails
  /// than a Gaussian process gives them. It then doubles the paths by adding their reflections in
  /// the mean, which costs nothing and cancels the odd part of any sampling error.
  [[nodiscard]] PosteriorSamples add_tails_and_reflections() && {
    const double log_scale_deviation = surrogate_->get_parameters().model.path_log_scale_deviation;
    Random random{drawn_count_, 't'};
    for (OutputPaths& paths : outputs_) {
      for (Index path = 0; path < drawn_count_; ++path) {
        paths.departures.col(path) *=
            static_cast<float>(std::exp(log_scale_deviation * random.normal()));
      }
    }
    path_count_ = 2 * drawn_count_;
    return std::move(*this);
  }

  [[nodiscard]] const std::vector<OutputPaths>& get_outputs() const { return outputs_; }
  [[nodiscard]] Index get_path_count() const { return path_count_; }

  [[nodiscard]] CostTable make_table() const { return surrogate_->make_table(set_->confidence); }

  /// Of one path, or of the mean for -1.
  [[nodiscard]] float get_dominance_tolerance_scale(Index path) const {
    return surrogate_->get_parameters().candidates.dominance_tolerance_scale *
           ExtremePointFinder::get_tolerance_scale(path < 0 ? path : path % drawn_count_);
  }

  /// The costs along one path; path -1 is the mean.
  void fill_table(Index path, CostTable& table) const {
    for (Index output = 0; output < std::ssize(outputs_); ++output) {
      const OutputPaths& drawn = outputs_[output];
      if (path < 0) {
        table.values.col(output) = drawn.mean;
      } else {
        const float sign = path < drawn_count_ ? 1 : -1;
        table.values.col(output) =
            drawn.mean.matrix() + sign * drawn.departures.col(path % drawn_count_);
      }
    }
    table.dominance_tolerance_scale = get_dominance_tolerance_scale(path);
    surrogate_->convert_to_costs(table);
  }

 private:
  const SurrogateModel* surrogate_;
  const CandidateSet* set_;
  std::vector<OutputPaths> outputs_;
  Index drawn_count_;
  Index path_count_;
};

/// The `ConditionedPaths` of every output, as tables.
class ConditionedSamples {
 public:
  /// `normals` has a row for each simulated observation at `candidate`, and a column for each
  /// output.
  ConditionedSamples(const PosteriorSamples& samples, Index candidate,
                     const Eigen::MatrixXf& normals)
      : samples_{&samples}, table_{samples.make_table()} {
    for (Index output = 0; output < normals.cols(); ++output) {
      outputs_.emplace_back(samples.get_outputs()[output], candidate, normals.col(output));
    }
  }

  [[nodiscard]] Index get_objective_count() const { return table_.objective_count; }

  /// `noise_normals` has a row for each path, and a column for each output.
  void select_path(Index path, const Eigen::MatrixXf& noise_normals) {
    table_.dominance_tolerance_scale = samples_->get_dominance_tolerance_scale(path);
    for (Index output = 0; output < std::ssize(outputs_); ++output) {
      outputs_[output].select_path(path, noise_normals(path, output));
    }
  }

  /// The selected path after the observation `draw`. It is valid until the next call.
  const CostTable& compute_table(Index draw) {
    for (Index output = 0; output < std::ssize(outputs_); ++output) {
      outputs_[output].write_costs(draw, table_.values.col(output).array());
    }
    table_.mark_infeasible();
    return table_;
  }

 private:
  const PosteriorSamples* samples_;
  CostTable table_;
  std::vector<ConditionedPaths> outputs_;
};

}  // namespace nashkit::detail

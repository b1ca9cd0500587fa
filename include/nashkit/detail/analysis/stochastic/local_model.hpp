#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/analysis/stochastic/sampler.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The samples of one stage. Half of the replicates are repeated at each wider radius, and each of
/// two estimates of the Jacobian takes a batch at every row of a Hadamard matrix.
struct StageSize {
  [[nodiscard]] Index count_samples() const { return replicate_count * batch_size; }

  /// A given gradient has no bias, and only common random numbers resolve a second difference.
  [[nodiscard]] static Index count_wider_radii(const Sampler& sampler) {
    if (sampler.game().gradient) {
      return 0;
    }
    return sampler.is_paired() ? 2 : 1;
  }

  [[nodiscard]] static Index count_rows(Index dimension) {
    return round_up_to_power_of_two(dimension + 1);
  }

  /// The Jacobians take as many samples as 8 replicates.
  [[nodiscard]] Index compute_jacobian_batch_size(Index dimension) const {
    return std::max<Index>(4 * batch_size / count_rows(dimension), 1);
  }

  [[nodiscard]] Index count_rounds(const Sampler& sampler) const {
    const Index dimension = sampler.game().layout().dimension();
    return sampler.count_gradient_rounds() *
           ((replicate_count + count_wider_radii(sampler) * (replicate_count / 2)) * batch_size +
            2 * count_rows(dimension) * compute_jacobian_batch_size(dimension));
  }

  Index replicate_count;
  Index batch_size;  ///< A power of 2, for which the lattice is best.
};

/// An affine model of the expected map, M(a) = map + J (a - center), with its uncertainty.
struct LocalModel {
  [[nodiscard]] Matrix compute_jacobian() const { return (jacobians[0] + jacobians[1]) / 2; }

  Vector radii = {};  ///< The model was fitted within these distances of a pivot.
  Vector map = {};
  std::array<Matrix, 2> jacobians = {};  ///< Two independent estimates.
  /// Each column has the covariance of the sampling error of `map`.
  Matrix sampling_errors = {};
  Vector bias_bound = {};  ///< A signed bound on the bias of `map`.
  Vector cost_deviations = {};
  bool has_variation = false;  ///< Whether any two samples differed.
};

/// Fits a `LocalModel` to new samples, all inside the sets.
///
/// Differences of width h are centred h / `radii` of the way from the centre to a pivot that has
/// room for `radii`, and the Jacobian carries them back. Their bias is then quadratic in h.
class LocalModelFitter {
 public:
  /// `center_costs` is one sample of the costs at `center`.
  LocalModelFitter(Sampler& sampler, const Vector& center, const Vector& center_costs, Vector radii,
                   const StageSize& size, const StochasticParameters& parameters)
      : sampler_{sampler},
        center_{center},
        center_costs_{center_costs},
        size_{size},
        parameters_{parameters},
        pivot_{center},
        model_{.radii = std::move(radii)},
        moments_{.map = SampleMoments{center.size()}, .costs = SampleMoments{center_costs.size()}},
        stream_{sampler.take_stream(size.replicate_count + 2)} {
    fit_probe_in_set(sampler.game().sets, sampler.game().widths, pivot_, model_.radii);
  }

  /// Returns none if a sample is not finite.
  [[nodiscard]] std::optional<LocalModel> run() {
    estimate_jacobians();
    estimate_map();
    sampler_.count_rounds(size_.count_rounds(sampler_));
    const SampleMoments& costs = moments_.costs;
    const Vector variances = costs.squares / costs.count - costs.compute_mean().cwiseAbs2();
    model_.cost_deviations =
        variances.cwiseMax(0.0).cwiseSqrt().cwiseMin(costs.highest - costs.lowest);
    model_.has_variation =
        moments_.map.compute_resolution().maxCoeff() > 0 || model_.cost_deviations.maxCoeff() > 0;
    const bool is_finite = all_finite(model_.map) && all_finite(model_.bias_bound) &&
                           all_finite(model_.compute_jacobian());
    return is_finite ? std::optional{model_} : std::nullopt;
  }

 private:
  /// The widths of the differences, as fractions of `radii`.
  static constexpr double inner_width = 0.5;
  static constexpr double middle_width = 0.75;

  /// J = sum over the rows z of M(pivot + r z) (z / r)' / rows. All rows share one stream.
  void estimate_jacobians() {
    const Index dimension = center_.size();
    const Index row_count = StageSize::count_rows(dimension);
    const Vector radii = inner_width * model_.radii;
    const DifferenceDesign design{sampler_.game(), radii, sampler_.is_paired()};
    Matrix signs(row_count, dimension);
    for (Index row = 0; row < row_count; ++row) {
      signs.row(row) = make_hadamard_row(row, 1, dimension);
    }
    Matrix maps(dimension, 2 * row_count);
    sampler_.run_tasks(maps.cols(), [&](Index task) {
      Vector move = radii.cwiseProduct(signs.row(task % row_count).transpose());
      sampler_.game().sets.flatten(move, radii);
      maps.col(task) = sampler_
                           .sample_map(pivot_ + move, design, center_costs_,
                                       stream_ + size_.replicate_count + task / row_count,
                                       size_.compute_jacobian_batch_size(dimension))
                           .map.compute_mean();
    });
    const Vector scales = invert_positive(static_cast<double>(row_count) * radii);
    for (Index half = 0; half < 2; ++half) {
      model_.jacobians[half] =
          maps.middleCols(half * row_count, row_count).lazyProduct(signs) * scales.asDiagonal();
    }
  }

  /// The offset from the centre of differences of this width. A given gradient needs none.
  [[nodiscard]] Vector get_offset(double width) const {
    return (sampler_.game().gradient ? 0 : width) * (pivot_ - center_);
  }

  /// The map at the centre from each of the first `count` replicates.
  Matrix sample_replicates(double width, Index count) {
    const DifferenceDesign design{sampler_.game(), width * model_.radii, sampler_.is_paired()};
    std::vector<GradientBatch> batches(count, moments_);
    sampler_.run_tasks(count, [&](Index index) {
      batches[index] = sampler_.sample_map(center_ + get_offset(width), design, center_costs_,
                                           stream_ + index, size_.batch_size);
    });
    const Vector transfer = model_.compute_jacobian() * get_offset(width);
    Matrix maps(center_.size(), count);
    for (Index index = 0; index < count; ++index) {
      maps.col(index) = batches[index].map.compute_mean() - transfer;
      if (width == inner_width) {
        moments_.map.merge(batches[index].map);
        moments_.costs.merge(batches[index].costs);
      }
    }
    return maps;
  }

  /// The part of each row's mean that exceeds its noise.
  [[nodiscard]] Vector find_significant_mean(const Matrix& replicates) const {
    const Eigen::ArrayXd mean = replicates.rowwise().mean();
    const Eigen::ArrayXd noise =
        parameters_.bias_significance * compute_standard_errors(replicates);
    return (mean.abs() > noise).select(mean * (1 - (noise / mean).square()).sqrt(), 0 * mean);
  }

  void estimate_map() {
    const Index count = size_.replicate_count;
    const Index wide_count = count / 2;
    Matrix errors = sample_replicates(inner_width, count);
    const Matrix inner = errors.leftCols(wide_count);
    model_.map = errors.rowwise().mean();
    errors.colwise() -= model_.map;
    model_.bias_bound.setZero(center_.size());
    if (StageSize::count_wider_radii(sampler_) > 0) {
      // Richardson's extrapolation: M(0) = M(h) - (M(2h) - M(h)) / 3.
      const Matrix changes = sample_replicates(1, wide_count) - inner;
      const Vector mean_change = changes.rowwise().mean();
      model_.map -= mean_change / 3;
      errors.leftCols(wide_count) -= (changes.colwise() - mean_change) * 2 / 3;
      // A quadratic bias changes by 5/12 of that from h to 1.5 h. At a kink, the bias that remains
      // is 8 times the excess.
      model_.bias_bound =
          sampler_.is_paired()
              ? parameters_.paired_bias_factor *
                    find_significant_mean(sample_replicates(middle_width, wide_count) - inner -
                                          changes * 5 / 12)
              : parameters_.unpaired_bias_factor * find_significant_mean(changes);
    }
    model_.sampling_errors = errors / std::sqrt(static_cast<double>(count - 1));
    const Vector variances = model_.sampling_errors.cwiseAbs2().rowwise().mean();
    const Vector resolution =
        (moments_.map.compute_resolution().cwiseAbs2() - variances).cwiseMax(0.0).cwiseSqrt();
    for (auto column : model_.sampling_errors.colwise()) {
      column = column.binaryExpr(resolution, [](double error, double floor) {
        return std::copysign(std::hypot(error, floor), error);
      });
    }
    add_transfer_errors();
  }

  /// The Jacobian carries the extrapolated map over 2/3 of the inner offset, and its error is half
  /// the difference of its two estimates. Random directions of that length pool all its columns.
  void add_transfer_errors() {
    const Matrix jacobian_error = (model_.jacobians[0] - model_.jacobians[1]) / 2;
    const double length =
        get_offset(inner_width).cwiseProduct(invert_positive(model_.radii)).norm() * 2 / 3 /
        std::sqrt(static_cast<double>(center_.size()));
    Random random{stream_};
    Vector direction(center_.size());
    for (auto column : model_.sampling_errors.colwise()) {
      random.fill_normal(direction);
      column += jacobian_error * Vector{length * direction.cwiseProduct(model_.radii)};
    }
  }

  Sampler& sampler_;
  const Vector& center_;
  const Vector& center_costs_;
  StageSize size_;
  const StochasticParameters& parameters_;
  Vector pivot_;
  LocalModel model_;
  GradientBatch moments_;  // of all samples of the inner width
  Index stream_;
};

}  // namespace nashkit::detail

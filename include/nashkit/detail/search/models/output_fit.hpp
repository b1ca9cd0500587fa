#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/outliers.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// One output of the first `count` successes.
struct OutputSource {
  [[nodiscard]] OutputData load(const Rows& rows) const {
    OutputData data{*space, *training_data, output, rows, reference};
    data.efficient_range = efficient_range;
    return data;
  }

  const SearchSpace* space;
  const ModelParameters* parameters;
  const TrainingData* training_data;
  Index output;
  Index count;
  std::optional<double> reference;  ///< As in `OutputData`.
  double efficient_range;           ///< Likewise.
};

/// A fitted model of one output, with the decisions that it rests on: which readings are outliers,
/// and whether the others are exact.
class OutputFit {
 public:
  /// Without a `start` the model is selected afresh. `is_constraint` keeps a saturation under
  /// noise.
  OutputFit(const OutputSource& source, const std::optional<ModelChoice>& start, bool is_constraint)
      : rows{make_row_range(source.count)}, data{source.load(rows)} {
    const auto fit_model = [&](const OutputData& output) {
      const ModelFitter fitter{source.space->get_axes(), output, *source.parameters};
      return start ? fitter.update(*start) : fitter.select();
    };
    choice = fit_model(data);
    // A fitted kernel would have absorbed the outliers, so a fixed one exposes them. Selection
    // looks for them on the plain scale, since a logarithm would absorb them too.
    const ModelChoice detector{
        .has_log_inputs = start && choice.has_log_inputs,
        .transform = start ? choice.transform : OutputTransform{},
        .parameters = get_detector_parameters(source.space->get_input_count())};
    if (const Outliers suspects = find_suspects(source, detector); !suspects.rows.empty()) {
      Rows inliers = rows;
      erase_rows_if(inliers, [&](Index row) { return std::ranges::contains(suspects.rows, row); });
      OutputData cleaned = source.load(inliers);
      ModelChoice rival = fit_model(cleaned);
      if (rival.score + suspects.log_probability > choice.score &&
          cleaned.saturation.exists() == data.saturation.exists()) {
        outlier_repeats = weigh_outlier_repeats(suspects.rows, 2);
        outliers = suspects.rows;
        rows = std::move(inliers);
        data = std::move(cleaned);
        choice = std::move(rival);
      }
    }
    is_exact = data.is_known_exact() ||
               (!data.has_known_noise && data.repeats == RepeatEvidence::inconclusive &&
                is_noise_negligible());
    // The mean of a noisy objective lies off its saturation.
    if (!is_exact && !is_constraint && data.saturation.exists() &&
        (data.repeats == RepeatEvidence::noisy || compute_noise_share() > noisy_share)) {
      data.saturation = {};
      choice = ModelFitter{source.space->get_axes(), data, *source.parameters}.refit({});
    }
  }

  Rows rows;      ///< The training rows that the model is fitted to.
  Rows outliers;  ///< The others.
  OutputData data;
  ModelChoice choice;
  RepeatEvidence outlier_repeats = RepeatEvidence::inconclusive;  ///< Whether the outliers recur.
  bool is_exact = false;

 private:
  static constexpr double noisy_share = 0.02;

  static Hyperparameters get_detector_parameters(Index dimension) {
    return {
        .length_scales = Vector::Constant(dimension, std::exp(get_typical_log_scale(dimension))),
        .variance = 1,
        .noise_variance = 0.05};
  }

  /// Most repeats agree even if outliers strike at random, so only those of the suspects tell.
  [[nodiscard]] RepeatEvidence weigh_outlier_repeats(const Rows& suspects,
                                                     Index required_count) const {
    if (data.repeats == RepeatEvidence::noisy || !data.is_noise_unknown) {
      return data.repeats == RepeatEvidence::noisy ? RepeatEvidence::noisy : RepeatEvidence::exact;
    }
    Index point_count = 0;
    Index repeated_count = 0;
    for (const Rows& group : data.groups) {
      if (std::ranges::contains(suspects, group.front())) {
        ++point_count;
        repeated_count += group.size() > 1 ? 1 : 0;
      }
    }
    return repeated_count >= std::min(point_count, required_count) ? RepeatEvidence::exact
                                                                   : RepeatEvidence::inconclusive;
  }

  /// In a simulator that repeats its results, only a few isolated high values count: others are
  /// features.
  [[nodiscard]] Outliers find_suspects(const OutputSource& source,
                                       const ModelChoice& detector) const {
    const ModelFitter fitter{source.space->get_axes(), data, *source.parameters};
    if (std::ssize(fitter.get_rows()) < 5 || data.saturation.is_flag || data.has_known_noise) {
      return {};
    }
    const Observations latent =
        fitter.to_latent(take_observations(data.data, fitter.get_rows()), detector);
    Outliers suspects = find_outliers(latent, detector.get_kernel(), detector.parameters);
    Index isolated_count = 0;
    for (const Index row : suspects.rows) {
      Eigen::ArrayXd distances = compute_distances(latent.points, get_row(latent.points, row));
      for (double& distance : distances) {
        distance = distance > 0 ? distance : infinity;
      }
      const Index nearest =
          std::min_element(distances.data(), distances.data() + distances.size()) -
          distances.data();
      // Singularities lie on the boundary, where a point has no neighbours beyond it.
      const Vector point = get_row(latent.points, row);
      const bool is_interior = point.minCoeff() > 0 && point.maxCoeff() < 1 - 1e-9;
      isolated_count += is_interior && !std::ranges::contains(suspects.rows, nearest) &&
                                latent.values[row] > latent.values[nearest]
                            ? 1
                            : 0;
    }
    for (Index& row : suspects.rows) {
      row = fitter.get_rows()[row];
    }
    const Index count = std::ssize(suspects.rows);
    const bool are_features = weigh_outlier_repeats(suspects.rows, 1) == RepeatEvidence::exact &&
                              (2 * isolated_count <= count || 5 * count > latent.values.size());
    return are_features ? Outliers{} : suspects;
  }

  /// The estimated noise variance, as a share of the variance of the latent values.
  [[nodiscard]] double compute_noise_share() const {
    return choice.parameters.noise_variance /
           std::pow(compute_spread(choice.transform.apply(data.data).values), 2);
  }

  /// Rounding to a quantum q looks like noise of variance q^2 / 12.
  [[nodiscard]] bool is_noise_negligible() const {
    const double rounding =
        choice.transform.side == 0 ? std::pow(data.compute_quantum(), 2) / 7 : 0;
    return compute_noise_share() < 1e-6 ||
           choice.parameters.noise_variance <
               std::max(rounding, 100 * min_noise_ratio * choice.parameters.variance);
  }
};

}  // namespace nashkit::detail

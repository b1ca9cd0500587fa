#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/deviation_costs.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/roughness.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/direct_estimate.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/detail/table/logit_path.hpp>
#include <nashkit/gp/prediction.hpp>
#include <nashkit/search/result.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// A mixed equilibrium of the posterior mean game, and the posterior of its exploitability. That
/// rests only on each player's deviations against the others' supports, so trials go where those
/// are uncertain and may be best replies, as in UCB-MNE [Tay2023].
class MixedEstimate final : public DirectEstimate {
 public:
  /// It refers to `surrogate`.
  MixedEstimate(const SurrogateModel& surrogate, Random random)
      : surrogate_{&surrogate},
        index_{count_strategies(surrogate.space())},
        means_{predict_costs()},
        gains_{make_vector(path_count, 0)},
        shares_{gains_},
        scores_{make_vector(index_.size(), 0)} {
    Matrix scaled = means_;
    for (Index player = 0; player < index_.players(); ++player) {
      const Vector costs = get_column(means_, player);
      const double lowest = find_minimum(costs);
      const double range = find_maximum(costs) > lowest ? find_maximum(costs) - lowest : 1;
      for (Index row = 0; row < index_.size(); ++row) {
        scaled(row, player) = (costs[row] - lowest) / range;
      }
      // An extrapolated mean must not make the gains look small.
      const Vector readings =
          get_column(surrogate.training_data().outputs, player % surrogate.objectives());
      ranges_.push_back(is_constant(readings)
                            ? range
                            : std::min(range, find_maximum(readings) - find_minimum(readings)));
    }
    strategies_ = LogitPath{index_, scaled}.solve();
    for (Vector& strategy : strategies_) {
      drop_negligible(strategy);
    }
    for (Index player = 0; player < index_.players(); ++player) {
      sample_gains(player, random);
    }
  }

  [[nodiscard]] double get_uncertainty() const override {
    return is_uninformed() ? 1 : std::min(compute_average(shares_), 1.0);
  }

  [[nodiscard]] std::optional<Vector> choose_point(const TrialHistory& history) const override {
    const Matrix& points = surrogate_->space().sample();
    IndexMap pending;
    for (const Vector& point : history.list_pending_points()) {
      pending.insert(point_key(point));
    }
    Vector scores = surrogate_->predict_success(points);
    for (Index row = 0; row < scores.size(); ++row) {
      scores[row] *= pending.contains(row_key(points, row)) ? 0 : scores_[row];
    }
    const Index best = std::ranges::max_element(scores) - scores.begin();
    return scores[best] > 0 ? std::optional{get_row(points, best)} : std::nullopt;
  }

  void write_answer(SearchResult& result) const override {
    const Vector joint = compute_joint_probabilities(index_, strategies_);
    result.point =
        get_row(surrogate_->space().sample(), std::ranges::max_element(joint) - joint.begin());
    result.objectives.resize(surrogate_->objectives());
    for (Index k = 0; k < result.objectives.size(); ++k) {
      result.objectives[k] = compute_dot(joint, get_column(means_, k));
    }
    result.strategies = strategies_;
    result.uncertainty = get_uncertainty();
    result.exploitability = compute_average(gains_);
    Vector sorted = gains_;
    sort_values(sorted.data(), sorted.size());
    result.exploitability_bound = is_uninformed() ? infinity : sorted[path_count * 95 / 100];
    result.evaluated_objectives = surrogate_->training_data().outputs;
  }

 private:
  static constexpr Index path_count = 256;
  static constexpr Index max_joint_points = 1024;
  static constexpr double tie_weight = 1e-6;
  static constexpr double initial_jitter = 1e-9;
  static constexpr double jitter_growth = 100;
  static constexpr double least_variance = 1e-12;  // on the standard scale

  /// Whether the readings give no scale for the untried joint strategies.
  [[nodiscard]] bool is_uninformed() const {
    const TrainingData& data = surrogate_->training_data();
    const auto is_output_constant = [&](Index k) {
      return is_constant(get_column(data.outputs, k));
    };
    return data.row_of.size() < index_.size() &&
           (surrogate_->has_scarce_data() || has_untested_deviations_ ||
            std::ranges::any_of(make_row_range(data.outputs.cols()), is_output_constant));
  }

  static StrategyIndex count_strategies(const SearchSpace& space) {
    std::vector<Index> counts;
    for (const Factor& factor : space.factors()) {
      counts.push_back(factor.rows.rows());
    }
    return counts;
  }

  static void drop_negligible(Vector& strategy) {
    constexpr double negligible = 1e-5;
    for (double& probability : strategy) {
      probability = probability < negligible ? 0 : probability;
    }
    strategy /= compute_sum(strategy.data(), strategy.size());
  }

  /// In a zero-sum game with one output, the second player pays minus that.
  [[nodiscard]] double get_sign(Index player) const {
    return player < surrogate_->objectives() ? 1 : -1;
  }

  [[nodiscard]] Matrix predict_costs() const {
    const Matrix outputs = predict_means(*surrogate_, surrogate_->space().sample());
    Matrix costs(outputs.rows(), index_.players());
    for (Index player = 0; player < costs.cols(); ++player) {
      for (Index row = 0; row < costs.rows(); ++row) {
        costs(row, player) = get_sign(player) * outputs(row, player % outputs.cols());
      }
    }
    return costs;
  }

  /// Samples of the player's cost less its mean at these rows, with a column for each path. They
  /// are 0 at exact readings.
  [[nodiscard]] Matrix sample_errors(Index player, const Rows& rows, Random& random) {
    const OutputModel& model = surrogate_->model(player % surrogate_->objectives());
    const Matrix points = take_rows(surrogate_->space().sample(), rows);
    const JointPrediction latent = model.predict_jointly(surrogate_->space().to_unit_rows(points));
    Matrix factor;
    double jitter = initial_jitter;
    do {
      factor = latent.covariance;
      for (Index k = 0; k < factor.rows(); ++k) {
        factor(k, k) += jitter * (factor(k, k) +
                                  least_variance * std::pow(model.get_link().get_latent_unit(), 2));
      }
      jitter *= jitter_growth;
    } while (!factor_in_place<double>(factor) && std::isfinite(jitter));
    Matrix draws(path_count, factor.rows());
    random.fill_normal(Vector::Map(draws.data(), draws.size()));
    for (Index k = 1; k < factor.cols(); ++k) {
      fill_entries(get_column_data(factor, k), k, 0);
    }
    Matrix errors = make_zero_matrix(factor.rows(), path_count);
    add_product<double>(errors, factor, draws, 1);
    const Rows observations = surrogate_->find_observations(points);
    Rows tried = observations;
    erase_rows_if(tried, [](Index row) { return row < 0; });
    const double roughness =
        estimate_roughness(*surrogate_, player % surrogate_->objectives(), tried);
    const Index least_count = std::lround(2 * std::sqrt(index_.count(player))) + 1;
    has_untested_deviations_ |= std::ssize(tried) < std::min(least_count, std::ssize(rows));
    for (Index k = 0; k < errors.rows(); ++k) {
      const double sign = std::isnan(model.get_reading(observations[k])) ? get_sign(player) : 0;
      const double center = model.get_link().to_output(latent.mean[k]);
      for (Index path = 0; path < path_count; ++path) {
        errors(k, path) =
            sign * (model.get_link().to_output(latent.mean[k] + errors(k, path)) - center);
        errors(k, path) += observations[k] < 0 ? roughness * random.normal() : 0;
      }
    }
    return errors;
  }

  /// Adds the player's gain on each path, and its claims on the next trial.
  void sample_gains(Index player, Random& random) {
    const Index count = index_.count(player);
    std::vector<Vector> against = strategies_;
    against[player] = make_vector(count, 1);
    const Vector weights = compute_joint_probabilities(index_, against);
    Rows rows = find_highest_indices(weights.cast<float>(),
                                     std::max(max_joint_points / count, Index{1}) * count);
    erase_rows_if(rows, [&](Index row) { return weights[row] == 0; });
    // The errors of the heaviest rows stand for those of all.
    const double inflation = static_cast<double>(count) / take_rows(weights, rows).sum();
    const Matrix errors = sample_errors(player, rows, random);
    Vector mean_costs = make_vector(count, 0);
    for (Index row = 0; row < index_.size(); ++row) {
      mean_costs[index_.strategy(row, player)] += weights[row] * means_(row, player);
    }
    Matrix gain_errors(path_count, count);
    Vector stakes = make_vector(count, 0);
    for (Index path = 0; path < path_count; ++path) {
      Vector costs = mean_costs;
      for (Index k = 0; k < errors.rows(); ++k) {
        costs[index_.strategy(rows[k], player)] += inflation * weights[rows[k]] * errors(k, path);
      }
      const Index reply = std::ranges::min_element(costs) - costs.begin();
      const double gain = compute_dot(strategies_[player], costs) - costs[reply];
      gains_[path] = std::max(gains_[path], gain);
      shares_[path] = std::max(shares_[path], gain / ranges_[player]);
      const double shift = gain + costs[reply] - compute_dot(strategies_[player], mean_costs);
      stakes[reply] += gain / ranges_[player];
      for (Index action = 0; action < count; ++action) {
        gain_errors(path, action) = (costs[action] - mean_costs[action] - shift) / ranges_[player];
      }
    }
    add_scores(player, rows, errors, gain_errors, stakes);
  }

  /// A trial's score is the share that it explains of the variance of each action's gain, weighted
  /// by the gain that the action has where it is the best reply.
  void add_scores(Index player, const Rows& rows, const Matrix& errors, const Matrix& gain_errors,
                  const Vector& stakes) {
    const OutputModel& model = surrogate_->model(player % surrogate_->objectives());
    const double noise =
        path_count * model.get_reading_noise() * std::pow(model.get_link().get_scale(), 2);

    for (Index k = 0; k < errors.rows(); ++k) {
      const Vector error = get_row(errors, k);
      const double variance = compute_dot(error, error);
      // If no deviation gains on any path, the least known is tested.
      scores_[rows[k]] += tie_weight * variance / std::pow(ranges_[player], 2);
      for (Index action = 0; action < stakes.size() && variance > 0; ++action) {
        const double* const gains = get_column_data(gain_errors, action);
        const double squares = compute_dot(gains, gains, path_count);
        const double explained =
            std::pow(compute_dot(error.data(), gains, path_count), 2) / (variance + noise);
        scores_[rows[k]] +=
            stakes[action] > 0 && squares > 0 ? stakes[action] * explained / squares : 0;
      }
    }
  }

  const SurrogateModel* surrogate_;
  StrategyIndex index_;
  Matrix means_;                          // of each player's cost in each row
  bool has_untested_deviations_ = false;  // a player has too few readings to estimate its roughness
  std::vector<double> ranges_;
  std::vector<Vector> strategies_;
  Vector gains_;   // the largest on each path
  Vector shares_;  // the same, as shares of the ranges
  Vector scores_;  // of each row as the next trial
};

}  // namespace nashkit::detail

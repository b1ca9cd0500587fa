#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/deviation_costs.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/failing_strategies.hpp>
#include <nashkit/detail/search/posterior/table_entries.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/detail/table/logit_path.hpp>
#include <nashkit/gp/types.hpp>
#include <nashkit/search/result.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// The deviation of the part of an output that its model may miss at an untried point of a table,
/// whose entries need not be smooth. It is the leave-one-out error at the training rows
/// `observations`. If many readings are equal, as in a table of wins and losses, it is
/// the deviation of the readings.
inline double estimate_roughness(const SurrogateModel& surrogate, Index output,
                                 const Rows& observations) {
  if (surrogate.get_fit(output).mean) {
    return 0;  // `TableEntries` has it
  }
  const TrainingData& data = surrogate.get_training_data();
  const Vector readings = get_column(data.outputs, output);

  const Index tie_divisor = surrogate.get_parameters().mixed.tie_divisor;
  const auto is_common = [&](double reading) {
    return tie_divisor * std::ranges::count(readings, reading) >= readings.size();
  };
  if (surrogate.get_fit(output).data.is_tied_table || std::ranges::any_of(readings, is_common)) {
    return is_constant(readings) ? 0 : compute_spread(readings);
  }
  if (observations.empty() || !surrogate.get_traits(output).is_exact) {
    return 0;  // a noise variance absorbs it
  }
  const Vector errors = surrogate.predict_left_out(output)(0) - readings;
  return std::sqrt(take_rows(errors, observations).squaredNorm() /
                   static_cast<double>(observations.size()));
}

/// A mixed equilibrium of the posterior mean game, and the posterior of its exploitability. That
/// rests only on each player's deviations against the others' supports, so trials go where those
/// are uncertain and may be best replies, as in UCB-MNE [Tay2023].
class MixedEstimate final : public DirectEstimate {
 public:
  /// It refers to `surrogate`.
  MixedEstimate(const SurrogateModel& surrogate, Random random)
      : surrogate_{&surrogate},
        index_{count_strategies(surrogate.get_space())},
        table_{surrogate.make_query(surrogate.get_space().get_sample())},
        failing_{surrogate, index_, table_.training_rows},
        entries_{predict_entries()},
        means_{predict_costs()},
        gains_{Vector::Zero(get_parameters().path_count)},
        relative_gains_{gains_},
        scores_{Vector::Zero(index_.size())} {
    Matrix scaled = means_;
    for (Index player = 0; player < index_.players(); ++player) {
      const Vector costs = get_column(means_, player);
      const double lowest = costs.minCoeff();
      const double range = costs.maxCoeff() > lowest ? costs.maxCoeff() - lowest : 1;
      scaled.col(player) = (costs.array() - lowest) / range;
      for (Index row = 0; row < scaled.rows(); ++row) {
        if (failing_.is_unplayable(player, index_.strategy(row, player))) {
          scaled(row, player) = dominated_cost;
        }
      }
      // An extrapolated mean must not make the gains look small.
      const Vector readings = get_column(surrogate.get_training_data().outputs,
                                         player % surrogate.get_objective_count());
      ranges_.push_back(is_constant(readings)
                            ? range
                            : std::min(range, readings.maxCoeff() - readings.minCoeff()));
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
    return lacks_information() ? 1 : std::min(relative_gains_.mean(), 1.0);
  }

  [[nodiscard]] bool is_tested() const override { return !has_untested_deviations_; }

  [[nodiscard]] std::optional<Vector> choose_point(const TrialHistory& history) const override {
    const Matrix& points = surrogate_->get_space().get_sample();
    IndexMap pending;
    for (const Vector& point : history.list_pending_points()) {
      pending.insert(compute_point_key(point));
    }
    Vector scores = surrogate_->predict_success(points);
    for (Index row = 0; row < scores.size(); ++row) {
      scores[row] *= pending.contains(compute_row_key(points, row)) ? 0 : scores_[row];
    }
    const Index best = std::ranges::max_element(scores) - scores.begin();
    return scores[best] > 0 ? std::optional{get_row(points, best)} : std::nullopt;
  }

  void write_answer(SearchResult& result) const override {
    const Vector joint = compute_joint_probabilities(index_, strategies_);
    result.point = get_row(surrogate_->get_space().get_sample(),
                           std::ranges::max_element(joint) - joint.begin());
    result.objectives.resize(surrogate_->get_objective_count());
    for (Index k = 0; k < result.objectives.size(); ++k) {
      result.objectives[k] = joint.dot(get_column(means_, k));
    }
    result.strategies = strategies_;
    result.uncertainty = get_uncertainty();
    result.exploitability = gains_.mean();
    Vector sorted = gains_;
    sort_values(sorted.data(), sorted.size());
    result.exploitability_bound = lacks_information() ? infinity : sorted[gains_.size() * 95 / 100];
    result.evaluated_objectives = surrogate_->get_training_data().outputs;
  }

 private:
  static constexpr double dominated_cost = 2;  // on the scale on which costs lie from 0 to 1

  [[nodiscard]] const MixedParameters& get_parameters() const {
    return surrogate_->get_parameters().mixed;
  }

  /// Whether the readings give no scale for the untried joint strategies.
  [[nodiscard]] bool lacks_information() const {
    const TrainingData& data = surrogate_->get_training_data();
    const auto is_output_constant = [&](Index k) {
      return is_constant(get_column(data.outputs, k));
    };
    return data.row_of.size() < index_.size() &&
           (surrogate_->has_scarce_data() ||
            std::ranges::any_of(make_row_range(data.outputs.cols()), is_output_constant));
  }

  static StrategyIndex count_strategies(const SearchSpace& space) {
    std::vector<Index> counts;
    for (const Factor& factor : space.get_factors()) {
      counts.push_back(factor.rows.rows());
    }
    return counts;
  }

  void drop_negligible(Vector& strategy) const {
    for (double& probability : strategy) {
      probability = probability < get_parameters().least_probability ? 0 : probability;
    }
    strategy /= strategy.sum();
  }

  /// In a zero-sum game with one output, the second player pays minus that.
  [[nodiscard]] double get_sign(Index player) const {
    return player < surrogate_->get_objective_count() ? 1 : -1;
  }

  [[nodiscard]] std::vector<TableEntries> predict_entries() const {
    std::vector<TableEntries> entries;
    entries.reserve(surrogate_->get_objective_count());
    for (Index output = 0; output < surrogate_->get_objective_count(); ++output) {
      entries.emplace_back(*surrogate_, output, table_);
    }
    return entries;
  }

  [[nodiscard]] const TableEntries& get_entries(Index player) const {
    return entries_[player % std::ssize(entries_)];
  }

  [[nodiscard]] Matrix predict_costs() const {
    Matrix costs(index_.size(), index_.players());
    for (Index player = 0; player < costs.cols(); ++player) {
      costs.col(player) = get_sign(player) * get_entries(player).means;
    }
    return costs;
  }

  /// Samples of the player's cost less its mean at these rows, with a column for each path. They
  /// are 0 at exact readings.
  [[nodiscard]] Matrix sample_errors(Index player, const Rows& rows, Random& random) {
    const Index output = player % surrogate_->get_objective_count();
    const QueryPoints query =
        surrogate_->make_query(take_rows(surrogate_->get_space().get_sample(), rows));
    Matrix errors =
        surrogate_
            ->sample(output, query, draw_standard_normals(gains_.size(), std::ssize(rows), random))
            .compute_output_errors();
    errors *= get_sign(player);
    Rows tried = query.training_rows;
    erase_rows_if(tried, [](Index row) { return row < 0; });
    double roughness = estimate_roughness(*surrogate_, output, tried);
    const Index least_count = std::lround(2 * std::sqrt(index_.count(player))) + 1;
    if (std::ssize(tried) < std::min(least_count, std::ssize(rows))) {
      has_untested_deviations_ = true;
      const Rows all = make_row_range(surrogate_->get_training_data().size());
      roughness = std::max(roughness, estimate_roughness(*surrogate_, output, all));
    }
    const TableEntries& entries = get_entries(player);
    for (Index k = 0; k < errors.rows(); ++k) {
      const double deviation =
          entries.effect_deviations[rows[k]] + (query.training_rows[k] < 0 ? roughness : 0);
      errors.row(k) *= entries.model_weights[rows[k]];
      for (Index path = 0; path < errors.cols() && deviation > 0; ++path) {
        errors(k, path) += deviation * random.normal();
      }
    }
    return errors;
  }

  /// Adds the player's gain on each path, and its terms of the scores.
  void sample_gains(Index player, Random& random) {
    const Index count = index_.count(player);
    std::vector<Vector> deviation_profile = strategies_;
    Rows actions = make_row_range(count);
    erase_rows_if(actions, [&](Index action) { return failing_.is_excluded(player, action); });
    deviation_profile[player].setZero();
    for (const Index action : actions) {
      deviation_profile[player][action] = 1;
    }
    const Vector weights = compute_joint_probabilities(index_, deviation_profile);
    Rows rows =
        find_highest_indices(weights.cast<float>(),
                             std::max(get_parameters().max_joint_points / count, Index{1}) * count);
    erase_rows_if(rows, [&](Index row) { return weights[row] == 0; });
    // The errors of the heaviest rows stand for those of all.
    const double inflation = static_cast<double>(actions.size()) / take_rows(weights, rows).sum();
    const Matrix errors = sample_errors(player, rows, random);
    Vector mean_costs = Vector::Zero(count);
    for (Index row = 0; row < index_.size(); ++row) {
      mean_costs[index_.strategy(row, player)] += weights[row] * means_(row, player);
    }
    Matrix gain_errors(gains_.size(), count);
    Vector reply_gains = Vector::Zero(count);
    for (Index path = 0; path < gains_.size(); ++path) {
      Vector costs = mean_costs;
      for (Index k = 0; k < errors.rows(); ++k) {
        costs[index_.strategy(rows[k], player)] += inflation * weights[rows[k]] * errors(k, path);
      }
      const Index reply =
          std::ranges::min(actions, {}, [&](Index action) { return costs[action]; });
      const double gain = strategies_[player].dot(costs) - costs[reply];
      gains_[path] = std::max(gains_[path], gain);
      relative_gains_[path] = std::max(relative_gains_[path], gain / ranges_[player]);
      const double shift = gain + costs[reply] - strategies_[player].dot(mean_costs);
      reply_gains[reply] += gain / ranges_[player];
      gain_errors.row(path) = ((costs - mean_costs).array() - shift) / ranges_[player];
    }
    add_scores(player, rows, errors, gain_errors, reply_gains);
  }

  /// A trial's score is the share that it explains of the variance of each action's gain, weighted
  /// by the gain that the action has where it is the best reply.
  void add_scores(Index player, const Rows& rows, const Matrix& errors, const Matrix& gain_errors,
                  const Vector& reply_gains) {
    for (Index k = 0; k < errors.rows(); ++k) {
      const double noise =
          static_cast<double>(errors.cols()) * get_entries(player).noise_variances[rows[k]];
      const Vector error = get_row(errors, k);
      const double variance = error.squaredNorm();
      // If no deviation gains on any path, the least known is tested.
      scores_[rows[k]] +=
          get_parameters().variance_weight * variance / std::pow(ranges_[player], 2);
      for (Index action = 0; action < reply_gains.size() && variance > 0; ++action) {
        const auto gains = gain_errors.col(action);
        const double squares = gains.squaredNorm();
        const double explained = std::pow(error.dot(gains), 2) / (variance + noise);
        scores_[rows[k]] +=
            reply_gains[action] > 0 && squares > 0 ? reply_gains[action] * explained / squares : 0;
      }
    }
  }

  const SurrogateModel* surrogate_;
  StrategyIndex index_;
  QueryPoints table_;
  FailingStrategies failing_;
  std::vector<TableEntries> entries_;     // of each output
  Matrix means_;                          // of each player's cost in each row
  bool has_untested_deviations_ = false;  // a player has too few readings to estimate its roughness
  std::vector<double> ranges_;
  std::vector<Vector> strategies_;
  Vector gains_;           // the largest on each path
  Vector relative_gains_;  // the same, as shares of the ranges
  Vector scores_;          // of each row as the next trial
};

}  // namespace nashkit::detail

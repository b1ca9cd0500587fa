#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/exponential_weights.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp_learn/cost_model.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Exponential weights on the optimistic costs that a Gaussian process gives every action
/// [Sessa2019]. The latest rounds are estimated again with each new model. With contexts, each cell
/// of a Voronoi partition has weights of its own, and all share the model [Sessa2020].
class GpRule {
 public:
  /// `features` has a row for each action.
  GpRule(Matrix features, double retention)
      : features_{std::move(features)},
        retention_{retention},
        probabilities_{
            Vector::Constant(features_.rows(), 1 / static_cast<double>(features_.rows()))},
        losses_{Matrix::Zero(features_.rows(), max_cells)},
        counts_{Vector::Zero(max_cells)} {}

  [[nodiscard]] const Vector& get_probabilities() const { return probabilities_; }
  [[nodiscard]] Index count_clipped_readings() const { return model_.count_clipped_readings(); }

  void prepare(const VectorView& context) {
    check_vector("context", context, centers_.rows() > 0 ? centers_.cols() : context.size());
    context_ = context;
    cell_ = find_cell();
    if (!model_.is_fitted()) {
      return;
    }
    const GaussianProcess process = model_.condition();
    while (settled_count_ + window < model_.get_count()) {
      settle_round(process);
    }
    // The latest round always counts, so that a new cell starts from the model.
    Vector losses = Vector::Zero(features_.rows());
    double squares = 0;
    double count = 0;
    for (Index age = 0; age < model_.get_count() - settled_count_; ++age) {
      if (age == 0 || get_cell(age) == cell_) {
        const Vector costs = process.mean(list_inputs(age, /*has_own_context=*/false));
        losses += costs;
        squares += (costs.array() - costs.mean()).square().mean();
        ++count;
      }
    }
    const Vector deviations =
        process.predict(list_inputs(0, /*has_own_context=*/false)).variance.cwiseSqrt();
    losses += losses_.col(cell_) - optimism * count * deviations;
    const double spread = std::sqrt(squares / count + deviations.squaredNorm() /
                                                          static_cast<double>(deviations.size()));
    const double rate =
        step_factor * std::sqrt(std::log(losses.size()) / (count + counts_[cell_])) / spread;
    compute_exponential_weights(losses, spread > 0 ? rate : 0, probabilities_);
  }

  void update(Index action, double cost, const VectorView& others) {
    const Index other_size = features_.cols() + context_.size();
    check_vector(
        "others", others,
        model_.get_count() > 0 ? model_.get_recent_inputs(0).size() - other_size : others.size());
    check_range("the number of features, others and context entries", other_size + others.size(), 1,
                CostModel::max_inputs);
    Vector inputs(other_size + others.size());
    inputs << get_row(features_, action), others, context_;
    cells_[model_.get_count() % CostModel::capacity] = cell_;
    model_.add(inputs, cost, retention_);
  }

  void serialize(Archive& archive) {
    archive.record("GpRule", [this](Archive& record) {
      record.expect("feature or memory", features_, retention_);
      serialize_with_shape(record, "centers", centers_, CostModel::max_inputs);
      serialize_with_shape(record, "context", context_, CostModel::max_inputs);
      record.field("model", model_);
      record.field("probabilities", probabilities_);
      record.field("losses", losses_);
      record.field("counts", counts_);
      record.field("cells", cells_);
      record.field("cell", cell_);
      record.field("settled_count", settled_count_);
    });
  }

 private:
  static constexpr double optimism = 1.5;     // in posterior deviations
  static constexpr double step_factor = 1.5;  // of sqrt(log n / t), over the spread of the costs
  static constexpr Index window = 24;         // the rounds that are estimated again
  static constexpr Index max_cells = 16;      // their centres are the first distinct contexts

  static void check_vector(const char* name, const VectorView& values, Index size) {
    require(values.size() == size && size <= CostModel::max_inputs && all_finite(values),
            "{} is {}; it needs {} finite entries, in every round", name, to_string(values),
            std::min(size, CostModel::max_inputs));
  }

  [[nodiscard]] Index get_cell(Index age) const {
    return cells_[(model_.get_count() - 1 - age) % CostModel::capacity];
  }

  /// Each entry of a context is scaled by its range over the centres.
  Index find_cell() {
    Vector distances = Vector::Zero(centers_.rows());
    for (Index j = 0; j < centers_.cols(); ++j) {
      const double range = centers_.col(j).maxCoeff() - centers_.col(j).minCoeff();
      distances +=
          ((centers_.col(j).array() - context_[j]) / (range > 0 ? range : 1)).square().matrix();
    }
    const auto nearest = std::ranges::min_element(distances);
    if (centers_.rows() == max_cells || (centers_.rows() > 0 && *nearest == 0)) {
      return nearest - distances.begin();
    }
    centers_.conservativeResize(centers_.rows() + 1, context_.size());
    std::ranges::copy(context_, centers_.row(centers_.rows() - 1).begin());
    return centers_.rows() - 1;
  }

  /// The model's inputs for each action, against what the others did in a recent round.
  [[nodiscard]] Matrix list_inputs(Index age, bool has_own_context) const {
    Vector inputs = model_.get_recent_inputs(age);
    if (!has_own_context) {
      inputs.tail(context_.size()) = context_;
    }
    Matrix rows = inputs.transpose().replicate(features_.rows(), 1);
    rows.leftCols(features_.cols()) = features_;
    return rows;
  }

  /// Adds the oldest round of the window to its cell for good.
  void settle_round(const GaussianProcess& process) {
    const Index age = model_.get_count() - 1 - settled_count_++;
    const Prediction costs = process.predict(list_inputs(age, /*has_own_context=*/true));
    losses_ *= retention_;
    counts_ *= retention_;
    losses_.col(get_cell(age)) += (costs.mean.array() - costs.mean.minCoeff()).matrix() -
                                  optimism * costs.variance.cwiseSqrt();
    ++counts_[get_cell(age)];
  }

  Matrix features_;
  double retention_;
  CostModel model_;
  Vector probabilities_;
  Matrix losses_;  // a column for each cell
  Vector counts_;  // of the rounds in those
  Matrix centers_;
  std::vector<Index> cells_ =
      std::vector<Index>(CostModel::capacity);  // of the recent rounds, in a ring
  Vector context_;
  Index cell_ = 0;
  Index settled_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/model_choice.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The models of one output that have been selected so far.
struct SelectedModels {
  std::optional<ModelChoice> warped{};
  std::optional<ModelChoice> mean{};
  double unit = 1;  ///< Their `OutputData::unit`.
};

/// Reproducible warm starts. Models are selected afresh on the first 1, 2, ..., 16, 18, 20,
/// ... observations, and each fit starts from the last such selection. A fit thus depends on the
/// history alone, and not on which fits this process happens to have made.
class HyperparameterCache {
 public:
  /// Returns the number of complete results to select models on, and drops those of other results.
  Index prepare(const TrainingData& training_data) {
    Index count = 1;
    while (get_next_count(count) <= training_data.size()) {
      count = get_next_count(count);
    }
    Rows ids = training_data.ids;
    ids.resize(count);
    append_rows(ids, training_data.partial.ids);
    if (ids != ids_) {
      models_ = std::vector<SelectedModels>(training_data.outputs.cols());
      ids_ = std::move(ids);
    }
    return count;
  }

  [[nodiscard]] SelectedModels& get_models(Index output) { return models_[output]; }

 private:
  static Index get_next_count(Index count) { return count + std::max<Index>(count / 8, 1); }

  Rows ids_;
  std::vector<SelectedModels> models_;
};

}  // namespace nashkit::detail

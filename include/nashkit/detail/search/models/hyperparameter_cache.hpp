#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Reproducible warm starts. Models are selected afresh on the first 1, 2, ..., 16, 18, 20,
/// ... observations, and each fit starts from the last such selection. A fit thus depends on the
/// history alone, and not on which fits this process happens to have made.
class HyperparameterCache {
 public:
  /// `select(output, count)` selects the model of an output on the first `count` observations.
  const std::vector<ModelChoice>& get_choices(
      const TrainingData& training_data, const std::function<ModelChoice(Index, Index)>& select,
      ThreadPool& threads) {
    Index count = 1;
    while (next_after(count) <= training_data.size()) {
      count = next_after(count);
    }
    std::vector<Index> ids = training_data.ids;
    ids.resize(count);
    if (ids != ids_) {
      ids_.clear();
      choices_ = std::vector<ModelChoice>(training_data.outputs.cols());
      threads.for_each(std::ssize(choices_),
                       [&](Index output, Index) { choices_[output] = select(output, count); });
      ids_ = std::move(ids);
    }
    return choices_;
  }

 private:
  static Index next_after(Index count) { return count + std::max<Index>(count / 8, 1); }

  std::vector<Index> ids_;
  std::vector<ModelChoice> choices_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <string>
#include <utility>
#include <vector>

/// Results of which only some outputs are finite.
namespace nashkit::detail {

/// Whether some outputs are finite, and all others are missing, which is NaN.
inline bool is_partial_result(const Vector& outputs) {
  return outputs.hasNaN() && !outputs.array().isInf().any() && !outputs.array().isNaN().all();
}

/// Whether an entry that is no complete result has finite outputs that the models can use.
inline bool has_usable_outputs(const JournalEntry& entry, Index output_count) {
  return entry.outputs.size() == output_count && entry.outputs.array().isFinite().any() &&
         !all_finite(entry.outputs) &&
         (entry.noise.size() == 0 || (entry.noise.size() == output_count &&
                                      all_finite(entry.noise) && entry.noise.minCoeff() >= 0));
}

/// Turns an entry with the outputs `names` into one with `all_names`, which include those.
inline void insert_missing_outputs(const std::vector<std::string>& names,
                                   const std::vector<std::string>& all_names, JournalEntry& entry) {
  for (Vector* values : {&entry.outputs, &entry.noise}) {
    Vector all = Vector::Constant(values->size() > 0 ? std::ssize(all_names) : 0, not_a_number);
    for (Index k = 0; k < values->size(); ++k) {
      all[std::ranges::find(all_names, names[k]) - all_names.begin()] = (*values)[k];
    }
    *values = std::move(all);
  }
}

/// An output that is not finite needs no valid variance.
inline void clear_unused_variances(JournalEntry& entry) {
  if (entry.noise.size() == entry.outputs.size()) {
    entry.noise = entry.outputs.array().isFinite().select(entry.noise, 0);
  }
}

}  // namespace nashkit::detail

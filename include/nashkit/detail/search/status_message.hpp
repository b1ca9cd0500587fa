#pragma once

#include <fmt/format.h>

#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <string>

namespace nashkit::detail {

// These functions take a result that is still in the standard form of `map`.

/// Names the first output whose limit or disagreement value the answer misses.
inline std::string describe_infeasibility(const SearchResult& result, const OutputMap& map) {
  for (Index k = 0; k < result.constraints.size(); ++k) {
    if (const Index index = map.get_objective_count() + k; result.constraints[k] > 0) {
      return fmt::format(
          "No point was found that meets the constraints; at the least violation {} is {:.4g}, and "
          "its limit is {:.4g}. Widen the bounds, or raise evaluations.",
          map.get_output(index).name, map.to_user(index, result.constraints[k]),
          map.get_output(index).limit);
    }
  }
  for (Index k = 0; k < result.disagreement.size(); ++k) {
    if (result.objectives[k] > result.disagreement[k]) {
      return fmt::format(
          "No point was found that meets preferences and disagreement: {} is {:.4g}, worse than "
          "{:.4g}. Relax them, or raise evaluations.",
          map.get_output(k).name, map.to_user(k, result.objectives[k]),
          map.to_user(k, result.disagreement[k]));
    }
  }
  return "The answer probably breaks a constraint. Raise evaluations.";
}

/// Names the first objective whose given utopia leaves it no range.
inline std::string describe_empty_range(const SearchResult& result, const OutputMap& map) {
  for (Index k = 0; k < result.utopia.size() && result.status != Status::infeasible; ++k) {
    if (result.utopia[k] > result.disagreement[k]) {
      return fmt::format(
          " The whole front beats the utopia {:.4g} of {}, so that objective has no effect on the "
          "answer.",
          map.to_user(k, result.utopia[k]), map.get_output(k).name);
    }
  }
  return "";
}

inline std::string describe_incomplete_results(Index count) {
  return count == 0 ? ""
                    : fmt::format(
                          " An output is missing in {} of the results, which inform only the "
                          "models of their other outputs.",
                          count);
}

/// From the other fields of `result`.
inline std::string describe_status(const SearchResult& result, const SearchOptions& options,
                                   const OutputMap& map) {
  if (result.evaluations == 0) {
    return "No evaluation has finished.";
  }
  if (result.point.size() == 0) {
    return result.failures == 0 ? "No evaluation has given all outputs."
                                : fmt::format(
                                      "No point of the space has run; {} evaluations failed. Check "
                                      "the simulator and the bounds.",
                                      result.failures);
  }
  constexpr double rough = 0.03;
  switch (result.status) {
    case Status::converged:
      return fmt::format("The uncertainty {:.2g} is within the tolerance {:.2g}.",
                         result.uncertainty, options.tolerance);
    case Status::exhausted: return "Every point of the space has been evaluated.";
    case Status::no_pure_equilibrium:
      return "At every point found, some player gains by deviating. The point is the nearest miss. "
             "MixedNash finds an equilibrium in mixed strategies.";
    case Status::infeasible: return describe_infeasibility(result, map);
    case Status::out_of_budget:
      if (result.loaded_evaluations == result.evaluations) {
        return fmt::format(
            "The {} loaded evaluations spend the budget of {}, with the uncertainty {:.2g}. To run "
            "more, set new_evaluations.",
            result.evaluations, options.evaluations, result.uncertainty);
      }

      return fmt::format("The budget of {} evaluations is spent, with the uncertainty {:.2g}.{}",
                         options.evaluations, result.uncertainty,
                         result.uncertainty > (options.tolerance > 0 ? options.tolerance : rough)
                             ? " Raise evaluations to lower it; a journal keeps the results so far."
                             : "");
    default:
      return fmt::format("{} of {} evaluations have finished.", result.evaluations,
                         options.evaluations);
  }
}

}  // namespace nashkit::detail

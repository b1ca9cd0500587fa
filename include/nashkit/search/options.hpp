#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/search/acquisition/criterion.hpp>
#include <nashkit/search/acquisition/knowledge_gradient.hpp>
#include <nashkit/search/outputs.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <optional>
#include <string>
#include <vector>

namespace nashkit {

/// What is known about the noise in a simulator's outputs.
enum class Noise : std::uint8_t {
  estimated,  ///< From the results; it may turn out to be none.
  none,       ///< A point always gives the same outputs, so none is evaluated twice.
};

/// The options of a search.
struct SearchOptions {
  Index evaluations = 50;          ///< All results, failed and initial ones included.
  std::optional<Index> initial{};  ///< The size of the initial design; by default 2 variables + 2.
  /// Determines the initial design, the sample paths and the trials' seeds.
  std::uint64_t seed = 0;
  std::filesystem::path journal{};  ///< A CSV file that records the search and resumes it.
  double journal_patience = 0;      ///< The timeout for the journal's lock, in seconds.
  /// For each output a name, which means that it is minimised, or `Maximize`, `AtMost` or
  /// `AtLeast`. It may be empty.
  OutputList objectives{};
  Noise noise = Noise::estimated;         ///< Whether the outputs may be noisy.
  std::vector<double> noise_variances{};  ///< Of each output, if known.
  std::vector<double> targets{};          ///< Calibration: minimise (mean output - target)^2.
  Index constraints = 0;  ///< How many of the last outputs must be at most 0 at the answer.
  std::function<bool(VectorView)> feasible{};  ///< A cheap test that every point must pass.
  double tolerance = 0;  ///< If positive, stop once the result's uncertainty is this small.
  Criterion criterion = KnowledgeGradient{};  ///< The acquisition function.
  Index threads =
      1;  ///< For the surrogate models and the criterion. The result does not depend on it.
  Index workers = 1;      ///< Simulator calls that `search` keeps running at once.
  bool progress = false;  ///< Whether `search` shows a progress line.
  /// Linear constraints that every point must meet, equalities included, with a column for each
  /// variable.
  LinearConstraints variable_constraints{};
  /// Is recorded in the journal, which is refused if it holds results of another version. For a
  /// `Command` the default is a digest of its program, arguments and input files.
  std::string simulator_version{};
  /// CSV files or journals, each of which is passed to `Search::import_results`.
  std::vector<std::filesystem::path> imports{};
  /// If set, it replaces `evaluations` by this many more than were loaded from the journal and the
  /// imports.
  std::optional<Index> new_evaluations{};
};

}  // namespace nashkit

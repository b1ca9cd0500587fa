#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <nashkit/search/outputs.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// One evaluation to run.
struct Trial {
  Index id = 0;            ///< Identifies the trial in `tell`, `fail` and `retry`.
  Vector point{};          ///< Where to run the simulator.
  std::uint64_t seed = 0;  ///< For a stochastic simulator. Below 2^31, so it fits in an `int`.
};

/// The counters of a search, from `Search::progress`.
struct SearchProgress {
  Index evaluations = 0;                      ///< The finished trials, failures included.
  Index failures = 0;                         ///< The failed trials.
  Index budget = 0;                           ///< `SearchOptions::evaluations`.
  double uncertainty = detail::not_a_number;  ///< NaN within the initial design.
};

/// A candidate Nash equilibrium.
struct Equilibrium {
  Vector point{};          ///< The joint strategy.
  Vector objectives{};     ///< The players' estimated costs at `point`.
  double probability = 0;  ///< The estimated posterior probability that it is an equilibrium.
};

/// An output's mean minus its target, with a 95% interval.
struct SignedError {
  double mean = 0;   ///< The estimate, in the units of the output.
  double lower = 0;  ///< The 2.5% quantile; `-infinity` if the data are insufficient.
  double upper = 0;  ///< The 97.5% quantile; `infinity` if the data are insufficient.
};

/// A finite result that the models do not use.
struct ExcludedResult {
  Index id = 0;          ///< The trial's.
  Vector point{};        ///< Where the simulator ran.
  Vector outputs{};      ///< As the simulator gave them.
  std::string reason{};  ///< Why it is excluded.
};

/// A player's predicted objective if one of its variables moves away from the answer.
struct DeviationCurve {
  Index player = 0;     ///< It is also the index of the objective.
  Index variable = 0;   ///< The coordinate of `SearchResult::point` that moves.
  Vector values{};      ///< Of the variable, in ascending order.
  Vector objectives{};  ///< The prediction at each.
  Vector deviations{};  ///< Its standard deviation.
};

/// The recommended solution of a search, its uncertainty, and the evaluations so far.
struct SearchResult {
  Vector point{};                   ///< Empty until an evaluation has succeeded.
  Vector objectives{};              ///< The objectives at `point`; see `observed`.
  Index evaluations = 0;            ///< The finished trials, failures included.
  Status status = Status::running;  ///< Why the search ended, or `running`.
  bool observed = false;  ///< The objectives are an exact observation, rather than a prediction.
  Vector deviations{};    ///< The posterior standard deviations; infinite if results are too few.
  Vector constraints{};   ///< The constraint outputs at the point.

  /// From 0 to 1. For Nash, the probability that the answer is wrong. For `MixedNash`, the expected
  /// largest gain as a share of the range of that player's objective. Otherwise the expected gap:
  /// by how much the answer's smallest benefit ratio falls short of the best.
  double uncertainty = 1;
  Matrix cloud{};                         ///< The objectives of each sample path's solution.
  Matrix cloud_points{};                  ///< The point of each row of `cloud`.
  std::vector<Equilibrium> equilibria{};  ///< For Nash: the likely ones, the likeliest first.
  std::vector<SignedError> errors{};      ///< For calibration: one for each target.

  Matrix evaluated_points{};   ///< The successful evaluations, in the order they were told.
  Matrix evaluated_outputs{};  ///< One row for each row of `evaluated_points`.
  Index failures = 0;          ///< The number of failed trials.
  std::string last_failure{};  ///< The reason for the latest failure, or empty.
  std::string message{};       ///< Why the search ended, with the figures, and what to try.

  Vector utopia{};        ///< For KS and Nash-KS: the point u that the answer was computed from.
  Vector disagreement{};  ///< Likewise the point d.
  /// The answer's benefit ratio in each objective; for copula KS, 1 less its rank. Empty for Nash.
  Vector benefit_ratios{};
  Matrix pareto_points{};      ///< Up to 256 points of the predicted Pareto front. Empty for Nash.
  Matrix pareto_objectives{};  ///< Their objectives, the best in the first one first.
  /// The objectives of each row of `evaluated_points`; in a calibration, the squared errors.
  Matrix evaluated_objectives{};

  std::vector<std::string> variable_names{};  ///< One for each coordinate of `point`.
  std::vector<std::string> output_names{};    ///< One for each column of `evaluated_outputs`.
  OutputList output_goals{};  ///< Which of those columns are objectives, and which constraints.
  /// For each variable, its labels if it is categorical.
  std::vector<std::vector<std::string>> variable_labels{};
  Index loaded_evaluations = 0;  ///< How many of `evaluations` came from the journal or an import.

  /// For `MixedNash`: each player's probability of each of its strategies. `objectives` are then
  /// expected values, and `point` has each player's likeliest strategy.
  std::vector<Vector> strategies{};
  /// For `MixedNash`: the posterior mean of the most that a player gains by deviating, in its
  /// objective's units.
  double exploitability = 0;
  double exploitability_bound = 0;  ///< Its 95% quantile.

  Vector constraint_deviations{};  ///< The posterior standard deviations of `constraints`.
  Matrix pareto_deviations{};      ///< Those of `pareto_objectives`.
  /// The failure codes, and under `Noise::none` the results that a repeat contradicts.
  std::vector<ExcludedResult> excluded_results{};
  std::vector<double> targets{};                   ///< `SearchOptions::targets`.
  std::vector<DeviationCurve> deviation_curves{};  ///< For Nash: one for each variable.
  /// The counts and the uncertainty at each step of this `Search` that estimated it, and at the
  /// end. A resumed search lacks the earlier steps.
  std::vector<SearchProgress> history{};
};

/// A summary of the result for display.
[[nodiscard]] std::string to_string(const SearchResult& result);

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::SearchResult>
    : nashkit::detail::TextFormatter<nashkit::SearchResult> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/result_impl.hpp>
#endif

#pragma once

#include <concepts>
#include <string_view>
#include <vector>

namespace nashkit {

/// A joint strategy from which no player can lower its own cost unilaterally. Objective i is the
/// cost of player i.
struct Nash {
  static constexpr std::string_view name = "Nash";  ///< The display name.
};

/// A Nash equilibrium in mixed strategies, for `search` on a finite game. Two players with one
/// output play a zero-sum game, in which the first minimises it.
struct MixedNash {
  static constexpr std::string_view name = "mixed Nash";  ///< The display name.
};

/// The Pareto-optimal design whose smallest benefit ratio, (d_i - y_i) / (d_i - u_i), is largest
/// [Kalai1975]. The utopia point u and the disagreement point d hold each objective's best and
/// worst value on the Pareto set.
struct KalaiSmorodinsky {
  static constexpr std::string_view name = "Kalai-Smorodinsky";  ///< The display name.

  /// The worst acceptable value of each objective, which caps d; infinity for no cap. May be empty.
  std::vector<double> preferences{};
  /// The point u, with one entry for each objective. If it is empty, u is found from the problem.
  std::vector<double> utopia{};
  /// The point d, such as a current design's objectives. If it is empty, d is the nadir.
  std::vector<double> disagreement{};
};

/// The Pareto-optimal design whose worst rank is best [Binois2020]. It is invariant under
/// increasing transformations of each objective.
struct CopulaKalaiSmorodinsky {
  static constexpr std::string_view name = "copula Kalai-Smorodinsky";  ///< The display name.
};

/// Kalai-Smorodinsky with the costs of a Nash equilibrium as the disagreement point.
struct NashKalaiSmorodinsky {
  static constexpr std::string_view name = "Nash-Kalai-Smorodinsky";  ///< The display name.
};

/// A solution concept that needs the assignment of variables to players.
template <class T>
concept StrategicSolution = std::same_as<T, Nash> || std::same_as<T, NashKalaiSmorodinsky>;

/// One of the supported solution concepts.
template <class T>
concept SolutionConcept = StrategicSolution<T> || std::same_as<T, KalaiSmorodinsky> ||
                          std::same_as<T, CopulaKalaiSmorodinsky> || std::same_as<T, MixedNash>;

}  // namespace nashkit

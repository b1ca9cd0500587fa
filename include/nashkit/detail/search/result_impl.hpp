#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/search/named_values.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit {

NASHKIT_INLINE std::string to_string(const SearchResult& result) {
  std::string text = fmt::format("{} after {} evaluations", result.status, result.evaluations);
  if (result.loaded_evaluations > 0) {
    text += fmt::format(" ({} loaded)", result.loaded_evaluations);
  }
  if (result.failures > 0) {
    text += fmt::format(", of which {} failed", result.failures);
    text += result.last_failure.empty() ? "" : fmt::format(" (last: {})", result.last_failure);
  }
  if (result.point.size() == 0) {
    return text + "\n  no answer: no evaluation has succeeded\n  " + result.message;
  }
  const auto add_line = [&](std::string_view label, const std::string& content) {
    text += fmt::format("\n  {:<14}{}", label, content);
  };
  const detail::OutputMap map{result.output_goals};
  const std::vector<std::string> objective_names = map.list_names(/*of_constraints=*/false);
  const auto add_outputs = [&](std::string_view label, const Vector& values) {
    if (values.size() > 0) {
      add_line(label, detail::format_named_values(values, objective_names));
    }
  };
  const auto format_point = [&](const Vector& point) {
    return detail::format_named_values(point, result.variable_names, result.variable_labels);
  };
  add_line(result.strategies.empty() ? "point" : "likeliest", format_point(result.point));
  for (Index player = 0; player < std::ssize(result.strategies); ++player) {
    add_line(fmt::format("player {}", player),
             detail::format_mixed_strategy(result.strategies[player]));
  }
  add_outputs("objectives", result.objectives);
  text += result.observed ? ", observed" : ", predicted";
  if (!result.observed) {
    add_outputs("deviations", result.deviations);
  }
  if (result.constraints.size() > 0) {
    add_line("constraints", detail::format_named_values(result.constraints,
                                                        map.list_names(/*of_constraints=*/true)));
  }
  if (result.constraint_deviations.size() > 0 && !result.observed) {
    add_line("deviations", detail::format_named_values(result.constraint_deviations,
                                                       map.list_names(/*of_constraints=*/true)));
  }
  add_outputs("utopia", result.utopia);
  add_outputs("disagreement", result.disagreement);
  add_outputs("benefits", result.benefit_ratios);
  if (!result.strategies.empty()) {
    add_line("largest gain", fmt::format("{:.2g}, and at most {:.2g} with probability 0.95",
                                         result.exploitability, result.exploitability_bound));
  }
  add_line("uncertainty", fmt::format("{:.2g}", result.uncertainty));
  constexpr Index max_exclusions = 5;
  for (Index k = 0; k < std::min(std::ssize(result.excluded_results), max_exclusions); ++k) {
    const ExcludedResult& excluded = result.excluded_results[k];
    add_line("excluded", fmt::format("trial {} with {}: {}", excluded.id,
                                     to_string(excluded.outputs), excluded.reason));
  }
  if (std::ssize(result.excluded_results) > max_exclusions) {
    add_line("excluded", fmt::format("{} results in all", result.excluded_results.size()));
  }
  constexpr Index max_equilibria = 20;
  for (Index k = 0; k < std::min(std::ssize(result.equilibria), max_equilibria); ++k) {
    add_line("equilibrium",
             fmt::format("{} with probability {:.2f}", format_point(result.equilibria[k].point),
                         result.equilibria[k].probability));
  }
  for (Index k = 0; k < std::ssize(result.errors); ++k) {
    const SignedError& error = result.errors[k];
    add_line("error",
             fmt::format("{:+.4g} in [{:+.4g}, {:+.4g}]", error.mean, error.lower, error.upper));
    text += k < std::ssize(objective_names) ? " for " + objective_names[k] : "";
  }
  return result.message.empty() ? text : text + "\n  " + result.message;
}

}  // namespace nashkit

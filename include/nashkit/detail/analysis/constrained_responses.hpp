#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/game/response/parameters.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct ResponseGain {
  double gain = 0;
  bool is_complete = true;
};

/// Best responses that keep the shared constraints. One that is already violated need only get no
/// worse.
class ConstrainedResponses {
 public:
  ConstrainedResponses(GameOracle& oracle, const Vector& profile, const Vector& units,
                       const BestResponseParameters& parameters = {})
      : game_{oracle.game()},
        parameters_{parameters},
        units_{limit_units(units, profile, game_.default_units)},
        deviations_{oracle, profile, Vector::Zero(game_.constraints.size()), units_},
        values_(game_.constraints.size()),
        own_entries_(game_.layout().parts()) {
    game_.constraints.evaluate(oracle.rounds(), profile, values_);
    for (const SharedConstraints::Entry& entry : game_.constraints.entries()) {
      if (entry.is_binding) {
        own_entries_[game_.layout().owner(entry.column)].push_back(entry);
      }
    }
  }

  /// The gain is infinite if the cost falls without bound. On an unbounded set, a slope that
  /// rounding in the other players' actions explains is followed only for a few hundred lengths.
  [[nodiscard]] ResponseGain measure_gain(Index player) {
    constexpr int max_restarts = 12;
    constexpr double restart_distance = 100;  // in lengths
    // Backward errors that rounding, and the tolerance of a solver, explain.
    constexpr double rounding_error = 64 * epsilon;
    constexpr double solver_error = 1e-6;
    const FeasibleRegion region = make_region(player);
    ActionSample current{.action = deviations_.get_action(player), .cost = 0};
    current.cost = deviations_.evaluate(player, current.action);
    ResponseGain total;
    for (int restart = 0; restart < max_restarts; ++restart) {
      const BestResponse response =
          find_best_response(deviations_.make_problem(player, region, current), parameters_);
      const Vector lengths =
          compute_lengths(current.action, region.set().widths, game_.layout().view(units_, player));
      const bool is_distant =
          compute_relative_norm(response.action - current.action, lengths) > restart_distance;
      total = {.gain = total.gain + response.gain, .is_complete = response.is_complete};
      if (!is_distant) {
        return total;
      }
      if (const double error =
              deviations_.compute_backward_error(player, response.action, total.gain);
          error < solver_error) {
        return error < rounding_error ? ResponseGain{} : total;
      }
      current = {.action = response.action, .cost = current.cost - response.gain};
    }
    return {.gain = infinity};
  }

 private:
  FeasibleRegion make_region(Index player) {
    FeasibleRegion region{game_.get_action_set(player)};
    const Vector action = deviations_.get_action(player);
    std::vector<SharedConstraints::Entry>& entries = own_entries_[player];
    std::ranges::stable_sort(entries, {}, &SharedConstraints::Entry::row);
    for (std::size_t next = 0; next < entries.size();) {
      const Index index = entries[next].row;
      Polyhedron::Row row{
          .terms = {},
          .lower = std::min(game_.constraints.lower()[index] - values_[index], 0.0),
          .upper = std::max(game_.constraints.upper()[index] - values_[index], 0.0)};
      for (; next < entries.size() && entries[next].row == index; ++next) {
        row.terms.push_back({.column = entries[next].column - game_.layout().offset(player),
                             .value = entries[next].value});
      }
      const double share = row.evaluate(action);
      row.lower += share;
      row.upper += share;
      region.add_row(std::move(row));
    }
    std::vector<Index> convex_rows;
    for (const SharedConstraints::ConvexBlock& block : game_.constraints.convex_blocks()) {
      for (Index row = block.first_row; row < block.first_row + block.count && block.binds(player);
           ++row) {
        convex_rows.push_back(row);
      }
    }
    if (!convex_rows.empty()) {
      region.set_excess([this, player, convex_rows](const Vector& deviation) {
        const Vector& values = deviations_.evaluate_convex(player, deviation);
        Vector excess(std::ssize(convex_rows));
        for (Index k = 0; const Index row : convex_rows) {
          excess[k++] = values[row] - std::max(values_[row], 0.0);
        }
        return excess;
      });
    }
    return region;
  }

  const ErasedGame& game_;
  BestResponseParameters parameters_;
  Vector units_;
  Deviations deviations_;
  Vector values_;
  std::vector<std::vector<SharedConstraints::Entry>> own_entries_;
};

}  // namespace nashkit::detail

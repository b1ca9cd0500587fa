#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clock.hpp>
#include <nashkit/detail/bandit/local_review.hpp>
#include <nashkit/detail/bandit/population.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <type_traits>
#include <vector>

namespace nashkit::detail {

/// Plays rounds: the population acts, the game returns the costs, and the population observes them.
/// It refers to the game.
template <class Model, class Options>
class RoundRunner {
  using Sets = std::vector<SetOf<Model>>;

 public:
  RoundRunner(const Model& game, const Options& method, const LearnOptions& options)
      : evaluator{game, options.seed},
        sets{hold_sets(game)},
        population{*sets, evaluator.constraints(), method, options},
        clock{population.assemble().schedule},
        action{Vector::Zero(layout().dimension())},
        costs{Vector::Zero(layout().parts())},
        values{Vector::Zero(evaluator.constraints().size())},
        pool_{options.threads} {}

  [[nodiscard]] const Layout& layout() const { return population.layout(); }

  /// False if a cost was +infinity, in which case no player has observed the round. If a cost
  /// throws, the next call plays the same action.
  bool play_round(bool may_retreat) {
    const Round& round = clock.round();
    if (!has_acted) {
      clock.tick();
      for_each_batch([&](Index index) { population.act(round, action, index); });
      has_acted = true;
    }
    read_costs();
    const bool is_finite = !has_infinite_cost(may_retreat);
    if (is_finite) [[likely]] {
      if (values.size() > 0) {
        evaluator.constraints().evaluate(round_count + 1, action, values);
        check_constraint_values(round_count + 1, action, values);
        population.price(round, values);
      }
      for_each_batch(
          [&](Index index) { population.observe_costs(round, action, costs, values, index); });
    }
    has_acted = false;
    ++round_count;
    return is_finite;
  }

  [[nodiscard]] bool is_infeasible(const Vector& profile, const Vector& multipliers) const {
    const auto project = [this](Index i, VectorRef part) { (*sets)[i].project(part); };
    return proves_infeasible(profile, multipliers, evaluator.constraints(), layout(), project);
  }

  void read_costs() {
    const auto read = [&](Index first, Index last) {
      evaluator(round_count + 1, action, costs, first, last);
    };
    if constexpr (Evaluator<Model>::separate) {
      for_each_range(layout().parts(), read);
    } else {
      read(0, layout().parts());
    }
  }

  /// Whether a cost is +infinity, from which the players retreat. Other costs that are not finite
  /// throw.
  [[nodiscard]] bool has_infinite_cost(bool may_retreat) const {
    if (std::isfinite(costs.sum())) [[likely]] {
      return false;
    }
    for (Index player = 0; player < costs.size(); ++player) {
      if (!std::isfinite(costs[player]) && !(may_retreat && costs[player] == infinity)) {
        throw_non_finite_cost(round_count + 1, player, action, costs[player]);
      }
    }
    return !all_finite(costs);
  }

  void restart_players(const Vector& profile, const Vector& units, double scale_factor = 1) {
    population.restart(profile, units, scale_factor);
    clock.abort_block();
  }

  [[nodiscard]] Candidate get_answer() const {
    Candidate answer{.profile = action, .multipliers = population.multipliers()};
    population.write_profile(answer.profile);
    return answer;
  }

  /// Checks the answer one player at a time. The caller counts the rounds.
  LocalReview review_players(double tolerance) {
    const Vector profile = action = get_answer().profile;
    const auto play_alone = [&](Index player, const VectorView& deviation) {
      layout().slice(action, player) = deviation;
      evaluator(round_count + 1, action, costs, player, player + 1);
      layout().slice(action, player) = layout().view(profile, player);
      return costs[player];
    };
    return {layout(),
            population.get_slots(),
            [this](Index player) { return AnySet{(*sets)[player]}; },
            play_alone,
            profile,
            population.collect_units(),
            tolerance};
  }

  /// Chooses the line along which `estimator` probes the noise.
  void aim_probes(NoiseEstimator& estimator, std::uint64_t seed, double max_probe) const {
    if constexpr (ProbeableSet<SetOf<Model>>) {
      for (Index index = 0; index < population.get_batch_count(); ++index) {
        const auto& batch = population.get_batch(index);
        const LearnerState& state = batch.state();
        const Vector computed_widths =
            state.widths.size() > 0 ? Vector{} : Vector{batch.set().widths()};
        estimator.set_probe_line(batch.set(),
                                 state.widths.size() > 0 ? state.widths : computed_widths,
                                 state.units, population.get_offset(index), state.point,
                                 Random{seed, -2, index, round_count}, max_probe);
      }
    }
  }

  Evaluator<Model> evaluator;
  std::shared_ptr<const Sets> sets;
  Population<SetOf<Model>, Options> population;
  Clock<decltype(AssemblyOf<Options>::schedule)> clock;
  Vector action;
  Vector costs;
  Vector values;  // of the shared constraints
  Index round_count = 0;
  bool has_acted = false;

 private:
  /// It owns them only if the game returns them by value.
  static std::shared_ptr<const Sets> hold_sets(const Model& game) {
    if constexpr (std::is_reference_v<decltype(game.sets())>) {
      return {std::shared_ptr<void>{}, &game.sets()};
    } else {
      return std::make_shared<const Sets>(game.sets());
    }
  }

  /// Calls `work(first, last)` on a range of the indices below `count` for each thread.
  template <class Work>
  void for_each_range(Index count, Work work) {
    const Index parts = std::min(pool_.size(), count);
    if (parts == 1) {
      work(0, count);
      return;
    }
    pool_.for_each(parts, [&](Index part, Index /*worker*/) {
      work(count * part / parts, count * (part + 1) / parts);
    });
  }

  template <class Work>
  void for_each_batch(Work work) {
    for_each_range(population.get_batch_count(), [&](Index first, Index last) {
      for (Index index = first; index < last; ++index) {
        work(index);
      }
    });
  }

  ThreadPool pool_;
};

}  // namespace nashkit::detail

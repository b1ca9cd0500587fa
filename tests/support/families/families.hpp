#pragma once

#include <array>
#include <nashkit/game/outcome.hpp>

#include "tests/support/families/constraints.hpp"
#include "tests/support/families/nonsmooth.hpp"
#include "tests/support/families/scaling.hpp"

namespace games {

inline constexpr std::array families{
    Family{.name = "complements", .generate = generate_complements},
    Family{.name = "diagonal kink", .generate = generate_diagonal_kink},
    Family{.name = "kinked game", .generate = generate_kinked_game},
    Family{.name = "rounded game",
           .generate = generate_rounded_game,
           .accuracy = 0.02,
           .expected_status = nashkit::Status::stalled},
    Family{.name = "dead bands", .generate = generate_dead_bands, .is_monotone = false},
    Family{.name = "merit order", .generate = generate_merit_order},
    Family{.name = "linear dispatch", .generate = generate_linear_dispatch},
    Family{.name = "hidden constraint", .generate = generate_hidden_constraint},
    Family{.name = "minimax", .generate = generate_minimax},
    Family{.name = "mixed units", .generate = generate_mixed_units},
    Family{.name = "narrow valley", .generate = generate_narrow_valley},
    Family{.name = "logit prices", .generate = generate_logit_prices, .is_monotone = false},
    Family{.name = "contest", .generate = generate_contest, .is_monotone = false},
    Family{
        .name = "isoelastic market", .generate = generate_isoelastic_market, .is_monotone = false},
    Family{.name = "barriers", .generate = generate_barriers},
    Family{.name = "feedback gains", .generate = generate_feedback_gains, .is_monotone = false},
    Family{.name = "substitutes", .generate = generate_substitutes},
    Family{.name = "capacities", .generate = generate_capacity_game},
    Family{.name = "shared rows", .generate = generate_shared_rows},
    Family{.name = "private rows", .generate = generate_private_rows, .is_monotone = false},
    Family{.name = "shared ball", .generate = generate_shared_ball},
    Family{.name = "mixed sets", .generate = generate_mixed_sets},
    Family{.name = "double wells", .generate = generate_double_wells, .is_monotone = false},
    Family{.name = "concave game", .generate = generate_concave_game, .is_monotone = false}};

inline Instance generate_instance(const Family& family, Index seed) {
  Random random{seed, std::ssize(family.name)};
  return family.generate(random);
}

/// How an outcome compares with the known equilibria.
struct Grade {
  Grade(const Family& family, const Instance& instance, const nashkit::Outcome& outcome)
      : error{instance.compute_error(outcome.profile)},
        is_right{error <= family.accuracy},
        is_false_claim{outcome.status == nashkit::Status::infeasible ||
                       (outcome.status == nashkit::Status::converged && !(error <= 1e-4))},
        is_error_understated{instance.compute_offset(outcome.profile).norm() >
                             10 * outcome.error + 1e-14 * instance.solution.norm()} {}

  double error;
  bool is_right;
  bool is_false_claim;
  bool is_error_understated;
};

/// A profile at which player 0 gains at least `gain`, by returning to its equilibrium action.
struct PlantedGain {
  PlantedGain(const Instance& instance, Random random)
      : profile{instance.trap.size() > 0 && random.uniform() < 0.5 ? instance.trap
                                                                   : instance.solution} {
    const Game& game = instance.game;
    Vector costs(game.players());
    game.costs()(instance.solution, costs);
    const double equilibrium_cost = costs[0];
    if (profile == instance.solution) {
      const double distance = draw_log_uniform(random, 1e-2, 0.5);
      for (Index k = 0; k < game.layout().size(0); ++k) {
        profile[k] += distance * random.uniform(-1, 1) *
                      (instance.units.size() > 0 ? std::max(0.03 * instance.units[k], profile[k])
                                                 : instance.solution.cwiseAbs().maxCoeff());
      }
      game.sets()[0].project(game.layout().slice(profile, 0));
    }
    game.costs()(profile, costs);
    gain = costs[0] - equilibrium_cost;
  }

  Vector profile;
  double gain = 0;  ///< It may be negative, where the profile violates a constraint, or infinite.
};

}  // namespace games

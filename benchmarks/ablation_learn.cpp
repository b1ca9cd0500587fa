// Switches off each heuristic of the learners in turn, on fresh seeds and on published problems.

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <nashkit/detail/bandit/phases/play.hpp>
#include <nashkit/learn.hpp>
#include <string>
#include <vector>

#include "benchmarks/ablation/paired_comparison.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/families/families.hpp"
#include "tests/support/gnep_problems.hpp"
#include "tests/support/random_games.hpp"

namespace {

namespace nk = nashkit;
using games::Kind;
using nk::Index;
using nk::infinity;
using nk::Vector;
using Parameters = nk::detail::LearnerParameters;
using Problem = std::function<ablation::Run(const Parameters&)>;

/// The problems of each family, by its name.
using Families = std::map<std::string, std::vector<Problem>>;

struct Variant {
  std::string name;
  std::function<void(Parameters&)> switch_off;
};

struct Settings {
  Index first_seed = 70'000;
  Index seed_count = 10;
  std::string variant;
};

template <nk::ConvexGame Model, nk::Method Method>
nk::Outcome learn_with(const Parameters& parameters, const Model& game, const Method& method,
                       const nk::LearnOptions& options) {
  nk::detail::LearningRun run{nk::detail::erase_learning_game(game, options.seed),
                              nk::detail::erase_method<nk::SetOf<Model>>(method), options,
                              parameters};
  run.advance(options.rounds, {});
  return run.compute_result();
}

/// A run is right if it ends as `expected`, and its work is the rounds that it took.
template <nk::ConvexGame Model>
Problem make_verified_problem(const Model& game, const Vector& start,
                              nk::Status expected = nk::Status::converged) {
  return [=](const Parameters& parameters) {
    const nk::Outcome outcome =
        learn_with(parameters, game, nk::Coordinated{.budget = 100'000}, {.start = start});
    return ablation::Run{.is_right = outcome.status == expected,
                         .work = static_cast<double>(outcome.rounds)};
  };
}

/// Players in a user's loop have no equilibrium check, so they stop when all have settled.
Problem make_live_problem(const games::Known& known) {
  return [=](const Parameters& parameters) {
    nk::detail::RunState state{
        nk::detail::erase_learning_game(known.game, 0),
        nk::detail::erase_method<nk::AnySet>(nk::Coordinated{.noise = 0, .max_move = 1e300}),
        {},
        parameters};
    nk::detail::RoundLoop loop{
        state.progress,
        state.progress.budget,
        {.callback = {}, .action = state.action, .costs = state.costs, .get_result = {}}};
    const bool is_settled = nk::detail::PlayPhase{}.run(state, loop) == nk::detail::Phase::verify;
    const double error = known.error(state.get_answer().profile);
    return ablation::Run{.is_right = is_settled && error < 1e-4,
                         .is_false_claim = is_settled && !(error < 1e-4),
                         .loss = error < 1 ? std::max(error, 1e-6) : 1,
                         .work = static_cast<double>(state.progress.round_count)};
  };
}

/// `distort(cost, scale, random)` changes each cost, where `scale` is the costs' variation.
using Distortion = std::function<double(double, double, nk::Random&)>;

template <nk::Method Method>
Problem make_noisy_problem(const games::Known& known, const Distortion& distort,
                           const Method& method, Index seed, Index rounds = 20'000) {
  return [=](const Parameters& parameters) {
    Vector costs(known.game.players());
    Vector shifted_costs = costs;
    known.game.costs()(known.solution, costs);
    known.game.costs()(1.2 * known.solution, shifted_costs);
    const double scale = (shifted_costs - costs).cwiseAbs().mean();
    const games::Game game = games::distorted(
        known.game, [distort, scale, random = nk::Random{seed}](Index, double cost) mutable {
          return distort(cost, scale, random);
        });
    const double error = known.error(
        learn_with(
            parameters, game, method,
            {.rounds = rounds, .seed = static_cast<std::uint64_t>(seed), .start = known.start})
            .profile);
    return ablation::Run{.is_right = error < 0.05, .loss = error < 1 ? std::max(error, 1e-6) : 1};
  };
}

games::Known make_zero_sum_game(Index seed) {
  nk::Random random{seed};
  const games::Game game = games::zero_sum(games::detail::gaussian(4, 4, random));
  return {"zero-sum", game, nk::solve(game).profile};
}

/// Firms with loose bounds, in random units.
games::Known make_oligopoly(Index seed, Index firm_count) {
  nk::Random random{seed};
  const double unit = games::draw_log_uniform(random, 1e-3, 1e3);
  const double rivalry = random.uniform(0.1, 1.5) / static_cast<double>(firm_count);
  const Vector solution = unit * games::draw_uniform(random, firm_count, 0.5, 2);
  const auto cost = [=](Index i, nk::VectorView a) {
    const double offset = a[i] - solution[i];
    return offset * (offset + rivalry * (a.sum() - solution.sum())) / unit;
  };
  const games::Sets sets(firm_count, nk::Box{0, unit * games::draw_log_uniform(random, 3, 1e4)});
  return {"oligopoly", games::from_player_costs(sets, cost), solution};
}

/// The equilibrium jumps in `jump_round`, of 20,000.
Problem make_tracking_problem(Index seed, const nk::Independent& method, Index jump_round) {
  return [=](const Parameters& parameters) {
    nk::Random random{seed};
    const nk::Matrix targets = games::draw_uniform(random, 6, 1, 9).reshaped(3, 2);
    const nk::Game game{std::vector(3, nk::Box{0, 10}),
                        [&, round = 0](nk::VectorView a, nk::VectorRef costs) mutable {
                          const Vector offset = a - targets.col(++round < jump_round ? 0 : 1);
                          costs = offset.array() * (offset.array() + offset.mean());
                        }};
    const Vector profile = learn_with(parameters, game, method, {.rounds = 20'000}).profile;
    const double error = (profile - targets.col(1)).norm() / targets.col(1).norm();
    return ablation::Run{.is_right = error < 0.05, .loss = std::max(error, 1e-6)};
  };
}

/// Two players with 24 coordinates each, whose costs have no gradient of 0 at the solution.
games::Known make_wide_game(Index seed) {
  nk::Random random{seed};
  const Vector target = games::draw_uniform(random, 48, -0.5, 1.5);
  const auto cost = [=](Index i, nk::VectorView a) {
    return (a - target).segment(24 * i, 24).squaredNorm();
  };
  return {
      "wide",
      games::from_player_costs(games::Sets(2, nk::Box{Vector::Zero(24), Vector::Ones(24)}), cost),
      target.cwiseMax(0).cwiseMin(1)};
}

games::Known set_upper_bounds(games::Known known, double upper) {
  known.game = {games::Sets(known.game.players(), nk::Box{0, upper}), known.game.costs()};
  return known;
}

Families make_exact_families(const Settings& settings) {
  Families families;
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seed_count; ++seed) {
    for (const games::Family& family : games::families) {
      families["hard games"].emplace_back([&family, seed](const Parameters& parameters) {
        const games::Instance instance = games::generate_instance(family, seed);
        const nk::Outcome outcome =
            learn_with(parameters, instance.game, nk::Coordinated{.budget = 100'000},
                       {.start = instance.start});
        const games::Grade grade{family, instance, outcome};
        return ablation::Run{.is_right = grade.is_right,
                             .is_false_claim = grade.is_false_claim,
                             .loss = grade.error < 1 ? std::max(grade.error, 1e-6) : 1,
                             .work = static_cast<double>(outcome.rounds)};
      });
    }
  }
  for (Index seed = settings.first_seed; seed < settings.first_seed + 5 * settings.seed_count;
       ++seed) {
    const auto add = [&](const char* family, const games::Game& game) {
      families[family].push_back(make_verified_problem(game, {}));
    };
    const games::Known oligopoly = make_oligopoly(seed, 4);
    add("strongly monotone", games::random_game(Kind::strongly_monotone, seed).game);
    add("not monotone", games::random_game(Kind::not_monotone, seed).game);
    for (Index index = 0; index < 4; ++index) {
      add("merely monotone", games::random_game(Kind::merely_monotone, 4 * seed + index).game);
    }
    for (const games::Known& known :
         {games::random_game(Kind::strongly_monotone, seed), make_zero_sum_game(seed),
          set_upper_bounds(oligopoly, 1e9 * oligopoly.solution[0])}) {
      families["live players"].push_back(make_live_problem(known));
    }
    const games::Game unbounded = games::make_single_player_game(
        nk::Box{0, infinity},
        [slope = oligopoly.solution[0]](nk::VectorView a) { return -slope * a[0]; });
    families["no equilibrium"].push_back(
        make_verified_problem(unbounded, {}, nk::Status::diverged));
    add("zero-sum", make_zero_sum_game(seed).game);
    add("distant start", set_upper_bounds(oligopoly, 1e9 * oligopoly.solution[0]).game);
    add("large constant", games::distorted(oligopoly.game, [=](Index, double cost) {
          return cost + 1e4 * oligopoly.solution[0];
        }));
  }
  for (const gnep::Problem& problem : gnep::make_problems()) {
    if (problem.start.size() <= 25) {
      families["published"].push_back(
          make_verified_problem(gnep::make_game(problem), problem.start));
    }
  }
  return families;
}

Families make_inexact_families(const Settings& settings) {
  const Distortion exact = [](double cost, double, nk::Random&) { return cost; };
  const Distortion noisy = [](double cost, double scale, nk::Random& random) {
    return cost + 0.05 * scale * random.normal();
  };
  const Distortion rounded = [](double cost, double scale, nk::Random&) {
    return 0.1 * scale * std::round(cost / (0.1 * scale));
  };
  const Distortion corrupted = [count = 0](double cost, double scale, nk::Random&) mutable {
    return ++count == 1 ? 1e12 * scale : cost;
  };
  const nk::Coordinated coordinated{.budget = 20'000};
  const nk::Independent independent;
  const nk::Independent lone_player{.noise = 1};
  Families families;
  for (Index seed = settings.first_seed; seed < settings.first_seed + 2 * settings.seed_count;
       ++seed) {
    const auto add = [&](const char* family, const games::Known& known, const Distortion& distort,
                         const auto& method, Index rounds = 20'000) {
      families[family].push_back(make_noisy_problem(known, distort, method, seed, rounds));
    };
    const games::Known planted = games::random_game(Kind::strongly_monotone, seed);
    const games::Known oligopoly = make_oligopoly(seed, 4);
    add("noisy", planted, noisy, coordinated);
    add("noisy", oligopoly, noisy, coordinated);
    add("rounded", planted, rounded, coordinated);
    add("noisy zero-sum", make_zero_sum_game(seed), noisy, coordinated, 300'000);
    add("distant start", set_upper_bounds(oligopoly, 1e9 * oligopoly.solution[0]), noisy,
        coordinated);
    add("independent", planted, exact, independent);
    add("independent zero-sum", make_zero_sum_game(seed), exact, independent, 100'000);
    add("wide players", make_wide_game(seed), exact, independent);
    add("lone players", oligopoly, exact, lone_player);
    add("lone players, rounded", oligopoly, rounded, lone_player);
    add("lone players, one outlier", oligopoly, corrupted, lone_player);
    add("small budget", make_oligopoly(seed, 40), exact, nk::Coordinated{.budget = 1200}, 1200);
    add("distant start, independent", set_upper_bounds(oligopoly, 1e9 * oligopoly.solution[0]),
        noisy, independent);
    families["tracking"].push_back(make_tracking_problem(seed, {.memory = 1000}, 18'000));
    families["tracking, lone players"].push_back(
        make_tracking_problem(seed, {.noise = 1, .memory = 1000}, 18'000));
    families["change with no memory"].push_back(make_tracking_problem(seed, lone_player, 5000));
  }
  return families;
}

constexpr Index never = Index{1} << 40;

std::vector<Variant> list_exact_variants() {
  return {{"Jumps to best responses", [](Parameters& p) { p.run.uses_best_responses = false; }},
          {"Newton steps", [](Parameters& p) { p.run.uses_newton_steps = false; }},
          {"Checks before settling", [](Parameters& p) { p.run.first_check_blocks = never; }},
          {"Estimate of the units", [](Parameters& p) { p.run.unit_estimation_rounds = never; }},
          {"Estimate of the prices' units", [](Parameters& p) { p.run.max_price_unit = 0; }},
          {"Sequential blocks", [](Parameters& p) { p.schedule.sequential_block_count = 0; }},
          {"Hadamard blocks", [](Parameters& p) { p.schedule.sequential_block_count = never; }},
          {"Widening of a flat probe", [](Parameters& p) { p.probe.max_widening = 1; }},
          {"Long steps in a descent", [](Parameters& p) { p.secant.descent_alignment = infinity; }},
          {"Anchoring", [](Parameters& p) { p.secant.anchoring_time = infinity; }},
          {"Slow change of step sizes", [](Parameters& p) { p.secant.growth_time = infinity; }},
          {"Fast growth far from 0", [](Parameters& p) { p.secant.distant_units = infinity; }},
          {"Scale from the cost's size", [](Parameters& p) { p.secant.max_scale_ratio = 1; }},
          {"Staying settled", [](Parameters& p) { p.settling.max_drift = -1; }}};
}

std::vector<Variant> list_noisy_variants() {
  return {{"Repeated noise measurements", [](Parameters& p) { p.run.noise_delay = never; }},
          {"Estimate of the prices' units", [](Parameters& p) { p.run.max_price_unit = 0; }},
          {"Probe width from the noise", [](Parameters& p) { p.schedule.min_noise_factor = 1; }},
          {"Widening of a flat probe", [](Parameters& p) { p.probe.max_widening = 1; }},
          {"Control variate", [](Parameters& p) { p.estimator.control_variate_memory = infinity; }},
          {"Reset of the control variate",
           [](Parameters& p) { p.estimator.max_residual_ratio = infinity; }},
          {"Dual averaging at bounds", [](Parameters& p) { p.adaptive.residual_memory = 0; }},
          {"Previous epoch's noise", [](Parameters& p) { p.adaptive.earlier_fraction = 0; }},
          {"Growth of the damping", [](Parameters& p) { p.adaptive.damping_growth = 0; }},
          {"Least scale on a bound", [](Parameters& p) { p.adaptive.min_bound_scale = 0; }},
          {"Least scale under assumed noise",
           [](Parameters& p) { p.adaptive.min_assumed_noise_scale = 0; }},
          {"Two radii", [](Parameters& p) { p.radius.is_enabled = false; }},
          {"Scale beyond the width", [](Parameters& p) { p.adaptive.width_growth = 0; }},
          {"Least scale for tracking",
           [](Parameters& p) { p.adaptive.min_tracking_scale = p.adaptive.min_scale; }}};
}

using Runs = std::vector<ablation::Run>;

/// Whether the variant's loss or work is higher by three standard errors. That is stricter than the
/// test of a whole table, because each row tries many families.
bool is_worse(const Runs& reference, const Runs& variant) {
  return std::ranges::any_of(
      std::array{&ablation::Run::loss, &ablation::Run::work}, [&](auto measure) {
        const ablation::PairedDifference difference{Vector::NullaryExpr(
            std::ssize(reference),
            [&](Index k) { return std::log(variant[k].*measure / reference[k].*measure); })};
        return difference.mean > 3 * difference.standard_error;
      });
}

/// A variant has a row for all problems, and one for each family on which it is worse.
void print_table(const char* title, const Families& families, const std::vector<Variant>& variants,
                 const Settings& settings) {
  const auto run_all = [&](const Parameters& parameters) {
    std::map<std::string, Runs> runs;
    for (const auto& [family, problems] : families) {
      for (const Problem& problem : problems) {
        runs[family].push_back(runs[""].emplace_back(problem(parameters)));
      }
    }
    return runs;
  };
  ablation::print_header(title);
  const std::map<std::string, Runs> reference = run_all({});
  ablation::print_row("Nothing", reference.at(""), reference.at(""));
  for (const Variant& variant : variants) {
    if (!variant.name.contains(settings.variant)) {
      continue;
    }
    Parameters parameters;
    variant.switch_off(parameters);
    for (const auto& [family, runs] : run_all(parameters)) {
      if (family.empty() || is_worse(reference.at(family), runs)) {
        ablation::print_row(family.empty() ? variant.name : "... on " + family,
                            reference.at(family), runs);
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(argc, argv, "Switches off each heuristic of the learners in turn.",
                      {{"--first-seed", &settings.first_seed, "Seed of the first generated game"},
                       {"--seeds", &settings.seed_count, "Games of each family"},
                       {"--variant", &settings.variant, "Run the rows whose name holds this text"}},
                      [&] {
                        print_table("learn, exact costs", make_exact_families(settings),
                                    list_exact_variants(), settings);
                        print_table("learn, inexact gradients", make_inexact_families(settings),
                                    list_noisy_variants(), settings);
                      });
}

// Switches off each heuristic of the learners in turn, on fresh seeds and on published problems.

#include <functional>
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

/// A run is right if it is verified, and its work is the rounds that it took.
template <nk::ConvexGame Model>
Problem make_verified_problem(const Model& game, const Vector& start) {
  return [=](const Parameters& parameters) {
    const nk::Outcome outcome =
        learn_with(parameters, game, nk::Coordinated{.budget = 100'000}, {.start = start});
    return ablation::Run{.is_right = outcome.status == nk::Status::converged,
                         .work = static_cast<double>(outcome.rounds)};
  };
}

std::vector<Problem> make_exact_problems(const Settings& settings) {
  std::vector<Problem> problems;
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seed_count; ++seed) {
    for (const games::Family& family : games::families) {
      problems.emplace_back([&family, seed](const Parameters& parameters) {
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
    for (Index index = 0; index < 12; ++index) {
      const auto kind = static_cast<Kind>(index % 3);
      problems.push_back(
          make_verified_problem(games::random_game(kind, 12 * seed + index).game, {}));
    }
  }
  for (const gnep::Problem& problem : gnep::make_problems()) {
    if (problem.start.size() <= 25) {
      problems.push_back(make_verified_problem(gnep::make_game(problem), problem.start));
    }
  }
  return problems;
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
    const games::Game game =
        games::distorted(known.game, [&, random = nk::Random{seed}](Index, double cost) mutable {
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

/// The equilibrium jumps 3,000 rounds before the end.
Problem make_tracking_problem(Index seed) {
  return [=](const Parameters& parameters) {
    nk::Random random{seed};
    const nk::Matrix targets = games::draw_uniform(random, 6, 1, 9).reshaped(3, 2);
    const nk::Game game{std::vector(3, nk::Box{0, 10}),
                        [&, round = 0](nk::VectorView a, nk::VectorRef costs) mutable {
                          const Vector offset = a - targets.col(++round < 17'000 ? 0 : 1);
                          costs = offset.array() * (offset.array() + offset.mean());
                        }};
    const Vector profile = learn_with(parameters, game, nk::Independent{.noise = 1, .memory = 1000},
                                      {.rounds = 20'000})
                               .profile;
    const double error = (profile - targets.col(1)).norm() / targets.col(1).norm();
    return ablation::Run{.is_right = error < 0.05, .loss = std::max(error, 1e-6)};
  };
}

std::vector<Problem> make_noisy_problems(const Settings& settings) {
  const Distortion exact = [](double cost, double, nk::Random&) { return cost; };
  const Distortion noisy = [](double cost, double scale, nk::Random& random) {
    return cost + 0.05 * scale * random.normal();
  };
  const Distortion rounded = [](double cost, double scale, nk::Random&) {
    return 0.1 * scale * std::round(cost / (0.1 * scale));
  };
  const nk::Coordinated coordinated{.budget = 20'000};
  const nk::Independent lone_player{.noise = 1};
  std::vector<Problem> problems;
  for (Index seed = settings.first_seed; seed < settings.first_seed + 3 * settings.seed_count;
       ++seed) {
    const games::Known planted = games::random_game(Kind::strongly_monotone, seed);
    const games::Known oligopoly = make_oligopoly(seed, 4);
    problems.insert(problems.end(),
                    {make_noisy_problem(planted, noisy, coordinated, seed),
                     make_noisy_problem(planted, exact, nk::Independent{}, seed),
                     make_noisy_problem(planted, rounded, coordinated, seed),
                     make_noisy_problem(make_zero_sum_game(seed), noisy, coordinated, seed),
                     make_noisy_problem(oligopoly, noisy, coordinated, seed),
                     make_noisy_problem(oligopoly, exact, lone_player, seed),
                     make_noisy_problem(oligopoly, rounded, lone_player, seed),
                     make_noisy_problem(make_oligopoly(seed, 40), exact,
                                        nk::Coordinated{.budget = 2000}, seed, 2000),
                     make_tracking_problem(seed)});
  }
  return problems;
}

constexpr Index never = Index{1} << 40;

std::vector<Variant> list_exact_variants() {
  return {
      {"Jumps to best responses", [](Parameters& p) { p.run.uses_best_responses = false; }},
      {"Newton steps", [](Parameters& p) { p.run.uses_newton_steps = false; }},
      {"Checks before settling", [](Parameters& p) { p.run.first_check_blocks = never; }},
      {"Estimate of the units", [](Parameters& p) { p.run.unit_estimation_rounds = never; }},
      {"Estimate of the prices' units", [](Parameters& p) { p.run.max_price_unit = 0; }},
      {"Sequential blocks", [](Parameters& p) { p.schedule.sequential_block_count = 0; }},
      {"Hadamard blocks", [](Parameters& p) { p.schedule.sequential_block_count = never; }},
      {"Widening of a flat probe", [](Parameters& p) { p.probe.max_widening = 1; }},
      {"Long steps in a descent", [](Parameters& p) { p.secant.descent_alignment = infinity; }},
      {"Anchoring", [](Parameters& p) { p.secant.anchoring_time = infinity; }},
      {"Restarts at the mean", [](Parameters& p) { p.secant.cycling_distance = 0; }},
      {"Halving at a kink", [](Parameters& p) { p.secant.kink_balance = 1e-300; }},
      {"Slow change of step sizes", [](Parameters& p) { p.secant.growth_time = infinity; }},
      {"Forgetting under a steady gradient", [](Parameters& p) { p.secant.steady_change = 0; }},
      {"Fast growth far from 0", [](Parameters& p) { p.secant.distant_units = infinity; }},
      {"Short first step on a takeover",
       [](Parameters& p) { p.secant.takeover_rounds = infinity; }},
      {"Scale from the cost's size", [](Parameters& p) { p.secant.max_scale_ratio = 1; }},
      {"Settling in two windows", [](Parameters& p) { p.settling.confirmation_time = infinity; }},
      {"Staying settled", [](Parameters& p) { p.settling.max_drift = -1; }},
      {"Stagnation test", [](Parameters& p) { p.settling.stagnation_cost = infinity; }}};
}

std::vector<Variant> list_noisy_variants() {
  return {{"Repeated noise measurements", [](Parameters& p) { p.run.noise_delay = never; }},
          {"Estimate of the prices' units", [](Parameters& p) { p.run.max_price_unit = 0; }},
          {"Warm start of coordination", [](Parameters& p) { p.schedule.warm_start_length = -1; }},
          {"Short first step on a takeover",
           [](Parameters& p) { p.secant.takeover_rounds = infinity; }},
          {"Probe width from the noise", [](Parameters& p) { p.schedule.min_noise_factor = 1; }},
          {"Widening of a flat probe", [](Parameters& p) { p.probe.max_widening = 1; }},
          {"Dither", [](Parameters& p) { p.probe.dither = 0; }},
          {"Control variate", [](Parameters& p) { p.estimator.control_variate_memory = infinity; }},
          {"Reset of the control variate",
           [](Parameters& p) { p.estimator.max_residual_ratio = infinity; }},
          {"Dual averaging at bounds", [](Parameters& p) { p.adaptive.residual_memory = 0; }},
          {"Limit on the growth of steps", [](Parameters& p) { p.adaptive.min_size_ratio = 1; }},
          {"Growth under a steady gradient", [](Parameters& p) { p.adaptive.steady_change = 0; }},
          {"Previous epoch's noise", [](Parameters& p) { p.adaptive.earlier_fraction = 0; }},
          {"Growth of the damping", [](Parameters& p) { p.adaptive.damping_growth = 0; }},
          {"Least scale on a bound", [](Parameters& p) { p.adaptive.min_bound_scale = 0; }},
          {"Least scale under assumed noise",
           [](Parameters& p) { p.adaptive.min_assumed_noise_scale = 0; }},
          {"Least scale for tracking",
           [](Parameters& p) { p.adaptive.min_tracking_scale = p.adaptive.min_scale; }}};
}

void print_table(const char* title, const std::vector<Problem>& problems,
                 const std::vector<Variant>& variants, const Settings& settings) {
  const auto run_all = [&](const Parameters& parameters) {
    std::vector<ablation::Run> runs;
    runs.reserve(problems.size());
    for (const Problem& problem : problems) {
      runs.push_back(problem(parameters));
    }
    return runs;
  };
  ablation::print_header(title);
  const std::vector<ablation::Run> reference = run_all({});
  ablation::print_row("Nothing", reference, reference);
  for (const Variant& variant : variants) {
    if (variant.name.contains(settings.variant)) {
      Parameters parameters;
      variant.switch_off(parameters);
      ablation::print_row(variant.name, reference, run_all(parameters));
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
                        print_table("learn, exact costs", make_exact_problems(settings),
                                    list_exact_variants(), settings);
                        print_table("learn, inexact gradients", make_noisy_problems(settings),
                                    list_noisy_variants(), settings);
                      });
}

// Switches off each method of `solve` and each guard of the equilibrium check in turn.

#include <algorithm>
#include <functional>
#include <nashkit/detail/analysis/constrained_responses.hpp>
#include <nashkit/detail/analysis/solver/solver.hpp>
#include <nashkit/learn.hpp>

#include "benchmarks/ablation/paired_comparison.hpp"
#include "benchmarks/support/measure.hpp"
#include "examples/simulators/power_network.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/families/families.hpp"
#include "tests/support/families/solver_families.hpp"
#include "tests/support/gnep_problems.hpp"
#include "tests/support/large_games.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;
using Parameters = nk::detail::SolverParameters;

struct Settings {
  Index first_seed = 5000;
  Index count = 12;
  std::vector<std::string> variants{""};
  std::vector<std::string> problems{""};
  std::vector<std::string> skipped;
  std::vector<std::string> always_off;
  Index verbosity = 0;
};

/// The default solver without the method `name`, or with parameters that `disable` has changed.
struct Variant {
  std::string_view name;
  void (*disable)(Parameters&) = nullptr;
};

struct Configuration {
  void switch_off(const Variant& variant) {
    std::erase_if(methods, [&](const auto& method) { return method.name == variant.name; });
    if (variant.disable != nullptr) {
      variant.disable(parameters);
    }
  }

  [[nodiscard]] nk::Outcome solve(const nk::detail::ErasedGame& game, const Vector& start) {
    nk::detail::Solver solver{game, {.start = start}, {}, parameters, methods};
    nk::Outcome outcome = solver.run();
    used_methods.clear();
    for (std::size_t index = 0; index < methods.size(); ++index) {
      if (solver.usages()[index].run_count > 0) {
        used_methods.push_back(methods[index].name);
      }
    }
    return outcome;
  }

  std::vector<nk::detail::SolverMethod> methods{nk::detail::solver_methods::table.begin(),
                                                nk::detail::solver_methods::table.end()};
  std::vector<std::string_view> used_methods;  ///< In the last run.
  Parameters parameters;
};

struct Problem {
  std::string group;
  Index seed;
  std::function<ablation::Run(Configuration&)> run;
};

constexpr double min_loss = 1e-7;

/// A run is right if it has the expected status, and the error is within the family's accuracy.
void add_family(std::vector<Problem>& problems, const games::Family& family,
                const Settings& settings) {
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.count; ++seed) {
    const auto run = [&family, instance = games::generate_instance(family, seed)](
                         Configuration& configuration) {
      const nk::Outcome outcome =
          configuration.solve(nk::detail::erase_game(instance.game), instance.start);
      const games::Grade grade{family, instance, outcome};
      return ablation::Run{.is_right = grade.is_right && (outcome.status == nk::Status::converged ||
                                                          outcome.status == family.expected_status),
                           .is_false_claim = grade.is_false_claim || grade.is_error_understated,
                           .loss = std::clamp(grade.error, min_loss, 1.0),
                           .work = static_cast<double>(outcome.rounds)};
    };
    problems.push_back({.group = std::string{family.name}, .seed = seed, .run = run});
  }
}

/// Published problems from random starts near the published ones. The loss is the largest gain or
/// violation.
void add_generalized_problems(std::vector<Problem>& problems, const Settings& settings) {
  for (const gnep::Problem& problem : gnep::make_problems()) {
    for (Index seed = settings.first_seed; seed < settings.first_seed + (settings.count + 3) / 4;
         ++seed) {
      const auto run = [problem, seed](Configuration& configuration) {
        const auto game = gnep::make_game(problem);
        nk::Random random{seed};
        const nk::Outcome outcome = configuration.solve(
            nk::detail::erase_game(game),
            problem.start + games::draw_uniform(random, game.dimension(), 0, 1) *
                                games::draw_log_uniform(random, 0.1, 10));
        const nk::Gap gap = nk::gap(game, outcome.profile);
        const double loss = std::clamp(std::max(gap.largest_gain(), gap.violation), min_loss, 1.0);
        const bool has_converged = outcome.status == nk::Status::converged;
        return ablation::Run{.is_right = has_converged && loss < 1e-4,
                             .is_false_claim = has_converged && loss > 1e-3,
                             .loss = loss,
                             .work = static_cast<double>(outcome.rounds)};
      };
      problems.push_back(
          {.group = "generalized " + std::string{problem.name}, .seed = seed, .run = run});
    }
  }
}

/// Player 0 is moved from the equilibrium. A run is right if it finds 90% of the gain of returning.
void add_planted_gains(std::vector<Problem>& problems, const games::Family& family,
                       const Settings& settings) {
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.count; ++seed) {
    const games::Instance instance = games::generate_instance(family, seed);
    const games::PlantedGain planted{instance, nk::Random{seed}};
    const auto run = [instance, planted](Configuration& configuration) {
      nk::detail::ErasedGame game = nk::detail::erase_game(instance.game);
      game.gradient = {};
      nk::detail::GameOracle oracle{game};
      const double gain =
          nk::detail::ConstrainedResponses{oracle, planted.profile,
                                           nk::detail::estimate_units(oracle, planted.profile),
                                           configuration.parameters.check.response}
              .measure_gain(0)
              .gain;
      return ablation::Run{.is_right = gain >= 0.9 * planted.gain,
                           .loss = std::clamp(1 - gain / planted.gain, 1e-4, 1.0),
                           .work = static_cast<double>(oracle.rounds())};
    };
    if (planted.gain > 1e-12 && planted.gain < 1e2) {
      problems.push_back({.group = "gap " + std::string{family.name}, .seed = seed, .run = run});
    }
  }
}

std::vector<Problem> make_family_problems(decltype(&add_family) add, const Settings& settings) {
  std::vector<Problem> problems;
  for (const games::Family& family : games::families) {
    add(problems, family, settings);
  }
  for (const games::Family& family : games::solver_families) {
    add(problems, family, settings);
  }
  return problems;
}

/// The work of a large problem is its CPU time.
template <class Game>
ablation::Run time_solve(Configuration& configuration, const Game& game) {
  const double start = support::cpu_seconds();
  const nk::Outcome outcome = configuration.solve(nk::detail::erase_game(game), {});
  return {.is_right = outcome.status == nk::Status::converged,
          .work = support::cpu_seconds() - start};
}

std::vector<Problem> make_large_problems(const Settings& settings) {
  std::vector<Problem> problems;
  for (Index seed = settings.first_seed; seed < settings.first_seed + (settings.count + 3) / 4;
       ++seed) {
    problems.push_back({"large dense", seed, [seed](Configuration& configuration) {
                          const games::LinearQuadraticGame data{100, nk::Random{seed}};
                          return time_solve(configuration, data.make_game());
                        }});
    problems.push_back({"large dispatch", seed, [seed](Configuration& configuration) {
                          const auto network =
                              power::generate_network(12, 18, 14, nk::Random{seed});
                          return time_solve(configuration, power::make_dispatch_game(network));
                        }});
    problems.push_back({"large traffic", seed, [seed](Configuration& configuration) {
                          const auto network =
                              games::generate_traffic_network(5, 4, nk::Random{seed});
                          return time_solve(configuration, network.make_game());
                        }});
    problems.push_back({"large sparse", seed, [seed](Configuration& configuration) {
                          return time_solve(
                              configuration,
                              games::generate_sparse_game(3000, nk::Random{seed}).game);
                        }});
  }
  return problems;
}

std::vector<Variant> make_small_variants() {
  std::vector<Variant> variants{
      {"plateau doubling", [](Parameters& p) { p.anderson.plateau_change = 0; }},
      {"multiplier secants", [](Parameters& p) { p.anderson.max_multiplier_secants = 0; }},
      {"acceleration of Newton steps", [](Parameters& p) { p.newton.memory = 0; }},
      {"proximal term", [](Parameters& p) { p.newton.max_failures = 1; }},
      {"check: early end of a search",
       [](Parameters& p) { p.check.decisive_distance = nk::infinity; }},
      {"check: cost polls", [](Parameters& p) { p.check.polls_costs = false; }},
      {"check: gradient polls", [](Parameters& p) { p.check.polls_gradient = false; }},
      {"check: Newton step", [](Parameters& p) { p.check.uses_newton_step = false; }},
      {"check: sensitivity", [](Parameters& p) { p.check.measures_sensitivity = false; }},
      {"response: penalty detection",
       [](Parameters& p) { p.check.response.detects_penalty = false; }},
      {"response: plateau samples",
       [](Parameters& p) { p.check.response.samples_plateau = false; }},
      {"response: projected gradient",
       [](Parameters& p) { p.check.response.uses_projected_gradient = false; }},
      {"response: bundle method", [](Parameters& p) { p.check.response.max_bundle_dimension = 0; }},
      {"response: domain extension",
       [](Parameters& p) { p.check.response.extends_domain = false; }}};
  for (Index position = 0; const auto& method : nk::detail::solver_methods::table) {
    variants.insert(variants.begin() + position++, {.name = method.name});
  }
  return variants;
}

std::vector<Variant> make_large_variants() {
  return {
      {"Schur iteration",
       [](Parameters& p) {
         p.newton.linearization.sparse.max_operations_per_entry = nk::infinity;
       }},
      {"dense matrices", [](Parameters& p) { p.newton.linearization.min_density = nk::infinity; }},
      {"acceleration of Newton steps", [](Parameters& p) { p.newton.memory = 0; }},
      {"Newton, for many rows"},
      {"Newton"}};
}

bool contains_any(std::string_view name, const std::vector<std::string>& parts) {
  return std::ranges::any_of(parts, [&](const std::string& part) { return name.contains(part); });
}

/// Lists the runs whose grade differs from that in `reference`.
void print_changes(const std::vector<Problem>& problems,
                   const std::vector<ablation::Run>& reference,
                   const std::vector<ablation::Run>& runs, const Settings& settings) {
  for (std::size_t k = 0; k < runs.size() && settings.verbosity > 0; ++k) {
    if (runs[k].is_right != reference[k].is_right ||
        runs[k].is_false_claim != reference[k].is_false_claim) {
      fmt::print("    {}, seed {}: {}{}, loss {:.0e}, work {:.3g}\n", problems[k].group,
                 problems[k].seed, runs[k].is_right ? "right" : "not right",
                 runs[k].is_false_claim ? ", false claim" : "", runs[k].loss, runs[k].work);
    }
  }
}

void compare_variants(std::string_view title, std::vector<Problem> problems,
                      const std::vector<Variant>& variants, const Settings& settings) {
  std::erase_if(problems, [&](const Problem& problem) {
    return !contains_any(problem.group, settings.problems) ||
           contains_any(problem.group, settings.skipped);
  });
  if (problems.empty()) {
    return;
  }
  ablation::print_header(title);
  std::vector<ablation::Run> reference;
  std::vector<std::vector<std::string_view>> used_methods;
  Configuration base;
  for (const Variant& variant : variants) {
    if (std::ranges::contains(settings.always_off, variant.name)) {
      base.switch_off(variant);
    }
  }
  for (const Problem& problem : problems) {
    reference.push_back(problem.run(base));
    used_methods.push_back(base.used_methods);
  }
  ablation::print_row("nothing", reference, reference);
  print_changes(problems, std::vector(problems.size(), ablation::Run{.is_right = true}), reference,
                settings);
  for (const Variant& variant : variants) {
    if (contains_any(variant.name, settings.variants) &&
        !std::ranges::contains(settings.always_off, variant.name)) {
      Configuration configuration = base;
      configuration.switch_off(variant);
      std::vector<ablation::Run> runs = reference;
      for (std::size_t k = 0; k < problems.size(); ++k) {
        // Removing a method that did not run changes nothing.
        if (variant.disable != nullptr || std::ranges::contains(used_methods[k], variant.name)) {
          runs[k] = problems[k].run(configuration);
        }
      }
      ablation::print_row(variant.name, reference, runs);
      print_changes(problems, reference, runs, settings);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "Switches off each method of solve and each guard of the check in turn.",
      {{"--first-seed", &settings.first_seed, "The seed of the first game"},
       {"--count", &settings.count, "Games in each family"},
       {"--variants", &settings.variants, "Parts of the names of the variants to run"},
       {"--problems", &settings.problems, "Parts of the names of the problems to run"},
       {"--skip", &settings.skipped, "Parts of the names of the problems to leave out"},
       {"--always-off", &settings.always_off, "The names of variants that apply to every row"},
       {"--verbosity", &settings.verbosity, "1 lists the runs whose grade changes"}},
      [&] {
        support::check_option(settings.count >= 1, "--count is {}; it must be at least 1",
                              settings.count);
        std::vector<Problem> problems = make_family_problems(add_family, settings);
        add_generalized_problems(problems, settings);
        std::vector<Variant> variants = make_small_variants();
        compare_variants("solve on small games (work: rounds)", std::move(problems), variants,
                         settings);
        std::erase_if(variants,
                      [](const Variant& variant) { return !variant.name.starts_with("response"); });
        compare_variants("gap (work: rounds)", make_family_problems(add_planted_gains, settings),
                         variants, settings);
        compare_variants("solve on large games (work: CPU time)", make_large_problems(settings),
                         make_large_variants(), settings);
      });
}

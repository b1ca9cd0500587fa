// Switches off each trial policy, model and guard of the search in turn.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <functional>
#include <memory>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/search.hpp>
#include <string>
#include <vector>

#include "benchmarks/ablation/held_out_problems.hpp"
#include "benchmarks/ablation/paired_comparison.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/closed_form_problems.hpp"
#include "tests/support/design/hard_families.hpp"
#include "tests/support/design/monomials.hpp"
#include "tests/support/design/reference.hpp"

namespace {

namespace nk = nashkit;
using design::Searcher;
using nk::Index;
using Parameters = nk::detail::SearchParameters;

constexpr double right_gap = 0.02;
constexpr double negligible_gap = 0.002;
constexpr double wrong_answer_gap = 0.1;  // for the families that have only a pass or fail check

/// A variant runs only on the tasks that share a scope with it.
enum Scope : std::uint8_t { front = 1, model = 2, constraint = 4, noise = 8 };

struct Task {
  std::string name;
  int scopes;
  bool is_held_out;
  std::function<ablation::Run(const Searcher&)> run;
};

struct Variant {
  std::string name;
  Scope scope;
  void (*switch_off)(Parameters&);
};

std::vector<Variant> list_variants() {
  // clang-format off
  return {
      {"Noise tests", noise, [](Parameters& p) { p.planner.noise_test_share = 0; }},
      {"Confirmation of the answer", model, [](Parameters& p) { p.planner.confirmation_share = 0; }},
      {"Feasibility trials", constraint, [](Parameters& p) { p.planner.feasibility_share = 0; }},
      {"Tie tests", front, [](Parameters& p) { p.planner.tie_test_share = 0; }},
      {"Extreme point trials", front, [](Parameters& p) { p.planner.extreme_point_share = 0; }},
      {"Front exploration", front, [](Parameters& p) { p.planner.front_exploration_share = 0; }},
      {"Constraint tests", constraint, [](Parameters& p) { p.planner.constraint_test_share = 0; }},
      {"Trials at an uncertain incumbent", front, [](Parameters& p) { p.criterion.incumbent_share = 0; }},
      {"Exploration when certain", model, [](Parameters& p) { p.criterion.exploration_share = 0; }},
      {"Squared exponential kernel", model, [](Parameters& p) { p.model.uses_squared_exponential = false; }},
      {"Second process for the noise", noise, [](Parameters& p) { p.model.mean.uses_dispersion_process = false; }},
      {"Log inputs", model, [](Parameters& p) { p.model.uses_log_inputs = false; }},
      {"Log outputs", model, [](Parameters& p) { p.model.uses_log_outputs = false; }},
      {"Exact polynomials", model, [](Parameters& p) { p.model.uses_polynomials = false; }},
      {"Rough kernel", model, [](Parameters& p) { p.model.uses_rough_kernel = false; }},
      {"Penalties for each observation", model, [](Parameters& p) { p.model.reversed_skew_penalty = p.model.log_inputs_penalty = 0; }},
      {"Penalty on excess precision", model, [](Parameters& p) { p.model.excess_precision_weight = 0; }},
      {"Leave-one-out inflation", model, [](Parameters& p) { p.model.max_squared_error = 0; }},
      {"Hyperparameter inflation", model, [](Parameters& p) { p.model.hyperparameter_inflation = 0; }},
      {"Heavy-tailed paths", model, [](Parameters& p) { p.model.path_log_scale_deviation = 0; }},
      {"Dominance tolerance", front, [](Parameters& p) { p.candidates.dominance_tolerance_scale = 0; }},
      {"Corner readings", front, [](Parameters& p) { p.candidates.uses_corner_readings = false; }},
      {"Nadir anchors", front, [](Parameters& p) { p.candidates.uses_anchors = false; }},
      {"Anchor restarts", front, [](Parameters& p) { p.candidates.uses_anchor_restarts = false; }},
      {"Partial moves", front, [](Parameters& p) { p.candidates.uses_partial_moves = false; }},
      {"Boundary samples", front, [](Parameters& p) { p.candidates.uses_boundary_samples = false; }},
      {"Dominating rows", front, [](Parameters& p) { p.candidates.uses_dominating_rows = false; }},
      {"Shifted constraint boundaries", constraint, [](Parameters& p) { p.candidates.uses_shifted_boundaries = false; }},
      {"Descents from infeasible readings", constraint, [](Parameters& p) { p.candidates.uses_infeasible_starts = false; }},
      {"Feasible improvements", constraint, [](Parameters& p) { p.candidates.uses_feasible_improvements = false; }}};
  // clang-format on
}

ablation::Run judge_gap(double gap, double uncertainty) {
  return {.is_right = gap <= right_gap,
          .is_false_claim = gap > right_gap && gap > 3 * uncertainty,
          .loss = std::max(gap, negligible_gap)};
}

Task make_design_task(const design::Problem& problem, bool is_copula, bool is_held_out,
                      std::uint64_t seed) {
  const auto run = [=, reference = std::make_shared<design::Reference>(problem, is_copula)](
                       const Searcher& search) {
    const nk::SearchResult result =
        search(problem.function, nk::Box{problem.lower, problem.upper},
               is_copula ? nk::Solution{nk::CopulaKalaiSmorodinsky{}} : nk::KalaiSmorodinsky{},
               {.evaluations = 16 + 4 * problem.lower.size(),
                .seed = seed,
                .constraints = problem.constraint_count});
    return judge_gap(reference->compute_gap(result.point), result.uncertainty);
  };
  return {
      .name = problem.name + (is_copula ? ", copula" : ""),
      .scopes = model | (is_copula ? 0 : +front) | (problem.constraint_count > 0 ? +constraint : 0),
      .is_held_out = is_held_out,
      .run = run};
}

std::vector<Task> list_tasks(std::uint64_t seed) {
  std::vector<Task> tasks;
  for (const design::Problem& problem : design::list_held_out_problems()) {
    tasks.push_back(make_design_task(problem, /*is_copula=*/false, /*is_held_out=*/true, seed));
  }
  for (std::size_t kind = 0; kind < design::stress_limit_names.size(); ++kind) {
    const auto limit = static_cast<design::StressLimit>(kind);
    tasks.push_back(make_design_task(design::make_monomial_problem(limit, 100 * seed + kind),
                                     /*is_copula=*/kind == 0, /*is_held_out=*/false, seed));
  }
  for (const problems::Framed& problem : problems::framed()) {
    const auto run = [=](const Searcher& search) {
      const nk::SearchResult result =
          search(problem.function, design::make_cube(problem.dimension), nk::KalaiSmorodinsky{},
                 {.evaluations = problem.evaluations, .seed = seed});
      return judge_gap(problem.gap(result.point), result.uncertainty);
    };
    if (problem.name == "zdt1" || problem.name == "triangle") {
      tasks.push_back({.name = problem.name, .scopes = front, .is_held_out = false, .run = run});
    }
  }
  const std::vector<design::Family> families = design::list_hard_families();
  for (const auto& [name, scopes] :
       std::vector<std::pair<std::string, int>>{{"small ball", constraint},
                                                {"clipped constraint", constraint},
                                                {"flag constraint", constraint},
                                                {"detached region", constraint},
                                                {"threshold", model | noise},
                                                {"steep end", model | front},
                                                {"zero-inflated noise", noise},
                                                {"outliers", noise}}) {
    const auto run = [seed, family = *std::ranges::find(families, name, &design::Family::name)](
                         const Searcher& search) {
      const design::CheckedRun checked = family.run(search, seed);
      return judge_gap(checked.is_right ? 0 : wrong_answer_gap, checked.result.uncertainty);
    };
    tasks.push_back({.name = name + " family", .scopes = scopes, .is_held_out = false, .run = run});
  }
  return tasks;
}

struct Settings {
  Index seeds = 4;
  Index first_seed = 1001;
  Index paths = 256;
  std::vector<std::string> only;
  bool verbose = false;
};

ablation::Run run_task(const Task& task, const Variant* variant, const Settings& settings) {
  Searcher search{.adjust_options = [&](nk::SearchOptions options) {
    options.criterion = nk::KnowledgeGradient{.paths = settings.paths};
    return options;
  }};
  if (variant != nullptr) {
    variant->switch_off(search.parameters);
  }
  const std::clock_t start = std::clock();
  ablation::Run run = task.run(search);
  run.work = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (settings.verbose) {
    fmt::print(stderr, "{};{};{:d};{:d};{:.4f};{:.3f}\n", variant != nullptr ? variant->name : "",
               task.name, task.is_held_out, run.is_false_claim, run.loss, run.work);
  }
  return run;
}

/// The paired runs of one variant.
struct Comparison {
  std::vector<ablation::Run> reference;
  std::vector<ablation::Run> variant;
};

void run_ablation(const Settings& settings) {
  std::vector<Variant> variants = list_variants();
  std::erase_if(variants, [&](const Variant& variant) {
    return !settings.only.empty() && !std::ranges::contains(settings.only, variant.name);
  });
  std::vector<Comparison> all(variants.size());
  std::vector<Comparison> held_out(variants.size());
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seeds; ++seed) {
    for (const Task& task : list_tasks(seed)) {
      const ablation::Run reference = run_task(task, nullptr, settings);
      for (std::size_t index = 0; index < variants.size(); ++index) {
        if ((task.scopes & variants[index].scope) == 0) {
          continue;
        }
        const ablation::Run run = run_task(task, &variants[index], settings);
        all[index].reference.push_back(reference);
        all[index].variant.push_back(run);
        if (task.is_held_out) {
          held_out[index].reference.push_back(reference);
          held_out[index].variant.push_back(run);
        }
      }
    }
  }
  const auto print_table = [&](const char* title, const std::vector<Comparison>& comparisons) {
    ablation::print_header(title);
    for (std::size_t index = 0; index < variants.size(); ++index) {
      if (comparisons[index].variant.size() > 1) {
        ablation::print_row(variants[index].name, comparisons[index].reference,
                            comparisons[index].variant);
      }
    }
  };
  print_table("Search: all problems", all);
  print_table("Search: held-out published problems", held_out);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "Switches off each trial policy, model and guard of the search in turn",
      {{"--seeds", &settings.seeds, "Runs of each problem or family"},
       {"--first-seed", &settings.first_seed, "The seed of the first run"},
       {"--paths", &settings.paths, "The sample paths of each step"},
       {"--only", &settings.only, "Only the variants with these names"},
       {"--verbose", &settings.verbose, "Print each run"}},
      [&] {
        support::check_option(settings.seeds >= 1, "--seeds is {}; it must be at least 1",
                              settings.seeds);
        run_ablation(settings);
      });
}

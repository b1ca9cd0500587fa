// The gaps and the intervals of the search on stochastic simulators whose means are known.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <nashkit/search.hpp>
#include <numeric>
#include <string>
#include <vector>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/design/reference.hpp"
#include "tests/support/design/stochastic_families.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;

constexpr double interval_half_width = 1.96;
constexpr double right_gap = 0.02;

struct Settings {
  Index seeds = 10;
  Index first_seed = 101;
  std::vector<std::string> only;
  bool verbose = false;
};

/// The runs of one family.
struct Tally {
  std::vector<double> gaps;
  std::vector<double> uncertainties;
  std::vector<double> design_gaps;
  Index interval_count = 0;
  Index covered_count = 0;
  Index overconfident_count = 0;
  Index limit_count = 0;
  Index met_limit_count = 0;
  double step_seconds = 0;
};

Index count_constraints(const design::StochasticProblem& problem) {
  return std::ranges::count_if(problem.options.objectives, &nk::Output::is_constraint);
}

/// The problem of the exact means, in standard form.
design::Problem make_exact_problem(const design::StochasticProblem& problem) {
  const auto function = [=](nk::VectorView x) {
    Vector values = problem.compute_means(x);
    for (Index k = 0; k < std::ssize(problem.options.targets); ++k) {
      values[k] = std::pow(values[k] - problem.options.targets[k], 2);
    }
    for (Index k = 0; k < std::ssize(problem.options.objectives); ++k) {
      values[k] -= problem.options.objectives[k].limit;
    }
    return values;
  };
  return {.name = "",
          .lower = Vector::Zero(problem.dimension),
          .upper = Vector::Ones(problem.dimension),
          .function = function,
          .constraint_count = count_constraints(problem)};
}

/// Counts the 95% intervals of the answer's noisy outputs that hold the exact mean.
void tally_intervals(const design::StochasticProblem& problem, const nk::SearchResult& result,
                     Tally& tally) {
  const Vector means = problem.compute_means(result.point);
  const auto add_interval = [&](double value, double lower, double upper) {
    ++tally.interval_count;
    tally.covered_count += lower <= value && value <= upper ? 1 : 0;
  };
  const auto add_estimate = [&](double value, double estimate, double deviation) {
    add_interval(value, estimate - interval_half_width * deviation,
                 estimate + interval_half_width * deviation);
  };
  const Vector reading = problem(result.point, 0);
  for (Index k = 0; k < result.objectives.size(); ++k) {
    if (!result.errors.empty()) {
      add_interval(means[k] - problem.options.targets[k], result.errors[k].lower,
                   result.errors[k].upper);
    } else if (reading[k] != means[k]) {
      add_estimate(means[k], result.objectives[k], result.deviations[k]);
    }
  }
  if (result.constraints.size() > 0) {
    const double mean = means[means.size() - 1];
    add_estimate(mean, result.constraints[0], result.constraint_deviations[0]);
    ++tally.limit_count;
    tally.met_limit_count += mean <= problem.options.objectives.back().limit +
                                         interval_half_width * result.constraint_deviations[0]
                                 ? 1
                                 : 0;
  }
}

void run_seed(const design::StochasticFamily& family, std::uint64_t seed, bool is_verbose,
              Tally& tally) {
  nk::Random random{seed, 'p'};
  design::StochasticProblem problem = family.draw(random);
  nk::SearchOptions& options = problem.options;
  options.seed = seed;
  // Plain KS between ten squared errors rests on a nadir that no reference can locate.
  const bool is_copula = !options.targets.empty();
  const nk::Solution solution =
      is_copula ? nk::Solution{nk::CopulaKalaiSmorodinsky{}} : nk::KalaiSmorodinsky{};
  const design::Reference reference{make_exact_problem(problem), is_copula};
  const double start = support::cpu_seconds();
  const nk::SearchResult result = nk::search(problem, problem.get_box(), solution, options);
  tally.step_seconds += (support::cpu_seconds() - start) / static_cast<double>(options.evaluations);
  const double gap = reference.compute_gap(result.point);
  tally.gaps.push_back(gap);
  tally.uncertainties.push_back(result.uncertainty);
  tally.overconfident_count += gap > std::max(right_gap, 3 * result.uncertainty) ? 1 : 0;
  tally_intervals(problem, result, tally);
  options.initial = options.evaluations;
  tally.design_gaps.push_back(
      reference.compute_gap(nk::search(problem, problem.get_box(), solution, options).point));
  if (is_verbose) {
    fmt::print(stderr,
               "{}, seed {}: gap {:.3f}, uncertainty {:.3f}, design's gap {:.3f}, point {}\n  "
               "means {}, estimates {} {}, deviations {} {}\n",
               family.name, seed, gap, result.uncertainty, tally.design_gaps.back(),
               nk::to_string(result.point), nk::to_string(problem.compute_means(result.point)),
               nk::to_string(result.objectives), nk::to_string(result.constraints),
               nk::to_string(result.deviations), nk::to_string(result.constraint_deviations));
  }
}

std::string summarize(const std::vector<double>& values) {
  return fmt::format(
      "{:.3f} ({:.3f})", support::median(values),
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()));
}

/// The mean time of a step after 3,000 results of the levee, which has an exact and a noisy output.
void time_large_step(Index point_count) {
  constexpr Index result_count = 3000;
  constexpr Index step_count = 2;
  nk::Random random{1};
  const design::StochasticProblem problem = design::draw_levee(random);
  const nk::Matrix design =
      nk::Matrix::NullaryExpr(point_count, problem.dimension, [&] { return random.uniform(); });
  const nk::Matrix points = design.replicate(result_count / point_count, 1);
  nk::Matrix outputs(result_count, 2);
  for (Index row = 0; row < result_count; ++row) {
    outputs.row(row) = problem(points.row(row), row);
  }
  nk::Search search{
      problem.get_box(), nk::KalaiSmorodinsky{}, {.evaluations = result_count + step_count}};
  search.tell_all(points, outputs);
  const double start = support::cpu_seconds();
  for (Index step = 0; step < step_count; ++step) {
    const nk::Trial trial = search.ask();
    search.tell(trial.id, problem(trial.point, trial.seed));
  }
  fmt::print("A step with {} results at {} points takes {:.2f} s.\n", result_count, point_count,
             (support::cpu_seconds() - start) / step_count);
}

void run_families(const Settings& settings) {
  std::vector<design::StochasticFamily> families = design::list_stochastic_families();
  families.push_back({.name = "epidemic", .is_held_out = false, .draw = design::draw_epidemic});
  fmt::print(
      "| Family | Held out | Gap | Uncertainty | Design's gap | Covered | Overconfident | Limit "
      "met | Step, s |\n"
      "|---|---|---|---|---|--:|--:|--:|--:|\n");
  for (const design::StochasticFamily& family : families) {
    if (!settings.only.empty() && !std::ranges::contains(settings.only, family.name)) {
      continue;
    }
    Tally tally;
    for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seeds; ++seed) {
      run_seed(family, seed, settings.verbose, tally);
    }
    fmt::print(
        "| {} | {} | {} | {} | {} | {}/{} | {}/{} | {} | {:.3f} |\n", family.name,
        family.is_held_out ? "yes" : "no", summarize(tally.gaps), summarize(tally.uncertainties),
        summarize(tally.design_gaps), tally.covered_count, tally.interval_count,
        tally.overconfident_count, settings.seeds,
        tally.limit_count > 0 ? fmt::format("{}/{}", tally.met_limit_count, tally.limit_count) : "",
        tally.step_seconds / static_cast<double>(settings.seeds));
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "The gaps and intervals of the search on stochastic simulators",
      {{"--seeds", &settings.seeds, "Runs of each family"},
       {"--first-seed", &settings.first_seed, "The seed of the first run"},
       {"--only", &settings.only, "Only the families with these names, or large for the timing"},
       {"--verbose", &settings.verbose, "Print each run"}},
      [&] {
        support::check_option(settings.seeds >= 1, "--seeds is {}; it must be at least 1",
                              settings.seeds);
        run_families(settings);
        if (settings.only.empty() || std::ranges::contains(settings.only, "large")) {
          for (const Index point_count : {100, 1000}) {
            time_large_step(point_count);
          }
        }
      });
}

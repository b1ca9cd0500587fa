// `solve` on games with random costs: the truth of its error bound, its plays beside tuned
// stochastic approximation, and its gain from threads.

#include <algorithm>
#include <chrono>
#include <map>
#include <nashkit/learn.hpp>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/stochastic_games.hpp"

namespace {

namespace nk = nashkit;
using games::StochasticFamily;
using games::StochasticInstance;
using nk::Index;
using nk::Vector;

struct Settings {
  Index seeds = 30;
  Index first_seed = 0;
  std::string family;

  [[nodiscard]] bool selects(const StochasticFamily& candidate) const {
    return candidate.name.starts_with(family);
  }
};

/// Even seeds have the default tolerance, and odd ones a tolerance that many runs can meet.
void print_coverage(const Settings& settings, const StochasticFamily& family,
                    bool has_own_generator) {
  std::vector<double> errors;
  std::vector<double> bounds;
  Index converged_count = 0;
  Index false_count = 0;
  Index covered_count = 0;
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seeds; ++seed) {
    const StochasticInstance instance = family.make_instance(seed);
    const double tolerance = seed % 2 == 0 ? nk::SolveOptions{}.tolerance : 0.05;
    const nk::Outcome outcome =
        nk::solve(instance.make_game(has_own_generator, seed),
                  {.seed = static_cast<std::uint64_t>(seed), .tolerance = tolerance});
    const double size = instance.solution.norm();
    errors.push_back((outcome.profile - instance.solution).norm() / size);
    bounds.push_back(outcome.error / size);
    const bool is_converged = outcome.status == nk::Status::converged;
    converged_count += is_converged ? 1 : 0;
    false_count += is_converged && errors.back() > tolerance ? 1 : 0;
    covered_count += errors.back() <= bounds.back() ? 1 : 0;
  }
  fmt::print("| {} | {} | {} | {} | {} | {} | {:.1e} | {:.1f} |\n", family.name,
             has_own_generator ? "own generator" : "`Random&`", converged_count, false_count,
             std::ranges::count_if(bounds, [](double bound) { return bound < nk::infinity; }),
             covered_count, support::median(errors),
             support::median(bounds) / support::median(errors));
}

void measure_coverage(const Settings& settings) {
  fmt::print(
      "| Family | Randomness | Converged | Falsely | Bounded | Covered | Median error | Median "
      "bound over it |\n|---|---|--:|--:|--:|--:|--:|--:|\n");
  for (const StochasticFamily& family : games::stochastic_families) {
    if (settings.selects(family)) {
      print_coverage(settings, family, false);
      print_coverage(settings, family, true);
    }
  }
}

struct Tuning {
  double step;
  double radius;
};

/// Projected steps of size step t^-0.6 on paired central differences, from the centre of boxes.
/// Returns the relative error of the mean of the later four fifths.
double run_stochastic_approximation(const StochasticInstance& instance, Tuning tuning, Index rounds,
                                    Index seed) {
  const nk::detail::ErasedGame game = nk::detail::erase_game(instance.game, seed);
  const nk::Layout& layout = game.layout();
  const double size = instance.solution.norm();
  const Vector radii = Vector::Constant(layout.dimension(), tuning.radius * size);
  const Index step_count = rounds / (2 * layout.dimension());
  Vector point = game.sets.center();
  Vector sum = 0 * point;
  Vector slopes = sum;
  Vector profile = sum;
  Vector costs(layout.parts());
  for (Index t = 1; t <= step_count; ++t) {
    profile = point;
    for (Index k = 0; k < point.size(); ++k) {
      const auto read_cost = [&](double sign) {
        profile[k] = point[k] + sign * radii[k];
        game.clamp_to_bounds(profile);
        game.costs({t}, profile, costs, layout.owner(k), layout.owner(k) + 1);
        return std::pair{profile[k], costs[layout.owner(k)]};
      };
      const auto [upper, upper_cost] = read_cost(1);
      const auto [lower, lower_cost] = read_cost(-1);
      slopes[k] = (upper_cost - lower_cost) / (upper - lower);
      profile[k] = point[k];
    }
    point -= tuning.step * size * std::pow(t, -0.6) * slopes;
    game.sets.project(point);
    sum += (5 * t > step_count ? 1 : 0) * point;
  }
  const Index averaged_count = step_count - step_count / 5;
  return (sum / static_cast<double>(averaged_count) - instance.solution).norm() / size;
}

/// The baseline is tuned for each game on two seeds, and measured on three others. Its error falls
/// at best like a root of the plays, so the squared ratio of the errors bounds that of the plays.
void compare_plays(const Settings& settings) {
  constexpr Index rounds = 100'000;
  constexpr Index game_count = 4;
  fmt::print("| Family | `solve` | Tuned baseline | Ratio of plays |\n|---|--:|--:|--:|\n");
  std::vector<double> ratios;
  for (const StochasticFamily& family : games::stochastic_families) {
    std::vector<double> ours;
    std::vector<double> theirs;
    for (Index game_index = 0; game_index < game_count && settings.selects(family); ++game_index) {
      const StochasticInstance instance = family.make_instance(settings.first_seed + game_index);
      const auto is_box = [](const nk::AnySet& set) { return set.to_polyhedron().is_box(); };
      if (instance.gradient || instance.game.constraints().size() > 0 ||
          !std::ranges::all_of(instance.game.sets(), is_box)) {
        continue;
      }
      std::pair best{nk::infinity, Tuning{}};
      for (const double step : {0.01, 0.04, 0.16, 0.64, 2.56}) {
        for (const double radius : {0.002, 0.03, 0.15}) {
          const double error = run_stochastic_approximation(instance, {step, radius}, rounds, 1) +
                               run_stochastic_approximation(instance, {step, radius}, rounds, 2);
          best = error < best.first ? std::pair{error, Tuning{step, radius}} : best;
        }
      }
      for (const std::uint64_t seed : {3, 4, 5}) {
        theirs.push_back(
            run_stochastic_approximation(instance, best.second, rounds, static_cast<Index>(seed)));
        const Vector profile = nk::solve(instance.game, {.rounds = rounds, .seed = seed}).profile;
        ours.push_back((profile - instance.solution).norm() / instance.solution.norm());
      }
    }
    if (std::ssize(ours) == 3 * game_count) {
      ratios.push_back(
          std::pow(support::geometric_mean(ours) / support::geometric_mean(theirs), 2));
      fmt::print("| {} | {:.1e} | {:.1e} | {:.2g} |\n", family.name, support::geometric_mean(ours),
                 support::geometric_mean(theirs), ratios.back());
    }
  }
  fmt::print("Geometric mean: {:.2g}\n", support::geometric_mean(ratios));
}

/// A duopoly whose cost sums 20,000 draws, and a game of 20 exact costs of the same length.
void time_threads(const Settings& /*settings*/) {
  const auto work = [](nk::Random& random) {
    double sum = 0;
    for (int draw = 0; draw < 20'000; ++draw) {
      sum += random.normal();
    }
    return sum / 50;
  };
  const nk::Game random_game{std::vector(2, nk::Box{0, 10}),
                             [&](Index i, nk::VectorView a, nk::Random& random) {
                               return a[i] * (a.sum() - 16 + work(random));
                             }};
  const nk::Game exact_game{std::vector(20, nk::Box{0, 10}), [&](Index i, nk::VectorView a) {
                              nk::Random random{i};
                              double offset = 0;
                              for (int repeat = 0; repeat < 20; ++repeat) {
                                offset += work(random) / 100;
                              }
                              return a[i] * (a[i] + a.mean() - 9 + offset);
                            }};
  const auto measure_speedup = [](const auto& game) {
    std::array seconds{nk::infinity, nk::infinity};
    for (Index run = 0; run < 6; ++run) {
      const auto start = std::chrono::steady_clock::now();
      nk::solve(game, {.rounds = 20'000, .threads = 1 + run % 2});
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      seconds[run % 2] = std::min(seconds[run % 2], elapsed.count());
    }
    return seconds[0] / seconds[1];
  };
  fmt::print("Two threads over one: {:.2f} on a random cost, {:.2f} on an exact one\n",
             measure_speedup(random_game), measure_speedup(exact_game));
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  std::vector<std::string> parts{"coverage", "plays", "threads"};
  return support::run(
      argc, argv, "Measures solve on games with random costs.",
      {{"parts", &parts, "The tables to make"},
       {"--seeds", &settings.seeds, "The games of each family"},
       {"--first-seed", &settings.first_seed, "The seed of the first"},
       {"--family", &settings.family, "Only the families whose names start with this"}},
      [&] {
        support::check_option(settings.seeds >= 1, "--seeds is {}; it must be at least 1",
                              settings.seeds);
        const std::map<std::string, void (*)(const Settings&)> tables{
            {"coverage", measure_coverage}, {"plays", compare_plays}, {"threads", time_threads}};
        for (const std::string& part : parts) {
          support::check_option(tables.contains(part), "there is no table \"{}\"; see --help",
                                part);
          tables.at(part)(settings);
        }
      });
}

// The time that `solve` and `gap` take on large constrained problems.

#include <fmt/ranges.h>

#include <fstream>
#include <map>
#include <nashkit/learn.hpp>

#include "benchmarks/support/measure.hpp"
#include "examples/simulators/power_network.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/gnep_problems.hpp"
#include "tests/support/large_games.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;

struct Settings {
  std::vector<std::string> parts{"dense", "dispatch", "traffic", "sparse", "gnep"};
  Index seed_count = 5;
  Index max_players = 10'000;
  std::string export_path;
};

struct TimedOutcome {
  nk::Outcome outcome;
  double milliseconds;
};

template <class Game>
TimedOutcome time_solve(const Game& game, const nk::SolveOptions& options = {}) {
  nk::Outcome outcome;
  const double seconds = support::seconds_for([&] { outcome = nk::solve(game, options); }, 0.1);
  return {.outcome = std::move(outcome), .milliseconds = 1e3 * seconds};
}

/// One line for each array of a game, in column-major order, so that a peer can solve the same
/// games.
void export_game(std::ofstream& file, const games::LinearQuadraticGame& game) {
  for (const nk::Matrix& array : std::array<nk::Matrix, 5>{game.jacobian, game.offset, game.rows,
                                                           game.limits, game.solution}) {
    file << fmt::format("{}\n", fmt::join(array.data(), array.data() + array.size(), " "));
  }
}

void measure_dense(const Settings& settings) {
  fmt::print("| Coordinates | Median ms | Converged | Largest error |\n|---|---|---|---|\n");
  std::ofstream file{settings.export_path};
  for (const Index size : {20, 100, 300}) {
    std::vector<double> times;
    Index converged = 0;
    double error = 0;
    for (Index seed = 0; seed < settings.seed_count; ++seed) {
      const games::LinearQuadraticGame data{size, nk::Random{seed, size}};
      nk::Outcome outcome;
      times.push_back(1e3 *
                      support::seconds_for([&] { outcome = nk::solve(data.make_game()); }, 0.1));
      converged += outcome.status == nk::Status::converged ? 1 : 0;
      error = std::max(error, (outcome.profile - data.solution).norm());
      if (!settings.export_path.empty()) {
        export_game(file, data);
      }
    }
    fmt::print("| {} | {:.3g} | {} of {} | {:.0e} |\n", size, support::median(times), converged,
               settings.seed_count, error);
  }
}

void measure_dispatch(const Settings& settings) {
  fmt::print(
      "| Coordinates | Seed | Status | Cold ms | After 1% more load | Warm ms | Ratio "
      "|\n|---|---|---|---|---|---|---|\n");
  for (const auto& [bus_count, line_count, generator_count] :
       {std::array<Index, 3>{5, 6, 5}, {24, 38, 32}}) {
    for (Index seed = 0; seed < settings.seed_count; ++seed) {
      power::Network network =
          power::generate_network(bus_count, line_count, generator_count, nk::Random{seed});
      const TimedOutcome cold = time_solve(power::make_dispatch_game(network));
      network.peak_loads *= 1.01;
      const TimedOutcome warm = time_solve(
          power::make_dispatch_game(network),
          {.start = cold.outcome.profile, .initial_multipliers = cold.outcome.multipliers});
      fmt::print("| {} | {} | {} | {:.3g} | {} | {:.3g} | {:.2f} |\n", cold.outcome.profile.size(),
                 seed, cold.outcome.status, cold.milliseconds, warm.outcome.status,
                 warm.milliseconds, warm.milliseconds / cold.milliseconds);
    }
  }
}

void measure_traffic(const Settings& /*settings*/) {
  fmt::print(
      "| Paths | Given | Status | Rounds | ms | Relative gap |\n|---|---|---|---|---|---|\n");
  const games::TrafficNetwork network = games::generate_traffic_network(6, 4, nk::Random{0});
  const auto print_row = [&](std::string_view given, const TimedOutcome& timed) {
    fmt::print("| {} | {} | {} | {} | {:.3g} | {:.0e} |\n", network.paths.size(), given,
               timed.outcome.status, timed.outcome.rounds, timed.milliseconds,
               network.compute_relative_gap(timed.outcome.profile));
    std::fflush(stdout);
  };
  print_row("path times", time_solve(nk::VariationalInequality{
                              network.sets, [&](nk::VectorView flows, nk::VectorRef times) {
                                network.compute_path_times(flows, times);
                              }}));
  print_row("costs", time_solve(network.make_game()));
}

void measure_sparse(const Settings& settings) {
  fmt::print(
      "| Players and rows | Status | `solve` ms | With the gradient | `gap` ms | Error | Largest "
      "gain |\n|---|---|---|---|---|---|---|\n");
  for (const Index size : {100, 300, 1000, 3000, 10'000}) {
    if (size <= settings.max_players) {
      const games::LargeInstance instance = games::generate_sparse_game(size, nk::Random{size});
      const TimedOutcome solved = time_solve(instance.game);
      nk::Gap gap;
      const double gap_seconds =
          support::seconds_for([&] { gap = nk::gap(instance.game, solved.outcome.profile); }, 0.1);
      fmt::print("| {} | {} | {:.3g} | {:.3g} | {:.3g} | {:.0e} | {:.0e} |\n", size,
                 solved.outcome.status, solved.milliseconds,
                 time_solve(instance.game.with_gradient(instance.gradient)).milliseconds,
                 1e3 * gap_seconds,
                 (solved.outcome.profile - instance.solution).cwiseAbs().maxCoeff(),
                 gap.largest_gain());
      std::fflush(stdout);
    }
  }
}

void measure_gnep(const Settings& /*settings*/) {
  fmt::print(
      "| Problem | Coordinates | Status | Rounds | Largest gain | Violation | Distance from the "
      "published solution |\n|---|---|---|---|---|---|---|\n");
  for (const gnep::Problem& problem : gnep::make_problems()) {
    const auto game = gnep::make_game(problem);
    const nk::Outcome outcome = nk::solve(game, {.start = problem.start});
    const nk::Gap gap = nk::gap(game, outcome.profile);
    fmt::print(
        "| {} | {} | {} | {} | {:.0e} | {:.0e} | {} |\n", problem.name, game.dimension(),
        outcome.status, outcome.rounds, gap.largest_gain(), gap.violation,
        problem.published.size() > 0
            ? fmt::format("{:.0e}", (outcome.profile - problem.published).cwiseAbs().maxCoeff())
            : "");
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  const std::map<std::string, void (*)(const Settings&)> tables{{"dense", measure_dense},
                                                                {"dispatch", measure_dispatch},
                                                                {"traffic", measure_traffic},
                                                                {"sparse", measure_sparse},
                                                                {"gnep", measure_gnep}};
  return support::run(
      argc, argv, "Times solve and gap on large constrained problems.",
      {{"parts", &settings.parts, "The tables to make"},
       {"--seeds", &settings.seed_count, "Games of each size"},
       {"--max-players", &settings.max_players, "Of the sparse games"},
       {"--export", &settings.export_path, "A text file for the arrays of the dense games"}},
      [&] {
        for (const std::string& part : settings.parts) {
          support::check_option(tables.contains(part), "there is no table \"{}\"; see --help",
                                part);
          fmt::print("\n{}\n\n", part);
          tables.at(part)(settings);
        }
      });
}

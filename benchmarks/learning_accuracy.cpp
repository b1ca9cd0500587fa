// How near the learners and `solve` get, and in how many rounds, beside tuned baselines.

#include <algorithm>
#include <functional>
#include <map>

#include "benchmarks/learning/baselines.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/random_games.hpp"
#include "tests/support/ring_game.hpp"

namespace {

namespace nk = nashkit;
using baselines::median_error;
using games::Known;
using nk::Index;
using nk::Vector;
using support::geometric_mean;

/// The nine games, with whole solutions. Each must agree with the part that is published.
std::vector<Known> nine_games() {
  std::vector<Known> all = games::benchmark();
  for (Known& known : all) {
    const Vector whole = nk::solve(known.game).profile;
    nk::detail::require(known.error(whole) < 1e-8, "solve disagrees with the solution of {}",
                        known.name);
    known.solution = whole;
  }
  return all;
}

void independent() {
  fmt::print(
      "| Game | Independent | Residual feedback, tuned | Ratio | One-point, tuned "
      "|\n|---|---|---|---|---|\n");
  std::vector<double> ratios;
  for (const Known& known : nine_games()) {
    const double ours = median_error(known, nk::Independent{}, {});
    const double theirs = baselines::tuned_residual_feedback(known, {});
    fmt::print("| {} | {:.1e} | {:.1e} | {:.3g} | {:.1e} |\n", known.name, ours, theirs,
               theirs / ours, baselines::tuned_one_point(known, {}));
    ratios.push_back(theirs / ours);
  }
  fmt::print("Geometric mean without pennies: {:.2f}\n",
             geometric_mean({ratios.begin() + 1, ratios.end()}));

  std::vector<double> errors;
  for (Index seed = 500; seed < 540; ++seed) {
    const Known known = games::random_game(games::Kind::strongly_monotone, seed);
    errors.push_back(median_error(known, nk::Independent{}, {.seeds = 1}));
  }
  fmt::print("40 random games: median {:.1e}, worst {:.1e}\n", support::median(errors),
             std::ranges::max(errors));
}

void noise() {
  fmt::print(
      "| Game | Default, 10,000 | 100,000 | 1,000,000 | One-point, tuned, 100,000 | Ratio "
      "|\n|---|---|---|---|---|---|\n");
  std::vector<double> ratios;
  for (const Known& known : nine_games()) {
    const auto ours = [&](Index rounds, Index seeds) {
      return median_error(known, nk::Coordinated{.budget = rounds}, {rounds, seeds, 0.1});
    };
    const double usual = ours(100'000, 9);
    const double theirs = baselines::tuned_one_point(known, {.noise = 0.1});
    fmt::print("| {} | {:.1e} | {:.1e} | {:.1e} | {:.1e} | {:.3g} |\n", known.name, ours(10'000, 9),
               usual, ours(1'000'000, 3), theirs, theirs / usual);
    ratios.push_back(theirs / usual);
  }
  fmt::print("Geometric mean: {:.1f}\n", geometric_mean(ratios));
}

/// Notes the round from which the answer stays within 1e-6.
struct Arrival {
  const Known& known;
  Index round = 0;
  bool away = true;

  void operator()(const nk::Progress& now) {
    round = away ? now.round : round;
    away = known.error(now.result().profile) > 1e-6;
  }
};

void rounds() {
  fmt::print(
      "| Game | Finite differences, tuned | Coordinated | stops at | solve | stops at "
      "|\n|---|---|---|---|---|---|\n");
  std::vector<double> learning;
  std::vector<double> solving;
  std::vector<double> stopping;
  for (const Known& known : nine_games()) {
    Arrival learned{known};
    Arrival solved{known};
    const Index learn_stop =
        nk::learn(known.game, nk::Coordinated{}, {.start = known.start}, learned).rounds;
    const Index solve_stop = nk::solve(known.game, {.start = known.start}, solved).rounds;
    nk::detail::require(!learned.away && !solved.away, "{} was not solved", known.name);
    const Index theirs = baselines::tuned_finite_differences(known);
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", known.name, theirs, learned.round, learn_stop,
               solved.round, solve_stop);
    learning.push_back(static_cast<double>(learned.round) / static_cast<double>(theirs));
    solving.push_back(static_cast<double>(solved.round) / static_cast<double>(theirs));
    stopping.push_back(static_cast<double>(solve_stop) / static_cast<double>(theirs));
  }
  fmt::print(
      "Geometric mean of the ratio: Coordinated {:.2f}, solve {:.2f}, and {:.2f} when it stops\n",
      geometric_mean(learning), geometric_mean(solving), geometric_mean(stopping));
}

void extremum_seeking() {
  constexpr Index most = 30'000;
  fmt::print("| Game | Extremum seeking, tuned |\n|---|---|\n");
  for (const Known& known : nine_games()) {
    const Index theirs = baselines::tuned_extremum_seeking(known, most);
    fmt::print("| {} | {}{} |\n", known.name, theirs == most ? "over " : "", theirs);
  }
}

void ring() {
  fmt::print("| Players | Rounds to 1e-6 | Stops at | Status |\n|---|---|---|---|\n");
  for (const Index count : {100, 100'000}) {
    const nk::Game game{std::vector(count, nk::Box{0, 1}), games::RingCost{}};
    const Known known{"ring", games::plain().game, games::RingCost::solve(count)};
    Arrival arrival{known};
    const nk::Outcome outcome =
        nk::learn(game, {.neighbors = games::RingCost::list_neighbors(count)}, arrival);
    fmt::print("| {} | {} | {} | {} |\n", count, arrival.round, outcome.rounds, outcome.status);
  }
}

void random_games() {
  fmt::print(
      "| 100 games | Coordinated, 100,000 rounds | 1,000,000 | solve | Converged runs that gap "
      "rejects |\n|---|---|---|---|---|\n");
  for (int kind = 0; const char* name : {"strongly monotone", "merely monotone", "not monotone"}) {
    Index quickly = 0;
    Index learned = 0;
    Index solved = 0;
    Index rejected = 0;
    for (Index seed = 5000; seed < 5100; ++seed) {
      const games::Game game = games::random_game(static_cast<games::Kind>(kind), seed).game;
      const auto counts = [&](const nk::Outcome& outcome) {
        const bool converged = outcome.status == nk::Status::converged;
        rejected += converged && !games::agrees(game, outcome.profile) ? 1 : 0;
        return converged ? 1 : 0;
      };
      const nk::Outcome outcome = nk::learn(game, nk::Coordinated{}, {.rounds = 1'000'000});
      learned += counts(outcome);
      quickly += outcome.rounds <= 100'000 && outcome.status == nk::Status::converged ? 1 : 0;
      solved += counts(nk::solve(game));
    }
    fmt::print("| {} | {} | {} | {} | {} |\n", name, quickly, learned, solved, rejected);
    ++kind;
  }
}

/// Firms whose costs depend on the mean output, times `rivalry`.
Known oligopoly(Index firms, double rivalry) {
  const Vector solution =
      1 + 0.5 * Vector::LinSpaced(firms, 1, static_cast<double>(firms)).array().sin();
  const Vector slope =
      (2 + rivalry / static_cast<double>(firms)) * solution.array() + rivalry * solution.mean();
  return {fmt::format("{} firms, rivalry {}", firms, rivalry),
          games::Game{games::Sets(firms, nk::Box{0, 4}),
                      [=](nk::VectorView x, nk::VectorRef costs) {
                        costs = x.array() * (x.array() + rivalry * x.mean() - slope.array());
                      }},
          solution};
}

void choice() {
  fmt::print(
      "| Game | Noise | Rounds | Independent | Coordinated | Chosen over the better "
      "|\n|---|---|---|---|---|---|\n");
  for (const Index firms : {2, 10, 100, 1000}) {
    for (const double rivalry : {1.0, 30.0}) {
      const Known known = oligopoly(firms, rivalry);
      for (const double deviation : {0.0, 0.1}) {
        for (const Index budget : {1000, 3000, 10'000, 30'000, 100'000}) {
          const baselines::Trial trial{budget, firms < 100 ? 5 : 1, deviation};
          const double apart = median_error(known, nk::Independent{}, trial);
          const double together = median_error(known, nk::Coordinated{}, trial);
          const double chosen = median_error(known, nk::Coordinated{.budget = budget}, trial);
          fmt::print("| {} | {} | {} | {:.1e} | {:.1e} | {:.1f} |\n", known.name, deviation, budget,
                     apart, together, chosen < 1e-6 ? 1 : chosen / std::min(apart, together));
        }
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> parts{"independent", "noise",  "rounds", "seeking",
                                 "ring",        "random", "choice"};
  return support::run(
      argc, argv, "Measures the accuracy of learning beside tuned baselines.",
      {{"parts", &parts, "The tables to make"}}, [&] {
        const std::map<std::string, void (*)()> tables{{"independent", independent},
                                                       {"noise", noise},
                                                       {"rounds", rounds},
                                                       {"seeking", extremum_seeking},
                                                       {"ring", ring},
                                                       {"random", random_games},
                                                       {"choice", choice}};
        for (const std::string& part : parts) {
          nk::detail::require(tables.contains(part), "there is no table \"{}\"; see --help", part);
          fmt::print("\n{}\n\n", part);
          tables.at(part)();
        }
      });
}

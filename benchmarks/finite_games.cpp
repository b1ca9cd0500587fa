// Sampled play, Gaussian-process players and the search for mixed equilibria, beside baselines.

#include "tests/support/finite_games.hpp"

#include <array>
#include <map>
#include <nashkit/gp_learn.hpp>
#include <nashkit/search.hpp>
#include <string>
#include <vector>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"

namespace {

namespace nk = nashkit;
using nk::Index;
using nk::Matrix;
using nk::Vector;

constexpr Index seed_count = 10;

void report_self_play() {
  constexpr Index rounds = 100'000;
  fmt::print(
      "| Actions | NoRegret | Exp3, tuned | Ratio | ns a round and player | Exp3's "
      "|\n|--:|--:|--:|--:|--:|--:|\n");
  std::vector<double> ratios;
  for (const Index size : {3, 5, 10, 20, 30, 50}) {
    std::array<std::vector<double>, 2> errors;
    std::array<double, 2> seconds{};
    for (Index seed = 0; seed < 2 * seed_count; ++seed) {
      nk::Random random{seed, size};
      const Matrix costs = tables::draw_uniform_table(size, random);
      const nk::MixedGame game =
          nk::bimatrix_game(costs, costs.maxCoeff() + costs.minCoeff() - costs.array());
      const auto run = [&](int column, const auto& method) {
        const double start = support::cpu_seconds();
        errors.at(column).push_back(
            nk::learn(game, method, {.rounds = rounds, .seed = static_cast<std::uint64_t>(seed)})
                .exploitability);
        seconds.at(column) += support::cpu_seconds() - start;
      };
      run(0, nk::NoRegret{});
      run(1, nk::Exp3{.lower = costs.minCoeff() - 1e-12,
                      .upper = costs.maxCoeff() + 1e-12,
                      .horizon = rounds});
    }
    ratios.push_back(support::geometric_mean(errors[0]) / support::geometric_mean(errors[1]));
    const double unit = 1e9 / (4 * seed_count * rounds);
    fmt::print("| {} | {:.4f} | {:.4f} | {:.2f} | {:.0f} | {:.0f} |\n", size,
               support::geometric_mean(errors[0]), support::geometric_mean(errors[1]),
               ratios.back(), unit * seconds[0], unit * seconds[1]);
  }
  fmt::print("Geometric mean of the ratio: {:.2f}\n", support::geometric_mean(ratios));
}

/// The regret of a player that pays `costs(action, reply)`, plus noise. An adversary replies with
/// the worst column for the player's last 20 actions; any other opponent plays at random.
template <nk::FiniteMethod Method>
double compute_regret(const Matrix& costs, const Method& method, Index rounds, double noise,
                      bool is_adversary, Index seed) {
  nk::Player player{0, nk::FiniteActions{costs.rows()}, method, {.seed = seed}};
  nk::Random random{seed, 'o'};
  Vector regrets = Vector::Zero(costs.rows());
  Vector damage = Vector::Zero(costs.cols());
  for (Index round = 0; round < rounds; ++round) {
    Index reply = random.below(costs.cols());
    if (is_adversary) {
      damage.maxCoeff(&reply);
    }
    const Index action = player.act();
    const double reading = costs(action, reply) + noise * random.normal();
    if constexpr (requires { player.observe(reading); }) {
      player.observe(reading);
    } else {
      player.observe(reading, Vector::Constant(1, static_cast<double>(reply)));
    }
    regrets.array() += costs(action, reply) - costs.col(reply).array();
    damage = 0.95 * damage + costs.row(action).transpose();
  }
  return regrets.maxCoeff();
}

void report_adversary() {
  fmt::print("| Rounds | Regret, 10 actions | Over its root |\n|--:|--:|--:|\n");
  for (const Index rounds : {1000, 10'000, 100'000, 1'000'000}) {
    double mean = 0;
    for (Index seed = 0; seed < seed_count; ++seed) {
      nk::Random random{seed};
      mean += compute_regret(tables::draw_uniform_table(10, random), nk::NoRegret{}, rounds, 0,
                             true, seed) /
              seed_count;
    }
    fmt::print("| {} | {:.0f} | {:.2f} |\n", rounds, mean, mean / std::sqrt(rounds));
  }
}

void report_gaussian_process() {
  constexpr Index rounds = 200;
  fmt::print(
      "| Opponent | Noise | GP-MW | Exp3, tuned | NoRegret | GP-MW's ms a round "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const bool is_adversary : {false, true}) {
    for (const double noise : {0.0, 1.0}) {
      std::array<double, 4> means{};
      for (Index seed = 0; seed < 2 * seed_count; ++seed) {
        nk::Random random{seed, 'g'};
        const Matrix costs = tables::draw_smooth_table(30, 6, random);
        const auto run = [&](const auto& method) {
          return compute_regret(costs, method, rounds, noise, is_adversary, seed) /
                 (2 * seed_count);
        };
        const double start = support::cpu_seconds();
        means[0] += run(nk::GpMultiplicativeWeights{});
        means[3] += (support::cpu_seconds() - start) * 1e3 / (2 * seed_count * rounds);
        means[1] += run(nk::Exp3{.lower = costs.minCoeff() - 4.5 * noise,
                                 .upper = costs.maxCoeff() + 4.5 * noise,
                                 .horizon = rounds});
        means[2] += run(nk::NoRegret{});
      }
      fmt::print("| {} | {} | {:.1f} | {:.1f} | {:.1f} | {:.2f} |\n",
                 is_adversary ? "adversary" : "random", noise, means[0], means[1], means[2],
                 means[3]);
    }
  }
}

/// The evaluations from which the answer stays within 1% until a quarter more. The baseline tells
/// the same models the points of a maximin design.
Index count_evaluations(const tables::Bimatrix& game, bool is_space_filling, std::uint64_t seed) {
  constexpr Index budget = 200;
  const Matrix levels = Vector::LinSpaced(30, 0, 29);
  nk::Search search{
      nk::Strategies{{levels, levels}}, nk::MixedNash{}, {.evaluations = budget, .seed = seed}};
  nk::Random random{seed};
  Matrix distances = Matrix::NullaryExpr(30, 30, [&] { return 1e4 + random.uniform(); });
  Index arrival = 1;
  for (Index count = 1; count <= budget && count <= arrival + std::max<Index>(arrival / 4, 5);
       ++count) {
    Index row = 0;
    Index column = 0;
    distances.maxCoeff(&row, &column);
    const Vector point =
        is_space_filling ? Vector{{levels(row), levels(column)}} : search.ask().point;
    row = std::lround(point[0]);
    column = std::lround(point[1]);
    distances = distances.cwiseMin(Matrix::NullaryExpr(30, 30, [&](Index i, Index j) {
      return std::hypot(i - row, j - column) + 1e-3 * random.uniform();
    }));
    search.tell(point, Vector{{game.first(row, column), game.second(row, column)}});
    const std::vector<Vector> strategies = search.result().strategies;
    arrival =
        game.compute_exploitability(strategies[0], strategies[1]) > 0.01 ? count + 1 : arrival;
  }
  return arrival;
}

void report_mixed_search() {
  fmt::print("| Games | MixedNash | Space-filling design | Ratio |\n|---|--:|--:|--:|\n");
  for (const bool is_zero_sum : {true, false}) {
    std::array<std::vector<double>, 2> counts;
    for (Index seed = 0; seed < seed_count; ++seed) {
      for (const int column : {0, 1}) {
        counts.at(column).push_back(static_cast<double>(
            count_evaluations(tables::draw_cyclic_game(seed, is_zero_sum), column == 1, seed)));
      }
    }
    const double ours = support::geometric_mean(counts[0]);
    const double theirs = support::geometric_mean(counts[1]);
    fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", is_zero_sum ? "zero-sum" : "general-sum",
               ours, theirs, ours / theirs);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> parts{"self-play", "adversary", "gp", "mixed"};
  return support::run(
      argc, argv, "Measures learning and search in finite games.",
      {{"parts", &parts, "The tables to make"}}, [&] {
        const std::map<std::string, void (*)()> tables{{"self-play", report_self_play},
                                                       {"adversary", report_adversary},
                                                       {"gp", report_gaussian_process},
                                                       {"mixed", report_mixed_search}};
        for (const std::string& part : parts) {
          support::check_option(tables.contains(part), "there is no table {}", part);
          tables.at(part)();
          fmt::print("\n");
        }
      });
}

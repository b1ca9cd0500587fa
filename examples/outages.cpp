// Three generators sell ahead under a random demand. A generator whose plant fails, which is rare,
// must buy its sales back at a scarcity price. `solve` finds the equilibrium of the expected costs
// from a simulator, and live players learn it from their own bills.

#include <fmt/ranges.h>

#include <algorithm>
#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"
#include "examples/support/write_rows.hpp"

namespace {

namespace nk = nashkit;

constexpr nk::Index generator_count = 3;

struct Market {
  double operator()(nk::Index i, nk::VectorView sales, nk::Random& random) const {
    const double buyback = random.uniform() < outage_rates[i] ? scarcity_price : 0;
    const double price = mean_demand + 3 * random.normal() - sales.sum();
    return sales[i] * (fuel_costs[i] + buyback - price);
  }

  /// Cournot's equilibrium at the expected unit costs.
  [[nodiscard]] nk::Vector compute_equilibrium() const {
    const nk::Vector margins = mean_demand - (fuel_costs + scarcity_price * outage_rates).array();
    return margins.array() - margins.sum() / (generator_count + 1);
  }

  nk::Vector fuel_costs{{1, 1, 4.2}};
  nk::Vector outage_rates{{0.03, 0.01, 0.002}};
  double scarcity_price = 150;
  double mean_demand = 20;
};

/// Appends a row: the round, and for each generator an estimate and the two ends of its band.
void append_band(nk::Matrix& rows, nk::Index round, const nk::Matrix& band) {
  rows.conservativeResize(rows.rows() + 1, 1 + band.size());
  rows.bottomRows(1) << static_cast<double>(round), band.reshaped().transpose();
}

nk::Outcome solve_market(const Market& market, std::uint64_t seed) {
  const nk::Game game{std::vector(generator_count, nk::Box{0, 10}), market};
  nk::Matrix rows;
  nk::Outcome outcome =
      nk::solve(game, {.rounds = 1'000'000, .seed = seed}, [&](const nk::Progress& now) {
        if (const nk::Outcome answer = now.result(); answer.error < nk::infinity) {
          const nk::Vector offsets{{0, -answer.error, answer.error}};
          append_band(rows, now.round,
                      answer.profile.transpose().replicate(3, 1).colwise() + offsets);
        }
      });
  support::write_rows("outages_solve.csv", rows);
  fmt::print("{}\n  {}\n", outcome, nk::gap(game, outcome.profile));
  return outcome;
}

/// Each market has live players of its own. Returns the median of their strategies.
nk::Vector learn_markets(const Market& market, nk::Index rounds, std::uint64_t seed) {
  constexpr nk::Index market_count = 21;
  std::vector<nk::Player<nk::Box, nk::Coordinated>> players;
  players.reserve(market_count * generator_count);
  for (nk::Index index = 0; index < market_count * generator_count; ++index) {
    players.emplace_back(
        index, nk::Box{0, 10},
        nk::Coordinated{.slot = index % generator_count, .slots = generator_count, .noise = 1},
        nk::PlayerOptions{.seed = seed});
  }
  nk::Random random{seed, -1};
  nk::Matrix sales(generator_count, market_count);
  nk::Matrix band(3, generator_count);
  nk::Matrix rows;
  for (nk::Index round = 1, next_record = 100; round <= rounds; ++round) {
    for (nk::Index index = 0; index < sales.size(); ++index) {
      sales(index) = players[index].act()[0];
    }
    for (nk::Index index = 0; index < sales.size(); ++index) {
      players[index].observe(
          market(index % generator_count, sales.col(index / generator_count), random));
    }
    if (round == next_record || round == rounds) {
      for (nk::Index i = 0; i < generator_count; ++i) {
        std::vector<double> strategies;
        for (nk::Index index = i; index < sales.size(); index += generator_count) {
          strategies.push_back(players[index].strategy()[0]);
        }
        std::ranges::sort(strategies);
        band.col(i) << strategies[market_count / 2], strategies[1], strategies[market_count - 2];
      }
      append_band(rows, round, band);
      next_record += next_record / 4;
    }
  }
  support::write_rows("outages_learn.csv", rows);
  return band.row(0);
}

void compare(nk::Index rounds, std::uint64_t seed) {
  const Market market;
  const nk::Vector equilibrium = market.compute_equilibrium();
  const nk::Vector solved = solve_market(market, seed).profile;
  const nk::Vector learned = learn_markets(market, rounds, seed);
  for (const auto& [name, sales] :
       {std::pair{"closed form", equilibrium}, {"solve", solved}, {"live players", learned}}) {
    fmt::print("{:<13} {:.3f}\n", name, fmt::join(sales, "  "));
  }
  support::plot("outages", 980, 420,
                fmt::format(R"(set multiplot layout 1,2
set logscale x
set format x '%.0e'
set autoscale xfix
set yrange [0:9]
set xlabel 'plays'
set ylabel 'sales'
set key top right
array equilibrium = [{}]
do for [panel=1:2] {{
  file = 'outages_'.word('solve learn', panel).'.csv'
  set title word("'solve, with its 95% bound' 'Live players: median and 90% band'", panel)
  plot for [i=1:3] file using 1:3*i:3*i+1 with filledcurves linetype i fillstyle transparent solid 0.2 notitle, \
       for [i=1:3] file using 1:3*i-1 with lines linetype i linewidth 2 title 'generator '.i, \
       for [i=1:3] equilibrium[i] with lines linecolor black dashtype 2 title (i == 1 ? 'closed form' : '')
}}
unset multiplot)",
                            fmt::join(equilibrium, ", ")));
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index rounds = 200'000;
  std::uint64_t seed = 1;
  std::string output = "output";
  return support::run(argc, argv, "Generators under random demand and rare outages.",
                      {{"--rounds", &rounds, "The rounds of the live players"},
                       {"--seed", &seed, "Seed of the demand and the outages"},
                       {"--output", &output, "Directory for the traces and the picture"}},
                      [&] {
                        support::check_option(rounds >= 100,
                                              "--rounds is {}; it must be at least 100", rounds);
                        support::enter_directory(output);
                        compare(rounds, seed);
                      });
}

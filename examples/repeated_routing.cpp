// Six carriers cross a grid of one-way roads every day. Bandit players see only their own travel
// time; Gaussian-process players also see the others' load on each road.

#include <array>
#include <nashkit/gp_learn.hpp>
#include <vector>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"
#include "examples/support/write_rows.hpp"

namespace nk = nashkit;

namespace {

constexpr nk::Index carrier_count = 6;
constexpr nk::Index road_count = 12;

/// A row for each way from one corner of a 3 x 3 grid to the opposite one, with a 1 for each road
/// that it takes.
nk::Matrix list_routes() {
  nk::Matrix routes = nk::Matrix::Zero(6, road_count);
  for (nk::Index route = 0;
       const unsigned turns : {0b0011U, 0b0101U, 0b0110U, 0b1001U, 0b1010U, 0b1100U}) {
    for (unsigned step = 0, x = 0, y = 0; step < 4; ++step) {
      const bool is_east = (turns >> step) % 2 == 1;
      routes(route, is_east ? 2 * y + x++ : 6 + 2 * x + y++) = 1;
    }
    ++route;
  }
  return routes;
}

/// The mean regret of the carriers after each day, divided by the days.
template <nk::FiniteMethod Method>
nk::Vector drive(const nk::Matrix& routes, const Method& method, nk::Index day_count,
                 std::uint64_t seed) {
  const nk::Vector free_minutes{{4, 9, 3, 4, 8, 3, 6, 3, 3, 5, 9, 4}};
  std::vector<nk::Player<nk::FiniteActions, Method>> carriers;
  carriers.reserve(carrier_count);
  for (nk::Index i = 0; i < carrier_count; ++i) {
    carriers.emplace_back(i, nk::FiniteActions{routes.rows()}, method,
                          nk::PlayerOptions{.seed = seed});
  }
  nk::Matrix regrets = nk::Matrix::Zero(routes.rows(), carrier_count);
  nk::Vector curve(day_count);
  for (nk::Index day = 0; day < day_count; ++day) {
    std::array<nk::Index, carrier_count> choices{};
    nk::Vector load = nk::Vector::Zero(road_count);
    for (nk::Index i = 0; i < carrier_count; ++i) {
      choices.at(i) = carriers[i].act();
      load += routes.row(choices.at(i));
    }
    for (nk::Index i = 0; i < carrier_count; ++i) {
      const nk::Vector others = load - routes.row(choices.at(i)).transpose();
      const nk::Vector road_minutes =
          free_minutes.array() * (1 + 0.15 * ((others.array() + 1) / 2).square());
      const nk::Vector minutes = routes.lazyProduct(road_minutes);
      regrets.col(i).array() += minutes[choices.at(i)] - minutes.array();
      if constexpr (requires { carriers[i].observe(0.0, others); }) {
        carriers[i].observe(minutes[choices.at(i)], others);
      } else {
        carriers[i].observe(minutes[choices.at(i)]);
      }
    }
    curve[day] = regrets.colwise().maxCoeff().mean() / static_cast<double>(day + 1);
  }
  return curve;
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index day_count = 200;
  std::uint64_t seed = 1;
  std::string output = "output";
  return support::run(
      argc, argv, "Regret of bandit players and Gaussian-process players on a road network.",
      {{"--days", &day_count, "Rounds of play"},
       {"--seed", &seed, "Seed of the choices"},
       {"--output", &output, "Directory for the data and the picture"}},
      [&] {
        support::check_option(day_count >= 1, "--days is {}; it must be at least 1", day_count);
        support::enter_directory(output);
        const nk::Matrix routes = list_routes();
        nk::Matrix curves(day_count, 3);
        curves << drive(routes, nk::Exp3{.lower = 10, .upper = 70, .horizon = day_count}, day_count,
                        seed),
            drive(routes, nk::NoRegret{}, day_count, seed),
            drive(routes, nk::GpMultiplicativeWeights{.features = routes}, day_count, seed);
        fmt::print(
            "Regret in minutes a day\nExp3      {:.2f}\nNoRegret  {:.2f}\nGP-MW     {:.2f}\n",
            curves(day_count - 1, 0), curves(day_count - 1, 1), curves(day_count - 1, 2));
        support::write_rows("regrets.csv", curves);
        support::plot("repeated_routing", 680, 400,
                      R"(set xlabel 'day'; set ylabel 'regret, minutes a day'; set yrange [0:*]
plot for [k=1:3] 'regrets.csv' using ($0 + 1):k with lines linetype k linewidth 2 title word('Exp3 NoRegret GP-MW', k))");
      });
}

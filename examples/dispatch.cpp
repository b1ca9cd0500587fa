// A day-ahead market on a five-bus DC network. Five generators choose 24 hourly outputs within
// their ramp limits. The hourly balances and line limits are shared constraints, and their
// multipliers give the nodal prices. The topology and peak loads follow the PJM five-bus system of
// Li and Bo (2010); the quadratic costs and the ramp limits are ours.

#include <fstream>
#include <nashkit/learn.hpp>

#include "examples/simulators/power_network.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

power::Network make_network(double line_limit) {
  return {.generators = {{0, 40, 20, 14, 0.02},
                         {0, 170, 40, 15, 0.02},
                         {2, 520, 90, 30, 0.01},
                         {3, 200, 120, 40, 0.02},
                         {4, 600, 60, 10, 0.01}},
          .lines = {{0, 1, 0.0281, 400},
                    {0, 3, 0.0304, 426},
                    {0, 4, 0.0064, 426},
                    {1, 2, 0.0108, 426},
                    {2, 3, 0.0297, 426},
                    {3, 4, 0.0297, line_limit}},
          .peak_loads = nk::Vector{{0, 300, 300, 400, 0}}};
}

void draw_schedule(const nk::Matrix& outputs, const nk::Matrix& prices) {
  std::ofstream file{"dispatch.csv"};
  file << "hour,A1,A2,C,D,E,bus A,bus B,bus C,bus D,bus E\n";
  for (nk::Index hour = 0; hour < power::hour_count; ++hour) {
    file << hour;
    for (nk::Index k = 0; k < 10; ++k) {
      file << ',' << (k < 5 ? outputs(hour, k) : prices(k - 5, hour));
    }
    file << '\n';
  }
  file.close();
  support::plot("dispatch", 1000, 420, R"(set multiplot layout 1,2
set xlabel 'hour'
set xrange [-0.7:23.7]
set xtics 0,4
set key top left horizontal samplen 1
set ylabel 'output (MW)'
set yrange [0:1200]
set style fill solid 0.85 noborder
set boxwidth 0.85
plot for [i=2:6] 'dispatch.csv' using 1:(sum [j=i:6] column(j)) with boxes title columnhead(i)
set ylabel 'nodal price ($/MWh)'
set yrange [0:60]
plot for [i=7:11] 'dispatch.csv' using 1:i with linespoints linewidth 2 pointtype 7 pointsize 0.5
unset multiplot)");
}

void clear_market(double line_limit) {
  power::Network network = make_network(line_limit);
  const auto game = power::make_dispatch_game(network);
  const nk::Outcome outcome = nk::solve(game);
  support::check_option(outcome.status == nk::Status::converged, "{}: {}", outcome.status,
                        outcome.message);
  const nk::Matrix prices = power::compute_nodal_prices(network, outcome.multipliers);
  const nk::Matrix outputs = outcome.profile.reshaped(power::hour_count, game.players());
  fmt::print("{} after {} gradients; {}\n\nhour  load (MW)  prices at buses A to E ($/MWh)\n",
             outcome.status, outcome.rounds, nk::gap(game, outcome.profile));
  for (const nk::Index hour : {3, 9, 14, 18}) {
    fmt::print("{:4} {:10.1f} ", hour, outputs.row(hour).sum());
    for (const double price : prices.col(hour)) {
      fmt::print("{:7.2f}", price);
    }
    fmt::print("\n");
  }
  draw_schedule(outputs, prices);

  network.peak_loads *= 1.01;
  const nk::Outcome revised =
      nk::solve(power::make_dispatch_game(network),
                {.start = outcome.profile, .initial_multipliers = outcome.multipliers});
  fmt::print("With 1% more load, from a warm start: {}, and {:.2f} $/MWh at bus D at the peak\n",
             revised.status, power::compute_nodal_prices(network, revised.multipliers)(3, 18));
}

}  // namespace

int main(int argc, char** argv) {
  double line_limit = 240;
  std::string output = "output";
  return support::run(argc, argv, "A 24-hour dispatch with ramp limits and nodal prices.",
                      {{"--line-limit", &line_limit, "Of the line D-E, in MW"},
                       {"--output", &output, "Directory for the data and the picture"}},
                      [&] {
                        support::enter_directory(output);
                        clear_market(line_limit);
                      });
}

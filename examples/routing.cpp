// Three carriers split their freight over the routes of Braess's network. Each sees only its own
// total delay. The shortcut has a capacity, which a toll enforces.

#include <array>
#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

void route(double shortcut) {
  const std::array links{"A-B", "B-D", "A-C", "C-D", "B-C"};
  // A column for each route: A-B-D, A-C-D, and A-B-C-D over the shortcut.
  const nk::Matrix routes{{1, 0, 1}, {1, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1}};
  const nk::Matrix uses = routes.replicate(1, 3);
  const nk::Vector free_time{{2, 14, 13, 2, 1}};
  const nk::Vector congestion{{0.2, 0.02, 0.02, 0.2, 0.02}};
  const nk::Vector capacity{{7, 7, 7, 7, shortcut}};

  std::vector<nk::Budget> sets;
  for (const double freight : {1.0, 2.0, 3.0}) {
    sets.emplace_back(nk::Vector::Zero(3), nk::Vector::Constant(3, freight), freight);
  }
  const auto total_delay = [&](nk::VectorView flows, nk::VectorRef delays) {
    const nk::Vector time = free_time + congestion.cwiseProduct((uses * flows).cwiseAbs2());
    for (nk::Index i = 0; i < 3; ++i) {
      delays[i] = time.dot(routes * flows.segment(3 * i, 3));
    }
  };
  const auto game = nk::Game{sets, total_delay}.subject_to(uses, capacity);

  const nk::Outcome outcome = nk::learn(game, {}, nk::CsvTrace{"routing.csv"});
  fmt::print("{}\n{}\n\nlink    flow  capacity    toll\n", outcome, nk::gap(game, outcome.profile));
  const nk::Vector flow = uses * outcome.profile;
  for (nk::Index k = 0; k < flow.size(); ++k) {
    fmt::print("{} {:8.4f} {:9.1f} {:7.4f}\n", links[k], flow[k], capacity[k],
               outcome.multipliers[k]);
  }
  support::plot("routing", 760, 400, R"(set xlabel 'rounds'
set ylabel 'flow over the shortcut'
set y2label 'toll'
set y2tics
set border 11
set key top right
plot for [i=0:2] 'routing.csv' using 'round':(column('a'.(3 * i + 2))) with lines linewidth 2 title 'carrier '.(i + 1), \
     '' using 'round':'price4' axes x1y2 with lines linewidth 2 dashtype 2 title 'toll')");
}

}  // namespace

int main(int argc, char** argv) {
  double shortcut = 0.8;
  std::string output = "output";
  return support::run(argc, argv, "Splittable traffic routing with link capacities.",
                      {{"--shortcut", &shortcut, "Capacity of the link B-C"},
                       {"--output", &output, "Directory for the trace and the picture"}},
                      [&] {
                        support::enter_directory(output);
                        route(shortcut);
                      });
}

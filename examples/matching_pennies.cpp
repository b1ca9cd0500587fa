// Matching pennies with unequal stakes. Plain gradient play circles the equilibrium for ever;
// a Tikhonov term, or the default method, spirals in.

#include <nashkit/learn.hpp>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

void play(nk::Index rounds, std::uint64_t seed) {
  // Each player chooses its chance of showing heads, and the first pays the second.
  const nk::Game game{std::vector(2, nk::Box{0, 1}), [](nk::VectorView a, nk::VectorRef costs) {
                        const double p = a[0];
                        const double q = a[1];
                        costs[0] = 3 * p * q - p * (1 - q) - 2 * (1 - p) * q + (1 - p) * (1 - q);
                        costs[1] = -costs[0];
                      }};
  const nk::Vector solution{{3.0 / 7, 2.0 / 7}};  // each makes the other indifferent
  const nk::LearnOptions options{.rounds = rounds, .seed = seed, .start = nk::Vector{{0.6, 0.45}}};

  fmt::print("{:<12} {:>9} {:>9} {:>9} {:>9}\n", "play", "p", "q", "distance", "rounds");
  const auto report = [&](const char* name, const nk::Outcome& outcome) {
    fmt::print("{:<12} {:9.6f} {:9.6f} {:9.1e} {:9}\n", name, outcome.profile[0],
               outcome.profile[1], (outcome.profile - solution).norm(), outcome.rounds);
  };
  nk::OnePoint method{.step = {0.05, 0.76}, .probe = {0.7, 0.25}};
  report("plain", nk::learn(game, method, options, nk::CsvTrace{"plain.csv", 1.005}));
  method.tikhonov = nk::PowerLaw{3, 0.19};
  report("regularised", nk::learn(game, method, options, nk::CsvTrace{"regularised.csv", 1.005}));
  report("default", nk::learn(game, options, nk::CsvTrace{"default.csv", 1}));
  // Real players show a coin, and see what that one round costs them.
  const nk::Matrix stakes{{3, -1}, {-2, 1}};
  nk::Outcome sampled =
      nk::learn(nk::bimatrix_game(stakes, -stakes), nk::NoRegret{},
                {.rounds = rounds, .seed = seed}, nk::CsvTrace{"sampled.csv", 1.005});
  sampled.profile = nk::Vector{{sampled.profile[0], sampled.profile[2]}};
  report("sampled", sampled);
  fmt::print("{:<12} {:9.6f} {:9.6f}\n", "equilibrium", solution[0], solution[1]);

  support::plot("matching_pennies", 1360, 380,
                fmt::format(R"(set multiplot layout 1,4
set size square
set xrange [0:1]
set yrange [0:1]
set xlabel 'first player: chance of heads'
set ylabel 'second player: chance of heads'
unset key
set label 'start' at 0.6,0.45 point pointtype 6 offset 0.5,0 front
set label '' at {},{} point pointtype 7 pointsize 0.6 front
do for [k=1:3] {{
  name = word('plain regularised default', k)
    set title name.' play'
  set table $first; plot name.'.csv' using (first_p = column('a0')):(first_q = column('a1')) every ::0::0; unset table
  plot '+' using (0.6):(0.45):(first_p - 0.6):(first_q - 0.45) every ::0::0 with vectors nohead linetype k, \
       name.'.csv' using 'a0':'a1' with lines linetype k
}}
unset label 1
set title 'sampled play, averaged'
plot 'sampled.csv' using 'a0':'a2' with lines linetype 4
unset multiplot)",
                            solution[0], solution[1]));
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index rounds = 1'000'000;
  std::uint64_t seed = 1;
  std::string output = "output";
  return support::run(argc, argv,
                      "Plain, regularised, default and sampled play in matching pennies.",
                      {{"--rounds", &rounds, "Joint plays for each method"},
                       {"--seed", &seed, "Seed of the probes"},
                       {"--output", &output, "Directory for the traces and the picture"}},
                      [&] {
                        support::enter_directory(output);
                        play(rounds, seed);
                      });
}

// Recovers the missing boundary data of a heat equation as the Nash equilibrium of two solvers.

#include <array>
#include <nashkit/search.hpp>

#include "examples/simulators/heat.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

void draw(const nk::Vector& found, const nk::Vector& truth) {
  support::plot(
      "heat_game", 900, 380,
      fmt::format(R"(set multiplot layout 1,2
set xrange [0:1]
set xlabel 'position along the far edge'
set title "Flux, Neumann's strategy"
plot {} + {} * cos(pi * x) linecolor '#bbbbbb' linewidth 7 title 'exact', {} + {} * cos(pi * x) linetype 1 linewidth 2 title 'recovered'
set title "Temperature, Dirichlet's strategy"
plot {} + {} * cos(pi * x) linecolor '#bbbbbb' linewidth 7 title 'exact', {} + {} * cos(pi * x) linetype 2 linewidth 2 title 'recovered'
unset multiplot)",
                  truth[0], truth[1], found[0], found[1], truth[2], truth[3], found[2], found[3]));
}

void recover(const nk::SearchOptions& options) {
  const heat::Plate plate;
  const nk::Variables guesses{nk::Real{"mean flux", 0, 5}, nk::Real{"flux wave", 0, 5},
                              nk::Real{"mean temperature", 0, 3},
                              nk::Real{"temperature wave", -1, 2}};
  const nk::SearchResult result =
      nk::search([&](nk::VectorView guess) { return heat::costs(plate, guess); },
                 nk::Split{guesses, {0, 0, 1, 1}}, nk::Nash{}, options);
  fmt::print("{}\n\n", result);
  if (result.point.size() == 0) {
    return;
  }

  const nk::Vector truth = heat::truth();
  const std::array names{"mean flux", "flux wave", "mean temperature", "temperature wave"};
  fmt::print("{:<18}{:>11}{:>9}\n", "far edge", "recovered", "exact");
  for (nk::Index k = 0; k < truth.size(); ++k) {
    fmt::print("{:<18}{:>11.4f}{:>9.4f}\n", names.at(k), result.point[k], truth[k]);
  }
  draw(result.point, truth);
}

}  // namespace

int main(int argc, char** argv) {
  nk::SearchOptions options{.evaluations = 60, .seed = 1};
  std::string output = "output";
  return support::run(
      argc, argv, "Recover a plate's hidden temperature and heat flux by a Dirichlet-Neumann game.",
      {{"--evaluations", &options.evaluations, "Pairs of heat equations to solve"},
       {"--seed", &options.seed, "Seed of the search"},
       {"--progress", &options.progress, "Show a progress line"},
       {"--output", &output, "Directory for the picture"}},
      [&] {
        support::enter_directory(output);
        recover(options);
      });
}

// Finds a fair compromise between four objectives, first freely and then with a limit on one.

#include <nashkit/plot.hpp>
#include <nashkit/search.hpp>
#include <string>

#include "examples/simulators/test_functions.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

nk::SearchResult find(const std::string& name, const nk::Solution& solution,
                      const nk::SearchOptions& options) {
  const nk::Box cube{nk::Vector::Zero(5), nk::Vector::Ones(5)};
  nk::SearchResult result = nk::search(problems::dtlz2, cube, solution, options);
  const nk::Vector y = problems::dtlz2(result.point);
  fmt::print("{:<18}{:7.3f}{:7.3f}{:7.3f}{:7.3f}{:13.2g}\n", name, y[0], y[1], y[2], y[3],
             result.uncertainty);
  return result;
}

void compare(const nk::SearchOptions& options, double limit) {
  fmt::print("{:<18}{:>7}{:>7}{:>7}{:>7}{:>13}\n", "solution", "y1", "y2", "y3", "y4",
             "uncertainty");
  const auto fair = find("KS", nk::KalaiSmorodinsky{}, options);
  find(fmt::format("KS, y1 <= {}", limit),
       nk::KalaiSmorodinsky{.preferences = {limit, nk::infinity, nk::infinity, nk::infinity}},
       options);
  find("copula KS", nk::CopulaKalaiSmorodinsky{}, options);
  fmt::print("The front is the unit sphere, so the exact KS solution is 0.5 in every objective.\n");

  support::draw("compromise.svg", nk::plot_parallel_coordinates, fair);
  support::draw("compromise_front.svg", nk::plot_front, fair);
  support::draw("compromise_progress.svg", nk::plot_progress, fair);
}

}  // namespace

int main(int argc, char** argv) {
  nk::SearchOptions options{.evaluations = 50, .seed = 1};
  double limit = 0.4;
  std::string output = "output";
  return support::run(
      argc, argv, "Find compromises between the four objectives of DTLZ2 with five variables.",
      {{"--evaluations", &options.evaluations, "Calls of the simulator for each solution"},
       {"--limit", &limit, "Worst acceptable value of the first objective"},
       {"--workers", &options.workers, "Simulations that run at once"},
       {"--seed", &options.seed, "Seed of the search"},
       {"--progress", &options.progress, "Show a progress line"},
       {"--output", &output, "Directory for the pictures"}},
      [&] {
        support::enter_directory(output);
        compare(options, limit);
      });
}

// Calibrates a stochastic epidemic to the weekly case counts of one outbreak.

#include <algorithm>
#include <cstdint>
#include <nashkit/plot.hpp>
#include <nashkit/search.hpp>
#include <stdexcept>
#include <string>

#include "examples/simulators/epidemic.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

void calibrate(nk::SearchOptions options) {
  options.objectives = epidemic::list_output_names();
  options.targets = {14, 17, 25, 22, 19, 27, 23, 24, 18, 31};
  const auto simulator = [](nk::VectorView parameters, std::uint64_t seed) {
    nk::Random random{seed};
    return epidemic::simulate(parameters, random);
  };
  const nk::SearchResult result =
      nk::search(simulator, epidemic::make_variables(), nk::CopulaKalaiSmorodinsky{}, options);

  // This model's exact mean is known, so the intervals can be checked.
  const nk::Vector means = epidemic::compute_means(result.point);
  fmt::print("parameters {}\nuncertainty {:.2f}\n", nk::to_string(result.point),
             result.uncertainty);
  fmt::print("{:<12}{:>7}{:>7}{:>16}{:>12}\n", "cases", "target", "fit", "95% interval",
             "exact mean");
  for (nk::Index k = 0; k < means.size(); ++k) {
    const double target = options.targets[k];
    const nk::SignedError& error = result.errors[k];
    fmt::print("{:<12}{:>7}{:>7.1f}  [{:5.1f}, {:5.1f}]{:>12.1f}\n", result.output_names[k], target,
               target + error.mean, target + error.lower, target + error.upper, means[k]);
  }
  try {
    nk::plot_calibration(result, "epidemic_calibration.png");
    nk::plot_progress(result, "epidemic_progress.png");
  } catch (const std::runtime_error& error) {
    fmt::print("No pictures: {}\n", error.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  nk::SearchOptions options{.evaluations = 100, .seed = 1};
  nk::Index initial_count = 24;
  std::string output_directory = "output";
  return support::run(argc, argv,
                      "Calibrate the 11 parameters of a stochastic epidemic to 10 case counts.",
                      {{"--evaluations", &options.evaluations, "Simulated outbreaks"},
                       {"--initial", &initial_count, "How many of them are the initial design"},
                       {"--seed", &options.seed, "Seed of the search"},
                       {"--progress", &options.progress, "Show a progress line"},
                       {"--output", &output_directory, "Directory for the pictures"}},
                      [&] {
                        support::enter_directory(output_directory);
                        options.initial = std::min(initial_count, options.evaluations);
                        calibrate(options);
                      });
}

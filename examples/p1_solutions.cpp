// Finds the Nash, KS and copula KS solutions of P1, and shows the uncertainty about each shrinking.

#include <array>
#include <nashkit/search.hpp>
#include <string>

#include "examples/simulators/test_functions.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"
#include "examples/support/write_rows.hpp"

namespace nk = nashkit;

namespace {

constexpr nk::Index levels = 21;
constexpr nk::Index initial = 6;

/// Searches the grid, and saves the cloud of sampled solutions at three moments.
void find(const std::string& name, const nk::Solution& solution, const nk::SearchOptions& options,
          const nk::Vector& exact) {
  const std::array moments{initial, (2 * initial + options.evaluations) / 3, options.evaluations};
  const auto save_cloud = [&](const nk::Search& state) {
    for (std::size_t k = 0; k < moments.size(); ++k) {
      if (state.progress().evaluations == moments.at(k)) {
        const nk::SearchResult so_far = state.result();
        support::write_rows(fmt::format("p1_{}_cloud_{}.csv", name, k), so_far.cloud);
        support::write_rows(fmt::format("p1_{}_seen_{}.csv", name, k), so_far.evaluated_outputs);
      }
    }
  };

  const nk::Matrix choices = nk::Vector::LinSpaced(levels, 0, 1);
  const nk::SearchResult result =
      nk::search(problems::p1, nk::Strategies{{choices, choices}}, solution, options, save_cloud);

  fmt::print("{:<11}{:<15}{:<15}{:<26}{:.2g}\n", name, nk::to_string(result.point),
             nk::to_string(exact), nk::to_string(result.objectives), result.uncertainty);
  support::write_rows(fmt::format("p1_{}_exact.csv", name), problems::p1(exact).transpose());
}

void draw() {
  support::plot("p1_solutions", 960, 840, R"(set multiplot layout 3,3 title \
  'grey: the grid      black: evaluated      blue: sampled solutions      ring: the exact solution'
set xrange [-8:70]; set yrange [-38:-12]; set xtics 20; set ytics 10; set key off
set xlabel 'y1' offset 0,0.8; set ylabel 'y2' offset 1,0
do for [name in 'Nash KS copula-KS'] { do for [k=0:2] {
  file(kind) = sprintf('p1_%s_%s_%d.csv', name, kind, k)
  stats [*:*][*:*] file('seen') nooutput
  set title sprintf('%s, %d evaluations', name, STATS_records) offset 0,-0.7
  plot 'p1_grid.csv' pointtype 7 pointsize 0.3 linecolor '#cccccc', \
       file('cloud') every ::::299 pointtype 1 pointsize 0.7 linetype 1, \
       file('seen') pointtype 7 pointsize 0.45 linecolor 'black', \
       sprintf('p1_%s_exact.csv', name) pointtype 6 pointsize 1.7 linewidth 2 linetype 2
} }
unset multiplot)");
}

void compare(const nk::SearchOptions& options) {
  support::check_option(options.evaluations > initial, "--evaluations is {}; it must be above {}",
                        options.evaluations, initial);

  // P1 is cheap, so the whole grid can be solved exactly to check the search.
  const nk::Matrix grid = problems::square_grid(levels);
  nk::Matrix table(grid.rows(), 2);
  for (nk::Index row = 0; row < grid.rows(); ++row) {
    table.row(row) = problems::p1(grid.row(row).transpose());
  }
  support::write_rows("p1_grid.csv", table);
  const auto exact = [&](const auto&... solution) -> nk::Vector {
    return grid.row(nk::solve_table(table, solution...).rows[0]);
  };

  fmt::print("{:<11}{:<15}{:<15}{:<26}{}\n", "solution", "found", "exact", "objectives",
             "uncertainty");
  find("Nash", nk::Nash{}, options, exact(nk::Nash{}, nk::StrategyIndex{levels, levels}));
  find("KS", nk::KalaiSmorodinsky{}, options, exact(nk::KalaiSmorodinsky{}));
  find("copula-KS", nk::CopulaKalaiSmorodinsky{}, options, exact(nk::CopulaKalaiSmorodinsky{}));
  draw();
}

}  // namespace

int main(int argc, char** argv) {
  nk::SearchOptions options{.evaluations = 20, .initial = initial, .seed = 1};
  std::string output = "output";
  return support::run(
      argc, argv, "Find three solutions of the test problem P1 on a 21 x 21 grid.",
      {{"--evaluations", &options.evaluations, "Calls of the simulator for each solution"},
       {"--seed", &options.seed, "Seed of the search"},
       {"--output", &output, "Directory for the picture"}},
      [&] {
        support::enter_directory(output);
        compare(options);
      });
}

// Calibrates a stochastic building model to ten records at once, by KS and by copula KS.

#include <fstream>
#include <nashkit/search.hpp>
#include <string>

#include "examples/simulators/building.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

namespace {

/// Prints and draws each output's error in percent: as the search estimates it, with its 95%
/// interval, and as many more weeks at the same point show it to be.
void report(const nk::SearchResult& ks, const nk::SearchResult& copula) {
  const auto names = building::output_names();
  const auto records = building::records();
  const nk::Vector ks_mean = building::mean_outputs(ks.point);
  const nk::Vector copula_mean = building::mean_outputs(copula.point);

  std::ofstream data{"building_errors.csv"};
  data << "output,ks,low,high,true,copula,low,high,true\n";
  fmt::print("{:<22}{:>7}{:>28}{:>7}{:>28}{:>7}\n", "output", "record", "KS error, %", "true",
             "copula KS error, %", "true");
  for (nk::Index k = 0; k < std::ssize(records); ++k) {
    fmt::print("{:<22}{:>7}", names[k], records[k]);
    data << names[k];
    for (const auto& [error, mean] :
         {std::pair{ks.errors[k], ks_mean[k]}, {copula.errors[k], copula_mean[k]}}) {
      const nk::Vector percent =
          nk::Vector{{error.mean, error.lower, error.upper, mean - records[k]}} * 100 / records[k];
      fmt::print("{:>+11.1f} [{:+6.1f}, {:+6.1f}]{:>+7.1f}", percent[0], percent[1], percent[2],
                 percent[3]);
      data << fmt::format(",{},{},{},{}", percent[0], percent[1], percent[2], percent[3]);
    }
    fmt::print("\n");
    data << '\n';
  }
  data.close();

  support::plot("building_calibration", 820, 480,
                R"(set yrange [9.6:-0.6]; set xlabel 'error against the record, %'
set yzeroaxis linecolor '#999999'; set key outside reverse Left; set errorbars small
plot 'building_errors.csv' using 2:($0-0.16):3:4 with xerrorbars linetype 1 linewidth 2 pointtype 7 pointsize 0.6 title 'KS, with 95% interval', \
     '' using 6:($0+0.16):7:8 with xerrorbars linetype 2 linewidth 2 pointtype 7 pointsize 0.6 title 'copula KS', \
     '' using 5:($0-0.16) pointtype 2 linecolor 'black' title 'true mean', \
     '' using 9:($0+0.16) pointtype 2 linecolor 'black' notitle, \
     '' using (NaN):0:yticlabels(1) notitle)");
}

void calibrate(nk::SearchOptions options, const std::string& journal) {
  options.objectives = building::output_names();
  options.targets = building::records();
  const auto find = [&](const std::string& name, const nk::Solution& solution) {
    options.journal = journal.empty() ? "" : fmt::format("{}_{}.csv", journal, name);
    nk::SearchResult result =
        nk::search(building::simulate, building::variables(), solution, options);
    fmt::print("{}: {}\n", name, nk::to_string(result.point));
    return result;
  };
  const nk::SearchResult ks = find("ks", nk::KalaiSmorodinsky{});
  const nk::SearchResult copula = find("copula_ks", nk::CopulaKalaiSmorodinsky{});
  report(ks, copula);
}

}  // namespace

int main(int argc, char** argv) {
  nk::SearchOptions options{.evaluations = 60, .seed = 1};
  std::string journal;
  std::string output = "output";
  return support::run(argc, argv,
                      "Calibrate the 11 parameters of a stochastic building model to 10 records.",
                      {{"--evaluations", &options.evaluations,
                        "Simulated weeks for each solution; half are the initial design"},
                       {"--journal", &journal,
                        "Keep journals NAME_ks.csv and NAME_copula_ks.csv in the output directory, "
                        "and resume them"},
                       {"--workers", &options.workers, "Simulations that run at once"},
                       {"--threads", &options.threads, "Threads that choose the next point"},
                       {"--seed", &options.seed, "Seed of the search"},
                       {"--progress", &options.progress, "Show a progress line"},
                       {"--output", &output, "Directory for the picture"}},
                      [&] {
                        support::enter_directory(output);
                        options.initial = options.evaluations / 2;
                        calibrate(options, journal);
                      });
}

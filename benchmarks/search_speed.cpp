// Times the table solvers, the Gaussian processes and the search, each beside a floor and a peer.

#include <string>

#include "benchmarks/search_speed/processes.hpp"
#include "benchmarks/search_speed/report.hpp"
#include "benchmarks/search_speed/steps.hpp"
#include "benchmarks/search_speed/tables.hpp"
#include "examples/support/command_line.hpp"

int main(int argc, char** argv) {
  std::string rscript;
  std::string only;
  return support::run(
      argc, argv, "Time every entry point of the search half on one core.",
      {{"--rscript", &rscript, "An Rscript that has GPGame and DiceKriging, to time them too"},
       {"--only", &only,
        "Only the lines that contain this text, such as table:, GP:, step: or threads"}},
      [&] {
        using namespace search_speed;
        const Report report{rscript, only};
        time_tables(report);
        time_processes(report);
        time_steps(report);
        for (const Size size : {small, usual, large}) {
          time_journal(report, size);
        }
        if (only.empty() || only == "threads") {
          fmt::print("\nTwo threads make a SUR step {:.2f} times as fast.\n", two_thread_speedup());
        }
      });
}

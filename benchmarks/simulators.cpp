// Faults during a search, the overhead of Command, and the gain from Discrete and Categorical.

#include <chrono>
#include <nashkit/search.hpp>
#include <string>
#include <vector>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "examples/support/run_program.hpp"
#include "tests/support/design/catalogue.hpp"
#include "tests/support/fault_injection.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {

void report_faults(nk::Index fault_count) {
  fmt::print(
      "| Fault | Workers | Faults | Finished results | Lost | Run twice "
      "|\n|---|--:|--:|--:|--:|--:|\n");
  for (const auto& [fault, name] : {std::pair{faults::Fault::kill, "kill"},
                                    {faults::Fault::write_error, "write error"},
                                    {faults::Fault::crash, "crashing trial"}}) {
    for (const nk::Index workers : {1, 4}) {
      faults::Counts counts;
      for (std::uint64_t seed = 0; 6 * counts.fault_count < fault_count; ++seed) {
        faults::FaultySearch{fault, workers, seed}.run(counts);
      }
      fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, workers, counts.fault_count,
                 counts.finished_count, counts.lost_count, counts.repeated_count);
      std::fflush(stdout);
    }
  }
}

/// Each trial is in the initial design, so no model is fitted until the result.
void report_overhead() {
  constexpr nk::Index trial_count = 300;
  const TemporaryJournal file;
  const auto time_trials = [&](const auto& simulator) {
    std::vector<double> milliseconds;
    auto last = std::chrono::steady_clock::now();
    nk::search(
        simulator, nk::Box{{0.0, 0.0}, {1.0, 1.0}}, nk::KalaiSmorodinsky{},
        {.evaluations = trial_count, .initial = trial_count}, [&](const nk::Search&) {
          const auto now = std::chrono::steady_clock::now();
          milliseconds.push_back(
              std::chrono::duration<double, std::milli>{now - std::exchange(last, now)}.count());
        });
    return support::median(milliseconds);
  };
  const double bare = time_trials([](nk::VectorView x) -> nk::Vector {
    support::run_program({"true"});
    return x;
  });
  fmt::print(
      "| Trial | Median ms | Added |\n|---|--:|--:|\n| posix_spawn and waitpid | {:.2f} | |\n",
      bare);
  for (const double timeout : {nk::infinity, 60.0}) {
    const double total = time_trials(nk::Command{.arguments = {"echo", "{x1}", "{x2}"},
                                                 .timeout = timeout,
                                                 .output_directory = file.path()});
    fmt::print("| Command, timeout {} | {:.2f} | {:.2f} |\n", timeout, total, total - bare);
  }
}

void report_kinds(nk::Index problem_count) {
  constexpr nk::Index grid_size = 200;
  std::vector<double> native;
  std::vector<double> rounded;
  for (std::uint64_t seed = 0; std::cmp_less(seed, problem_count); ++seed) {
    const design::CatalogueProblem problem{seed};
    const nk::SearchOptions options{.evaluations = 60, .seed = seed};
    native.push_back(problem.compute_gap(
        nk::search(problem, problem.get_variables(), nk::KalaiSmorodinsky{}, options).point,
        grid_size));
    const auto simulator = [&](nk::VectorView x) { return problem(problem.round_point(x)); };
    rounded.push_back(
        problem.compute_gap(problem.round_point(nk::search(simulator, problem.get_relaxed_box(),
                                                           nk::KalaiSmorodinsky{}, options)
                                                    .point),
                            grid_size));
  }
  fmt::print("| Variables | Median gap | Worst |\n|---|--:|--:|\n");
  fmt::print("| Discrete and Categorical | {:.2g} | {:.2g} |\n", support::median(native),
             std::ranges::max(native));
  fmt::print("| Rounded in the simulator | {:.2g} | {:.2g} |\n", support::median(rounded),
             std::ranges::max(rounded));
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> tables{"faults", "overhead", "kinds"};
  nk::Index fault_count = 1000;
  nk::Index problem_count = 20;
  return support::run(argc, argv, "Faults, external programs and kinds of variable.",
                      {{"tables", &tables, "Any of faults, overhead and kinds"},
                       {"--faults", &fault_count, "The least number of faults to inject"},
                       {"--problems", &problem_count, "Generated problems for kinds"}},
                      [&] {
                        for (const std::string& table : tables) {
                          if (table == "faults") {
                            report_faults(fault_count);
                          } else if (table == "overhead") {
                            report_overhead();
                          } else {
                            support::check_option(table == "kinds", "there is no table {}", table);
                            report_kinds(problem_count);
                          }
                          fmt::print("\n");
                        }
                      });
}

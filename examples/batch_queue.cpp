// Sizes a beam with an external program, whose runs may be the jobs of a batch queue.

#include <filesystem>
#include <nashkit/plot.hpp>
#include <nashkit/search.hpp>
#include <sstream>
#include <string>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

int main(int argc, char** argv) {
  nk::Index evaluations = 24;
  nk::Index jobs = 4;
  double time_limit = 1;
  std::string program = NASHKIT_SOURCE_DIR "/examples/queue/beam.sh";
  std::string submitter;
  std::string output = "output";
  return support::run(
      argc, argv, "Size a beam with an external program that runs as jobs of a batch queue.",
      {{"--evaluations", &evaluations, "Jobs in all"},
       {"--jobs", &jobs, "Jobs in the queue at once"},
       {"--time-limit", &time_limit,
        "Seconds after which a job has failed, its time in the queue included"},
       {"--program", &program, "Takes a width and a height, prints a mass and a deflection"},
       {"--submit", &submitter,
        "The command that runs a job and waits for it, such as \"srun -n1 -N1 --exact\"; by "
        "default jobs "
        "run here"},
       {"--output", &output, "Directory for the journal, the jobs and the picture"}},
      [&] {
        nk::Command command{.timeout = time_limit};
        std::istringstream words{submitter};
        for (std::string word; words >> word;) {
          command.arguments.push_back(word);
        }
        command.arguments.insert(command.arguments.end(),
                                 {std::filesystem::absolute(program), "{width}", "{height}"});
        support::enter_directory(output);
        const nk::SearchResult result = nk::search(
            command, nk::Variables{nk::Real{"width", 10, 50}, nk::Real{"height", 30, 100}},
            nk::CopulaKalaiSmorodinsky{},
            {.evaluations = evaluations,
             .journal = "beam.csv",
             .objectives = {"mass", "deflection"},
             .workers = jobs});
        fmt::print("{}\n\nEvery run is in {}\n", result,
                   std::filesystem::absolute("beam.csv").string());
        support::draw("batch_queue.svg", nk::plot_front, result);
      });
}

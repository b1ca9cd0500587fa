// Sizes a low-pass filter with the circuit simulator ngspice, which must be installed: it is the
// package ngspice of Debian and of conda-forge.

#include <nashkit/search.hpp>
#include <string>

#include "examples/support/command_line.hpp"
#include "examples/support/gnuplot.hpp"

namespace nk = nashkit;

int main(int argc, char** argv) {
  nk::Index evaluations = 30;
  std::string output = "output";
  return support::run(
      argc, argv, "Size a low-pass filter with ngspice, which must be installed.",
      {{"--evaluations", &evaluations, "Runs of ngspice"},
       {"--output", &output, "Directory for the journal and the runs"}},
      [&] {
        // The anchors are the names of the netlist's measurements, at the start of a line.
        const nk::Command ngspice{
            .arguments = {"ngspice", "--batch", "filter.cir"},
            .timeout = 60,
            .input_template = NASHKIT_SOURCE_DIR "/examples/circuits/filter.cir.template",
            .anchors = {"\ntsettle", "\ngain100k"}};
        support::enter_directory(output);
        const nk::SearchResult result = nk::search(
            ngspice,
            nk::Variables{nk::Log{"resistance", 100, 2000}, nk::Log{"capacitance", 1e-8, 1e-7}},
            nk::KalaiSmorodinsky{},
            {.evaluations = evaluations,
             .journal = "filter.csv",
             .objectives = {"settling time (s)", "gain at 100 kHz (dB)"}});
        fmt::print("{}\n", result);
      });
}

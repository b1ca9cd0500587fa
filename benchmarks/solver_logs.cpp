// The reader of solver logs: its errors on generated logs, its speed and its memory.

#include "tests/support/solver_logs.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"

namespace nk = nashkit;

namespace {

void report_accuracy(nk::Index log_count) {
  std::array<nk::Index, 4> counts{};
  for (std::uint64_t seed = 0; std::cmp_less(seed, log_count); ++seed) {
    ++counts.at(
        std::to_underlying(solver_logs::check_log(solver_logs::Generator{seed}.generate())));
  }
  fmt::print(
      "| Logs | Right | Refused | Refused in a documented form | Wrong |\n|--:|--:|--:|--:|--:|\n"
      "| {} | {} | {} | {} | {} |\n\n",
      log_count, counts[0], counts[1], counts[2], counts[3]);
}

void report_speed(nk::Index megabytes) {
  struct Shape {
    std::string_view name;
    std::string_view start;
    std::string_view repeated;
    std::string_view end = "\nmass = 1.5\nstress = 250\n";
  };
  const double baseline = support::peak_megabytes();
  fmt::print("| Log | MB/s at a tenth of the size | MB/s |\n|---|--:|--:|\n");
  for (const Shape& shape :
       {Shape{"Messages", "", "smoothSolver: Solving for Ux, residual = 0.00312, iterations 3\n"},
        Shape{"Named values", "", "step 12: mass = 1.234567e+00, stress = 2.345678e+02\n"},
        Shape{"A table", "step time mass stress\n",
              "   12   0.012500   1.234567e+00   2.345678e+02\n"},
        Shape{"Colours and CRLF", "",
              "\x1B[32mstep 12\x1B[0m: mass = 1.234567e+00, stress = 2.345678e+02\r\n"},
        Shape{"Prose that names the outputs", "",
              "Assembling the mass matrix and updating the stress field\n"},
        Shape{"Numbers alone", "", "1.234567e+00 2.345678e+02\n", ""},
        Shape{"One line of numbers", "", "1.234567 "},
        Shape{"One line of names", "", "mass = 1.234567e+00, "}}) {
    fmt::print("| {} |", shape.name);
    for (const nk::Index size : {megabytes * 100'000, megabytes * 1'000'000}) {
      std::string text{shape.start};
      text.reserve(size + 1000);
      while (std::ssize(text) < size) {
        text += shape.repeated;
      }
      text += shape.end;
      const double start = support::cpu_seconds();
      support::keep(solver_logs::read_log(std::move(text)));
      fmt::print(" {:.0f} |", static_cast<double>(size) / 1e6 / (support::cpu_seconds() - start));
    }
    fmt::print("\n");
  }
  fmt::print("\nPeak memory: {:.2f} times the log's size\n",
             (support::peak_megabytes() - baseline) * 1.048576 / static_cast<double>(megabytes));
}

}  // namespace

int main(int argc, char** argv) {
  nk::Index log_count = 100'000;
  nk::Index megabytes = 100;
  return support::run(argc, argv, "The accuracy, speed and memory of the reader of solver logs.",
                      {{"--logs", &log_count, "Generated logs to read"},
                       {"--megabytes", &megabytes, "The size of the timed logs"}},
                      [&] {
                        report_accuracy(log_count);
                        report_speed(megabytes);
                      });
}

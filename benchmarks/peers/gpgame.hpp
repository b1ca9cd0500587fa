#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "examples/support/run_program.hpp"

/// Calls the R packages GPGame and DiceKriging, which must be installed for the given Rscript.
namespace peers {

using nashkit::Index;
using nashkit::Matrix;
using Words = std::vector<std::string>;

/// What a script reads: observed points, their values, and the points to predict at or choose from.
struct Inputs {
  Matrix points{};
  Matrix values{};
  Matrix new_points{};
};

/// A temporary directory through which matrices go to R and numbers come back.
class Exchange {
 public:
  explicit Exchange(const Inputs& inputs)
      : directory_{std::filesystem::temp_directory_path() / "nashkit-peer-XXXXXX"} {
    if (::mkdtemp(directory_.data()) == nullptr) {
      throw std::runtime_error{"cannot make " + directory_};
    }
    write("points", inputs.points);
    write("values", inputs.values);
    write("new_points", inputs.new_points);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  /// Runs a script of this directory on one core.
  [[nodiscard]] std::vector<double> run(const std::string& rscript, const std::string& script,
                                        const Words& arguments) const {
    Words command{"env",
                  "OPENBLAS_NUM_THREADS=1",
                  "OMP_NUM_THREADS=1",
                  rscript,
                  NASHKIT_SOURCE_DIR "/benchmarks/peers/" + script,
                  directory_};
    command.insert(command.end(), arguments.begin(), arguments.end());
    support::run_program(std::move(command));
    std::ifstream answer{directory_ + "/answer.csv"};
    return {std::istream_iterator<double>{answer}, {}};
  }

 private:
  void write(const std::string& name, const Matrix& numbers) const {
    std::ofstream file{fmt::format("{}/{}.csv", directory_, name)};
    for (Index row = 0; row < numbers.rows(); ++row) {
      const nashkit::Vector line = numbers.row(row);
      file << fmt::format("{}\n", fmt::join(line.data(), line.data() + line.size(), ","));
    }
  }

  std::string directory_;
};

/// CPU seconds for a task of gpgame_time.R.
inline double seconds(const std::string& rscript, const Words& task, const Inputs& inputs) {
  return Exchange{inputs}.run(rscript, "gpgame_time.R", task).at(0);
}

/// A search of a finite design whose true values are known.
struct Run {
  Matrix points{};
  Matrix values{};
  std::string equilibrium{};        ///< NE, KSE or CKSE.
  std::vector<Index> strategies{};  ///< For NE.
  Index initial = 0;
  Index evaluations = 0;
  double noise = 0;  ///< As a fraction of each objective's deviation. GPGame is told it.
  Index seed = 0;
};

/// GPGame's answer after `initial`, ..., `evaluations` evaluations: a row, or -1 for none.
inline std::vector<Index> gpgame_answers(const std::string& rscript, const Run& run) {
  Words arguments{run.equilibrium, fmt::to_string(run.initial), fmt::to_string(run.evaluations),
                  fmt::to_string(run.noise), fmt::to_string(run.seed)};
  for (const Index count : run.strategies) {
    arguments.push_back(fmt::to_string(count));
  }
  const std::vector<double> rows = Exchange{{.points = run.points, .values = run.values}}.run(
      rscript, "gpgame_search.R", arguments);
  return {rows.begin(), rows.end()};
}

}  // namespace peers

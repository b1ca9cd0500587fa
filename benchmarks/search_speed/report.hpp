#pragma once

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <numbers>
#include <stdexcept>
#include <string>

#include "benchmarks/peers/gpgame.hpp"
#include "benchmarks/support/measure.hpp"

namespace search_speed {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;
using nashkit::VectorView;

/// One line of the report, in CPU seconds.
struct Timing {
  double ours = 0;
  double floor = 0;
  peers::Words peer_task{};  ///< For gpgame_time.R; empty if the peers have nothing like it.
  peers::Inputs peer_inputs{};
};

/// Prints a Markdown table. Each line is measured in a process of its own, for its peak memory.
class Report {
 public:
  Report(std::string rscript, std::string only)
      : rscript_{std::move(rscript)}, only_{std::move(only)} {
    constexpr Index side = 256;
    const Matrix factor = Matrix::Ones(side, side);
    Matrix product(side, side);
    flops_ = 2.0 * side * side * side /
             support::seconds_for([&] { support::keep(product.noalias() = factor * factor); });
    fmt::print("Eigen multiplies matrices here at {:.1f} Gflop/s.\n\n", flops_ / 1e9);
    fmt::print(
        "| Work | Size | nashkit | Peak MB | Times the floor | Peer | Peer / nashkit "
        "|\n|---|---|--:|--:|--:|--:|--:|\n");
  }

  /// The seconds that so many operations take at the speed of a matrix product.
  [[nodiscard]] double arithmetic(double operations) const { return operations / flops_; }

  void line(const std::string& work, const std::string& size,
            const std::function<Timing()>& measure) const {
    if (!fmt::format("{} {}", work, size).contains(only_)) {
      return;
    }
    std::fflush(stdout);
    const pid_t child = ::fork();
    if (child == 0) {
      ::_exit(print(work, size, measure) ? 0 : 1);
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child || status != 0) {
      throw std::runtime_error{fmt::format("could not measure {}, {}", work, size)};
    }
  }

 private:
  static std::string duration(double seconds) {
    if (seconds < 1e-3) {
      return fmt::format("{:.3g} µs", seconds * 1e6);
    }
    return seconds < 1 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} s", seconds);
  }

  [[nodiscard]] bool print(const std::string& work, const std::string& size,
                           const std::function<Timing()>& measure) const try {
    const Timing timing = measure();
    const double megabytes = support::peak_megabytes();
    std::string peer = "|";
    if (!rscript_.empty() && !timing.peer_task.empty()) {
      const double seconds = peers::seconds(rscript_, timing.peer_task, timing.peer_inputs);
      peer = fmt::format("{} | {:.1f}", duration(seconds), seconds / timing.ours);
    }
    fmt::print("| {} | {} | {} | {:.0f} | {:.1f} | {} |\n", work, size, duration(timing.ours),
               megabytes, timing.ours / timing.floor, peer);
    return std::fflush(stdout) == 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return false;
  }

  std::string rscript_;
  std::string only_;
  double flops_;
};

/// Smooth, unlike objectives in any number of variables: bowls with ripples.
inline Matrix smooth_values(const Matrix& points, Index objectives) {
  Matrix values = Matrix::Zero(points.rows(), objectives);
  for (Index k = 0; k < objectives; ++k) {
    nashkit::Random random{k};
    Eigen::ArrayXd phase = Eigen::ArrayXd::Zero(points.rows());
    for (Index j = 0; j < points.cols(); ++j) {
      const double centre = random.uniform();
      values.col(k).array() += random.uniform(0.2, 2) * (points.col(j).array() - centre).square();
      phase += random.uniform(-2, 2) * points.col(j).array();
    }
    values.col(k).array() += 0.2 * phase.sin();
  }
  return values;
}

/// DTLZ2 with any number of objectives. Far more of its rows are efficient than of the bowls'.
inline Matrix sphere_values(const Matrix& points, Index objectives) {
  Eigen::ArrayXd radius =
      1 + (points.rightCols(points.cols() - objectives + 1).array() - 0.5).square().rowwise().sum();
  Matrix values(points.rows(), objectives);
  for (Index k = 0; k + 1 < objectives; ++k) {
    const Eigen::ArrayXd angle = std::numbers::pi / 2 * points.col(k);
    values.col(objectives - 1 - k) = radius * angle.sin();
    radius *= angle.cos();
  }
  values.col(0) = radius;
  return values;
}

}  // namespace search_speed

#pragma once

#include <cmath>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/paths.hpp>

#include "benchmarks/search_speed/report.hpp"
#include "tests/support/search_problems.hpp"

namespace search_speed {

/// The floors count only the dense algebra: n^3 for each of 20 likelihood gradients, n^2 for each
/// prediction, and for paths at m points a covariance, its factor and one product.
inline void time_process(const Report& report, Index observations, Index variables,
                         Index path_points, bool with_peer) {
  constexpr Index predictions = 10'000;
  constexpr Index paths = 100;
  const auto n = static_cast<double>(observations);
  const auto m = static_cast<double>(path_points);
  const Matrix points = problems::uniform_design(observations, variables);
  const nashkit::Observations data{.points = points, .values = smooth_values(points, 1)};
  // The model that DiceKriging fits.
  const nashkit::FitOptions plain{.kernel = nashkit::Product<nashkit::Matern52>{},
                                  .estimate_noise = false,
                                  .prior = false,
                                  .longest = 2};

  const auto timing = [&](const auto& work, double operations, const peers::Words& task,
                          const Matrix& at = {}) -> Timing {
    return {.ours = support::seconds_for([&] { support::keep(work()); }),
            .floor = report.arithmetic(operations),
            .peer_task = with_peer ? task : peers::Words{},
            .peer_inputs = {.points = points, .values = data.values, .new_points = at}};
  };
  const std::string size = fmt::format("{} observations x {}", observations, variables);
  report.line("GP: fit, DiceKriging's model", size, [&] {
    return timing([&] { return nashkit::fit(data, plain); }, 20 * n * n * n, {"fit"});
  });
  report.line("GP: fit, our defaults", size,
              [&] { return timing([&] { return nashkit::fit(data); }, 20 * n * n * n, {"fit"}); });
  report.line(fmt::format("GP: predict {} points", predictions), size, [&] {
    const auto process = nashkit::fit(data, plain);
    const Matrix at = problems::uniform_design(predictions, variables);
    return timing([&] { return process.predict(at); }, predictions * n * n, {"predict"}, at);
  });
  const Matrix at = problems::uniform_design(path_points + 1, variables).topRows(path_points);
  report.line(fmt::format("GP: {} paths at {} points", paths, path_points), size, [&] {
    const auto process = nashkit::fit(data, plain);
    return timing([&] { return nashkit::SamplePaths{process, at, paths}; },
                  m * (n * n + m * n + m * m / 3 + m * paths), {"paths", fmt::to_string(paths)},
                  at);
  });
  report.line(fmt::format("GP: update paths at {} points", path_points), size, [&] {
    nashkit::SamplePaths drawn{nashkit::fit(data, plain), at, paths};
    const auto update = [&] {
      drawn.update(0, 1.0, 1.0);
      return drawn.values()(0, 0);
    };
    return timing(update, m * (m + 2 * paths), {});
  });
}

inline void time_processes(const Report& report) {
  time_process(report, 20, 2, 100, true);
  time_process(report, 200, 11, 1'000, true);
  time_process(report, 2'000, 11, 3'000, false);  // DiceKriging would take many minutes
}

}  // namespace search_speed

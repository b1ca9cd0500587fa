#pragma once

// Pictures of a search's result, each drawn by one call through gnuplot.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/plot/gnuplot.hpp>
#include <nashkit/detail/plot/plot_data.hpp>
#include <nashkit/search/result.hpp>
#include <string>

namespace nashkit {

/// Draws an axis for each objective, from its best value on the front to its worst, and a line for
/// each evaluation, each point of the predicted front and the answer.
///
/// As in all plots, `path` ends in .svg, .png or .pdf, and `std::runtime_error` is thrown if
/// gnuplot is missing or the file cannot be written.
inline void plot_parallel_coordinates(const SearchResult& result,
                                      const std::filesystem::path& path) {
  const detail::PlotData data{result};
  detail::PlotLayers layers;
  const auto add_lines = [&](const Matrix& objectives, const std::string& style) {
    layers.add(detail::to_polylines(data.normalize(objectives)), style);
  };
  add_lines(result.pareto_objectives, "with lines linecolor '#b8d8ec' title 'predicted front'");
  add_lines(detail::take_rows(result.evaluated_objectives, data.feasible),
            "with lines linetype 3 linewidth 0.6 title 'evaluated'");
  add_lines(detail::to_row_matrix(result.objectives),
            "with linespoints linetype 2 linewidth 3 pointtype 7 title 'answer'");
  std::string script =
      layers.get_blocks() +
      fmt::format(R"(set xrange [-0.5:{}]; set yrange [-0.02:1.1]
unset border; unset ytics; set key above; set xtics () scale 0 offset 0,-1 {}
)",
                  static_cast<double>(data.count) - 0.5,
                  data.count > 5 ? "rotate by 30 right; set bmargin 7" : "; set bmargin 3.5");
  for (Index k = 0; k < data.count; ++k) {
    script += fmt::format(R"(set xtics add ({1} {0})
set arrow from {0},0 to {0},1 nohead linecolor '#555555' front
set label '{2:.4g}' at {0},graph 0 center offset 0,-0.6
set label '{3:.4g}' at {0},1 center offset 0,0.7 front
)",
                          k, data.names[k], data.best[k], data.worst[k]);
  }
  detail::draw_with_gnuplot(script + layers.format_command(0, 1),
                            std::max(640, 90 * static_cast<int>(data.count)), 460, path);
}

/// Draws the predicted Pareto front with the evaluations, the answer, and the utopia and
/// disagreement points: a panel for each pair of objectives. With one objective or more than five,
/// it draws parallel coordinates.
inline void plot_front(const SearchResult& result, const std::filesystem::path& path) {
  const detail::PlotData data{result};
  if (data.count < 2 || data.count > 5) {
    plot_parallel_coordinates(result, path);
    return;
  }
  detail::PlotLayers layers;
  layers.add(result.pareto_objectives,
             "linetype 1 pointtype 7 pointsize 0.35 title 'predicted front'");
  layers.add(detail::take_rows(result.evaluated_objectives, data.infeasible),
             "linetype 3 pointtype 2 pointsize 0.7 title 'infeasible'");
  layers.add(detail::take_rows(result.evaluated_objectives, data.feasible),
             "linecolor 'black' pointtype 6 pointsize 0.7 title 'evaluated'");
  layers.add(detail::to_row_matrix(result.utopia),
             "linetype 2 pointtype 10 pointsize 1.2 title 'utopia'");
  layers.add(detail::to_row_matrix(result.disagreement),
             "linetype 2 pointtype 8 pointsize 1.2 title 'disagreement'");
  layers.add(detail::to_row_matrix(result.objectives),
             "linetype 2 pointtype 7 pointsize 1.3 title 'answer'");
  const int side = static_cast<int>(data.count) - 1;
  std::string script =
      layers.get_blocks() +
      (side == 1 ? "set key outside reverse Left\n" : "set key at screen 0.9,0.95 reverse Left\n") +
      fmt::format("set multiplot layout {0},{0}\n", side);
  const auto format_axis = [&](char axis, Index k) {
    const double range = data.worst[k] - data.best[k];
    const auto [lower, upper] =
        std::minmax({data.best[k] - 0.05 * range, data.worst[k] + 0.2 * range});
    return fmt::format("set {0}label {1}; set {0}range [{2}:{3}]\n", axis, data.names[k], lower,
                       upper);
  };
  for (Index row = 1; row <= side; ++row) {
    for (Index column = 0; column < side; ++column) {
      script += column < row ? format_axis('x', column) + format_axis('y', row) +
                                   layers.format_command(column, row) + "unset key\n"
                             : "set multiplot next\n";
    }
  }
  detail::draw_with_gnuplot(script + "unset multiplot", side == 1 ? 760 : 400 * side,
                            side == 1 ? 460 : 320 * side, path);
}

/// Draws how far each feasible evaluation falls short of the answer in its worst objective, as a
/// fraction of that objective's range, and the least such shortfall so far. For Nash, whose answer
/// is not efficient, a difference either way counts.
inline void plot_progress(const SearchResult& result, const std::filesystem::path& path) {
  constexpr double min_shortfall = 1e-4;
  const detail::PlotData data{result};
  const Matrix evaluated = data.normalize(result.evaluated_objectives);
  const Vector answer = data.normalize(result.objectives.transpose()).row(0);
  Matrix shortfalls(std::ssize(data.feasible), 2);
  Matrix best(shortfalls.rows(), 2);
  for (Index k = 0; k < shortfalls.rows(); ++k) {
    const Vector excess = evaluated.row(data.feasible[k]).transpose() - answer;
    const double largest_gain = result.benefit_ratios.size() == 0 ? -excess.minCoeff() : 0;
    shortfalls(k, 0) = best(k, 0) = static_cast<double>(data.feasible[k] + 1);
    shortfalls(k, 1) = std::max({excess.maxCoeff(), largest_gain, min_shortfall});
    best(k, 1) = k == 0 ? shortfalls(k, 1) : std::min(shortfalls(k, 1), best(k - 1, 1));
  }
  detail::require(shortfalls.rows() > 0,
                  "no evaluation meets the constraints, so there is no progress to plot");
  detail::PlotLayers layers;
  layers.add(shortfalls, "linetype 3 pointtype 7 pointsize 0.6 title 'each evaluation'");
  layers.add(best, "with steps linetype 1 linewidth 2 title 'best so far'");
  const std::string axes = fmt::format(R"(set xlabel 'successful evaluation'; set xrange [0:{}]
set ylabel 'shortfall from the answer, share of range'; set logscale y; set format y '%g'
set yrange [{}:1<*]; set key above
)",
                                       evaluated.rows() + 1, min_shortfall / 2);
  detail::draw_with_gnuplot(layers.get_blocks() + axes + layers.format_command(0, 1), 640, 420,
                            path);
}

}  // namespace nashkit

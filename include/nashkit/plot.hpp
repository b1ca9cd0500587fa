#pragma once

// Pictures of a search's result, each drawn by one call through gnuplot.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/plot/gnuplot.hpp>
#include <nashkit/detail/plot/plot_data.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <vector>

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
    script += fmt::format(
        R"(set xtics add ({1} {0})
set arrow from {0},0 to {0},1 nohead linecolor '#555555' front
set label '{2:.4g}' at {0},graph 0 center offset 0,-0.6
set label '{3:.4g}' at {0},1 center offset 0,0.7 front
)",
        k, detail::quote_tick_label(data.names[k] + (data.is_logarithmic[k] != 0 ? " (log)" : "")),
        data.best[k], data.worst[k]);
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
    const auto interpolate = [&](double share) {
      return data.is_logarithmic[k] != 0
                 ? data.best[k] * std::pow(data.worst[k] / data.best[k], share)
                 : std::lerp(data.best[k], data.worst[k], share);
    };
    const auto [lower, upper] = std::minmax({interpolate(-0.05), interpolate(1.2)});
    return fmt::format("unset logscale {0}; set {0}label {1}; set {0}range [{2}:{3}]\n{4}", axis,
                       detail::quote_for_gnuplot(data.names[k]), lower, upper,
                       data.is_logarithmic[k] != 0 ? fmt::format("set logscale {}\n", axis) : "");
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

/// Draws the `uncertainty` of the answer against the number of evaluations, from
/// `SearchResult::history`.
inline void plot_progress(const SearchResult& result, const std::filesystem::path& path) {
  constexpr double least_uncertainty = 1e-4;
  detail::require_answer(result);
  Matrix steps(std::ssize(result.history), 2);
  for (Index row = 0; const SearchProgress& step : result.history) {
    steps.row(row++) << static_cast<double>(step.evaluations),
        std::max(step.uncertainty, least_uncertainty);
  }
  detail::PlotLayers layers;
  layers.add(steps, "with linespoints linetype 1 linewidth 2 pointtype 7 pointsize 0.5");
  const std::string axes = fmt::format(R"(set xlabel 'evaluations'; set xrange [0:{}]; unset key
set ylabel 'uncertainty'; set logscale y; set format y '%g'; set yrange [{}:1.5]; set grid ytics
)",
                                       result.evaluations + 1, least_uncertainty / 1.5);
  detail::draw_with_gnuplot(layers.get_blocks() + axes + layers.format_command(0, 1), 640, 420,
                            path);
}

/// For a calibration, draws a panel for each output with its target, and its mean at the answer
/// with the 95% interval.
inline void plot_calibration(const SearchResult& result, const std::filesystem::path& path) {
  detail::require_answer(result);
  detail::require(!result.errors.empty() && result.errors.size() == result.targets.size(),
                  "the result is no calibration: it has {} targets and {} errors",
                  result.targets.size(), result.errors.size());
  const detail::OutputMap map{result.output_goals};
  std::vector<std::string> panels;
  for (Index k = 0; k < std::ssize(result.errors); ++k) {
    const SignedError& error = result.errors[k];
    const double target = result.targets[k];
    // The axis shows at least 10% of the target, so that a small error looks small.
    double extent = std::max(std::abs(error.mean), 0.1 * std::abs(target));
    for (const double end : {error.lower, error.upper}) {
      extent = std::isfinite(end) ? std::max(extent, std::abs(end)) : extent;
    }
    extent = extent > 0 ? 1.15 * extent : 1;
    detail::PlotLayers layers;
    layers.add(Matrix{{-1.0, target}, {1.0, target}}, "with lines linetype 2 linewidth 2");
    layers.add(Matrix{{0.0, target + std::max(error.lower, -extent)},
                      {0.0, target + std::min(error.upper, extent)}},
               "with lines linetype 1 linewidth 3");
    layers.add(Matrix{{0.0, target + error.mean}}, "linetype 1 pointtype 7 pointsize 1.2");
    panels.push_back(
        layers.get_blocks() +
        fmt::format(
            "set title {}; unset xtics; set border 2; set xrange [-1:1]; set yrange [{}:{}]\n",
            detail::quote_for_gnuplot(map.get_output(k).name), target - extent, target + extent) +
        layers.format_command(0, 1));
  }
  detail::draw_panels(panels, "Targets (lines), and the means at the answer with 95% intervals",
                      170, 240, path);
}

/// For Nash, draws a panel for each variable with its owner's predicted objective and 95% band, as
/// that variable alone moves away from the answer. At an equilibrium, no curve is better anywhere
/// than at the answer.
inline void plot_deviations(const SearchResult& result, const std::filesystem::path& path) {
  constexpr double half_width = 1.96;
  detail::require_answer(result);
  detail::require(!result.deviation_curves.empty(),
                  "the result has no deviation_curves; only Nash gives them");
  const detail::OutputMap map{result.output_goals};
  std::vector<std::string> panels;
  for (const DeviationCurve& curve : result.deviation_curves) {
    Matrix line(curve.values.size(), 2);
    line << curve.values, curve.objectives;
    detail::PlotLayers layers;
    if (curve.deviations.allFinite()) {
      Matrix outline(2 * line.rows(), 2);
      outline << curve.values, curve.objectives + half_width * curve.deviations,
          curve.values.reverse(), (curve.objectives - half_width * curve.deviations).reverse();
      layers.add(outline, "with filledcurves closed linecolor '#b8d8ec'");
    }
    layers.add(line, "with linespoints linetype 1 linewidth 2 pointtype 7 pointsize 0.25");
    layers.add(Matrix{{result.point[curve.variable], result.objectives[curve.player]}},
               "linetype 2 pointtype 7 pointsize 1.3");
    const bool is_logarithmic = detail::spans_decades(
        (curve.objectives - half_width * curve.deviations).minCoeff(), curve.objectives.maxCoeff());
    panels.push_back(layers.get_blocks() +
                     fmt::format("set xlabel {}; set ylabel {}; {} logscale y\n",
                                 detail::quote_for_gnuplot(result.variable_names[curve.variable]),
                                 detail::quote_for_gnuplot(map.get_output(curve.player).name),
                                 is_logarithmic ? "set" : "unset") +
                     layers.format_command(0, 1));
  }
  detail::draw_panels(panels, "Each player's objective if it deviates from the answer (dot)", 360,
                      280, path);
}

}  // namespace nashkit

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/plot/gnuplot.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

inline void require_answer(const SearchResult& result) {
  require(result.objectives.size() > 0,
          "the result has no answer to plot: no evaluation has succeeded");
}

/// Whether values from `lowest` to `highest` need a logarithmic axis.
inline bool spans_decades(double lowest, double highest) {
  constexpr double least_ratio = 100;
  // A smaller value is the rounding error of a 0.
  constexpr double max_ratio = 1e8;
  return highest > least_ratio * lowest && highest < max_ratio * lowest;
}

/// The data that the plots of a search's result share.
struct PlotData {
  explicit PlotData(const SearchResult& result)
      : count{result.objectives.size()}, best(count), worst(count) {
    require_answer(result);
    const OutputMap map{result.output_goals};
    const Matrix standard = map.standardize(result.evaluated_outputs);
    for (Index row = 0; row < standard.rows(); ++row) {
      const bool is_feasible = (standard.row(row).tail(standard.cols() - count).array() <= 0).all();
      (is_feasible ? feasible : infeasible).push_back(row);
    }
    // Dominated evaluations may be orders of magnitude worse, so the front sets the scale.
    Matrix shown = result.pareto_objectives.rows() > 1 ? result.pareto_objectives
                                                       : result.evaluated_objectives;
    for (const Vector* point : {&result.objectives, &result.utopia, &result.disagreement}) {
      if (point->size() > 0) {
        shown.conservativeResize(shown.rows() + 1, count);
        shown.row(shown.rows() - 1) = *point;
      }
    }
    for (Index k = 0; k < count; ++k) {
      best[k] = shown.col(k).minCoeff();
      worst[k] = shown.col(k).maxCoeff();
      worst[k] += worst[k] > best[k] ? 0 : std::max(std::abs(best[k]), 1.0);
      is_logarithmic.push_back(spans_decades(best[k], worst[k]) ? 1 : 0);
      names.push_back(map.get_output(k).name + (result.errors.empty() ? "" : ", squared error"));
      if (map.get_sign(k) < 0) {
        std::swap(best[k], worst[k]);
      }
    }
  }

  /// Each objective as a fraction of the interval from `best` to `worst`, on its axis.
  [[nodiscard]] Matrix normalize(Matrix objectives) const {
    for (Index k = 0; k < objectives.cols(); ++k) {
      if (is_logarithmic[k] != 0) {
        objectives.col(k) =
            (objectives.col(k).array() / best[k]).log() / std::log(worst[k] / best[k]);
      } else {
        objectives.col(k) = (objectives.col(k).array() - best[k]) / (worst[k] - best[k]);
      }
    }
    return objectives;
  }

  Index count;  ///< The number of objectives.
  Vector best;
  Vector worst;
  Rows feasible;  ///< The rows of the feasible evaluations.
  Rows infeasible;
  Flags is_logarithmic;
  std::vector<std::string> names;  ///< The axis labels.
};

/// The data blocks and the elements of a `plot` command, which cannot take an empty block.
class PlotLayers {
 public:
  void add(const Matrix& rows, const std::string& style) {
    if (rows.size() > 0) {
      blocks_ += format_data_block(fmt::format("layer{}", styles_.size()), rows);
      styles_.push_back(style);
    }
  }

  [[nodiscard]] const std::string& get_blocks() const { return blocks_; }

  [[nodiscard]] std::string format_command(Index x_column, Index y_column) const {
    std::string command = "plot ";
    for (std::size_t k = 0; k < styles_.size(); ++k) {
      command += fmt::format("{}$layer{} using {}:{} {}", k == 0 ? "" : ", ", k, x_column + 1,
                             y_column + 1, styles_[k]);
    }
    return command + '\n';
  }

 private:
  std::string blocks_;
  std::vector<std::string> styles_;
};

/// Draws panels in a grid, each from its own commands.
inline void draw_panels(const std::vector<std::string>& panels, const std::string& title,
                        int panel_width, int panel_height, const std::filesystem::path& path) {
  constexpr int max_row_width = 1100;
  constexpr int least_width = 520;
  const auto count = static_cast<int>(panels.size());
  const int row_count = (count - 1) / (max_row_width / panel_width) + 1;
  const int column_count = (count - 1) / row_count + 1;
  std::string script = fmt::format("unset key; set multiplot layout {},{} title {}\n", row_count,
                                   column_count, quote_for_gnuplot(title));
  for (const std::string& panel : panels) {
    script += panel;
  }
  draw_with_gnuplot(script + "unset multiplot", std::max(column_count * panel_width, least_width),
                    row_count * panel_height + 30, path);
}

/// Each row as a line over the abscissae 0, 1, ..., which a NaN ends.
inline Matrix to_polylines(const Matrix& rows) {
  Matrix vertices(rows.rows() * (rows.cols() + 1), 2);
  for (Index index = 0; index < vertices.rows(); ++index) {
    const Index column = index % (rows.cols() + 1);
    vertices(index, 0) = static_cast<double>(column);
    vertices(index, 1) =
        column < rows.cols() ? rows(index / (rows.cols() + 1), column) : not_a_number;
  }
  return vertices;
}

}  // namespace nashkit::detail

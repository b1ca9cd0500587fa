#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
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

/// The data that the plots of a search's result share.
struct PlotData {
  explicit PlotData(const SearchResult& result)
      : count{result.objectives.size()}, best(count), worst(count) {
    require(count > 0, "the result has no answer to plot: no evaluation has succeeded");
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
      names.push_back(quote_for_gnuplot(map.get_output(k).name +
                                        (result.errors.empty() ? "" : ", squared error")));
      if (map.get_sign(k) < 0) {
        std::swap(best[k], worst[k]);
      }
    }
  }

  /// Each objective as a fraction of the interval from `best` to `worst`.
  [[nodiscard]] Matrix normalize(Matrix objectives) const {
    for (Index k = 0; k < objectives.cols(); ++k) {
      objectives.col(k) = (objectives.col(k).array() - best[k]) / (worst[k] - best[k]);
    }
    return objectives;
  }

  Index count;  ///< The number of objectives.
  Vector best;
  Vector worst;
  Rows feasible;  ///< The rows of the feasible evaluations.
  Rows infeasible;
  std::vector<std::string> names;  ///< The axis labels, as gnuplot strings.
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

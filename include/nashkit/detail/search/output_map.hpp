#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/search/outputs.hpp>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// y1, y2, ...
inline std::vector<std::string> make_numbered_names(Index count) {
  std::vector<std::string> names;
  while (std::ssize(names) < count) {
    names.push_back(fmt::format("y{}", names.size() + 1));
  }
  return names;
}

inline std::vector<std::string> list_names(const OutputList& outputs) {
  std::vector<std::string> names;
  for (const Output& output : outputs) {
    names.push_back(output.name);
  }
  return names;
}

/// Converts between the user's outputs and the standard form in which the search works: objectives
/// to minimise, followed by constraints that must be at most 0.
class OutputMap {
 public:
  /// Plain names among the last `constraint_count` outputs have the upper limit 0.
  explicit OutputMap(OutputList outputs, Index constraint_count = 0)
      : outputs_{std::move(outputs)}, columns_{make_row_range(std::ssize(outputs_))} {
    for (Index k = std::max<Index>(size() - constraint_count, 0); k < size(); ++k) {
      outputs_[k].goal = outputs_[k].is_constraint() ? outputs_[k].goal : Output::Goal::at_most;
    }
    Rows constraints = columns_;
    erase_rows_if(columns_, [&](Index k) { return outputs_[k].is_constraint(); });
    erase_rows_if(constraints, [&](Index k) { return !outputs_[k].is_constraint(); });
    objective_count_ = std::ssize(columns_);
    append_rows(columns_, constraints);
  }

  [[nodiscard]] const OutputList& get_outputs() const { return outputs_; }
  [[nodiscard]] Index size() const { return std::ssize(outputs_); }
  [[nodiscard]] Index get_objective_count() const { return objective_count_; }
  [[nodiscard]] Index get_constraint_count() const { return size() - objective_count_; }

  // In the members below, `k` is an index of the standard form.

  [[nodiscard]] Index get_column(Index k) const { return columns_[k]; }
  [[nodiscard]] const Output& get_output(Index k) const { return outputs_[columns_[k]]; }

  [[nodiscard]] double get_sign(Index k) const {
    const Output::Goal goal = get_output(k).goal;
    return goal == Output::Goal::maximize || goal == Output::Goal::at_least ? -1 : 1;
  }

  [[nodiscard]] double to_standard(Index k, double value) const {
    return get_sign(k) * (value - get_output(k).limit) + 0.0;  // -0 + 0 is +0
  }

  [[nodiscard]] double to_user(Index k, double value) const {
    return get_output(k).limit + get_sign(k) * value;
  }

  /// Of the constraints, or else of the objectives.
  [[nodiscard]] std::vector<std::string> list_names(bool of_constraints) const {
    std::vector<std::string> names;
    for (const Output& output : outputs_) {
      if (output.is_constraint() == of_constraints) {
        names.push_back(output.name);
      }
    }
    return names;
  }

  /// For the first outputs of the standard form, with an entry or a column for each.
  template <class Dense>
  void convert_to_user(Dense& values) const {
    const Index rows = Dense::IsVectorAtCompileTime ? 1 : values.rows();
    for (Index index = 0; index < values.size(); ++index) {
      values.data()[index] = to_user(index / rows, values.data()[index]);
    }
  }

  /// Moves the columns of all outputs to the simulator's order.
  [[nodiscard]] Matrix restore_order(const Matrix& values) const {
    Matrix restored(values.rows(), values.cols());
    for (Index k = 0; k < values.cols(); ++k) {
      std::copy_n(values.data() + k * values.rows(), values.rows(),
                  restored.data() + columns_[k] * values.rows());
    }
    return restored;
  }

  /// The standard form of all outputs, from a row for each evaluation.
  [[nodiscard]] Matrix standardize(const Matrix& values) const {
    Matrix standard(values.rows(), values.cols());
    for (Index k = 0; k < values.cols(); ++k) {
      for (Index row = 0; row < values.rows(); ++row) {
        standard(row, k) = to_standard(k, values(row, columns_[k]));
      }
    }
    return standard;
  }

 private:
  OutputList outputs_;
  Rows columns_;
  Index objective_count_ = 0;
};

}  // namespace nashkit::detail

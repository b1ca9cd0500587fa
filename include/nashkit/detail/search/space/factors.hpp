#pragma once

#include <fmt/format.h>

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <nashkit/sets/box.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace nashkit::detail {

/// The variables that one player chooses, or all of them if there are no players.
struct Factor {
  std::vector<Index> columns{};
  Matrix rows{};  ///< The choices, if they are listed; otherwise the factor is a box.

  [[nodiscard]] bool is_listed() const { return rows.rows() > 0; }
};

/// Every kind of `Space` in one form: a product of factors.
struct Factors {
  static constexpr Index max_rows = 10'000'000;

  explicit Factors(const Space& space) {
    std::visit([this](const auto& kind) { add(kind); }, space);
    check_range("the number of variables", std::ssize(axes), 1, max_variables);
    if (factors.empty()) {
      factors.push_back({.columns = make_row_range(std::ssize(axes))});
    }
    for (Factor& factor : factors) {
      list_if_few(factor);
    }
  }

  std::vector<Axis> axes;
  std::vector<Factor> factors;
  bool has_players = false;
  bool is_box = true;  ///< The user gave bounds rather than lists.

 private:
  [[nodiscard]] std::string next_name() const { return fmt::format("x{}", axes.size() + 1); }

  [[gnu::noinline]] void add_unnamed_axis(double lower, double upper) {
    axes.emplace_back(next_name(), lower, upper);
  }

  void add(const Box& box) {
    for (Index j = 0; j < box.dimension(); ++j) {
      add_unnamed_axis(box.lower()[j], box.upper()[j]);
    }
  }

  void add(const Variables& variables) {
    Index label_count = 0;
    for (const Variable& variable : variables.list) {
      Axis axis = Axis::of(variable);
      check_range("the number of labels", label_count += std::ssize(axis.labels), 0, max_labels);
      if (axis.name.empty()) {
        axis.name = next_name();
      }
      for (const Axis& other : axes) {
        require(other.name != axis.name, "two variables are named {}; each needs its own name",
                axis.name);
      }
      axes.push_back(std::move(axis));
    }
  }

  void add(const Points& points) { add_listed(points.rows, "Points"); }

  void add(const Strategies& strategies) {
    has_players = true;
    for (const Matrix& rows : strategies.players) {
      add_listed(rows, fmt::format("player {}'s matrix of strategies", factors.size()));
    }
  }

  void add(const Split& split) {
    has_players = true;
    std::visit([this](const auto& box) { add(box); }, split.box);
    require(split.owners.size() == axes.size(),
            "owners has {} entries; it needs one for each of {} variables", split.owners.size(),
            axes.size());
    for (Index column = 0; column < std::ssize(axes); ++column) {
      const Index owner = split.owners[column];
      check_range("an entry of owners", owner, 0, std::ssize(axes) - 1);
      while (std::ssize(factors) <= owner) {
        factors.push_back({});
      }
      factors[owner].columns.push_back(column);
    }
    for (Index player = 0; player < std::ssize(factors); ++player) {
      require(!factors[player].columns.empty(),
              "owners gives player {} no variable; players count from 0, with none left out",
              player);
    }
  }

  void add_listed(const Matrix& rows, const std::string& what) {
    require(rows.size() > 0 && rows.rows() <= max_rows && rows.cols() <= max_variables,
            "{} is {} x {}; it needs 1 to {} rows, one for each choice, and 1 to {} columns", what,
            rows.rows(), rows.cols(), max_rows, max_variables);
    require(all_finite(rows), "{} holds a number that is not finite", what);
    is_box = false;
    factors.push_back({.rows = rows});
    Factor& factor = factors.back();
    for (Index j = 0; j < rows.cols(); ++j) {
      factor.columns.push_back(std::ssize(axes));
      add_unnamed_axis(rows.col(j).minCoeff(), rows.col(j).maxCoeff());
    }
  }

  /// A small box of whole numbers is searched as the list of its points.
  void list_if_few(Factor& factor) const {
    double count = 1;
    for (const Index column : factor.columns) {
      count *= axes[column].count();
    }
    if (factor.is_listed() || count > 20'000) {
      return;
    }
    factor.rows.resize(static_cast<Index>(count), std::ssize(factor.columns));
    for (Index row = 0; row < factor.rows.rows(); ++row) {
      for (Index j = 0, rest = row; j < factor.rows.cols(); ++j) {
        const Axis& axis = axes[factor.columns[j]];
        const auto values = static_cast<Index>(axis.count());
        factor.rows(row, j) = axis.get_value(rest % values);
        rest /= values;
      }
    }
  }
};

}  // namespace nashkit::detail

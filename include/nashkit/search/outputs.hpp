#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace nashkit {

/// An objective whose larger values are better.
struct Maximize {
  std::string name{};  ///< The label in the journal and in results.
};

/// An output that must not exceed `limit` at the answer.
struct AtMost {
  std::string name{};  ///< The label in the journal and in results.
  double limit = 0;    ///< Finite, in the output's own units.
};

/// An output that must not fall below `limit` at the answer.
struct AtLeast {
  std::string name{};  ///< The label in the journal and in results.
  double limit = 0;    ///< Finite, in the output's own units.
};

/// One of a simulator's outputs, and what is asked of it.
struct Output {
  /// The first two make an objective, and the others a constraint.
  enum class Goal : std::uint8_t { minimize, maximize, at_most, at_least };

  /// An objective to minimise.
  template <std::convertible_to<std::string> Text>
  Output(Text label) : name{std::move(label)} {}
  /// An objective to maximise.
  Output(Maximize output) : name{std::move(output.name)}, goal{Goal::maximize} {}
  /// A constraint.
  Output(AtMost output) : name{std::move(output.name)}, goal{Goal::at_most}, limit{output.limit} {}
  /// A constraint.
  Output(AtLeast output)
      : name{std::move(output.name)}, goal{Goal::at_least}, limit{output.limit} {}

  /// Whether it has a limit.
  [[nodiscard]] bool is_constraint() const { return goal >= Goal::at_most; }

  std::string name;            ///< The label in the journal and in results.
  Goal goal = Goal::minimize;  ///< What is asked of it.
  double limit = 0;            ///< Of a constraint.
};

/// A simulator's outputs, in the order in which it returns them.
struct OutputList : std::vector<Output> {
  using std::vector<Output>::vector;
  /// From a list that is built at run time.
  OutputList(std::vector<Output> outputs) : std::vector<Output>{std::move(outputs)} {}
  /// Objectives to minimise.

  OutputList(const std::vector<std::string>& names)
      : std::vector<Output>(names.begin(), names.end()) {}
};

}  // namespace nashkit

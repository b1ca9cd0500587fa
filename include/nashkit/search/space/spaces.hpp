#pragma once

#include <initializer_list>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/box.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace nashkit {

/// A finite space: one candidate to a row.
struct Points {
  Matrix rows{};  ///< One column for each variable.
};

/// Each player's own strategies, one to a row. The space is their product, and a point is the
/// players' rows side by side.
struct Strategies {
  std::vector<Matrix> players{};  ///< One matrix for each player, with a column for each variable.
};

/// A continuous variable with finite bounds. Equal bounds fix it.
struct Real {
  std::string name{};  ///< The label in the journal and in error messages.
  double lower = 0;    ///< Inclusive.
  double upper = 1;    ///< Inclusive.
};

/// A variable that takes the integers from `lower` to `upper`.
struct Integer {
  /// Sets `name`, `lower` and `upper`, in that order.
  Integer(std::string label, Index least, Index most)
      : name{std::move(label)}, lower{least}, upper{most} {}

  std::string name;  ///< The label in the journal and in error messages.
  Index lower;       ///< Inclusive.
  Index upper;       ///< Inclusive.
};

/// A positive variable that is sampled and modelled by its logarithm.
struct Log {
  std::string name{};  ///< The label in the journal and in error messages.
  double lower = 1;    ///< Positive, in the variable's own units (not a logarithm).
  double upper = 1;    ///< Finite, and at least `lower`.
};

/// A variable that takes the integers from `lower` to `upper`, and is sampled and modelled by its
/// logarithm.
struct LogInteger {
  std::string name{};  ///< The label in the journal and in error messages.
  Index lower = 1;     ///< At least 1.
  Index upper = 1;     ///< Inclusive.
};

/// A variable that takes the values of a list, such as the sizes of a catalogue.
struct Discrete {
  std::string name{};            ///< The label in the journal and in error messages.
  std::vector<double> values{};  ///< Finite, in any order.
};

/// A variable that takes one of several labels, which have no order. Its coordinate in a point is
/// the index of the label.
struct Categorical {
  std::string name{};                 ///< The label in the journal and in error messages.
  std::vector<std::string> labels{};  ///< Distinct and not empty. The journal holds these.
};

/// A variable of any kind.
using Variable = std::variant<Real, Integer, Log, LogInteger, Discrete, Categorical>;

/// A box whose variables have names and kinds.
struct Variables {
  /// From a list: `Variables{Real{"x", 0, 1}, Integer{"n", 1, 8}}`.
  Variables(std::initializer_list<Variable> variables) : list{variables} {}
  /// From a list that is built at run time.
  explicit Variables(std::vector<Variable> variables) : list{std::move(variables)} {}

  std::vector<Variable> list;  ///< In the order of a point's coordinates.
};

/// A box whose variables are partitioned among the players.
struct Split {
  std::variant<Box, Variables> box;  ///< All players' variables.
  std::vector<Index> owners{};       ///< The player of each variable, counted from 0.
};

/// The domain of a search. Only `Strategies` and `Split` assign variables to players.
using Space = std::variant<Box, Points, Strategies, Variables, Split>;

}  // namespace nashkit

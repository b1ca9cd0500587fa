#pragma once

#include <cmath>
#include <fstream>
#include <functional>
#include <nashkit/core/error.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "examples/simulators/test_functions.hpp"

/// Problems on the unit cube, with every objective minimised.
namespace problems {

/// Three objectives, each with five wells of its own depths and places.
inline Vector wells(VectorView x) {
  nashkit::Random random{11};
  Vector y = Vector::Zero(3);
  for (double& objective : y) {
    for (int well = 0; well < 5; ++well) {
      double distance = 0;
      for (const double coordinate : x) {
        const double offset = coordinate - random.uniform(0.1, 0.9);
        distance += random.uniform(3, 12) * offset * offset;
      }
      objective -= random.uniform(0.5, 1.5) * std::exp(-distance);
    }
  }
  return y;
}

/// Four shapes in four variables: a curved valley, an exponential wall, a cone and a soft step.
inline Vector shapes(VectorView x) {
  const Eigen::ArrayXd z = 3 * x.array() - 1.5;
  const double valley =
      (20 * (z.tail(3) - z.head(3).square()).square() + (1 - z.head(3)).square()).sum();
  const double wall = 1e-3 * std::exp(4 * x[0] + 3 * x[1] + 8 * std::pow(x[2] - 0.3, 2));
  const double cone = 1e4 * (x - Vector{{0.3, 0.8, 0.2, 0.6}}).norm();
  const double step = std::tanh(5 * (x[3] - x[2] + 0.5 * x[1] - 0.2)) + 0.5 * x[0];
  return Vector{{valley, wall, cone, step}};
}

/// Six objectives: bowls around six centres, each with a ripple along a direction of its own.
inline Vector ripples(VectorView x) {
  nashkit::Random random{12};
  Vector y = Vector::Zero(6);
  for (double& objective : y) {
    double phase = 0;
    for (const double coordinate : x) {
      const double offset = coordinate - random.uniform(0.1, 0.9);
      objective += random.uniform(0.2, 2) * offset * offset;
      phase += random.uniform(-4, 4) * coordinate;
    }
    objective += 0.15 * std::sin(phase);
  }
  return y;
}

inline Matrix uniform_design(Index rows, Index dimension) {
  nashkit::Random random{rows, dimension};
  Matrix design(rows, dimension);
  for (double& coordinate : design.reshaped()) {
    coordinate = random.uniform();
  }
  return design;
}

inline Matrix read_design(const std::string& name, Index dimension) {
  std::ifstream file{NASHKIT_SOURCE_DIR "/tests/data/" + name};
  std::string header;
  nashkit::detail::require(!std::getline(file, header).fail(), "cannot read tests/data/{}", name);
  std::vector<double> numbers;
  for (double number = 0; file >> number; file.ignore()) {
    numbers.push_back(number);
  }
  return Matrix::Map(numbers.data(), dimension, std::ssize(numbers) / dimension).transpose();
}

/// A function with the finite design on which answers are compared, and its budget.
struct Problem {
  using Function = std::function<Vector(VectorView)>;

  Problem(std::string title, Function objectives, Matrix rows, Index first, Index budget)
      : name{std::move(title)},
        function{std::move(objectives)},
        design{std::move(rows)},
        values(design.rows(), function(design.row(0).transpose()).size()),
        initial{first},
        evaluations{budget} {
    for (Index row = 0; row < design.rows(); ++row) {
      values.row(row) = function(design.row(row).transpose());
    }
  }

  std::string name;
  Function function;
  Matrix design;
  Matrix values;
  Index initial;
  Index evaluations;
};

inline std::vector<Problem> all() {
  return {{"p1", p1, read_design("p1_design.csv", 2), 6, 16},
          {"dtlz2", dtlz2, read_design("dtlz2_design.csv", 5), 10, 50},
          {"wells", wells, uniform_design(3000, 3), 10, 40},
          {"shapes", shapes, uniform_design(3000, 4), 10, 40},
          {"ripples", ripples, uniform_design(3000, 6), 12, 50}};
}

}  // namespace problems

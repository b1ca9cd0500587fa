#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <nashkit/search.hpp>
#include <string>
#include <utility>
#include <vector>

#include "examples/simulators/epidemic.hpp"
#include "tests/support/design/problem.hpp"

/// Generated stochastic simulators on the unit cube, each with its exact mean.
namespace design {

struct StochasticProblem {
  /// The simulator, as `nashkit::search` takes it.
  Vector operator()(VectorView x, std::uint64_t seed) const {
    nashkit::Random random{seed, 'r'};
    return simulate(x, compute_means(x), random);
  }

  [[nodiscard]] nashkit::Box get_box() const {
    return {Vector::Zero(dimension), Vector::Ones(dimension)};
  }

  Index dimension;
  std::function<Vector(VectorView)> compute_means;
  /// From the point and its means.
  std::function<Vector(VectorView, Vector, nashkit::Random&)> simulate;
  nashkit::SearchOptions options;  ///< Any limit is an `AtMost` on the last output.
};

struct StochasticFamily {
  std::string name;
  bool is_held_out;  ///< No constant of the search was chosen on it.
  StochasticProblem (*draw)(nashkit::Random&);
};

inline Vector draw_center(Index dimension, double lower, double upper, nashkit::Random& random) {
  return Vector::NullaryExpr(dimension, [&] { return random.uniform(lower, upper); });
}

/// The squared distances from two distant points, each plus `offset`.
inline std::function<Vector(VectorView)> draw_bowls(Index dimension, double offset,
                                                    nashkit::Random& random) {
  const Vector first = draw_center(dimension, 0.1, 0.3, random);
  const Vector second = draw_center(dimension, 0.7, 0.9, random);
  return [=](VectorView x) {
    return Vector{{offset + (x - first).squaredNorm(), offset + (x - second).squaredNorm()}};
  };
}

/// A levee of height x0 with pumps x1. Most of the mean loss comes from rare floods.
inline StochasticProblem draw_levee(nashkit::Random& random) {
  const double decay = random.uniform(1.8, 2.2);
  const auto get_flood_probability = [=](VectorView x) { return 0.15 * std::exp(-decay * x[0]); };
  const auto get_upkeep = [](VectorView x) {
    return 1 + 4 * std::pow(1 - x[1], 2) + 0.3 * (1 - x[0]);
  };
  return {.dimension = 2,
          .compute_means =
              [=](VectorView x) {
                return Vector{{3 * x[0] + x[0] * x[0] / 2 + 2 * x[1],
                               get_upkeep(x) + 200 * get_flood_probability(x)}};
              },
          .simulate =
              [=](VectorView x, Vector y, nashkit::Random& noise) {
                y[1] = get_upkeep(x) * (1 + 0.1 * noise.normal());
                y[1] += noise.uniform() < get_flood_probability(x) ? noise.uniform(100, 300) : 0;
                return y;
              },
          .options = {.evaluations = 150}};
}

/// Overdispersed counts over three decades, against a linear cost.
inline StochasticProblem draw_counts(nashkit::Random& random) {
  const Vector rates = draw_center(3, 1.5, 3, random);
  return {.dimension = 3,
          .compute_means =
              [=](VectorView x) { return Vector{{x.squaredNorm(), std::exp(6 - rates.dot(x))}}; },
          .simulate =
              [](VectorView, Vector y, nashkit::Random& noise) {
                y[1] = epidemic::draw_poisson(y[1] * epidemic::draw_factor(0.5, noise), noise);
                return y;
              },
          .options = {.evaluations = 60}};
}

/// Two sizes, whose sum must keep the probability of failure below 5% or 10%.
inline StochasticProblem draw_chance_constraint(nashkit::Random& random) {
  const double slope = random.uniform(5, 9);
  const double midpoint = random.uniform(0.5, 0.8);
  return {
      .dimension = 2,
      .compute_means =
          [=](VectorView x) {
            return Vector{{x[0], x[1], 1 / (1 + std::exp(slope * (x.sum() - midpoint)))}};
          },
      .simulate =
          [](VectorView, Vector y, nashkit::Random& noise) {
            y[2] = noise.uniform() < y[2] ? 1 : 0;
            return y;
          },
      .options = {.evaluations = 100,
                  .objectives = {"width", "depth",
                                 nashkit::AtMost{"failed", random.below(2) == 0 ? 0.05 : 0.1}}}};
}

/// Normal noise whose deviation grows tenfold along one variable.
inline StochasticProblem draw_uneven_noise(nashkit::Random& random) {
  return {.dimension = 2,
          .compute_means = draw_bowls(2, -0.3, random),
          .simulate =
              [](VectorView x, Vector y, nashkit::Random& noise) {
                y[0] += 0.02 * std::pow(10, x[0]) * noise.normal();
                y[1] += 0.02 * std::pow(10, 1 - x[1]) * noise.normal();
                return y;
              },
          .options = {.evaluations = 60}};
}

/// The exponential time that one customer spends in two queues, against the cost of their servers.
inline StochasticProblem draw_queues(nashkit::Random& random) {
  const Vector margins = draw_center(2, 0.15, 0.3, random);
  return {.dimension = 2,
          .compute_means =
              [=](VectorView x) {
                return Vector{{x[0] + 1.5 * x[1], (x + margins).cwiseInverse().sum()}};
              },
          .simulate =
              [=](VectorView x, Vector y, nashkit::Random& noise) {
                y[1] = -std::log(1 - noise.uniform()) / (x[0] + margins[0]);
                y[1] -= std::log(1 - noise.uniform()) / (x[1] + margins[1]);
                return y;
              },
          .options = {.evaluations = 80}};
}

/// Student noise with three degrees of freedom.
inline StochasticProblem draw_heavy_tails(nashkit::Random& random) {
  return {.dimension = 3,
          .compute_means = draw_bowls(3, -0.5, random),
          .simulate =
              [](VectorView, Vector y, nashkit::Random& noise) {
                Vector normals(4);
                for (double& value : y) {
                  noise.fill_normal(normals);
                  value += 0.06 * normals[0] * std::sqrt(3 / normals.tail(3).squaredNorm());
                }
                return y;
              },
          .options = {.evaluations = 60}};
}

/// Insurance claims: 0 in 60% of the runs, and otherwise log-normal.
inline StochasticProblem draw_claims(nashkit::Random& random) {
  const Vector rates = draw_center(2, 0.8, 1.6, random);
  return {.dimension = 2,
          .compute_means =
              [=](VectorView x) {
                return Vector{{x.sum() + x.squaredNorm(), 50 * std::exp(-rates.dot(x))}};
              },
          .simulate =
              [](VectorView, Vector y, nashkit::Random& noise) {
                y[1] *= noise.uniform() < 0.4 ? epidemic::draw_factor(0.5, noise) / 0.4 : 0;
                return y;
              },
          .options = {.evaluations = 80}};
}

/// Two small Poisson counts, which are often 0.
inline StochasticProblem draw_defects(nashkit::Random& random) {
  const auto bowls = draw_bowls(2, 0.05, random);
  return {.dimension = 2,
          .compute_means = [=](VectorView x) { return Vector{12 * bowls(x)}; },
          .simulate =
              [](VectorView, Vector y, nashkit::Random& noise) {
                for (double& value : y) {
                  value = epidemic::draw_poisson(value, noise);
                }
                return y;
              },
          .options = {.evaluations = 80}};
}

/// Log-normal noise of 60% on two outputs in four variables.
inline StochasticProblem draw_skewed_noise(nashkit::Random& random) {
  return {.dimension = 4,
          .compute_means = draw_bowls(4, 0.2, random),
          .simulate =
              [](VectorView, Vector y, nashkit::Random& noise) {
                for (double& value : y) {
                  value *= epidemic::draw_factor(0.55, noise);
                }
                return y;
              },
          .options = {.evaluations = 80}};
}

/// A part that breaks if a normal load exceeds its strength, which may happen in 10% of the runs.
inline StochasticProblem draw_breaking_load(nashkit::Random& random) {
  const double load = random.uniform(0.5, 0.8);
  return {
      .dimension = 2,
      .compute_means =
          [=](VectorView x) {
            const double strength = (0.4 + x[0]) * (0.4 + x[1]);
            return Vector{{x[0] + 0.2 * x[1], x[1] * x[1], std::erfc((strength - load) / 0.3) / 2}};
          },
      .simulate =
          [](VectorView, Vector y, nashkit::Random& noise) {
            y[2] = noise.uniform() < y[2] ? 1 : 0;
            return y;
          },
      .options = {.evaluations = 100,
                  .objectives = {"mass", "price", nashkit::AtMost{"broke", 0.1}}}};
}

/// The calibration of `epidemic` to one of its own runs.
inline StochasticProblem draw_epidemic(nashkit::Random& random) {
  const auto to_parameters = [](VectorView unit) {
    Vector parameters = unit;
    for (Index j = 0; const nashkit::Variable& variable : epidemic::make_variables().list) {
      const auto& real = std::get<nashkit::Real>(variable);
      parameters[j] = std::lerp(real.lower, real.upper, unit[j]);
      ++j;
    }
    return parameters;
  };
  const Vector targets =
      epidemic::simulate(to_parameters(draw_center(11, 0.25, 0.75, random)), random);
  return {.dimension = 11,
          .compute_means = [=](VectorView x) { return epidemic::compute_means(to_parameters(x)); },
          .simulate =
              [=](VectorView x, const Vector&, nashkit::Random& noise) {
                return epidemic::simulate(to_parameters(x), noise);
              },
          .options = {.evaluations = 200, .targets = {targets.begin(), targets.end()}}};
}

inline std::vector<StochasticFamily> list_stochastic_families() {
  return {{"levee", false, draw_levee},
          {"counts", false, draw_counts},
          {"chance constraint", false, draw_chance_constraint},
          {"uneven noise", false, draw_uneven_noise},
          {"queues", true, draw_queues},
          {"heavy tails", true, draw_heavy_tails},
          {"claims", true, draw_claims},
          {"defects", true, draw_defects},
          {"skewed noise", true, draw_skewed_noise},
          {"breaking load", true, draw_breaking_load}};
}

}  // namespace design

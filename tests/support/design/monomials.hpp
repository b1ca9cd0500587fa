#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <string_view>
#include <vector>

#include "tests/support/design/problem.hpp"

/// Generated sizing problems: mass against deflection or stress, each a sum of monomials.
namespace design {

/// How the stress limit enters a problem. Its excess is stress / limit - 1.
enum class StressLimit : std::uint8_t {
  none,                ///< Mass against deflection.
  as_signed,           ///< The excess is a constraint.
  as_clipped,          ///< max(0, excess) is a constraint.
  as_objective,        ///< Mass against max(0, excess).
  as_third_objective,  ///< Mass, deflection and max(0, excess) are all objectives.
};

inline constexpr std::array<std::string_view, 5> stress_limit_names{
    "plain", "signed constraint", "clipped constraint", "violation as objective",
    "violation as third objective"};

/// Three monomials in the ratios x / center, with exponents between `least` and `most`, or 0.
/// Each variable is in at least one.
class MonomialSum {
 public:
  MonomialSum(const Vector& center, double least, double most, nashkit::Random& random)
      : center_{center}, exponents_(term_count, center.size()), weights_(term_count) {
    for (Index j = 0; j < center.size(); ++j) {
      const Index required_term = random.below(term_count);
      for (Index term = 0; term < term_count; ++term) {
        const bool is_present = term == required_term || random.uniform() < 0.35;
        exponents_(term, j) = is_present ? random.uniform(least, most) : 0;
      }
    }
    const double unit = std::pow(10, random.uniform(-3, 3));
    for (double& weight : weights_) {
      weight = unit * random.uniform(0.3, 3);
    }
  }

  double operator()(const VectorView& x) const {
    std::array<double, term_count> logarithms{};
    for (Index j = 0; j < x.size(); ++j) {
      const double logarithm = std::log(x[j] / center_[j]);
      for (Index term = 0; term < term_count; ++term) {
        logarithms[term] += exponents_(term, j) * logarithm;
      }
    }
    double sum = 0;
    for (Index term = 0; term < term_count; ++term) {
      sum += weights_[term] * std::exp(logarithms[term]);
    }
    return sum;
  }

 private:
  static constexpr Index term_count = 3;
  Vector center_;
  Matrix exponents_;
  Vector weights_;
};

/// Three to five variables, each over a tenfold range. 20% to 60% of the box meets the limit.
inline Problem make_monomial_problem(StressLimit kind, std::uint64_t seed) {
  nashkit::Random random{seed, 'm'};
  const Index dimension = 3 + random.below(3);
  Problem problem{.name = std::string{stress_limit_names.at(static_cast<std::size_t>(kind))},
                  .lower = Vector(dimension),
                  .upper = Vector(dimension),
                  .function = {}};
  Vector center(dimension);
  for (Index j = 0; j < dimension; ++j) {
    problem.lower[j] = std::pow(10, random.uniform(-3, 1));
    problem.upper[j] = 10 * problem.lower[j];
    center[j] = 3 * problem.lower[j];
  }
  const MonomialSum mass{center, 0.5, 2, random};
  const MonomialSum deflection{center, -3, -0.5, random};
  const MonomialSum stress{center, -2, -0.5, random};
  std::vector<double> stresses(200);
  for (double& value : stresses) {
    Vector x(dimension);
    for (Index j = 0; j < dimension; ++j) {
      x[j] = random.uniform(problem.lower[j], problem.upper[j]);
    }
    value = stress(x);
  }
  std::ranges::sort(stresses);
  const double limit = stresses[40 + random.below(80)];
  problem.constraint_count =
      kind == StressLimit::as_signed || kind == StressLimit::as_clipped ? 1 : 0;
  problem.function = [=](VectorView x) {
    const double excess = stress(x) / limit - 1;
    switch (kind) {
      case StressLimit::none: return Vector{{mass(x), deflection(x)}};
      case StressLimit::as_signed: return Vector{{mass(x), deflection(x), excess}};
      case StressLimit::as_objective: return Vector{{mass(x), std::max(excess, 0.0)}};
      default: return Vector{{mass(x), deflection(x), std::max(excess, 0.0)}};
    }
  };
  return problem;
}

}  // namespace design

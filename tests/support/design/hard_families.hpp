#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/search.hpp>
#include <string>
#include <utility>
#include <vector>

#include "examples/simulators/test_functions.hpp"
#include "tests/support/design/monomials.hpp"
#include "tests/support/design/reference.hpp"

/// Generated families of the outputs and regions that real simulators have. Each draws a problem
/// from a seed, searches it with the default options, and checks the result against a closed form.
namespace design {

namespace nk = nashkit;

/// `nashkit::search` with the given internal parameters.
struct Searcher {
  template <class Simulator>
  nk::SearchResult operator()(const Simulator& simulator, const nk::Space& space,
                              const nk::Solution& solution, nk::SearchOptions options) const {
    nk::Search state{space, solution, adjust_options(std::move(options)), parameters};
    return nk::search(simulator, state);
  }

  nk::detail::SearchParameters parameters{};
  std::function<nk::SearchOptions(nk::SearchOptions)> adjust_options = std::identity{};
  /// If false, the families that need a brute-force `Reference` skip it and report a wrong answer.
  bool checks_answer = true;
};

struct CheckedRun {
  nk::SearchResult result;
  bool is_right;
};

struct Family {
  std::string name;
  std::function<CheckedRun(const Searcher&, std::uint64_t)> run;
};

inline nk::Box make_cube(Index dimension) {
  return {nk::Vector::Zero(dimension), nk::Vector::Ones(dimension)};
}

inline double compute_squared_distance(const VectorView& x, const Vector& center) {
  double sum = 0;
  for (Index j = 0; j < x.size(); ++j) {
    sum += std::pow(x[j] - center[j], 2);
  }
  return sum;
}

inline double sum_coordinates(const VectorView& x) { return x.sum(); }

/// The feasible set is a ball of radius 0.03 to 0.05.
inline CheckedRun search_small_ball(const Searcher& search, std::uint64_t seed) {
  nk::Random random{seed};
  const Vector center{
      {random.uniform(0.3, 0.7), random.uniform(0.3, 0.7), random.uniform(0.3, 0.7)}};
  const double radius = random.uniform(0.03, 0.05);
  const auto simulator = [&](VectorView x) {
    return Vector{{x[0], 1 - x[0], compute_squared_distance(x, center) - radius * radius}};
  };
  const nk::SearchResult result = search(simulator, make_cube(3), nk::KalaiSmorodinsky{},
                                         {.evaluations = 20, .seed = seed, .constraints = 1});
  return {result, result.status == nk::Status::out_of_budget && simulator(result.point)[2] <= 0 &&
                      std::abs(result.point[0] - center[0]) < radius / 3};
}

enum class RegionForm : std::uint8_t { output, test, linear };

/// Two bowls inside sum x <= 1, which is 1 / n! of the cube. Even seeds have n = 10 and odd
/// ones 7.
inline CheckedRun search_simplex(const Searcher& search, std::uint64_t seed, RegionForm form,
                                 const nk::Solution& solution) {
  const Index dimension = seed % 2 == 0 ? 10 : 7;
  Vector first = nk::Vector::Constant(dimension, 0.3 / static_cast<double>(dimension));
  Vector second = first;
  first[static_cast<Index>(seed % 7)] += 0.5;
  second[static_cast<Index>((seed + 1) % 7)] += 0.5;
  const auto simulator = [&](VectorView x) {
    Vector outputs{{compute_squared_distance(x, first), compute_squared_distance(x, second),
                    sum_coordinates(x) - 1}};
    outputs.conservativeResize(form == RegionForm::output ? 3 : 2);
    return outputs;
  };
  nk::SearchOptions options{.seed = seed, .constraints = form == RegionForm::output ? 1 : 0};
  if (form == RegionForm::test) {
    options.feasible = [](VectorView x) { return sum_coordinates(x) <= 1; };
  } else if (form == RegionForm::linear) {
    options.variable_constraints = {.matrix = nk::Matrix::Ones(1, dimension),
                                    .upper = Vector{{1.0}}};
  }
  const nk::SearchResult result = search(simulator, make_cube(dimension), solution, options);
  const Vector truth = simulator(result.point);
  return {result,
          sum_coordinates(result.point) <= 1 && std::max(truth[0], truth[1]) < 0.125 + 0.015};
}

/// Minimise x and y subject to x + y >= limit, which is given as max(0, .) or as a flag.
inline CheckedRun search_clipped_constraint(const Searcher& search, std::uint64_t seed,
                                            bool is_flag) {
  const double limit = seed % 2 == 0 ? 1 : nk::Random{seed}.uniform(0.6, 1);
  const auto simulator = [&](VectorView x) {
    const double violation = std::max(0.0, limit - x[0] - x[1]);
    return Vector{{x[0], x[1], is_flag && violation > 0 ? 1 : violation}};
  };
  const nk::SearchResult result =
      search(simulator, make_cube(2), nk::KalaiSmorodinsky{},
             {.evaluations = is_flag ? 40 : 24, .seed = seed, .constraints = 1});
  return {result, result.status == nk::Status::out_of_budget && simulator(result.point)[2] == 0 &&
                      std::max(result.point[0], result.point[1]) < limit * (is_flag ? 0.55 : 0.52)};
}

/// The clipped constraint is met in two regions, and the better one is a sliver at x2 = x3 = 0. The
/// best point is (0.5, 0, 0), where both objectives are 0.5.
inline CheckedRun search_detached_region(const Searcher& search, std::uint64_t seed) {
  const double width = nk::Random{seed}.uniform(0.6, 0.9);
  const auto simulator = [&](VectorView x) {
    const double penalty = 0.3 * x[1] + x[2];
    return Vector{
        {x[0] + penalty, 1 - x[0] + penalty, std::max(0.0, x[1] * (width - x[1]) - 0.05 * x[2])}};
  };
  const nk::SearchResult result = search(
      simulator, make_cube(3), nk::KalaiSmorodinsky{.utopia = {0, 0}, .disagreement = {1, 1}},
      {.seed = seed, .constraints = 1, .tolerance = 0.01});
  const Vector truth = simulator(result.point);
  return {result, truth[2] == 0 && std::max(truth[0], truth[1]) < 0.52};
}

/// The yield is about 1e-6 below a threshold, and at least 0.5 above it.
inline CheckedRun search_threshold(const Searcher& search, std::uint64_t seed) {
  const double threshold = nk::Random{seed}.uniform(0.6, 0.75);
  const auto simulator = [&](VectorView x) {
    return Vector{{x[0] > threshold ? -0.5 - 0.5 * x[1] : -1e-6 * (1 + x[0] + x[1]), x[0] + x[1]}};
  };
  const nk::SearchResult result =
      search(simulator, make_cube(2), nk::KalaiSmorodinsky{}, {.evaluations = 30, .seed = seed});
  return {result, result.failures == 0 && simulator(result.point)[0] <= -0.5 &&
                      sum_coordinates(result.point) < 1};
}

/// x against 1 / x over four to six decades. KS is the geometric mean of the bounds.
inline CheckedRun search_reciprocal(const Searcher& search, std::uint64_t seed) {
  const double upper = std::pow(10, seed % 2 == 0 ? 2 : nk::Random{seed}.uniform(2, 3));
  const auto simulator = [](VectorView x) { return Vector{{x[0], 1 / x[0]}}; };
  const nk::SearchResult result = search(simulator, nk::Box{1 / upper, upper},
                                         nk::KalaiSmorodinsky{}, {.evaluations = 20, .seed = seed});
  return {result, result.failures == 0 && std::abs(result.point[0] - 1) < 0.1};
}

/// The front ends in a trade-off of thousands to one, which sets the nadir.
inline CheckedRun search_steep_end(const Searcher& search, std::uint64_t seed) {
  nk::Random random{seed};
  const double cost = random.uniform(2, 6);
  const double gain = std::pow(10, random.uniform(-3.5, -2.5));
  const auto simulator = [&](VectorView x) {
    return Vector{{x[0] + cost * x[1], 1 - x[0] - gain * x[1]}};
  };
  const nk::SearchResult result =
      search(simulator, make_cube(2), nk::KalaiSmorodinsky{}, {.seed = seed, .tolerance = 0.005});
  const double exact = (1 + cost) / (2 + cost) * (1 + gain);
  return {result, result.status == nk::Status::converged &&
                      std::abs(result.point[0] - exact) < 0.01 && result.point[1] < 0.01};
}

inline CheckedRun search_sphere_to_tolerance(const Searcher& search, std::uint64_t seed) {
  const nk::SearchResult result = search(problems::dtlz2, make_cube(5), nk::KalaiSmorodinsky{},
                                         {.evaluations = 60, .seed = seed, .tolerance = 0.02});
  return {result, result.status != nk::Status::converged ||
                      problems::dtlz2(result.point).maxCoeff() < 0.54};
}

/// Half of the readings are 0, and the mean is (2 - x) / sqrt(2 pi).
inline CheckedRun search_zero_inflated(const Searcher& search, std::uint64_t seed) {
  const auto simulator = [](VectorView x, std::uint64_t trial_seed) {
    return Vector{{x[0], (2 - x[0]) * std::max(0.0, nk::Random{trial_seed}.normal())}};
  };
  const nk::SearchResult result =
      search(simulator, make_cube(1), nk::KalaiSmorodinsky{}, {.evaluations = 40, .seed = seed});
  const double mean = 0.3989 * (2 - result.point[0]);
  return {result, !result.observed &&
                      std::abs(result.objectives[1] - mean) < 3 * result.deviations[1] &&
                      result.deviations[1] < 0.5};
}

/// The simulator is declared deterministic, but one run in ten adds a constant to both objectives,
/// or for every third seed subtracts it.
inline CheckedRun search_with_outliers(const Searcher& search, std::uint64_t seed) {
  const double offset = nk::Random{seed}.uniform(3, 10) * (seed % 3 == 0 ? -1 : 1);
  const auto simulator = [&](VectorView x, std::uint64_t trial_seed) {
    const double error = nk::Random{trial_seed}.uniform() < 0.1 ? offset : 0;
    return Vector{{compute_squared_distance(x, Vector{{0.2, 0.2}}) + error,
                   compute_squared_distance(x, Vector{{0.8, 0.8}}) + error}};
  };
  const nk::SearchResult result =
      search(simulator, make_cube(2), nk::KalaiSmorodinsky{},
             {.evaluations = 30, .seed = seed, .noise = nk::Noise::none});
  return {result, result.failures == 0 &&
                      compute_squared_distance(result.point, Vector{{0.5, 0.5}}) < 0.03 * 0.03};
}

/// Mass against a violation: the answer is within 0.02, and no evaluation dominates it.
inline CheckedRun search_violation_objective(const Searcher& search, std::uint64_t seed) {
  const Problem problem = make_monomial_problem(StressLimit::as_objective, seed);
  const bool is_copula = seed % 2 == 0;
  const nk::SearchResult result =
      search(problem.function, nk::Box{problem.lower, problem.upper},
             is_copula ? nk::Solution{nk::CopulaKalaiSmorodinsky{}} : nk::KalaiSmorodinsky{},
             {.seed = seed});
  const Vector truth = problem.function(result.point);
  bool is_dominated = false;
  for (Index row = 0; row < result.evaluated_outputs.rows(); ++row) {
    is_dominated = is_dominated || (result.evaluated_outputs(row, 0) < truth[0] &&
                                    result.evaluated_outputs(row, 1) <= truth[1]);
  }
  return {result, search.checks_answer && !is_dominated &&
                      Reference{problem, is_copula}.compute_gap(result.point) <= 0.02};
}

/// Three targets that conflict in x0 and x1. Only the last output depends on x2.
inline CheckedRun search_calibration(const Searcher& search, std::uint64_t seed) {
  nk::Random random{seed};
  const std::vector<double> targets{random.uniform(0.1, 0.3), random.uniform(0.1, 0.3),
                                    random.uniform(1.6, 2)};
  const auto simulator = [](VectorView x) {
    return Vector{
        {x[0] + 0.2 * x[1] * x[1], std::sin(x[1]), x[0] + x[1] - std::pow(x[2] - 0.4, 2)}};
  };
  const auto squared_errors = [&](VectorView x) {
    Vector errors = simulator(x);
    for (Index k = 0; k < errors.size(); ++k) {
      errors[k] = std::pow(errors[k] - targets[k], 2);
    }
    return errors;
  };
  const nk::Box cube = make_cube(3);
  const nk::SearchResult result = search(simulator, cube, nk::KalaiSmorodinsky{},
                                         {.evaluations = 36, .seed = seed, .targets = targets});
  if (!search.checks_answer) {
    return {result, false};
  }
  const Reference reference{
      {.name = "", .lower = cube.lower(), .upper = cube.upper(), .function = squared_errors},
      false};
  return {result, reference.compute_gap(result.point) <= std::max(0.01, 3 * result.uncertainty) &&
                      result.uncertainty < 0.1};
}

/// The smallest benefit ratio of the KS solution (-205.3, 25.34) on the published front.
inline constexpr double osyczka_kundu_ratio = 0.704;

/// Osyczka and Kundu's problem, with its six constraints clipped at 0.
inline nk::SearchResult search_osyczka_kundu(const Searcher& search, std::uint64_t seed) {
  const auto simulator = [](VectorView x) {
    const auto square = [](double value) { return value * value; };
    Vector outputs{{-25 * square(x[0] - 2) - square(x[1] - 2) - square(x[2] - 1) -
                        square(x[3] - 4) - square(x[4] - 1),
                    x.squaredNorm(), 2 - x[0] - x[1], x[0] + x[1] - 6, x[1] - x[0] - 2,
                    x[0] - 3 * x[1] - 2, square(x[2] - 3) + x[3] - 4, 4 - square(x[4] - 3) - x[5]}};
    outputs.tail(6) = outputs.tail(6).cwiseMax(0);
    return outputs;
  };
  return search(simulator,
                nk::Box{{0.0, 0.0, 1.0, 0.0, 1.0, 0.0}, {10.0, 10.0, 5.0, 6.0, 5.0, 10.0}},
                nk::KalaiSmorodinsky{.utopia = {-274, 4}, .disagreement = {-42, 76}},
                {.seed = seed, .constraints = 6, .tolerance = 0.01});
}

inline std::vector<Family> list_hard_families() {
  const auto simplex = [](RegionForm form, const nk::Solution& solution) {
    return [=](const Searcher& search, std::uint64_t seed) {
      return search_simplex(search, seed, form, solution);
    };
  };
  return {
      {"small ball", search_small_ball},
      {"simplex as output, KS", simplex(RegionForm::output, nk::KalaiSmorodinsky{})},
      {"simplex as output, copula KS", simplex(RegionForm::output, nk::CopulaKalaiSmorodinsky{})},
      {"simplex as test, KS", simplex(RegionForm::test, nk::KalaiSmorodinsky{})},
      {"simplex as linear row, copula KS",
       simplex(RegionForm::linear, nk::CopulaKalaiSmorodinsky{})},
      {"clipped constraint",
       [](const Searcher& search, std::uint64_t seed) {
         return search_clipped_constraint(search, seed, false);
       }},
      {"flag constraint",
       [](const Searcher& search, std::uint64_t seed) {
         return search_clipped_constraint(search, seed, true);
       }},
      {"detached region", search_detached_region},
      {"threshold", search_threshold},
      {"reciprocal", search_reciprocal},
      {"steep end", search_steep_end},
      {"sphere to a tolerance", search_sphere_to_tolerance},
      {"zero-inflated noise", search_zero_inflated},
      {"outliers", search_with_outliers},
      {"violation as objective", search_violation_objective},
      {"calibration", search_calibration}};
}

}  // namespace design

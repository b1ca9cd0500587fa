// The answer for a stochastic simulator is that of its mean outputs, within the stated intervals.

#include <cmath>
#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/design/stochastic_families.hpp"
#include "tests/support/finite_games.hpp"

namespace nk = nashkit;

namespace {
namespace stochastic_test {

constexpr int seed_count = short_form::select_size(8, 1);
const nk::KnowledgeGradient small_criterion{.points = 64, .paths = 64};

nk::Matrix draw_points(nk::Index count, nk::Index dimension, nk::Random& random) {
  return nk::Matrix::NullaryExpr(count, dimension, [&] { return random.uniform(); });
}

/// Whether the 95% interval of an output at `point` holds `mean`, and its deviation is at most
/// `max_deviation`.
bool is_covered(const nk::Search& search, const nk::Vector& point, nk::Index output, double mean,
                double max_deviation) {
  const nk::SearchPrediction prediction = search.predict(point.transpose());
  const double deviation = prediction.deviations(0, output);
  UNSCOPED_INFO(prediction.means(0, output) << " +- " << deviation << " for " << mean);
  return std::abs(prediction.means(0, output) - mean) <= 1.96 * deviation &&
         deviation <= max_deviation;
}

TEST_CASE("rare large readings enter the mean, with or without declared variances") {
  // The value 10000 recurs and is round, as a failure code would be.
  const double high = GENERATE(100.0, 10000.0);
  const bool is_declared = GENERATE(false, true);
  for (int seed = 0; seed < seed_count; ++seed) {
    nk::Random random{seed};
    nk::SearchOptions options{.criterion = small_criterion};
    options.noise_variances.assign(is_declared ? 1 : 0, 0.09 * std::pow(high - 1, 2));
    nk::Search search{nk::Box{0.0, 1.0}, nk::KalaiSmorodinsky{}, options};
    const nk::Matrix points = draw_points(10, 1, random).replicate(20, 1);
    nk::Matrix readings = nk::Matrix::Ones(200, 1);
    readings.middleRows(10 * random.below(18), 20).setConstant(high);
    search.tell_all(points, readings);
    const double mean = 0.9 + 0.1 * high;
    CHECK(is_covered(search, points.row(0), 0, mean, 0.6 * mean));
    CHECK(search.progress().failures == 0);
  }
}

TEST_CASE("overdispersed counts with zeros are predicted within their intervals") {
  int covered_count = 0;
  for (int seed = 0; seed < seed_count; ++seed) {
    nk::Random random{seed};
    const nk::Matrix points = draw_points(100, 4, random);
    nk::Matrix counts = (14 * points.rowwise().mean().array() - 3).exp();
    for (double& count : counts.reshaped()) {
      count = epidemic::draw_poisson(count * epidemic::draw_factor(0.6, random), random);
    }
    nk::Search search{nk::Box{nk::Vector::Zero(4), nk::Vector::Ones(4)}, nk::KalaiSmorodinsky{}};
    search.tell_all(points, counts);
    search.tell(nk::Vector::Constant(4, 0.1), nk::Vector::Zero(1));
    const double mean = std::exp(14 * 0.8 - 3);
    covered_count += is_covered(search, nk::Vector::Constant(4, 0.8), 0, mean, mean) ? 1 : 0;
  }
  CHECK(covered_count >= seed_count - 1);
}

TEST_CASE("a sample that misses a rare event is not trusted for its small variance") {
  const nk::Index run_count = GENERATE(1, 10);
  int covered_count = 0;
  for (int seed = 0; seed < seed_count; ++seed) {
    nk::Random random{seed};
    const design::StochasticProblem levee = design::draw_levee(random);
    nk::Search search{games::square(), nk::KalaiSmorodinsky{}};
    const nk::Matrix points = draw_points(run_count == 1 ? 120 : 40, 2, random);
    for (nk::Index row = 0; row < points.rows(); ++row) {
      const nk::Vector point = points.row(row);
      const nk::Vector losses = games::generate_vector(
          run_count, [&](nk::Index) { return levee(point, random.bits())[1]; });
      const double variance = (losses.array() - losses.mean()).square().mean() / 9;
      search.tell(point, nk::Vector{{losses.mean()}},
                  nk::Vector::Constant(run_count == 1 ? 0 : 1, variance));
    }
    const nk::Vector low_levee{{0.2, 0.5}};
    const double mean = levee.compute_means(low_levee)[1];
    covered_count += is_covered(search, low_levee, 0, mean, mean) ? 1 : 0;
  }
  CHECK(covered_count >= seed_count - 1);
}

TEST_CASE("a few readings of a simulator that takes a seed are not taken for exact") {
  nk::Random random{1};
  const design::StochasticProblem problem = design::draw_epidemic(random);
  const nk::SearchResult result =
      nk::search(problem, problem.get_box(), nk::CopulaKalaiSmorodinsky{},
                 {.evaluations = 16,
                  .initial = 16,
                  .targets = problem.options.targets,
                  .criterion = small_criterion});
  for (const nk::SignedError& error : result.errors) {
    CHECK(error.upper - error.lower > 1);
  }
}

TEST_CASE("a limit on a random flag is a chance constraint") {
  for (int seed = 0; seed < short_form::select_size(2, 1); ++seed) {
    nk::Random random{seed};
    design::StochasticProblem problem = design::draw_chance_constraint(random);
    problem.options.evaluations = short_form::select_size(60, 52);
    problem.options.initial = 50;
    problem.options.criterion = small_criterion;
    const nk::SearchResult result =
        nk::search(problem, problem.get_box(), nk::KalaiSmorodinsky{}, problem.options);
    const double probability = problem.compute_means(result.point)[2];
    const double half_width = 1.96 * result.constraint_deviations[0];
    CAPTURE(seed, result, probability);
    CHECK(!result.observed);
    CHECK(result.constraints[0] > 0);
    CHECK(std::abs(probability - result.constraints[0]) <= half_width);
    CHECK(probability <= problem.options.objectives[2].limit + half_width);
    CHECK(result.pareto_deviations.rows() == result.pareto_objectives.rows());
  }
}

TEST_CASE("a contradicted reading is noise, unless the simulator is declared deterministic") {
  const bool is_accident_first = GENERATE(false, true);
  const nk::Vector point{{0.5, 0.5}};
  const auto get_result = [&](nk::Noise noise) {
    nk::Search search{
        games::square(), nk::KalaiSmorodinsky{}, {.noise = noise, .criterion = small_criterion}};
    nk::Random random{1};
    const nk::Matrix points = draw_points(12, 2, random);
    for (const auto& row : points.rowwise()) {
      search.tell(row, games::evaluate_two_bowls(row));
    }
    for (const bool is_accident : {is_accident_first, !is_accident_first}) {
      search.tell(point, is_accident ? nk::Vector{{7.0, 7.0}} : games::evaluate_two_bowls(point));
    }
    return search.result();
  };
  const nk::SearchResult declared = get_result(nk::Noise::none);
  REQUIRE(declared.excluded_results.size() == 1);
  CHECK(declared.excluded_results[0].outputs == nk::Vector{{7.0, 7.0}});
  CHECK(games::distance(declared.point, 0.5, 0.5) < 0.01);
  CHECK_THAT(to_string(declared), ContainsSubstring("with (7, 7): a repeat contradicts it"));
  const nk::SearchResult undeclared = get_result(nk::Noise::estimated);
  CHECK(undeclared.excluded_results.empty());
  CHECK(!undeclared.observed);
  CHECK_THAT(undeclared.message,
             ContainsSubstring("At (0.5, 0.5), y1 was") && ContainsSubstring("Noise::none"));
}

TEST_CASE("the bound of a mixed equilibrium covers a game of random wins and losses") {
  constexpr nk::Index size = 6;
  int covered_count = 0;
  const int game_count = short_form::select_size(5, 1);
  for (int seed = 0; seed < game_count; ++seed) {
    nk::Random random{seed};
    const nk::Vector worths =
        games::generate_vector(size, [&](nk::Index) { return random.uniform(1, 3); });
    const nk::Matrix costs = nk::Matrix::NullaryExpr(size, size, [&](nk::Index i, nk::Index j) {
      return worths[j] * (1 - 0.8 * std::exp(-std::abs(i - j)));
    });
    const auto simulator = [&](nk::VectorView x, std::uint64_t trial_seed) {
      const nk::Index site = std::lround(x[1]);
      return nk::Vector{
          {nk::Random{trial_seed}.uniform(0, worths[site]) < costs(std::lround(x[0]), site)
               ? worths[site]
               : 0}};
    };
    const nk::Matrix levels = nk::Vector::LinSpaced(size, 0, size - 1);
    const nk::SearchResult result =
        nk::search(simulator, nk::Strategies{{levels, levels}}, nk::MixedNash{},
                   {.evaluations = short_form::select_size(60, 24), .tolerance = 0.01});
    CHECK(result.status == nk::Status::out_of_budget);
    CHECK(result.exploitability_bound < 3);
    const double exploitability = tables::Bimatrix{costs, -costs}.compute_exploitability(
        result.strategies[0], result.strategies[1]);
    covered_count += exploitability <= result.exploitability_bound ? 1 : 0;
  }
  CHECK(covered_count >= game_count - 1);
}

}  // namespace stochastic_test
}  // namespace

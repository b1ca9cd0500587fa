// `solve` and `gap` on costs that are random.
#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/short_form.hpp"
#include "tests/support/stochastic_games.hpp"

namespace {
namespace random_costs_test {

namespace nk = nashkit;
using namespace games;

/// The duopoly, in which each firm pays `draw` more for each unit.
StochasticInstance make_duopoly(const std::function<double(Random&)>& draw, double output) {
  return {Sets(2, Box{0, 10}),
          [=](VectorView a, VectorRef costs, Random& random) {
            for (Index i = 0; i < 2; ++i) {
              costs[i] = a[i] * (a.sum() - 16 + draw(random));
            }
          },
          Vector::Constant(2, output)};
}

StochasticInstance make_noisy_duopoly() {
  return make_duopoly([](Random& random) { return 3 * random.normal(); }, 16.0 / 3);
}

constexpr Index test_rounds = short_form::select_size(40'000, 3000);

TEST_CASE("a lattice point is an ordinary stream, and the points stratify every draw") {
  constexpr Index count = 64;
  Matrix hits = Matrix::Zero(count, 10);
  for (Index index = 0; index < count; ++index) {
    Random random = Random{5}.select_lattice_point(index);
    for (Index draw = 0; draw < hits.cols(); ++draw) {
      ++hits(random.below(count), draw);
    }
  }
  CHECK(hits == Matrix::Ones(count, hits.cols()));
  constexpr Index stream_count = 20'000;
  double product_sum = 0;
  double square_sum = 0;
  for (Index seed = 0; seed < stream_count; ++seed) {
    Random random = Random{seed}.select_lattice_point(37);
    const double first = random.normal();
    product_sum += first * random.normal();
    square_sum += first * first;
  }
  CHECK(std::abs(product_sum / stream_count) < 0.03);
  CHECK(std::abs(square_sum / stream_count - 1) < 0.04);
}

TEST_CASE("solve makes no false claim on random games, and its bound covers the error") {
  Index run_count = 0;
  Index bounded_count = 0;
  Index covered_count = 0;
  for (const StochasticFamily& family : stochastic_families) {
    for (Index seed = 0; seed < short_form::select_size(6, 1); ++seed) {
      const StochasticInstance instance = family.make_instance(seed);
      const nk::Outcome outcome = nk::solve(instance.make_game(seed % 3 == 2, seed),
                                            {.rounds = test_rounds, .tolerance = 0.05});
      const double error = (outcome.profile - instance.solution).norm();
      CAPTURE(family.name, seed, outcome, error);
      CHECK(outcome.rounds <= test_rounds);
      CHECK(
          (outcome.status == nk::Status::out_of_budget ||
           (outcome.status == nk::Status::converged && error <= 0.05 * instance.solution.norm())));
      ++run_count;
      bounded_count += outcome.error < infinity ? 1 : 0;
      covered_count += error <= outcome.error ? 1 : 0;
    }
  }
  CAPTURE(run_count, bounded_count, covered_count);
  CHECK_FULL(bounded_count >= 8 * run_count / 10);
  CHECK_FULL(covered_count >= 9 * run_count / 10);
}

TEST_CASE("a noisy price and a rare charge give the equilibria of the expected duopolies") {
  const StochasticInstance rare_charge =
      make_duopoly([](Random& random) { return random.uniform() < 0.01 ? 400 : 0; }, 4);
  for (const auto& [game, solution, max_error] :
       {std::tuple{make_noisy_duopoly().game, make_noisy_duopoly().solution, 0.03},
        {make_noisy_duopoly().make_game(true, 0), make_noisy_duopoly().solution, 0.5},
        {rare_charge.game, rare_charge.solution, 0.2}}) {
    const nk::Outcome outcome = nk::solve(
        game, short_form::is_enabled ? nk::SolveOptions{.rounds = 20'000} : nk::SolveOptions{});
    CAPTURE(outcome);
    CHECK(outcome.status == nk::Status::out_of_budget);
    CHECK((outcome.profile - solution).norm() <= 2 * outcome.error);
    CHECK_FULL(outcome.error < max_error);
    CHECK_FULL(outcome.noise > 5);
  }
}

TEST_CASE("an event that is too rare to be sampled gives no claim") {
  const StochasticGame game =
      make_duopoly([](Random& random) { return random.uniform() < 1e-9 ? 4e9 : 0; }, 4).game;
  const nk::Outcome outcome = nk::solve(game, {.rounds = test_rounds});
  CHECK(outcome.status == nk::Status::out_of_budget);
  CHECK(outcome.error == infinity);
  CHECK(outcome.message.contains("all samples were equal"));
}

TEST_CASE("noise that vanishes at the start is found later") {
  const nk::Outcome outcome = nk::solve(make_noisy_duopoly().make_game(true, 1),
                                        {.rounds = test_rounds, .start = Vector::Zero(2)});
  CHECK(outcome.status == nk::Status::out_of_budget);
  CHECK_FULL((outcome.profile.array() - 16.0 / 3).abs().maxCoeff() < 0.5);
}

TEST_CASE("a random game under a shared limit has its price, and one that is infeasible says so") {
  const StochasticGame game = make_noisy_duopoly().game;
  const nk::Outcome outcome = nk::solve(game.subject_to(Matrix{{1, 1}}, vector({8})),
                                        {.rounds = 200'000, .tolerance = 0.01});
  CHECK(outcome.status == nk::Status::converged);
  CHECK((outcome.profile.array() - 4).abs().maxCoeff() < 0.04);
  CHECK(std::abs(outcome.multipliers[0] - 4) < 0.04);
  CHECK(nk::solve(game.subject_to(Matrix{{1, 1}}, vector({-1}))).status == nk::Status::infeasible);
}

TEST_CASE("solve leaves a maximum and a poor local minimum of a random cost") {
  const StochasticGame game{Sets{Box{-2, 3}}, [](VectorView x, VectorRef cost, Random& random) {
                              cost[0] =
                                  std::pow(x[0] * x[0] - 1, 2) + x[0] * (0.5 + random.normal());
                            }};
  const double solution = find_root([](double x) { return 4 * x * (x * x - 1) + 0.5; }, -2, -0.6);
  for (const double start : {0.127, 0.93}) {
    const nk::Outcome outcome = nk::solve(game, {.start = vector({start}), .tolerance = 0.01});
    CAPTURE(start, outcome);
    CHECK(std::abs(outcome.profile[0] - solution) < 0.01);
  }
}

TEST_CASE("solve stays within any budget on a random game, and its observer can stop it") {
  for (const Index rounds : {1, 2, 3, 5, 100, 300, 1000}) {
    Index play_count = 0;
    const nk::Outcome outcome = nk::solve(
        make_duopoly([&](Random& random) { return ++play_count, random.normal(); }, 0).game,
        {.rounds = rounds});
    CHECK(outcome.status == nk::Status::out_of_budget);
    CHECK(outcome.rounds <= rounds);
    CHECK(play_count == 2 * outcome.rounds);
  }
  CHECK(nk::solve(make_noisy_duopoly().game, {}, [](const nk::Progress&) {
          return false;
        }).status == nk::Status::stopped);
  CHECK_THROWS_AS(nk::solve(make_noisy_duopoly().game, {.threads = 0}), nk::InvalidArgument);
}

TEST_CASE("solve gives the same bits on any number of threads", "[threads]") {
  const StochasticGame random_game = make_noisy_duopoly().game;
  const Game exact_game = cournot5().game;
  const auto solve_both = [&](Index threads) {
    return std::array{nk::solve(random_game, {.rounds = 2000, .threads = threads}),
                      nk::solve(exact_game, {.threads = threads})};
  };
  const auto serial = solve_both(1);
  for (std::size_t index = 0; const nk::Outcome& outcome : solve_both(3)) {
    CHECK(outcome.profile == serial[index].profile);
    CHECK(outcome.rounds == serial[index++].rounds);
  }
}

TEST_CASE("the gains of a random game are those of the expected one, within their errors") {
  const bool has_own_generator = GENERATE(false, true);
  const StochasticGame game = make_noisy_duopoly().make_game(has_own_generator, 0);
  const StochasticGame limited = game.subject_to(Matrix{{1, 1}}, vector({8}));
  // Against b, the best response is (16 - b) / 2, and it gains the square of its distance.
  for (const auto& [problem, profile, gains] :
       {std::tuple{game, vector({16.0 / 3, 16.0 / 3}), vector({0, 0})},
        {game, vector({2, 4}), vector({16, 9})},
        {limited, vector({2, 4}), vector({12, 8})}}) {
    const nk::Gap gap = nk::gap(problem, profile, {.rounds = test_rounds});
    CAPTURE(has_own_generator, gap, nk::to_string(gap.gains), nk::to_string(gap.standard_errors));
    CHECK(((gap.gains - gains).array().abs() <= 4 * gap.standard_errors.array()).all());
    CHECK(gap.standard_errors.minCoeff() > 0);
    CHECK_FULL(gap.standard_errors.maxCoeff() < 1);
    CHECK_FULL(gap.is_complete);
  }
  CHECK(nk::gap(plain().game, vector({0, 0})).standard_errors == Vector::Zero(2));
}

}  // namespace random_costs_test
}  // namespace

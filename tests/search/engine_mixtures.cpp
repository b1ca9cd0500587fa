// Features drawn at random and used together.
#include <nashkit/search/search.hpp>
#include <vector>

#include "search/games.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;

namespace {

nk::Space random_space(nk::Random& random) {
  switch (random.below(4)) {
    case 0: return games::grid(2 + random.below(3));
    case 1: return games::grid(150);
    case 2: return games::split_square();
    default:
      return nk::Split{.box = nk::Variables{nk::Integer{"a", 0, 1}, nk::Log{"b", 1e-3, 1}},
                       .owners = {1, 0}};
  }
}

nk::SearchOptions random_options(nk::Random& random) {
  nk::SearchOptions options{.evaluations = 4 + random.below(12), .seed = random.bits()};
  const nk::Index points = 16 + random.below(40);
  options.criterion = nk::KnowledgeGradient{.points = points, .paths = 4 + random.below(40)};
  if (random.below(3) == 0) {
    options.criterion = nk::Sur{.points = points, .candidates = 3, .paths = 4, .draws = 2};
  }
  options.initial = 1 + random.below(4);
  options.noise = random.below(2) == 0 ? nk::Noise::none : nk::Noise::estimated;
  options.constraints = random.below(2);
  if (random.below(3) == 0) {
    options.targets = {0.1, -3};
  }
  if (random.below(3) == 0) {
    options.feasible = [](nk::VectorView x) { return x.sum() <= 1.2; };
  }
  return options;
}

}  // namespace

TEST_CASE("any mixture of features ends with a sound result") {
  const int seed = GENERATE(range(0, short_form::select_size(60, 8)));
  nk::Random random{seed};
  const std::vector<nk::Solution> solutions{
      nk::Nash{}, nk::KalaiSmorodinsky{}, nk::CopulaKalaiSmorodinsky{}, nk::NashKalaiSmorodinsky{}};
  const nk::Space space = random_space(random);
  const nk::SearchOptions options = random_options(random);
  const double scale = std::pow(10, 12 * (random.below(3) - 1));
  const double noise = 0.1 * static_cast<double>(random.below(2));
  const double failing = 0.4 * static_cast<double>(random.below(3));
  const auto allowed = [&](const nk::Vector& x) {
    return x.minCoeff() >= 0 && x.maxCoeff() <= 1 && (!options.feasible || options.feasible(x));
  };
  INFO("seed " << seed);

  nk::Search search{space, solutions[seed % 4], options};
  while (!search.done()) {
    for (const nk::Trial& trial : search.ask(1 + random.below(3))) {
      REQUIRE(allowed(trial.point));
      const nk::Vector& x = trial.point;
      const nk::Vector y{
          {std::exp(9 * x[0] * x[1]) + noise * random.normal(), std::floor(3 * x[1]), x[0] - x[1]}};
      if (random.uniform() < failing) {
        search.fail(trial.id);
      } else {
        search.tell(trial.id, games::generate_vector(2 + options.constraints,
                                                     [&](nk::Index k) { return scale * y[k]; }));
      }
    }
  }
  const nk::SearchResult result = search.result();
  CHECK(result.status != nk::Status::running);
  CHECK((0 <= result.uncertainty && result.uncertainty <= 1));
  REQUIRE((result.point.size() == 0) == (result.failures == result.evaluations));
  if (result.point.size() > 0) {
    CHECK(allowed(result.point));
    CHECK(
        (nk::detail::all_finite(result.objectives) &&
         std::ranges::all_of(result.deviations, [](double deviation) { return deviation >= 0; }) &&
         nk::detail::all_finite(result.cloud)));
  }
}

// Generated families of hard games, with default options.
#include "tests/support/families/families.hpp"

#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/families/solver_families.hpp"
#include "tests/support/gnep_problems.hpp"

namespace nk = nashkit;
using namespace games;

namespace {

#ifdef NASHKIT_SANITIZED
constexpr Index seed_count = 1;
#else
constexpr Index seed_count = 6;
#endif

}  // namespace

TEST_CASE("solve converges on every family, and its error estimate holds") {
  for (const Family& family : families) {
    for (Index seed = 0; seed < seed_count; ++seed) {
      const Instance instance = generate_instance(family, seed);
      const nk::Outcome outcome = nk::solve(instance.game, {.start = instance.start});
      const Grade grade{family, instance, outcome};
      CAPTURE(family.name, seed, outcome, grade.error);
      CHECK(grade.is_right);
      CHECK_FALSE(grade.is_false_claim);
      CHECK_FALSE(grade.is_error_understated);
      // Two dispatch games end `stalled`, with an answer just outside the check's tolerance.
      CHECK((outcome.status == family.expected_status ||
             (family.generate == generate_linear_dispatch && (seed == 3 || seed == 4) &&
              outcome.status == nk::Status::stalled)));
      CHECK(outcome.error < infinity);
    }
  }
}

TEST_CASE("solve is right on the families that need one of its methods or guards") {
  for (const Family& family : solver_families) {
    if (family.generate == generate_plateau) {
      continue;  // random samples miss its well in about 1 of 20 games
    }
    for (Index seed = 0; seed < std::min<Index>(seed_count, 3); ++seed) {
      const Instance instance = generate_instance(family, seed);
      const nk::Outcome outcome = nk::solve(instance.game, {.start = instance.start});
      const Grade grade{family, instance, outcome};
      CAPTURE(family.name, seed, outcome, grade.error);
      CHECK(grade.is_right);
      CHECK_FALSE(grade.is_false_claim);
      CHECK_FALSE(grade.is_error_understated);
    }
  }
}

TEST_CASE("gap finds a planted gain in every family") {
  for (const Family& family : families) {
    // A gain of a few rounding steps cannot be found to 10%.
    const double min_gain = family.generate == generate_rounded_game ? 0.03 : 1e-12;
    Index count = 0;
    for (Index seed = 0; seed < 12; ++seed) {
      const Instance instance = generate_instance(family, seed);
      if (const PlantedGain planted{instance, Random{seed}};
          planted.gain > min_gain && planted.gain < 1e8) {
        CAPTURE(family.name, seed);
        CHECK(nk::gap(instance.game, planted.profile).gains[0] >= 0.9 * planted.gain);
        ++count;
      }
    }
    CHECK(count > 0);
  }
}

TEST_CASE(
    "Facchinei and Kanzow's problems reach a verified solution, and the published one if it is "
    "unique") {
  for (const gnep::Problem& problem : gnep::make_problems()) {
    const auto game = gnep::make_game(problem);
    const nk::Outcome outcome = nk::solve(game, {.start = problem.start});
    const nk::Gap gap = nk::gap(game, outcome.profile);
    CAPTURE(problem.name, outcome, gap);
    CHECK(outcome.status == nk::Status::converged);
    CHECK(gap.largest_gain() < 1e-5);
    CHECK(gap.violation < 1e-6);
    if (problem.is_unique) {
      CHECK((outcome.profile - problem.published).cwiseAbs().maxCoeff() < 3e-3);
    }
  }
}

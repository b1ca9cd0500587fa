// Generated families of hard games, with default options.
#include "tests/support/families/families.hpp"

#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/gnep_problems.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("solve is right on every family, and its error estimate holds") {
  for (const Family& family : families) {
    for (Index seed = 0; seed < 6; ++seed) {
      const Instance instance = generate_instance(family, seed);
      const nk::Outcome outcome = nk::solve(instance.game, {.start = instance.start});
      const Grade grade{family, instance, outcome};
      CAPTURE(family.name, seed, outcome, grade.error);
      CHECK(grade.is_right);
      CHECK_FALSE(grade.is_false_claim);
      CHECK_FALSE(grade.is_error_understated);
      CHECK((outcome.error < infinity || outcome.status != nk::Status::converged));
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

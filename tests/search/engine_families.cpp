// Generated families of hard outputs and small feasible regions, with the default options.

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/design/hard_families.hpp"

TEST_CASE("each family of hard outputs and regions gets its closed-form answer") {
  const std::vector<design::Family> families = design::list_hard_families();
  const design::Family& family = families.at(GENERATE_COPY(range(std::size_t{0}, families.size())));
  if constexpr (short_form::is_enabled) {
    games::check_consistency(
        family.run({.adjust_options = games::shorten_search, .checks_answer = false}, 1).result);
    return;
  }
  // These two are right on about nine seeds in ten, so one seed would not test them.
  const std::uint64_t violation_seed_count = family.name == "violation as objective" ? 6 : 1;
  const std::uint64_t seed_count = family.name == "threshold" ? 12 : violation_seed_count;
  std::uint64_t wrong_count = 0;
  for (std::uint64_t seed = 1; seed <= seed_count; ++seed) {
    if (const design::CheckedRun run = family.run({}, seed); !run.is_right) {
      UNSCOPED_INFO(family.name << ", seed " << seed << ": " << nashkit::to_string(run.result));
      ++wrong_count;
    }
  }
  CHECK(wrong_count <= seed_count / 6);
}

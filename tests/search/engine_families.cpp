// Generated families of hard outputs and small feasible regions, with the default options.

#include "tests/support/catch.hpp"
#include "tests/support/design/hard_families.hpp"

TEST_CASE("each family of hard outputs and regions gets its closed-form answer") {
  const std::vector<design::Family> families = design::list_hard_families();
  const design::Family& family = families.at(GENERATE_COPY(range(std::size_t{0}, families.size())));
  const design::CheckedRun run = family.run({}, 1);
  INFO(family.name << ": " << nashkit::to_string(run.result));
  CHECK(run.is_right);
}

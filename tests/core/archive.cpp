#include <nashkit/core/archive.hpp>
#include <nashkit/core/error.hpp>
#include <sstream>
#include <vector>

#include "support/catch.hpp"

namespace {
namespace archive_test {

namespace nk = nashkit;

struct Counter {
  void serialize(nk::Archive& archive) { archive.field("count", count); }

  int count = 0;
};

std::stringstream save_example() {
  std::stringstream stream;
  nk::Archive::save(stream, [](nk::Archive& archive) {
    double removed = 1;
    nk::Vector point{{2.0, 3.0}};
    std::vector<Counter> counters{{4}, {5}};
    archive.expect("method", 7);
    archive.field("removed", removed);
    archive.field("point", point);
    archive.field("counters", counters);
  });
  return stream;
}

TEST_CASE("fields load by name: an unknown one is skipped and a missing one keeps its value") {
  std::stringstream stream = save_example();
  double added = 9;
  nk::Vector point(2);
  std::vector<Counter> counters(2);
  nk::Archive::load(stream, [&](nk::Archive& archive) {
    archive.field("counters", counters);
    archive.field("added", added);
    archive.field("point", point);
    archive.expect("method", 7);
  });
  CHECK(added == 9);
  CHECK(point == nk::Vector{{2.0, 3.0}});
  CHECK(counters[0].count == 4);
  CHECK(counters[1].count == 5);
}

TEST_CASE("a field of another size is refused by its name") {
  std::stringstream stream = save_example();
  nk::Vector point(GENERATE(0, 1, 3));
  CHECK_THROWS_WITH(
      nk::Archive::load(stream, [&](nk::Archive& archive) { archive.field("point", point); }),
      ContainsSubstring("\".point\" has 2 words"));
}

TEST_CASE("a setting that differs or is missing is refused") {
  std::stringstream stream = save_example();
  const std::string name = GENERATE("method", "seed");
  CHECK_THROWS_WITH(
      nk::Archive::load(stream, [&](nk::Archive& archive) { archive.expect(name, 8); }),
      ContainsSubstring("with another " + name));
}

}  // namespace archive_test
}  // namespace

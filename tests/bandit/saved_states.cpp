// Every kind of learner, as each released version saved it.
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/catch.hpp"
#include "tests/support/saved_learners.hpp"

namespace {
namespace saved_states_test {

namespace nk = nashkit;
using saved_learners::SavedLearner;

nk::Vector read_answer(std::istream& file) {
  std::string line;
  std::getline(file, line);
  std::istringstream stream{line};
  const std::vector<double> values(std::istream_iterator<double>{stream}, {});
  return nk::Vector::Map(values.data(), std::ssize(values));
}

TEST_CASE("every learner that a released version saved opens whole") {
  const int version = GENERATE(1, 2, 3);
  std::vector<SavedLearner> copies = saved_learners::make_learners();
  for (auto copy = copies.begin(); SavedLearner& learner : saved_learners::make_learners()) {
    SavedLearner& resaved = *copy++;
    if (version < learner.first_version) {
      continue;
    }
    CAPTURE(version, learner.name);
    const std::string path =
        fmt::format("{}/saved/learners/{}-{}", NASHKIT_TEST_DATA, learner.name, version);
    std::ifstream state{path + ".bin", std::ios::binary};
    std::ifstream answers{path + ".txt"};
    learner.load(state);
    CHECK((learner.get_answer() - read_answer(answers)).norm() < 1e-12);

    std::stringstream stream;
    learner.save(stream);
    resaved.load(stream);
    learner.play(saved_learners::further_round_count);
    resaved.play(saved_learners::further_round_count);
    CHECK(resaved.get_answer() == learner.get_answer());
    if (learner.has_fixed_algorithm) {
      CHECK((learner.get_answer() - read_answer(answers)).norm() < 1e-9);
    }
  }
}

}  // namespace saved_states_test
}  // namespace

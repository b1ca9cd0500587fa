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

TEST_CASE("a saved state opens in no other kind of learner") {
  std::vector<SavedLearner> learners = saved_learners::make_learners();
  // These have the same game and method as another, and differ only in the round of the save.
  std::erase_if(learners, [](const SavedLearner& learner) {
    return learner.name == "run-measuring-noise" || learner.name == "run-noisy" ||
           learner.name == "run-estimating-units";
  });
  for (const SavedLearner& source : learners) {
    std::ostringstream saved;
    source.save(saved);
    for (SavedLearner& target : learners) {
      CAPTURE(source.name, target.name);
      if (std::istringstream stream{saved.str()}; source.name != target.name) {
        CHECK_THROWS_AS(target.load(stream), nk::InvalidArgument);
      }
    }
  }
}

TEST_CASE("a policy with state and no serialize can learn, and is refused by save") {
  struct CountingRegularizer {
    void apply(const nk::Round& /*round*/, nk::LearnerState& /*state*/) { ++count; }
    int count = 0;
  };
  const nk::Assembly method{"counting",
                            nk::PowerSchedule{{0.1, 0.76}, {1, 0.25}},
                            nk::GaussianProbe{},
                            nk::CostEstimator{},
                            CountingRegularizer{},
                            nk::ProjectedStep{},
                            nk::LastPoint{}};
  const games::Game game = games::plain().game;
  nk::Learning run{game, method};
  run.advance(10);
  CHECK(run.result().rounds == 10);
  std::ostringstream stream;
  CHECK_THROWS_WITH(run.save(stream), ContainsSubstring("regularizer has state"));
}

}  // namespace saved_states_test
}  // namespace

#include <filesystem>
#include <fstream>
#include <nashkit/learn.hpp>
#include <random>
#include <sstream>
#include <thread>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

namespace {

struct ScratchFile {
  std::string path =
      std::filesystem::temp_directory_path() / fmt::format("nashkit-{}", std::random_device{}());
  ~ScratchFile() { std::remove(path.c_str()); }

  [[nodiscard]] std::string text() const {
    return (std::ostringstream{} << std::ifstream{path}.rdbuf()).str();
  }
};

template <class Object>
std::string saved(const Object& object) {
  std::ostringstream stream;
  object.save(stream);
  return stream.str();
}

template <class Object>
void load(Object& object, const std::string& bytes) {
  std::istringstream stream{bytes};
  object.load(stream);
}

using Run = nk::Learning<Game, nk::Coordinated>;

}  // namespace

TEMPLATE_TEST_CASE("a round allocates nothing", "", nk::OnePoint, nk::Independent,
                   nk::Coordinated) {
  const nk::Polytope triangle{Matrix{{-1, 0}, {0, -1}, {1, 2}}, vector({0, 0, 2})};
  const Game game = with_sum_at_most(
      from_player_costs(Sets{Box{0, 1}, nk::Simplex{3}, nk::Ball{{0, 0}, 1}, triangle},
                        [](Index, VectorView a) { return (a.array() - 2).square().sum() / 100; }),
      4);
  const auto count = [&](Index rounds) {
    TestType method;
    if constexpr (requires { method.tolerance; }) {
      method.tolerance = 0;  // the equilibrium check allocates
    }
    nk::Learning run{game, method};
    run.advance(50);  // past the estimation of units and prices
    const std::size_t before = support::allocations();
    run.advance(rounds);
    return support::allocations() - before;
  };
  count(100);
  CHECK(count(5000) == count(1));
#ifndef NASHKIT_SANITIZED
  CHECK(support::allocations() > 0);
#endif
}

TEST_CASE("any number of threads gives the same bits, and one is the default", "[threads]") {
  std::atomic<bool> has_other_thread = false;
  std::atomic<double> failing = infinity;
  const nk::Game game{
      Sets(9, Box{0, 10}),
      [&, caller = std::this_thread::get_id()](Index i, VectorView a, nk::Random& random) {
        has_other_thread = has_other_thread || std::this_thread::get_id() != caller;
        return i < failing ? a[i] * (a.sum() - 16) + random.normal() : throw std::range_error{"no"};
      }};
  const Vector alone = nk::learn(game, {.rounds = 500}).profile;
  CHECK_FALSE(has_other_thread);
  CHECK(nk::learn(game, {.rounds = 500, .threads = 2}).profile == alone);
  CHECK(nk::learn(game, {.rounds = 500, .threads = 7}).profile == alone);
  failing = 8;
  CHECK_THROWS_WITH(nk::learn(game, {.threads = 7}), ContainsSubstring("player 8"));
}

TEST_CASE("after a cost fails once, the run goes on as if it had not") {
  const Index failure_round = GENERATE(4, 41);
  const bool throws = GENERATE(false, true);
  const Game reference_game = river().game;
  const Game failing_game =
      distorted(reference_game, [=, calls = Index{0}](Index i, double cost) mutable {
        if (i != 1 || ++calls != failure_round) {
          return cost;
        }
        return throws ? throw std::range_error{"solver failed"} : std::nan("");
      });
  Run run{failing_game, {}};
  try {
    run.advance(1000);
    FAIL("the failure was swallowed");
  } catch (const nk::CostError& error) {
    CHECK(error.round() == failure_round);
    CHECK(error.action().size() == 3);
    CHECK_THAT(error.what(), ContainsSubstring(throws ? "solver failed" : "player 1"));
  }
  run.advance(1000);
  CHECK(run.result().profile == nk::learn(reference_game, nk::Coordinated{}).profile);
}

TEST_CASE("bad options are refused before any play") {
  const Game game{plain().game.sets(), [](VectorView, VectorRef) { FAIL("played"); }};
  CHECK_THROWS_WITH(nk::learn(game, {.rounds = 0}), ContainsSubstring("rounds is 0"));
  CHECK_THROWS_WITH(nk::learn(game, {.start = Vector::Zero(3)}), ContainsSubstring("start has 3"));
  CHECK_THROWS_WITH(nk::learn(game, {.start = vector({0, infinity})}),
                    ContainsSubstring("coordinate 0 of player 1"));
  CHECK_THROWS_WITH(nk::learn(game, {.threads = 0}), ContainsSubstring("threads is 0"));
}

TEST_CASE("an observer sees every round, and can stop the run") {
  Index seen = 0;
  const nk::Outcome outcome = nk::learn(plain().game, {}, [&](const nk::Progress& now) {
    ++seen;
    return seen == now.round && seen < 20;
  });
  CHECK(outcome.status == nk::Status::stopped);
  CHECK(outcome.rounds == 20);
}

TEST_CASE("the stock observers end on the result") {
  const ScratchFile trace;
  const ScratchFile bar;
  std::FILE* stream = std::fopen(bar.path.c_str(), "w");
  nk::CsvTrace write{trace.path};
  nk::ProgressBar draw{stream};
  const nk::Outcome outcome = nk::learn(river().game, {}, [&](const nk::Progress& now) {
    write(now);
    draw(now);
  });
  std::fclose(stream);
  CHECK(trace.text().starts_with("round,error,violation,a0,a1,a2,price0,price1\n1,"));
  CHECK_THAT(trace.text(),
             ContainsSubstring(fmt::format("\n{},{},", outcome.rounds, outcome.error)));
  CHECK_THAT(bar.text(), ContainsSubstring(fmt::format("round {} of", outcome.rounds)));
  CHECK_THROWS_AS(nk::CsvTrace{trace.path + "/below/a/file"}, nk::InvalidArgument);
}

TEMPLATE_TEST_CASE("a run resumes to the same bits from any round", "", nk::OnePoint,
                   nk::Independent, nk::Coordinated, nk::ResidualFeedback) {
  const Game game = market(3, true);
  const nk::LearnOptions options{.rounds = 1200, .seed = 5};
  const nk::Outcome whole = nk::learn(game, TestType{}, options);
  for (const Index pause : {3, 8, 101, 1000}) {
    nk::Learning first{game, TestType{}, options};
    nk::Learning second{game, TestType{}, options};
    first.advance(pause);
    load(second, saved(first));
    second.advance(options.rounds);
    CHECK(second.result().profile == whole.profile);
    CHECK(second.result().multipliers == whole.multipliers);
  }
}

TEST_CASE("players resume to the same bits, even between act and observe") {
  Live first{river().game, nk::Independent{}, 1};
  Live second{river().game, nk::Independent{}, 2};
  first.play(333);
  load(second.dual_player(), saved(first.dual_player()));
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(first.players[i].act().allFinite());
    load(second.players[i], saved(first.players[i]));
    first.players[i].observe(-20);
    second.players[i].observe(-20);
  }
  first.play(500);
  second.play(500);
  CHECK(first.profile() == second.profile());
}

TEST_CASE("a checkpoint lets the same call go on with more rounds") {
  const ScratchFile file;
  const Game game = river().game;
  nk::learn_with_checkpoint(file.path, game, nk::Independent{}, {.rounds = 777});
  Index played = 0;
  const nk::Outcome resumed = nk::learn_with_checkpoint(
      file.path, game, nk::Independent{}, {.rounds = 2000}, [&](const nk::Progress&) { ++played; });
  CHECK(played == 2000 - 777);
  CHECK(resumed.profile == nk::learn(game, nk::Independent{}, {.rounds = 2000}).profile);

  const ScratchFile other;
  nk::learn_with_checkpoint(other.path, game, {},
                            [](const nk::Progress& now) { return now.round < 50; });
  CHECK(nk::learn_with_checkpoint(other.path, game).profile == nk::learn(game).profile);

  const std::string before = file.text();
  CHECK_THROWS_WITH(nk::learn_with_checkpoint(file.path, plain().game, nk::Independent{}),
                    ContainsSubstring("another game"));
  CHECK_THROWS_WITH(nk::learn_with_checkpoint(file.path, game, nk::Independent{}, {.seed = 1}),
                    ContainsSubstring("another seed"));
  CHECK_THROWS_WITH(
      nk::learn_with_checkpoint(file.path, river(vector({2, 1})).game, nk::Independent{}),
      ContainsSubstring("another shared"));
  CHECK(file.text() == before);
}

TEST_CASE("a checkpoint of other sets or constraints is refused") {
  const auto make_game = [](const nk::AnySet& set, const Matrix& matrix, const Vector& limits) {
    return from_player_costs(Sets{set, Box{0, 10}},
                             [](Index i, VectorView a) { return a[i] * (a.sum() - 16); })
        .subject_to({.matrix = matrix, .upper = limits});
  };
  const auto check_refused = [](const Game& first, const Game& second) {
    const ScratchFile file;
    nk::learn_with_checkpoint(file.path, first, {.rounds = 50});
    CHECK_NOTHROW(nk::learn_with_checkpoint(file.path, first, {.rounds = 60}));
    CHECK_THROWS_WITH(nk::learn_with_checkpoint(file.path, second), ContainsSubstring("another"));
  };
  const Matrix rows{{1, 1}, {1, -1}};
  const Vector limits = vector({4, 1e7});
  const Game base = make_game(Box{-5, infinity}, rows, limits);
  check_refused(base, make_game(Box{-5, infinity}, rows, vector({8, 1e7})));
  check_refused(base, make_game(Box{-5, infinity}, Matrix{{1, -1}, {1, 1}}, limits));
  check_refused(base, make_game(Box{-8, infinity}, rows, limits));
  const Game ball = make_game(nk::Ball{{0}, 1}, rows, limits);
  check_refused(ball, make_game(Box{-1, 1}, rows, limits));
  check_refused(ball, make_game(nk::Ball{{0}, 1 + 1e-9}, rows, limits));
}

TEST_CASE("a loaded converged is checked by playing") {
  const ScratchFile file;
  const ScratchFile trace;
  Index call_count = 0;
  const auto run = [&](double demand) {
    const Game game = from_player_costs(Sets(2, Box{0, 10}), [&](Index i, VectorView a) {
      ++call_count;
      return a[i] * (a.sum() - demand);
    });
    return nk::learn_with_checkpoint(file.path, game, {}, nk::CsvTrace{trace.path});
  };
  const nk::Outcome first = run(16);
  const std::string first_trace = trace.text();
  call_count = 0;
  const nk::Outcome same = run(16);
  CHECK(call_count > 0);
  CHECK(same.status == nk::Status::converged);
  CHECK(same.profile == first.profile);
  CHECK(same.rounds == first.rounds);
  CHECK(trace.text() == first_trace);

  const double demand = GENERATE(10.0, 16.01);
  const nk::Outcome changed = run(demand);
  CHECK(changed.status == nk::Status::converged);
  CHECK_THAT(changed.profile[0], WithinAbs(demand / 3, 1e-4));
  CHECK(trace.text().starts_with(first_trace));
  CHECK_THAT(trace.text(), ContainsSubstring(fmt::format("\n{},", changed.rounds)));
}

TEST_CASE("a checkpoint that is unreadable or in use is left alone") {
  const ScratchFile file;
  std::ofstream{file.path} << "my thesis";
  CHECK_THROWS_WITH(nk::learn_with_checkpoint(file.path, plain().game),
                    ContainsSubstring("not a state"));
  CHECK(file.text() == "my thesis");
  std::remove(file.path.c_str());
  nk::learn_with_checkpoint(file.path, plain().game, {.rounds = 1}, [&](const nk::Progress&) {
    CHECK_THROWS_WITH(nk::learn_with_checkpoint(file.path, plain().game),
                      ContainsSubstring("another run"));
  });
}

TEST_CASE("a damaged state is refused, and the run keeps its own") {
  const Game game = river().game;
  Run run{game, {}};
  run.advance(100);
  const std::string good = saved(run);
  nk::Random random{1};
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bad = good;
    const auto index = static_cast<std::size_t>(random.below(trial < 100 ? 24 : std::ssize(bad)));
    if (trial % 3 == 0) {
      bad.resize(index);
    } else if (trial % 3 == 1) {
      bad.erase(index, 1);
    } else {
      bad[index] = static_cast<char>(bad[index] ^ (1 << random.below(8)));
    }
    REQUIRE_THROWS_AS(load(run, bad), nk::InvalidArgument);
  }
  CHECK(saved(run) == good);
}

TEST_CASE("states of every format version open") {
  const int version = GENERATE(1, 2, 3);
  const Game game = river().game;
  const auto open = [=](auto& object, const char* name) {
    std::ifstream file{fmt::format("{}/saved/{}-{}.bin", NASHKIT_TEST_DATA, name, version),
                       std::ios::binary};
    object.load(file);
  };
  Run run{game, {}};
  open(run, "learning");
  CHECK(run.result().rounds == 101);
  run.advance(1000);
  CHECK(river().error(run.result().profile) < 1e-6);

  Live live{game, nk::Independent{}, 1};
  open(live.players[0], "player");
  open(live.dual_player(), "dual-player");
  CHECK(live.players[0].rounds() == 10'000);
  CHECK_THAT(live.players[0].strategy()[0], WithinRel(river().solution[0], 0.05));
  CHECK_THAT(live.dual_player().strategy()[0], WithinRel(river().multipliers[0], 0.02));
}

TEST_CASE("replicate gives the quantiles of separate runs, on any number of threads", "[threads]") {
  const Known known = duopoly();
  const auto error = [&](const nk::Outcome& outcome) { return known.error(outcome.profile); };
  const nk::Curves curves = nk::replicate(
      known.game, nk::Independent{}, error,
      {.rounds = 3000, .seed = 4, .runs = 3, .threads = GENERATE(1, 2), .quantiles = {0, 0.5, 1}});
  Vector errors(3);
  for (Index run = 0; run < 3; ++run) {
    errors[run] = error(nk::learn(known.game, nk::Independent{},
                                  {.rounds = 3000, .seed = static_cast<std::uint64_t>(4 + run)}));
  }
  std::sort(errors.data(), errors.data() + errors.size());
  CHECK(curves.rounds.back() == 3000);
  CHECK(curves.values.bottomRows(1).transpose() == errors);
}

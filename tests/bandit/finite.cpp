#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nashkit/detail/game/nfg_parser.hpp>
#include <nashkit/learn.hpp>
#include <optional>
#include <sstream>
#include <string>

#include "support/catch.hpp"
#include "tests/support/finite_games.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace finite_test {

TEST_CASE("sampled self-play finds the equilibrium of a zero-sum game, in any units") {
  const auto [unit, offset] =
      GENERATE(std::pair{1.0, 0.0}, std::pair{1e-9, 0.0}, std::pair{1e6, -1e12});
  const nk::Matrix costs = nk::Matrix{{3, -1}, {-2, 1}}.array() * unit + offset;
  const nk::FiniteOutcome outcome = nk::learn(nk::bimatrix_game(costs, -costs), nk::NoRegret{});
  CHECK_THAT(outcome.profile[0], WithinAbs(3.0 / 7, 0.02));
  CHECK_THAT(outcome.profile[2], WithinAbs(2.0 / 7, 0.02));
  CHECK(outcome.exploitability < 0.03 * unit);
  CHECK(outcome.correlated_gap < 0.03 * unit);
}

TEST_CASE("regrets and joint play equal those counted from the rounds") {
  nk::Random random{GENERATE(1, 2, 3)};
  const nk::StrategyIndex index{2, 3, 4};
  const nk::Matrix table = tables::draw_uniform_table(24, random).leftCols(3);
  const nk::MixedGame game = nk::mixed_extension({2, 3, 4}, table);
  nk::Vector regrets = nk::Vector::Zero(9);
  nk::Vector counts = nk::Vector::Zero(24);
  const nk::FiniteOutcome outcome =
      nk::learn(game, nk::Exp3{.horizon = 500}, {.rounds = 500}, [&](const nk::Progress& now) {
        std::vector<nk::Index> actions(3);
        for (nk::Index i = 0; i < 3; ++i) {
          game.layout().view(now.action, i).maxCoeff(&actions[i]);
        }
        ++counts[index.row(actions)];
        for (nk::Index k = 0; k < 9; ++k) {
          const nk::Index i = game.layout().owner(k);
          regrets[k] +=
              now.costs[i] -
              table(index.deviation(index.row(actions), i, k - game.layout().offset(i)), i);
        }
      });
  CHECK(outcome.joint_play == counts / 500);
  for (nk::Index i = 0; i < 3; ++i) {
    CHECK_THAT(outcome.regrets[i], WithinAbs(game.layout().view(regrets, i).maxCoeff(), 1e-9));
  }
  CHECK_THAT(outcome.exploitability,
             WithinAbs(nk::gap(game, outcome.profile).largest_gain(), 1e-6));
}

TEST_CASE(
    "a finite player bears lost and absurd readings, and follows a change if it has a memory") {
  nk::Player player{0, nk::FiniteActions{5}, nk::NoRegret{.memory = 1000}, {.seed = 1}};
  nk::Random random{1};
  for (const nk::Index best : {1, 3}) {
    for (int round = 0; round < (best == 1 ? 50'000 : 5000); ++round) {
      const double cost = (player.act() == best ? 0 : 1) + random.normal();
      round % 3 == 0 ? player.skip() : player.observe(round == 100 ? -1e30 : cost);
    }
    CHECK(player.strategy()[best] > 0.7);
  }
}

TEST_CASE("the regret of each run is sublinear in games where play cycles") {
  const int seed = GENERATE(range(0, 6));
  const nk::Matrix shapley{{0, -1, 0}, {0, 0, -1}, {-1, 0, 0}};
  const nk::Matrix first =
      seed % 2 == 0 ? nk::Matrix{shapley.transpose()} : nk::Matrix{-nk::Matrix::Identity(3, 3)};
  const nk::FiniteOutcome outcome =
      nk::learn(nk::bimatrix_game(first, shapley), nk::NoRegret{},
                {.rounds = 100'000, .seed = static_cast<std::uint64_t>(seed)});
  CHECK(outcome.regrets.maxCoeff() < 2 * std::sqrt(3 * 100'000));
}

TEST_CASE("a finite player resumes to the same bits, and refuses misuse") {
  nk::Player first{2, nk::FiniteActions{4}};
  nk::Player second{2, nk::FiniteActions{4}};
  std::stringstream stream;
  for (int round = 0; round < 200; ++round) {
    const nk::Index action = first.act();
    if (round == 100) {
      first.save(stream);
      second.load(stream);
    }
    REQUIRE((round <= 100 || second.act() == action));
    first.observe(static_cast<double>(action % 3));
    round >= 100 ? second.observe(static_cast<double>(action % 3)) : void();
  }
  CHECK(first.strategy() == second.strategy());
  CHECK_THROWS_WITH(first.observe(1), ContainsSubstring("call act first"));
  std::ignore = first.act();
  CHECK_THROWS_AS(first.observe(nk::infinity), nk::CostError);
  CHECK_THROWS_WITH((nk::Player{0, nk::FiniteActions{0}}), ContainsSubstring("actions is 0"));
}

constexpr std::string_view outcome_form =
    "\xEF\xBB\xBFNFG 1 R \"A \\\"game\\\"\" { \"Ann\" \"Bo\" }\r\n{ { \"up\" \"down\" }\r\n{ \"l\" "
    "\"m\" \"r\" } }\r\n\"note\"\r\n"
    "{ { \"a\" 1/4, -2 }\r\n{ \"\" 1.5e2 3 } }\r\n1 2 0 1 2 2\r\n";

TEST_CASE("both forms of nfg file are read, and a game is written whole") {
  const TemporaryJournal file;
  file.write(outcome_form);
  nk::NormalForm game = nk::read_nfg(file.path());
  const nk::Matrix payoffs{{0.25, -2}, {150, 3}, {0, 0}, {0.25, -2}, {150, 3}, {150, 3}};
  CHECK(game.payoffs == payoffs);
  CHECK(game.title == "A \"game\"");
  CHECK(game.strategies[1][2] == "r");
  CHECK(game.to_game().costs()(1, nk::Vector{{0, 1, 1, 0, 0}}) == -3);

  game.payoffs(0, 0) = 1e-300 / 3;
  game.players[0] = "back\\slash\\";
  nk::write_nfg(file.path(), game);
  const nk::NormalForm again = nk::read_nfg(file.path());
  CHECK((again.payoffs == game.payoffs && again.players == game.players &&
         again.strategies == game.strategies && again.comment == "note"));

  const std::string head =
      "NFG 1 D \"\" { \"\" \"\" } { 2 3 }\n\n1/4 -2 150 3 0 0 .25 -2 150 3 150";
  file.write(head + " 3");
  CHECK(nk::read_nfg(file.path()).payoffs == payoffs);
  file.write(head + "\n");
  CHECK_THROWS_WITH(nk::read_nfg(file.path()),
                    ContainsSubstring("line 3: there are 11 payoffs; there must be 12"));
}

TEST_CASE("an nfg file is written through a FIFO, with labels that Gambit accepts") {
  const TemporaryJournal file;
  REQUIRE(::mkfifo(file.path().c_str(), 0600) == 0);
  const int reader = ::open(file.path().c_str(), O_RDONLY | O_NONBLOCK);
  nk::NormalForm game = nk::detail::NfgParser{outcome_form, "file"}.parse();
  game.strategies[0][0] = " go \t up ";
  nk::write_nfg(file.path(), game);
  std::string text(1000, '\0');
  CHECK(::read(reader, text.data(), text.size()) > 0);
  ::close(reader);
  CHECK_THAT(text, ContainsSubstring(R"({ "go up" "down" })"));
  CHECK(std::filesystem::is_fifo(file.path()));
}

TEST_CASE("fuzzed nfg files are read or refused with a line") {
  int accepted_count = 0;
  for (int seed = 0; seed < 5000; ++seed) {
    nk::Random random{seed};
    std::string text{outcome_form};
    for (nk::Index edit_count = 1 + random.below(3); edit_count > 0; --edit_count) {
      constexpr std::string_view letters = "{}\"\\/ ,-.e099\n";
      text.replace(random.below(std::ssize(text)), random.below(4), random.below(3),
                   letters[random.below(letters.size())]);
    }
    text.resize(seed % 4 == 0 ? random.below(std::ssize(text)) : text.size());
    CAPTURE(text);
    std::optional<nk::NormalForm> game;
    try {
      game = nk::detail::NfgParser{text, "file"}.parse();
    } catch (const nk::InvalidArgument& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring("file, line "));
      continue;
    }
    REQUIRE(game->to_game().players() == std::ssize(game->players));
    ++accepted_count;
  }
  CHECK(accepted_count > 100);
}

}  // namespace finite_test
}  // namespace

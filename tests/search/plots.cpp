// Pictures of a search's result.

#include <filesystem>
#include <fstream>
#include <nashkit/plot.hpp>
#include <nashkit/search.hpp>
#include <sstream>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

TEST_CASE("plots are drawn for each kind of result, and names stay text") {
  const TemporaryJournal journal;
  const std::filesystem::path marker = journal.path().string() + ".ran";
  const std::filesystem::path picture = journal.path().string() + " 'a'.svg";
  const nk::Solution solution = GENERATE(as<nk::Solution>{}, nk::KalaiSmorodinsky{}, nk::Nash{});
  const std::string name = fmt::format("it's `touch {0}`'\n!touch {0} <b>", marker.string());
  const nk::SearchResult result = games::run(games::coupled, games::split_square(), solution,
                                             {.evaluations = 8, .objectives = {name, "x_1"}});
  for (const auto plot : {nk::plot_front, nk::plot_parallel_coordinates, nk::plot_progress}) {
    plot(result, picture);
    std::ostringstream text;
    text << std::ifstream{picture}.rdbuf();
    CHECK_THAT(text.str(), ContainsSubstring("</svg>") && !ContainsSubstring("<b>"));
    CHECK_THAT(text.str(), ContainsSubstring(plot == nk::plot_progress ? "uncertainty" : "x_1"));
    CHECK(std::filesystem::remove(picture));
  }
  CHECK_FALSE(std::filesystem::exists(marker));
  CHECK_THROWS_WITH(nk::plot_front(result, "front.doc"), ContainsSubstring(".svg, .png or .pdf"));
  CHECK_THROWS_WITH(nk::plot_front({}, picture), ContainsSubstring("no answer"));
}

TEST_CASE("percent signs and leading quotes stay text in each kind of plot") {
  const TemporaryJournal journal;
  const std::filesystem::path picture = journal.path().string() + ".svg";
  const nk::OutputList names{"'t Hooft", "% error (%)"};
  const auto check_names = [&](auto plot, const nk::SearchResult& result) {
    plot(result, picture);
    std::ostringstream text;
    text << std::ifstream{picture}.rdbuf();
    CHECK_THAT(text.str(), ContainsSubstring("t Hooft") && ContainsSubstring("% error (%)"));
    CHECK(std::filesystem::remove(picture));
  };
  const nk::SearchResult game = games::run(games::coupled, games::split_square(), nk::Nash{},
                                           {.evaluations = 6, .initial = 6, .objectives = names});
  check_names(nk::plot_front, game);
  check_names(nk::plot_parallel_coordinates, game);
  check_names(nk::plot_deviations, game);
  CHECK_THROWS_WITH(nk::plot_calibration(game, picture), ContainsSubstring("no calibration"));
  const nk::SearchResult calibration =
      games::run(games::coupled, games::square(), nk::KalaiSmorodinsky{},
                 {.evaluations = 2, .initial = 2, .objectives = names, .targets = {0, 0.1}});
  check_names(nk::plot_calibration, calibration);
  CHECK_THROWS_WITH(nk::plot_deviations(calibration, picture), ContainsSubstring("only Nash"));
}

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
    CHECK_THAT(text.str(), ContainsSubstring(plot == nk::plot_progress ? "best so far" : "x_1"));
    CHECK(std::filesystem::remove(picture));
  }
  CHECK_FALSE(std::filesystem::exists(marker));
  CHECK_THROWS_WITH(nk::plot_front(result, "front.doc"), ContainsSubstring(".svg, .png or .pdf"));
  CHECK_THROWS_WITH(nk::plot_front({}, picture), ContainsSubstring("no answer"));
}

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/search.hpp>
#include <ranges>
#include <string>
#include <vector>

#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace stored_results_test {

using Row = std::vector<std::string>;
using Table = std::vector<Row>;

nk::Variables make_space(double max_width = 1) {
  return {nk::Real{"width", 0, max_width}, nk::Categorical{"coat", {"None", "1.10", "zinc"}},
          nk::Discrete{"size", {1.0 / 3, 2.0 / 3}}};
}

nk::Vector simulate(nk::VectorView x) { return nk::Vector{{x[0] + x[1] / 7, x[2] - x[0]}}; }

nk::SearchOptions make_options(const std::filesystem::path& journal, nk::Index evaluations = 6) {
  return {.evaluations = evaluations, .journal = journal, .objectives = {"mass", "sag"}};
}

nk::Search open_search(const TemporaryJournal& file) {
  return {make_space(), nk::KalaiSmorodinsky{}, make_options(file.path())};
}

/// Six results, of which the second took a retry.
nk::SearchResult fill_journal(const TemporaryJournal& file) {
  nk::Search search = open_search(file);
  for (const nk::Trial& trial : search.ask(6)) {
    if (trial.id == 1) {
      search.retry(trial.id, "node lost");
    }
    search.tell(trial.id, simulate(trial.point));
  }
  return search.result();
}

Table split_table(const std::string& text) {
  Table table;
  for (const auto line :
       std::string_view{text}.substr(0, text.size() - 1) | std::views::split('\n')) {
    table.emplace_back();
    for (const auto cell : line | std::views::split(',')) {
      table.back().emplace_back(std::string_view{cell});
    }
  }
  return table;
}

std::string join_table(const Table& table, std::string_view delimiter) {
  std::string text;
  for (const Row& row : table) {
    text += fmt::format("{}\r\n", fmt::join(row, delimiter));
  }
  return text;
}

/// One cell as pandas, R or a spreadsheet may save it.
std::string resave_cell(const std::string& cell, bool has_decimal_comma, nk::Random& random) {
  if (cell.empty() || cell == "None") {
    return std::array{"", "NA", "NaN"}.at(random.below(3));
  }
  const std::optional<double> number = nk::detail::parse_number(cell);
  if (!number) {
    return cell == "asked" ? "ASKED" : '"' + cell + '"';
  }
  std::string text = cell.contains('.') ? fmt::format("{:+.15g}", *number) : cell + ".0";
  std::ranges::replace(text, '.', has_decimal_comma ? ',' : '.');
  return text;
}

std::string resave(Table table, nk::Random& random) {
  const std::string delimiter = std::array{",", ";", "\t"}.at(random.below(3));
  for (std::size_t row = 0; row < table.size(); ++row) {
    for (std::string& cell : table[row]) {
      cell = row == 0 ? cell : resave_cell(cell, delimiter == ";", random);
    }
    table[row].insert(table[row].begin(), row == 0 ? "" : fmt::to_string(row));
    table[row].emplace_back(row == 0 ? "comment" : "\"checked,\ntwice\"");
  }
  for (nk::Index swap_count = random.below(6); swap_count > 0; --swap_count) {
    const nk::Index first = random.below(std::ssize(table[0]));
    const nk::Index second = random.below(std::ssize(table[0]));
    for (Row& row : table) {
      std::swap(row[first], row[second]);
    }
  }
  for (nk::Index row = 2; row < std::ssize(table); ++row) {
    std::swap(table[row], table[1 + random.below(row)]);
  }
  return (random.below(2) == 0 ? "Beam study\r\n\r\n" : "\xEF\xBB\xBF") +
         join_table(table, delimiter);
}

TEST_CASE("A journal saved in any dialect and order reads like the clean one") {
  const TemporaryJournal file;
  const nk::SearchResult clean = fill_journal(file);
  const Table table = split_table(file.text());
  for (int seed = 0; seed < 40; ++seed) {
    nk::Random random{seed};
    const std::string text = resave(table, random);
    CAPTURE(text);
    file.write(text);
    {
      nk::Search search = open_search(file);
      REQUIRE(search.pending().empty());
      CHECK(search.import_results(file.path()) == 0);
      CHECK(file.text() == text);
      search.tell(nk::Vector{{0.5, 2, 1.0 / 3}}, nk::Vector{{1.0, 2.0}});
    }
    CHECK_THAT(file.text(), ContainsSubstring(",comment") && ContainsSubstring("checked,\ntwice"));
    double sum = 0;
    for (const nk::JournalEntry& entry : nk::read_journal(file.path())) {
      sum += entry.outputs.sum();
    }
    CHECK_THAT(sum, WithinRel(clean.evaluated_outputs.sum() + 3, 1e-13));
  }
}

TEST_CASE("The journal holds labels, and rounded points are matched to their rows") {
  const TemporaryJournal file;
  const nk::Points points{nk::Matrix{{1.0 / 3, 0.1}, {2.0 / 3, 1e-7 / 7}, {1e5 / 7, 0.7}}};
  int call_count = 0;
  const auto run = [&] {
    const auto simulator = [&](nk::VectorView x) -> nk::Vector { return (++call_count, x); };
    return nk::search(simulator, points, nk::KalaiSmorodinsky{},
                      {.journal = file.path(), .noise = nk::Noise::none});
  };
  run();
  nk::Random random{1};
  file.write(resave(split_table(file.text()), random));
  CHECK(run().status == nk::Status::exhausted);
  CHECK(call_count == 3);

  file.write("");
  fill_journal(file);
  CHECK_THAT(file.text(), ContainsSubstring(",zinc,"));
}

TEST_CASE("Typed results are read, and an incomplete last line moves to the .dropped file") {
  const TemporaryJournal file;
  std::ignore = open_search(file).ask(2);
  Table table = split_table(file.text());
  table[2][6] = "1.5";
  table[2][7] = "2.5";
  file.write(join_table(table, ",") + ",,0.5,zinc,0.5,,3,4\n7,0,0.25,zinc,0.5,done,5,6");
  const nk::SearchResult result = open_search(file).result();
  CHECK(result.evaluated_outputs == nk::Matrix{{1.5, 2.5}, {3, 4}});
  CHECK_THAT(result.message, ContainsSubstring("done,5,6") && ContainsSubstring(".dropped"));
  CHECK(std::filesystem::file_size(file.path().string() + ".dropped") == 27);
  CHECK(open_search(file).pending().size() == 1);
}

TEST_CASE("Journals of format 1 open whole, also after they are migrated") {
  const nk::Matrix levels =
      nk::Vector::NullaryExpr(16, [](nk::Index k) { return static_cast<double>(k) / 15.0; });
  struct Case {
    const char* name;
    nk::Space space;
    nk::OutputList names;
    nk::Index evaluations;
    std::size_t pending_count;
  };
  const nk::Variables mixed{nk::Real{"width, mm", 10, 50}, nk::Integer{"ribs", 1, 8},
                            nk::Log{"=höhe \"log\"", 0.01, 100}};
  for (const Case& stored : {Case{"plain", nk::Box{{0.0, 0.0}, {1.0, 1.0}}, {}, 12, 0},
                             Case{"nash", nk::Strategies{{levels, levels}}, {}, 14, 0},
                             Case{"mixed", mixed, {"mass", "status"}, 10, 3}}) {
    const TemporaryJournal file;
    std::filesystem::copy(fmt::format("{}/saved/{}-1.csv", NASHKIT_TEST_DATA, stored.name),
                          file.path());
    const std::vector<nk::JournalEntry> before = nk::read_journal(file.path());
    const nk::Search search{
        stored.space,
        nk::KalaiSmorodinsky{},
        {.journal = file.path(), .objectives = stored.names, .simulator_version = "2"}};
    CHECK(search.progress().evaluations == stored.evaluations);
    CHECK(search.pending().size() == stored.pending_count);
    CHECK_THAT(file.text(), ContainsSubstring("nashkit_journal_v2"));
    CHECK(
        std::ranges::equal(before, nk::read_journal(file.path()), [](const auto& a, const auto& b) {
          return a.event == b.event && a.seed == b.seed && a.note == b.note && a.point == b.point &&
                 std::ranges::equal(a.outputs, b.outputs) && std::ranges::equal(a.noise, b.noise);
        }));
  }
}

TEST_CASE("A journal of format 2 with every kind of variable, output and event opens whole") {
  const TemporaryJournal file;
  std::filesystem::copy(NASHKIT_TEST_DATA "/saved/all-kinds-2.csv", file.path());
  const nk::Variables space{nk::Real{"width, mm", 10, 50},
                            nk::Integer{"ribs", 1, 8},
                            nk::Log{"=höhe \"log\"", 0.01, 100},
                            nk::LogInteger{"cells", 10, 10000},
                            nk::Discrete{"gauge", {1.0 / 3, 0.5, 2}},
                            nk::Categorical{"coat", {"None", "1.10", "zinc, hot"}}};
  const nk::Search search{space,
                          nk::KalaiSmorodinsky{},
                          {.seed = 7,
                           .journal = file.path(),
                           .objectives = {"mass", nk::Maximize{"status"}, nk::AtMost{"stress", 40},
                                          nk::AtLeast{"margin", -1}},
                           .simulator_version = "1.10"}};
  const nk::SearchResult result = search.result();
  CHECK(result.evaluations == 10);
  CHECK(result.failures == 2);
  REQUIRE(result.evaluated_points.rows() == 8);
  for (nk::Index row = 0; row < 8; ++row) {
    const nk::Vector x = result.evaluated_points.row(row);
    CHECK(nk::Vector{result.evaluated_outputs.row(row)} ==
          nk::Vector{{x[0] * x[1], x[2] + x[5], x[0] - x[4], x[3] / 7}});
  }

  // Trial 6 failed and was retried, 9 was retried while pending, and 11 was only asked.
  const std::vector<nk::Trial> pending = search.pending();
  REQUIRE(std::ranges::equal(pending, std::array{6, 9, 11}, {}, &nk::Trial::id));
  CHECK(pending[2].seed == 1495098013);
  CHECK(pending[2].point == nk::Vector{{13.871227691328652, 2, 0.8033865507723572, 21, 2, 2}});

  const std::vector<nk::JournalEntry> entries = nk::read_journal(file.path());
  REQUIRE(entries.size() == 26);
  CHECK(entries[13].note == "=solver said \"no mesh\", exit code 3");
  CHECK((entries[16].event == nk::TrialEvent::retry && entries[16].start == 1));
  CHECK(entries[18].noise == nk::Vector{{0.25, 0, 1e-3, 2}});
}

TEST_CASE("Results of another simulator version are refused, and can be imported once") {
  const TemporaryJournal file;
  const TemporaryJournal next;
  nk::SearchOptions options = make_options(file.path());
  options.simulator_version = "1.10";
  nk::search(simulate, make_space(), nk::KalaiSmorodinsky{}, options);
  const std::string before = file.text();
  options.simulator_version = "1.1";
  CHECK_THROWS_WITH((nk::Search{make_space(), nk::KalaiSmorodinsky{}, options}),
                    ContainsSubstring("\"1.10\"") && ContainsSubstring("imports"));
  CHECK(file.text() == before);

  options.journal = next.path();
  options.imports = {file.path()};
  options.new_evaluations = 2;
  for (const nk::Index loaded_count : {6, 8}) {
    const nk::SearchResult result =
        nk::search(simulate, make_space(2), nk::KalaiSmorodinsky{}, options);
    CHECK(result.loaded_evaluations == loaded_count);
    CHECK(result.evaluations == loaded_count + 2);
  }
}

TEST_CASE("Any table with the names is imported, all or nothing") {
  const TemporaryJournal file;
  nk::Search search{make_space(), nk::KalaiSmorodinsky{}, make_options({})};
  const std::string table =
      "by;Sag;size;coat;mass;width\nA;0,5;1;zinc;2;0,25\nB;;1;None;;0,5\nC;NaN;1;None;3;0,75\n";
  file.write(table + "D;1;1;gold;1;1\n");
  CHECK_THROWS_WITH(search.import_results(file.path()),
                    ContainsSubstring("line 5: coat is \"gold\""));
  file.write("width,coat,size,mass\n");
  CHECK_THROWS_WITH(search.import_results(file.path()),
                    ContainsSubstring("no column is named sag"));
  file.write(table);
  CHECK(search.import_results(file.path()) == 2);
  CHECK(search.import_results(file.path()) == 0);
  const nk::SearchResult result = search.result();
  CHECK(result.evaluated_points == nk::Matrix{{0.25, 2, 1}});
  CHECK(result.evaluated_outputs == nk::Matrix{{2, 0.5}});
  CHECK(result.failures == 0);
  CHECK_THAT(result.message, ContainsSubstring("An output is missing in 1 of the results"));
}

TEST_CASE("An ambiguous or damaged table is refused with the line") {
  const TemporaryJournal file;
  nk::Search search{nk::Variables{nk::Real{"x", 0, 1}},
                    nk::KalaiSmorodinsky{},
                    {.objectives = {"mass", "cost (€)"}}};
  const std::string start = "run,x,mass,cost (€),status\n1,0.1,2,3,OK\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"x;mass;cost (€)\n1;12.500;3\n", "line 2: mass is \"12.500\""},
      {start + "2,0.2,2,3,unclear\n", "line 3: status is \"unclear\""},
      {start + "2,0.2,2,3,running\n", "line 3: status is \"running\""},
      {start + "2,2,3,4\n", "line 3: it has 4 cells"},
      {start + "\"2,0.2,2,3,\n3\",0.3,2,3,\n", "line 3: a quote is opened"},
      {start + "Average:,0.1,2,3,\n", "line 3: \"Average:\" marks a summary"},
      {start + "Max value,0.1,2,3,\n", "line 3: \"Max value\" marks a summary"},
      {start + "Std. Dev.,0.1,2,3,\n", "marks a summary"},
      {start + "Column mean,0.1,2,3,\n", "marks a summary"},
      {"x,mass,cost (€)\n0.1,2,0.0144", "line 2: \"0.1,2,0.0144\" has no line end"},
      {"x,mass,cost (€)\n0,1,2,5,3,5\n", "\"0,1,2,5,3,5\"; write decimal points"},
      {"x,Mass (kg),cost (€)\n", "in the header \"x,Mass (kg),cost (€)\"; rename"},
      {"x,mass %,cost (€)\n", "no column is named mass"},
      {"x,mass..,cost....\n", "no column is named mass"},
      {"x,mass,cost (\x80)\n", "Windows-1252"}};
  for (const auto& [text, cause] : cases) {
    file.write(text);
    CHECK_THROWS_WITH(search.import_results(file.path()), ContainsSubstring(cause));
  }
  file.write(
      start +
      "2,0.2,2,3,FAIL\n3,0.3,2,3,diverged\n4,0.4,,,failed\n5,0.5,,,queued\nChecked in May\n");
  CHECK(search.import_results(file.path()) == 4);
  CHECK(search.progress().failures == 3);
  file.write("\"x\";\"mass\";\"cost....\"\n0.6;12.500;3\n");
  CHECK(search.import_results(file.path()) == 1);
  CHECK(search.result().evaluated_outputs == nk::Matrix{{2, 3}, {12.5, 3}});
}

TEST_CASE("A journal that was rounded to six digits is reported") {
  const TemporaryJournal file;
  fill_journal(file);
  CHECK_THAT(open_search(file).result().message, !ContainsSubstring("rounded"));
  Table table = split_table(file.text());
  for (Row& row : table | std::views::drop(1)) {
    row[2] = fmt::format("{:.6g}", std::stod(row[2]));
  }
  file.write(join_table(table, ","));
  CHECK_THAT(open_search(file).result().message, ContainsSubstring("fewer than ten digits"));
}

TEST_CASE("Imported results distinguish the values of a variable that is now fixed") {
  const TemporaryJournal file;
  const auto simulator = [](nk::VectorView x) {
    return nk::Vector{{x[0] + x[1], 1 - x[0] * x[0] + x[1]}};
  };
  nk::search(simulator, nk::Box{{0.0, 0.0}, {1.0, 1.0}}, nk::KalaiSmorodinsky{},
             {.evaluations = 12, .journal = file.path()});
  const nk::SearchResult result =
      nk::search(simulator, nk::Box{{0.0, 0.5}, {1.0, 0.5}}, nk::KalaiSmorodinsky{},
                 {.imports = {file.path()}, .new_evaluations = 3});
  CHECK_THAT(result.point[0], WithinAbs((std::sqrt(5.0) - 1) / 2, 0.01));
  CHECK(games::compute_max_error(result.objectives - simulator(result.point), 0) < 1e-3);
}

TEST_CASE("Clashing names and oversized inputs are refused at once") {
  CHECK_THROWS_WITH(
      (nk::Search{make_space(), nk::KalaiSmorodinsky{}, {.objectives = {"width", "sag"}}}),
      ContainsSubstring("\"width\" is blank or repeated"));
  CHECK_THROWS_WITH(
      (nk::Search{
          make_space(), nk::KalaiSmorodinsky{}, {.objectives = std::vector<std::string>(51, "y")}}),
      ContainsSubstring("is 51"));
  const TemporaryJournal file;
  std::ignore = open_search(file);
  std::string text = file.text();
  for (int id = 0; id < 6000; ++id) {
    text += fmt::format("{},0,0.5,zinc,1,asked\n", id);
  }
  file.write(text);
  CHECK_THROWS_WITH(open_search(file), ContainsSubstring("line 5002: the trial count exceeds"));
}

TEST_CASE("Fuzzed journals and tables are imported or refused with a line") {
  const TemporaryJournal file;
  fill_journal(file);
  const Table table = split_table(file.text());
  int accepted_count = 0;
  nk::Search search{make_space(), nk::KalaiSmorodinsky{}, make_options({})};
  for (int seed = 0; seed < 1000; ++seed) {
    nk::Random random{seed};
    std::string text = seed % 2 == 0
                           ? resave(table, random)
                           : "width,coat,size,mass,sag\n0.5,zinc,1,2,3\n1,None,\"1\",2e1,3\n";
    for (nk::Index edit_count = 1 + random.below(2); edit_count > 0; --edit_count) {
      constexpr std::string_view letters = ",;\"\n\t'-.e09\xFF";
      text.replace(random.below(std::ssize(text)), random.below(3), random.below(2),
                   letters[random.below(letters.size())]);
    }
    CAPTURE(text);
    file.write(text);
    try {
      search.import_results(file.path());
      ++accepted_count;
    } catch (const nk::JournalError& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring(", line ") || ContainsSubstring(": its "));
    }
  }
  CHECK((200 < accepted_count && accepted_count < 900));
}

}  // namespace stored_results_test
}  // namespace

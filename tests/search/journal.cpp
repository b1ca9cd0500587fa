#include <sys/resource.h>

#include <csignal>
#include <future>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/search/journal/writer.hpp>
#include <nashkit/search/journal/read_journal.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace journal_test {

using Entries = std::vector<nk::JournalEntry>;

nk::detail::JournalLayout make_layout() {
  return {.variables = {"width", "depth"}, .outputs = {"cost", "y2"}, .space = 0xabc};
}

Entries make_history() {
  using enum nk::TrialEvent;
  const nk::Vector first{{0.1, -2e-9}};
  const nk::Vector second{{1.0 / 3, 7.0}};
  return {
      {.event = asked, .id = 0, .seed = ~0ULL, .point = first},
      {.event = asked, .id = 1, .seed = 5, .point = second},
      {.event = done, .id = 1, .seed = 5, .point = second, .outputs = nk::Vector{{1e30, -0.5}}},
      {.event = failed, .id = 0, .seed = ~0ULL, .point = first, .note = "mesh \"a\", too coarse"},
      {.event = retry, .id = 0, .seed = ~0ULL, .point = first},
      {.event = done,
       .id = 0,
       .seed = ~0ULL,
       .point = first,
       .outputs = nk::Vector{{1.0, 2.0}},
       .noise = nk::Vector{{0.25, 0.0}}}};
}

constexpr std::string_view history_text =
    "trial,seed,width,depth,status,cost,y2,variance:cost,variance:y2,note,nashkit_journal_v2\n"
    "0,18446744073709551615,0.1,-2e-09,asked,,,,,,space-0000000000000abc\n"
    "1,5,0.3333333333333333,7,asked,,,,,,space-0000000000000abc\n"
    "1,5,0.3333333333333333,7,done,1e+30,-0.5,,,,space-0000000000000abc\n"
    "0,18446744073709551615,0.1,-2e-09,failed,,,,,\"mesh \"\"a\"\", too "
    "coarse\",space-0000000000000abc\n"
    "0,18446744073709551615,0.1,-2e-09,retry,,,,,,space-0000000000000abc\n"
    "0,18446744073709551615,0.1,-2e-09,done,1,2,0.25,0,,space-0000000000000abc\n";

bool are_equal(const Entries& left, const Entries& right) {
  return std::ranges::equal(left, right, [](const nk::JournalEntry& a, const nk::JournalEntry& b) {
    return a.event == b.event && a.id == b.id && a.seed == b.seed && a.note == b.note &&
           std::ranges::equal(a.point, b.point) && std::ranges::equal(a.outputs, b.outputs) &&
           std::ranges::equal(a.noise, b.noise);
  });
}

std::string replace_in_history(std::string_view from, std::string_view to) {
  std::string text{history_text};
  for (auto position = text.find(from); position != std::string::npos;
       position = text.find(from, position + to.size())) {
    text.replace(position, from.size(), to);
  }
  return text;
}

/// Makes writes beyond `bytes` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(std::size_t bytes) : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_CASE("A journal gains columns as entries need them, and reads back exactly") {
  const TemporaryJournal file;
  for (const nk::JournalEntry& entry : make_history()) {
    nk::detail::JournalWriter{file.path(), make_layout()}.append(entry);
  }
  CHECK(file.text() == history_text);
  CHECK(
      are_equal(nk::detail::JournalWriter{file.path(), make_layout()}.get_contents().list_entries(),
                make_history()));

  file.write("");
  nk::detail::JournalWriter journal{file.path(), make_layout()};
  journal.append(make_history());
  CHECK(file.text() == history_text);
  CHECK(are_equal(nk::read_journal(file.path()), make_history()));
}

TEST_CASE("Every finite double survives the journal") {
  const TemporaryJournal file;
  nk::Random random{1};
  nk::JournalEntry entry = make_history()[2];
  entry.outputs.resize(5000);
  for (double& output : entry.outputs) {
    const auto value = std::bit_cast<double>(random.bits());
    output = std::isfinite(value) ? value : 5e-324;
  }
  nk::detail::JournalWriter{file.path(), make_layout()}.append(entry);
  CHECK(are_equal(nk::read_journal(file.path()), {entry}));
}

TEST_CASE("A journal truncated at any byte keeps its complete lines and accepts more") {
  const TemporaryJournal file;
  const Entries all = make_history();
  for (std::size_t bytes = 0; bytes < history_text.size(); ++bytes) {
    CAPTURE(bytes);
    file.write(history_text.substr(0, bytes));
    nk::detail::JournalWriter journal{file.path(), make_layout()};
    // A line that lacks only its newline, or its whole stamp too, is complete.
    const std::size_t end = bytes + (history_text.substr(bytes).starts_with("space-") ? 23 : 1);
    const auto complete_count =
        std::max<long>(std::ranges::count(history_text.substr(0, end), '\n') - 1, 0);
    REQUIRE(are_equal(journal.get_contents().list_entries(),
                      {all.begin(), all.begin() + complete_count}));
    journal.append(std::span{all}.subspan(complete_count));
    REQUIRE(file.text() == history_text);
  }
}

TEST_CASE("Names and notes stay text in a spreadsheet") {
  const TemporaryJournal file;
  const nk::detail::JournalLayout special_names{.variables = {"=1+1", "status"},
                                                .outputs = {"a,\"b\"", "variance:two\nlines "}};
  Entries entries = make_history();
  entries[3].note = "@SUM(A1)";
  nk::detail::JournalWriter{file.path(), special_names}.append(entries);
  CHECK(file.text().starts_with(
      "trial,seed,'=1+1,'status,status,\"a,\"\"b\"\"\",\"'variance:two lines \","));
  CHECK_THAT(file.text(), ContainsSubstring(",'@SUM(A1),"));
  CHECK(
      are_equal(nk::detail::JournalWriter{file.path(), special_names}.get_contents().list_entries(),
                entries));
}

TEST_CASE("Any note becomes valid UTF-8, and is no formula under either delimiter") {
  const TemporaryJournal file;
  Entries entries = make_history();
  entries[3].note = "a;=3+3;'b; -1 \xE9";
  nk::detail::JournalWriter{file.path(), make_layout()}.append(entries);
  CHECK_THAT(file.text(), ContainsSubstring("\"a;'=3+3;''b;' -1 \xC3\xA9\""));
  CHECK(nk::read_journal(file.path())[3].note == "a;=3+3;'b; -1 \xC3\xA9");
}

TEST_CASE("A journal saved by another program reads like a clean one") {
  const TemporaryJournal file;
  for (const std::string& text :
       {replace_in_history("\n", "\r\n"), replace_in_history("\n", "\r"),
        replace_in_history("\n", "\n,,,\n\n"), replace_in_history("trial", "\xEF\xBB\xBF\"trial\""),
        replace_in_history(",7,", ", \"7.00\" ,"), replace_in_history("1e+30", "1E+30"),
        replace_in_history("-0.5,,", "-0.5,NA,NA"),
        std::string{history_text} + std::string(9, '\0')}) {
    CAPTURE(text);
    file.write(text);
    nk::detail::JournalWriter{file.path(), make_layout()}.append(make_history()[0]);
    Entries expected = make_history();
    expected.push_back(expected[0]);
    CHECK(are_equal(nk::read_journal(file.path()), expected));
  }
}

TEST_CASE("A foreign or damaged file is refused with the cause, and not changed") {
  const TemporaryJournal file;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"my thesis", "not a journal"},
      {"a,b\n1,2\n", "not a journal"},
      {replace_in_history("_v2", "_v3"), "reads versions 1 to 2"},
      {replace_in_history("depth", "height"), "its variables are width,height"},
      {replace_in_history("cost", "mass"), "its outputs are mass,y2"},
      {replace_in_history("0abc", "0abd") + "2,18", "other bounds"},
      {replace_in_history("1e+30", "1e+3O"), "line 4: cost is \"1e+3O\""},
      {replace_in_history("-0.5", "-0,5"), "line 4: it has 12 cells"},
      {replace_in_history("1,5,0.3333333333333333,7,done", "1,5,0.4,7,done"),
       "line 4: trial 1 has other variables than on line 3"},
      {std::string{history_text} + "1,5,0.3333333333333333,7,done,3,4\n",
       "line 8: trial 1 has other outputs than on line 4"},
      {replace_in_history("7,asked,,", "7,asked,3,"), "line 3: y2 is \"\""},
      {replace_in_history("-0.5", "\"1,234\""), "line 4: y2 is \"1,234\""},
      {replace_in_history("coarse\"", "coarse"), "line 5: a quote is opened"},
      {replace_in_history("failed,,", "failed,3,4"),
       "line 5: the status is failed, yet it has outputs"},
      {replace_in_history("retry", "again"), "line 6: status is \"again\""}};
  for (const auto& [text, cause] : cases) {
    file.write(text);
    CHECK_THROWS_WITH((nk::detail::JournalWriter{file.path(), make_layout()}),
                      ContainsSubstring(cause));
    CHECK(file.text() == text);
  }
  CHECK_THROWS_WITH(
      (nk::detail::JournalWriter{file.path().parent_path() / "missing" / "run.csv", make_layout()}),
      ContainsSubstring("cannot open"));
}

TEST_CASE("One run at a time holds a journal, also after it is rewritten", "[threads]") {
  const TemporaryJournal file;
  std::optional<nk::detail::JournalWriter> first{std::in_place, file.path(), make_layout()};
  auto waiting_run = std::async(std::launch::async, [&] {
    return nk::detail::JournalWriter{file.path(), make_layout(), 60.0}
        .get_contents()
        .list_entries();
  });
  for (const nk::JournalEntry& entry : make_history()) {
    first->append(entry);
    CHECK_THROWS_WITH((nk::detail::JournalWriter{file.path(), make_layout()}),
                      ContainsSubstring("another run"));
  }
  first.reset();
  CHECK(are_equal(waiting_run.get(), make_history()));
}

TEST_CASE("A full disk leaves the journal intact, and the error quotes the result") {
  const TemporaryJournal file;
  nk::detail::JournalWriter journal{file.path(), make_layout()};
  for (const nk::JournalEntry& entry : make_history()) {
    const std::string before = file.text();
    std::string message;
    try {
      const FileSizeLimit full{before.size() + 10};
      journal.append(entry);
    } catch (const nk::JournalError& error) {
      message = error.what();
    }
    CHECK_THAT(message, ContainsSubstring("cannot write") &&
                            ContainsSubstring(fmt::format("{}", entry.point[0])));
    CHECK(file.text() == before);
    CHECK(std::distance(std::filesystem::directory_iterator{file.path().parent_path()}, {}) == 1);
    journal.append(entry);
  }
  CHECK(file.text() == history_text);
}

TEST_CASE("A journal deleted during a run is restored; one saved over is reported") {
  const TemporaryJournal file;
  const Entries all = make_history();
  nk::detail::JournalWriter journal{file.path(), make_layout()};
  journal.append(std::span{all}.first(3));
  std::filesystem::remove(file.path());
  journal.append(all[3]);
  CHECK(are_equal(nk::read_journal(file.path()), {all.begin(), all.begin() + 4}));

  file.write(file.text());
  CHECK_THROWS_WITH(journal.append(all[4]), ContainsSubstring("another program has changed it"));
}

TEST_CASE("Rewriting a journal keeps its permissions and the links to it") {
  const TemporaryJournal file;
  const auto link = file.path().parent_path() / "link.csv";
  const auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  file.write("");
  std::filesystem::permissions(file.path(), owner_only);
  std::filesystem::create_symlink(file.path(), link);
  nk::detail::JournalWriter{link, make_layout()}.append(make_history());
  CHECK(file.text() == history_text);
  CHECK(std::filesystem::status(file.path()).permissions() == owner_only);
}

std::string mutate_history(nk::Random& random) {
  constexpr std::string_view letters = ",,\"\"\n\r'-.e0179 x";
  std::string text{history_text};
  for (nk::Index edits = 1 + random.below(3); edits > 0 && !text.empty(); --edits) {
    const nk::Index position = random.below(std::ssize(text));
    switch (random.below(5)) {
      case 0: text[position] = static_cast<char>(random.bits()); break;
      case 1: text.insert(position, 1, letters[random.below(letters.size())]); break;
      case 2: text.erase(position, 1 + random.below(30)); break;
      case 3:
        text.insert(position, text.substr(random.below(std::ssize(text)), random.below(90)));
        break;
      default: text.resize(position);
    }
  }
  return text;
}

TEST_CASE("Fuzzed journals are either refused unchanged or accept another entry") {
  const TemporaryJournal file;
  int accepted_count = 0;
#ifdef NASHKIT_SANITIZED
  constexpr int seed_count = 1000;
#else
  constexpr int seed_count = 3000;
#endif
  for (int seed = 0; seed < seed_count; ++seed) {
    nk::Random random{seed};
    const std::string text = mutate_history(random);
    CAPTURE(seed, text);
    file.write(text);
    std::optional<nk::detail::JournalWriter> journal;
    try {
      journal.emplace(file.path(), make_layout());
    } catch (const nk::JournalError&) {
      REQUIRE(file.text() == text);
      continue;
    }
    ++accepted_count;
    Entries expected = journal->get_contents().list_entries();
    expected.push_back(make_history()[5]);
    expected.back().id = 123456;
    journal->append(expected.back());
    const Entries found = nk::read_journal(file.path());
    REQUIRE(found.size() == expected.size());
    REQUIRE(are_equal({found.back()}, {expected.back()}));
  }
  CHECK(accepted_count > seed_count / 10);
  CHECK(accepted_count < seed_count * 9 / 10);
}

}  // namespace journal_test
}  // namespace

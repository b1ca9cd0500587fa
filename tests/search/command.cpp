#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nashkit/detail/search/execution/output_parser.hpp>
#include <nashkit/search.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "tests/support/fault_injection.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace command_test {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A journal, and a script beside it.
struct Workspace : TemporaryJournal {
  [[nodiscard]] fs::path get_path_of(const std::string& name) const {
    return path().parent_path() / name;
  }

  [[nodiscard]] std::string write_file(const std::string& name, const std::string& contents) const {
    std::ofstream{get_path_of(name)} << contents;
    return get_path_of(name);
  }

  [[nodiscard]] std::string read_file(const std::string& name) const {
    return (std::ostringstream{} << std::ifstream{get_path_of(name)}.rdbuf()).str();
  }

  [[nodiscard]] nk::SearchResult run(const nk::Command& command, nk::Index evaluations = 1,
                                     nk::Index workers = 1) const {
    return nk::search(
        command,
        nk::Variables{nk::Real{"x", 0, 1}, nk::Categorical{"alloy", {"a b", "$(touch pwned);"}}},
        nk::KalaiSmorodinsky{},
        {.evaluations = evaluations,
         .journal = path(),
         .objectives = {"mass", "sag"},
         .workers = workers});
  }

  /// Whether the process whose id the script recorded ends, or is left as a zombie.
  [[nodiscard]] bool wait_until_ended() const {
    const std::string id = read_file("run_trials/0/child");
    REQUIRE(!id.empty());
    for (int attempt = 0; attempt < 1000; ++attempt) {
      std::string status;
      std::getline(std::ifstream{fmt::format("/proc/{}/stat", std::stoi(id))}, status);
      if (status.empty() || status.contains(") Z")) {
        return true;
      }
      std::this_thread::sleep_for(10ms);
    }
    return false;
  }
};

constexpr const char* ignore_sigterm_script =
    "trap '' TERM; sleep 600 & echo $! >child; echo stuck >&2; ";

TEST_CASE("Variables reach a program as plain arguments and through a template", "[threads]") {
  const Workspace workspace;
  const nk::Command command{
      .arguments = {"sh",
                    workspace.write_file(
                        "solver.sh",
                        R"(printf %s "$2" >scratch; cat mesh >&2; cat; echo "SAG = $1")"),
                    "{x}", "{alloy}"},
      .input_template =
          workspace.write_file("deck.template", "{\"trial\": {trial}, \"mass\": {x:.3f}}\n"),
      .files = {workspace.write_file("mesh", "nodes")}};
  const nk::SearchResult result = workspace.run(command, 6, GENERATE(1, 3));
  REQUIRE(result.failures == 0);
  CHECK(result.evaluated_outputs.col(1) == result.evaluated_points.col(0));
  CHECK_THAT(result.evaluated_outputs(0, 0), WithinAbs(result.evaluated_points(0, 0), 5e-4));
  for (const nk::JournalEntry& entry : nk::read_journal(workspace.path())) {
    CHECK(workspace.read_file(fmt::format("run_trials/{}/scratch", entry.id)) ==
          entry.labels.at(1));
    CHECK(workspace.read_file(fmt::format("run_trials/{}/stderr.txt", entry.id)) == "nodes");
  }
  CHECK(workspace.run(command, 6).loaded_evaluations == 6);
  std::ofstream{workspace.get_path_of(GENERATE("solver.sh", "deck.template", "mesh")),
                std::ios::app}
      << '\n';
  CHECK_THROWS_WITH(workspace.run(command, 6), ContainsSubstring("simulator version"));
}

TEST_CASE("A failure has the exit status and the end of standard error") {
  const auto [script, expected] = GENERATE(
      table<const char*, const char*>({{"echo no mesh >&2; exit 3", "exit status 3: no mesh"},
                                       {"kill -SEGV $$", "signal 11"},
                                       {"echo mass = 1", "gives no value of sag"},
                                       {"echo 1 2; echo STOP bad section >&2", "STOP bad section"},
                                       {"exit 75", "exit status 75"}}));
  const Workspace workspace;
  CHECK_THAT(workspace.run({.arguments = {"sh", "-c", script}}).last_failure,
             ContainsSubstring(expected));
  CHECK(fs::exists(workspace.get_path_of("run_trials/0-3")) == (std::string{script} == "exit 75"));
}

TEST_CASE("Errors in a command are refused before any trial, or stop the search early") {
  const Workspace workspace;
  CHECK_THROWS_WITH(workspace.run({.arguments = {"no-such-solver"}}),
                    ContainsSubstring("was not found"));
  CHECK_THROWS_WITH(workspace.run({.arguments = {"echo", "{x}", "{aloy}"}}),
                    ContainsSubstring("{aloy}"));
  CHECK_THROWS_WITH(workspace.run({.arguments = {"echo", "{x}"}}),
                    ContainsSubstring("the field {alloy}"));
  CHECK_THROWS_WITH(workspace.run({.arguments = {"echo", "{x:q}"}}),
                    ContainsSubstring("invalid format"));
  CHECK_THROWS_WITH(workspace.run({.arguments = {"true"}, .timeout = 0}),
                    ContainsSubstring("timeout is 0"));
  CHECK(workspace.run({.arguments = {"sh", "-c", "no-such-solver"}}, 50).evaluations == 3);
  CHECK(workspace.run({.arguments = {"sh", "-c", "echo 1 2 >out"}, .output_file = "out"}, 4)
            .failures == 0);
}

TEST_CASE("A timeout ends the whole process group") {
  const Workspace workspace;
  const nk::SearchResult result = workspace.run(
      {.arguments = {"sh", "-c", std::string{ignore_sigterm_script} + "wait"}, .timeout = 500ms});
  CHECK_THAT(result.last_failure, ContainsSubstring("timeout after 0.5 s: stuck"));
  CHECK(workspace.wait_until_ended());
}

TEST_CASE("No child outlives an interrupted search, which resumes") {
  const Workspace workspace;
  const std::string script =
      fmt::format("{}kill -{} $PPID; wait", ignore_sigterm_script, GENERATE("INT", "KILL"));
  REQUIRE(!faults::run_in_child(
      [&] { std::ignore = workspace.run({.arguments = {"sh", "-c", script}}); }));
  CHECK(workspace.wait_until_ended());
  CHECK(workspace.run({.arguments = {"echo", "1", "2"}}).evaluated_outputs == nk::Matrix{{1, 2}});
}

nk::Vector parse_outputs(const char* text, const std::vector<std::string>& names) {
  const nk::detail::OutputParser parser{text, names};
  const std::optional<nk::Vector> named = parser.read_by_name();
  return named ? *named : parser.read_by_position();
}

TEST_CASE("A solver that is edited during a search stops it") {
  const Workspace workspace;
  const nk::SearchResult result = workspace.run(
      {.arguments = {"sh", workspace.write_file("solver.sh", "touch -d tomorrow $0; echo 1 2")}},
      30);
  CHECK(result.evaluated_points.rows() == 1);
  CHECK_THAT(result.message, ContainsSubstring("has changed during the search"));
}

TEST_CASE("Outputs are read as solvers print them") {
  const std::vector<std::string> names{"mass", "stress"};
  for (const char* text :
       {"1.25D+03 -2", "solving\r\n+1250\r\n-0.2E1\r\ndone in 3 s\r\n", "1 1\n5 7\n0.125+004,-2.\n",
        "max stress = 9\nstress: -2 MPa\nmass = 7\nmass = 1250 kg\n",
        R"({"stress": -2, "mass": 1.25e3})", " TOTAL MASS (KG) 1250\n STRESS -2\n",
        "step,stress,mass\n1,0,0\n2,-2,1250\n", "mass=1250,stress=-2",
        "mass (kg) stress\n1 1\n\n1250 -2 converged\n",
        "mass stress\n1 1\nmass .... 1250\nstress .... -2"}) {
    CAPTURE(text);
    CHECK(parse_outputs(text, names) == nk::Vector{{1250, -2}});
  }
  for (const char* text :
       {"", "1 2 3", "1,5 2,5", "mass = 1,5\nstress = 2", "mass = 1\nstress = 2\nmass = *****",
        "1 2\n1 ****", "mass = 1kg stress = 2", "bar mass = 1\nweld mass = 2\nstress = 2",
        "mass = 1 250\nstress = 2", "it mass stress\n1 9 9\n2 0.1D+01-0.2D+01"}) {
    CAPTURE(text);
    CHECK_THROWS_AS((parse_outputs(text, names)), std::runtime_error);
  }
  CHECK(parse_outputs("note\n1\n2\n3\n", {}) == nk::Vector{{1, 2, 3}});
}

}  // namespace command_test
}  // namespace

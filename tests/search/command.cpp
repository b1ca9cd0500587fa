#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <nashkit/detail/search/execution/point_rounding.hpp>
#include <nashkit/search.hpp>
#include <ranges>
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
  CHECK(result.evaluated_outputs.col(0) == result.evaluated_points.col(0));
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
                                       {"echo 1 2; echo Fortran STOP >&2", "stopped without"},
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

// The three cases share one grace period.
TEST_CASE("No child outlives a timeout or an interrupted search, which resumes") {
  const std::array<Workspace, 2> interrupted{};
  for (const auto& [workspace, signal] : std::views::zip(interrupted, std::array{"INT", "KILL"})) {
    const std::string script = fmt::format("{}kill -{} $PPID; wait", ignore_sigterm_script, signal);
    REQUIRE(!faults::run_in_child(
        [&] { std::ignore = workspace.run({.arguments = {"sh", "-c", script}}); }));
  }
  const Workspace timed_out;
  const nk::SearchResult result = timed_out.run(
      {.arguments = {"sh", "-c", std::string{ignore_sigterm_script} + "wait"}, .timeout = 500ms});
  CHECK_THAT(result.last_failure, ContainsSubstring("timeout after 0.5 s: stuck"));
  CHECK(timed_out.wait_until_ended());
  for (const Workspace& workspace : interrupted) {
    CHECK(workspace.wait_until_ended());
    CHECK(workspace.run({.arguments = {"echo", "1", "2"}}).evaluated_outputs == nk::Matrix{{1, 2}});
  }
}

TEST_CASE("A solver that is edited during a search stops it") {
  const Workspace workspace;
  const nk::SearchResult result = workspace.run(
      {.arguments = {"sh", workspace.write_file("solver.sh", "touch -d tomorrow $0; echo 1 2")}},
      30);
  CHECK(result.evaluated_points.rows() == 1);
  CHECK_THAT(result.message, ContainsSubstring("has changed during the search"));
}

TEST_CASE("An edit inside a copied directory stops the search, and costs no budget") {
  const Workspace workspace;
  fs::create_directories(workspace.get_path_of("case/system"));
  const std::string mesh = workspace.write_file("case/system/mesh", "nodes");
  const nk::SearchResult result =
      workspace.run({.arguments = {"sh", "-c", "echo more >>" + mesh + "; echo 1 2"},
                     .files = {workspace.get_path_of("case")}},
                    30);
  CHECK((result.evaluations == 1 && result.failures == 0));
  CHECK_THAT(result.message, ContainsSubstring("has changed during the search"));
}

TEST_CASE("The result of a script that changed while it ran is not recorded") {
  const Workspace workspace;
  const std::string script = workspace.write_file("solver.sh", "echo 'echo 3 4' >>$0\n");
  CHECK(workspace.run({.arguments = {"sh", script}}, 30).evaluations == 0);
}

TEST_CASE("An old output_file among the copied files is no result") {
  const Workspace workspace;
  fs::create_directory(workspace.get_path_of("case"));
  const fs::path old_file = workspace.write_file("case/out", "mass = 9\nsag = 9\n");
  const bool is_in_directory = GENERATE(true, false);
  nk::Command command{.arguments = {"true"},
                      .output_file = is_in_directory ? "case/out" : "out",
                      .files = {is_in_directory ? old_file.parent_path() : old_file}};
  CHECK(workspace.run(command).failures == 1);
  command.arguments = {"sh", "-c", "echo 1 2 >" + command.output_file.string()};
  CHECK(workspace.run(command).evaluated_outputs == nk::Matrix{{1, 2}});
}

TEST_CASE("Output that could not be written in full stops the search, and costs no budget") {
  const Workspace workspace;
  const nk::Command command{
      .arguments = {"sh", "-c", "trap '' XFSZ; yes '' | head -c 8180; echo 1.5 250.12345; true"}};
  REQUIRE(faults::run_in_child([&] {
    faults::limit_file_size(8186);
    const nk::SearchResult result = workspace.run(command, 9);
    ::_exit(result.evaluations == 0 && result.message.contains("disk is full") ? 0 : 1);
  }));
  CHECK(workspace.run(command).evaluated_outputs == nk::Matrix{{1.5, 250.12345}});
}

TEST_CASE("An ambiguous log stops the search, and is read again once there are anchors") {
  const Workspace workspace;
  nk::Command command{.arguments = {"sh", "-c",
                                    "echo >>../runs; echo mass = 9 sag = 9; echo Final mass = 1.5; "
                                    "echo Final sag = 2; echo Limit = 3"}};
  const nk::SearchResult stopped = workspace.run(command, 3);
  CHECK(stopped.evaluations == 1);
  CHECK_THAT(stopped.message,
             ContainsSubstring("\"mass = 9 sag = 9\" or by \"Final mass = 1.5\"") &&
                 ContainsSubstring("anchors"));
  command.anchors = {"Final mass ="};
  CHECK_THROWS_WITH(workspace.run(command, 3), ContainsSubstring("anchors has 1 entries"));
  command.anchors.emplace_back("Final sag");
  CHECK(workspace.run(command, 3).evaluated_outputs == nk::Matrix{{1.5, 2}}.replicate(3, 1));
  CHECK(workspace.read_file("run_trials/runs") == "\n\n\n");
  command.anchors[1] = "Limit";
  CHECK_THROWS_WITH(workspace.run(command, 3),
                    ContainsSubstring("other values with the present anchors"));
}

TEST_CASE("Each recorded result whose log lacks the new anchors is refused") {
  const Workspace workspace;
  nk::Command command{
      .arguments = {"sh", "-c", "[ {trial} = 1 ] || printf 'Final '; echo mass = 1 sag = 2"}};
  CHECK(workspace.run(command, 2).failures == 0);
  command.anchors = {"Final mass", ""};
  CHECK_THROWS_WITH(workspace.run(command, 2), ContainsSubstring("trial 1 was read by name"));
  const std::string journal = workspace.text();
  const std::size_t note = journal.rfind("read by name");
  workspace.write(std::string{journal}.erase(note, journal.find(',', note) - note));
  CHECK(workspace.run(command, 2).failures == 0);
  workspace.write(journal.substr(0, journal.rfind('\n', note) + 1));
  CHECK(workspace.run(command, 2).failures == 1);
}

TEST_CASE("Numbers without the names of earlier results are a failure, also after a resume") {
  const Workspace workspace;
  const nk::Command command{
      .arguments = {"sh", "-c", "[ {trial} = 0 ] && echo mass = 1 sag = 2 || echo 3 4"}};
  CHECK(workspace.run(command).failures == 0);
  CHECK(workspace.run(command, 2).failures == 1);
  CHECK(workspace.run(command, 2).failures == 1);
}

TEST_CASE("The journal holds the values that the solver received") {
  const auto run = [](const nk::Variable& variable, const std::string& field) {
    const Workspace workspace;
    const nk::SearchResult result =
        nk::search(nk::Command{.arguments = {"echo", field, "1"}}, nk::Variables{variable},
                   nk::KalaiSmorodinsky{}, {.evaluations = 4, .journal = workspace.path()});
    CHECK(result.evaluated_outputs.col(0) == result.evaluated_points.col(0));
    return workspace.read_file("run_trials/0/stdout.txt");
  };
  run(nk::Real{"x", 1.0 / 3, 2.0 / 3}, "{x:.2f}");
  run(nk::Log{"x", 1e-9, 7}, "{x:10.2E}");
  CHECK(run(nk::Real{"x", 40, 40}, "{x}") == "40.0 1\n");
  CHECK(run(nk::Discrete{"x", {1e-7}}, "{x:9}") == "  1.0e-07 1\n");
  CHECK(run(nk::Integer{"x", 40, 40}, "{x}") == "40 1\n");
  CHECK_THROWS_WITH(run(nk::Real{"x", 0.0001, 0.004}, "{x:.2f}"),
                    ContainsSubstring("too coarsely"));
  CHECK_THROWS_WITH(run(nk::Integer{"x", 1, 1000000}, "{x:.2e}"), ContainsSubstring("more digits"));
  CHECK_THROWS_WITH(run(nk::Categorical{"x", {"steel", "stone"}}, "{x:.2}"),
                    ContainsSubstring("as st"));
  CHECK_THROWS_WITH(run(nk::Real{"x", 0, 1}, "${x}"), ContainsSubstring("remove the $"));
}

TEST_CASE("A trial that was asked before its field had a format is rounded too") {
  const Workspace workspace;
  REQUIRE(workspace.run({.arguments = {"false", "{x}", "{alloy}"}}, 2).failures == 2);
  const nk::SearchResult result =
      workspace.run({.arguments = {"sh", "-c", "echo $0 1", "{x:.2f}", "{alloy}"}}, 2);
  REQUIRE(result.evaluated_points.rows() == 2);
  CHECK(result.evaluated_outputs.col(0) == result.evaluated_points.col(0));
  const nk::JournalEntry last = nk::read_journal(workspace.path()).back();
  CHECK(last.outputs[0] == last.point[0]);
}

TEST_CASE("Rounding to a field's format stays within the bounds") {
  for (int seed = 0; seed < 20; ++seed) {
    nk::Random random{seed};
    const double lower = random.uniform(-5, 5);
    const double upper = lower + random.uniform(1, 5);
    const nk::detail::PointRounding round{nk::detail::Factors{nk::Box{lower, upper}},
                                          {{"{:.2f}", "{:.3E}"}}};
    for (const double value : {lower, upper, random.uniform(lower, upper)}) {
      const double sent = round(nk::Vector{{value}})[0];
      CHECK((lower <= sent && sent <= upper && std::abs(sent - value) <= 0.02));
      CHECK(std::stod(fmt::format("{:.2f}", sent)) == sent);
    }
  }
}

TEST_CASE("A solver gets its directory as PWD, and none of the caller's descriptors or MPI job") {
  const Workspace workspace;
  const nk::Command command{.arguments = {"awk", R"(BEGIN {
      print ("PMIX_RANK" in ENVIRON) + ("PMI_FD" in ENVIRON) + system("test -e /proc/self/fd/40"),
            (ENVIRON["PWD"] ~ /run_trials.0$/) + ("OMPI_MCA_btl" in ENVIRON) })"}};
  REQUIRE(faults::run_in_child([&] {
    for (const char* name : {"PMIX_RANK", "PMI_FD", "OMPI_MCA_btl"}) {
      ::setenv(name, "0", 1);
    }
    ::dup2(STDERR_FILENO, 40);
    ::close(STDIN_FILENO);
    std::signal(SIGCHLD, SIG_IGN);
    std::ignore = workspace.run(command);
  }));
  CHECK(nk::read_journal(workspace.path()).back().outputs == nk::Vector{{1, 2}});
}

TEST_CASE("SIGTERM has time to work for the solver behind a wrapper") {
  const Workspace workspace;
  const std::string solver = workspace.write_file(
      "solver.sh", "trap 'sleep 0.1; echo saved >state; exit' TERM; sleep 600 & wait");
  std::ignore =
      workspace.run({.arguments = {"sh", "-c", "sh " + solver + "; true"}, .timeout = 300ms});
  CHECK(workspace.read_file("run_trials/0/state") == "saved\n");
}

TEST_CASE("Only the solver's own failure counts against a point") {
  const auto [script, evaluations, failures] = GENERATE(table<const char*, nk::Index, nk::Index>(
      {{"echo 9 9; echo 'slurmstepd: error: *** STEP 5.0 ON n1 CANCELLED AT 12:00 DUE TO "
        "PREEMPTION ***' >&2",
        0, 0},
       {"echo 'srun: error: Unable to allocate resources: Invalid partition' >&2; exit 1", 0, 0},
       {"echo 'slurmstepd: error: execve(): solver: No such file or directory' >&2; exit 2", 3, 3},
       {"mkdir ../once && kill -TERM $$; echo 1 2", 8, 0}}));
  const nk::SearchResult result = Workspace{}.run({.arguments = {"sh", "-c", script}}, 8);
  CHECK(result.evaluations == evaluations);
  CHECK(result.failures == failures);
}

}  // namespace command_test
}  // namespace

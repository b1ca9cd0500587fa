#include <csignal>
#include <nashkit/search.hpp>
#include <stdexcept>

#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/fault_injection.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace faults_test {

template <class Simulator>
nk::SearchResult run_search(const Simulator& simulator, const TemporaryJournal& file,
                            nk::Index evaluations, nk::Index workers = 1) {
  return nk::search(simulator, nk::Box{{0.0, 0.0}, {1.0, 1.0}}, nk::KalaiSmorodinsky{},
                    {.evaluations = evaluations, .journal = file.path(), .workers = workers});
}

TEST_CASE("Results that the journal refuses are recovered, and none runs twice", "[threads]") {
  faults::Counts counts;
  faults::FaultySearch{faults::Fault::write_error, GENERATE(1, 4), 1}.run(counts);
  CHECK(counts.fault_count >= 3);
  CHECK(counts.finished_count == faults::FaultySearch::budget);
  CHECK(counts.lost_count + counts.repeated_count == 0);
}

TEST_CASE("A point that kills the process fails after three starts, and no other does",
          "[threads]") {
  const TemporaryJournal file;
  const nk::Index workers = GENERATE(1, 4);
  const std::uint64_t fatal_seed =
      nk::Search{nk::Box{0.0, 1.0}, nk::KalaiSmorodinsky{}}.ask(2)[1].seed;
  const auto simulator = [&](nk::VectorView x, std::uint64_t seed) {
    std::this_thread::sleep_for(std::chrono::milliseconds{seed == fatal_seed ? 10 : 30});
    if (seed == fatal_seed) {
      std::raise(SIGKILL);
    }
    return games::evaluate_two_bowls(x);
  };
  for (int attempt = 0; attempt < 3; ++attempt) {
    REQUIRE(!faults::run_in_child([&] { run_search(simulator, file, 6, workers); }));
  }
  const nk::SearchResult result = run_search(simulator, file, 6, workers);
  CHECK(result.failures == 1);
  CHECK_THAT(result.last_failure, ContainsSubstring("3 starts"));
}

TEST_CASE("A disk without room for the recovery file is an error before the first trial") {
  const TemporaryJournal file;
  CHECK(!faults::run_in_child([&] {
    faults::limit_file_size(500);
    run_search(games::evaluate_two_bowls, file, 1);
  }));
  CHECK(nk::read_journal(file.path()).empty());
}

TEST_CASE("Neither Ctrl-C nor SIGTERM is a crash") {
  const TemporaryJournal file;
  const auto interrupt = [signal = GENERATE(SIGINT, SIGTERM)](nk::VectorView x) {
    return (std::raise(signal), games::evaluate_two_bowls(x));
  };
  for (int attempt = 0; attempt < 4; ++attempt) {
    REQUIRE(!faults::run_in_child([&] { run_search(interrupt, file, 4); }));
  }
  CHECK(run_search(games::evaluate_two_bowls, file, 4).failures == 0);
}

TEST_CASE("A broken simulator stops the search, and costs nothing once repaired") {
  const TemporaryJournal file;
  const int working_count = GENERATE(0, 4);
  int call_count = 0;
  bool is_broken = true;
  const auto simulator = [&](nk::VectorView x) {
    if (++call_count > working_count && is_broken) {
      throw std::runtime_error{fmt::format("run {}: command not found", call_count)};
    }
    return games::evaluate_two_bowls(x);
  };
  CHECK_THAT(run_search(simulator, file, 40).message, ContainsSubstring("command not found"));
  CHECK(call_count == working_count + 10);
  run_search(simulator, file, 16);
  is_broken = false;
  call_count = 0;
  const nk::SearchResult result = run_search(simulator, file, 16);
  CHECK(call_count == 16 - working_count);
  CHECK(result.failures == 0);
  CHECK(games::compute_max_error(result.point, 0.5) < 0.05);
}

}  // namespace faults_test
}  // namespace

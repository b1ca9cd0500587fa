#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <barrier>
#include <chrono>
#include <csignal>
#include <future>
#include <nashkit/search.hpp>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "examples/simulators/heat.hpp"
#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace run_test {

using namespace std::chrono_literals;

#ifdef NASHKIT_SANITIZED
constexpr bool is_short = true;
#else
constexpr bool is_short = false;
#endif

nk::Vector evaluate_bowls(nk::VectorView x) { return games::evaluate_two_bowls(x); }

nk::Box make_square() { return {{0.0, 0.0}, {1.0, 1.0}}; }

nk::SearchOptions make_options(nk::Index evaluations, const std::filesystem::path& journal = {}) {
  return {.evaluations = evaluations, .seed = 3, .journal = journal};
}

long count_events(const TemporaryJournal& file, nk::TrialEvent event) {
  return std::ranges::count(nk::read_journal(file.path()), event, &nk::JournalEntry::event);
}

static_assert(nk::Simulator<std::vector<double>(const nk::Vector&)>);
static_assert(nk::Simulator<std::array<double, 2>(nk::VectorView, std::uint64_t)>);
static_assert(!nk::Simulator<decltype([](nk::VectorView x) { return 2 * x; })>);
static_assert(!nk::Simulator<double(nk::VectorView)>);
static_assert(!nk::Simulator<void(nk::VectorView)>);
static_assert(!nk::SearchObserver<void(int)>);
static_assert(!nk::SearchObserver<int(const nk::Search&)>);

TEST_CASE("search is the ask and tell loop, on the caller's thread") {
  nk::Search manual_search{make_square(), nk::KalaiSmorodinsky{}, make_options(9)};
  std::vector<std::uint64_t> seeds;
  while (!manual_search.done()) {
    const nk::Trial trial = manual_search.ask();
    seeds.push_back(trial.seed);
    manual_search.tell(trial.id, evaluate_bowls(trial.point));
  }

  std::vector<std::uint64_t> received_seeds;
  std::set<std::thread::id> threads;
  const auto simulator = [&](const auto& x, std::uint64_t seed) {
    received_seeds.push_back(seed);
    threads.insert(std::this_thread::get_id());
    const nk::Vector y = evaluate_bowls(x);
    return std::vector{y[0], y[1]};
  };
  // An observer that calls `result` must not change the trials.
  const auto observe = [](const nk::Search& state) { std::ignore = state.result(); };
  const nk::SearchResult result =
      nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, make_options(9), observe);
  CHECK(result.evaluated_points == manual_search.result().evaluated_points);
  CHECK(result.status == nk::Status::out_of_budget);
  CHECK(received_seeds == seeds);
  CHECK(threads == std::set{std::this_thread::get_id()});
}

TEST_CASE("An optional parameter is given the seed only if it has the seed's type") {
  const auto outputs = [](auto simulator) {
    return nk::detail::make_trial_runner(simulator)({.seed = 7}).measurement.outputs[0];
  };
  CHECK(outputs([](nk::VectorView, double mesh = 0.5) { return std::array{mesh}; }) == 0.5);
  CHECK(outputs([](nk::VectorView, std::uint64_t seed = 0) {
          return std::array{static_cast<double>(seed)};
        }) == 7);
}

TEST_CASE("Each kind of failure is recorded, and the search continues") {
  const TemporaryJournal file;
  int call_count = 0;
  const auto simulator = [&](nk::VectorView x) -> nk::Vector {
    switch (++call_count) {
      case 1: return {};
      case 3: throw 3;
      case 6: return nk::Vector{{1.0, std::nan("")}};
      case 7: throw std::runtime_error{"the mesh is torn"};
      default: return evaluate_bowls(x);
    }
  };
  const auto result =
      nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, make_options(10, file.path()));
  CHECK(call_count == 10);
  CHECK(result.failures == 4);
  CHECK(result.last_failure == "the mesh is torn");
  CHECK(count_events(file, nk::TrialEvent::failed) == 4);
  CHECK(count_events(file, nk::TrialEvent::done) == 6);
}

TEST_CASE("Names that do not fit the outputs are refused, and the result is kept") {
  const TemporaryJournal file;
  nk::SearchOptions options = make_options(6, file.path());
  options.objectives = GENERATE(as<std::vector<std::string>>{}, std::vector<std::string>{"a"},
                                std::vector<std::string>{"a", "b", "c"});
  int call_count = 0;
  const auto simulator = [&](nk::VectorView x) {
    return ++call_count == 1 ? nk::Vector{{0.123456789012, 2.0}} : evaluate_bowls(x);
  };
  const auto run = [&] {
    return nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, options);
  };
  CHECK_THROWS_WITH(run(), ContainsSubstring("names, but there are 2 outputs") &&
                               ContainsSubstring("(0.123456789012, 2), which is recorded"));
  CHECK_THROWS_WITH(run(), ContainsSubstring("names, but there are 2 outputs"));
  CHECK_THROWS_WITH(
      (nk::Search{
          nk::Split{make_square(), {0, 1}}, nk::Nash{}, {.objectives = options.objectives}}),
      ContainsSubstring("names, but there are 2 outputs"));
  CHECK(call_count == 1);

  options.objectives = {"cost", "mass"};
  CHECK(run().evaluated_outputs(0, 0) == 0.123456789012);
  CHECK(call_count == 6);
  CHECK_THAT(file.text(), ContainsSubstring("status,cost,mass,note"));
}

TEST_CASE("A single objective is minimised") {
  const auto bowl = [](nk::VectorView x) { return std::array{evaluate_bowls(x)[0]}; };
  for (const nk::Solution& solution :
       std::vector<nk::Solution>{nk::KalaiSmorodinsky{}, nk::CopulaKalaiSmorodinsky{}}) {
    const auto result = nk::search(bowl, make_square(), solution, {.evaluations = 16});
    REQUIRE(result.point.size() == 2);
    CHECK(games::compute_max_error(result.point, 0.2) < 0.02);
  }
}

TEST_CASE("A transient failure is retried at most twice") {
  std::vector<nk::Vector> points;
  const auto simulator = [&](nk::VectorView x) {
    points.emplace_back(x);
    if (points.size() <= 4) {
      throw nk::TransientFailure{"node lost"};
    }
    return evaluate_bowls(x);
  };
  const auto result = nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, make_options(6));
  CHECK(points[0] == points[2]);
  CHECK(points[2] != points[3]);
  CHECK(points[3] == points[4]);
  CHECK(result.failures == 1);
  CHECK(result.evaluations == 6);
}

TEST_CASE("A simulator's variances reach the journal") {
  const TemporaryJournal file;
  const nk::Vector variances{{0.01, 0.04}};
  nk::search(
      [&](nk::VectorView x) {
        return nk::Measurement{.outputs = evaluate_bowls(x), .variances = variances};
      },
      make_square(), nk::KalaiSmorodinsky{}, make_options(6, file.path()));
  CHECK(nk::read_journal(file.path()).back().noise == variances);
}

TEST_CASE("Workers do not wait for the slowest trial", "[threads]") {
  nk::SearchOptions options = make_options(12);
  options.workers = 3;
  std::atomic<int> call_count = 0;
  std::promise<void> last_call;
  std::future_status slowest_status = std::future_status::timeout;
  const auto simulator = [&](nk::VectorView x) {
    const int call = ++call_count;
    if (call == 1) {  // it ends only when all the others have begun
      slowest_status = last_call.get_future().wait_for(60s);
    } else if (call == 12) {
      last_call.set_value();
    }
    return evaluate_bowls(x);
  };
  CHECK(nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, options).evaluations == 12);
  CHECK(slowest_status == std::future_status::ready);
  CHECK(call_count == 12);
}

TEST_CASE("Running trials are recorded however a search ends", "[threads]") {
  const TemporaryJournal file;
  nk::SearchOptions options = make_options(50, file.path());
  options.workers = 4;
  std::atomic<int> call_count = 0;
  const auto simulator = [&](nk::VectorView x) {
    std::this_thread::sleep_for(10ms * ++call_count);
    return evaluate_bowls(x);
  };
  SECTION("the observer stops it") {
    const auto result = nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, options,
                                   [](const nk::Search&) { return false; });
    CHECK(result.status == nk::Status::stopped);
  }
  SECTION("the observer throws") {
    const auto observer = [](const nk::Search&) { throw std::runtime_error{"enough"}; };
    CHECK_THROWS_WITH(
        nk::search(simulator, make_square(), nk::KalaiSmorodinsky{}, options, observer), "enough");
  }
  CHECK(call_count <= 4);
  CHECK(count_events(file, nk::TrialEvent::done) == call_count);
}

TEST_CASE("If the journal cannot be written, the error quotes every finished result", "[threads]") {
  const TemporaryJournal file;
  const int workers = GENERATE(1, 4);
  const bool stat_fails = GENERATE(false, true);
  std::barrier all_started{workers, [&]() noexcept {
                             if (stat_fails) {  // a symbolic link loop gives ELOOP
                               std::filesystem::remove(file.path());
                               std::filesystem::create_symlink(file.path(), file.path());
                             } else {
                               file.write(file.text());
                             }
                           }};
  std::atomic<int> call_count = 0;
  const auto simulator = [&](nk::VectorView /*point*/) {
    const double output = 7000.25 + ++call_count;
    all_started.arrive_and_wait();
    return nk::Vector{{output, 1.0}};
  };
  std::string message;
  try {
    nk::search(simulator, make_square(), nk::KalaiSmorodinsky{},
               {.journal = file.path(), .workers = workers});
  } catch (const nk::JournalError& error) {
    message = error.what();
  }
  REQUIRE(call_count == workers);
  for (int call = 1; call <= workers; ++call) {
    CHECK_THAT(message, ContainsSubstring(fmt::format(",done,{},1,", 7000.25 + call)));
  }
}

TEST_CASE(
    "A process killed at random moments loses no result, and ends like an uninterrupted run") {
  constexpr long budget = is_short ? 10 : 30;
  constexpr int max_attempts = 2 * budget;
  const TemporaryJournal uninterrupted;
  const auto start = std::chrono::steady_clock::now();
  const auto expected = nk::search(evaluate_bowls, make_square(), nk::KalaiSmorodinsky{},
                                   make_options(budget, uninterrupted.path()));
  const auto duration = std::chrono::steady_clock::now() - start;

  const TemporaryJournal file;
  nk::Random random{1};
  long finished_count = 0;
  for (int attempt = 0; attempt < max_attempts && finished_count < budget; ++attempt) {
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      try {
        nk::search(evaluate_bowls, make_square(), nk::KalaiSmorodinsky{},
                   make_options(budget, file.path()));
      } catch (...) {
        ::_exit(1);
      }
      ::_exit(0);
    }
    // The first attempts are short, so that some end inside the initial design.
    std::this_thread::sleep_for(duration * random.uniform() * attempt * 0.3 / max_attempts);
    ::kill(child, SIGKILL);
    int status = 0;
    ::waitpid(child, &status, 0);
    REQUIRE((status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)));

    std::ignore =
        nk::Search{make_square(), nk::KalaiSmorodinsky{}, make_options(budget, file.path())};
    const long done_count = count_events(file, nk::TrialEvent::done);
    REQUIRE(done_count >= finished_count);
    finished_count = done_count;
  }

  long call_count = 0;
  const auto counting_simulator = [&](nk::VectorView x) {
    ++call_count;
    return evaluate_bowls(x);
  };
  const auto result = nk::search(counting_simulator, make_square(), nk::KalaiSmorodinsky{},
                                 make_options(budget, file.path()));
  CHECK(call_count == budget - finished_count);
  CHECK(result.evaluated_points == expected.evaluated_points);
  CHECK(result.evaluated_outputs == expected.evaluated_outputs);
  CHECK(count_events(file, nk::TrialEvent::done) == budget);
  REQUIRE(result.point.size() == 2);
  CHECK(result.point == expected.point);
}

TEST_CASE(
    "A journal whose lines were lost, repeated, moved or altered is resumed or refused unchanged") {
  const TemporaryJournal file;
  nk::search(evaluate_bowls, make_square(), nk::KalaiSmorodinsky{}, make_options(7, file.path()));
  std::vector<std::string> lines;
  std::istringstream original{file.text()};
  for (std::string line; std::getline(original, line);) {
    lines.push_back(line + '\n');
  }

  for (int seed = 0; seed < (is_short ? 8 : 50); ++seed) {
    nk::Random random{seed};
    std::vector<std::string> edited = lines;
    for (nk::Index edits = 1 + random.below(3); edits > 0; --edits) {
      std::string& line = edited[1 + random.below(lines.size() - 1)];
      std::string& other = edited[1 + random.below(lines.size() - 1)];
      const auto done = line.find("done");
      switch (random.below(6)) {
        case 0: line = "\n"; break;
        case 1: line = other; break;
        case 2: std::swap(line, other); break;
        case 3: line.insert(0, random.below(2) == 0 ? "1" : "922337203685477580"); break;
        case 4: line.insert(std::min(line.find('.'), line.size() - 1), "9"); break;
        default: line = done == std::string::npos ? line : line.replace(done, 4, "retry");
      }
    }
    const std::string text = fmt::format("{}", fmt::join(edited, ""));
    CAPTURE(seed, text);
    file.write(text);
    try {
      const auto result = nk::search(evaluate_bowls, make_square(), nk::KalaiSmorodinsky{},
                                     make_options(8, file.path()));
      CHECK(result.evaluations >= 8);
      CHECK((result.objectives.size() == 2 && nk::detail::all_finite(result.objectives)));
    } catch (const std::exception& error) {
      CHECK_THAT(error.what(), ContainsSubstring("journal"));
      CHECK(file.text() == text);
    }
  }
}

TEST_CASE("The heat game's equilibrium is the exact solution") {
  const heat::Plate plate;
  CHECK(heat::costs(plate, heat::truth()).maxCoeff() < 1e-6);
  const nk::Box bounds{{0.0, 0.0, 0.0, -1.0}, {5.0, 5.0, 3.0, 2.0}};
  const auto result =
      nk::search([&](nk::VectorView guess) { return heat::costs(plate, guess); },
                 nk::Split{bounds, {0, 0, 1, 1}}, nk::Nash{},
                 {.evaluations = is_short ? 14 : 60, .initial = is_short ? 12 : 45});
  REQUIRE(result.point.size() == 4);
  if (is_short) {
    return;  // the short budget does not reach the accuracy below
  }
  CHECK(games::compute_max_error(result.point - heat::truth(), 0) < 0.1);
}

}  // namespace run_test
}  // namespace

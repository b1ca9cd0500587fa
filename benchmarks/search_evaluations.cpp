// How close the search comes for a given number of evaluations, beside GPGame and beside no search.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/search.hpp>
#include <nashkit/search/execution/run.hpp>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "benchmarks/evaluations/building.hpp"
#include "benchmarks/evaluations/contest.hpp"
#include "benchmarks/evaluations/recorded_peer.hpp"
#include "benchmarks/evaluations/report.hpp"
#include "benchmarks/peers/gpgame_runs.hpp"
#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/closed_form_problems.hpp"

namespace {

using namespace evaluations;

struct Settings {
  Index seeds = 20;
  Index threads = 1;
  std::vector<std::string> sections{"nash",    "compromises", "boxes",   "noise",
                                    "batches", "criteria",    "building"};
  std::string rscript;
  Index gpgame_seeds = 1;
};

class Benchmark {
 public:
  Benchmark(Settings settings, std::istream& peer) : settings_{std::move(settings)}, peer_{peer} {}

  void run(const std::string& section) const {
    using Section = std::pair<std::string, void (Benchmark::*)() const>;
    const std::vector<Section> sections{
        {"nash", &Benchmark::nash},        {"compromises", &Benchmark::compromises},
        {"boxes", &Benchmark::boxes},      {"noise", &Benchmark::noise},
        {"batches", &Benchmark::batches},  {"criteria", &Benchmark::criteria},
        {"building", &Benchmark::building}};
    const auto found = std::ranges::find(sections, section, &Section::first);
    nk::detail::require(found != sections.end(), "--sections holds {}; it must be among {}",
                        section, fmt::format("{}", fmt::join(Settings{}.sections, ", ")));
    (this->*found->second)();
  }

 private:
  /// Runs each seed, and turns its list of figures into a list over the seeds for each figure.
  [[nodiscard]] std::vector<Figures> over_seeds(
      const std::function<Figures(Index)>& measure) const {
    std::vector<Figures> by_seed(settings_.seeds);
    nk::detail::ThreadPool{settings_.threads}.for_each(
        settings_.seeds, [&](Index seed, Index) { by_seed[seed] = measure(seed + 1); });
    std::vector<Figures> by_figure(by_seed.at(0).size());
    for (const Figures& figures : by_seed) {
      for (std::size_t k = 0; k < figures.size(); ++k) {
        by_figure[k].push_back(figures[k]);
      }
    }
    return by_figure;
  }

  [[nodiscard]] std::string gpgame(const Contest& contest, bool noisy, Index budget) const {
    Figures gaps;
    for (const Index row :
         peer_.rows(contest.problem.name, contest.copula ? "CKSE" : "KSE", noisy, budget)) {
      gaps.push_back(row < 0 ? 1 : contest.gap_of_row(row));
    }
    return gaps.empty() ? "not run" : fmt::format("{:.4f}, {}", support::median(gaps), gaps.size());
  }

  void compare(const Contest& contest, bool noisy) const {
    const Index budget = contest.problem.evaluations;
    const std::vector<Figures> gaps = over_seeds([&](Index seed) {
      Figures figures = contest.search(seed, {budget / 2, budget});
      for (const nk::FitOptions& model : baseline_models(noisy)) {
        figures.push_back(contest.gap_of_row(contest.space_filling(seed, budget, model)));
      }
      return figures;
    });
    print_row({contest.name(), std::to_string(budget), summarize(gaps[0]), summarize(gaps[1]),
               summarize(gaps[2]), summarize(gaps[3]), gpgame(contest, noisy, budget)});
  }

  static void print_comparison_heading(const std::string& title) {
    print_heading(title, {"Problem", "Budget", "Search, half the budget", "Search",
                          "Design, radial", "Design, product", "GPGame, seeds"});
  }

  void compromises() const {
    print_comparison_heading("Gaps: median (mean)");
    for (const problems::Problem& problem : problems_) {
      compare({problem, false}, false);
      compare({problem, true}, false);
    }
  }

  void boxes() const {
    print_heading("Gaps of KS on the whole cube", {"Problem", "Budget", "Search", "Its uncertainty",
                                                   "Design, radial", "Design, product"});
    for (const problems::Framed& problem : problems::framed()) {
      const nk::Box cube{Vector::Zero(problem.dimension), Vector::Ones(problem.dimension)};
      const Contest sampled{
          {problem.name, problem.function, problems::uniform_design(10'000, problem.dimension), 0,
           problem.evaluations},
          false};
      const std::vector<Figures> gaps = over_seeds([&](Index seed) {
        const nk::SearchResult result = nk::search(
            problem.function, cube, nk::KalaiSmorodinsky{},
            {.evaluations = problem.evaluations, .seed = static_cast<std::uint64_t>(seed)});
        Figures figures{problem.gap(result.point), result.uncertainty};
        for (const nk::FitOptions& model : baseline_models(false)) {
          const Index row = sampled.space_filling(seed, problem.evaluations, model);
          figures.push_back(problem.gap(sampled.problem.design.row(row).transpose()));
        }
        return figures;
      });
      print_row({problem.name, std::to_string(problem.evaluations), summarize(gaps[0]),
                 summarize(gaps[1]), summarize(gaps[2]), summarize(gaps[3])});
    }
  }

  void noise() const {
    print_comparison_heading("Gaps under noise of 5% of each objective's standard deviation");
    for (problems::Problem problem : {problems_[0], problems_[1]}) {
      problem.initial = 10;
      problem.evaluations = problem.name == "p1" ? 40 : 60;
      compare({problem, false, 0.05}, true);
      compare({problem, true, 0.05}, true);
    }
  }

  void batches() const {
    print_heading("Gaps on DTLZ2 in batches of 4", {"Problem", "At 30", "At 50", "At 74"});
    for (const bool copula : {false, true}) {
      const Contest contest{problems_[1], copula};
      const std::vector<Figures> gaps = over_seeds([&](Index seed) {
        return contest.search(seed, {30, 50, 74}, nk::KnowledgeGradient{}, 4);
      });
      print_row({contest.name(), summarize(gaps[0]), summarize(gaps[1]), summarize(gaps[2])});
    }
  }

  /// SUR has smaller sizes than its defaults, to keep the run short.
  void criteria() const {
    print_heading("Gaps of SUR", {"Problem", "Half the budget", "The whole"});
    const nk::Sur sur{.points = 250, .candidates = 40, .paths = 24, .draws = 5};
    for (const problems::Problem& problem : problems_) {
      for (const bool copula : {false, true}) {
        const Contest contest{problem, copula};
        const std::vector<Figures> gaps = over_seeds([&](Index seed) {
          return contest.search(seed, {problem.evaluations / 2, problem.evaluations}, sur);
        });
        print_row({contest.name(), summarize(gaps[0]), summarize(gaps[1])});
      }
    }
  }

  void nash() const {
    constexpr Index initial = 6;
    constexpr Index budget = 20;
    print_heading("Evaluations until P1's equilibrium on 21 x 21 is right for good; 21 is never",
                  {"Criterion", "Median", "Worst", "Seeds"});
    const auto report = [](const std::string& name, const Figures& counts) {
      print_row({name, fmt::format("{}", support::median(counts)),
                 fmt::format("{}", std::ranges::max(counts)), std::to_string(counts.size())});
    };
    const problems::Problem p1{"p1_nash", problems::p1, problems::square_grid(21), initial, budget};
    const Index truth = nk::solve_table(p1.values, nk::Nash{}, {21, 21}).rows.at(0);
    const auto settle = [&](const nk::Criterion& criterion) {
      return over_seeds([&](Index seed) {
        const Matrix ticks = Vector::LinSpaced(21, 0, 1);
        nk::Search search{nk::Strategies{{ticks, ticks}},
                          nk::Nash{},
                          {.evaluations = budget,
                           .initial = initial,
                           .seed = static_cast<std::uint64_t>(seed),
                           .criterion = criterion}};
        Index right_from = initial;
        for (Index spent = 1; spent <= budget; ++spent) {
          const nk::Trial trial = search.ask();
          search.tell(trial.id, problems::p1(trial.point));
          if (spent >= initial && search.result().point.transpose() != p1.design.row(truth)) {
            right_from = spent + 1;
          }
        }
        return Figures{static_cast<double>(right_from)};
      })[0];
    };
    report("KnowledgeGradient", settle(nk::KnowledgeGradient{}));
    report("Sur", settle(nk::Sur{}));
    report("ProbabilityOfEquilibrium", settle(nk::ProbabilityOfEquilibrium{}));

    Figures counts(peer_.rows(p1.name, "NE", false, budget).size(), initial);
    for (Index spent = initial; spent <= budget; ++spent) {
      const std::vector<Index> rows = peer_.rows(p1.name, "NE", false, spent);
      for (std::size_t seed = 0; seed < counts.size(); ++seed) {
        counts[seed] = rows.at(seed) == truth ? counts[seed] : static_cast<double>(spent + 1);
      }
    }
    if (!counts.empty()) {
      report("GPGame", counts);
    }
  }

  void building() const {
    print_heading("Gaps on the building model",
                  {"Solution", "Search, 100 + 100", "Design", "Search, 200 + 0"});
    const BuildingContest contest;
    for (const bool copula : {false, true}) {
      const std::vector<Figures> gaps = over_seeds([&](Index seed) {
        return Figures{contest.search(copula, seed, 100), contest.space_filling(copula, seed),
                       contest.search(copula, seed, 200)};
      });
      print_row({copula ? "copula KS" : "KS", summarize(gaps[0]), summarize(gaps[1]),
                 summarize(gaps[2])});
    }
  }

  Settings settings_;
  RecordedPeer peer_;
  std::vector<problems::Problem> problems_ = problems::all();
};

void run(const Settings& settings) {
  nk::detail::require(settings.seeds >= 1, "--seeds is {}; it must be at least 1", settings.seeds);
  std::stringstream peer;
  if (settings.rscript.empty()) {
    peer << std::ifstream{NASHKIT_SOURCE_DIR "/benchmarks/data/gpgame.csv"}.rdbuf();
  } else {
    peers::record_gpgame(settings.rscript, settings.gpgame_seeds, peer);
  }
  const Benchmark benchmark{settings, peer};
  for (const std::string& section : settings.sections) {
    benchmark.run(section);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "The search's gaps for a given number of evaluations",
      {{"--seeds", &settings.seeds, "Runs of each method"},
       {"--threads", &settings.threads, "Seeds to run at once"},
       {"--sections", &settings.sections, "Which tables to make"},
       {"--rscript", &settings.rscript,
        "An Rscript with GPGame, to run it in place of its recorded answers"},
       {"--gpgame-seeds", &settings.gpgame_seeds, "Runs of GPGame, with --rscript"}},
      [&] { run(settings); });
}

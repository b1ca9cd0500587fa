// The search on engineering design problems: its gap beside Optuna's, and its uncertainty.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/search.hpp>
#include <string>
#include <vector>

#include "benchmarks/evaluations/report.hpp"
#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"
#include "tests/support/design/hard_families.hpp"
#include "tests/support/design/monomials.hpp"
#include "tests/support/design/re_suite.hpp"
#include "tests/support/design/reference.hpp"
#include "tests/support/design/smooth_games.hpp"
#include "tests/support/search_problems.hpp"

namespace {

using namespace evaluations;

struct Settings {
  Index seeds = 10;
  Index first_seed = 1;
  Index threads = 1;
  double tolerance = 0;
  std::vector<std::string> sections{"published", "monomials", "families", "nash"};
  std::string only;
  bool verbose = false;
};

struct Run {
  double gap = 0;
  double uncertainty = 0;
  bool is_converged = false;
  Index evaluations = 0;

  [[nodiscard]] bool is_overconfident() const { return gap > 0.02 && gap > 3 * uncertainty; }
};

using Runs = std::vector<Run>;

template <class Field>
Figures collect(const Runs& runs, Field field) {
  Figures figures;
  for (const Run& run : runs) {
    figures.push_back(static_cast<double>(std::invoke(field, run)));
  }
  return figures;
}

template <class Test>
std::string format_count(const Runs& runs, Test test) {
  return fmt::format("{}/{}", std::ranges::count_if(runs, test), runs.size());
}

/// The gaps of the answers in benchmarks/data/optuna.csv, whose lines are a problem, a seed and a
/// point.
Figures read_optuna_gaps(const design::Problem& problem, const design::Reference& reference) {
  std::ifstream file{NASHKIT_SOURCE_DIR "/benchmarks/data/optuna.csv"};
  Figures gaps;
  for (std::string name, rest; std::getline(file, name, ','); std::getline(file, rest)) {
    Vector point(problem.lower.size());
    if (Index seed = 0; name == problem.name && file >> seed) {
      for (double& coordinate : point) {
        file.ignore() >> coordinate;
      }
      gaps.push_back(reference.compute_gap(point));
    }
  }
  return gaps;
}

class Benchmark {
 public:
  explicit Benchmark(Settings settings) : settings_{std::move(settings)} {}

  void run() {
    for (const std::string& section : settings_.sections) {
      using Section = std::pair<std::string, std::function<void(Benchmark&)>>;
      const std::vector<Section> sections{{"published", &Benchmark::run_published},
                                          {"monomials", &Benchmark::run_monomials},
                                          {"families", &Benchmark::run_families},
                                          {"nash", &Benchmark::run_nash}};
      const auto found = std::ranges::find(sections, section, &Section::first);
      support::check_option(
          found != sections.end(),
          "--sections holds {}; it must be published, monomials, families or nash", section);
      found->second(*this);
    }
    if (all_.empty()) {
      return;
    }
    fmt::print("\nOverconfident: {}. Median uncertainty: {:.4f}.\n",
               format_count(all_, &Run::is_overconfident),
               support::median(collect(all_, &Run::uncertainty)));
    if (settings_.tolerance > 0) {
      const std::size_t total = all_.size();
      std::erase_if(all_, [](const Run& run) { return !run.is_converged; });
      fmt::print("Converged: {}/{}, after {} evaluations. Within twice the tolerance: {}.\n",
                 all_.size(), total, summarize(collect(all_, &Run::evaluations)),
                 format_count(
                     all_, [this](const Run& run) { return run.gap <= 2 * settings_.tolerance; }));
    }
  }

 private:
  [[nodiscard]] Run search(const design::Problem& problem, const design::Reference& reference,
                           bool is_copula, Index evaluations, Index seed) const {
    const nk::SearchResult result =
        nk::search(problem.function, nk::Box{problem.lower, problem.upper},
                   is_copula ? nk::Solution{nk::CopulaKalaiSmorodinsky{}} : nk::KalaiSmorodinsky{},
                   {.evaluations = evaluations,
                    .seed = static_cast<std::uint64_t>(seed),
                    .constraints = problem.constraint_count,
                    .tolerance = settings_.tolerance});
    const Run run{.gap = reference.compute_gap(result.point),
                  .uncertainty = result.uncertainty,
                  .is_converged = result.status == nk::Status::converged,
                  .evaluations = result.evaluations};
    if (settings_.verbose) {
      fmt::print(stderr,
                 "{} seed {}: gap {:.4f}, uncertainty {:.4f}, observed {}, nadir {} for {}\n",
                 problem.name, seed, run.gap, run.uncertainty, result.observed,
                 nk::to_string(result.disagreement), nk::to_string(reference.get_nadir()));
    }
    return run;
  }

  Runs run_seeds(const std::function<Run(Index)>& run_seed) {
    Runs runs(settings_.seeds);
    nk::detail::ThreadPool{settings_.threads}.for_each(
        settings_.seeds, [&](Index k, Index) { runs[k] = run_seed(settings_.first_seed + k); });
    all_.insert(all_.end(), runs.begin(), runs.end());
    return runs;
  }

  void run_published() {
    print_heading("KS at 60 evaluations: median (mean)",
                  {"Problem", "Gap", "Uncertainty", "Overconfident", "Optuna's gap"});
    Runs ours;
    Figures theirs;
    for (const design::Problem& problem : design::make_re_suite()) {
      if (!problem.name.contains(settings_.only)) {
        continue;
      }
      const design::Reference reference{problem, false};
      const Runs runs =
          run_seeds([&](Index seed) { return search(problem, reference, false, 60, seed); });
      const Figures optuna = read_optuna_gaps(problem, reference);
      print_row({problem.name, summarize(collect(runs, &Run::gap)),
                 summarize(collect(runs, &Run::uncertainty)),
                 format_count(runs, &Run::is_overconfident), summarize(optuna)});
      ours.insert(ours.end(), runs.begin(), runs.end());
      theirs.insert(theirs.end(), optuna.begin(), optuna.end());
    }
    print_row({"All", summarize(collect(ours, &Run::gap)),
               summarize(collect(ours, &Run::uncertainty)),
               format_count(ours, &Run::is_overconfident), summarize(theirs)});
  }

  void run_monomials() {
    print_heading("Sums of monomials at 50 evaluations, with another problem for each seed",
                  {"Family", "Solution", "Within 0.02", "Gap", "Uncertainty", "Overconfident"});
    for (std::size_t kind = 0; kind < design::stress_limit_names.size(); ++kind) {
      const std::string family{design::stress_limit_names.at(kind)};
      for (const bool is_copula : {false, true}) {
        const std::string solution = is_copula ? "copula KS" : "plain KS";
        if (!fmt::format("{}, {}", family, solution).contains(settings_.only)) {
          continue;
        }
        const Runs runs = run_seeds([&](Index seed) {
          const design::Problem problem = design::make_monomial_problem(
              static_cast<design::StressLimit>(kind), 100 * seed + kind);
          return search(problem, {problem, is_copula}, is_copula, 50, seed);
        });
        print_row({family, solution,
                   format_count(runs, [](const Run& run) { return run.gap <= 0.02; }),
                   summarize(collect(runs, &Run::gap)), summarize(collect(runs, &Run::uncertainty)),
                   format_count(runs, &Run::is_overconfident)});
      }
    }
  }

  void run_families() {
    print_heading("Families of hard outputs and regions", {"Family", "Right"});
    for (const design::Family& family : design::list_hard_families()) {
      if (!family.name.contains(settings_.only)) {
        continue;
      }
      std::atomic<Index> right_count = 0;
      nk::detail::ThreadPool{settings_.threads}.for_each(settings_.seeds, [&](Index k, Index) {
        const design::CheckedRun run = family.run({}, settings_.first_seed + k);
        right_count += run.is_right ? 1 : 0;
        if (settings_.verbose && !run.is_right) {
          fmt::print(stderr, "seed {}: {}\n", settings_.first_seed + k, run.result);
        }
      });
      print_row({family.name, fmt::format("{}/{}", right_count.load(), settings_.seeds)});
    }
  }

  /// Each run is judged after every evaluation from the 8th on, by whether its answer is an
  /// equilibrium.
  void run_nash() const {
    constexpr Index levels = 21;
    const Figures edges{0, 0.02, 0.1, 0.3, 0.6, 1.01};
    std::vector<Figures> claimed(edges.size());
    std::vector<Figures> errors(edges.size());
    const nk::Matrix grid = problems::square_grid(levels);
    for (Index seed = settings_.first_seed; seed < settings_.first_seed + 5 * settings_.seeds;
         ++seed) {
      const problems::Problem game{"", design::make_rippled_game(seed), grid, 0, 0};
      const std::vector<Index> equilibria =
          nk::solve_table(game.values, nk::Nash{}, {levels, levels}).rows;
      const nk::Matrix ticks = Vector::LinSpaced(levels, 0, 1);
      const auto judge = [&](const nk::Search& state) {
        const nk::SearchResult result = state.result();
        if (result.evaluations >= 8 && !result.equilibria.empty()) {
          const auto bin = std::ranges::upper_bound(edges, result.uncertainty) - edges.begin();
          claimed[bin].push_back(result.uncertainty);
          errors[bin].push_back(
              std::ranges::none_of(
                  equilibria, [&](Index row) { return grid.row(row).transpose() == result.point; })
                  ? 1
                  : 0);
        }
      };
      nk::search(game.function, nk::Strategies{{ticks, ticks}}, nk::Nash{},
                 {.evaluations = 24, .seed = static_cast<std::uint64_t>(seed)}, judge);
    }
    print_heading("Nash on rippled games of 21 x 21",
                  {"Uncertainty", "Answers", "Mean uncertainty", "Share that is wrong"});
    for (std::size_t bin = 1; bin < edges.size(); ++bin) {
      print_row({fmt::format("{} to {}", edges[bin - 1], std::min(edges[bin], 1.0)),
                 std::to_string(errors[bin].size()),
                 fmt::format("{:.3f}", compute_mean(claimed[bin])),
                 fmt::format("{:.3f}", compute_mean(errors[bin]))});
    }
  }

  Settings settings_;
  Runs all_;
};

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(
      argc, argv, "The search's gap and uncertainty on engineering design problems",
      {{"--seeds", &settings.seeds, "Runs of each problem or family"},
       {"--first-seed", &settings.first_seed, "The seed of the first run"},
       {"--threads", &settings.threads, "Seeds to run at once"},
       {"--tolerance", &settings.tolerance, "If positive, each search stops at this uncertainty"},
       {"--sections", &settings.sections, "Which tables to make"},
       {"--only", &settings.only, "Only the rows whose names contain this text"},
       {"--verbose", &settings.verbose, "Print each run"}},
      [&] {
        support::check_option(settings.seeds >= 1, "--seeds is {}; it must be at least 1",
                              settings.seeds);
        Benchmark{settings}.run();
      });
}

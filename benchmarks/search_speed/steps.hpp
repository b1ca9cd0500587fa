#pragma once

#include <chrono>
#include <filesystem>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/search.hpp>
#include <string>
#include <variant>

#include "benchmarks/search_speed/report.hpp"
#include "benchmarks/search_speed/tables.hpp"
#include "tests/support/search_problems.hpp"
#include "tests/support/temporary_journal.hpp"

namespace search_speed {

namespace nk = nashkit;

struct Size {
  Index variables;
  Index objectives;
  Index observations;
  Matrix (*function)(const Matrix&, Index) = smooth_values;

  [[nodiscard]] std::string name() const {
    return fmt::format("{}{} variables, {} objectives, {} observations",
                       function == sphere_values ? "DTLZ2, " : "", variables, objectives,
                       observations);
  }
  [[nodiscard]] nk::Box cube() const { return {Vector::Zero(variables), Vector::Ones(variables)}; }
};

inline constexpr Size small{.variables = 2, .objectives = 2, .observations = 12};
inline constexpr Size usual{.variables = 11, .objectives = 10, .observations = 200};
inline constexpr Size sphere{
    .variables = 11, .objectives = 10, .observations = 200, .function = sphere_values};
inline constexpr Size large{.variables = 50, .objectives = 20, .observations = 1'000};

/// A search in mid-run. A step is a `tell` and the next `ask`: refit, filter, paths and criterion.
class Stepper {
 public:
  Stepper(const nk::Space& space, const nk::Solution& solution, Size size,
          const nk::Criterion& criterion, Index threads = 1)
      : function_{size.function},
        points_{problems::uniform_design(size.observations, size.variables)},
        values_{function_(points_, size.objectives)},
        search_{space,
                solution,
                {.evaluations = size.observations + 10,
                 .initial = 2,
                 .criterion = criterion,
                 .threads = threads}} {
    search_.tell_all(points_.topRows(size.observations - 2),
                     values_.topRows(size.observations - 2));
    trial_ = search_.ask();
  }

  void step() {
    search_.tell(trial_.id, function_(trial_.point.transpose(), values_.cols()).transpose());
    trial_ = search_.ask();
  }

  /// The mean of a few steps, since they need not all do the same work.
  [[nodiscard]] double seconds(int steps) {
    const double start = support::cpu_seconds();
    for (int k = 0; k < steps; ++k) {
      step();
    }
    return (support::cpu_seconds() - start) / steps;
  }

  [[nodiscard]] peers::Inputs inputs(const Matrix& space) const {
    return {.points = points_, .values = values_, .new_points = space};
  }

 private:
  decltype(Size::function) function_;
  Matrix points_;
  Matrix values_;
  nk::Search search_;
  nk::Trial trial_;
};

/// For each objective: five likelihood gradients, the paths, and for SUR their updates.
template <nk::AcquisitionFunction Criterion>
double step_operations(Size size, const Criterion& criterion) {
  const auto n = static_cast<double>(size.observations);
  const auto m = static_cast<double>(criterion.points);
  const auto paths = static_cast<double>(criterion.paths);
  double updates = 0;
  if constexpr (std::same_as<Criterion, nk::Sur>) {
    updates = 2 * m * paths * static_cast<double>(criterion.candidates * criterion.draws);
  }
  return static_cast<double>(size.objectives) *
         (5 * n * n * n + m * (n * n + m * n + m * m / 3 + m * paths) + updates);
}

template <nk::AcquisitionFunction Criterion>
void time_step(const Report& report, const std::string& work,
               const std::function<nk::Space()>& space, const nk::Solution& solution, Size size,
               const Criterion& criterion, const peers::Words& task = {}, const Matrix& rows = {}) {
  report.line("step: " + work, size.name(), [&]() -> Timing {
    Stepper stepper{space(), solution, size, criterion};
    return {.ours = stepper.seconds(size.observations < large.observations ? 4 : 1),
            .floor = report.arithmetic(step_operations(size, criterion)),
            .peer_task = task,
            .peer_inputs = stepper.inputs(rows)};
  });
}

inline nk::Strategies strategies(Index players, Index count) {
  return {std::vector<Matrix>(players, Vector::LinSpaced(count, 0, 1))};
}

inline void time_steps(const Report& report) {
  const nk::KnowledgeGradient standard;
  const nk::Sur as_gpgame{.points = 1000, .candidates = 200, .paths = 10, .draws = 10};
  const Matrix rows = problems::uniform_design(1'000, usual.variables);
  const auto listed = [&] { return nk::Points{rows}; };
  for (const Size size : {usual, sphere}) {
    time_step(report, "KS, SUR at GPGame's sizes", listed, nk::KalaiSmorodinsky{}, size, as_gpgame,
              {"step", "KSE", "200", "10", "10"}, rows);
    time_step(report, "copula KS, SUR at GPGame's sizes", listed, nk::CopulaKalaiSmorodinsky{},
              size, as_gpgame, {"step", "CKSE", "200", "10", "10"}, rows);
  }
  time_step(
      report, "Nash, SUR at GPGame's sizes, all of 31 x 31", [] { return strategies(2, 31); },
      nk::Nash{}, small, nk::Sur{.points = 961, .candidates = 961, .paths = 10, .draws = 10},
      {"step", "NE", "961", "10", "10", "31", "31"}, product_grid({31, 31}));

  for (const Size size : {small, usual, sphere, large}) {
    const auto cube = [&] { return size.cube(); };
    time_step(report, "KS, defaults", cube, nk::KalaiSmorodinsky{}, size, standard);
    time_step(report, "copula KS, defaults", cube, nk::CopulaKalaiSmorodinsky{}, size, standard);
    time_step(report, "KS, default SUR", cube, nk::KalaiSmorodinsky{}, size, nk::Sur{});
  }
  time_step(
      report, "KS on a million points",
      [] { return nk::Points{problems::uniform_design(1'000'000, 5)}; }, nk::KalaiSmorodinsky{},
      {.variables = 5, .objectives = 4, .observations = 50}, standard);
  for (const Index players : {2, 4}) {
    const Size size{.variables = players, .objectives = players, .observations = 10 * players};
    const auto game = [&] { return strategies(players, 21); };
    time_step(report, "Nash, 21 strategies each, defaults", game, nk::Nash{}, size, standard);
    time_step(report, "Nash, 21 strategies each, probability", game, nk::Nash{}, size,
              nk::ProbabilityOfEquilibrium{});
    time_step(report, "Nash-KS, 21 strategies each, defaults", game, nk::NashKalaiSmorodinsky{},
              size, standard);
  }
}

/// The floors are the bare system calls on the same bytes.
inline void time_journal(const Report& report, Size size) {
  const Matrix points = problems::uniform_design(size.observations, size.variables);
  const Matrix values = smooth_values(points, size.objectives);
  const auto open = [&](const TemporaryJournal& file) {
    return nk::Search{size.cube(),
                      nk::KalaiSmorodinsky{},
                      {.evaluations = nk::detail::max_evaluations, .journal = file.path()}};
  };
  report.line("journal: tell", size.name(), [&]() -> Timing {
    const TemporaryJournal file;
    const TemporaryJournal bare;
    nk::Search search = open(file);
    search.tell(points.row(0).transpose(), values.row(0).transpose());
    const double start = support::cpu_seconds();
    for (Index row = 1; row < points.rows(); ++row) {
      search.tell(points.row(row).transpose(), values.row(row).transpose());
    }
    const double ours = (support::cpu_seconds() - start) / static_cast<double>(points.rows() - 1);
    const nk::detail::File<nk::JournalError> plain{"journal", bare.path(), O_RDWR | O_CREAT};
    const std::string line(file.text().size() / points.rows(), 'x');
    return {.ours = ours, .floor = support::seconds_for([&] { plain.append(line); }, 0.03)};
  });
  report.line("journal: resume", size.name(), [&]() -> Timing {
    const TemporaryJournal file;
    open(file).tell_all(points, values);
    return {.ours = support::seconds_for([&] { support::keep(open(file)); }),
            .floor = support::seconds_for([&] {
              support::keep(
                  nk::detail::File<nk::JournalError>{"journal", file.path(), O_RDONLY}.read());
            })};
  });
}

/// By the wall clock, so it needs two idle cores.
inline double two_thread_speedup() {
  const auto seconds = [](Index threads) {
    Stepper stepper{usual.cube(), nk::KalaiSmorodinsky{}, usual,
                    nk::Sur{.points = 1000, .candidates = 200}, threads};
    double best = nk::infinity;
    for (int k = 0; k < 5; ++k) {
      const auto start = std::chrono::steady_clock::now();
      stepper.step();
      best = std::min(
          best, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
    }
    return best;
  };
  return seconds(1) / seconds(2);
}

}  // namespace search_speed

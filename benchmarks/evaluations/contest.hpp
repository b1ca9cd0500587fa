#pragma once

#include <cmath>
#include <cstdint>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/search.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/table/solve_table.hpp>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/search_problems.hpp"

namespace evaluations {

namespace nk = nashkit;
using nk::Index;
using nk::Matrix;
using nk::Vector;

inline nk::Solution compromise(bool copula) {
  return copula ? nk::Solution{nk::CopulaKalaiSmorodinsky{}} : nk::KalaiSmorodinsky{};
}

inline nk::TableSolution solve(const Matrix& table, bool copula) {
  return copula ? nk::solve_table(table, nk::CopulaKalaiSmorodinsky{})
                : nk::solve_table(table, nk::KalaiSmorodinsky{});
}

/// Judges objectives against a table of true values: its best smallest benefit ratio, less theirs.
class Judge {
 public:
  Judge(Matrix truth, bool copula)
      : truth_{std::move(truth)}, copula_{copula}, best_{solve(truth_, copula)} {}

  [[nodiscard]] double gap(const Vector& objectives) const {
    if (!copula_) {
      return best_.value - nk::smallest_benefit_ratios(objectives.transpose(), best_.utopia,
                                                       best_.disagreement)[0];
    }
    Index worst = 0;
    for (Index k = 0; k < truth_.cols(); ++k) {
      worst = std::max(worst, (truth_.col(k).array() <= objectives[k]).count());
    }
    return best_.value - (1 - static_cast<double>(worst) / static_cast<double>(truth_.rows()));
  }

 private:
  Matrix truth_;
  bool copula_;
  nk::TableSolution best_;
};

/// The baseline is the better of two: our default fit, and DiceKriging's model.
inline std::vector<nk::FitOptions> baseline_models(bool noisy) {
  return {{.estimate_noise = noisy, .restarts = 2},
          {.kernel = nk::Product<nk::Matern52>{},
           .estimate_noise = noisy,
           .prior = false,
           .longest = 2,
           .restarts = 2}};
}

/// What one Gaussian process for each output predicts at `points`, with no search at all.
inline Matrix predicted(const Matrix& design, const Matrix& readings, const Matrix& points,
                        const nk::FitOptions& model) {
  Matrix means(points.rows(), readings.cols());
  for (Index k = 0; k < means.cols(); ++k) {
    means.col(k) = nk::fit({.points = design, .values = readings.col(k)}, model).mean(points);
  }
  return means;
}

/// One problem, solution and level of noise, on which the methods compete.
struct Contest {
  Contest(problems::Problem task, bool use_copula, double noise_share = 0)
      : problem{std::move(task)},
        copula{use_copula},
        judge{problem.values, copula},
        noise(problem.values.cols()) {
    for (Index k = 0; k < noise.size(); ++k) {
      noise[k] = noise_share * nk::detail::compute_spread(problem.values.col(k));
    }
  }

  [[nodiscard]] std::string name() const {
    return problem.name + (copula ? ", copula KS" : ", KS");
  }

  [[nodiscard]] Vector read(const Vector& point, std::uint64_t seed) const {
    Vector normals(noise.size());
    nk::Random{seed}.fill_normal(normals);
    return problem.function(point) + noise.cwiseProduct(normals);
  }

  [[nodiscard]] double gap_of_row(Index row) const { return judge.gap(problem.values.row(row)); }

  /// The search's gap at each of the budgets, which ascend.
  [[nodiscard]] std::vector<double> search(std::uint64_t seed, const std::vector<Index>& budgets,
                                           const nk::Criterion& criterion = nk::KnowledgeGradient{},
                                           Index batch = 1) const {
    nk::Search run{nk::Points{problem.design},
                   compromise(copula),
                   {.evaluations = budgets.back(),
                    .initial = problem.initial,
                    .seed = seed,
                    .criterion = criterion}};
    std::vector<double> gaps;
    Index spent = 0;
    for (const Index budget : budgets) {
      while (spent < budget) {
        const Index count = spent == 0 ? problem.initial : std::min(batch, budget - spent);
        for (const nk::Trial& trial : run.ask(count)) {
          run.tell(trial.id, read(trial.point, trial.seed));
          ++spent;
        }
      }
      gaps.push_back(judge.gap(problem.function(run.result().point)));
    }
    return gaps;
  }

  /// The row that Gaussian processes choose after a maximin Latin hypercube.
  [[nodiscard]] Index space_filling(std::uint64_t seed, Index budget,
                                    const nk::FitOptions& model) const {
    nk::Random random{seed};
    const Matrix design =
        nk::detail::generate_latin_hypercube(budget, problem.design.cols(), random);
    Matrix readings(budget, noise.size());
    for (Index row = 0; row < budget; ++row) {
      readings.row(row) = read(design.row(row), random.bits());
    }
    return solve(predicted(design, readings, problem.design, model), copula).rows.front();
  }

  problems::Problem problem;
  bool copula;
  Judge judge;
  Vector noise;  ///< Standard deviations.
};

}  // namespace evaluations

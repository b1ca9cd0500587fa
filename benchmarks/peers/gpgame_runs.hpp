#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/peers/gpgame.hpp"
#include "tests/support/search_problems.hpp"

namespace peers {

/// The searches on which evaluations are compared, each under its problem's name.
inline std::vector<std::pair<std::string, Run>> comparisons() {
  const auto on = [](const problems::Problem& problem, const std::string& equilibrium) {
    return std::pair{problem.name, Run{.points = problem.design,
                                       .values = problem.values,
                                       .equilibrium = equilibrium,
                                       .initial = problem.initial,
                                       .evaluations = problem.evaluations}};
  };
  std::vector runs{on({"p1_nash", problems::p1, problems::square_grid(21), 6, 20}, "NE")};
  runs.back().second.strategies = {21, 21};
  for (const problems::Problem& problem : problems::all()) {
    runs.push_back(on(problem, "KSE"));
    runs.push_back(on(problem, "CKSE"));
    if (problem.name == "p1" || problem.name == "dtlz2") {
      Run& noisy = runs.emplace_back(on(problem, "KSE")).second;
      noisy.noise = 0.05;
      noisy.initial = 10;
      noisy.evaluations = problem.name == "p1" ? 40 : 60;
    }
  }
  return runs;
}

/// Runs GPGame on every comparison and writes its answers as CSV. A seed takes 15 minutes.
inline void record_gpgame(const std::string& rscript, Index seeds, std::ostream& csv) {
  csv << "problem,solution,noise,seed,evaluations,row\n";
  for (Index seed = 1; seed <= seeds; ++seed) {
    for (auto& [name, run] : comparisons()) {
      fmt::print(stderr, "GPGame: {} of {}, noise {}, seed {}\n", run.equilibrium, name, run.noise,
                 seed);
      run.seed = seed;
      Index evaluations = run.initial;
      for (const Index row : gpgame_answers(rscript, run)) {
        csv << fmt::format("{},{},{},{},{},{}\n", name, run.equilibrium, run.noise, seed,
                           evaluations++, row);
      }
      csv.flush();
    }
  }
}

}  // namespace peers

#pragma once

#include <cstdint>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/search/search.hpp>
#include <utility>

#include "benchmarks/evaluations/contest.hpp"
#include "examples/simulators/building.hpp"

namespace evaluations {

/// Calibrating the building model, judged against a large uniform sample of its mean outputs.
class BuildingContest {
 public:
  BuildingContest()
      : points_(20'000, space_.get_dimension()), errors_(points_.rows(), targets_.size()) {
    const Matrix units = problems::uniform_design(points_.rows(), points_.cols());
    for (Index row = 0; row < points_.rows(); ++row) {
      points_.row(row) = space_.snap(units.row(row));
      errors_.row(row) = squared_errors(points_.row(row));
    }
  }

  /// With `initial` at 200 there is no search: a Latin hypercube, and our models' answer from it.
  [[nodiscard]] double search(bool copula, std::uint64_t seed, Index initial) const {
    nk::Search run{
        building::variables(),
        compromise(copula),
        {.evaluations = budget, .initial = initial, .seed = seed, .targets = building::records()}};
    while (!run.done()) {
      const nk::Trial trial = run.ask();
      run.tell(trial.id, building::simulate(trial.point, trial.seed));
    }
    return Judge{errors_, copula}.gap(squared_errors(run.result().point));
  }

  /// A Latin hypercube, a Gaussian process for each output, and their solution on the sample.
  [[nodiscard]] double space_filling(bool copula, std::uint64_t seed) const {
    nk::Random random{seed};
    Matrix design = nk::detail::generate_latin_hypercube(budget, points_.cols(), random);
    Matrix readings(budget, targets_.size());
    for (Index row = 0; row < budget; ++row) {
      const Vector point = space_.snap(design.row(row));
      design.row(row) = space_.to_unit_point(point);
      readings.row(row) = building::simulate(point, random.bits());
    }
    const Matrix means = predicted(design, readings, space_.to_unit_rows(points_), {});
    const Matrix errors = (means.rowwise() - targets_.transpose()).cwiseAbs2();
    return Judge{errors_, copula}.gap(errors_.row(solve(errors, copula).rows.front()));
  }

  static constexpr Index budget = 200;

 private:
  [[nodiscard]] Vector squared_errors(const Vector& point) const {
    return (building::mean_outputs(point, 64) - targets_).cwiseAbs2();
  }

  nk::detail::SearchSpace space_{building::variables(), {}, {}};
  Vector targets_ = nk::detail::to_vector(building::records());
  Matrix points_;
  Matrix errors_;
};

}  // namespace evaluations

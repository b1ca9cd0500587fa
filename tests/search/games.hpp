#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/search.hpp>

#include "tests/support/short_form.hpp"

/// Small problems with known answers, and a plain loop to run them.
namespace games {

namespace nk = nashkit;
using Simulator = std::function<nk::Vector(nk::VectorView)>;

/// Its equilibrium is (0.4, 0.4).
inline nk::Vector coupled(nk::VectorView x) {
  return nk::Vector{{std::pow(x[0] - x[1] / 4 - 0.3, 2), std::pow(x[1] - x[0] / 4 - 0.3, 2)}};
}

/// The squared distance from the point whose coordinates all equal `center`.
inline double compute_squared_distance(const nk::VectorView& x, double center) {
  return (x.array() - center).square().sum();
}

/// The largest |x[j] - center|, or NaN if any is.
inline double compute_max_error(const nk::Vector& x, double center) {
  double largest = 0;
  for (nk::Index j = 0; j < x.size() && !std::isnan(largest); ++j) {
    largest = std::max(std::abs(x[j] - center), largest);
  }
  return largest;
}

/// The Euclidean distance, or infinity if the sizes differ.
inline double compute_distance(const nk::Vector& first, const nk::Vector& second) {
  return first.size() == second.size() ? (first - second).norm() : nk::infinity;
}

/// The vector of entry(index).
inline nk::Vector generate_vector(nk::Index size, const std::function<double(nk::Index)>& entry) {
  nk::Vector values(size);
  for (nk::Index k = 0; k < size; ++k) {
    values[k] = entry(k);
  }
  return values;
}

/// Whether `point` is one of the rows.
inline bool contains_row(const nk::Matrix& rows, const nk::Vector& point) {
  for (nk::Index row = 0; row < rows.rows(); ++row) {
    if (compute_distance(nk::detail::get_row(rows, row), point) == 0) {
      return true;
    }
  }
  return false;
}

/// Squared distances from (0.2, 0.2) and (0.8, 0.8). By symmetry both compromises are (0.5, 0.5).
inline nk::Vector evaluate_two_bowls(nk::VectorView x) {
  return nk::Vector{{compute_squared_distance(x, 0.2), compute_squared_distance(x, 0.8)}};
}

inline nk::Box square() { return {{0.0, 0.0}, {1.0, 1.0}}; }
inline nk::Split split_square() { return {.box = square(), .owners = {0, 1}}; }

inline nk::Strategies grid(nk::Index strategies, std::size_t players = 2) {
  return {std::vector<nk::Matrix>(players, nk::Vector::LinSpaced(strategies, 0, 1))};
}

inline double distance(const nk::Vector& point, double x, double y) {
  return compute_distance(point, nk::Vector{{x, y}});
}

inline Simulator with_noise(Simulator exact, double deviation) {
  return [exact = std::move(exact), deviation, random = nk::Random{7}](nk::VectorView x) mutable {
    nk::Vector y = exact(x);
    for (double& value : y) {
      value += deviation * random.normal();
    }
    return y;
  };
}

/// Throws if there is no answer, so that no check can pass on an empty one.
inline nk::SearchResult finish(nk::Search& search, const Simulator& simulator) {
  while (!search.done()) {
    const nk::Trial trial = search.ask();
    search.tell(trial.id, simulator(trial.point));
  }
  nk::SearchResult result = search.result();
  if (result.point.size() == 0) {
    throw std::logic_error{fmt::format("the search has no answer: {}", result)};
  }
  return result;
}

inline nk::SearchResult run(const Simulator& simulator, const nk::Space& space,
                            const nk::Solution& solution, nk::SearchOptions options) {
  nk::Search search{space, solution, std::move(options)};
  return finish(search, simulator);
}

/// In the short form, at most three trials after a small initial design, on a small posterior
/// sample.
inline nk::SearchOptions shorten_search(nk::SearchOptions options) {
  if constexpr (short_form::is_enabled) {
    options.evaluations = std::min<nk::Index>(options.evaluations, 8);
    options.initial = std::min<nk::Index>(options.evaluations, 5);
    if (options.criterion.get_sizes().paths == nk::SamplingSizes{}.paths) {
      options.criterion = nk::KnowledgeGradient{.points = 48, .paths = 16};
    }
  }
  return options;
}

/// What holds for a finished search at any budget.
inline void check_consistency(const nk::SearchResult& result) {
  CHECK(result.status != nk::Status::running);
  CHECK(result.evaluated_points.rows() + result.failures == result.evaluations);
  CHECK((result.point.size() > 0 && nk::detail::all_finite(result.point)));
  CHECK(nk::detail::all_finite(result.objectives));
  CHECK((0 <= result.uncertainty && result.uncertainty <= 1));
}

/// `run` for a search that has a short form. Its accuracy is asserted by `CHECK_FULL`.
inline nk::SearchResult run_long_search(const Simulator& simulator, const nk::Space& space,
                                        const nk::Solution& solution,
                                        nk::SearchOptions options = {}) {
  nk::SearchResult result = run(simulator, space, solution, shorten_search(std::move(options)));
  check_consistency(result);
  return result;
}

}  // namespace games

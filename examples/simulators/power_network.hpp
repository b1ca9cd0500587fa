#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/polytope.hpp>
#include <vector>

// A day-ahead electricity market on a lossless DC network.

namespace power {

namespace nk = nashkit;

inline constexpr nk::Index hour_count = 24;

struct Generator {
  nk::Index bus;
  double capacity;        ///< MW.
  double ramp;            ///< MW per hour, up or down.
  double linear_cost;     ///< $/MWh.
  double quadratic_cost;  ///< $/MWh per MW.
};

struct Line {
  nk::Index from;
  nk::Index to;
  double reactance;
  double limit;  ///< MW, in either direction.
};

struct Network {
  /// The load of each bus (row) in each hour (column), with a morning and an evening peak.
  [[nodiscard]] nk::Matrix compute_loads() const {
    nk::Matrix loads(peak_loads.size(), hour_count);
    for (nk::Index hour = 0; hour < hour_count; ++hour) {
      const auto time = static_cast<double>(hour);
      loads.col(hour) = peak_loads * (0.55 + 0.3 * std::exp(-std::pow((time - 9) / 3, 2)) +
                                      0.45 * std::exp(-std::pow((time - 18.5) / 2.5, 2)));
    }
    return loads;
  }

  /// The flow on each line (row) when 1 MW enters at a bus (column) and leaves at bus 0.
  [[nodiscard]] nk::Matrix compute_shift_factors() const {
    const nk::Index bus_count = peak_loads.size();
    nk::Matrix angles = nk::Matrix::Zero(bus_count, bus_count);
    for (const Line& line : lines) {
      angles(line.from, line.from) += 1 / line.reactance;
      angles(line.to, line.to) += 1 / line.reactance;
      angles(line.from, line.to) -= 1 / line.reactance;
      angles(line.to, line.from) -= 1 / line.reactance;
    }
    // Grounding bus 0 makes the susceptance matrix positive definite. Gauss-Jordan steps invert it
    // in place.
    angles(0, 0) += 1;
    for (nk::Index pivot = 0; pivot < bus_count; ++pivot) {
      angles.row(pivot) /= std::exchange(angles(pivot, pivot), 1);
      for (nk::Index row = 0; row < bus_count; ++row) {
        if (row != pivot) {
          const double factor = std::exchange(angles(row, pivot), 0);
          angles.row(row) -= factor * angles.row(pivot);
        }
      }
    }
    nk::Matrix factors(std::ssize(lines), bus_count);
    for (nk::Index row = 0; const Line& line : lines) {
      factors.row(row++) = (angles.row(line.from) - angles.row(line.to)) / line.reactance;
    }
    return (factors.array().abs() > 1e-12).select(factors, 0.0);
  }

  std::vector<Generator> generators;
  std::vector<Line> lines;
  nk::Vector peak_loads;  ///< MW at each bus.
};

/// A generator's hourly outputs, within its capacity and its ramp limits.
inline nk::Polytope make_schedule_set(const Generator& generator) {
  nk::Matrix rows = nk::Matrix::Identity(2 * hour_count - 1, hour_count);
  nk::Vector lower = nk::Vector::Zero(rows.rows());
  nk::Vector upper = nk::Vector::Constant(rows.rows(), generator.capacity);
  for (nk::Index hour = 1; hour < hour_count; ++hour) {
    const nk::Index row = hour_count + hour - 1;
    rows(row, hour) = 1;
    rows(row, hour - 1) = -1;
    lower[row] = -generator.ramp;
    upper[row] = generator.ramp;
  }
  return nk::Polytope{{.matrix = rows, .lower = lower, .upper = upper}};
}

/// For each hour, the balance of supply and load, and then the limit of each line.
inline nk::LinearConstraints make_network_constraints(const Network& network) {
  const nk::Matrix loads = network.compute_loads();
  const nk::Matrix factors = network.compute_shift_factors();
  const nk::Index rows_per_hour = 1 + factors.rows();
  nk::Matrix matrix =
      nk::Matrix::Zero(hour_count * rows_per_hour, hour_count * std::ssize(network.generators));
  nk::Vector lower(matrix.rows());
  nk::Vector upper(matrix.rows());
  for (nk::Index hour = 0; hour < hour_count; ++hour) {
    const nk::Index first = hour * rows_per_hour;
    lower[first] = upper[first] = loads.col(hour).sum();
    for (nk::Index row = 0; const Line& line : network.lines) {
      const double load_flow = factors.row(row).dot(loads.col(hour));
      lower[first + 1 + row] = load_flow - line.limit;
      upper[first + 1 + row++] = load_flow + line.limit;
    }
    for (nk::Index column = hour; const Generator& generator : network.generators) {
      matrix(first, column) = 1;
      matrix.col(column).segment(first + 1, factors.rows()) = factors.col(generator.bus);
      column += hour_count;
    }
  }
  return {.matrix = matrix, .lower = lower, .upper = upper};
}

/// Each generator minimises its own cost. The multipliers of the shared rows are the market's
/// prices.
inline auto make_dispatch_game(const Network& network) {
  std::vector<nk::Polytope> sets;
  sets.reserve(network.generators.size());
  for (const Generator& generator : network.generators) {
    sets.push_back(make_schedule_set(generator));
  }
  const auto cost = [generators = network.generators](nk::Index i, nk::VectorView outputs) {
    const auto own = outputs.segment(i * hour_count, hour_count);
    return generators[i].linear_cost * own.sum() + generators[i].quadratic_cost * own.squaredNorm();
  };
  const auto gradient = [generators = network.generators](nk::VectorView outputs,
                                                          nk::VectorRef slopes) {
    for (nk::Index k = 0; k < outputs.size(); ++k) {
      slopes[k] = generators[k / hour_count].linear_cost +
                  2 * generators[k / hour_count].quadratic_cost * outputs[k];
    }
  };
  return nk::Game{sets, cost}.with_gradient(gradient).subject_to(make_network_constraints(network));
}

/// The price at each bus (row) in each hour (column): the cost of one more MW of load there.
inline nk::Matrix compute_nodal_prices(const Network& network, const nk::Vector& multipliers) {
  const nk::Matrix factors = network.compute_shift_factors();
  const auto by_hour = nk::Matrix::Map(multipliers.data(), 1 + factors.rows(), hour_count);
  nk::Matrix prices = -factors.transpose().lazyProduct(by_hour.bottomRows(factors.rows()));
  prices.rowwise() -= by_hour.row(0);
  return prices;
}

/// A ring of buses with random chords. Its lines can carry a dispatch in proportion to capacity,
/// with little to spare, and a fifth of its generators have linear costs.
inline Network generate_network(nk::Index bus_count, nk::Index line_count,
                                nk::Index generator_count, nk::Random random) {
  Network network{.generators = {}, .lines = {}, .peak_loads = nk::Vector(bus_count)};
  for (double& load : network.peak_loads) {
    load = random.uniform(20, 200);
  }
  nk::Vector supply = nk::Vector::Zero(bus_count);
  for (nk::Index index = 0; index < generator_count; ++index) {
    const double capacity =
        random.uniform(0.6, 2.4) * network.peak_loads.sum() / static_cast<double>(generator_count);
    network.generators.push_back(
        {.bus = random.below(bus_count),
         .capacity = capacity,
         .ramp = random.uniform(0.15, 0.4) * capacity,
         .linear_cost = random.uniform(5, 60),
         .quadratic_cost = index % 5 == 4 ? 0 : random.uniform(0.5, 8) / capacity});
    supply[network.generators.back().bus] += capacity;
  }
  for (nk::Index index = 0; index < line_count; ++index) {
    const nk::Index from = index % bus_count;
    network.lines.push_back(
        {.from = from,
         .to = (from + (index < bus_count ? 1 : 2 + random.below(bus_count - 3))) % bus_count,
         .reactance = random.uniform(0.02, 0.2),
         .limit = 0});
  }
  const nk::Vector flows = network.compute_shift_factors().lazyProduct(
      supply * network.peak_loads.sum() / supply.sum() - network.peak_loads);
  for (nk::Index row = 0; Line& line : network.lines) {
    line.limit = random.uniform(1.1, 2) * std::abs(flows[row++]) + 30;
  }
  return network;
}

}  // namespace power

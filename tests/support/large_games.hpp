#pragma once

#include <algorithm>
#include <nashkit/learn.hpp>
#include <vector>

#include "tests/support/families/instance.hpp"

// Games with many coordinates and rows, each with a planted solution.

namespace games {

/// A dense linear-quadratic game of the family of [Bemporad2026]: 5 coordinates for each player, 2
/// n shared rows of which 3 n / 4 are active, and a symmetric part whose least eigenvalue is 1e-4.
struct LinearQuadraticGame {
  LinearQuadraticGame(Index size, Random random)
      : jacobian(size, size),
        rows{std::sqrt(size) * detail::gaussian(2 * size, size, random)},
        solution{draw_uniform(random, size, -1, 1)} {
    const Matrix root = detail::gaussian(size, size - 1, random);
    Matrix coupling = detail::gaussian(size, size, random);
    for (Index first = 0; first < size; first += 5) {
      coupling.block(first, first, 5, 5).setZero();
    }
    jacobian = root.lazyProduct(root.transpose()) + coupling - coupling.transpose() +
               1e-4 * Matrix::Identity(size, size);
    limits = rows.lazyProduct(solution);
    offset = -jacobian.lazyProduct(solution);
    for (Index row = 0; row < rows.rows(); ++row) {
      if (row < 3 * size / 4) {
        offset -= random.uniform(0.1, 1) * rows.row(row).transpose();
      } else {
        limits[row] += random.uniform(0.1, 1);
      }
    }
  }

  /// It refers to this object.
  [[nodiscard]] auto make_game() const {
    const auto cost = [this](Index player, VectorView x) {
      const auto own = x.segment(5 * player, 5);
      return own.dot(offset.segment(5 * player, 5) +
                     jacobian.middleRows(5 * player, 5).lazyProduct(x) -
                     jacobian.block(5 * player, 5 * player, 5, 5).lazyProduct(own) / 2);
    };
    const auto gradient = [this](VectorView x, VectorRef slopes) {
      slopes = offset;
      slopes.noalias() += jacobian * x;
    };
    const std::vector sets(solution.size() / 5,
                           Box{Vector::Constant(5, -infinity), Vector::Constant(5, infinity)});
    return nashkit::Game{sets, std::function<double(Index, VectorView)>{cost}}
        .with_gradient(gradient)
        .subject_to(rows, limits);
  }

  Matrix jacobian;
  Matrix rows;
  Vector solution;
  Vector limits;
  Vector offset;
};

using SeparateGame = nashkit::Game<AnySet, std::function<double(Index, VectorView)>>;

struct LargeInstance {
  SeparateGame game;
  nashkit::ProfileFunction gradient;
  Vector solution;
};

/// Players on a ring, each with one coordinate, and as many rows of three random entries. Half the
/// rows are active.
inline LargeInstance generate_sparse_game(Index size, Random random) {
  const Vector solution = draw_uniform(random, size, 1, 9);
  const Vector curvatures = draw_uniform(random, size, 1, 3);
  const auto compute_coupling = [size](Index i, const VectorView& x) {
    return 0.3 * x[(i + 1) % size] - 0.1 * x[(i + size - 1) % size];
  };
  Vector offsets = -curvatures.cwiseProduct(solution);
  Vector limits = Vector::Zero(size);
  std::vector<Eigen::Triplet<double>> entries;
  for (Index row = 0; row < size; ++row) {
    offsets[row] -= compute_coupling(row, solution);
    const double multiplier = row % 2 == 0 ? random.uniform(0.1, 2) : 0;
    limits[row] = multiplier > 0 ? 0 : random.uniform(0.1, 2);
    for (const Index column : {row, random.below(size), random.below(size)}) {
      const double value = random.uniform(0.5, 1.5);
      entries.emplace_back(row, column, value);
      limits[row] += value * solution[column];
      offsets[column] -= value * multiplier;
    }
  }
  nashkit::SparseMatrix matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  const auto cost = [=](Index i, VectorView x) {
    return x[i] * (offsets[i] + curvatures[i] * x[i] / 2 + compute_coupling(i, x));
  };
  const auto gradient = [=](VectorView x, VectorRef slopes) {
    for (Index i = 0; i < size; ++i) {
      slopes[i] = offsets[i] + curvatures[i] * x[i] + compute_coupling(i, x);
    }
  };
  return {.game = SeparateGame{Sets(size, Box{0, 10}), cost}.subject_to(matrix, limits),
          .gradient = gradient,
          .solution = solution};
}

/// Route choice on a road network with the travel time free_time (1 + 0.15 (flow / capacity)^4).
/// Each origin-destination pair is a player, whose cost is Beckmann's potential.
struct TrafficNetwork {
  [[nodiscard]] Vector compute_link_flows(const VectorView& path_flows) const {
    Vector flows = Vector::Zero(capacities.size());
    for (Index path = 0; path < path_flows.size(); ++path) {
      for (const Index link : paths[path]) {
        flows[link] += path_flows[path];
      }
    }
    return flows;
  }

  void compute_path_times(const VectorView& path_flows, VectorRef times) const {
    const Vector link_times =
        free_times.array() *
        (1 +
         0.15 * compute_link_flows(path_flows).cwiseQuotient(capacities).array().square().square());
    for (Index path = 0; path < times.size(); ++path) {
      times[path] = 0;
      for (const Index link : paths[path]) {
        times[path] += link_times[link];
      }
    }
  }

  /// The time that travellers lose against the quickest paths, relative to their total time.
  [[nodiscard]] double compute_relative_gap(const Vector& path_flows) const {
    Vector times(path_flows.size());
    compute_path_times(path_flows, times);
    const nashkit::Layout layout{sets};
    double least = 0;
    for (Index pair = 0; pair < layout.parts(); ++pair) {
      least += layout.view(times, pair).minCoeff() * layout.view(path_flows, pair).sum();
    }
    return 1 - least / times.dot(path_flows);
  }

  /// It refers to this object.
  [[nodiscard]] SeparateGame make_game() const {
    return {sets, [this](Index, VectorView path_flows) {
              const Vector flows = compute_link_flows(path_flows);
              return (free_times.array() * flows.array() *
                      (1 + 0.03 * flows.cwiseQuotient(capacities).array().square().square()))
                  .sum();
            }};
  }

  Sets sets;
  std::vector<std::vector<Index>> paths;  ///< The links of each.
  Vector free_times;
  Vector capacities;
};

/// The links of a random monotone path. Each node has four, to its neighbours.
inline std::vector<Index> draw_grid_path(Index node, Index target, Index width, Random& random) {
  std::vector<Index> links;
  while (node != target) {
    const bool is_vertical = node % width == target % width ||
                             (node / width != target / width && random.uniform() < 0.5);
    const bool is_forward = is_vertical ? node < target : node % width < target % width;
    links.push_back(4 * node + (is_vertical ? 2 : 0) + (is_forward ? 1 : 0));
    node += (is_forward ? 1 : -1) * (is_vertical ? width : 1);
  }
  return links;
}

/// A grid with demand between all pairs of nodes, over up to three monotone paths. A grid of 6 x 4
/// has the size of the Sioux Falls network: 24 nodes and 76 links.
inline TrafficNetwork generate_traffic_network(Index width, Index height, Random random) {
  const Index node_count = width * height;
  TrafficNetwork network{.sets = {},
                         .paths = {},
                         .free_times = draw_uniform(random, 4 * node_count, 2, 8),
                         .capacities = {}};
  std::vector<double> flows;
  for (Index pair = 0; pair < node_count * node_count; ++pair) {
    std::vector<std::vector<Index>> paths;
    for (Index attempt = 0; attempt < 3 && pair / node_count != pair % node_count; ++attempt) {
      std::vector<Index> links =
          draw_grid_path(pair / node_count, pair % node_count, width, random);
      if (!std::ranges::contains(paths, links)) {
        paths.push_back(std::move(links));
      }
    }
    if (const Index count = std::ssize(paths); count > 0) {
      const double demand = draw_log_uniform(random, 100, 3000);
      network.sets.emplace_back(
          nashkit::Budget{Vector::Zero(count), Vector::Constant(count, demand), demand});
      network.paths.insert(network.paths.end(), paths.begin(), paths.end());
      flows.resize(network.paths.size(), demand / static_cast<double>(count));
    }
  }
  network.capacities = draw_uniform(random, 4 * node_count, 0.4, 1);
  network.capacities.array() *=
      1 + network.compute_link_flows(Vector::Map(flows.data(), std::ssize(flows))).array();
  return network;
}

}  // namespace games

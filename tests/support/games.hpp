#pragma once

#include <cmath>
#include <functional>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/budget.hpp>
#include <nashkit/sets/simplex.hpp>
#include <string>
#include <vector>

// Games with known solutions, for the tests and the benchmarks. All have one type, so that each
// method is compiled once.

namespace games {

using nashkit::AnySet;
using nashkit::Box;
using nashkit::Index;
using nashkit::infinity;
using nashkit::Matrix;
using nashkit::Vector;
using nashkit::VectorRef;
using nashkit::VectorView;

using Costs = std::function<void(VectorView, VectorRef)>;
using Game = nashkit::Game<AnySet, Costs>;
using Sets = std::vector<AnySet>;

inline Vector vector(std::initializer_list<double> values) {
  return Vector::Map(values.begin(), std::ssize(values));
}

struct Known {
  std::string name;
  Game game;
  Vector solution;  ///< Its first coordinates, if that is all that is known.
  Vector multipliers = {};
  Vector start = {};

  [[nodiscard]] double error(VectorView profile) const {
    return (profile.head(solution.size()) - solution).norm() / solution.norm();
  }
};

inline Game from_player_costs(Sets sets, std::function<double(Index, VectorView)> cost) {
  return {std::move(sets), [cost = std::move(cost)](VectorView a, VectorRef costs) {
            for (Index i = 0; i < costs.size(); ++i) {
              costs[i] = cost(i, a);
            }
          }};
}

/// The game whose costs are `change(player, cost)`.
inline Game distorted(const Game& game, std::function<double(Index, double)> change) {
  Game copy = game;
  copy.costs() = [inner = game.costs(), change = std::move(change)](VectorView a, VectorRef costs) {
    inner(a, costs);
    for (Index i = 0; i < costs.size(); ++i) {
      costs[i] = change(i, costs[i]);
    }
  };
  return copy;
}

inline Game noisy(const Game& game, double deviation, Index seed) {
  return distorted(game, [=, random = nashkit::Random{seed, 99}](Index, double cost) mutable {
    return cost + deviation * random.normal();
  });
}

/// Two players on [0, 1] whose best responses meet at (0.4, 0.4).
inline Known plain() {
  return {"plain",
          from_player_costs(
              Sets(2, Box{0, 1}),
              [](Index i, VectorView x) { return std::pow(x[i] - x[1 - i] / 4 - 0.3, 2); }),
          vector({0.4, 0.4})};
}

inline Known pennies() {
  const Costs costs = [](VectorView a, VectorRef cost) {
    const double p = a[0];
    const double q = a[1];
    cost[0] = 3 * p * q - p * (1 - q) - 2 * (1 - p) * q + (1 - p) * (1 - q);
    cost[1] = -cost[0];
  };
  return {"pennies",
          Game{Sets(2, Box{0, 1}), costs},
          vector({3.0 / 7, 2.0 / 7}),
          {},
          vector({0.9, 0.8})};
}

/// The row player pays x' A y to the column player.
inline Game zero_sum(const Matrix& payment) {
  return {Sets{nashkit::Simplex{payment.rows()}, nashkit::Simplex{payment.cols()}},
          [payment](VectorView a, VectorRef cost) {
            cost[0] = 0;
            for (Index j = 0; j < payment.cols(); ++j) {
              cost[0] += a.head(payment.rows()).dot(payment.col(j)) * a[payment.rows() + j];
            }
            cost[1] = -cost[0];
          }};
}

inline Known zerosum5() {
  const Matrix payment{{0.5, -1, 0.8, 0.3, 1.4},
                       {-0.7, 0.9, -0.4, 1.1, -1.3},
                       {1.2, 0.2, -1.5, -0.6, 0.1},
                       {-0.3, 0.4, 0.6, -1.2, -0.8},
                       {1, 0.7, 0.9, -0.2, 0.5}};
  return {"zerosum5", zero_sum(payment),
          vector({0.32697758, 0.29721721, 0.14596753, 0.22983767, 0, 0.34136391, 0.32775058,
                  0.23889891, 0.09198660, 0})};
}

/// Murphy, Sherali and Soyster (1982).
inline Known cournot5(double most = 150) {
  const Costs costs = [](VectorView q, VectorRef cost) {
    const double price = std::pow(5000 / q.sum(), 1 / 1.1);
    for (Index i = 0; i < 5; ++i) {
      const double b = 1.2 - 0.1 * static_cast<double>(i);
      const double c = 10 - 2 * static_cast<double>(i);
      cost[i] = q[i] * (c + b / (1 + b) * std::pow(q[i] / 5, 1 / b) - price);
    }
  };
  return {"cournot5", Game{Sets(5, Box{1, most}), costs},
          vector({36.93251082, 41.81814166, 43.70657852, 42.65923974, 39.17895252})};
}

/// Krawczyk and Uryasev (2000), with each constraint multiplied by its `units`.
inline Known river(const Vector& units = Vector::Ones(2)) {
  const Game game = from_player_costs(
      Sets(3, Box{0, 100}),
      [c = vector({0.10, 0.12, 0.15}), e = vector({0.01, 0.05, 0.01})](Index i, VectorView x) {
        return x[i] * (c[i] + e[i] * x[i] - 3 + 0.01 * x.sum());
      });
  Matrix pollution{{3.25, 1.25, 4.125}, {2.2915, 1.5625, 2.8125}};
  pollution.array().colwise() *= units.array();
  return {"river", game.subject_to(pollution, 100 * units),
          vector({21.14479602, 16.02785345, 2.72596270}), vector({0.57436 / units[0], 0})};
}

/// The electricity market: consumers spread their needs over four periods.
inline Game market(Index consumers, bool capacity) {
  Sets sets;
  Matrix quadratic(4, consumers);
  Matrix linear(4, consumers);
  Matrix load = Matrix::Zero(4, 4 * consumers);
  const Vector base = vector({1, 4, 6, 2});
  double demand = 0;
  for (Index i = 0; i < consumers; ++i) {
    const auto need = static_cast<double>(4 + i % 3);
    demand += need;
    sets.emplace_back(nashkit::Budget{Vector::Zero(4), Vector::Constant(4, 3), need});
    for (Index k = 0; k < 4; ++k) {
      quadratic(k, i) = 1 + 0.5 * std::sin(1 + i + 2 * k);
      linear(k, i) = std::cos(2 + 3 * i + k) + base[k];
      load(k, 4 * i + k) = 1;
    }
  }
  const Game game{sets, [=](VectorView a, VectorRef cost) {
                    const auto use = Eigen::Matrix4Xd::Map(a.data(), 4, consumers);
                    const Eigen::Vector4d price = 2 * use.rowwise().mean();
                    for (Index i = 0; i < consumers; ++i) {
                      cost[i] = use.col(i).dot(use.col(i).cwiseProduct(quadratic.col(i)) +
                                               linear.col(i) + price);
                    }
                  }};
  return capacity ? game.subject_to(load, Vector::Constant(4, 0.29 * demand)) : game;
}

inline std::vector<Known> benchmark() {
  return {
      pennies(),
      zerosum5(),
      cournot5(),
      river(),
      {"grid3", market(3, false), vector({1.29249372, 0.89842444, 0.81013260, 0.99894924})},
      {"grid30", market(30, false), vector({1.16368186, 1.06900265, 0.96834216, 0.79897332})},
      {"grid3c", market(3, true), vector({1.18436431, 0.92651986, 0.86015290, 1.02896293}),
       vector({0.77134440, 0, 0, 0})},
      {"grid10c", market(10, true), vector({0.92588839, 1.11579652, 1.14883802, 0.80947707}),
       vector({2.01327039, 0, 0, 0.81685889})},
      {"grid30c", market(30, true), vector({0.87936773, 1.19962108, 1.25258988, 0.66842130}),
       vector({2.25503354, 0, 0, 1.29199906})},
  };
}

inline Game with_sum_at_most(const Game& game, double limit) {
  return game.subject_to(Matrix::Ones(1, game.dimension()), vector({limit}));
}

/// Contreras, Klusch and Krawczyk (2004): three firms own one, two and three generators.
inline Known contreras() {
  const Sets sets{Box{0, 80}, Box{{0, 0}, {80, 50}}, Box{{0, 0, 0}, {55, 30, 40}}};
  const Costs costs = [c = vector({0.04, 0.035, 0.125, 0.0166, 0.05, 0.05}),
                       d = vector({2, 1.75, 1, 3.25, 3, 3})](VectorView x, VectorRef cost) {
    const auto own = [&](Index k) { return (2 * x.sum() - 378.4 + d[k] + c[k] * x[k] / 2) * x[k]; };
    cost << own(0), own(1) + own(2), own(3) + own(4) + own(5);
  };
  return {"contreras", Game{sets, costs},
          vector({46.66162197, 32.15403038, 15.00312851, 22.10719034, 12.33958719, 12.33958719})};
}

/// Published games that are hard in some way. Each has one variational equilibrium.
inline std::vector<Known> published() {
  const Game harker{Sets(2, Box{0, 10}), [](VectorView x, VectorRef cost) {
                      cost << x[0] * (x[0] + 8.0 / 3 * x[1] - 34),
                          x[1] * (x[1] + 1.25 * x[0] - 24.25);
                    }};
  const Game rosen{Sets(2, Box{0, infinity}), [](VectorView x, VectorRef cost) {
                     cost << x[0] * (x[0] / 2 - x[1]), x[1] * (x[1] + x[0]);
                   }};
  const Game facchinei{Sets(2, Box{-infinity, infinity}), [](VectorView x, VectorRef cost) {
                         cost << std::pow(x[0] - 1, 2), std::pow(x[1] - 0.5, 2);
                       }};
  const Game switching{Sets(10, Box{0.01, 1}),
                       [](VectorView x, VectorRef cost) { cost = x * (1 - 1 / x.sum()); }};
  return {
      {"cournot5 <= 75", with_sum_at_most(cournot5().game, 75),
       vector({10.40384808, 13.03588333, 15.40739053, 17.38154966, 18.77132840}),
       vector({27.92856495})},
      {"cournot5 <= 200", with_sum_at_most(cournot5().game, 200),
       vector({35.78533238, 40.74895795, 42.80248160, 41.96638306, 38.69684500}),
       vector({0.46709957})},
      {"harker", with_sum_at_most(harker, 15), vector({5, 9}), vector({0})},
      {"rosen", rosen.subject_to(-Matrix::Ones(1, 2), vector({-1})), vector({1, 0}), vector({1})},
      {"facchinei", with_sum_at_most(facchinei, 1), vector({0.75, 0.25}), vector({0.5})},
      {"switching", with_sum_at_most(switching, 1), Vector::Constant(10, 0.09), vector({0})},
      contreras(),
      {"rock-paper-scissors", zero_sum(-Matrix{{0, -1, 3}, {1, 0, -1}, {-3, 1, 0}}),
       vector({0.2, 0.6, 0.2, 0.2, 0.6, 0.2})},
  };
}

/// Abe et al. (2022): the column player has a continuum of equilibrium strategies.
inline Known continuum() {
  const Matrix gain{
      {0, 1, -1, 0, 0}, {-1, 0, 1, 0, 0}, {1, -1, 0, 0, 0}, {1, -1, 0, -2, 1}, {1, -1, 0, 1, -2}};
  return {"continuum", zero_sum(-gain), vector({1.0 / 3, 1.0 / 3, 1.0 / 3, 0, 0})};
}

}  // namespace games

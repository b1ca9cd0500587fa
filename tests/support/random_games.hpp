#pragma once

#include <nashkit/analysis/gap.hpp>
#include <nashkit/sets/ball.hpp>

#include "tests/support/games.hpp"

namespace games {

enum class Kind : std::uint8_t { strongly_monotone, merely_monotone, not_monotone };

namespace detail {

inline Matrix gaussian(Index rows, Index columns, nashkit::Random& random) {
  Matrix matrix(rows, columns);
  random.fill_normal(Vector::Map(matrix.data(), matrix.size()));
  return matrix / std::sqrt(columns);
}

inline AnySet random_set(nashkit::Random& random) {
  const Index size = 1 + random.below(4);
  const Vector ones = Vector::Ones(size + 1);
  switch (random.below(5)) {
    case 0: return nashkit::Simplex{size + 1};
    case 1: return nashkit::Budget{0 * ones, ones, random.uniform(0.3, 0.7) * ones.sum()};
    case 2: return nashkit::Ball{ones / 2, random.uniform(0.5, 1)};
    default:
      return Box{-random.uniform() * ones.head(size), random.uniform(1, 3) * ones.head(size)};
  }
}

/// The skew part joins different players only, since a player's own block is a Hessian.
inline Matrix random_jacobian(Kind kind, const nashkit::Layout& layout, nashkit::Random& random) {
  const Index n = layout.dimension();
  Matrix coupling = gaussian(n, n, random);
  for (Index i = 0; i < layout.parts(); ++i) {
    coupling.block(layout.offset(i), layout.offset(i), layout.size(i), layout.size(i)).setZero();
  }
  if (kind == Kind::not_monotone) {
    return 2 * coupling + 0.2 * Matrix::Identity(n, n);
  }
  const bool strong = kind == Kind::strongly_monotone;
  const Matrix root = gaussian(n, strong ? n : 1 + n / 3, random);
  const double symmetric = strong || random.uniform() < 0.5 ? random.uniform(0.2, 1) : 0;
  return symmetric * root.lazyProduct(root.transpose()) +
         random.uniform(strong ? 0 : 0.3, 1) * (coupling - coupling.transpose()) +
         (strong ? random.uniform(0.1, 1) : 0) * Matrix::Identity(n, n);
}

}  // namespace detail

/// A game of 2 to 6 players on mixed kinds of set, with a planted solution: the projection of a
/// random point, so that some bounds hold it. Half have shared constraints, of which one binds.
/// Half of the strongly monotone ones have quartic costs. Only those have no other solution.
inline Known random_game(Kind kind, Index seed) {
  nashkit::Random random{seed, static_cast<int>(kind)};
  Sets sets;
  for (Index players = 2 + random.below(5); players > 0; --players) {
    sets.push_back(detail::random_set(random));
  }
  const nashkit::Layout layout{sets};
  const Index n = layout.dimension();
  Vector target(n);
  Vector solution(n);
  for (Index i = 0; i < layout.parts(); ++i) {
    random.fill_normal(layout.slice(target, i));
    layout.slice(target, i) =
        sets[i].center() + 0.25 * layout.view(target, i).cwiseProduct(sets[i].widths());
    layout.slice(solution, i) = layout.view(target, i);
    sets[i].project(layout.slice(solution, i));
  }
  const Matrix jacobian = detail::random_jacobian(kind, layout, random);
  const Matrix shared = detail::gaussian(2, n, random);
  const double price = random.uniform() < 0.5 ? random.uniform(0.2, 2) : 0;
  const double quartic = kind == Kind::strongly_monotone && random.uniform() < 0.5 ? 0.5 : 0;
  const double units = std::pow(10.0, random.uniform(-3, 3));

  // At the solution, minus the priced gradient points to the target, so it is normal to the sets.
  const Vector slope = solution - target - price * shared.row(0).transpose();
  const Game game = from_player_costs(sets, [=](Index i, VectorView a) {
    double cost = 0;
    for (Index k = layout.offset(i); k < layout.offset(i) + layout.size(i); ++k) {
      const auto row = jacobian.row(k).transpose();
      const auto own = row.segment(layout.offset(i), layout.size(i));
      cost += a[k] * (slope[k] + row.dot(a - solution) - own.dot(layout.view(a, i)) / 2) +
              quartic * std::pow(a[k] - solution[k], 4);
    }
    return units * cost;
  });
  const Vector limits = shared * solution + vector({0, 0.5});
  return {fmt::format("random {}", seed), price > 0 ? game.subject_to(shared, limits) : game,
          solution};
}

/// Whether `gap` finds no gain above 1e-5 of the costs' size, and no violation above 1e-5.
inline bool agrees(const Game& game, const Vector& profile) {
  Vector size(game.players());
  game.costs()(profile + Vector::Ones(profile.size()), size);
  const nashkit::Gap gap = nashkit::gap(game, profile);
  return gap.largest_gain() <= 1e-5 * size.cwiseAbs().mean() && gap.violation <= 1e-5;
}

}  // namespace games

#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/table/solve_table.hpp>
#include <utility>
#include <vector>

#include "tests/support/design/problem.hpp"

namespace design {

/// The KS or copula KS solution of a cheap problem, by brute force and evolutionary search on the
/// function itself. It shares nothing with `search` but `pareto_set`.
class Reference {
 public:
  Reference(Problem problem, bool is_copula) : problem_{std::move(problem)}, is_copula_{is_copula} {
    for (Index k = 0; k < (is_copula ? 200'000 : 20'000); ++k) {
      add_point(draw_point(/*is_uniform=*/is_copula || k % 2 == 0));
    }
    if (is_copula) {
      sort_columns();
    } else {
      locate_ends();
    }
    const Design best =
        minimize([this](const Vector& costs) { return Key{get_shortfall(costs), 0}; });
    best_shortfall_ = get_shortfall(best.costs);
  }

  /// The best smallest benefit ratio, less that of `point`; 1 if `point` is infeasible.
  [[nodiscard]] double compute_gap(const Vector& point) const {
    const Vector costs = evaluate(point);
    return costs.size() == 0 ? 1 : std::clamp(get_shortfall(costs) - best_shortfall_, 0.0, 1.0);
  }

  [[nodiscard]] const Vector& get_utopia() const { return utopia_; }
  [[nodiscard]] const Vector& get_nadir() const { return nadir_; }

 private:
  using Key = std::pair<double, double>;

  struct Design {
    Vector point;
    Vector costs;
  };

  /// The objectives, or nothing if the point is infeasible.
  [[nodiscard]] Vector evaluate(const Vector& point) const {
    Vector outputs = problem_.function(point);
    const Index count = outputs.size() - problem_.constraint_count;
    for (Index k = 0; k < outputs.size(); ++k) {
      if (!std::isfinite(outputs[k]) || (k >= count && outputs[k] > 0)) {
        return {};
      }
    }
    outputs.conservativeResize(count);
    return outputs;
  }

  void add_point(Vector point) {
    if (Vector costs = evaluate(point); costs.size() > 0) {
      designs_.push_back({.point = std::move(point), .costs = std::move(costs)});
    }
  }

  /// Unless it is uniform, half of its coordinates lie on a bound.
  Vector draw_point(bool is_uniform) {
    Vector point(problem_.lower.size());
    for (Index j = 0; j < point.size(); ++j) {
      const double unit = is_uniform ? random_.uniform() : random_.uniform(-0.5, 1.5);
      point[j] = clamp_coordinate(j, std::lerp(problem_.lower[j], problem_.upper[j], unit));
    }
    return point;
  }

  [[nodiscard]] double clamp_coordinate(Index j, double value) const {
    return std::clamp(value, problem_.lower[j], problem_.upper[j]);
  }

  /// A step along the difference of two parents, or a random one in one or all coordinates.
  Vector mutate(const std::vector<Design>& parents) {
    const auto draw_parent = [&]() -> const Vector& {
      return parents[random_.below(std::ssize(parents))].point;
    };
    Vector point = draw_parent();
    const Vector& from = draw_parent();
    const Vector& to = draw_parent();
    const Index kind = random_.below(4);
    const Index chosen = random_.below(point.size());
    const double scale = 2 * std::pow(1e-6, std::pow(random_.uniform(), 2));
    for (Index j = 0; j < point.size(); ++j) {
      const double width = problem_.upper[j] - problem_.lower[j];
      double step = 0;
      if (kind < 2) {
        step = 0.7 * (to[j] - from[j]);
      } else if (kind == 2 || j == chosen) {
        step = scale * width * random_.normal();
      }
      point[j] = clamp_coordinate(j, point[j] + step);
    }
    return point;
  }

  void generate_offspring(const std::vector<Design>& parents, Index count) {
    for (Index child = 0; child < count; ++child) {
      add_point(mutate(parents));
    }
  }

  [[nodiscard]] std::vector<Design> select_best(const std::function<double(const Design&)>& score,
                                                Index count) const {
    std::vector<std::pair<double, Index>> order;
    order.reserve(designs_.size());
    for (const Design& design : designs_) {
      order.emplace_back(score(design), std::ssize(order));
    }
    count = std::min(count, std::ssize(order));
    std::ranges::partial_sort(order, order.begin() + count);
    std::vector<Design> best(count);
    for (Index k = 0; k < count; ++k) {
      best[k] = designs_[order[k].second];
    }
    return best;
  }

  /// Differential evolution [Storn1997] on a key that is compared lexicographically, from the best
  /// design and random ones.
  Design minimize(const std::function<Key(const Vector&)>& get_key, Index generations = 1000) {
    constexpr Index size = 30;
    const auto get_design_key = [&](const Design& design) { return get_key(design.costs); };
    std::vector<Design> population{std::ranges::min(designs_, {}, get_design_key)};
    while (std::ssize(population) < size) {
      population.push_back(designs_[random_.below(std::ssize(designs_))]);
    }
    for (Index step = 0; step < generations * size; ++step) {
      Design& target = population[step % size];
      Vector point = population[random_.below(size)].point;
      const Vector& from = population[random_.below(size)].point;
      const Vector& to = population[random_.below(size)].point;
      const double factor = random_.uniform(0.4, 0.9);
      for (Index j = 0; j < point.size(); ++j) {
        point[j] = random_.uniform() < 0.9
                       ? clamp_coordinate(j, point[j] + factor * (to[j] - from[j]))
                       : target.point[j];
      }
      if (Vector costs = evaluate(point);
          costs.size() > 0 && get_key(costs) <= get_key(target.costs)) {
        target = {.point = std::move(point), .costs = std::move(costs)};
      }
    }
    return std::ranges::min(population, {}, get_design_key);
  }

  /// A random point of the front of the objectives but k, where the nadir of k lies: one of them is
  /// minimised, while no other exceeds its value at a random efficient design.
  Design minimize_without(Index k) {
    keep_efficient();
    const Vector caps = designs_[random_.below(std::ssize(designs_))].costs;
    const Index chosen = (k + 1 + random_.below(caps.size() - 1)) % caps.size();
    const auto get_key = [&](const Vector& costs) {
      double excess = 0;
      for (Index j = 0; j < costs.size(); ++j) {
        excess += j == k || j == chosen ? 0 : std::max(costs[j] - caps[j], 0.0);
      }
      return Key{excess, costs[chosen]};
    };
    return polish(minimize(get_key, 300), k, 2000);
  }

  /// Drops the dominated designs.
  void keep_efficient() {
    Matrix table(std::ssize(designs_), designs_.front().costs.size());
    for (Index row = 0; row < table.rows(); ++row) {
      table.row(row) = designs_[row].costs;
    }
    std::vector<Design> efficient;
    for (const Index row : nashkit::pareto_set(table)) {
      efficient.push_back(std::move(designs_[row]));
    }
    designs_ = std::move(efficient);
  }

  /// Minimises objective k among the points that are nowhere worse than `start`.
  Design polish(const Design& start, Index k, Index steps) {
    std::vector<Design> recent{start};
    for (Index step = 0; step < steps; ++step) {
      Vector point = mutate(recent);
      Vector costs = evaluate(point);
      if (costs.size() > 0 && costs[k] < recent.front().costs[k] &&
          (costs.array() <= start.costs.array()).all()) {
        recent.insert(recent.begin(), {.point = std::move(point), .costs = std::move(costs)});
        recent.resize(std::min<std::size_t>(recent.size(), 4));
      }
    }
    return recent.front();
  }

  /// Evolution extends the front at its ends. Polishing then removes the designs that were
  /// efficient only because the sample held no dominating point.
  void locate_ends() {
    const Index count = designs_.front().costs.size();
    const auto select_end = [this](Index k, double sign, Index size) {
      return select_best([=](const Design& design) { return sign * design.costs[k]; }, size);
    };
    for (Index k = 0; k < count; ++k) {
      for (Index next = 0; next < count; ++next) {
        if (next != k) {
          designs_.push_back(
              minimize([=](const Vector& costs) { return Key{costs[k], costs[next]}; }));
        }
      }
    }
    for (Index round = 0; round < (count > 2 ? 12 * count : 0); ++round) {
      designs_.push_back(minimize_without(round % count));
    }
    // With two objectives those lexicographic minima are the ends.
    for (Index round = 0; round < (count > 2 ? 100 : 0); ++round) {
      keep_efficient();
      for (Index k = 0; k < count; ++k) {
        const std::vector<Design> highest = select_end(k, -1, 12);
        generate_offspring(select_end(k, 1, 12), 24);
        generate_offspring(highest, 24);
        designs_.push_back(polish(highest.front(), k, 100));
      }
    }
    utopia_ = nadir_ = Vector(count);
    for (Index k = 0; k < count; ++k) {
      for (Index round = 0; round < 200; ++round) {
        keep_efficient();
        utopia_[k] = select_end(k, 1, 1).front().costs[k];
        const std::vector<Design> highest = select_end(k, -1, 60);
        for (const Design& design : highest) {
          designs_.push_back(polish(design, k, 150));
        }
        const Design& worst = highest.front();
        designs_.push_back(polish(worst, k, 4000));
        nadir_[k] = designs_.back().costs[k];
        if (worst.costs[k] - nadir_[k] <= 1e-4 * (nadir_[k] - utopia_[k])) {
          break;
        }
      }
    }
  }

  void sort_columns() {
    columns_.resize(designs_.front().costs.size());
    for (Index k = 0; k < std::ssize(columns_); ++k) {
      for (const Design& design : designs_) {
        columns_[k].push_back(design.costs[k]);
      }
      std::ranges::sort(columns_[k]);
    }
  }

  /// One less the smallest benefit ratio.
  [[nodiscard]] double get_shortfall(const Vector& costs) const {
    double largest = 0;
    for (Index k = 0; k < costs.size(); ++k) {
      if (is_copula_) {
        const auto rank = std::ranges::upper_bound(columns_[k], costs[k]) - columns_[k].begin();
        largest =
            std::max(largest, static_cast<double>(rank) / static_cast<double>(columns_[k].size()));
      } else if (nadir_[k] > utopia_[k]) {
        largest = std::max(largest, (costs[k] - utopia_[k]) / (nadir_[k] - utopia_[k]));
      }
    }
    return largest;
  }

  Problem problem_;
  bool is_copula_;
  nashkit::Random random_{1};
  std::vector<Design> designs_;
  std::vector<std::vector<double>> columns_;
  Vector utopia_;
  Vector nadir_;
  double best_shortfall_ = 0;
};

}  // namespace design

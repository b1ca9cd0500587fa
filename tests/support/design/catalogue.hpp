#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <nashkit/search.hpp>
#include <vector>

#include "tests/support/design/monomials.hpp"

namespace design {

/// A generated sizing problem: two lengths, a catalogue size, and one of five materials in no
/// order. A material scales the mass and the deflection, and has a best shape of its own.
class CatalogueProblem {
 public:
  static constexpr Index material_count = 5;

  explicit CatalogueProblem(std::uint64_t seed) : CatalogueProblem{nashkit::Random{seed, 'c'}} {}

  [[nodiscard]] nashkit::Variables get_variables() const {
    return {nashkit::Real{"width", 1, 5}, nashkit::Real{"height", 1, 5},
            nashkit::Discrete{"size", sizes_},
            nashkit::Categorical{"material", {"a", "b", "c", "d", "e"}}};
  }

  /// The space of a simulator that rounds by `round_point`.
  [[nodiscard]] nashkit::Box get_relaxed_box() const {
    return {{1, 1, sizes_.front(), -0.5}, {5, 5, sizes_.back(), material_count - 0.5}};
  }

  [[nodiscard]] Vector round_point(Vector x) const {
    x[2] = std::ranges::min(sizes_, {}, [&](double size) { return std::abs(size - x[2]); });
    x[3] = std::clamp<double>(std::round(x[3]), 0, material_count - 1);
    return x;
  }

  Vector operator()(const VectorView& x) const {
    const Material& material = materials_.at(static_cast<Index>(x[3]));
    const double misfit = 1 + 0.3 * std::pow(std::log(x[0] / x[1]) - material.log_shape, 2);
    const Vector lengths{{x[0], x[1], x[2]}};
    return Vector{
        {material.density * mass_(lengths), material.compliance * misfit * deflection_(lengths)}};
  }

  /// The KS gap of a point, by brute force on a grid of the lengths.
  [[nodiscard]] double compute_gap(const Vector& point, Index grid_size) const {
    std::vector<Vector> costs;
    for (Index index = 0; index < grid_size * grid_size * material_count; ++index) {
      const auto get_length = [&](Index level) {
        return std::pow(
            5, static_cast<double>(level % grid_size) / static_cast<double>(grid_size - 1));
      };
      const Index material = index / (grid_size * grid_size);
      for (const double size : sizes_) {
        costs.push_back((*this)(Vector{{get_length(index), get_length(index / grid_size), size,
                                        static_cast<double>(material)}}));
      }
    }
    const Vector lightest = std::ranges::min(costs, {}, [](const Vector& y) { return y[0]; });
    const Vector stiffest = std::ranges::min(costs, {}, [](const Vector& y) { return y[1]; });
    const auto get_shortfall = [&](const Vector& y) {
      return std::max((y[0] - lightest[0]) / (stiffest[0] - lightest[0]),
                      (y[1] - stiffest[1]) / (lightest[1] - stiffest[1]));
    };
    return std::max(
        get_shortfall((*this)(point)) - get_shortfall(std::ranges::min(costs, {}, get_shortfall)),
        0.0);
  }

 private:
  struct Material {
    double density;
    double compliance;
    double log_shape;
  };

  explicit CatalogueProblem(nashkit::Random random)
      : mass_{Vector::Constant(3, 2), 0.3, 1, random},
        deflection_{Vector::Constant(3, 2), -1, -0.3, random} {
    while (sizes_.size() < 8) {
      sizes_.push_back(sizes_.back() * random.uniform(1.05, 1.45));
    }
    for (Material& material : materials_) {
      const double density = std::exp(random.uniform(-0.5, 0.5));
      material = {.density = density,
                  .compliance = std::exp(random.uniform(-0.3, 0.3)) / density,
                  .log_shape = random.uniform(-1, 1)};
    }
  }

  MonomialSum mass_;
  MonomialSum deflection_;
  std::vector<double> sizes_{1};
  std::array<Material, material_count> materials_{};
};

}  // namespace design

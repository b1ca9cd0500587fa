#pragma once

#include <array>
#include <cmath>
#include <string_view>

#include "tests/support/families/instance.hpp"

// Each player chooses quantities in [0, 4]. With L_k the mean quantity in period k, it pays
// J_i = sum_k c_ik u(a_ik) + a_ik (b_ik + p(L_k)).

namespace games {

struct MarketForm {
  std::string_view name;
  double (*utility)(double);  ///< u
  double (*price)(double);    ///< p
};

inline constexpr std::array market_forms{
    MarketForm{"quadratic", [](double a) { return a * a; }, [](double load) { return 2 * load; }},
    MarketForm{"cubic", [](double a) { return a * a * (a + 1) / 4; },
               [](double load) { return std::exp(0.7 * load); }},
    MarketForm{"logarithmic", [](double a) { return -6 * std::log1p(a); },
               [](double load) { return 6 / (5 - load); }},
    MarketForm{"exponential", [](double a) { return std::exp(a) / 2; },
               [](double load) { return load * load / 2; }},
    MarketForm{"root", [](double a) { return -8 * std::sqrt(a + 0.3); },
               [](double load) { return 3 * std::log1p(load); }},
    MarketForm{"softplus", [](double a) { return a * a / 4 + std::log1p(std::exp(3 * (a - 1.5))); },
               [](double load) { return load + std::tanh(load - 1); }}};

/// The equilibrium is drawn from [0.6, 2.8], with every fifth coordinate held at 0 by a slope of
/// 0.3 to 1. The costs are exact; add noise with `noisy`.
inline Known make_market(const MarketForm& form, Index player_count, Index period_count,
                         Index seed) {
  Random random{seed, player_count};
  const Index size = player_count * period_count;
  const Vector weights = draw_uniform(random, size, 0.5, 1.5);
  Vector solution = draw_uniform(random, size, 0.6, 2.8);
  Vector slopes = Vector::Zero(size);
  for (Index k = 4; k < size; k += 5) {
    solution[k] = 0;
    slopes[k] = random.uniform(0.3, 1);
  }
  const auto differentiate = [](double (*function)(double), double x) {
    return (function(x + 1e-5) - function(x - 1e-5)) / 2e-5;
  };
  const auto compute_load = [=](VectorView a, Index period) {
    return a.reshaped(period_count, player_count).row(period).mean();
  };
  Vector offsets(size);
  for (Index k = 0; k < size; ++k) {
    const double load = compute_load(solution, k % period_count);
    offsets[k] = slopes[k] - weights[k] * differentiate(form.utility, solution[k]) -
                 form.price(load) -
                 solution[k] * differentiate(form.price, load) / static_cast<double>(player_count);
  }
  const Costs costs = [=](VectorView a, VectorRef values) {
    values.setZero();
    for (Index period = 0; period < period_count; ++period) {
      const double price = form.price(compute_load(a, period));
      for (Index i = 0, k = period; i < player_count; ++i, k += period_count) {
        values[i] += weights[k] * form.utility(a[k]) + a[k] * (offsets[k] + price);
      }
    }
  };
  return {
      fmt::format("{}, {} x {}", form.name, player_count, period_count),
      Game{Sets(player_count, Box{Vector::Zero(period_count), Vector::Constant(period_count, 4)}),
           costs},
      solution};
}

}  // namespace games

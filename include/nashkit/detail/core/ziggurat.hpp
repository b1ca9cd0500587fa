#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace nashkit::detail {

/// Marsaglia and Tsang's cover of exp(-x^2 / 2) by strips of equal area.
struct Ziggurat {
  static constexpr std::size_t strips = 1024;
  static constexpr double tail = 4.0388498461095045;  // makes the last strip end at the peak

  static double density(double x) noexcept { return std::exp(-x * x / 2); }

  Ziggurat() noexcept {
    const double area = tail * density(tail) +
                        std::sqrt(std::numbers::pi / 2) * std::erfc(tail / std::numbers::sqrt2);
    edge[0] = area / density(tail);
    edge[1] = tail;
    for (std::size_t k = 2; k < strips; ++k) {
      edge[k] = std::sqrt(-2 * std::log(area / edge[k - 1] + density(edge[k - 1])));
    }
  }

  std::array<double, strips + 1> edge{};
};

inline const Ziggurat ziggurat;

}  // namespace nashkit::detail

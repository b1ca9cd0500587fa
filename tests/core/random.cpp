#include <cmath>
#include <nashkit/core/random.hpp>
#include <numbers>

#include "support/catch.hpp"

namespace nk = nashkit;

TEST_CASE("normal draws follow the normal distribution, tails included") {
  nk::Random random{1};
  nk::Vector draws(4'000'000);
  random.fill_normal(draws);
  const auto count = static_cast<double>(draws.size());
  for (const double x : {-4.2, -3.0, -1.0, -0.1, 0.0, 0.05, 0.5, 2.0, 4.2}) {
    const double expected = std::erfc(-x / std::numbers::sqrt2) / 2;
    const double found = static_cast<double>((draws.array() < x).count()) / count;
    CHECK_THAT(found, WithinAbs(expected, 4 * std::sqrt(expected * (1 - expected) / count)));
  }
}

TEST_CASE("the top strip of the ziggurat has the area of the others") {
  using nk::detail::Ziggurat;
  const auto& edge = nk::detail::ziggurat.edge;
  const double top = edge[Ziggurat::strips - 1];
  CHECK_THAT(top * (1 - Ziggurat::density(top)),
             WithinRel(edge[0] * Ziggurat::density(Ziggurat::tail), 1e-8));
}

TEST_CASE("streams are named by their keys") {
  CHECK(nk::Random{7, 1, 2}.bits() == nk::Random{7, 1, 2}.bits());
  CHECK(nk::Random{7, 1, 2}.bits() != nk::Random{7, 2, 1}.bits());
  CHECK(nk::Random{0, 1}.bits() != nk::Random{1, 0}.bits());
  nk::Random first{7, 0};
  nk::Random second{7, 1};
  double correlation = 0;
  for (int k = 0; k < 10'000; ++k) {
    correlation += first.normal() * second.normal() / 10'000;
  }
  CHECK(std::abs(correlation) < 0.04);
}

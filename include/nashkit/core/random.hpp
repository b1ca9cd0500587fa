#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/ziggurat.hpp>
#include <utility>

namespace nashkit {

/// A SplitMix64 stream [Steele2014], identified by a seed and any number of keys: `Random{seed,
/// player, round}`. Streams with different keys are independent, so results do not depend on how
/// work is divided among threads. The standard distributions are avoided because they differ
/// between libraries.
class Random {
 public:
  /// Hashes `seed` and `keys` into the state. The order of the keys matters.
  template <std::integral Seed, std::integral... Keys>
  explicit Random(Seed seed, Keys... keys) : state_{mix(static_cast<std::uint64_t>(seed))} {
    ((state_ = mix(bits() ^ static_cast<std::uint64_t>(keys))), ...);
  }

  /// The next 64 uniform bits.
  std::uint64_t bits() {
    const std::uint64_t word = mix(state_ += 0x9e3779b97f4a7c15U);
    if (lattice_offset_ == 0) [[likely]] {
      return word;
    }
    return word +
           std::exchange(lattice_offset_, lattice_offset_ * lattice_generator & lattice_mask);
  }

  /// Uniform on [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U)) * 0x1p-53;
  }

  /// Uniform between `lower` and `upper`.
  double uniform(double lower, double upper) { return lower + (upper - lower) * uniform(); }

  /// Uniform on 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Standard normal, by the ziggurat method [Marsaglia2000].
  double normal() {
    const Draw first = draw();
    if (first.inside()) [[likely]] {
      return first.x;
    }
    // A separate stream for the slow path keeps this stream's state in a register.
    return Random{bits()}.normal_near_edge(first);
  }

  /// Overwrites `values` with independent standard normals.
  void fill_normal(VectorRef values) {
    for (double& value : values) {
      value = normal();
    }
  }

  /// Saves or loads the state, which is one word.
  void serialize(std::invocable<std::uint64_t&> auto& archive) { archive(state_); }

  /// Whether two streams will give the same draws.
  [[nodiscard]] bool operator==(const Random& other) const = default;

  /// \cond
  // Point `index` of an extensible Korobov lattice [Hickernell2000], with this stream as its random
  // shift. Each point is an ordinary stream. Over the first 2^m points, each draw falls once in
  // each of 2^m equal intervals. The low bits stratify the ziggurat's strips.
  [[nodiscard]] Random select_lattice_point(Index index) const {
    constexpr std::uint64_t golden_strip = 633;
    Random point = *this;
    auto digits = static_cast<std::uint64_t>(index);
    point.lattice_offset_ = golden_strip * digits % detail::Ziggurat::strips;
    for (std::uint64_t bit = std::uint64_t{1} << 63U; digits != 0; digits /= 2, bit /= 2) {
      point.lattice_offset_ |= digits % 2 * bit;
    }
    return point;
  }
  /// \endcond

 private:
  /// Its worst error on six draws is within 1.32 times the least, for each of 2^4 to 2^12 points.
  static constexpr std::uint64_t lattice_generator = 1227;
  static constexpr std::uint64_t lattice_mask =
      ~std::uint64_t{0} << 24U | (detail::Ziggurat::strips - 1);

  struct Draw {
    std::size_t strip;
    double x;
    [[nodiscard]] bool inside() const { return std::abs(x) < detail::ziggurat.edge[strip + 1]; }
  };

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  Draw draw() {
    const std::uint64_t word = bits();
    const std::size_t strip = word % detail::Ziggurat::strips;
    const double signed_unit = static_cast<double>(static_cast<std::int64_t>(word)) * 0x1p-63;
    return {.strip = strip, .x = signed_unit * detail::ziggurat.edge[strip]};
  }

  [[gnu::noinline]] double normal_near_edge(Draw point) {
    using detail::Ziggurat;
    for (; !point.inside(); point = draw()) {
      while (point.strip == 0) {
        const double excess = -std::log1p(-uniform()) / Ziggurat::tail;
        if (-2 * std::log1p(-uniform()) > excess * excess) {
          return std::copysign(Ziggurat::tail + excess, point.x);
        }
      }
      const double floor = Ziggurat::density(detail::ziggurat.edge[point.strip]);
      const double ceiling = Ziggurat::density(detail::ziggurat.edge[point.strip + 1]);
      if (uniform(floor, ceiling) < Ziggurat::density(point.x)) {
        break;
      }
    }
    return point.x;
  }

  std::uint64_t state_;
  std::uint64_t lattice_offset_ = 0;
};

}  // namespace nashkit

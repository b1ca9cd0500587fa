#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <tuple>
#include <utility>  // IWYU pragma: keep

namespace nashkit::detail {

/// The `Combine` of a `LaneMinima` over a single array.
struct FirstOperand {
  auto operator()(auto first, auto /*second*/) const { return first; }
};

/// Finds the few low values of combine(first[k], second[k]). Index k belongs to lane k mod 32. One
/// vectorised pass computes the minimum of each lane, and a search visits only the low lanes.
template <class Combine = FirstOperand>
class LaneMinima {
 public:
  explicit LaneMinima(const Eigen::ArrayXf& values)
      : LaneMinima{values.size(), {}, values.data(), values.data()} {}

  LaneMinima(Index count, Combine /*combine*/, const float* first, const float* second)
      : count_{count}, first_{first}, second_{second} {
    compute_minima(std::make_index_sequence<lanes / Values::size>{});
    for (Index row = count - count % lanes; row < count; ++row) {
      minima_[row % lanes] = std::min(minima_[row % lanes], get_value(row));
    }
  }

  /// The first index of the minimum.
  [[nodiscard]] Index find_argmin() const {
    const float minimum =
        reduce_entries(lanes, largest, select_min, [](auto x) { return x; }, minima_.data());
    Index first = count_ - 1;
    for_each_at_most(minimum, [&](Index row) { first = std::min(first, row); });
    return first;
  }

  /// An index whose value is at most `level` and that passes the test, or -1.
  template <std::predicate<Index> Test>
  [[nodiscard]] Index find_at_most(float level, Test test) const {
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index row = lane; minima_[lane] <= level && row < count_; row += lanes) {
        if (get_value(row) <= level && test(row)) {
          return row;
        }
      }
    }
    return -1;
  }

  template <std::invocable<Index> Visitor>
  void for_each_at_most(float level, Visitor visitor) const {
    std::ignore = find_at_most(level, [&](Index row) {
      visitor(row);
      return false;
    });
  }

 private:
  static constexpr Index lanes = 32;
  static constexpr float largest = std::numeric_limits<float>::infinity();
  using Values = NativePack<float>;

  [[nodiscard]] float get_value(Index row) const { return Combine{}(first_[row], second_[row]); }

  /// Over the whole blocks of `lanes` values. The parameter pack keeps the minima in registers.
  template <std::size_t... pack>
  void compute_minima(std::index_sequence<pack...> /*packs*/) {
    const auto load = [this](Index row) {
      return Combine{}(load_lanes(first_ + row), load_lanes(second_ + row));
    };
    std::array<Values, sizeof...(pack)> minima;
    ((minima[pack].lanes = Values::Lanes{} + largest), ...);
    for (Index row = 0; row + lanes <= count_; row += lanes) {
      ((minima[pack].lanes = select_min(load(row + pack * Values::size), minima[pack].lanes)), ...);
    }
    (minima[pack].store(minima_.data() + pack * Values::size), ...);
  }

  Index count_;
  const float* first_;
  const float* second_;
  std::array<float, lanes> minima_;
};

}  // namespace nashkit::detail

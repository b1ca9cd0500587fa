#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/sinusoids.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <nashkit/detail/core/require.hpp>

namespace nashkit {

/// Extremum seeking [Frihauf2012] in discrete time. Each coordinate is dithered by a sinusoid of
/// its own frequency, and integrates the filtered cost times that sinusoid. `gain` needs tuning for
/// each game.
struct ExtremumSeeking {
  /// The step size and the amplitude of each round.
  struct Schedule {
    /// Sets `round.step` and `round.probe`.
    void plan(Round& round) const {
      constexpr double min_amplitude = 1e-8;
      round.step = gain;
      round.probe =
          std::max(amplitude * std::exp(-decay * static_cast<double>(round.number)), min_amplitude);
    }

    /// Checks that the saved settings match.
    void serialize(Archive& archive) const {
      archive.expect("schedule", gain, amplitude, decay, slots);
    }

    double gain;       ///< As in `ExtremumSeeking`.
    double amplitude;  ///< Likewise.
    double decay;      ///< Likewise.
    Index slots;       ///< Likewise.
  };

  /// The policies that `assemble` returns.
  using Parts =
      Assembly<Schedule, SineProbe, WashoutEstimator, NoRegularizer, ProjectedStep, LastPoint>;

  double gain = 1e-3;       ///< The step for each round and unit of the gradient.
  double amplitude = 0.02;  ///< Of the dither, as a share of the coordinate's scale at the start.
  double decay = 0;         ///< The amplitude falls like exp(-decay t), and the error with it.
  double washout = 0.2;     ///< The rate of the high-pass filter on the cost.
  double max_step = 0.25;   ///< The limit on a step, as a share of the dither.
  Index slot = 0;           ///< As in `Coordinated`; it selects the frequency.
  Index slots = 0;          ///< As in `Coordinated`.

  /// Validates the options and builds the policies.
  [[nodiscard]] Parts assemble() const {
    detail::require(gain > 0 && gain < infinity, "gain is {}; it must be positive and finite",
                    gain);
    detail::require(amplitude > 0 && amplitude <= 1,
                    "amplitude is {}; it must be above 0 and at most 1", amplitude);
    detail::require(decay >= 0, "decay is {}; it must be at least 0", decay);
    return {"ExtremumSeeking",
            {gain, amplitude, decay, slots},
            {slot, slots},
            WashoutEstimator{washout, max_step},
            {},
            {},
            {}};
  }

  /// The method for the player whose coordinates start at `first`, of `total`.
  [[nodiscard]] ExtremumSeeking assign_slot_range(Index first, Index total) const {
    ExtremumSeeking method = *this;
    method.slot = first;
    method.slots = total;
    return method;
  }

  /// \cond
  [[nodiscard]] static detail::MethodTraits get_traits() { return {.has_unknown_bias = true}; }
  /// \endcond
};

}  // namespace nashkit

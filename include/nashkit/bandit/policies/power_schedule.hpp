#pragma once

#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>
#include <string_view>

namespace nashkit {

/// scale * t^-exponent.
struct PowerLaw {
  double scale = 1;     ///< The value at t = 1. A schedule requires it to be positive.
  double exponent = 0;  ///< The decay rate. A schedule requires it to be from 0 to 4.

  /// The value in round `t`, counted from 1.
  [[nodiscard]] double operator()(Index t) const {
    return scale * std::pow(static_cast<double>(t), -exponent);
  }

  /// Checks that the saved law equals this one.
  void serialize(Archive& archive) const { archive.expect("schedule", scale, exponent); }
};

/// Power laws for the step, the probe and the Tikhonov weight, in blocks of fixed length.
class PowerSchedule {
 public:
  /// `block` is the number of rounds per gradient estimate. Without `tikhonov` that weight is 0.
  PowerSchedule(PowerLaw step, PowerLaw probe, std::optional<PowerLaw> tikhonov = {},
                Index block = 1)
      : step_{check_law("step", step)},
        probe_{check_law("probe", probe)},
        tikhonov_{tikhonov ? check_law("tikhonov", *tikhonov)
                           : PowerLaw{.scale = 0, .exponent = 0}},
        block_{block} {
    detail::require(block >= 1, "block is {}; it must be at least 1", block);
  }

  /// At the start of a block, evaluates the laws at `round.number`.
  void plan(Round& round) const {
    if (round.opens_block()) {
      round.length = block_;
      round.step = evaluate<0>(step_, round.number);
      round.probe = evaluate<1>(probe_, round.number);
      round.tikhonov = tikhonov_.scale > 0 ? evaluate<2>(tikhonov_, round.number) : 0;
    }
  }

  /// Checks that the saved laws equal these.
  void serialize(Archive& archive) { archive(step_, probe_, tikhonov_); }

 private:
  /// Separate players ask for the same powers in turn, so each slot caches its last.
  template <int slot>
  static double evaluate(const PowerLaw& law, Index round) {
    thread_local Index cached_round = 1;
    thread_local double cached_exponent = 0;
    thread_local double power = 1;
    if (round != cached_round || law.exponent != cached_exponent) {
      cached_round = round;
      cached_exponent = law.exponent;
      power = PowerLaw{.exponent = law.exponent}(round);
    }
    return law.scale * power;
  }

  static PowerLaw check_law(std::string_view field, PowerLaw law) {
    detail::require(
        law.scale > 0 && law.scale < infinity && law.exponent >= 0 && law.exponent <= 4,
        "{} is PowerLaw{{{}, {}}}; the scale must be positive, and the exponent from 0 to 4", field,
        law.scale, law.exponent);
    return law;
  }

  PowerLaw step_;
  PowerLaw probe_;
  PowerLaw tikhonov_;
  Index block_;
};

}  // namespace nashkit

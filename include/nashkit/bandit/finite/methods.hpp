#pragma once

#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/exponential_weights.hpp>
#include <nashkit/detail/bandit/tsallis_rule.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>
#include <string_view>

namespace nashkit {

/// Learns from the realised cost alone, in any units and with no horizon. Its regret grows like the
/// root of actions times rounds, against any opponent.
struct NoRegret {
  static constexpr std::string_view name = "NoRegret";  ///< The display name.

  /// Forget all but about this many rounds, at least 100, to follow a changing game.
  std::optional<Index> memory = {};

  /// Validates the options and builds the rule.
  [[nodiscard]] detail::TsallisRule make_rule(Index count) const {
    return {count, detail::compute_retention(memory)};
  }
};

/// Exponential weights on importance-weighted losses [Auer2002], with the step size sqrt(2 log n /
/// (n horizon)).
struct Exp3 {
  static constexpr std::string_view name = "Exp3";  ///< The display name.

  /// What a player with this method learns by.
  class Rule {
   public:
    /// For `count` actions.
    Rule(const Exp3& method, Index count)
        : lower_{method.lower},
          upper_{method.upper},
          rate_{std::sqrt(2 * std::log(count) / static_cast<double>(count * method.horizon))},
          losses_{Vector::Zero(count)},
          probabilities_{Vector::Constant(count, 1 / static_cast<double>(count))} {}

    /// The mixed strategy for the next round.
    [[nodiscard]] const Vector& get_probabilities() const { return probabilities_; }

    /// Throws `InvalidArgument` if `cost` is outside the range.
    void update(Index action, double cost) {
      detail::require(lower_ <= cost && cost <= upper_,
                      "the cost is {}; Exp3 was given the range {} to {}", cost, lower_, upper_);
      losses_[action] += (cost - lower_) / (upper_ - lower_) / probabilities_[action];
      detail::compute_exponential_weights(losses_, rate_, probabilities_);
    }

    /// Saves or loads the losses.
    void serialize(Archive& archive) {
      archive.record("Exp3", [this](Archive& record) {
        record.expect("range or horizon", lower_, upper_, rate_);
        record.field("losses", losses_);
        record.field("probabilities", probabilities_);
      });
    }

   private:
    double lower_;
    double upper_;
    double rate_;
    Vector losses_;
    Vector probabilities_;
  };

  double lower = 0;         ///< No cost is lower.
  double upper = 1;         ///< No cost is higher.
  Index horizon = 100'000;  ///< The number of rounds.

  /// Validates the options and builds the rule.
  [[nodiscard]] Rule make_rule(Index count) const {
    detail::require(lower < upper && upper - lower < infinity && horizon >= 1,
                    "lower is {}, upper {} and horizon {}; the range must be finite and not empty, "
                    "and the horizon at least 1",
                    lower, upper, horizon);
    return {*this, count};
  }
};

}  // namespace nashkit

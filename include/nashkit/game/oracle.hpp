#pragma once

#include <nashkit/core/random.hpp>
#include <nashkit/detail/game/oracle_forms.hpp>

namespace nashkit {

/// `double(Index player, VectorView profile)`, with a last `Random&` if it is noisy.
template <class Costs>
concept PlayerOracle = detail::OnePlayerForm<Costs> || detail::OnePlayerForm<Costs, Random&>;

/// `void(VectorView profile, VectorRef costs)`, with a last `Random&` if it is noisy.
template <class Costs>
concept JointOracle = detail::AllPlayersForm<Costs> || detail::AllPlayersForm<Costs, Random&>;

/// A cost callback in either form.
template <class Costs>
concept CostOracle = PlayerOracle<Costs> || JointOracle<Costs>;

}  // namespace nashkit

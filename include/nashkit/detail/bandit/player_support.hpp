#pragma once

#include <cstdint>
#include <iosfwd>
#include <nashkit/bandit/player_options.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <utility>

// What all steppers share: players of convex and of finite games, the dual player and `Learning`.

namespace nashkit::detail {

std::uint64_t choose_seed(const PlayerOptions& options);

/// The key -1 separates the players' streams from those of a noisy oracle, whose keys start at 0.
inline Random make_player_stream(std::uint64_t seed, Index player) {
  return Random{seed, -1, player};
}

inline void check_may_act(bool is_waiting, Index player) {
  require(!is_waiting, "player {} was asked to act twice; call observe or skip in between", player);
}

inline void check_may_observe(bool is_waiting, Index player) {
  require(is_waiting, "player {} got a reading with no action to match; call act first", player);
}

template <class Object>
void save_state(Object object, std::ostream& stream) {
  Archive::save(stream, [&](Archive& archive) { archive(object); });
}

/// Leaves `object` unchanged if it throws.
template <class Object>
void load_state(Object& object, std::istream& stream) {
  Object loaded = object;
  Archive::load(stream, [&](Archive& archive) { archive(loaded); });
  object = std::move(loaded);
}

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/player_support_impl.hpp>
#endif

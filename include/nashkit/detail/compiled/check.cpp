// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/game/check/check_impl.hpp>
#include <nashkit/detail/game/erased_game_impl.hpp>
